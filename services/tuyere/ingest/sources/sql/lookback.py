"""The stretch of a table that is read again, and what the log already has of it."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from typing import Any

from tuyere.ingest.sources.source import Cursor
from tuyere.messages.schemas import Readings, Record

# Unless it is set, the overlap is the table's last so many times, fewer if it has many tags, and within this time.
MOST_TIMES, FEWEST_TIMES, MOST_VALUES, LONGEST = 600, 60, 30_000, timedelta(days=3)


class LookbackWindow:
    """It ends at the newest row and not at the present, so a table that is filled in late loses nothing.

    The cursor has its start and a checksum of each record. Readings are remembered only until a restart, because
    sending one again changes nothing, while a record would seem to have become known later than it did.
    """

    def __init__(self, key: str, tags: int, length: timedelta | None, *, has_records: bool) -> None:
        self.key, self._tags, self._length, self._has_records = key, max(1, tags), length, has_records
        self._seconds: set[datetime] = set()
        self._sent: dict[datetime, Readings] = {}

    @property
    def newest(self) -> datetime | None:
        return max(self._seconds, default=None)

    @property
    def values(self) -> int:
        """About how many it holds."""
        return len(self._seconds) * self._tags

    def start(self, cursor: Cursor) -> datetime:
        return datetime.fromtimestamp(cursor[self.key], UTC)

    def new_readings(self, readings: Iterable[Readings]) -> list[Readings]:
        """Only the tags that the log lacks, so that a late one does not make the others look late."""
        rows = (_difference(row, self._sent[row.time]) if row.time in self._sent else row for row in readings)
        return [row for row in rows if row.values or row.withdrawn]

    def sent(self, readings: Iterable[Readings]) -> None:
        for row in readings:
            self._sent[row.time] = _union(self._sent[row.time], row) if row.time in self._sent else row

    def extend(self, times: Iterable[datetime]) -> None:
        self._seconds.update(time.replace(microsecond=0) for time in set(times))

    def move_on(self, cursor: Cursor, read_until: datetime) -> dict[str, Any]:
        """The cursor's moves, once all from its start up to a time has been read and sent."""
        if not (seconds := sorted(self._seconds)):
            return {}
        start = seconds[-1] - (LONGEST if self._length is None else self._length)
        times = min(MOST_TIMES, max(FEWEST_TIMES, MOST_VALUES // self._tags))
        if self._length is None and len(seconds) > times:
            start = max(start, seconds[-times])
        if (start := min(start, read_until.replace(microsecond=0))) <= self.start(cursor):
            return {}
        self._seconds = {time for time in seconds if time >= start}
        self._sent = {time: row for time, row in self._sent.items() if time >= start}
        passed = [key for key, kept in cursor.items() if isinstance(kept, list) and kept[0] < start.timestamp()]
        return dict.fromkeys(passed if self._has_records else ()) | {self.key: start.timestamp()}


def new_records(
    records: Iterable[Record], cursor: Cursor, read_until: datetime, *, any_age: bool
) -> tuple[Sequence[Record], dict[str, Any]]:
    """Those that the log lacks, and the cursor's moves.

    An empty one withdraws a value, so it is sent only if there was one or, with rows of `any_age`, may have been.
    """
    news, moves = [], {}
    for key, record in {_digest(record.type, record.time.timestamp(), record.id): record for record in records}.items():
        said = _digest(record.values, record.event, record.text)
        if cursor[key][1] != said if key in cursor else (record.values or record.type == "log" or any_age):
            news.append(record)
            moves[key] = [(read_until if any_age else record.time).timestamp(), said]
    return news, moves


def _difference(row: Readings, sent: Readings) -> Readings:
    values = {} if row.values == sent.values else {t: v for t, v in row.values.items() if sent.values.get(t) != v}
    return row.model_copy(update={"values": values, "withdrawn": sorted(set(row.withdrawn) - set(sent.withdrawn))})


def _union(sent: Readings, row: Readings) -> Readings:
    gone = set(row.withdrawn)
    values = {tag: value for tag, value in sent.values.items() if tag not in gone} | row.values
    return sent.model_copy(update={"values": values, "withdrawn": sorted(gone.union(sent.withdrawn) - values.keys())})


def _digest(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=12).hexdigest()
