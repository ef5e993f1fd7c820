"""The last results of any number of furnaces, in a fixed number of queries.

A result that was found afterwards says nothing of the present, so it is never given as the last.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, partial
from operator import itemgetter
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Row,
    Select,
    Table,
    UnaryExpression,
    and_,
    asc,
    bindparam,
    desc,
    select,
)

from tuyere.messages.result_steps import MONITOR, STATUS
from tuyere.messages.results import (
    INDEX,
    ArrivalTiming,
    Caution,
    FeedStatus,
    Forecast,
    HourStatus,
    SensorNotice,
    Verdict,
)
from tuyere.plant.states import State
from tuyere.storage.alarms.alarms import SELECT_ALARMS, AlarmRow
from tuyere.storage.history import casts
from tuyere.storage.history.buckets import HOUR_US
from tuyere.storage.history.verdict_blocks import BLOCK_COLUMNS, BLOCK_COLUMNS_WITHOUT_SIGNALS, to_blocks
from tuyere.storage.models.details import DETAIL_COLUMNS, StoredDetail
from tuyere.storage.models.outputs import LastOutputs
from tuyere.storage.past_spans import select_mark
from tuyere.storage.schema.columns import Json
from tuyere.storage.schema.furnaces import arrivals, feeds, furnaces
from tuyere.storage.schema.results import (
    alarms,
    cautions,
    forecasts,
    hours,
    model_outputs,
    output_details,
    sensor_notices,
    verdict_blocks,
)
from tuyere.storage.spans import microseconds

_Query = Select[*tuple[Any, ...]]
_Row = Row[*tuple[Any, ...]]


def _end(
    column: Column[datetime], order: Callable[[Column[Any]], UnaryExpression[Any]], *conditions: ColumnElement[bool]
) -> ColumnElement[datetime]:
    """Select from a furnace's first or last row. Unless it is ordered by the whole key, MySQL reads all of them."""
    query = select(column).where(column.table.c.furnace == furnaces.c.id, *conditions).correlate(furnaces)
    return query.order_by(*map(order, column.table.primary_key)).limit(1).scalar_subquery()


def _joined(query: _Query, table: Table, *conditions: ColumnElement[bool]) -> _Query:
    """Select each furnace's rows of a table. The join is outer, so that the database does not scan that table."""
    return query.select_from(furnaces.outerjoin(table, and_(table.c.furnace == furnaces.c.id, *conditions)))


def _is_live(kind: str | Column[str], time: Column[datetime]) -> ColumnElement[bool]:
    return select_mark(kind, time).is_(None)


def _last_step(query: _Query, table: Table) -> _Query:
    """Select each furnace's rows for the last step of one kind."""
    is_kind = table.c.kind == bindparam("kind")
    return _joined(
        query, table, is_kind, table.c.time == _end(table.c.time, desc, is_kind), _is_live(table.c.kind, table.c.time)
    )


def _open(query: _Query, table: Table) -> _Query:
    is_open = table.c.furnace.in_(bindparam("furnaces")) & table.c.ended_at.is_(None)
    return query.where(is_open).order_by(table.c.raised_at.desc(), *table.primary_key)


_LAST_HOUR = _end(hours.c.time, desc)
_IS_LAST_BLOCK = (verdict_blocks.c.time == _end(verdict_blocks.c.time, desc)) & _is_live(MONITOR, verdict_blocks.c.time)
_FIRST_TIMES = [_end(column, asc) for column in (verdict_blocks.c.first_time, hours.c.time, output_details.c.time)]
_STARTS = select(furnaces.c.id, *_FIRST_TIMES, casts.LAST_ANALYSES)
_BLOCKS = _joined(select(*BLOCK_COLUMNS), verdict_blocks, _IS_LAST_BLOCK)
_BRIEF_BLOCKS = _joined(select(*BLOCK_COLUMNS_WITHOUT_SIGNALS), verdict_blocks, _IS_LAST_BLOCK)
_HOURS = _joined(select(hours), hours, hours.c.time == _LAST_HOUR, _is_live(STATUS, hours.c.time))
_BRIEF_HOURS = _HOURS.with_only_columns(*(column for column in hours.c if not isinstance(column.type, Json)))
_HOURS_BEFORE = _joined(select(hours), hours, microseconds(hours.c.time) == microseconds(_LAST_HOUR) - HOUR_US)
_IS_LAST_FORECAST = (forecasts.c.issued_at == _LAST_HOUR) & _is_live(STATUS, forecasts.c.issued_at)
_FORECASTS = _joined(select(forecasts), forecasts, _IS_LAST_FORECAST)
_BRIEF_FORECASTS = _joined(select(forecasts), forecasts, _IS_LAST_FORECAST, forecasts.c.target == INDEX)
_OUTPUTS = _last_step(select(model_outputs), model_outputs)
_DETAILS = _last_step(select(*DETAIL_COLUMNS), output_details)
_FEEDS = _joined(select(feeds), feeds)
_TIMINGS = _joined(select(arrivals.c.furnace, arrivals.c.timing), arrivals)
_OPEN_ALARMS = _open(SELECT_ALARMS, alarms)
_OPEN_CAUTIONS = _open(select(cautions), cautions)
_OPEN_NOTICES = _open(select(sensor_notices), sensor_notices)


