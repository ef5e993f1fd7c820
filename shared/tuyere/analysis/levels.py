"""The level at which a tag ran, and how its values were distributed."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from tuyere.analysis.correlation import correlate
from tuyere.analysis.selection import Observations, Selection, Values, known

USUAL_SHARE = 0.8  # of the values lie in the usual range
_MOST_BINS = 40
# So much of each group may lie beyond the bins at each end, so that a wild value does not squeeze the rest into one.
_TAIL = 0.002
# Bin edges are decimals, which floats only come close to.
_ROUNDING = 1e-6
_FINEST_BIN = 1e-30


@dataclass(frozen=True)
class Level:
    """Figures of some values, whose steps make up `hours`. The deviation of a single value is None."""

    hours: float
    median: float
    usual_low: float
    usual_high: float
    mean: float
    deviation: float | None
    lowest: float
    highest: float

    @classmethod
    def of(cls, found: Observations, step_h: float) -> Self | None:
        """Returns None if there is no value."""
        values = found.values
        if not len(values):
            return None
        tail = (1 - USUAL_SHARE) / 2
        lowest, low, median, high, highest = np.quantile(values, [0, tail, 0.5, 1 - tail, 1]).tolist()
        deviation = float(values.std(ddof=1)) if len(values) > 1 else None
        hours = len(np.unique(found.steps)) * step_h
        return cls(hours, median, low, high, float(values.mean()), deviation, lowest, highest)


@dataclass(frozen=True)
class Histogram:
    """Bins of equal `width` from `start`, each with its lower edge.

    The first and last counts are of the values below and above all the bins.
    """

    start: float
    width: float
    selected: list[int]
    rest: list[int]

    @classmethod
    def of(cls, selected: Values, rest: Values) -> Self | None:
        """Returns None if every value is NaN."""
        groups = known(selected), known(rest)
        ends = [np.quantile(group, [_TAIL, 1 - _TAIL], method="nearest") for group in groups if len(group)]
        if not ends:
            return None
        low = float(np.min(ends))
        high = float(np.max(ends))
        width = _bin_width(np.concatenate(groups), high - low)
        first = math.floor(low / width + _ROUNDING)
        bins = math.floor(high / width + _ROUNDING) - first + 1

        def count(values: Values) -> list[int]:
            numbers = (np.floor(values / width + _ROUNDING) - first + 1).clip(0, bins + 1).astype(np.intp)
            return list(map(int, np.bincount(numbers, minlength=bins + 2)))

        return cls(first * width, width, *map(count, groups))


def _bin_width(values: Values, extent: float) -> float:
    """Return a round width. It is not finer than the values, which would leave every other bin empty."""
    distinct = np.unique(values)
    resolution = float(np.diff(distinct).min()) if len(distinct) > 1 else 1
    bins = min(_MOST_BINS, 2 * math.sqrt(len(values)))
    least = max(extent / bins, min(resolution, extent or resolution), _ROUNDING * float(np.median(abs(values))))
    power = 10.0 ** math.floor(math.log10(max(least, _FINEST_BIN)))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * (1 - _ROUNDING))


def differs_beyond_chance(selection: Selection, tag: str) -> bool | None:
    """Whether a tag is higher or lower in the selected steps than in the rest. None if there are too few to say."""
    is_selected = np.where(selection.selected | selection.rest, selection.selected, np.nan)
    [found] = correlate(is_selected, selection.values(tag))
    return None if found.value is None else found.is_beyond_chance
