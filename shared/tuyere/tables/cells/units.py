"""Parses numbers that are written with their unit, such as `141 °C`."""

import re
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tuyere.errors import InputError
from tuyere.plant.units import conversion_between, is_unit
from tuyere.tables.cells.values import CellKind, CellKinds, parse_numbers
from tuyere.tables.grid import Floats, Ints, distinct, to_mask
from tuyere.tables.reporting import quote_cell

UnitCodes = NDArray[np.int16]

_WITH_UNIT = r"^\s*(?P<number>[-+−]?[\d.,]*\d(?:[ '\x{a0}\x{202f}]\d{3}[\d.,]*)*(?:[eE][-+]?\d+)?)(?P<unit>\D.{0,15})$"
# Units that no furnace tag has, but that a plant's other variables may.
_OTHER_UNIT = re.compile(
    r"[kMGmµ]?(A|V|W|Wh|VA|var|J|N|Nm|Hz|g|s|L|l)|rpm|min|h|dB|mmHg|atm|°|%\w+|[^\W\d]\w*/[\w·()]+"
)
# Dashboards shorten 4210 to "4.21 K". Nothing at a furnace is as cold as that in kelvin.
_MULTIPLES = ("K", "k", "M", "Mil", "Bil")
_COLDEST_KELVIN = 200


def is_any_unit(text: str) -> bool:
    return bool(_OTHER_UNIT.fullmatch(text)) or is_unit(text)


def parse_cell_units(cells: pa.StringArray, values: Floats, kinds: CellKinds) -> tuple[list[str], UnitCodes] | None:
    """Fill in `values` and `kinds` for the cells that have a unit. Return None if no cell has one.

    Otherwise return the units, of which the first is empty, and each cell's index among them.
    """
    rows = np.flatnonzero(kinds == CellKind.TEXT)
    if not len(rows):
        return None
    parts = pc.extract_regex(cells.take(rows), _WITH_UNIT)
    rows = rows[to_mask(parts.is_valid())]
    parts = parts.drop_null()
    suffixes, suffix_codes = distinct(parts.field("unit"))
    numbers, number_kinds = parse_numbers(parts.field("number"))
    found = np.array([_is_unit_suffix(suffix) for suffix in suffixes], bool)[suffix_codes] & ~np.isnan(numbers)
    if not found.any():
        return None
    values[rows[found]] = numbers[found]
    kinds[rows[found]] = number_kinds[found]
    used, indexes = np.unique(suffix_codes[found], return_inverse=True)
    codes = np.zeros(len(cells), np.int16)
    codes[rows[found]] = indexes + 1
    return ["", *(suffixes[code].strip() for code in used)], codes


@lru_cache(1000)
def _is_unit_suffix(suffix: str) -> bool:
    unit = suffix.strip()
    if len(suffix) == 1 and suffix.isascii():  # 2A and 3C are more often names
        return suffix in "mtKk"
    return bool(unit) and (unit in _MULTIPLES or is_any_unit(unit))


class CellUnits:
    """Tracks the units in each series' cells, and converts a series' values to the first of its units.

    A series is identified by its column in a wide table, and by its tag's number in a long one.
    """

    def __init__(self) -> None:
        self._codes = {"": 0}
        self._examples: dict[int, dict[str, str]] = {}  # by series and unit, the first cell
        self.with_plain_numbers: set[int] = set()  # the series that have a number with no unit

    def add(self, series: int, unit: str, line: int, cell: str, value: float) -> int:
        """Record a cell's unit, and return the unit's code. Raises InputError for a multiple or an unrelated unit."""
        if unit in _MULTIPLES and not (unit == "K" and value >= _COLDEST_KELVIN):
            raise InputError(f"{quote_cell(line, cell)} is a shortened number; export the values unformatted")
        examples = self._examples.setdefault(series, {})
        if unit not in examples:
            examples[unit] = quote_cell(line, cell)
            first = next(iter(examples))
            if not conversion_between(unit, first):
                raise InputError(f"{examples[unit]} is in another unit than {examples[first]}; export it in one unit")
        return self._codes.setdefault(unit, len(self._codes))

    def first_unit(self, series: int) -> str:
        return next(iter(self._examples.get(series, ())), "")

    def example(self, series: int) -> str:
        return self._examples[series][self.first_unit(series)]

    def convert(self, values: Floats, units: UnitCodes, series: Ints) -> None:
        """Convert `values` in place. The three arrays broadcast to one shape."""
        for number, examples in self._examples.items():
            first, *others = examples
            for unit in others:
                if change := conversion_between(unit, first):
                    cells = (series == number) & (units == self._codes[unit])
                    values[cells] = values[cells] * change.scale + change.offset
