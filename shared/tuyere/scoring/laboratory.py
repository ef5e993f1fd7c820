"""Recent lab analyses, and which of them apply to an hour."""

from bisect import bisect_left, bisect_right
from datetime import datetime, timedelta
from operator import attrgetter
from typing import NamedTuple

from pydantic import BaseModel

from tuyere.hearth.band import SILICON, TEMPERATURE
from tuyere.hearth.casts import CastSample, level_of
from tuyere.hearth.parameters import HearthParameters
from tuyere.messages.schemas import Record
from tuyere.plant.tags import LAB_AGE_LIMIT

# How far back a late or corrected analysis can still revise an hour.
REVISABLE = timedelta(hours=72)
# How long a sample affects hours: it counts in the level of later samples, and the last of those then stays in force.
SAMPLE_INFLUENCE = 2 * LAB_AGE_LIMIT

_HEARTH = HearthParameters()
_TIME = attrgetter("time")
_IDENTITY = attrgetter("time", "id")


class LabValue(NamedTuple):
    """A tag's latest value. Temperature and silicon also have the `level` of their last hours' casts."""

    value: float
    sampled_at: datetime
    level: float | None = None


class LabSamples(BaseModel):
    """`samples` is in order of sampling, and holds only valid values."""

    samples: list[Record] = []

    def add(self, sample: Record) -> None:
        """Add a sample, in place of any earlier version of it."""
        first = bisect_left(self.samples, _IDENTITY(sample), key=_IDENTITY)
        last = bisect_right(self.samples, _IDENTITY(sample), lo=first, key=_IDENTITY)
        self.samples[first:last] = [sample]

    def drop_old(self, now: datetime) -> None:
        del self.samples[: bisect_left(self.samples, now - REVISABLE - SAMPLE_INFLUENCE, key=_TIME)]

    def last_reported_at(self, end: datetime) -> datetime:
        """When the lab last reported, corrected or withdrew a sample that could describe the hour ending at `end`."""
        return max([end, *(sample.known_at for sample in self._between(end - SAMPLE_INFLUENCE, end))])

    def at(self, end: datetime, blowing_since: datetime | None) -> dict[str, LabValue]:
        """Return each tag's latest analysis sampled by `end`."""
        samples = self._in_force(end, blowing_since)
        latest = {tag: LabValue(value, sample.time) for sample in samples for tag, value in sample.values.items()}
        for tag in latest.keys() & {TEMPERATURE, SILICON}:
            latest[tag] = latest[tag]._replace(level=self._level(tag, latest[tag].sampled_at, blowing_since))
        return latest

    def _level(self, tag: str, newest: datetime, blowing_since: datetime | None) -> float:
        samples = self._in_force(newest, blowing_since)
        return level_of(
            (CastSample(each.time, each.id, each.values[tag]) for each in samples if tag in each.values), _HEARTH
        )

    def _in_force(self, end: datetime, blowing_since: datetime | None) -> list[Record]:
        """Return the samples that are recent enough. Metal from before a stoppage says nothing of the restart."""
        oldest = end - LAB_AGE_LIMIT
        return self._between(max(oldest, blowing_since or oldest), end)

    def _between(self, first: datetime, last: datetime) -> list[Record]:
        return self.samples[bisect_left(self.samples, first, key=_TIME) : bisect_right(self.samples, last, key=_TIME)]
