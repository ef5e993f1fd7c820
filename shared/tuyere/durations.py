"""Lengths of time, and times counted from 1970."""

from datetime import UTC, datetime, timedelta

SECOND = timedelta(seconds=1)
MINUTE = timedelta(minutes=1)
HOUR = timedelta(hours=1)
DAY = timedelta(days=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_microseconds(time: datetime) -> int:
    return (time - _EPOCH) // timedelta.resolution


def from_microseconds(count: int) -> datetime:
    return _EPOCH + count * timedelta.resolution


def step_end(time: datetime, step: timedelta) -> datetime:
    """Round a time up to a whole number of steps since 1970."""
    return time + (_EPOCH - time) % step


def step_start(time: datetime, step: timedelta) -> datetime:
    """Round a time down to a whole number of steps since 1970."""
    end = step_end(time, step)
    return end if end == time else end - step
