"""Calculating tags in the rows of files, whose columns may be read at different times."""

from collections.abc import Iterable
from datetime import timedelta
from math import inf, nan

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tuyere.durations import HOUR
from tuyere.plant.blast import BlastGauge
from tuyere.plant.calculator import Calculator
from tuyere.plant.tag_types import Kind, Tag
from tuyere.plant.tags import LAB_AGE_LIMIT
from tuyere.plant.trailing import Floats
from tuyere.streams.look_back import LookBack

_INTERVALS_COMPARED = 4
_MISSED_SAMPLES_BRIDGED = 2


def valid_values(tag: Tag, values: Floats) -> Floats:
    return np.where((tag.low <= values) & (values <= tag.high), values, nan)


def rows_with(piece: pd.DataFrame, tags: Iterable[str]) -> pd.DataFrame:
    """Return these columns, with one row for each time at which any has a value."""
    rows = piece[list(tags)].dropna(how="all")
    return rows if rows.index.is_unique else rows.groupby(level=0).last()


class RowCalculator:
    """Runs a calculator on one piece of a table after another, in the rows in which any of some `tags` was read."""

    def __init__(self, calculator: Calculator, tags: Iterable[Tag], gauge: BlastGauge) -> None:
        self._calculator = calculator
        self._gauge = gauge
        self._holds = {tag: _Hold(tag.kind) for tag in tags}
        self._intervals = _Intervals()
        self._look_back = LookBack()

    def calculate(self, piece: pd.DataFrame) -> pd.DataFrame:
        rows = rows_with(piece, (tag.name for tag in self._holds))
        times = rows.index.to_numpy("datetime64[us]").view(np.int64)
        held = {
            tag.name: valid_values(tag, hold.fill(times, rows[tag.name].to_numpy()))
            for tag, hold in self._holds.items()
        }
        seconds = self._intervals.seconds(times)
        columns = self._look_back.calculate(self._calculator, times, held, seconds, self._gauge.off_blast(held))
        return pd.DataFrame(columns, rows.index)


class _Intervals:
    """Says how long each row stands for: the time since the row before, but not a gap in the files."""

    def __init__(self) -> None:
        self._times = np.full(_INTERVALS_COMPARED + 1, nan)

    def seconds(self, times: NDArray[np.int64]) -> Floats:
        """Take the next rows' times, in microseconds."""
        joined = np.append(self._times, times)
        self._times = joined[-len(self._times) :]
        gaps = np.diff(joined) * timedelta.resolution.total_seconds()
        earlier = [gaps[first : first - _INTERVALS_COMPARED] for first in range(_INTERVALS_COMPARED)]
        return np.asarray(np.fmin(gaps[_INTERVALS_COMPARED:], np.fmax.reduce(earlier)))


class _Hold:
    """Carries a tag's last value into the rows of other tags: over two missed samples, and for under an hour.

    An analysis holds until it is too old to describe the hearth.
    """

    def __init__(self, kind: Kind) -> None:
        self._kind = kind
        self._times = np.array([-inf, -inf])  # of the last two samples
        self._values = np.array([nan, nan])

    def fill(self, times: NDArray[np.int64], values: Floats) -> Floats:
        """Take the next rows, with their times in microseconds."""
        is_read = ~np.isnan(values) & ((values != 0) | (self._kind is not Kind.LAB))  # a lab's 0 is not measured
        read_at = np.append(self._times, times[is_read])
        read = np.append(self._values, values[is_read])
        self._times = read_at[-2:]
        self._values = read[-2:]
        last = is_read.cumsum() + 1
        age = times - read_at[last]
        if self._kind is Kind.LAB:
            return np.where(age <= LAB_AGE_LIMIT / timedelta.resolution, read[last], nan)
        with np.errstate(invalid="ignore"):
            is_recent = age <= _MISSED_SAMPLES_BRIDGED * (read_at[last] - read_at[last - 1])
        return np.where(is_recent & (age < HOUR / HOUR.resolution), read[last], nan)
