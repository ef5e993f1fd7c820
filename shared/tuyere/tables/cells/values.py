"""Cells as numbers, whichever marks they use for decimals and thousands."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tuyere.tables.grid import Floats
from tuyere.tables.shapes import groups, shapes

_FORMS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
        rf"|[1-9]\d{{0,2}}(?:[{group} '’]\d{{2,3}})*[{group} '’]\d{{3}}(?:[{mark}]\d*)?)",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}
_NEGATIVE = re.compile(r"\((.+)\)|(.+)-|[−–](.+)")
# What a sensor that never worked leaves in its column, as opposed to the words of a text column.
NO_VALUE = re.compile(r"[-?]*|[+-]?inf\w*|nan|n/?a|null|none|#.*|bad.*|no data|i/o timeout|.* failed", re.I)
_LONGEST = 400  # a float written out in full


class Form(IntEnum):
    """What a cell holds. An open number, such as 1.234, has a mark that could be for decimals or thousands."""

    BLANK = 0
    UNMARKED = 1
    POINT = 2
    COMMA = 3
    OPEN_POINT = 4
    OPEN_COMMA = 5
    STATUS = 6
    TEXT = 7


Forms = NDArray[np.int8]
SHOWN = {".": Form.POINT, ",": Form.COMMA}
OPEN = {".": Form.OPEN_POINT, ",": Form.OPEN_COMMA}


class _Recipe(NamedTuple):
    """How to make plain numbers of the cells of some shapes."""

    swaps: tuple[tuple[str, str], ...]
    sign: int | None  # for those that do not write it as a leading "-"


def readings(cell: str) -> dict[str, float]:
    """What a cell means under each decimal mark that it allows.

    >>> readings("1.234,5"), readings("1,234"), readings("Bad Data")
    ({',': 1234.5}, {'.': 1234.0, ',': 1.234}, {})
    """
    if len(cell) > _LONGEST:
        return {}
    text = unicodedata.normalize("NFKC", cell).strip().removesuffix("%").rstrip()
    if negative := _NEGATIVE.fullmatch(text):
        text = "-" + "".join(negative.groups(""))
    return {mark: float(_plain(text, mark)) for mark, form in _FORMS.items() if form.fullmatch(text)}


def parse_number(cell: str) -> float | None:
    """The number in a cell that stands alone. With no others to go by, a point is decimal and `1,234` is no number.

    >>> parse_number("0,45"), number_in("1.234"), number_in("1,234"), number_in("Bad")
    (0.45, 1.234, None, None)
    """
    meanings = readings(cell)
    return None if len(set(meanings.values())) > 1 and "," in cell else next(iter(meanings.values()), None)


def parse_numbers(cells: pa.StringArray) -> tuple[Floats, Forms]:
    """Each cell's value, NaN if it has none, and its form. The mark of an open number is read as decimal."""
    found, codes = shapes(cells)
    judged = [_judge(shape) for shape in found]
    forms = np.array([form for form, _ in judged], np.int8)[codes]
    recipes = {recipe: number for number, recipe in enumerate(dict.fromkeys(recipe for _, recipe in judged))}
    chosen = np.array([recipes[recipe] for _, recipe in judged], np.int32)[codes]
    values = np.full(len(cells), np.nan)
    for recipe, rows in zip(recipes, groups(chosen, len(recipes)), strict=True):
        if recipe:
            values[rows] = _follow(recipe, cells if len(recipes) == 1 else cells.take(rows))
    for mark, form in OPEN.items():
        if any(form == each for each, _ in judged):
            forms[(forms == form) & (np.abs(values) < 1)] = SHOWN[mark]  # 0.123 cannot be thousands
    return values, forms


def _plain(text: str, mark: str) -> str:
    return re.sub(rf"[^0-9eE+\-{mark}]", "", text).replace(",", ".")


@lru_cache(4096)
def _judge(shape: str) -> tuple[Form, _Recipe | None]:
    if not (meanings := readings(shape)):
        text = shape.strip()[:40]
        return Form.BLANK if not text else Form.STATUS if NO_VALUE.fullmatch(text) else Form.TEXT, None
    mark = min(meanings, key=lambda each: abs(meanings[each]))
    form = SHOWN[mark] if len(meanings) == 1 else OPEN[mark] if meanings["."] != meanings[","] else Form.UNMARKED
    swaps = [(old, new) for old in set(shape) if (new := _plain(unicodedata.normalize("NFKC", old), mark)) != old]
    negative = bool(np.signbit(meanings[mark]))
    sign = None if negative == shape.startswith("-") and "+" not in shape else -1 if negative else 1
    # Deletions go first, or a comma that has become a point would go with the points between thousands.
    return form, _Recipe(tuple(sorted(swaps, key=lambda swap: swap[::-1])), sign)


def _follow(recipe: _Recipe, cells: pa.StringArray) -> Floats:
    for old, new in recipe.swaps:
        cells = pc.replace_substring(cells, old, new)
    if recipe.sign:
        cells = pc.ascii_trim(cells, "+-")
    return np.asarray(cells.cast(pa.float64()), np.float64) * (recipe.sign or 1)
