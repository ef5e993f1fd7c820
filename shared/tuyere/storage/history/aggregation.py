"""Making the aggregates of stale hours again, a few days at a time."""

import random
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Engine, Row, bindparam, delete, func, select

from tuyere.durations import DAY, HOUR
from tuyere.messages.schemas import Topic
from tuyere.storage import furnaces
from tuyere.storage.history import aggregates, derived, summary_settings
from tuyere.storage.history.aggregates import Origin
from tuyere.storage.history.buckets import ByTag
from tuyere.storage.history.staleness import affected_days
from tuyere.storage.history.trends import Trends
from tuyere.storage.schema.history import stale_hours
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span

# Work is picked at random among this many of the oldest marks, so that two workers seldom pick the same furnace.
OLDEST_CONSIDERED = 20
_LONGEST_BATCH = 10 * DAY

_mark = stale_hours.c


def aggregate_some(database: Engine, series: SeriesStore, settled: datetime) -> bool:
    """Clear some of one furnace's marks that were over and last written by `settled`. Returns whether any were due."""
    due = select(stale_hours).where(_mark.raw_from.is_(None), _mark.time <= settled, _mark.written_at <= settled)
    due = due.order_by(_mark.time)
    with database.connect() as connection:
        oldest = connection.execute(due.limit(OLDEST_CONSIDERED)).all()
        if not oldest:
            return False
        furnace, topic, *_ = random.choice(oldest)
        first = next(mark.time for mark in oldest if mark[:2] == (furnace, topic))
        due = due.filter_by(furnace=furnace, topic=topic).where(_mark.time.between(first, first + _LONGEST_BATCH))
        marks, days = _take_batch(connection, furnace, Topic(topic), connection.execute(due).all())
        version = summary_settings.current_version(connection, summary_settings.load(connection, furnace))
        is_needed = version is not None and days.seconds > 0
        hours = _compute_hours(connection, series, furnace, Topic(topic), days) if is_needed else {}

    with database.begin() as connection:
        if version is None:
            summary_settings.adopt(connection, furnace, settled)
        elif summary_settings.advance_version(connection, furnace, version):
            # An hour that was written to meanwhile keeps its mark, so its days are ignored until they are made again.
            unchanged = delete(stale_hours).filter_by(furnace=furnace, topic=topic, raw_from=None)
            unchanged = unchanged.filter_by(time=bindparam("hour"), written_at=bindparam("seen"))
            connection.execute(unchanged, [{"hour": mark.time, "seen": mark.written_at} for mark in marks])
            for origin, by_tag in hours.items():
                aggregates.replace(connection, furnace, origin, days, by_tag)
    return True


def _take_batch(
    connection: Connection, furnace: str, topic: Topic, due: Sequence[Row[*tuple[Any, ...]]]
) -> tuple[list[Row[*tuple[Any, ...]]], Span]:
    """Return the first marks whose days follow each other without a gap, and the days to aggregate for them.

    Days that the next mark affects too are left to that mark. So a live feed's day is aggregated only once.
    """
    start, end = affected_days(topic, due[0].time)
    marks = []
    for mark in due:
        days = affected_days(topic, mark.time)
        if days.start > end:
            break
        marks.append(mark)
        end = days.end
    later = select(func.min(_mark.time)).filter_by(furnace=furnace, topic=topic.value)
    if next_hour := connection.scalar(later.where(_mark.time > marks[-1].time)):
        end = min(end, affected_days(topic, next_hour).start)
    return marks, Span(start, end)


def _compute_hours(
    connection: Connection, series: SeriesStore, furnace: str, topic: Topic, days: Span
) -> dict[Origin, ByTag]:
    seen = furnaces.tags_by_topic(connection, furnace)
    sent = seen.get(Topic.READINGS, [])
    trends = Trends(connection, series, furnace, sent)
    hours = {}
    for origin in Origin:
        if origin.topic is topic:
            tags = list(derived.derivable(sent)) if origin is Origin.DERIVED else seen.get(topic, [])
            hours[origin] = trends.in_detail(origin, tags, days, HOUR)
    return hours
