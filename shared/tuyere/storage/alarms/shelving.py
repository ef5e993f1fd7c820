"""Shelves: one furnace's alarms of one condition, put aside for a reason and a while."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, insert, select, update

from tuyere.plant.alarm_terms import AlarmEvent
from tuyere.plant.conditions import ConditionName
from tuyere.storage.alarms import alarm_journal
from tuyere.storage.schema.alarms import handling, shelves


class Shelf(NamedTuple):
    id: int
    furnace: str
    condition: ConditionName
    since: datetime
    until: datetime
    by: str
    reason: str


_SHELVES = select(*(shelves.c[name] for name in Shelf._fields)).filter_by(lifted=False).order_by(shelves.c.id)


def in_force(connection: Connection, now: datetime) -> dict[tuple[str, ConditionName], Shelf]:
    """By furnace and condition. One ends by the clock, whether or not anything is running to lift it."""
    rows = connection.execute(_SHELVES.where(shelves.c.until > now))
    return {(row.furnace, row.condition): Shelf(*row) for row in rows}


def shelve(
    connection: Connection, furnace: str, condition: ConditionName, by: str, reason: str, now: datetime, until: datetime
) -> Shelf:
    """It takes the place of any earlier one. An alarm that still stands when it ends must be acknowledged anew."""
    own = {"furnace": furnace, "condition": condition}
    connection.execute(update(shelves).filter_by(**own, lifted=False).values(lifted=True))
    connection.execute(insert(shelves).values(**own, since=now, until=until, by=by, reason=reason, lifted=False))
    standing = update(handling).filter_by(**own, ended=False, suppressed=False)
    connection.execute(standing.values(acknowledged_at=None, acknowledged_by=None))
    _note_on_standing(connection, furnace, condition, AlarmEvent.SHELVED, now, by, reason)
    return in_force(connection, now)[furnace, condition]


def lift(connection: Connection, shelf: Shelf, at: datetime, by: str | None) -> None:
    if connection.execute(update(shelves).filter_by(id=shelf.id, lifted=False).values(lifted=True, until=at)).rowcount:
        _note_on_standing(connection, shelf.furnace, shelf.condition, AlarmEvent.UNSHELVED, at, by)


def expired(connection: Connection, now: datetime) -> list[Shelf]:
    return [Shelf(*row) for row in connection.execute(_SHELVES.where(shelves.c.until <= now))]


def _note_on_standing(
    connection: Connection,
    furnace: str,
    condition: ConditionName,
    what: AlarmEvent,
    at: datetime,
    by: str | None,
    text: str = "",
) -> None:
    standing = select(handling.c.raised_at).filter_by(
        furnace=furnace, condition=condition, ended=False, suppressed=False
    )
    for raised_at in connection.scalars(standing).all():
        alarm_journal.note(connection, alarm_journal.Entry(furnace, raised_at, at, what, condition, by, text))
