"""Arrow's typed columns as the rows of a grid. Their names count as line 1."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tuyere.tables.grid import Block, Row

FIRST_LINE = 2
_LONGEST_CELL = 401  # still too long for a name or a number


def head_of(names: list[str], first: Block | None) -> list[Row]:
    columns = [first.text(at).to_pylist() for at in range(len(first.columns))] if first else []
    return [(1, names), *((line, list(cells)) for line, cells in enumerate(zip(*columns, strict=True), FIRST_LINE))]


def block_of(arrays: Sequence[pa.Array], line: int) -> Block:
    """The rows from `line` on."""
    size = len(arrays[0])
    columns, numbers, empty = [], {}, pa.repeat("", size)
    for at, cells in enumerate(map(_plain, arrays)):
        if cells.type == pa.float64():
            numbers[at] = cells.to_numpy(zero_copy_only=False)
        columns.append(empty if at in numbers else cells.fill_null(""))
    return Block(np.arange(line, line + size), np.full(size, len(arrays)), columns, numbers)


def _plain(cells: pa.Array) -> pa.Array:
    """Fractions as float64, and all else as text."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return _plain(cells.dictionary).take(cells.indices)
    if kind == pa.float64():
        return cells
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return cells.cast(pa.string()).cast(pa.float64())  # by way of text, so that 0.45 stays 0.45
    if pa.types.is_timestamp(kind) and kind.tz:
        return pc.binary_join_element_wise(cells.cast(pa.timestamp(kind.unit)).cast(pa.string()), "Z", "")
    if pa.types.is_duration(kind):  # a time of day, as pandas often holds it
        return cells.cast(pa.duration("us"), safe=False).view(pa.int64()).view(pa.time64("us")).cast(pa.string())
    try:
        return pc.utf8_slice_codeunits(cells.cast(pa.string()), 0, _LONGEST_CELL)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return pa.repeat("binary", len(cells))
