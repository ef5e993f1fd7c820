"""The journal of each alarm's events. Entries are never edited or deleted."""

from collections.abc import Iterable

from sqlalchemy import Connection, insert, select, update

from tuyere.alarms.lifecycle import AlarmKey, JournalEntry, Transition
from tuyere.plant.alarm_terms import AlarmEvent
from tuyere.storage.schema.alarms import journal

_COLUMNS = [journal.c[name] for name in JournalEntry._fields]


def add(connection: Connection, transitions: Iterable[Transition]) -> None:
    rows = [entry._asdict() | {"posted": not each.notify} for each in transitions for entry in each.entries]
    if rows:
        connection.execute(insert(journal), rows)


def list_entries(connection: Connection, key: AlarmKey) -> list[JournalEntry]:
    query = select(*_COLUMNS).filter_by(**key._asdict()).order_by(journal.c.id)
    return [JournalEntry(*row) for row in connection.execute(query)]


def last_comments(connection: Connection, key: AlarmKey, limit: int) -> list[JournalEntry]:
    """Return an alarm's last comments, oldest first."""
    query = select(*_COLUMNS).filter_by(**key._asdict(), happening=AlarmEvent.COMMENTED)
    return [JournalEntry(*row) for row in connection.execute(query.order_by(journal.c.id.desc()).limit(limit))][::-1]


def list_undispatched(connection: Connection, limit: int) -> dict[int, JournalEntry]:
    """Return the entries that have not yet gone to the outbox, by id, oldest first."""
    query = select(journal.c.id, *_COLUMNS).filter_by(posted=False).order_by(journal.c.id).limit(limit)
    return {entry_id: JournalEntry(*entry) for entry_id, *entry in connection.execute(query)}


def claim(connection: Connection, entry_id: int) -> bool:
    """Mark an entry as dispatched. Return False if another process already has."""
    return connection.execute(update(journal).filter_by(id=entry_id, posted=False).values(posted=True)).rowcount == 1
