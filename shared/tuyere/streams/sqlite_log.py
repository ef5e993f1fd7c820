"""The embedded message log: one SQLite table."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, Engine, inspect

from tuyere.durations import from_microseconds, to_microseconds
from tuyere.messages.schemas import Topic
from tuyere.streams.log import BATCH_MESSAGES, Batch, LogEntry, ReceivedEntry


class SqliteLog:
    """A MessageLog of one partition, whose `append` is atomic. Readers have nothing to remember, so it is its own."""

    has_one_producer = True
    partitions = frozenset([0])

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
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
        with self._engine.connect() as connection:
            rows = connection.exec_driver_sql(
                "SELECT topic, payload, position, arrived_at FROM entries WHERE position > ? ORDER BY position LIMIT ?",
                (after, BATCH_MESSAGES),
            )
            found = [
                ReceivedEntry(Topic(topic), payload, at, from_microseconds(time)) for topic, payload, at, time in rows
            ]
            last = _last_position(connection)
        # Positions are handed out without gaps, so any that are missing went before this reader came to them.
        position = found[-1].offset if len(found) == BATCH_MESSAGES else last
        missing = position - after - len(found)
        lost = {Topic.READINGS: missing} if missing > 0 else {}
        if not (found or lost):
            return [Batch(0, [], positions[0], 0, {})]
        return [Batch(0, found, str(position), last - position, lost)]

    def acknowledge(self, positions: Mapping[int, str]) -> None:
        pass

    def close(self) -> None:
        pass

    def prune(self, positions: Sequence[str]) -> None:
        """Forget the entries that lie before all of these positions."""
        through = min(int(position or 0) for position in positions)
        with self._engine.begin() as connection:
            connection.exec_driver_sql("DELETE FROM entries WHERE position <= ?", (through,))

    def owner(self) -> int:
        """The id of the database that it belongs to, or 0."""
        with self._engine.connect() as connection:
            return int(connection.exec_driver_sql("PRAGMA user_version").scalar_one())

    def last_position(self) -> int:
        with self._engine.connect() as connection:
            return _last_position(connection)

    def join(self, owner: int, read_to: int) -> None:
        """Belong to a database whose readers have come as far as `read_to`, and put new entries after that."""
        with self._engine.begin() as connection:
            connection.exec_driver_sql(f"PRAGMA user_version = {owner:d}")
            if _last_position(connection) < read_to:
                connection.exec_driver_sql("DELETE FROM sqlite_sequence")
                connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES ('entries', ?)", (read_to,))


def _last_position(connection: Connection) -> int:
    """Of the last entry that there ever was."""
    return connection.exec_driver_sql("SELECT seq FROM sqlite_sequence WHERE name = 'entries'").scalar() or 0
