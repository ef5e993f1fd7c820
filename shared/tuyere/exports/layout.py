"""The headings and time columns that a CSV file and a workbook share. `tuyere read` understands them."""

from collections.abc import Iterator, Sequence

import pandas as pd

from tuyere.plant.calendar import Period
from tuyere.plant.steps import format_step
from tuyere.storage.furnaces import DataOrigin
from tuyere.storage.history.wide import WideTable


def time_headings(table: WideTable, zone: str = "") -> list[str]:
    """The plant's periods differ in length, and people name them by their start, so that gets a column too."""
    notes = filter(None, [f"end of each {format_step(table.step)}", zone])
    return [f"time ({', '.join(notes)})", *(["step_start"] if isinstance(table.step, Period) else [])]


def timed_pieces(table: WideTable) -> Iterator[tuple[list[pd.DatetimeIndex], pd.DataFrame]]:
    """Yield each piece of the table, with the columns that go under `time_headings`."""
    start = pd.Timestamp(table.span.start).tz_convert(table.entry.time_zone)
    for piece in table.pieces():
        ends = pd.DatetimeIndex(piece.index)
        yield [ends, pd.DatetimeIndex(ends.insert(0, start)[:-1])] if isinstance(table.step, Period) else [ends], piece
        start = ends[-1]


def tag_headings(table: WideTable) -> list[str]:
    return [f"{column.name} ({column.unit})" if column.unit else column.name for column in table.columns]


def label_row(table: WideTable, labels: Sequence[str], time_columns: int) -> list[str]:
    """Return the row that goes above the headings: the furnace, and then each tag's label."""
    entry = table.entry
    furnace = entry.id if entry.name == entry.id else f"{entry.id}: {entry.name}"
    if entry.source is DataOrigin.SIMULATED:
        furnace += " (simulated)"
    return [furnace, *[""] * (time_columns - 1), *labels]
