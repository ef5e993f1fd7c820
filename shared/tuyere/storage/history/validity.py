"""Which readings are impossible. The same rules judge single readings and whole minutes, by their extremes."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuyere.durations import MINUTE
from tuyere.plant.blast import DEAD_LINK_ZEROS, SHUT_OFF_TAGS
from tuyere.plant.config import Plant
from tuyere.plant.tags import known_tag

Marks = NDArray[np.bool_]

# One instrument gives all of these, so when CO or CO₂ is impossible none can be believed.
_OXIDES = "top_co", "top_co2"
_ANALYSED = frozenset({*_OXIDES, "top_h2", "gas_utilisation"})
_WITNESSES = 8
_MINUTE_US = MINUTE // MINUTE.resolution


class Extremes(NamedTuple):
    """Of a tag's readings or minutes, oldest first. They are NaN where there is no value."""

    times: NDArray[np.int64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]


class ValidityRules:
    """Those of a furnace that has `sent` these tags as readings."""

    def __init__(self, plant: Plant, sent: Collection[str]) -> None:
        self.plant = plant
        self._sent = sent
        self._ranges: dict[str, tuple[float, float]] = {}

    def range(self, tag: str) -> tuple[float, float]:
        if tag not in self._ranges:
            described = self.plant.tag(tag)
            self._ranges[tag] = described.low, described.high
        return self._ranges[tag]

    def with_oxides(self, tags: Collection[str]) -> set[str]:
        """The tags, and those without which `impossible` cannot judge them."""
        return set(tags) if _ANALYSED.isdisjoint(tags) else {*tags, *_OXIDES}

    def impossible(self, found: Mapping[str, Extremes]) -> dict[str, Marks]:
        """What is outside its tag's range, or comes from a dead analyser."""
        marks = {}
        for tag, own in found.items():
            low, high = self.range(tag)
            marks[tag] = (own.low < low) | (own.high > high)
        for oxide, is_dead in [(tag, marks[tag]) for tag in _OXIDES if tag in marks and marks[tag].any()]:
            for tag in _ANALYSED.intersection(found):
                marks[tag] = marks[tag] | _in_force(found[oxide].times, is_dead, found[tag].times)
        return marks

    def witnesses(self) -> list[str]:
        """The few tags that tell a dead link's zeros from true ones. Those that cannot be zero come first."""

        def rank(tag: str) -> tuple[bool, bool, str]:
            return self.range(tag)[0] <= 0, known_tag(tag) is None, tag

        return sorted(set(self._sent) - SHUT_OFF_TAGS, key=rank)[:_WITNESSES]


def touches_zero(own: Extremes) -> Marks:
    marks: Marks = (own.low == 0) | (own.high == 0)
    return marks


def dead_link_times(witnesses: Collection[Extremes]) -> NDArray[np.int64]:
    """When several of the witnesses were at zero, and none had another value."""
    none = np.empty(0, np.int64)
    zeros = np.concatenate([none, *(own.times[touches_zero(own)] for own in witnesses)])
    times, counts = np.unique(zeros, return_counts=True)
    if not len(times := times[counts >= DEAD_LINK_ZEROS]):
        return none
    others = np.concatenate([own.times[~touches_zero(own) & ~np.isnan(own.low)] for own in witnesses])
    return times[~np.isin(times, others)]


def _in_force(times: NDArray[np.int64], marks: Marks, asked: NDArray[np.int64]) -> Marks:
    """For each time asked, the mark of the latest reading in its minute, or else of that minute's first."""
    ends = asked + -asked % _MINUTE_US
    index = np.maximum(times.searchsorted(asked, "right") - 1, times.searchsorted(ends - _MINUTE_US, "right"))
    is_in_minute = index < times.searchsorted(ends, "right")
    return is_in_minute & marks[np.minimum(index, len(times) - 1)]
