"""Limits on the size and cost of reading a span. Each check raises RequestError above its limit."""

import math
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, Select, Table, select

from tuyere.durations import DAY, SECOND
from tuyere.errors import RequestError
from tuyere.storage.history import verdict_blocks, verdict_rollups
from tuyere.storage.history.steps import Step, on_clock
from tuyere.storage.spans import Span, SpanPart, in_given_span, span_parameters

# These four count only the rows that are not yet rolled up.
MAX_VERDICTS = 4_000_000
MAX_SUMMED = 100_000  # verdicts, with their signals
MAX_READINGS = 10_000_000  # checked and weighted here
MAX_RECORDS = 1_000_000
MAX_TRENDS = 16
MAX_HOURS = 20_000
MAX_FORECASTS = 20_000
MAX_HEARTH_HOURS = 2000

# Round steps keep a chart's points in place while its span slides or grows, and are made of whole rollups.
_ROUND_STEPS_S = (1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200)


class ChartSteps(NamedTuple):
    """`length` is that of the usual step. Where the clocks change, one is longer or shorter."""

    length: timedelta
    step: Step


def choose_steps(zone: ZoneInfo, span: Span, points: int, finest: timedelta) -> ChartSteps:
    """Return `finest` if that gives at most `points`, and otherwise the shortest round step of the zone's clock."""
    if (span.end - span.start) / (points - 1) <= finest:
        return ChartSteps(finest, finest)
    on_the_clock = span.end.astimezone(zone) - span.start.astimezone(zone)
    needed = max(span.end - span.start, on_the_clock) / (points - 1)
    length = next((s * SECOND for s in _ROUND_STEPS_S if s * SECOND >= needed), math.ceil(needed / DAY) * DAY)
    return ChartSteps(length, on_clock(zone, span, length))


def plan_verdicts(connection: Connection, furnace: str, span: Span, step: Step, limit: int) -> list[SpanPart]:
    """Split a span into the parts to read from rollups and the parts to read raw, with at most `limit` raw verdicts."""
    parts = verdict_rollups.plan(connection, furnace, span, step)
    # Any raw part but the last is shorter than a rollup.
    if not parts[-1].size and verdict_blocks.count(connection, furnace, parts[-1].span) > limit:
        raise _too_many(limit, "verdicts")
    return parts


def require_at_most(connection: Connection, table: Table, furnace: str, span: Span, limit: int, **key: str) -> None:
    """This reads only the table's index, and stops at the limit."""
    if connection.scalar(_row_after(table, limit, **key), span_parameters(furnace, span)):
        raise _too_many(limit, table.name.replace("_", " "))


@lru_cache
def _row_after(table: Table, limit: int, **key: str) -> Select[datetime]:
    return select(table.c.time).filter_by(**key).where(in_given_span(table)).offset(limit).limit(1)


def _too_many(limit: int, things: str) -> RequestError:
    return RequestError(f"this span holds over {limit:,} {things} to be read one by one; choose a shorter one")


def require_few_readings(span: Span, tags: int, interval_s: float | None) -> None:
    """The series store cannot count cheaply, so this estimates from the usual interval."""
    if interval_s and tags * span.seconds / interval_s > MAX_READINGS:
        days = MAX_READINGS * interval_s / tags / DAY.total_seconds()
        raise RequestError(f"over {days:,.1f} days of this span are not rolled up yet; choose a shorter one")
