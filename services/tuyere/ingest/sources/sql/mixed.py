"""A long table that has both readings and analyses or charges."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from tuyere.ingest.sources.source import Cursor, SourceBatch
from tuyere.ingest.sources.sql.source import TableSource
from tuyere.ingest.sources.sql.table import SqlTable
from tuyere.messages.schemas import EARLIEST

RECORDS_EVERY = timedelta(seconds=10)


class MixedSource(TableSource):
    """The two are polled apart, because an analysis may be entered days after readings have left their overlap."""

    _records_due: datetime

    def __init__(self, table: SqlTable) -> None:
        readings = set(filter(table.tags.is_reading, table.tags))
        self._parts = TableSource(table.only(table.tags.keys() - readings)), TableSource(table.only(readings))
        super().__init__(table)

    def poll(self, cursor: Cursor, now: datetime) -> Iterator[SourceBatch]:
        records, readings = self._parts
        if now >= self._records_due:
            yield from records.poll(cursor, now)
            self._records_due = now + RECORDS_EVERY
        yield from readings.poll(cursor, now)

    def close(self) -> None:
        self._records_due = EARLIEST
        super().close()
        for part in self._parts:
            part.close()


def table_source(table: SqlTable) -> TableSource:
    is_mixed = table.settings.tag and len(set(map(table.tags.is_reading, table.tags))) > 1
    return MixedSource(table) if is_mixed else TableSource(table)
