"""`tuyere calculate`: the derived tags of some files."""

from tuyere.cli import options
from tuyere.cli.output import csv_file
from tuyere.cli.reader import FileReader, reads_files
from tuyere.errors import listing
from tuyere.runtime.console import print_note, progress_bar


@reads_files()
def calculate(reader: FileReader, files: options.Files, out: options.CsvOut) -> None:
    """Write flame temperature, fuel rate, the other derived tags, and the config's calculated ones."""
    from tuyere.reports.calculated import CalculatedTable

    history = reader.load_history(files)
    table = CalculatedTable(history)
    print_note(*table.notes())
    rows = 0
    empty = table.tags
    with (
        csv_file(out, [*files, reader.config], history.plant.time_zone, ["time", *table.tags]) as written,
        progress_bar("Calculating") as progress,
    ):
        for piece in table.pieces(progress):
            written.write_columns([piece.index.to_numpy("datetime64[us]"), *piece.to_numpy().T])
            rows += len(piece)
            empty = [tag for tag in empty if piece[tag].isna().all()]
    if empty:
        print_note(f"no row has a valid {listing(empty)}; check the units and instruments of their inputs")
    print_note(f"wrote {out}: {rows:,} rows of {listing(table.tags, len(table.tags))}")
