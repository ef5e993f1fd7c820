"""A bounded sample of a table's rows, from which its structure is decided.

Times are sampled, and every row of a chosen time is kept. So the sample shows repeated times even if their rows lie
far apart, as they do in an export that is sorted by tag.
"""

from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from tuyere.tables.cells.dates import CLOCK, TIME
from tuyere.tables.cells.units import parse_cell_units
from tuyere.tables.cells.values import CellKind, parse_numbers
from tuyere.tables.grid import Block, Floats, Ints, Mask

LARGEST_CODE = 255
MAX_ROWS = 10_000
MAX_CELLS = 200_000
_MIN_ROWS = 500
_PREVIEW_ROWS = 20
_NO_CUTOFF = np.iinfo(np.int64).max


class SampledColumn:
    """One column of a sample. It has `count` distinct cells, and `codes` has each row's index among them."""

    def __init__(self, cells: pa.StringArray) -> None:
        encoded = cells.dictionary_encode()
        self._distinct = encoded.dictionary
        self.codes: Ints = encoded.indices.to_numpy()
        self.count = len(self._distinct)
        values, kinds = parse_numbers(self._distinct)
        parse_cell_units(self._distinct, values, kinds)
        self.values: Floats = values[self.codes]
        numbers = values[~np.isnan(values)]
        self.filled_share = float(np.mean(kinds[self.codes] != CellKind.BLANK))
        self.is_text = bool((kinds[self.codes] == CellKind.TEXT).sum() > (~np.isnan(self.values)).sum())
        self.is_numeric = bool(len(numbers)) and not self.is_text
        self.is_whole = self.is_numeric and bool((np.floor(numbers) == numbers).all())

    @cached_property
    def labels(self) -> list[str]:
        """The distinct cells, without the empty one."""
        return [label for label in self._distinct.to_pylist() if label]

    @property
    def may_name_series(self) -> bool:
        if not self.is_text:
            return self.is_whole
        return not (TIME.fullmatch(self.labels[0]) or CLOCK.fullmatch(self.labels[0]))


class RowSample:
    """Keeps the rows whose times have the lowest hashes, in the file's order. `times` has their `rough_times`."""

    def __init__(self, width: int) -> None:
        self._size = min(max(MAX_CELLS // width, _MIN_ROWS), MAX_ROWS)
        self._width = width
        self._blocks: list[Block] = []
        self._hashes: Ints = np.zeros(0, np.int64)
        self._cutoff = _NO_CUTOFF
        self._columns: dict[int, SampledColumn] = {}
        self.times: Floats = np.zeros(0)
        # The columns that begin with nothing but numbers, and those of them that have fractions.
        # With these, most columns of a wide table need no closer look.
        self.plain_numbers: set[int] = set()
        self.fractions: set[int] = set()
        self.large_numbers: set[int] = set()  # the columns that begin with numbers too large to be codes
        self._first_rows: RowSample | None = None

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, col: int) -> SampledColumn:
        if col not in self._columns:
            self._columns[col] = SampledColumn(pa.concat_arrays([block.text(col) for block in self._blocks]))
        return self._columns[col]

    @property
    def contiguous(self) -> "RowSample":
        """Consecutive rows, which show the steps in time: all, if none was left out, or else the first rows."""
        return self._first_rows if self._first_rows and self._cutoff < _NO_CUTOFF else self

    def add(self, block: Block, times: Floats) -> None:
        """Sample a block. A row whose time is NaN is left out."""
        if self._first_rows is None:
            rows = np.arange(min(len(block), self._size))
            self._first_rows = RowSample(self._width)
            self._first_rows._keep(block.take(rows), times[rows])
        self._keep(block, times)

    def _keep(self, block: Block, times: Floats) -> None:
        hashes = pd.util.hash_array(times).view(np.int64)
        candidates = np.flatnonzero(~np.isnan(times) & (hashes <= self._cutoff))
        all_hashes = np.concatenate([self._hashes, hashes[candidates]])
        if len(all_hashes) > self._size:
            self._cutoff = np.partition(all_hashes, self._size)[self._size]
        # One time may have any number of rows.
        rows = candidates[hashes[candidates] <= self._cutoff][: 2 * self._size]
        if len(rows):
            self._blocks.append(block if len(rows) == len(block) else block.take(rows))
            if len(self._blocks) == 1:
                self._preview(self._blocks[0])
            self._hashes = np.concatenate([self._hashes, hashes[rows]])
            self.times = np.concatenate([self.times, times[rows]])
            self._columns.clear()
        if len(self) > 2 * self._size:
            self.trim()

    def trim(self) -> None:
        """Drop the rows whose hashes are now above the cutoff."""
        kept: Mask = self._hashes <= self._cutoff
        kept &= kept.cumsum() <= 2 * self._size
        if not kept.all():
            columns = [
                pa.concat_arrays([block.text(col) for block in self._blocks]).filter(kept) for col in range(self._width)
            ]
            rows = np.flatnonzero(kept)
            self._blocks = [Block(rows, rows, columns)]
            self._hashes = self._hashes[kept]
            self.times = self.times[kept]
            self._columns.clear()

    def _preview(self, first: Block) -> None:
        rows = min(len(first), _PREVIEW_ROWS)
        values = parse_numbers(pa.concat_arrays([cells[:rows] for cells in first.columns]))[0].reshape(-1, rows)
        for col, numbers in first.numbers.items():
            values[col] = np.fmax(values[col], numbers[:rows])
        self.plain_numbers = set(np.flatnonzero(~np.isnan(values).any(axis=1)).tolist())
        self.large_numbers = set(np.flatnonzero((values > LARGEST_CODE).any(axis=1)).tolist())
        self.fractions = set(np.flatnonzero((np.floor(values) < values).any(axis=1)).tolist()) & self.plain_numbers
