"""A wide table as CSV, with times in ISO 8601."""

from collections.abc import Generator, Sequence
from io import StringIO

from tuyere.exports import layout
from tuyere.exports.csv_writer import CsvWriter
from tuyere.storage.history.wide import WideTable

# Without it, Excel reads UTF-8 as the system's code page.
_BYTE_ORDER_MARK = "\ufeff"


def csv_chunks(table: WideTable, labels: Sequence[str] | None) -> Generator[bytes]:
    text = StringIO()
    text.write(_BYTE_ORDER_MARK)
    time_headings = layout.time_headings(table)
    above = [layout.label_row(table, labels, len(time_headings))] if labels else []
    writer = CsvWriter(text, table.entry.time_zone, *above, time_headings + layout.tag_headings(table))
    for times, piece in layout.timed_pieces(table):
        columns = [own.to_numpy("datetime64[us]") for own in times]
        columns += [(own.fillna("") if own.dtype == "str" else own).to_numpy() for _, own in piece.items()]
        writer.write_columns(columns)
        yield text.getvalue().encode()
        text.seek(0)
        text.truncate()
