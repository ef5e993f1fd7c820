"""Putting the monitor's alarms before the operators, in the transaction that stores them."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from sqlalchemy import Connection, insert, select, update

from tuyere.alarms.lifecycle import OLDEST_ALARM, priority_of
from tuyere.messages.results import Alarm
from tuyere.plant.alarm_terms import AlarmEvent
from tuyere.plant.conditions import UNRECOGNISED
from tuyere.storage import furnaces
from tuyere.storage.alarms import alarm_journal, shelving
from tuyere.storage.schema.alarms import handling


def announce(connection: Connection, alarms: Iterable[Alarm], judged_to: Mapping[str, datetime], now: datetime) -> None:
    """`judged_to` is how far each furnace has been judged, which tells an alarm in history from one in the present."""
    for alarm in {(alarm.furnace, alarm.raised_at): alarm for alarm in alarms}.values():
        last_seen = alarm.ended_at or judged_to.get(alarm.furnace, alarm.raised_at)
        entry = furnaces.find(connection, alarm.furnace)
        is_replayed = entry is not None and entry.source is furnaces.DataOrigin.REPLAY
        _announce(connection, alarm, now, is_history=is_replayed or now - last_seen > OLDEST_ALARM)


def _announce(connection: Connection, alarm: Alarm, now: datetime, *, is_history: bool) -> None:
    key = {"furnace": alarm.furnace, "raised_at": alarm.raised_at}
    condition, is_over = alarm.diagnosis.condition if alarm.diagnosis else UNRECOGNISED, alarm.ended_at is not None
    known = connection.execute(select(handling).filter_by(**key)).first()
    if known and (known.condition, known.ended) == (condition, is_over) and (is_history or not known.suppressed):
        return
    change = update(handling).filter_by(**key)
    shelf = shelving.in_force(connection, now).get((alarm.furnace, condition))

    def note(what: AlarmEvent, at: datetime, by: str | None = None, text: str = "") -> None:
        entry = alarm_journal.Entry(alarm.furnace, alarm.raised_at, at, what, condition, by, text)
        alarm_journal.note(connection, entry, quietly=bool(shelf))

    if not known:
        connection.execute(
            insert(handling).values(**key, condition=condition, ended=False, suppressed=True, settled=True)
        )
    if not known or known.suppressed:
        # One that began in a backlog and still stands is news.
        connection.execute(change.values(condition=condition, ended=is_over, suppressed=is_history, settled=is_history))
        if is_history:
            return
        connection.execute(change.values(found_at=now))
        note(AlarmEvent.RAISED, alarm.raised_at)
        if shelf:
            note(AlarmEvent.SHELVED, alarm.raised_at, shelf.by, shelf.reason)
    elif known.condition != condition:
        connection.execute(change.values(condition=condition))
        # A graver one is not what was acknowledged, and a shelved one must call again when its shelf ends.
        if shelf or priority_of(condition).rank > priority_of(known.condition).rank:
            connection.execute(change.values(acknowledged_at=None, acknowledged_by=None))
        note(AlarmEvent.RENAMED, now)
    if alarm.ended_at:
        connection.execute(change.values(ended=True, settled=bool(shelf) or handling.c.acknowledged_at.is_not(None)))
        note(AlarmEvent.ENDED, alarm.ended_at)
