"""Telling a lasting change in a signal from a passing one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import groupby, takewhile
from operator import itemgetter
from statistics import median

from pydantic import BaseModel, Field

from tuyere.durations import DAY, step_end
from tuyere.models.performance import SignalSample

# A monitor alarms at about two swings. One hour in twenty is beyond two standard deviations.
DRIFT_LIMIT = 2.0
MIN_SAMPLES_A_DAY = 6


class Drift(BaseModel):
    """How far a signal is from its level in training: in swings for a monitor, and otherwise in standard deviations."""

    signal: str
    days: list[datetime] = Field(description="The end of each day for which the level is known")
    levels: list[float] = Field(description="Each day's median")
    since: datetime | None = Field(description="Set if the level has been beyond the limit for long enough")


def find_drifts(samples: Iterable[SignalSample], lasting_days: int) -> list[Drift]:
    """Sum up hourly samples by the day. Lasting drifts come first, and then the largest."""
    by_signal: dict[str, dict[datetime, float]] = defaultdict(dict)
    in_order = sorted(samples, key=itemgetter(0))
    for day, own in groupby(in_order, lambda sample: step_end(sample[0], DAY)):
        for signal, level in _levels(own).items():
            by_signal[signal][day] = level
    drifts = [
        Drift(signal=signal, days=list(days), levels=list(days.values()), since=_drifting_since(days, lasting_days))
        for signal, days in by_signal.items()
    ]
    return sorted(drifts, key=lambda drift: (drift.since is None, -abs(drift.levels[-1]), drift.signal))


def _levels(samples: Iterable[SignalSample]) -> dict[str, float]:
    """Return the median of each signal that has enough of one day's samples."""
    by_signal = defaultdict(list)
    for _, deviations in samples:
        for signal, deviation in deviations.items():
            by_signal[signal].append(deviation)
    return {signal: round(median(own), 2) for signal, own in by_signal.items() if len(own) >= MIN_SAMPLES_A_DAY}


def _drifting_since(levels: Mapping[datetime, float], lasting_days: int) -> datetime | None:
    """Return the end of the first day of the current drift, because the change came at some time in that day."""
    direction = 1 if levels[max(levels)] > 0 else -1
    days = list(takewhile(lambda day: direction * levels[day] > DRIFT_LIMIT, sorted(levels, reverse=True)))
    return days[-1] if len(days) >= lasting_days else None
