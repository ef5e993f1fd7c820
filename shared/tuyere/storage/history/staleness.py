"""The one record of which rollups and aggregates are out of date: a mark in `stale_hours` for each changed hour.

A write marks its hour in the same transaction. While the mark is there, readers use neither the hour's rollup after
`raw_from` nor the aggregates of the days that the hour affects. Maintenance first rolls the hour up, which clears
`raw_from`. It then makes those aggregates again, which removes the mark.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, select

from tuyere.durations import DAY, HOUR, from_microseconds, step_end, step_start
from tuyere.messages.charges import SAME_CHARGE_WINDOW
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.schemas import Topic
from tuyere.plant.expressions import LONGEST_WINDOW
from tuyere.storage.database import upsert
from tuyere.storage.history.buckets import HOUR_US, step_ends
from tuyere.storage.history.weights import LOOK_AHEAD, LOOK_BACK
from tuyere.storage.schema.history import archive_hours, stale_hours
from tuyere.storage.spans import Span, in_given_span, in_span, span_parameters

# Work is picked at random among this many of the oldest marks, so that two workers seldom pick the same furnace.
OLDEST_CONSIDERED = 20
# How long before and after itself a write can change a figure. A reading changes the weights of its neighbours and
# the trailing means after those, and a charge decides whether a later one is a copy.
_REACH = {
    Topic.READINGS: (LOOK_AHEAD, LOOK_BACK + LONGEST_WINDOW),
    Topic.RECORDS: (timedelta(0), SAME_CHARGE_WINDOW),
}

# Joins an hour of the archive to its mark, if the hour is waiting to be rolled up.
AWAITS_ROLLUP = (
    (stale_hours.c.furnace == archive_hours.c.furnace)
    & (stale_hours.c.topic == Topic.READINGS.value)
    & (stale_hours.c.time == archive_hours.c.time)
    & stale_hours.c.raw_from.is_not(None)
)
_MARKED = (
    select(stale_hours.c.time).filter_by(topic=bindparam("topic")).where(in_given_span(stale_hours)).order_by("time")
)


def mark_readings(connection: Connection, raw_from: Mapping[tuple[str, datetime], datetime], now: datetime) -> None:
    """Mark hours for a new rollup. `raw_from` gives, by furnace and hour's end, how far the hour's rollup is right."""
    rows = [
        _row(furnace, Topic.READINGS, hour, now) | {"raw_from": start}
        for (furnace, hour), start in sorted(raw_from.items())
    ]
    upsert(connection, stale_hours, rows)


def mark_records(connection: Connection, records: RecordBlock, now: datetime) -> None:
    records = records.take(~records.has_type("log"))
    furnaces = records.by_row(lambda record: record.furnace, object).tolist()
    hours = sorted(set(zip(furnaces, step_ends(records.times, HOUR_US).tolist(), strict=True)))
    rows = [_row(furnace, Topic.RECORDS, from_microseconds(hour), now) for furnace, hour in hours]
    upsert(connection, stale_hours, rows)


def mark_aggregates(
    connection: Connection, furnace: str, topic: Topic, hours: Iterable[datetime], now: datetime
) -> None:
    """Mark hours whose aggregates must be made again although their data has not changed."""
    upsert(connection, stale_hours, [_row(furnace, topic, hour, now) for hour in sorted(hours)])


def unchanged_marks(
    furnace: str, topic: Topic, marks: Iterable[Row[*tuple[Any, ...]]]
) -> Iterator[ColumnElement[bool]]:
    """Yield conditions that together select those of the marks whose hours have not been written to since."""
    hours = defaultdict(list)
    for mark in marks:
        hours[mark.written_at].append(mark.time)
    column = stale_hours.c
    for written_at, ends in hours.items():
        is_same = (column.written_at == written_at) & column.time.in_(ends)
        yield (column.furnace == furnace) & (column.topic == topic.value) & is_same


def affected_days(topic: Topic, hour: datetime) -> Span:
    """Return the whole days whose aggregates depend on the hour that ends at `hour`."""
    before, after = _REACH[topic]
    return Span(step_end(hour - before, DAY) - DAY, step_end(hour + after, DAY))


def stale_spans(connection: Connection, furnace: str, topic: Topic, span: Span) -> list[Span]:
    """Return the parts of a span whose aggregates are out of date. They are in order and do not touch."""
    before, after = _REACH[topic]
    near = Span(step_start(span.start, DAY) - after, step_end(span.end, DAY) + before)
    spans: list[Span] = []
    for hour in connection.scalars(_MARKED, span_parameters(furnace, near, topic=topic.value)):
        start, end = affected_days(topic, hour).intersect(span)
        if spans and start <= spans[-1].end:
            start = spans.pop().start
        spans.append(Span(start, end))
    return spans


def hours_to_roll_up(connection: Connection, furnace: str, span: Span) -> int:
    """Count the hours of a span whose readings can only be read raw."""
    hours = in_span(stale_hours, furnace, Span(span.start, step_end(span.end, HOUR)))
    query = select(func.count()).where(hours, stale_hours.c.raw_from.is_not(None))
    return connection.execute(query).scalar_one()


def _row(furnace: str, topic: Topic, hour: datetime, now: datetime) -> dict[str, object]:
    return {"furnace": furnace, "topic": topic.value, "time": hour, "written_at": now}
