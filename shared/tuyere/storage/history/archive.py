"""Readings over the years: raw in the series store while they are recent, and rolled up in SQL for good.

`archive_hours` and `stale_hours` say, for each furnace and hour, which of the two to read.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
from sqlalchemy import Connection, select

from tuyere.durations import HOUR, MINUTE, SECOND, from_microseconds, step_end
from tuyere.messages.blocks import Block
from tuyere.plant.tags import known_tag
from tuyere.storage import furnaces
from tuyere.storage.bulk import fetch_plain
from tuyere.storage.database import upsert
from tuyere.storage.history import staleness
from tuyere.storage.history.buckets import HOUR_US, MINUTE_US, step_ends
from tuyere.storage.history.minutes import DEAD_LINK_ZERO
from tuyere.storage.schema.history import archive_hours, stale_hours
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span, in_given_span, merge_spans, microseconds, span_parameters

_HOURS_A_QUERY = 500

# A furnace, and the end of an hour in microseconds.
_Hour = tuple[str, int]

_column = archive_hours.c
_EXPIRED = select(_column.time).where(in_given_span(archive_hours), _column.expired).limit(1)
_HEARD = select(microseconds(_column.time), _column.heard).where(in_given_span(archive_hours), _column.heard > 0)


def write(connection: Connection, series: SeriesStore, blocks: Sequence[Block], now: datetime) -> None:
    """Store readings in the caller's transaction, whose locks keep their hours from being rolled up or expired."""
    _mark_hours(connection, _minutes_by_hour(blocks), now)
    series.write([_flag_dead_link(block) for block in blocks])


def written_at(connection: Connection, furnace: str, time: datetime) -> datetime | None:
    """Return when the hour that holds a time was last written to."""
    hour = select(_column.written_at).filter_by(furnace=furnace, time=step_end(time, HOUR))
    return connection.execute(hour).scalar_one_or_none()


def finest_step(connection: Connection, furnace: str, span: Span) -> timedelta:
    """Return the shortest step that the span can be read in. Where raw readings have expired, that is a minute."""
    hours = Span(span.start, step_end(span.end, HOUR))
    return MINUTE if connection.scalar(_EXPIRED, span_parameters(furnace, hours)) else SECOND


def recorded_spans(connection: Connection, furnace: str, span: Span) -> list[Span]:
    """Return the parts of a span that have readings. A gap counts only if it holds a whole hour of the clock."""
    feed = furnaces.feed(connection, furnace)
    # A reading stands for the time since the one before.
    interval = max(MINUTE, SECOND * (feed.interval_s or 0) if feed else MINUTE)
    near = Span(span.start, span.end + interval + HOUR)
    firsts: list[int] = []
    lasts: list[int] = []
    last_end = None
    for end, heard in sorted(map(tuple, fetch_plain(connection, _HEARD, span_parameters(furnace, near)))):
        if end - HOUR_US != last_end:
            firsts.append(end - (heard.bit_length() - 1) * MINUTE_US)
            lasts.append(0)
        lasts[-1] = end - ((heard & -heard).bit_length() - 1) * MINUTE_US
        last_end = end
    runs = (
        Span(from_microseconds(first) - interval, from_microseconds(last))
        for first, last in zip(firsts, lasts, strict=True)
    )
    return merge_spans(run.intersect(span) for run in runs)


def _minutes_by_hour(blocks: Sequence[Block]) -> dict[_Hour, int]:
    """Return, for each hour that has readings, a bit for each minute that does."""
    minute_bits: dict[_Hour, int] = defaultdict(int)
    for block in blocks:
        for minute in set(step_ends(block.times, MINUTE_US).tolist()):
            left_us = -minute % HOUR_US
            minute_bits[block.furnace, minute + left_us] |= 1 << left_us // MINUTE_US
    return minute_bits


def _mark_hours(connection: Connection, minute_bits: dict[_Hour, int], now: datetime) -> None:
    """Record a write to some hours, in the same few statements for any number of furnaces."""
    hours = sorted(minute_bits)
    known = _read_hours(connection, hours)
    rows = []
    raw_from = {}
    for hour in hours:
        furnace, end_us = hour
        end = from_microseconds(end_us)
        earlier_bits, rolled_until = known.get(hour, (0, end - HOUR))
        rows.append({"furnace": furnace, "time": end, "written_at": now, "heard": minute_bits[hour] | earlier_bits})
        raw_from[furnace, end] = min(rolled_until or end, end - minute_bits[hour].bit_length() * MINUTE)
    upsert(connection, archive_hours, rows)
    staleness.mark_readings(connection, raw_from, now)


def _read_hours(connection: Connection, hours: Sequence[_Hour]) -> dict[_Hour, tuple[int, datetime | None]]:
    """Return `heard` and `raw_from` of those hours that have been written to before."""
    time = microseconds(_column.time)
    query = select(_column.furnace, time, _column.heard, stale_hours.c.raw_from)
    query = query.outerjoin(stale_hours, staleness.AWAITS_ROLLUP)
    known: dict[_Hour, tuple[int, datetime | None]] = {}
    for start in range(0, len(hours), _HOURS_A_QUERY):
        names, ends = map(set, zip(*hours[start : start + _HOURS_A_QUERY], strict=True))
        rows = connection.execute(query.where(_column.furnace.in_(names), time.in_(ends)))
        known |= {(furnace, end): (heard, raw_from) for furnace, end, heard, raw_from in rows}
    return known


def _flag_dead_link(block: Block) -> Block:
    is_dead = block.dead_link_rows()
    if not is_dead.any():
        return block
    # A plant's own tags, such as the states of its tapholes, may truly all be zero.
    is_zero = block.values == 0
    is_dead &= is_zero[:, [known_tag(tag) is not None for tag in block.tags]].any(axis=1)
    return replace(block, values=np.where(is_zero & is_dead[:, np.newaxis], DEAD_LINK_ZERO, block.values))
