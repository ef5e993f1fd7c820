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
from tuyere.storage.database import upsert
from tuyere.storage.history import staleness
from tuyere.storage.history.buckets import HOUR_US, MINUTE_US, step_ends
from tuyere.storage.history.minutes import DEAD_LINK_ZERO
from tuyere.storage.schema.history import archive_hours, stale_hours
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span

_column = archive_hours.c


def write(connection: Connection, series: SeriesStore, blocks: Sequence[Block], now: datetime) -> None:
    """Store readings in the caller's transaction, whose locks keep their hours from being rolled up or expired."""
    minute_bits: dict[str, dict[datetime, int]] = defaultdict(lambda: defaultdict(int))
    for block in blocks:
        for minute in set(step_ends(block.times, MINUTE_US).tolist()):
            left_us = -minute % HOUR_US
            minute_bits[block.furnace][from_microseconds(minute + left_us)] |= 1 << left_us // MINUTE_US
    for furnace in sorted(minute_bits):
        _mark_hours(connection, furnace, minute_bits[furnace], now)
    series.write([_flag_dead_link(block) for block in blocks])


def written_at(connection: Connection, furnace: str, time: datetime) -> datetime | None:
    """Return when the hour that holds a time was last written to."""
    hour = select(_column.written_at).filter_by(furnace=furnace, time=step_end(time, HOUR))
    return connection.execute(hour).scalar_one_or_none()


def finest_step(connection: Connection, furnace: str, span: Span) -> timedelta:
    """Return the shortest step that the span can be read in. Where raw readings have expired, that is a minute."""
    query = select(_column.time).where(_column.furnace == furnace, _column.expired)
    query = query.where(_column.time > span.start, _column.time < span.end + HOUR).limit(1)
    return MINUTE if connection.scalar(query) else SECOND


def _mark_hours(connection: Connection, furnace: str, minute_bits: dict[datetime, int], now: datetime) -> None:
    """Record a write to some hours. `minute_bits` has, by each hour's end, a bit for each minute that is written."""
    query = select(_column.time, _column.heard, stale_hours.c.raw_from).outerjoin(stale_hours, staleness.AWAITS_ROLLUP)
    query = query.where(_column.furnace == furnace, _column.time.in_(minute_bits))
    known = {hour.time: (hour.heard, hour.raw_from or hour.time) for hour in connection.execute(query)}
    rows = []
    raw_from = {}
    for end, bits in sorted(minute_bits.items()):
        earlier_bits, rolled_until = known.get(end, (0, end - HOUR))
        rows.append({"furnace": furnace, "time": end, "written_at": now, "heard": bits | earlier_bits})
        raw_from[end] = min(rolled_until, end - bits.bit_length() * MINUTE)
    upsert(connection, archive_hours, rows)
    staleness.mark_readings(connection, furnace, raw_from, now)


def _flag_dead_link(block: Block) -> Block:
    is_dead = block.dead_link_rows()
    if not is_dead.any():
        return block
    # A plant's own tags, such as the states of its tapholes, may truly all be zero.
    is_zero = block.values == 0
    is_dead &= is_zero[:, [known_tag(tag) is not None for tag in block.tags]].any(axis=1)
    return replace(block, values=np.where(is_zero & is_dead[:, np.newaxis], DEAD_LINK_ZERO, block.values))
