"""`tuyere read`: how Tuyere reads a file."""

import sys

from tuyere.cli import options
from tuyere.cli.output import CsvWriter
from tuyere.cli.reader import FileReader, reads_files
from tuyere.runtime.console import print_note


@reads_files()
def read(reader: FileReader, file: options.File) -> None:
    """Print what is understood of a file, as CSV."""
    import numpy as np
    import pandas as pd

    from tuyere import tables
    from tuyere.plant.zones import find_zone

    if reader.config:
        history = reader.load_history([file])
        table = history.table
        zone = history.plant.time_zone
    else:
        zone = find_zone(reader.time_zone or "UTC")
        table = tables.open_table(file, time_zone=zone, options=reader.options)
        print_note(*table.notes)
    printed = CsvWriter(sys.stdout, zone, ["time", "tag", "value"])
    with table:
        for piece in table.pieces():
            times = [time.isoformat() for time in pd.DatetimeIndex(piece.index).tz_convert(zone).to_pydatetime()]
            values = piece.to_numpy()
            rows, columns = np.nonzero(~np.isnan(values))
            for row, column, value in zip(rows.tolist(), columns.tolist(), values[rows, columns].tolist(), strict=True):
                printed.write(times[row], table.tags[column], value)
