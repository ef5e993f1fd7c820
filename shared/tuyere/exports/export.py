"""A wide table as a file, in chunks that can be sent or written as they come."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

from tuyere.errors import RequestError
from tuyere.exports import to_csv, to_excel, to_parquet
from tuyere.exports.formats import Format
from tuyere.plant.steps import format_step
from tuyere.storage.history.wide import WideTable

_WRITERS = {
    Format.CSV: to_csv.csv_chunks,
    Format.XLSX: to_excel.excel_chunks,
    Format.PARQUET: to_parquet.parquet_chunks,
}


@dataclass(frozen=True)
class Export:
    """Making one reads no values, and raises RequestError if the format cannot hold the table.

    `labels` has one for each column, in place of the tag's own. A CSV file has a row of labels only if they are given.
    """

    table: WideTable
    format: Format
    labels: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.labels and len(self.labels) != len(self.table.columns):
            counts = f"{len(self.labels)} labels for {len(self.table.columns)} tags"
            raise RequestError(f"there are {counts}; give one for each tag, or none")
        if self.format is Format.XLSX:
            to_excel.check_size(self.table)

    @property
    def file_name(self) -> str:
        """It holds no text of a user's but the furnace's id, so it is safe in a header and on any disk."""
        entry = self.table.entry
        start, end = (f"{time.astimezone(entry.calendar.zone):%Y-%m-%d-%H%M}" for time in self.table.span)
        return f"{entry.id}-{start}-to-{end}-{format_step(self.table.step)}.{self.format}"

    def chunks(self) -> Generator[bytes]:
        """Yield the file. The first chunk comes once the first rows are read. Nothing is held between chunks."""
        return _WRITERS[self.format](self.table, self.labels)
