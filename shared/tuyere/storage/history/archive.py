"""Readings over the years: raw in the series store while they are recent, and rolled up in SQL for good.

`archive_hours` and `stale_hours` say, for each furnace and hour, which of the two to read.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from tuyere.durations import HOUR, MINUTE, SECOND, from_microseconds, step_end, to_microseconds
from tuyere.messages.schemas import Readings
from tuyere.plant.blast import is_dead_link
from tuyere.plant.tags import known_tag
from tuyere.storage.database import upsert
from tuyere.storage.history import staleness
from tuyere.storage.history.minutes import DEAD_LINK_ZERO, MINUTE_US
from tuyere.storage.schema.history import archive_hours, stale_hours
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span

_column = archive_hours.c


def write(connection: Connection, series: SeriesStore, readings: Sequence[Readings], now: datetime) -> None:
    """Within the caller's transaction, whose locks keep these hours from being rolled up or expired meanwhile."""
    heard: dict[str, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for furnace, minute in {(row.furnace, -(-to_microseconds(row.time) // MINUTE_US)) for row in readings}:
        minutes_left = -minute % 60
        heard[furnace][(minute + minutes_left) * MINUTE_US] |= 1 << minutes_left
    for furnace in sorted(heard):
        _mark_hours(connection, furnace, {from_microseconds(end): bits for end, bits in heard[furnace].items()}, now)
    series.write([_marked_as_dead(row) if _is_dead_link(row) else row for row in readings])


def written_at(connection: Connection, reading: Readings) -> datetime | None:
    """When the reading's hour was last written to."""
    hour = select(_column.written_at).filter_by(furnace=reading.furnace, time=step_end(reading.time, HOUR))
    time: datetime | None = connection.scalar(hour)
    return time


def finest_step(connection: Connection, furnace: str, span: Span) -> timedelta:
    """Of a span in which raw readings have expired, only whole minutes are known."""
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


def _is_dead_link(row: Readings) -> bool:
    """A plant's own tags, such as the states of its tapholes, may truly all be zero."""
    return is_dead_link(row.values) and any(map(known_tag, row.values))


def _marked_as_dead(row: Readings) -> Readings:
    return row.model_copy(update={"values": dict.fromkeys(row.values, DEAD_LINK_ZERO)})
