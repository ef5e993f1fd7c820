"""Lengths of time, and times counted from 1970."""

import re
from datetime import UTC, datetime, timedelta

SECOND = timedelta(seconds=1)
MINUTE = timedelta(minutes=1)
HOUR = timedelta(hours=1)
DAY = timedelta(days=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_UNITS = {"s": SECOND, "m": MINUTE, "min": MINUTE, "h": HOUR, "d": DAY}


def read_duration(text: str) -> timedelta | None:
    """Read a whole number of seconds, minutes, hours or days. Returns None for any other text.

    >>> read_duration("20min")
    datetime.timedelta(seconds=1200)
    """
    match = re.fullmatch(r"(\d{1,5}) ?(s|m|min|h|d)", text.strip().lower())
    return int(match[1]) * _UNITS[match[2]] if match else None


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
