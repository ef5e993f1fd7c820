"""Making the digests of days that have been written to."""

import random
from datetime import datetime

from sqlalchemy import Engine, delete, select

from tuyere.durations import DAY, HOUR
from tuyere.messages.schemas import Topic
from tuyere.storage import furnaces
from tuyere.storage.history import aggregates, derived, summary_settings
from tuyere.storage.history.aggregates import Origin
from tuyere.storage.history.trends import Trends
from tuyere.storage.schema.history import stale_days
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span

_DAYS_AT_ONCE = 10
_CHOICE = 20

_column = stale_days.c


def digest(database: Engine, series: SeriesStore, settled: datetime) -> bool:
    """Do a few days of one furnace that were over and last written to by `settled`. Says whether there were any."""
    due = select(stale_days).where(_column.time <= settled, _column.written_at <= settled).order_by(_column.time)
    with database.connect() as connection:
        if not (oldest := connection.execute(due.limit(_CHOICE)).all()):
            return False
        furnace, topic, *_ = random.choice(oldest)  # so that two at work seldom pick the same
        days = connection.execute(due.filter_by(furnace=furnace, topic=topic).limit(_DAYS_AT_ONCE)).all()
        days = [day for number, day in enumerate(days) if day.time == days[0].time + number * DAY]
        span = Span(days[0].time - DAY, days[-1].time)

        heard = furnaces.tags_by_topic(connection, furnace)
        trends = Trends(connection, series, furnace, heard.get(Topic.READINGS, []))
        if not trends.has_current_digests:
            connection.rollback()
            summary_settings.adopt(connection, furnace, settled)
            connection.commit()
            return True
        wanted = {origin: heard.get(topic, []) for origin in Origin if origin.topic == topic}
        if Origin.DERIVED in wanted:
            wanted[Origin.DERIVED] = list(derived.derivable(heard.get(Topic.READINGS, [])))
        hours = {origin: trends.in_detail(origin, tags, span, HOUR) for origin, tags in wanted.items()}

    with database.connect() as connection:
        # If a day was written to meanwhile its mark has changed, and what was read is dropped.
        if all(connection.execute(delete(stale_days).filter_by(**day._asdict())).rowcount for day in days):
            for origin, own in hours.items():
                aggregates.replace(connection, furnace, origin, span, own)
            connection.commit()
    return True
