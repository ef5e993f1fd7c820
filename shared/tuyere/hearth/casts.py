"""What the casts have read: their level now, and over the long run."""

from bisect import bisect_right, insort
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from itertools import pairwise
from operator import attrgetter
from statistics import median
from typing import NamedTuple

from pydantic import BaseModel

from tuyere.durations import DAY, HOUR
from tuyere.hearth.band import HEARTH_TAGS, Band, HearthTargets, Heat, heat_of
from tuyere.hearth.parameters import HearthParameters

# An instrument that reads all the time must not fill the saved state.
MAX_SAMPLES_PER_HOUR = 12
_COPY_WITHIN = 2 * HOUR / MAX_SAMPLES_PER_HOUR

_TIME = attrgetter("time")


class CastSample(NamedTuple):
    time: datetime
    id: str
    value: float


class CastHistory(BaseModel):
    """By tag: the `samples` of today and yesterday in order of time, and the medians of the `days` before them."""

    samples: dict[str, list[CastSample]] = {}
    days: dict[str, list[float]] = {}

    def start_from(self, usual: Mapping[str, float], days: int, parameters: HearthParameters) -> None:
        """For the tags with no past of their own, take the levels of some days of training, which may be long ago."""
        weight = max(min(days, int(parameters.training_share * parameters.long_run_days)), parameters.fewest_samples)
        for tag in HEARTH_TAGS:
            if tag in usual and len(self.days.get(tag, ())) < parameters.fewest_samples:
                self.days[tag] = [usual[tag]] * weight

    def withdraw(self, time: datetime, id: str) -> None:
        """Forget a record that is about to be corrected."""
        for samples in self.samples.values():
            samples[:] = [sample for sample in samples if sample.time != time or sample.id != id]

    def add(self, tag: str, sample: CastSample) -> None:
        _add(self.samples.setdefault(tag, []), sample)

    def heat(self, now: datetime, targets: HearthTargets, parameters: HearthParameters) -> Heat | None:
        """None while too few casts are known, or nothing to compare them with."""
        return heat_of(self.levels(now, parameters), self.bands(targets, parameters), parameters)

    def levels(self, now: datetime, parameters: HearthParameters) -> dict[str, float]:
        """Of the tags that have enough samples, and a recent one."""
        levels = {}
        for tag, samples in self.samples.items():
            votes = _votes(samples, parameters)
            if len(votes) >= parameters.fewest_samples and now - votes[-1].time <= parameters.oldest_level:
                levels[tag] = _level(votes, parameters)
        return levels

    def bands(self, targets: HearthTargets, parameters: HearthParameters) -> dict[str, Band]:
        long_run = {tag: median(days) for tag, days in self.days.items() if len(days) >= parameters.fewest_samples}
        return {tag: band for tag in HEARTH_TAGS if (band := targets.band(tag, long_run.get(tag), parameters))}

    def close_days(self, now: datetime, targets: HearthTargets, parameters: HearthParameters) -> None:
        """Sum up the days before yesterday. A cold or hot one is left out, so the long run does not follow a fault."""
        while (day := self._first_day()) and day < (now - DAY).date():
            medians = self._take_day(day)
            heat = heat_of(medians, self.bands(targets, parameters), parameters)
            if heat is None or abs(heat.value) < parameters.caution_at:
                for tag, value in medians.items():
                    self.days[tag] = [*self.days.get(tag, ()), value][-parameters.long_run_days :]

    def _first_day(self) -> date | None:
        return min((samples[0].time.date() for samples in self.samples.values() if samples), default=None)

    def _take_day(self, first: date) -> dict[str, float]:
        """Remove the first day's samples, and give their medians."""
        medians = {}
        for tag, samples in self.samples.items():
            if values := [sample.value for sample in samples if sample.time.date() == first]:
                medians[tag] = median(values)
                del samples[: len(values)]
        return medians


def level_of(samples: Iterable[CastSample], parameters: HearthParameters) -> float:
    """The level of one tag's samples, of which there is at least one, counted as `CastHistory` counts them."""
    kept: list[CastSample] = []
    for sample in samples:
        _add(kept, sample)
    return _level(_votes(kept, parameters), parameters)


def _add(samples: list[CastSample], sample: CastSample) -> None:
    first = bisect_right(samples, sample.time - HOUR, key=_TIME)
    last_hour = samples[first : bisect_right(samples, sample.time, key=_TIME)]
    # Copies must leave room for the next true sample.
    is_copy = any(each.value == sample.value and sample.time - each.time < _COPY_WITHIN for each in last_hour[-1:])
    if not is_copy and len(last_hour) < MAX_SAMPLES_PER_HOUR:
        insort(samples, sample)


def _votes(samples: list[CastSample], parameters: HearthParameters) -> list[CastSample]:
    """Many exports repeat the last analysis in every row, which must not give it more votes in a level.

    A coarse instrument also repeats itself, but less often, and each of its readings counts.
    """
    repeats = sum(before.value == after.value for before, after in pairwise(samples))
    if repeats <= parameters.chance_repeats * len(samples):
        return samples
    votes = samples[:1]
    for sample in samples[1:]:
        if sample.value != votes[-1].value or sample.time - votes[-1].time >= parameters.level_window:
            votes.append(sample)
    return votes


def _level(votes: list[CastSample], parameters: HearthParameters) -> float:
    """The median over the hours up to the newest sample. Where casts are far apart, it reaches further back."""
    since = votes[-1].time - parameters.level_window
    count = max(sum(sample.time > since for sample in votes), parameters.fewest_samples)
    return median(sample.value for sample in votes[-count:])
