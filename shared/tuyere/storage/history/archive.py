"""Readings over the years: raw in the series store while they are recent, and rolled up in SQL for good.

`archive_hours` says, for each furnace and hour, which of the two is the one to believe.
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
from tuyere.storage.history import aggregates
from tuyere.storage.history.minutes import DEAD_LINK_ZERO, MINUTE_US
from tuyere.storage.schema.history import archive_hours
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
    aggregates.mark(connection, readings, now)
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


def _mark_hours(connection: Connection, furnace: str, heard: dict[datetime, int], now: datetime) -> None:
    """`heard` has a bit for each minute of an hour that is being written to."""
    query = select(_column.time, _column.heard, _column.rolled_until).filter_by(furnace=furnace)
    known = {time: rest for time, *rest in connection.execute(query.where(_column.time.in_(heard)))}
    rows = []
    for time, bits in sorted(heard.items()):
        earlier_bits, rolled_until = known.get(time, (0, None))
        rows.append(
            {
                "furnace": furnace,
                "time": time,
                "written_at": now,
                "pending": True,
                "heard": bits | earlier_bits,
                "rolled_until": rolled_until and min(rolled_until, time - bits.bit_length() * MINUTE),
            }
        )
    upsert(connection, archive_hours, rows)


def _is_dead_link(row: Readings) -> bool:
    """A plant's own tags, such as the states of its tapholes, may truly all be zero."""
    return is_dead_link(row.values) and any(map(known_tag, row.values))


def _marked_as_dead(row: Readings) -> Readings:
    return row.model_copy(update={"values": dict.fromkeys(row.values, DEAD_LINK_ZERO)})
