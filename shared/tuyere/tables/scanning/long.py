"""Long tables, with a row for each time and tag, as historians export them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tuyere.errors import InputError
from tuyere.tables.grid import Block, Ints, Mask, check_tags, distinct

_WINCC_MARKER = "$RT_"
_JOINER = "."


class Tags:
    """The series of a long table, numbered in order of appearance, with their units."""

    def __init__(self, keys: list[int], unit: int | None, *, fill_down: bool) -> None:
        self._keys = keys
        self._unit = unit
        self._above: str | None = "" if fill_down else None
        self._numbers: dict[str, int] = {}
        self._with_good_rows: set[int] = set()
        self.units: dict[str, str] = {}

    def labels(self, block: Block, timed: Mask) -> tuple[list[str], Ints]:
        """What the key columns say, and which of those labels each row has."""
        keys = [block.text(at) for at in self._keys]
        cells = keys[0] if len(keys) == 1 else pc.utf8_trim(pc.binary_join_element_wise(*keys, _JOINER), _JOINER)
        if self._above is not None:
            written = pc.and_(pc.not_equal(cells, ""), timed)
            cells = pc.fill_null_forward(pc.if_else(written, cells, None)).fill_null(self._above)
            self._above = cells[-1].as_py()
        labels, codes = distinct(cells)
        return ["" if label.startswith(_WINCC_MARKER) else " ".join(label.splitlines()) for label in labels], codes

    def read(
        self, block: Block, labels: list[str], codes: Ints, heading: str, timed: Mask, good: Mask
    ) -> tuple[Ints, Mask]:
        """Each row's series, and whether it is both named and good. A `heading` is added to each label.

        Raises InputError if there are too many series, or if one has several units.
        """
        named = timed & np.array(list(map(bool, labels)))[codes]
        names = [f"{label}{_JOINER}{heading}" for label in labels] if heading else labels
        numbers = np.zeros(len(names), np.int16)
        for code in pd.unique(codes[named]):
            numbers[code] = self._numbers.setdefault(names[code], len(self._numbers))
            check_tags(len(self._numbers))
        kept = named & good
        self._with_good_rows.update(numbers[pd.unique(codes[kept])].tolist())
        if self._unit is not None:
            units, which = distinct(block.text(self._unit))
            for pair in pd.unique((codes.astype(np.int64) * len(units) + which)[kept]):
                self._note_unit(names[pair // len(units)], units[pair % len(units)])
        return numbers[codes], kept

    def trusted(self) -> dict[str, int]:
        """The number of each series that has a row of good quality. Raises InputError if there is none."""
        tags = {tag: number for tag, number in self._numbers.items() if number in self._with_good_rows}
        if not tags:
            raise InputError("no row has both a tag and a good quality; check the export")
        return tags

    def _note_unit(self, tag: str, unit: str) -> None:
        if unit.strip("-") and self.units.setdefault(tag, unit) != unit:
            raise InputError(f"{tag!r} is in both {self.units[tag]!r} and {unit!r}; export it in one unit")


def values_of(block: Block, columns: list[int]) -> Block:
    """A block of one column, which has for each row the first of these columns that is filled."""
    first, *others = columns
    if not others:
        numbers = {0: block.numbers[first]} if first in block.numbers else {}
        return replace(block, columns=[block.columns[first]], numbers=numbers)
    cells = block.text(first)
    for at in others:
        cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array(["", "null", "\\n"])), block.text(at), cells)
    return replace(block, columns=[cells], numbers={})


def wide_rows(times: Ints, tags: Ints) -> tuple[Ints, Ints]:
    """For values in order of time: the time of each row of the wide table, and the row of each value.

    A tag's second value at one time goes in a second row.

    >>> wide_rows(np.array([5, 5, 5, 8]), np.array([0, 1, 0, 1]))
    (array([5, 5, 8]), array([0, 0, 1, 2]))
    """
    new = np.diff(times, prepend=times[0] - 1) != 0
    moments, starts = new.cumsum() - 1, np.flatnonzero(new)
    cells = moments * (tags.max() + 1) + tags
    order, places = np.argsort(cells, kind="stable"), np.arange(len(times))
    repeats = np.empty_like(places)
    repeats[order] = places - np.maximum.accumulate(np.where(np.diff(cells[order], prepend=-1), places, 0))
    depths = np.maximum.reduceat(repeats, starts) + 1
    return np.repeat(times[starts], depths), (depths.cumsum() - depths)[moments] + repeats
