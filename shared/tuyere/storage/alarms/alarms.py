"""Queries of alarms with their handling, and of sensor notices."""

from collections.abc import Collection, Sequence, Set
from datetime import datetime
from enum import StrEnum
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, and_, bindparam, func, select

from tuyere.alarms.lifecycle import AlarmKey, Handling, Transition
from tuyere.alarms.load import AlarmRecord
from tuyere.messages.result_steps import MONITOR
from tuyere.messages.schemas import LATEST
from tuyere.plant.alarm_terms import AlarmEvent
from tuyere.storage.alarms import alarm_journal
from tuyere.storage.database import upsert
from tuyere.storage.paging import Paging, fetch_page
from tuyere.storage.past_spans import select_mark
from tuyere.storage.schema.alarms import handling, journal
from tuyere.storage.schema.results import alarms, sensor_notices
from tuyere.storage.spans import Span, active_during

# The columns of `alarms` and of `handling`.
AlarmRow = Row[*tuple[Any, ...]]

_SAME_ALARM = and_(*(handling.c[name] == alarms.c[name] for name in AlarmKey._fields))
_AFTERWARDS = select_mark(MONITOR, alarms.c.raised_at, handling.c.suppressed, alarms.c.limit_name == "")
SELECT_ALARMS = select(
    *(column for column in alarms.c if column is not alarms.c.strongest),
    *(column for column in handling.c if not column.primary_key),
    _AFTERWARDS,
).join_from(alarms, handling, _SAME_ALARM)
# Only these say anything about a model.
SELECT_MONITOR_ALARMS = SELECT_ALARMS.where(alarms.c.limit_name == "")
_HANDLING_FIELDS = itemgetter(*Handling._fields)
_PERIODS = SELECT_ALARMS.with_only_columns(
    alarms.c.furnace, handling.c.condition, alarms.c.raised_at, alarms.c.ended_at
).where(alarms.c.furnace.in_(bindparam("furnaces")), handling.c.condition.in_(bindparam("conditions")))
# In two parts, so that each uses the index.
_PERIODS_SINCE = _PERIODS.where(alarms.c.ended_at.is_(None)).union_all(
    _PERIODS.where(alarms.c.ended_at > bindparam("since"))
)


class AlarmSource(StrEnum):
    MONITOR = "monitor"
    LIMIT = "limit"


_BY_SOURCE = {
    None: SELECT_ALARMS,
    AlarmSource.MONITOR: SELECT_MONITOR_ALARMS,
    AlarmSource.LIMIT: SELECT_ALARMS.where(alarms.c.limit_name != ""),
}


class AlarmPeriod(NamedTuple):
    """When an alarm was active. The span of one that still is ends at LATEST."""

    furnace: str
    condition: str
    span: Span


def find(connection: Connection, key: AlarmKey) -> AlarmRow | None:
    is_wanted = (alarms.c[name] == value for name, value in key._asdict().items())
    return connection.execute(SELECT_ALARMS.where(*is_wanted)).first()


def earlier_of_limit(connection: Connection, key: AlarmKey, count: int) -> Sequence[AlarmRow]:
    """Return the alarms that the same limit raised before this one, newest first."""
    query = SELECT_ALARMS.where(
        alarms.c.furnace == key.furnace, alarms.c.limit_name == key.limit_name, alarms.c.raised_at < key.raised_at
    )
    return connection.execute(query.order_by(alarms.c.raised_at.desc()).limit(count)).all()


def needing_attention(connection: Connection, limit: int) -> Sequence[AlarmRow]:
    """Return the active alarms, then the ended ones that need acknowledgement. Each group has the newest first.

    The monitor's come before those of limits, so that a flood of those cannot crowd out a hang.
    """
    order = handling.c.ended, alarms.c.limit_name != "", alarms.c.raised_at.desc()
    return connection.execute(SELECT_ALARMS.where(handling.c.settled.is_(False)).order_by(*order).limit(limit)).all()


def list_alarms(
    connection: Connection, furnace: str | None, span: Span, paging: Paging, source: AlarmSource | None = None
) -> tuple[Sequence[AlarmRow], str | None]:
    query = _BY_SOURCE[source].where(active_during(alarms, furnace, span))
    return fetch_page(connection, query, [alarms.c.raised_at, alarms.c.furnace, alarms.c.limit_name], paging)


def list_records(connection: Connection, furnace: str | None, span: Span, limit: int) -> list[AlarmRecord]:
    """Return the alarms that were raised in the span and not suppressed, oldest first."""
    acknowledged_at = select(func.min(journal.c.at)).filter_by(
        **{name: alarms.c[name] for name in AlarmKey._fields}, happening=AlarmEvent.ACKNOWLEDGED
    )
    columns = alarms.c.raised_at, alarms.c.ended_at, alarms.c.furnace, handling.c.condition, handling.c.is_real
    query = SELECT_ALARMS.with_only_columns(*columns, acknowledged_at.scalar_subquery(), alarms.c.limit).where(
        handling.c.suppressed.is_(False), active_during(alarms, furnace, span), handling.c.raised_at > span.start
    )
    return [AlarmRecord(*row) for row in connection.execute(query.order_by(alarms.c.raised_at).limit(limit))]


def raised_times(connection: Connection, furnace: str, span: Span) -> Sequence[datetime]:
    raised_at = alarms.c.raised_at
    query = select(raised_at).filter_by(furnace=furnace).where(raised_at > span.start, raised_at <= span.end)
    return connection.scalars(query).all()


def list_periods(
    connection: Connection, furnaces: Collection[str], conditions: Collection[str], since: datetime
) -> list[AlarmPeriod]:
    """Return some furnaces' alarms of some conditions, if they were active at any time after `since`."""
    rows = connection.execute(
        _PERIODS_SINCE, {"furnaces": list(furnaces), "conditions": list(conditions), "since": since}
    )
    return [AlarmPeriod(furnace, condition, Span(start, end or LATEST)) for furnace, condition, start, end in rows]


def key_of(row: AlarmRow) -> AlarmKey:
    return AlarmKey(row.furnace, row.raised_at, row.limit_name)


def handling_of(row: AlarmRow) -> Handling:
    return Handling._make(_HANDLING_FIELDS(row._mapping))


def find_handlings(connection: Connection, times: Set[datetime]) -> dict[AlarmKey, Handling]:
    """Return the handling of the alarms that were raised at any of some times."""
    rows = connection.execute(select(handling).where(handling.c.raised_at.in_(times)))
    return {key_of(row): handling_of(row) for row in rows}


def lock_handling(connection: Connection, key: AlarmKey) -> Handling:
    """Read an alarm's handling in order to `save` it. Blocks until any other change to it has been committed."""
    query = select(handling).filter_by(**key._asdict())
    return handling_of(connection.execute(query.with_for_update()).one())


def save(connection: Connection, *transitions: Transition) -> None:
    upsert(connection, handling, [transition.handling._asdict() for transition in transitions])
    alarm_journal.add(connection, transitions)


def list_notices(
    connection: Connection, furnace: str, span: Span, paging: Paging
) -> tuple[Sequence[Row[*tuple[Any, ...]]], str | None]:
    query = select(sensor_notices, select_mark(MONITOR, sensor_notices.c.raised_at))
    query = query.where(active_during(sensor_notices, furnace, span))
    return fetch_page(connection, query, [sensor_notices.c.raised_at, sensor_notices.c.tag], paging)
