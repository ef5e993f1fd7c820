"""The last results of many furnaces, in few queries."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Column, Connection, bindparam, func, select

from tuyere.durations import HOUR
from tuyere.messages.results import ArrivalTiming, FeedStatus, Forecast, HourStatus, Verdict
from tuyere.plant.states import State
from tuyere.storage import arrivals
from tuyere.storage.schema.furnaces import feeds, furnaces
from tuyere.storage.schema.results import alarms, cautions, forecasts, hours, sensor_notices, verdicts

_FURNACE: Any = bindparam("furnace")
# This is asked of each furnace in turn. Joined to them, it has MySQL read every verdict there is.
_ENDS = select(
    select(alarms.c.raised_at).filter_by(furnace=_FURNACE, ended_at=None).exists(),
    select(cautions.c.raised_at).filter_by(furnace=_FURNACE, ended_at=None).exists(),
    select(sensor_notices.c.tag).filter_by(furnace=_FURNACE, ended_at=None).exists(),
    *(
        select(end(table.c.time)).where(table.c.furnace == _FURNACE).scalar_subquery()
        for end in (func.max, func.min)
        for table in (verdicts, hours)
    ),
)


@dataclass
class LatestResults:
    """`forecasts` are those issued from `hour`. `results_from` is the time of the first verdict or hour."""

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
        """The services go on saying "stale" after the data has ended."""
        ends = [one.time for one in (self.verdict, self.hour) if one and one.state != State.STALE]
        return max(filter(None, [self.feed.last_reading_at if self.feed else None, *ends]), default=None)


def latest_results(connection: Connection, only: str | None = None) -> dict[str, LatestResults]:
    """By furnace: of every one, or `only` of one."""
    found: dict[str, LatestResults] = defaultdict(LatestResults)
    last_verdicts, last_hours = {}, {}
    for furnace in [only] if only else connection.scalars(select(furnaces.c.id)).all():
        alarm, caution, notices, verdict, hour, *firsts = connection.execute(_ENDS, {"furnace": furnace}).one()
        found[furnace] = LatestResults(min(filter(None, firsts), default=None), bool(alarm), caution, notices)
        last_verdicts[furnace], last_hours[furnace] = verdict, hour
    for feed in connection.execute(select(feeds).where(feeds.c.furnace.in_(found))):
        found[feed.furnace].feed = FeedStatus(**feed._asdict())
    for furnace, timing in arrivals.timings(connection, list(found)).items():
        found[furnace].timing = timing
    for row in _at(connection, verdicts.c.time, last_verdicts):
        found[row["furnace"]].verdict = Verdict(**row)
    for row in _at(connection, hours.c.time, last_hours):
        found[row["furnace"]].hour = HourStatus(**row)
    for row in _at(connection, hours.c.time, {furnace: time and time - HOUR for furnace, time in last_hours.items()}):
        found[row["furnace"]].hour_before = HourStatus(**row)
    for row in sorted(_at(connection, forecasts.c.issued_at, last_hours), key=lambda row: row["target"]):
        found[row["furnace"]].forecasts.append(Forecast(**row))
    return found


def _at(
    connection: Connection, when: Column[datetime], times: Mapping[str, datetime | None]
) -> Iterator[dict[str, Any]]:
    """Each furnace's rows of its time. Live furnaces' steps end together, so one query serves most of them."""
    sharing = defaultdict(list)
    for furnace, time in times.items():
        if time:
            sharing[time].append(furnace)
    for time, own in sharing.items():
        query = select(when.table).where(when.table.c.furnace.in_(own), when == time)
        yield from (row._asdict() for row in connection.execute(query))
