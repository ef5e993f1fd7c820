"""Alarms with how they have been handled, and the operators' part in that."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, and_, func, select, update

from tuyere.messages.results import SensorNotice
from tuyere.plant.alarm_terms import AlarmEvent
from tuyere.plant.conditions import ConditionName
from tuyere.storage.alarms import alarm_journal, shelving
from tuyere.storage.paging import Paging, fetch_page
from tuyere.storage.schema.alarms import handling, journal
from tuyere.storage.schema.results import alarms, sensor_notices
from tuyere.storage.spans import Span, active_during

# The columns of `alarms` and of `handling`.
AlarmRow = Row[*tuple[Any, ...]]

_SAME = and_(handling.c.furnace == alarms.c.furnace, handling.c.raised_at == alarms.c.raised_at)
SELECT_ALARMS = select(alarms, *(column for column in handling.c if not column.primary_key)).join(handling, _SAME)


class AlarmRecord(NamedTuple):
    """Of an alarm that operators were told of, when it was first acknowledged."""

    raised_at: datetime
    ended_at: datetime | None
    furnace: str
    condition: ConditionName
    is_real: bool | None
    acknowledged_at: datetime | None


def find(connection: Connection, furnace: str, raised_at: datetime) -> AlarmRow | None:
    return connection.execute(SELECT_ALARMS.where(alarms.c.furnace == furnace, alarms.c.raised_at == raised_at)).first()


def open_alarms(connection: Connection, furnace: str) -> Sequence[AlarmRow]:
    """Those that stand, newest first."""
    query = SELECT_ALARMS.where(alarms.c.furnace == furnace, alarms.c.ended_at.is_(None))
    return connection.execute(query.order_by(alarms.c.raised_at.desc())).all()


def needing_attention(connection: Connection, most: int) -> Sequence[AlarmRow]:
    """Those that stand or await acknowledgement, the standing first and then the newest."""
    query = SELECT_ALARMS.where(handling.c.settled.is_(False)).order_by(handling.c.ended, alarms.c.raised_at.desc())
    return connection.execute(query.limit(most)).all()


def list_alarms(
    connection: Connection, furnace: str | None, span: Span, paging: Paging
) -> tuple[Sequence[AlarmRow], str | None]:
    """Those that stood at any time in the span."""
    return fetch_page(
        connection,
        SELECT_ALARMS.where(active_during(alarms, furnace, span)),
        [alarms.c.raised_at, alarms.c.furnace],
        paging,
    )


def occurrences(connection: Connection, furnace: str | None, span: Span, most: int) -> list[AlarmRecord]:
    """Those that were raised in the span and not suppressed, oldest first."""
    own = journal.c.furnace == alarms.c.furnace, journal.c.raised_at == alarms.c.raised_at
    first = select(func.min(journal.c.at)).where(*own, journal.c.happening == AlarmEvent.ACKNOWLEDGED).scalar_subquery()
    columns = alarms.c.raised_at, alarms.c.ended_at, alarms.c.furnace, handling.c.condition, handling.c.is_real, first
    query = (
        select(*columns)
        .join(handling, _SAME)
        .where(handling.c.suppressed.is_(False), active_during(alarms, furnace, span))
    )
    rows = connection.execute(query.where(handling.c.raised_at > span.start).order_by(alarms.c.raised_at).limit(most))
    return [AlarmRecord(*row) for row in rows]


def acknowledge(
    connection: Connection, furnace: str, raised_at: datetime, seen: ConditionName, by: str, now: datetime
) -> bool:
    """Says whether it did: it must be awaiting that, and still be the condition that was `seen`."""
    # The lock makes it wait for a shelving that is under way, and then see it.
    own = select(handling.c.ended).filter_by(furnace=furnace, raised_at=raised_at).with_for_update()
    if not connection.scalar(own) and (furnace, seen) in shelving.in_force(connection, now):
        return False
    awaiting = update(handling).filter_by(furnace=furnace, raised_at=raised_at, condition=seen, settled=False)
    done = awaiting.filter_by(acknowledged_at=None).values(
        acknowledged_at=now, acknowledged_by=by, settled=handling.c.ended
    )
    if is_done := connection.execute(done).rowcount == 1:
        alarm_journal.note(connection, alarm_journal.Entry(furnace, raised_at, now, AlarmEvent.ACKNOWLEDGED, seen, by))
    return is_done


def judge(connection: Connection, alarm: AlarmRow, was: ConditionName | None, by: str, now: datetime) -> None:
    """Record what it really was: a condition, or for a false alarm, none."""
    own = update(handling).filter_by(furnace=alarm.furnace, raised_at=alarm.raised_at)
    connection.execute(own.values(is_real=was is not None, real_condition=was, judged_by=by))
    entry = alarm_journal.Entry(
        alarm.furnace, alarm.raised_at, now, AlarmEvent.JUDGED, alarm.condition, by, was or "false"
    )
    alarm_journal.note(connection, entry, quietly=alarm.suppressed)


def list_notices(
    connection: Connection, furnace: str, span: Span, paging: Paging
) -> tuple[list[SensorNotice], str | None]:
    """The sensor notices that stood at any time in the span."""
    query = select(sensor_notices).where(active_during(sensor_notices, furnace, span))
    rows, following = fetch_page(connection, query, [sensor_notices.c.raised_at, sensor_notices.c.tag], paging)
    return [SensorNotice(**row._asdict()) for row in rows], following


def open_notices(connection: Connection, furnace: str) -> list[SensorNotice]:
    """Newest first."""
    query = select(sensor_notices).filter_by(furnace=furnace, ended_at=None)
    rows = connection.execute(query.order_by(sensor_notices.c.raised_at.desc(), sensor_notices.c.tag))
    return [SensorNotice(**row._asdict()) for row in rows]
