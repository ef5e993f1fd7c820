"""Queries of shelves."""

from datetime import datetime

from sqlalchemy import Connection, insert, select, update

from tuyere.alarms.lifecycle import Shelf, Shelves, on_shelve
from tuyere.plant.alarm_terms import AlarmEvent
from tuyere.plant.conditions import ConditionName
from tuyere.storage.alarms import alarm_journal, alarms
from tuyere.storage.schema.alarms import handling, shelves

_UNLIFTED = select(*(shelves.c[name] for name in Shelf._fields)).filter_by(lifted=False).order_by(shelves.c.id)
_ACTIVE_ALARMS = select(handling).filter_by(ended=False, suppressed=False)


def in_force(connection: Connection, now: datetime) -> Shelves:
    """A shelf ends by the clock, even if no process is running to lift it."""
    rows = connection.execute(_UNLIFTED.where(shelves.c.until > now))
    return {(row.furnace, row.condition): Shelf(*row) for row in rows}


def list_expired(connection: Connection, now: datetime) -> list[Shelf]:
    return [Shelf(*row) for row in connection.execute(_UNLIFTED.where(shelves.c.until <= now))]


def shelve(
    connection: Connection, furnace: str, condition: ConditionName, by: str, reason: str, now: datetime, until: datetime
) -> Shelf:
    """Add a shelf, in place of any earlier one, and apply it to the active alarms."""
    key = {"furnace": furnace, "condition": condition}
    connection.execute(update(shelves).filter_by(**key, lifted=False).values(lifted=True))
    connection.execute(insert(shelves).values(**key, since=now, until=until, by=by, reason=reason, lifted=False))
    shelf = in_force(connection, now)[furnace, condition]
    for row in connection.execute(_ACTIVE_ALARMS.filter_by(**key).with_for_update()).all():
        alarms.save(connection, on_shelve(alarms.handling_of(row), shelf))
    return shelf


def lift(connection: Connection, shelf: Shelf, at: datetime, by: str | None) -> None:
    """End a shelf and add that to the active alarms' journals, unless another process already has."""
    if connection.execute(update(shelves).filter_by(id=shelf.id, lifted=False).values(lifted=True, until=at)).rowcount:
        for row in connection.execute(_ACTIVE_ALARMS.filter_by(furnace=shelf.furnace, condition=shelf.condition)).all():
            alarm_journal.add(connection, alarms.handling_of(row).make_entry(AlarmEvent.UNSHELVED, at, by))
