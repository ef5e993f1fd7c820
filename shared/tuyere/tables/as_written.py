"""Reads one table as it is written: with its own names, its own units and every row."""

from datetime import tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from tuyere.plant.date_order import DateOrder
from tuyere.plant.read_options import DEFAULT_OPTIONS, ReadOptions
from tuyere.plant.zones import find_zone
from tuyere.tables.formats.frames import open_frame
from tuyere.tables.layout.header import find_layout
from tuyere.tables.reporting import FIRST_DATA_LINE, messages_about, no_progress
from tuyere.tables.scanning.indexers import TimeIndexer
from tuyere.tables.scanning.sheet import Sheet, read_sheets
from tuyere.tables.sorting.disk_table import DiskTable, LoadedTable, check_memory
from tuyere.tables.sorting.merging import SheetRuns, SortedRun, merge_runs
from tuyere.tables.spill import SpillFile


def open_table(path: Path, *, time_zone: str = "UTC", options: ReadOptions = DEFAULT_OPTIONS) -> DiskTable:
    """Read a file's numeric columns, sorted by UTC time. Repeated times stay, in the file's order.

    `time_zone` applies to times that give no offset. Raises InputError if the file is unusable or ambiguous.
    """
    return DiskTable([path], ZoneInfo(find_zone(time_zone)), options, None, no_progress)


def read_table(path: Path, *, time_zone: str = "UTC", options: ReadOptions = DEFAULT_OPTIONS) -> LoadedTable:
    """Like `open_table`, but load the result into memory."""
    with open_table(path, time_zone=time_zone, options=options) as table:
        return table.load()


def read_numbers(path: Path, options: ReadOptions = DEFAULT_OPTIONS) -> LoadedTable:
    """Read a file's numeric columns in the file's order. A time column is not needed, and is left out.

    Of several sheets, this takes the largest and those with the same columns.
    """
    notes: list[str] = []
    loaded = {sheet: _load_by_position(sheet) for sheet, _ in read_sheets(path, None, options, notes, no_progress)}
    largest = max(loaded, key=lambda sheet: loaded[sheet].size)
    frames = []
    for sheet, frame in loaded.items():
        if set(sheet.names) == set(largest.names):
            frames.append(frame)
            notes += [f"{sheet.where}: {note}" for note in sheet.notes]
        else:
            notes.append(f"{sheet.where}: skipped, as its columns are not those of the largest sheet")
    return LoadedTable(pd.concat(frames).dropna(how="all").reset_index(drop=True), notes)


def _load_by_position(sheet: Sheet) -> pd.DataFrame:
    width = len(sheet.names)
    spill = SpillFile()
    pieces = [np.empty((0, width))]
    with messages_about(sheet.where):
        runs = [SortedRun(spill, rows) for rows in sheet.read_rows(no_progress)]
        for _, values in merge_runs([SheetRuns(runs, np.arange(width))], width):
            pieces.append(values)
            check_memory(sum(map(len, pieces)), width)
    return pd.DataFrame(np.concatenate(pieces), columns=sheet.names, copy=False)


def row_times(frame: pd.DataFrame, zone: tzinfo, order: DateOrder | None) -> pd.DatetimeIndex:
    """Return the UTC time of each row of a readable frame, in the frame's order. A row with no time gets NaT."""
    grid = open_frame(frame)
    layout = find_layout(grid, [])
    indexer = TimeIndexer(layout, zone, order, serial=False)
    raw_blocks = [indexer.read(block) for block, _ in grid.blocks(FIRST_DATA_LINE, len(layout.headings))]
    times = indexer.finish(lambda: ((raw, np.zeros(len(raw), np.int16)) for raw in raw_blocks), [])
    return pd.DatetimeIndex(np.concatenate([*times]).view("M8[us]"), tz="UTC")
