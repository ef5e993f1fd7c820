"""`tuyere read`: looking at a table as it stands."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tuyere.cli import options
from tuyere.cli.output import CsvWriter
from tuyere.runtime.console import print_note

if TYPE_CHECKING:
    from tuyere.tables import ReadOptions

File = Annotated[Path, typer.Argument(metavar="FILE", help="A table.")]


@options.reads_files
def read(
    file: File,
    config: options.Config = None,
    furnace: options.FurnaceChoice = None,
    time_zone: options.TimeZone = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Print what is understood of a file, as CSV."""
    import numpy as np
    import pandas as pd

    from tuyere import tables
    from tuyere.plant.zones import find_zone

    if config:
        history = options.load_history([file], config, furnace, time_zone, reading)
        table, zone = history.table, history.plant.time_zone
    else:
        zone = find_zone(time_zone or "UTC")
        table = tables.open_table(file, time_zone=zone, options=reading)
        print_note(*table.notes)
    printed = CsvWriter(sys.stdout, zone, ["time", "tag", "value"])
    with table:
        for piece in table.pieces():
            times = [time.isoformat() for time in pd.DatetimeIndex(piece.index).tz_convert(zone).to_pydatetime()]
            rows, columns = np.nonzero(~np.isnan(values := piece.to_numpy()))
            for row, column, value in zip(rows.tolist(), columns.tolist(), values[rows, columns].tolist(), strict=True):
                printed.write(times[row], table.tags[column], value)
