"""What keeps an answer over a span bounded in size and in work. Beyond a bound, RefusedError is raised."""

import math
from datetime import timedelta

from sqlalchemy import Connection, Table, select

from tuyere.api.problems import RefusedError
from tuyere.durations import DAY, SECOND
from tuyere.storage.history import verdict_rollups
from tuyere.storage.schema.results import verdicts
from tuyere.storage.spans import ALL_TIME, Span, SpanPart, in_span

# These four count only what has to be read raw.
MAX_VERDICTS = 4_000_000  # merged in SQL
MAX_SUMMED = 100_000  # verdicts, each decoded here
MAX_READINGS = 10_000_000  # checked and weighted here
MAX_RECORDS = 1_000_000
MAX_HOURS = 20_000
MAX_FORECASTS = 20_000

# Round steps keep a chart's points in place while its span slides or grows, and are made of whole rollups.
_ROUND_STEPS_S = (1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200)


def step_for(span: Span, points: int, finest: timedelta) -> timedelta:
    """The finest step there is if that gives at most `points`, and otherwise a round one that does."""
    needed = (span.end - span.start) / (points - 1)
    if needed <= finest:
        return finest
    return next((s * SECOND for s in _ROUND_STEPS_S if s * SECOND >= needed), math.ceil(needed / DAY) * DAY)


def verdicts_merged(connection: Connection, furnace: str, span: Span, step: timedelta) -> list[SpanPart]:
    return _verdict_tiles(connection, furnace, span, step, MAX_VERDICTS)


def verdicts_summed(connection: Connection, furnace: str, span: Span) -> list[SpanPart]:
    return _verdict_tiles(connection, furnace, span, ALL_TIME, MAX_SUMMED)


def require_at_most(connection: Connection, table: Table, furnace: str, span: Span, most: int) -> None:
    """It reads only the index, and no further than that."""
    if connection.scalar(select(table.c.time).where(in_span(table, furnace, span)).offset(most).limit(1)):
        raise RefusedError(f"this span holds over {most:,} {table.name} to be read one by one; choose a shorter one")


def require_few_readings(span: Span, tags: int, interval_s: float | None) -> None:
    """The series store cannot count cheaply, so go by the usual spacing."""
    if interval_s and tags * span.seconds / interval_s > MAX_READINGS:
        days = MAX_READINGS * interval_s / tags / DAY.total_seconds()
        raise RefusedError(f"over {days:,.1f} days of this span are not rolled up yet; choose a shorter one")


def _verdict_tiles(connection: Connection, furnace: str, span: Span, step: timedelta, most: int) -> list[SpanPart]:
    laid = verdict_rollups.plan(connection, furnace, span, step)
    if not laid[-1].size:  # any other that has no size is shorter than a rollup
        require_at_most(connection, verdicts, furnace, laid[-1].span, most)
    return laid
