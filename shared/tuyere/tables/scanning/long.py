"""Reads the series of a long table, which has a row for each time and tag, as historians export."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tuyere.errors import InputError
from tuyere.tables.grid import Block, Ints, Mask, check_tag_count, distinct

_WINCC_MARKER = "$RT_"  # starts the rows in which WinCC logs its own events


class SeriesReader:
    """Numbers the series of a long table in order of appearance, and collects their units."""

    def __init__(self, keys: list[int], unit_col: int | None, *, fill_down: bool) -> None:
        self._keys = keys
        self._unit_col = unit_col
        self._last_label: str | None = "" if fill_down else None
        self._numbers: dict[str, int] = {}
        self._with_good_rows: set[int] = set()
        self.units: dict[str, str] = {}

    def labels(self, block: Block, timed: Mask) -> tuple[list[str], Ints]:
        """Join the key columns. Return the distinct labels, and each row's index among them."""
        keys = [block.text(col) for col in self._keys]
        cells = keys[0] if len(keys) == 1 else pc.utf8_trim(pc.binary_join_element_wise(*keys, "."), ".")
        if self._last_label is not None:
            written = pc.and_(pc.not_equal(cells, ""), timed)
            cells = pc.fill_null_forward(pc.if_else(written, cells, None)).fill_null(self._last_label)
            self._last_label = cells[-1].as_py()
        labels, codes = distinct(cells)
        return ["" if label.startswith(_WINCC_MARKER) else " ".join(label.splitlines()) for label in labels], codes

    def read(
        self, block: Block, labels: list[str], codes: Ints, heading: str, timed: Mask, good: Mask
    ) -> tuple[Ints, Mask]:
        """Return each row's series number, and mark the good rows that have one. `heading` is added to each label.

        Raises InputError if there are too many series, or if one has several units.
        """
        named = timed & np.array(list(map(bool, labels)))[codes]
        names = [f"{label}.{heading}" for label in labels] if heading else labels
        numbers = np.zeros(len(names), np.int16)
        for code in pd.unique(codes[named]):
            numbers[code] = self._numbers.setdefault(names[code], len(self._numbers))
            check_tag_count(len(self._numbers))
        kept = named & good
        self._with_good_rows.update(numbers[pd.unique(codes[kept])].tolist())
        if self._unit_col is not None:
            units, unit_codes = distinct(block.text(self._unit_col))
            for pair in pd.unique((codes.astype(np.int64) * len(units) + unit_codes)[kept]):
                record_unit(self.units, names[pair // len(units)], units[pair % len(units)])
        return numbers[codes], kept

    def good_series(self) -> dict[str, int]:
        """Return the number of each series that has a good row. Raises InputError if there is none."""
        series = {name: number for name, number in self._numbers.items() if number in self._with_good_rows}
        if not series:
            raise InputError("no row has both a tag and a good quality; check the export")
        return series


def record_unit(units: dict[str, str], name: str, unit: str) -> None:
    """Add a series' unit to `units`. Raises InputError if it already has another."""
    if unit.strip("-") and units.setdefault(name, unit) != unit:
        raise InputError(f"{name!r} is in both {units[name]!r} and {unit!r}; export it in one unit")


def coalesce(block: Block, cols: list[int]) -> Block:
    """Return a block of one column, with each row's first filled cell among these columns."""
    first, *others = cols
    if not others:
        numbers = {0: block.numbers[first]} if first in block.numbers else {}
        return replace(block, columns=[block.columns[first]], numbers=numbers)
    cells = block.text(first)
    for col in others:
        cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array(["", "null", "\\n"])), block.text(col), cells)
    return replace(block, columns=[cells], numbers={})
