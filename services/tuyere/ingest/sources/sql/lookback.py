"""The lookback window: the span of a table that is read again (`overlap_s`), and what the log already has of it."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from typing import Any

from tuyere.ingest.sources.source import Cursor
from tuyere.messages.schemas import Readings, Record

# Unless its length is configured, it covers the table's last so many times, or fewer if there are many tags.
MAX_TIMES = 600
MIN_TIMES = 60
MAX_VALUES = 30_000
MAX_LENGTH = timedelta(days=3)


class LookbackWindow:
    """The span to read again. It ends at the newest row, not the present, so a table filled in late loses nothing.

    The cursor has its start and a checksum of each record. Readings are remembered only until a restart, because
    sending one again changes nothing, while a record would seem to have become known later than it did.
    """

    def __init__(self, key: str, tags: int, length: timedelta | None, *, has_records: bool) -> None:
        self.key = key
        self._tags = max(1, tags)
        self._length = length
        self._has_records = has_records
        self._seconds: set[datetime] = set()
        self._sent: dict[datetime, Readings] = {}

    @property
    def newest(self) -> datetime | None:
        return max(self._seconds, default=None)

    @property
    def values(self) -> int:
        """The approximate number of values in the window."""
        return len(self._seconds) * self._tags

    def start(self, cursor: Cursor) -> datetime:
        return datetime.fromtimestamp(cursor[self.key], UTC)

    def new_readings(self, readings: Iterable[Readings]) -> list[Readings]:
        """Return only the values that the log lacks, so that a late tag does not make the others look late."""
        rows = (_difference(row, self._sent[row.time]) if row.time in self._sent else row for row in readings)
        return [row for row in rows if row.values or row.withdrawn]

    def mark_sent(self, readings: Iterable[Readings]) -> None:
        for row in readings:
            self._sent[row.time] = _union(self._sent[row.time], row) if row.time in self._sent else row

    def extend(self, times: Iterable[datetime]) -> None:
        self._seconds.update(time.replace(microsecond=0) for time in set(times))

    def advance(self, cursor: Cursor, read_until: datetime) -> dict[str, Any]:
        """Move the start forward, once all up to `read_until` has been read and sent. Return the cursor updates."""
        if not (seconds := sorted(self._seconds)):
            return {}
        start = seconds[-1] - (MAX_LENGTH if self._length is None else self._length)
        times = min(MAX_TIMES, max(MIN_TIMES, MAX_VALUES // self._tags))
        if self._length is None and len(seconds) > times:
            start = max(start, seconds[-times])
        start = min(start, read_until.replace(microsecond=0))
        if start <= self.start(cursor):
            return {}
        self._seconds = {time for time in seconds if time >= start}
        self._sent = {time: row for time, row in self._sent.items() if time >= start}
        passed = [key for key, kept in cursor.items() if isinstance(kept, list) and kept[0] < start.timestamp()]
        return dict.fromkeys(passed if self._has_records else ()) | {self.key: start.timestamp()}


def new_records(
    records: Iterable[Record], cursor: Cursor, read_until: datetime, *, any_age: bool
) -> tuple[Sequence[Record], dict[str, Any]]:
    """Return the records that the log lacks, and the cursor updates.

    An empty one withdraws a value, so it is sent only if there was one or, with rows of `any_age`, may have been.
    """
    new = []
    updates = {}
    by_key = {_digest(record.type, record.time.timestamp(), record.id): record for record in records}
    for key, record in by_key.items():
        checksum = _digest(record.values, record.event, record.text)
        if cursor[key][1] != checksum if key in cursor else (record.values or record.type == "log" or any_age):
            new.append(record)
            updates[key] = [(read_until if any_age else record.time).timestamp(), checksum]
    return new, updates


def _difference(row: Readings, sent: Readings) -> Readings:
    values = {} if row.values == sent.values else {t: v for t, v in row.values.items() if sent.values.get(t) != v}
    return row.model_copy(update={"values": values, "withdrawn": sorted(set(row.withdrawn) - set(sent.withdrawn))})


def _union(sent: Readings, row: Readings) -> Readings:
    gone = set(row.withdrawn)
    values = {tag: value for tag, value in sent.values.items() if tag not in gone} | row.values
    return sent.model_copy(update={"values": values, "withdrawn": sorted(gone.union(sent.withdrawn) - values.keys())})


def _digest(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=12).hexdigest()