@dataclass
class LatestResults:
    """A furnace's last results. `forecasts` were issued from `hour`. `results_from` is the time of its first result.

    What is open has the newest first. `analyses` is for `casts.last_cast`.
    """

    results_from: datetime | None = None
    analyses: str | None = None
    open_alarms: list[AlarmRow] = field(default_factory=list)
    open_cautions: list[Caution] = field(default_factory=list)
    open_notices: list[SensorNotice] = field(default_factory=list)
    feed: FeedStatus | None = None
    timing: ArrivalTiming = field(default_factory=ArrivalTiming)
    verdict: Verdict | None = None
    hour: HourStatus | None = None
    hour_before: HourStatus | None = None
    forecasts: list[Forecast] = field(default_factory=list)

    @property
    def data_end(self) -> datetime | None:
        """The time of the last data. Stale results do not count, since the services write them after the data ends."""
        ends = [result.time for result in (self.verdict, self.hour) if result and result.state != State.STALE]
        # Without readings, as in a replay of casts, the clock stops at the last record.
        fed_to = (self.feed.last_reading_at or self.feed.clock) if self.feed else None
        return max(filter(None, [fed_to, *ends]), default=None)


def latest_results(connection: Connection, only: str | None = None, *, brief: bool = False) -> dict[str, LatestResults]:
    """Return the last results of every furnace, or `only` of one, by furnace.

    Brief results have no values of signals, no parts of the index, no `hour_before`, and only the index's forecast.
    """
    read = partial(_read, connection, only)
    found: dict[str, LatestResults] = defaultdict(LatestResults)
    for furnace, *starts, analyses in read(_STARTS):
        found[furnace] = LatestResults(min(filter(None, starts), default=None), analyses)
    for row in read(_FEEDS):
        found[row[0]].feed = FeedStatus(*row)
    for furnace, timing in read(_TIMINGS):
        found[furnace].timing = timing
    for block in to_blocks(connection, read(_BRIEF_BLOCKS if brief else _BLOCKS)):
        found[block.furnace].verdict = next(block.verdicts(slice(-1, None)))
    for values in _to_dicts(read(_BRIEF_HOURS if brief else _HOURS)):
        found[values["furnace"]].hour = HourStatus(**values)
    for values in _to_dicts([] if brief else read(_HOURS_BEFORE)):
        found[values["furnace"]].hour_before = HourStatus(**values)
    for values in sorted(_to_dicts(read(_BRIEF_FORECASTS if brief else _FORECASTS)), key=itemgetter("target")):
        found[values["furnace"]].forecasts.append(Forecast(**values))
    _add_open(connection, found)
    return found


def latest_outputs(connection: Connection, kind: str, only: str | None = None) -> dict[str, LastOutputs]:
    """Return one kind's last outputs for every furnace that has any, or `only` for one."""
    found: dict[str, LastOutputs] = {}
    for furnace, _, time, name, value, model_id in _read(connection, only, _OUTPUTS, kind=kind):
        found.setdefault(furnace, LastOutputs(time, model_id, {})).values[name] = value
    return found


def latest_details(connection: Connection, kind: str, only: str | None = None) -> dict[str, StoredDetail]:
    """Return one kind's last detail for every furnace that has any, or `only` for one."""
    return {row[0]: StoredDetail.of(row) for row in _read(connection, only, _DETAILS, kind=kind)}


def _read(connection: Connection, only: str | None, query: _Query, **parameters: str) -> list[_Row]:
    rows = connection.execute(_for_one(query) if only else query, {"only": only, **parameters})
    return [row for row in rows.all() if row[0]]


def _add_open(connection: Connection, found: dict[str, LatestResults]) -> None:
    key = {"furnaces": list(found)}
    for row in connection.execute(_OPEN_ALARMS, key):
        found[row.furnace].open_alarms.append(row)
    for values in _to_dicts(connection.execute(_OPEN_CAUTIONS, key).all()):
        found[values["furnace"]].open_cautions.append(Caution(**values))
    for values in _to_dicts(connection.execute(_OPEN_NOTICES, key).all()):
        found[values["furnace"]].open_notices.append(SensorNotice(**values))


@cache
def _for_one(query: _Query) -> _Query:
    return query.where(furnaces.c.id == bindparam("only"))


def _to_dicts(rows: Sequence[_Row]) -> list[dict[str, Any]]:
    names = rows[0]._fields if rows else ()
    return [dict(zip(names, row, strict=True)) for row in rows]
