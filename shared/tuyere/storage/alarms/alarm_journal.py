"""All that has happened to each alarm, in order. Nothing in it is ever changed."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, insert, select, update

from tuyere.plant.alarm_terms import AlarmEvent
from tuyere.plant.conditions import ConditionName
from tuyere.storage.schema.alarms import journal


class Entry(NamedTuple):
    """`condition` is the alarm's at that moment. Without `by`, it was Tuyere's doing."""

    furnace: str
    raised_at: datetime
    at: datetime
    happening: AlarmEvent
    condition: ConditionName
    by: str | None = None
    text: str = ""


_COLUMNS = [journal.c[name] for name in Entry._fields]


def note(connection: Connection, entry: Entry, *, quietly: bool = False) -> None:
    """Webhooks are told of it, unless it is noted `quietly`."""
    connection.execute(insert(journal).values(**entry._asdict(), posted=quietly))


def list_entries(connection: Connection, furnace: str, raised_at: datetime) -> list[Entry]:
    query = select(*_COLUMNS).filter_by(furnace=furnace, raised_at=raised_at).order_by(journal.c.id)
    return [Entry(*row) for row in connection.execute(query)]


def last_comments(connection: Connection, furnace: str, raised_at: datetime, most: int) -> list[Entry]:
    """Oldest first."""
    query = select(*_COLUMNS).filter_by(furnace=furnace, raised_at=raised_at, happening=AlarmEvent.COMMENTED)
    return [Entry(*row) for row in connection.execute(query.order_by(journal.c.id.desc()).limit(most))][::-1]


def length(connection: Connection, furnace: str, raised_at: datetime) -> int:
    return (
        connection.scalar(select(func.count()).select_from(journal).filter_by(furnace=furnace, raised_at=raised_at))
        or 0
    )


def unposted(connection: Connection, most: int) -> dict[int, Entry]:
    """By number, oldest first."""
    query = select(journal.c.id, *_COLUMNS).filter_by(posted=False).order_by(journal.c.id).limit(most)
    return {number: Entry(*entry) for number, *entry in connection.execute(query)}


def claim(connection: Connection, number: int) -> bool:
    """Mark an entry as posted, unless another has. Says whether it did."""
    return connection.execute(update(journal).filter_by(id=number, posted=False).values(posted=True)).rowcount == 1
