"""One file as it stands: its own names, its own units, and every row."""

from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from tuyere.plant.read_options import DEFAULT_OPTIONS, ReadOptions
from tuyere.plant.zones import find_zone
from tuyere.tables.grid import blaming
from tuyere.tables.long import wide_rows
from tuyere.tables.sheet import Sheet, read_sheets
from tuyere.tables.spool import DiskTable, LoadedTable, check_memory


def open_table(path: Path, *, time_zone: str = "UTC", options: ReadOptions = DEFAULT_OPTIONS) -> DiskTable:
    """A file's numeric columns under its own names, by UTC time. Repeated times stay, in file order.

    `time_zone` applies to times that give no offset. Raises InputError if the file is unusable or ambiguous.
    """
    return DiskTable([path], ZoneInfo(find_zone(time_zone)), options, None, lambda share: None)


def read_table(path: Path, *, time_zone: str = "UTC", options: ReadOptions = DEFAULT_OPTIONS) -> LoadedTable:
    """All of `open_table` at once."""
    with open_table(path, time_zone=time_zone, options=options) as spool:
        return spool.load()


def read_numbers(path: Path, options: ReadOptions = DEFAULT_OPTIONS) -> LoadedTable:
    """A file's numeric columns as they stand, by row number. It needs no time column, and one is left out.

    Of several sheets it takes the largest, and those with the same columns.
    """
    notes: list[str] = []
    sheets = [(sheet, _by_place(sheet)) for sheet, _ in read_sheets(path, None, options, notes, lambda share: None)]
    largest, frames = max((frame for _, frame in sheets), key=lambda frame: frame.size), []
    for sheet, frame in sheets:
        if alike := set(frame.columns) == set(largest.columns):
            frames.append(frame)
        said = sheet.notes if alike else ["skipped, as its columns are not those of the largest sheet"]
        notes += [f"{sheet.where}: {note}" for note in said]
    return LoadedTable(pd.concat(frames).dropna(how="all").reset_index(drop=True), notes)


def _by_place(sheet: Sheet) -> pd.DataFrame:
    blocks, size = [], 0
    with blaming(sheet.where):
        for block in sheet.rows():
            blocks.append(block)
            check_memory(size := size + len(block.times), block.values.shape[1])
        values = np.concatenate([block.values for block in blocks]) if size else np.empty((0, len(sheet.names)))
        if size and (tags := [block.names for block in blocks if block.names is not None]):
            places = np.concatenate([block.times for block in blocks])
            order = np.argsort(places, kind="stable")
            names, cells = np.concatenate(tags)[order], values[order, 0]
            row_places, rows = wide_rows(places[order], names)
            check_memory(len(row_places), len(sheet.names))
            values = np.full((len(row_places), len(sheet.names)), np.nan)
            values[rows, names] = cells
    return pd.DataFrame(values, columns=sheet.names, copy=False)
