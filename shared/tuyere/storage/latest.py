"""The last results of many furnaces, in few queries."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Column, Connection, ScalarSelect, Table, UnaryExpression, asc, desc, select

from tuyere.durations import HOUR, to_microseconds
from tuyere.messages.results import ArrivalTiming, FeedStatus, Forecast, HourStatus, Verdict
from tuyere.plant.states import State
from tuyere.storage.history.verdict_blocks import find_blocks
from tuyere.storage.schema.furnaces import arrivals, feeds, furnaces
from tuyere.storage.schema.results import alarms, cautions, forecasts, hours, sensor_notices, verdict_blocks


def _end(column: Column[datetime], order: Callable[[Column[Any]], UnaryExpression[Any]]) -> ScalarSelect[datetime]:
    """Select from a furnace's first or last row. Unless it is ordered by the whole key, MySQL reads all of them."""
    query = select(column).where(column.table.c.furnace == furnaces.c.id)
    return query.order_by(*map(order, column.table.primary_key)).limit(1).scalar_subquery()


_ENDS = select(
    furnaces.c.id,
    _end(verdict_blocks.c.time, desc),
    _end(hours.c.time, desc),
    _end(verdict_blocks.c.first_time, asc),
    _end(hours.c.time, asc),
)


@dataclass
class LatestResults:
    """A furnace's last results. `forecasts` were issued from `hour`. `results_from` is the time of its first result."""

    results_from: datetime | None = None
    has_open_alarm: bool = False
    has_open_caution: bool = False
    has_open_notices: bool = False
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
        return max(filter(None, [self.feed.last_reading_at if self.feed else None, *ends]), default=None)


def latest_results(connection: Connection, only: str | None = None) -> dict[str, LatestResults]:
    """Return the last results of every furnace, or `only` of one, by furnace."""
    found: dict[str, LatestResults] = defaultdict(LatestResults)
    last_verdicts = {}
    last_hours = {}
    for furnace, verdict, hour, *firsts in connection.execute(_ENDS.filter_by(id=only) if only else _ENDS):
        found[furnace] = LatestResults(min(filter(None, firsts), default=None))
        last_verdicts[furnace] = verdict
        last_hours[furnace] = hour
    for furnace in _with_open(connection, alarms, found):
        found[furnace].has_open_alarm = True
    for furnace in _with_open(connection, cautions, found):
        found[furnace].has_open_caution = True
    for furnace in _with_open(connection, sensor_notices, found):
        found[furnace].has_open_notices = True
    for feed in connection.execute(select(feeds).where(feeds.c.furnace.in_(found))):
        found[feed.furnace].feed = FeedStatus(**feed._asdict())
    timings = select(arrivals.c.furnace, arrivals.c.timing).where(arrivals.c.furnace.in_(found))
    for furnace, timing in connection.execute(timings):
        found[furnace].timing = timing
    for time, ids in _by_time(last_verdicts).items():
        for block in find_blocks(connection, ids, [to_microseconds(time)]):
            found[block.furnace].verdict = next(block.verdicts(slice(-1, None)))
    for row in _rows_at(connection, hours.c.time, last_hours):
        found[row["furnace"]].hour = HourStatus(**row)
    hours_before = {furnace: time - HOUR for furnace, time in last_hours.items() if time}
    for row in _rows_at(connection, hours.c.time, hours_before):
        found[row["furnace"]].hour_before = HourStatus(**row)
    for row in sorted(_rows_at(connection, forecasts.c.issued_at, last_hours), key=lambda row: row["target"]):
        found[row["furnace"]].forecasts.append(Forecast(**row))
    return found


def _with_open(connection: Connection, table: Table, ids: Iterable[str]) -> Sequence[str]:
    return connection.scalars(select(table.c.furnace).where(table.c.furnace.in_(ids), table.c.ended_at.is_(None))).all()


def _rows_at(
    connection: Connection, column: Column[datetime], times: Mapping[str, datetime | None]
) -> Iterator[dict[str, Any]]:
    """Yield each furnace's rows at its own time."""
    for time, ids in _by_time(times).items():
        query = select(column.table).where(column.table.c.furnace.in_(ids), column == time)
        yield from (row._asdict() for row in connection.execute(query))


def _by_time(times: Mapping[str, datetime | None]) -> dict[datetime, list[str]]:
    """Group furnaces by their time. Live furnaces' steps end together, so one query serves most."""
    by_time = defaultdict(list)
    for furnace, time in times.items():
        if time:
            by_time[time].append(furnace)
    return by_time
