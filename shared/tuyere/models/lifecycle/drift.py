"""Telling a lasting change from a passing one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import takewhile
from statistics import median

from pydantic import BaseModel, Field

from tuyere.durations import DAY, step_end

# In a monitor's swings, this is about where it alarms. In an index's deviations, one hour in twenty is beyond it.
LIMIT = 2.0
FEWEST_SAMPLES = 6


class Drift(BaseModel):
    """How far a signal is from its level in training: in swings for a monitor, in deviations for a status model."""

    signal: str
    days: list[datetime] = Field(description="The end of each day that it was known in")
    levels: list[float] = Field(description="Each day's median")
    since: datetime | None = Field(description="Set if it has been beyond the limit for long enough to be lasting")


def find_drifts(samples: Iterable[tuple[datetime, Mapping[str, float]]], lasting_days: int) -> list[Drift]:
    """From hourly samples in order of time. The furthest out comes first."""
    by_signal: dict[str, dict[datetime, list[float]]] = defaultdict(lambda: defaultdict(list))
    for time, values in samples:
        day = step_end(time, DAY)
        for signal, value in values.items():
            by_signal[signal][day].append(value)
    found = []
    for signal, days in by_signal.items():
        if daily := {day: round(median(own), 2) for day, own in days.items() if len(own) >= FEWEST_SAMPLES}:
            since = _since(daily, lasting_days)
            found.append(Drift(signal=signal, days=list(daily), levels=list(daily.values()), since=since))
    return sorted(found, key=lambda drift: (drift.since is None, -abs(drift.levels[-1]), drift.signal))


def _since(daily: Mapping[datetime, float], lasting_days: int) -> datetime | None:
    """The end of the first day of the run that reaches the present, since the change came at some time within it."""
    way = 1 if daily[max(daily)] > 0 else -1
    run = list(takewhile(lambda day: way * daily[day] > LIMIT, sorted(daily, reverse=True)))
    return run[-1] if len(run) >= lasting_days else None
