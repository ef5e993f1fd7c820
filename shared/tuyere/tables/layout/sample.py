"""A bounded sample of a table's rows, to judge its structure by.

Times are sampled, and every row of a chosen time is kept. So the sample shows repeated times even if their rows lie
far apart, as they do in an export that is sorted by tag.
"""

from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from tuyere.tables.cell_units import split_units
from tuyere.tables.dates import CLOCK, TIME
from tuyere.tables.grid import Block, Floats, Ints, Mask
from tuyere.tables.values import Form, parse_numbers

LARGEST_CODE = 255
MOST_ROWS = 10_000
MOST_CELLS = 200_000
_LEAST_ROWS = 500
_ROWS_GLANCED_AT = 20
_NO_CUTOFF = np.iinfo(np.int64).max


class SampledColumn:
    """`codes` gives each row's place among the column's different cells."""

    def __init__(self, cells: pa.StringArray) -> None:
        encoded = cells.dictionary_encode()
        self._different = encoded.dictionary
        self.codes: Ints = encoded.indices.to_numpy()
        self.count = len(self._different)
        values, forms = parse_numbers(self._different)
        split_units(self._different, values, forms)
        self.values: Floats = values[self.codes]
        numbers = values[~np.isnan(values)]
        self.filled_share = float(np.mean(forms[self.codes] != Form.BLANK))
        self.is_text = bool((forms[self.codes] == Form.TEXT).sum() > (~np.isnan(self.values)).sum())
        self.is_numeric = bool(len(numbers)) and not self.is_text
        self.is_whole = self.is_numeric and bool((np.floor(numbers) == numbers).all())

    @cached_property
    def labels(self) -> list[str]:
        """The different cells, but for the empty one."""
        return [label for label in self._different.to_pylist() if label]

    @property
    def may_name_series(self) -> bool:
        if not self.is_text:
            return self.is_whole
        return not (TIME.fullmatch(self.labels[0]) or CLOCK.fullmatch(self.labels[0]))


class Sample:
    """`add` each block. `moments` has a number for each row, in the file's order, that stands for its time."""

    def __init__(self, width: int) -> None:
        self._most = min(max(MOST_CELLS // width, _LEAST_ROWS), MOST_ROWS)
        self._width = width
        self._blocks: list[Block] = []
        self._ranks: list[Ints] = []
        self._cutoff = _NO_CUTOFF
        self._columns: dict[int, SampledColumn] = {}
        self.moments: Floats = np.zeros(0)
        # The columns that begin with nothing but numbers, and those of them that have fractions.
        # These spare a close look at most of a wide table.
        self.plain_numbers: set[int] = set()
        self.fractions: set[int] = set()
        self.large_numbers: set[int] = set()  # the columns that begin with numbers too large to be codes
        self._opening: Sample | None = None

    def __len__(self) -> int:
        return len(self.moments)

    def __getitem__(self, at: int) -> SampledColumn:
        if at not in self._columns:
            self._columns[at] = SampledColumn(pa.concat_arrays([block.text(at) for block in self._blocks]))
        return self._columns[at]

    @property
    def unbroken(self) -> "Sample":
        """Rows with none left out between them, which show the steps in time: all, or else the first."""
        return self._opening if self._opening and self._cutoff < _NO_CUTOFF else self

    def add(self, block: Block, moments: Floats) -> None:
        """A row whose moment is NaN is left out."""
        if self._opening is None:
            rows = np.arange(min(len(block), self._most))
            self._opening = Sample(self._width)
            self._opening._keep(block.take(rows), moments[rows])
        self._keep(block, moments)

    def _keep(self, block: Block, moments: Floats) -> None:
        ranks = pd.util.hash_array(moments).view(np.int64)
        candidates = np.flatnonzero(~np.isnan(moments) & (ranks <= self._cutoff))
        every = np.concatenate([*self._ranks, ranks[candidates]])
        if len(every) > self._most:
            self._cutoff = np.partition(every, self._most)[self._most]
        # One time may have any number of rows.
        rows = candidates[ranks[candidates] <= self._cutoff][: 2 * self._most]
        if len(rows):
            self._blocks.append(block if len(rows) == len(block) else block.take(rows))
            if len(self._blocks) == 1:
                self._glance(self._blocks[0])
            self._ranks.append(ranks[rows])
            self.moments = np.concatenate([self.moments, moments[rows]])
            self._columns.clear()
        if len(self) > 2 * self._most:
            self.trim()

    def trim(self) -> None:
        """Drop the rows that the times of later blocks have pushed out."""
        kept: Mask = np.concatenate([np.zeros(0, np.int64), *self._ranks]) <= self._cutoff
        kept &= kept.cumsum() <= 2 * self._most
        if not kept.all():
            columns = [
                pa.concat_arrays([block.text(at) for block in self._blocks]).filter(kept) for at in range(self._width)
            ]
            rows = np.flatnonzero(kept)
            self._blocks = [Block(rows, rows, columns)]
            self._ranks = [np.concatenate(self._ranks)[kept]]
            self.moments = self.moments[kept]
            self._columns.clear()

    def _glance(self, first: Block) -> None:
        rows = min(len(first), _ROWS_GLANCED_AT)
        values = parse_numbers(pa.concat_arrays([cells[:rows] for cells in first.columns]))[0].reshape(-1, rows)
        for at, numbers in first.numbers.items():
            values[at] = np.fmax(values[at], numbers[:rows])
        self.plain_numbers = set(np.flatnonzero(~np.isnan(values).any(axis=1)).tolist())
        self.large_numbers = set(np.flatnonzero((values > LARGEST_CODE).any(axis=1)).tolist())
        self.fractions = set(np.flatnonzero((np.floor(values) < values).any(axis=1)).tolist()) & self.plain_numbers
