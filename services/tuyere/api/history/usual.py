"""The range in which each of a furnace's tags usually is, from its own last week."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuyere.durations import DAY, HOUR, to_microseconds
from tuyere.messages.results import round_significant
from tuyere.plant.blast import GAUGE_TAGS, BlastGauge
from tuyere.storage.history.buckets import Buckets, ByTag
from tuyere.storage.history.usual_blast import usual_gauge
from tuyere.storage.spans import Span

USUAL_PERIOD = 7 * DAY
MIN_HOURS = 12
# The share of the hours that may go below a range, and likewise above it.
_TAIL = 0.05


class UsualLevels(NamedTuple):
    gauge: BlastGauge
    ranges: dict[str, tuple[float, float]]


def usual_levels(hours: ByTag, alarms: Sequence[Span], usual_blast_volume: float | None) -> UsualLevels:
    """Find the ranges in the hours that had no alarm and no stoppage. A tag with too few of those gets none."""
    valid = {tag: steps.compress(steps["weight"] > 0) for tag, steps in hours.items()}
    gauge_hours = {tag: valid[tag] for tag in GAUGE_TAGS if len(valid.get(tag, ()))}
    gauge = usual_gauge(gauge_hours, usual_blast_volume)
    stopped = _stopped_hours(gauge_hours, gauge)
    calm = {
        tag: steps.compress(~np.isin(steps["time"], stopped) & ~_overlaps(steps["time"], alarms))
        for tag, steps in valid.items()
    }
    return UsualLevels(gauge, {tag: _range(steps) for tag, steps in calm.items() if len(steps) >= MIN_HOURS})


def _stopped_hours(gauge_hours: ByTag, gauge: BlastGauge) -> list[int]:
    """Return the ends of the hours in which the blast was off at any time."""
    lows: dict[int, dict[str, float]] = defaultdict(dict)
    for tag, steps in gauge_hours.items():
        for end, low in steps[["time", "low"]].tolist():
            lows[end][tag] = low
    return [end for end, values in lows.items() if gauge.off_blast(values)]


def _overlaps(hour_ends: NDArray[np.int64], spans: Sequence[Span]) -> NDArray[np.bool_]:
    found = np.zeros(len(hour_ends), bool)
    for start, end in spans:
        found |= (to_microseconds(start) <= hour_ends) & (hour_ends < to_microseconds(end + HOUR))
    return found


def _range(hours: Buckets) -> tuple[float, float]:
    """Return the range of the hours' means, widened by the swing of a typical hour.

    So a charging cycle stays inside it, and a rarer dip, such as an analyser's purge, does not stretch it.
    """
    means = hours["mean"]
    low = max(np.quantile(means, _TAIL) - np.median(means - hours["low"]), np.quantile(hours["low"], _TAIL))
    high = min(np.quantile(means, 1 - _TAIL) + np.median(hours["high"] - means), np.quantile(hours["high"], 1 - _TAIL))
    return round_significant(float(low)), round_significant(float(high))
