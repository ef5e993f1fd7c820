"""Parses cells as numbers, whichever marks they use for decimals and thousands."""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tuyere.tables.cells.dates import TIME
from tuyere.tables.cells.shapes import find_shapes, rows_by_code, take_rows
from tuyere.tables.grid import Floats

_NUMBER_BY_MARK = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
        rf"|[1-9]\d{{0,2}}(?:[{group} '’]\d{{2,3}})*[{group} '’]\d{{3}}(?:[{mark}]\d*)?)",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}
_NEGATIVE = re.compile(r"\((.+)\)|(.+)-|[−–](.+)")
# A sensor that never worked leaves these in its column. They do not make it a column of text.
NO_VALUE = re.compile(r"[-?]*|[+-]?inf\w*|nan|n/?a|null|none|#.*|bad.*|no data|i/o timeout|.* failed", re.I)
_MAX_NUMBER_LENGTH = 400  # a float written out in full


class CellKind(IntEnum):
    """What a cell holds. The kinds from PLAIN to AMBIGUOUS_COMMA are numbers."""

    BLANK = 0
    PLAIN = 1  # it shows no decimal mark
    POINT = 2
    COMMA = 3
    AMBIGUOUS_POINT = 4  # such as 1.234, where the mark could be for decimals or for thousands
    AMBIGUOUS_COMMA = 5
    BAD_VALUE = 6
    TEXT = 7


CellKinds = NDArray[np.int8]
CLEAR_KINDS = {".": CellKind.POINT, ",": CellKind.COMMA}
AMBIGUOUS_KINDS = {".": CellKind.AMBIGUOUS_POINT, ",": CellKind.AMBIGUOUS_COMMA}


class _NumberFormat(NamedTuple):
    """How to turn cells into text that Arrow can parse as numbers."""

    replacements: tuple[tuple[str, str], ...]
    sign: int | None  # set if the cells do not write it as a leading "-"


def possible_numbers(cell: str) -> dict[str, float]:
    """Return a cell's value under each decimal mark that it allows.

    >>> possible_numbers("1.234,5"), possible_numbers("1,234"), possible_numbers("Bad Data")
    ({',': 1234.5}, {'.': 1234.0, ',': 1.234}, {})
    """
    if len(cell) > _MAX_NUMBER_LENGTH:
        return {}
    text = unicodedata.normalize("NFKC", cell).strip().removesuffix("%").rstrip()
    if negative := _NEGATIVE.fullmatch(text):
        text = "-" + "".join(negative.groups(""))
    return {mark: float(_clean(text, mark)) for mark, pattern in _NUMBER_BY_MARK.items() if pattern.fullmatch(text)}


def is_value(cell: str) -> bool:
    """Whether a cell is a time or a number."""
    is_plain_number = len(cell) <= _MAX_NUMBER_LENGTH and _NUMBER_BY_MARK["."].fullmatch(cell)
    return bool(is_plain_number or TIME.fullmatch(cell) or possible_numbers(cell))


def parse_number(cell: str) -> float | None:
    """Parse a single cell. With no others to compare, a point is decimal and `1,234` is not a number.

    >>> parse_number("0,45"), parse_number("1.234"), parse_number("1,234"), parse_number("Bad")
    (0.45, 1.234, None, None)
    """
    numbers = list(possible_numbers(cell).values())
    is_ambiguous = len(set(numbers)) > 1 and "," in cell
    return numbers[0] if numbers and not is_ambiguous else None


def parse_numbers(cells: pa.StringArray) -> tuple[Floats, CellKinds]:
    """Return each cell's value, or NaN, and its kind. An ambiguous mark is read as decimal."""
    shapes, shape_codes = find_shapes(cells)
    classified = [_classify(shape) for shape in shapes]
    kinds = np.array([kind for kind, _ in classified], np.int8)[shape_codes]
    formats = {form: code for code, form in enumerate(dict.fromkeys(form for _, form in classified))}
    format_codes = np.array([formats[form] for _, form in classified], np.int32)[shape_codes]
    values = np.full(len(cells), np.nan)
    for form, rows in zip(formats, rows_by_code(format_codes, len(formats)), strict=True):
        if form:
            values[rows] = _convert(take_rows(cells, rows), form)
    for mark, ambiguous in AMBIGUOUS_KINDS.items():
        if any(kind == ambiguous for kind, _ in classified):
            kinds[(kinds == ambiguous) & (np.abs(values) < 1)] = CLEAR_KINDS[mark]  # 0.123 cannot be thousands
    return values, kinds


def _clean(text: str, mark: str) -> str:
    return re.sub(rf"[^0-9eE+\-{mark}]", "", text).replace(",", ".")


@lru_cache(4096)
def _classify(shape: str) -> tuple[CellKind, _NumberFormat | None]:
    if not (text := shape.strip()[:40]):
        return CellKind.BLANK, None
    if not (numbers := possible_numbers(shape)):
        return CellKind.BAD_VALUE if NO_VALUE.fullmatch(text) else CellKind.TEXT, None
    mark = min(numbers, key=lambda mark: abs(numbers[mark]))
    kind = CLEAR_KINDS[mark]
    if len(numbers) > 1:
        kind = CellKind.PLAIN if numbers["."] == numbers[","] else AMBIGUOUS_KINDS[mark]
    cleaned = {char: _clean(unicodedata.normalize("NFKC", char), mark) for char in shape}
    # Deletions go first. Otherwise a comma that has become a point would be deleted with the thousands marks.
    replacements = sorted(((old, new) for old, new in cleaned.items() if new != old), key=lambda pair: pair[::-1])
    sign = -1 if np.signbit(numbers[mark]) else 1
    is_sign_plain = (sign < 0) == shape.startswith("-") and "+" not in shape
    return kind, _NumberFormat(tuple(replacements), None if is_sign_plain else sign)


def _convert(cells: pa.StringArray, form: _NumberFormat) -> Floats:
    for old, new in form.replacements:
        cells = pc.replace_substring(cells, old, new)
    if form.sign:
        cells = pc.ascii_trim(cells, "+-")
    return np.asarray(cells.cast(pa.float64()), np.float64) * (form.sign or 1)
