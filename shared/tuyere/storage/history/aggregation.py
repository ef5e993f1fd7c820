"""Making the aggregates of stale hours again, a few days at a time."""

import random
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Engine, Row, delete, func, select

from tuyere.durations import DAY, HOUR
from tuyere.messages.schemas import Topic
from tuyere.storage import furnaces
from tuyere.storage.history import aggregates, derived, summary_settings
from tuyere.storage.history.aggregates import Origin
from tuyere.storage.history.staleness import OLDEST_CONSIDERED, affected_days, unchanged_marks
from tuyere.storage.history.trends import Trends
from tuyere.storage.schema.history import stale_hours
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span

# A batch has about this many days of one tag, and is no longer than `_MAX_DAYS_AT_ONCE`.
_TAG_DAYS_AT_ONCE = 4000
_MAX_DAYS_AT_ONCE = 128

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
        seen = furnaces.tags_by_topic(connection, furnace)
        longest = min(_TAG_DAYS_AT_ONCE // max(1, len(seen.get(topic, []))), _MAX_DAYS_AT_ONCE) * DAY
        due = due.filter_by(furnace=furnace, topic=topic).where(_mark.time.between(first, first + longest))
        marks, days = _take_batch(connection, furnace, Topic(topic), connection.execute(due).all())
        version = summary_settings.current_version(connection, summary_settings.load(connection, furnace))
        is_needed = version is not None and days.seconds > 0
        rows = _make_rows(connection, series, furnace, Topic(topic), seen, days) if is_needed else []

    with database.begin() as connection:
        if version is None:
            summary_settings.adopt(connection, furnace, settled)
        elif summary_settings.advance_version(connection, furnace, version):
            # An hour that was written to meanwhile keeps its mark, so its days are ignored until they are made again.
            for unchanged in unchanged_marks(furnace, Topic(topic), marks):
                connection.execute(delete(stale_hours).where(unchanged, _mark.raw_from.is_(None)))
            aggregates.store(connection, rows)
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


def _make_rows(
    connection: Connection, series: SeriesStore, furnace: str, topic: Topic, seen: dict[str, list[str]], days: Span
) -> list[dict[str, Any]]:
    sent = seen.get(Topic.READINGS, [])
    own = seen.get(topic, [])
    wanted = {origin: own for origin in Origin if origin.topic is topic}
    entry = summary_settings.load(connection, furnace)
    if topic is Topic.READINGS:
        _, wanted[Origin.DERIVED] = derived.derivable(sent, entry.plant, entry.furnace.constants)
    trends = Trends(connection, series, entry, sent)
    by_origin = trends.in_detail(wanted, days, aggregates.stored_edges(entry.calendar, days, HOUR)).items()
    return [row for origin, hours in by_origin for row in aggregates.make_rows(connection, entry, origin, days, hours)]
