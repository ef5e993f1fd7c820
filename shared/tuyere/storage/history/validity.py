"""The rules for which readings are impossible. They apply to single readings and, by their extremes, to minutes."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuyere.plant.blast import DEAD_LINK_ZEROS, SHUT_OFF_TAGS
from tuyere.plant.config import Plant
from tuyere.plant.tags import known_tag
from tuyere.storage.history.buckets import MINUTE_US, step_ends

Mask = NDArray[np.bool_]

# One instrument gives all of these, so when CO or CO₂ is impossible none can be believed.
_OXIDES = "top_co", "top_co2"
_FROM_ANALYSER = frozenset({*_OXIDES, "top_h2", "gas_utilisation"})
_LINK_CHECK_TAGS = 8


class Extremes(NamedTuple):
    """The lows and highs of a tag's readings or minutes, oldest first. They are NaN where there is no value."""

    times: NDArray[np.int64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]


class ValidityRules:
    """The rules for a furnace that has `sent` these tags as readings."""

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
        """Return the tags, with those that `find_impossible` needs in order to check them."""
        return set(tags) if _FROM_ANALYSER.isdisjoint(tags) else {*tags, *_OXIDES}

    def find_impossible(self, found: Mapping[str, Extremes]) -> dict[str, Mask]:
        """Flag the values that are outside their tag's range, or come from a dead analyser."""
        flags = {}
        for tag, extremes in found.items():
            low, high = self.range(tag)
            flags[tag] = (extremes.low < low) | (extremes.high > high)
        bad_oxides = {tag: flags[tag] for tag in _OXIDES if tag in flags and flags[tag].any()}
        for oxide, is_dead in bad_oxides.items():
            for tag in _FROM_ANALYSER.intersection(found):
                flags[tag] = flags[tag] | _flags_at(found[oxide].times, is_dead, found[tag].times)
        return flags

    def link_check_tags(self) -> list[str]:
        """Choose a few tags that tell a dead link's zeros from true ones. Those that cannot be zero come first."""

        def rank(tag: str) -> tuple[bool, bool, str]:
            return self.range(tag)[0] <= 0, known_tag(tag) is None, tag

        return sorted(set(self._sent) - SHUT_OFF_TAGS, key=rank)[:_LINK_CHECK_TAGS]


def touches_zero(extremes: Extremes) -> Mask:
    mask: Mask = (extremes.low == 0) | (extremes.high == 0)
    return mask


def dead_link_times(link_checks: Collection[Extremes]) -> NDArray[np.int64]:
    """Return the times at which several of these tags were zero, and none had another value."""
    none = np.empty(0, np.int64)
    zeros = np.concatenate([none, *(extremes.times[touches_zero(extremes)] for extremes in link_checks)])
    times, counts = np.unique(zeros, return_counts=True)
    times = times[counts >= DEAD_LINK_ZEROS]
    if not len(times):
        return none
    others = np.concatenate(
        [extremes.times[~touches_zero(extremes) & ~np.isnan(extremes.low)] for extremes in link_checks]
    )
    return times[~np.isin(times, others)]


def _flags_at(times: NDArray[np.int64], flags: Mask, wanted: NDArray[np.int64]) -> Mask:
    """Return, for each wanted time, the flag of the latest reading in its minute, or else of that minute's first."""
    ends = step_ends(wanted, MINUTE_US)
    index = np.maximum(times.searchsorted(wanted, "right") - 1, times.searchsorted(ends - MINUTE_US, "right"))
    is_in_minute = index < times.searchsorted(ends, "right")
    return is_in_minute & flags[np.minimum(index, len(times) - 1)]
