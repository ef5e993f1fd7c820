"""The last results of many furnaces, in few queries."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Column, Connection, bindparam, func, select

from tuyere.durations import HOUR, to_microseconds
from tuyere.messages.results import ArrivalTiming, FeedStatus, Forecast, HourStatus, Verdict
from tuyere.plant.states import State
from tuyere.storage.history.verdict_blocks import find_blocks
from tuyere.storage.schema.furnaces import arrivals, feeds, furnaces
from tuyere.storage.schema.results import alarms, cautions, forecasts, hours, sensor_notices, verdict_blocks

_FURNACE: Any = bindparam("furnace")
# This runs once for each furnace. Joined to the furnaces, it would make MySQL read every verdict.
_OPEN_ITEMS_AND_ENDS = select(
    select(alarms.c.raised_at).filter_by(furnace=_FURNACE, ended_at=None).exists(),
    select(cautions.c.raised_at).filter_by(furnace=_FURNACE, ended_at=None).exists(),
    select(sensor_notices.c.tag).filter_by(furnace=_FURNACE, ended_at=None).exists(),
    select(func.max(verdict_blocks.c.time)).filter_by(furnace=_FURNACE).scalar_subquery(),
    select(func.max(hours.c.time)).filter_by(furnace=_FURNACE).scalar_subquery(),
    select(verdict_blocks.c.first_time)
    .filter_by(furnace=_FURNACE)
    .order_by(verdict_blocks.c.time)
    .limit(1)
    .scalar_subquery(),
    select(func.min(hours.c.time)).filter_by(furnace=_FURNACE).scalar_subquery(),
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
    for furnace in [only] if only else connection.scalars(select(furnaces.c.id)).all():
        alarm, caution, notices, verdict, hour, *firsts = connection.execute(
            _OPEN_ITEMS_AND_ENDS, {"furnace": furnace}
        ).one()
        found[furnace] = LatestResults(min(filter(None, firsts), default=None), bool(alarm), caution, notices)
        last_verdicts[furnace] = verdict
        last_hours[furnace] = hour
    for feed in connection.execute(select(feeds).where(feeds.c.furnace.in_(found))):
        found[feed.furnace].feed = FeedStatus(**feed._asdict())
    timings = select(arrivals.c.furnace, arrivals.c.timing).where(arrivals.c.furnace.in_(found))
    for furnace, timing in connection.execute(timings):
        found[furnace].timing = timing
    for time, ids in _by_time(last_verdicts).items():
        for block in find_blocks(connection, ids, [to_microseconds(time)]):
            found[block.furnace].verdict = next(block.verdicts([block.last_us]))
    for row in _rows_at(connection, hours.c.time, last_hours):
        found[row["furnace"]].hour = HourStatus(**row)
    hours_before = {furnace: time - HOUR for furnace, time in last_hours.items() if time}
    for row in _rows_at(connection, hours.c.time, hours_before):
        found[row["furnace"]].hour_before = HourStatus(**row)
    for row in sorted(_rows_at(connection, forecasts.c.issued_at, last_hours), key=lambda row: row["target"]):
        found[row["furnace"]].forecasts.append(Forecast(**row))
    return found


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
