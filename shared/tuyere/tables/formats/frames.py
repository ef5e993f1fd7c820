"""Opens a DataFrame as a grid, so that it is read by the same rules as a file."""

from contextlib import suppress

import pandas as pd
import pyarrow as pa

from tuyere.errors import InputError
from tuyere.tables.cells.headings import is_time_heading
from tuyere.tables.formats.arrow import arrays_to_block, head_rows
from tuyere.tables.grid import BLOCK_CELLS, HEAD_ROWS, Block, BlockStream, Grid
from tuyere.tables.reporting import FIRST_DATA_LINE


def open_frame(frame: pd.DataFrame) -> Grid:
    """Open a frame. Each level of its index counts as a column, unless it only numbers the rows."""
    if frame.empty:
        raise InputError(f"it is empty, with {len(frame)} rows and {frame.shape[1]} columns; check how it was selected")
    if frame.columns.nlevels > 1:
        raise InputError("its columns have several levels; keep the one that names the tags, with droplevel")
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    named = [(_level_heading(level), level.to_series()) for level in levels if not _is_row_numbers(level)]
    named += [(str(name), column) for name, column in frame.items()]

    def block(start: int, rows: int) -> Block:
        arrays = [_to_arrow(column.iloc[start : start + rows]) for _, column in named]
        return arrays_to_block(arrays, FIRST_DATA_LINE + start)

    def blocks(first_line: int, width: int) -> BlockStream:
        rows = BLOCK_CELLS // width + 1
        return ((block(start, rows), min((start + rows) / len(frame), 1)) for start in range(0, len(frame), rows))

    return Grid(head_rows([name for name, _ in named], block(0, HEAD_ROWS)), blocks, has_header=True)


def _is_row_numbers(level: pd.Index) -> bool:
    return pd.api.types.is_numeric_dtype(level) and not is_time_heading(str(level.name))


def _level_heading(level: pd.Index) -> str:
    # An index of times is the time column, whatever its name. The name is kept because it may give the zone.
    return f"time ({level.name})" if isinstance(level, pd.DatetimeIndex) else str(level.name or "")


def _to_arrow(column: pd.Series) -> pa.Array:
    # Among objects, Arrow would read a naive time as UTC if others have a zone. It holds a period as a bare count.
    if column.dtype != object and not isinstance(column.dtype, pd.PeriodDtype):
        with suppress(pa.ArrowException, TypeError):
            cells = pa.array(column)
            return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    return pa.array([str(cell) for cell in column], pa.string(), mask=column.isna().to_numpy(bool))
