"""The services' heartbeats, so that a dead service shows within seconds however seldom it has results."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from tuyere.storage.database import upsert
from tuyere.storage.schema.consumers import heartbeats

INTERVAL_S = 2
# A screen's answer may be 1 s old, and it asks every 2 s. This leaves it time to show a dead service within 15 s.
TIMEOUT_S = 11


class Heartbeat(NamedTuple):
    """A consumer was at work on a partition, with `lag` messages still to read."""

    consumer: str
    partition: int
    at: datetime
    lag: int
    furnaces: list[str]


def record(connection: Connection, beats: Sequence[Heartbeat]) -> None:
    upsert(connection, heartbeats, [heartbeat._asdict() for heartbeat in beats])


def is_alive(last_beat_at: datetime, now: datetime) -> bool:
    return (now - last_beat_at).total_seconds() <= TIMEOUT_S


def is_running(connection: Connection, consumer: str, now: datetime) -> bool:
    last_beat_at = connection.scalar(select(func.max(heartbeats.c.at)).filter_by(consumer=consumer))
    return last_beat_at is not None and is_alive(last_beat_at, now)


def latest(connection: Connection) -> dict[tuple[str, str], Heartbeat]:
    """Return the last heartbeat for each consumer and furnace."""
    beats = [Heartbeat(*row) for row in connection.execute(select(heartbeats).order_by(heartbeats.c.at))]
    return {(beat.consumer, furnace): beat for beat in beats for furnace in beat.furnaces}
