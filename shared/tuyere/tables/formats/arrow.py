"""Turns Arrow's typed columns into the rows of a grid, for Parquet files and DataFrames."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tuyere.tables.grid import Block, TextRow
from tuyere.tables.reporting import FIRST_DATA_LINE

_MAX_CELL_LENGTH = 401  # a cell that is cut to this is still too long for a name or a number


def head_rows(names: list[str], first: Block | None) -> list[TextRow]:
    columns = [first.text(col).to_pylist() for col in range(len(first.columns))] if first else []
    rows = map(list, zip(*columns, strict=True))
    return [(1, names), *enumerate(rows, FIRST_DATA_LINE)]


def arrays_to_block(arrays: Sequence[pa.Array], first_line: int) -> Block:
    size = len(arrays[0])
    empty = pa.repeat("", size)
    columns = []
    numbers = {}
    for col, cells in enumerate(map(_to_float_or_text, arrays)):
        if cells.type == pa.float64():
            numbers[col] = cells.to_numpy(zero_copy_only=False)
        columns.append(empty if col in numbers else cells.fill_null(""))
    return Block(np.arange(first_line, first_line + size), np.full(size, len(arrays)), columns, numbers)


def _to_float_or_text(cells: pa.Array) -> pa.Array:
    """Convert floats and decimals to float64, and every other type to text."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return _to_float_or_text(cells.dictionary).take(cells.indices)
    if kind == pa.float64():
        return cells
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return cells.cast(pa.string()).cast(pa.float64())  # through text, so that 0.45 stays 0.45
    if pa.types.is_timestamp(kind) and kind.tz:
        return pc.binary_join_element_wise(cells.cast(pa.timestamp(kind.unit)).cast(pa.string()), "Z", "")
    if pa.types.is_duration(kind):  # pandas often holds a time of day as a duration
        return cells.cast(pa.duration("us"), safe=False).view(pa.int64()).view(pa.time64("us")).cast(pa.string())
    try:
        return pc.utf8_slice_codeunits(cells.cast(pa.string()), 0, _MAX_CELL_LENGTH)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return pa.repeat("binary", len(cells))
