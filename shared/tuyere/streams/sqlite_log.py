"""The embedded message log: one SQLite table."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, Engine, inspect

from tuyere.durations import from_microseconds, to_microseconds
from tuyere.messages.schemas import Topic
from tuyere.streams.log import BATCH_BYTES, BATCH_MESSAGES, Batch, LogEntry, ReceivedEntry, decoded_size


class SqliteLog:
    """A MessageLog with one partition and an atomic `append`. A reader needs no state, so the log is its own.

    Consumers that read from one position in turn get the same entries, so that each is decoded once.
    """

    has_one_producer = True
    partitions = frozenset([0])

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._last_read: list[ReceivedEntry] = []
        self.is_new = not inspect(engine).has_table("entries")
        if not self.is_new:
            return
        with engine.begin() as connection:
            # Without AUTOINCREMENT, SQLite would hand out the positions of pruned entries again.
            connection.exec_driver_sql(
                "CREATE TABLE IF NOT EXISTS entries (position INTEGER PRIMARY KEY AUTOINCREMENT,"
                " topic TEXT NOT NULL, payload BLOB NOT NULL, arrived_at INTEGER NOT NULL)"
            )

    def append(self, entries: Sequence[LogEntry]) -> None:
        now = to_microseconds(datetime.now(UTC))
        if rows := [(entry.topic, entry.payload, now) for entry in entries]:
            with self._engine.begin() as connection:
                connection.exec_driver_sql("INSERT INTO entries (topic, payload, arrived_at) VALUES (?, ?, ?)", rows)

    def partition_of(self, furnace: str) -> int:
        return 0

    def reader(self, name: str) -> "SqliteLog":
        return self

    def read(self, positions: Mapping[int, str], wait_s: float) -> list[Batch]:
        after = int(positions[0] or 0)
        entries = self._last_read
        with self._engine.connect() as connection:
            if not entries or entries[0].offset != after + 1:
                entries = _entries_after(connection, after)
                self._last_read = entries
            last = _last_position(connection)
        # Positions have no gaps, so any that are missing were pruned before this reader got to them.
        position = entries[-1].offset if entries else last
        missing = position - after - len(entries)
        lost = {Topic.READINGS: missing} if missing > 0 else {}
        if not (entries or lost):
            return [Batch(0, [], positions[0], 0, {})]
        return [Batch(0, entries, str(position), last - position, lost)]

    def acknowledge(self, positions: Mapping[int, str]) -> None:
        pass

    def close(self) -> None:
        pass

    def prune(self, positions: Sequence[str]) -> None:
        """Delete the entries that lie before all of these positions."""
        oldest = min(int(position or 0) for position in positions)
        self._last_read = []
        with self._engine.begin() as connection:
            connection.exec_driver_sql("DELETE FROM entries WHERE position <= ?", (oldest,))

    def has_records(self) -> bool:
        """Whether any entry of the topic `records` has yet to be pruned."""
        with self._engine.connect() as connection:
            query = "SELECT 1 FROM entries WHERE topic = ? LIMIT 1"
            return connection.exec_driver_sql(query, (Topic.RECORDS,)).first() is not None

    def owner(self) -> int:
        """Return the id of the database that this log belongs to, or 0."""
        with self._engine.connect() as connection:
            return int(connection.exec_driver_sql("PRAGMA user_version").scalar_one())

    def last_position(self) -> int:
        with self._engine.connect() as connection:
            return _last_position(connection)

    def join(self, owner: int, read_to: int) -> None:
        """Attach the log to a database whose readers have reached `read_to`. New entries come after that."""
        with self._engine.begin() as connection:
            connection.exec_driver_sql(f"PRAGMA user_version = {owner:d}")
            if _last_position(connection) < read_to:
                connection.exec_driver_sql("DELETE FROM sqlite_sequence")
                connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES ('entries', ?)", (read_to,))


def _entries_after(connection: Connection, after: int) -> list[ReceivedEntry]:
    entries = []
    size = 0
    query = "SELECT topic, payload, position, arrived_at FROM entries WHERE position > ? ORDER BY position"
    with connection.exec_driver_sql(query, (after,)) as rows:
        for topic, payload, position, arrived_at in rows:
            entries.append(ReceivedEntry(Topic(topic), payload, position, from_microseconds(arrived_at)))
            size += decoded_size(payload)
            if size >= BATCH_BYTES or len(entries) == BATCH_MESSAGES:
                break
    return entries


def _last_position(connection: Connection) -> int:
    """Return the position of the last entry that was ever appended, even if it has been pruned."""
    return connection.exec_driver_sql("SELECT seq FROM sqlite_sequence WHERE name = 'entries'").scalar() or 0
