"""A DataFrame as a grid, so that it is understood just as a file is."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import tzinfo

import numpy as np
import pandas as pd
import pyarrow as pa

from tuyere.errors import InputError
from tuyere.plant.date_order import DateOrder
from tuyere.tables.grid import BLOCK_CELLS, HEAD_ROWS, Block, Grid
from tuyere.tables.layout import find_layout, names_time
from tuyere.tables.rows import ByTime
from tuyere.tables.typed import FIRST_LINE, block_of, head_of


def open_frame(frame: pd.DataFrame) -> Grid:
    """Its index counts as columns, unless that only numbers the rows."""
    if frame.empty:
        raise InputError(f"it is empty, with {len(frame)} rows and {frame.shape[1]} columns; check how it was selected")
    if frame.columns.nlevels > 1:
        raise InputError("its columns have several levels; keep the one that names the tags, with droplevel")
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    named = [(_heading(level), level.to_series()) for level in levels if not _numbers_rows(level)]
    named += [(str(name), column) for name, column in frame.items()]

    def block(start: int, rows: int) -> Block:
        return block_of([_array(column.iloc[start : start + rows]) for _, column in named], FIRST_LINE + start)

    def blocks(first: int, width: int) -> Iterator[tuple[Block, float]]:
        rows = BLOCK_CELLS // width + 1
        return ((block(at, rows), min((at + rows) / len(frame), 1)) for at in range(0, len(frame), rows))

    return Grid(head_of([name for name, _ in named], block(0, HEAD_ROWS)), blocks, headed=True)


def row_times(frame: pd.DataFrame, zone: tzinfo, order: DateOrder | None) -> pd.DatetimeIndex:
    """The UTC time of each row of a frame that can be read, in the frame's order. NaT where it has none."""
    grid = open_frame(frame)
    layout = find_layout(grid, [])
    filing = ByTime(layout, zone, order, serial=False)
    stamps = [filing.read(block) for block, _ in grid.blocks(FIRST_LINE, len(layout.headings))]
    filing.settle()
    times = filing.keys(lambda: ((each, np.zeros(len(each), np.int16)) for each in stamps), [])
    return pd.DatetimeIndex(np.concatenate([*times]).view("M8[us]"), tz="UTC")


def _numbers_rows(level: pd.Index) -> bool:
    return pd.api.types.is_numeric_dtype(level) and not names_time([str(level.name)])


def _heading(level: pd.Index) -> str:
    """An index of times is the time column, whatever its name, which may still give its zone."""
    return f"time ({level.name})" if isinstance(level, pd.DatetimeIndex) else str(level.name or "")


def _array(column: pd.Series) -> pa.Array:
    # Given objects, Arrow would take a naive time among aware ones for UTC. And it holds a period as a bare count.
    if column.dtype != object and not isinstance(column.dtype, pd.PeriodDtype):
        with suppress(pa.ArrowException, TypeError):
            cells = pa.array(column)
            return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    return pa.array([str(cell) for cell in column], pa.string(), mask=column.isna().to_numpy(bool))
