"""Inside the simulator, durations are float seconds, and `t` is an ascending array of seconds since 1970."""

from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from tuyere.errors import InputError
from tuyere.messages.schemas import EARLIEST, LATEST

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR


def check_time(time: datetime) -> None:
    """Raise InputError unless a message could carry this time."""
    if time.utcoffset() is None:
        raise InputError(f"{time} has no time zone; give it one, such as UTC")
    if not EARLIEST <= time < LATEST:
        raise InputError(f"cannot simulate {time}; use a time from {EARLIEST.year} to {LATEST.year - 1}")


def to_datetime(seconds: float) -> datetime:
    return EARLIEST + timedelta(seconds=float(seconds))


def time_grid(first: float, last: float, step: float) -> Floats:
    """Return the multiples of `step` that cover `first` to `last`, so that all spans share the same points.

    >>> time_grid(12, 31, 10).tolist()
    [10.0, 20.0, 30.0, 40.0]
    """
    return step * np.arange(first // step, last // step + 2, dtype=np.float64)
