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
        # Both hold whole rows, since a call to Arrow for each column is slow in a wide table.
        self._cells = pa.array([], pa.string())  # row after row
        self._numbers: Floats = np.zeros((0, width))  # NaN where a cell was not saved as a number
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
            rows = np.arange(len(self))
            column = Block(rows, rows, [self._cells.take(rows * self._width + col)], {0: self._numbers[:, col]})
            self._columns[col] = SampledColumn(column.text(0))
        return self._columns[col]

    @property
    def contiguous(self) -> "RowSample":
        """Consecutive rows, which show the steps in time: all, if none was left out, or else the first rows."""
        return self._first_rows if self._first_rows and self._cutoff < _NO_CUTOFF else self

    def add(self, block: Block, times: Floats) -> None:
        """Sample a block. A row whose time is NaN is left out."""
        if self._first_rows is None:
            self._first_rows = RowSample(self._width)
            self._first_rows._keep(block, times[: self._size])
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
            self._append(block, rows)
            if not len(self):
                self._preview()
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
            self._cells = self._cells.filter(kept.repeat(self._width))
            self._numbers = self._numbers[kept]
            self._hashes = self._hashes[kept]
            self.times = self.times[kept]
            self._columns.clear()

    def _append(self, block: Block, rows: Ints) -> None:
        positions = rows[:, None] + len(block) * np.arange(self._width)
        cells = pa.concat_arrays(block.columns[: self._width]).take(positions.reshape(-1))
        numbers = np.full(positions.shape, np.nan)
        for col, values in block.numbers.items():
            numbers[:, col] = values[rows]
        self._cells = pa.concat_arrays([self._cells, cells])
        self._numbers = np.concatenate([self._numbers, numbers])

    def _preview(self) -> None:
        written, _ = parse_numbers(self._cells.slice(0, _PREVIEW_ROWS * self._width))
        values = np.fmax(written.reshape(-1, self._width), self._numbers[:_PREVIEW_ROWS]).T
        self.plain_numbers = set(np.flatnonzero(~np.isnan(values).any(axis=1)).tolist())
        self.large_numbers = set(np.flatnonzero((values > LARGEST_CODE).any(axis=1)).tolist())
        self.fractions = set(np.flatnonzero((np.floor(values) < values).any(axis=1)).tolist()) & self.plain_numbers
