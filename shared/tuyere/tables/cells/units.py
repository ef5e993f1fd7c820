"""Numbers that are written with their unit, such as `141 °C`."""

import re
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tuyere.errors import InputError
from tuyere.plant.units import conversion_between, is_unit
from tuyere.tables.grid import Floats, Ints, distinct, mask, quote
from tuyere.tables.values import Form, Forms, parse_numbers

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


def split_units(cells: pa.StringArray, values: Floats, forms: Forms) -> tuple[list[str], UnitCodes] | None:
    """Fill in the values and forms of the cells that have a unit, if any do.

    Gives the units, of which the first is empty, and which of them each cell has.
    """
    rows = np.flatnonzero(forms == Form.TEXT)
    if not len(rows):
        return None
    parts = pc.extract_regex(cells.take(rows), _WITH_UNIT)
    rows = rows[mask(parts.is_valid())]
    parts = parts.drop_null()
    suffixes, which = distinct(parts.field("unit"))
    numbers, number_forms = parse_numbers(parts.field("number"))
    found = np.array([_is_unit_suffix(suffix) for suffix in suffixes], bool)[which] & ~np.isnan(numbers)
    if not found.any():
        return None
    values[rows[found]] = numbers[found]
    forms[rows[found]] = number_forms[found]
    used, places = np.unique(which[found], return_inverse=True)
    codes = np.zeros(len(cells), np.int16)
    codes[rows[found]] = places + 1
    return ["", *(suffixes[at].strip() for at in used)], codes


@lru_cache(1000)
def _is_unit_suffix(suffix: str) -> bool:
    unit = suffix.strip()
    if len(suffix) == 1 and suffix.isascii():  # 2A and 3C are more often names
        return suffix in "mtKk"
    return bool(unit) and (unit in _MULTIPLES or is_any_unit(unit))


class CellUnits:
    """The units in each series' cells. All of a series' values are brought to the first of its units.

    A series is a number: that of its column in a wide table, or of its tag in a long one.
    """

    def __init__(self) -> None:
        self._numbers = {"": 0}
        self._examples: dict[int, dict[str, str]] = {}  # by series and unit, the first cell
        self.bare: set[int] = set()  # the series that have a number with no unit

    def add(self, series: int, unit: str, line: int, cell: str, value: float) -> int:
        """Note a series' first cell in a unit, and give that unit's number. Raises InputError if it is a multiple."""
        if unit in _MULTIPLES and not (unit == "K" and value >= _COLDEST_KELVIN):
            raise InputError(f"{quote(line, cell)} is a shortened number; export the values unformatted")
        examples = self._examples.setdefault(series, {})
        if unit not in examples:
            examples[unit] = quote(line, cell)
            first = next(iter(examples))
            if not conversion_between(unit, first):
                raise InputError(f"{examples[unit]} is in another unit than {examples[first]}; export it in one unit")
        return self._numbers.setdefault(unit, len(self._numbers))

    def unit(self, series: int) -> str:
        return next(iter(self._examples.get(series, ())), "")

    def example(self, series: int) -> str:
        return self._examples[series][self.unit(series)]

    def convert(self, values: Floats, units: UnitCodes, series: Ints) -> None:
        """In place. The three arrays broadcast to one shape."""
        for number, examples in self._examples.items():
            first, *others = examples
            for unit in others:
                if change := conversion_between(unit, first):
                    cells = (series == number) & (units == self._numbers[unit])
                    values[cells] = values[cells] * change.scale + change.offset
