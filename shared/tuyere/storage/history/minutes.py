"""A tag's readings summed up by the minute. Rollups store these, and every mean is made from them.

A reading stands for the time until the next. A minute depends on nothing outside it, so the time that its last reading
stands for is left open here, and `weights` settles it.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuyere.durations import HOUR, MINUTE, SECOND
from tuyere.storage.history.buckets import concatenated, run_starts
from tuyere.storage.history.validity import Extremes, Marks, ValidityRules, dead_link_times, touches_zero
from tuyere.storage.series import Points

HOUR_US = HOUR // HOUR.resolution
MINUTE_US = MINUTE // MINUTE.resolution
SECOND_US = SECOND // SECOND.resolution
# A dead link's zeros are stored as this, since the message that gave them away is not kept.
DEAD_LINK_ZERO = 1e-300

LAYOUT = np.dtype(
    [
        ("time", "i8"),  # the minute's end
        ("first_at", "i8"),
        ("last_at", "i8"),
        ("last", "f8"),  # NaN unless the last reading is valid
        ("valid_us", "i8"),  # the time that the valid readings before the last stand for
        ("mean", "f8"),  # over that time
        ("low", "f8"),
        ("high", "f8"),
        ("readings", "i8"),
        ("withdrawn", "i8"),
        ("invalid", "i8"),
        ("invalid_low", "f8"),
        ("invalid_high", "f8"),
        ("unchecked", "i8"),  # 1 if it was rolled up without a look for dead links
    ]
)

Minutes = NDArray[np.void]


class Checked(NamedTuple):
    """A tag's readings, with what is known of each."""

    times: NDArray[np.int64]
    values: NDArray[np.float64]
    is_valid: Marks
    is_out_of_range: Marks  # and not a dead link's zero


def check(found: Mapping[str, Points], witnesses: Mapping[str, Points], rules: ValidityRules) -> dict[str, Checked]:
    """`witnesses` are needed only if some reading is zero."""
    dead_times = dead_link_times([Extremes(times, values, values) for times, values in witnesses.values()])
    impossible = rules.impossible({tag: Extremes(times, values, values) for tag, (times, values) in found.items()})
    checked = {}
    for tag, (times, stored) in found.items():
        is_dead_link = stored == DEAD_LINK_ZERO
        values = np.where(is_dead_link, 0, stored)
        if len(dead_times):
            is_dead_link |= (values == 0) & np.isin(times, dead_times)
        low, high = rules.range(tag)
        is_valid = ~(impossible[tag] | is_dead_link | np.isnan(values))
        checked[tag] = Checked(times, values, is_valid, ((values < low) | (values > high)) & ~is_dead_link)
    return checked


def summarise(readings: Checked) -> Minutes:
    """A minute that is all out of range keeps its figures, for `screen` to judge, so a wider range brings it back."""
    times, values, is_valid, is_out_of_range = readings
    ends = times + -times % MINUTE_US
    first = run_starts(ends)
    last = np.append(first[1:], len(times)) - 1
    is_withdrawn = np.isnan(values)
    is_kept = is_valid
    if not is_valid.all():
        has_valid = np.logical_or.reduceat(is_valid, first).repeat(last - first + 1)
        is_kept = is_valid | (is_out_of_range & ~has_valid)
    kept = np.where(is_kept, values, np.nan)
    invalid = np.where(is_kept, np.nan, values)
    durations = np.append(times[1:] - times[:-1], 0) * is_kept
    durations[last] = 0

    minutes = np.zeros(len(first), LAYOUT)
    minutes["time"] = ends[first]
    minutes["first_at"] = times[first]
    minutes["last_at"] = times[last]
    minutes["last"] = kept[last]
    minutes["valid_us"] = np.add.reduceat(durations, first)
    minutes["mean"] = np.add.reduceat(np.where(is_kept, values, 0) * durations, first) / minutes["valid_us"].clip(1)
    minutes["low"] = np.fmin.reduceat(kept, first)
    minutes["high"] = np.fmax.reduceat(kept, first)
    minutes["readings"] = np.add.reduceat(is_kept, first, dtype=np.int64)
    minutes["withdrawn"] = np.add.reduceat(is_withdrawn, first, dtype=np.int64)
    minutes["invalid"] = last - first + 1 - minutes["readings"] - minutes["withdrawn"]
    minutes["invalid_low"] = np.fmin.reduceat(invalid, first)
    minutes["invalid_high"] = np.fmax.reduceat(invalid, first)
    return minutes


def may_hide_dead_link(minutes: Minutes) -> Marks:
    return (minutes["unchecked"] > 0) & touches_zero(_extremes(minutes))


def screen(found: Mapping[str, Minutes], witnesses: Mapping[str, Minutes], rules: ValidityRules) -> None:
    """Make invalid, in place, each minute that an impossible reading went into.

    `witnesses` are needed only if some minute `may_hide_dead_link`.
    """
    dead_times = dead_link_times(list(map(_extremes, witnesses.values())))
    for tag, marks in rules.impossible({tag: _extremes(own) for tag, own in found.items()}).items():
        minutes = found[tag]
        if len(dead_times):
            is_dead_link = may_hide_dead_link(minutes) & np.isin(minutes["time"], dead_times)
            _reject(minutes, is_dead_link, 0, 0)
        if marks.any():
            low, high = rules.range(tag)
            # Where only one extreme is out of range, that one is the impossible value.
            too_low = minutes["low"] < low
            too_high = minutes["high"] > high
            lowest = np.where(too_high & ~too_low & (minutes["low"] <= high), minutes["high"], minutes["low"])
            highest = np.where(too_low & ~too_high & (minutes["high"] >= low), minutes["low"], minutes["high"])
            _reject(minutes, marks, lowest[marks], highest[marks])


def updated(stored: Minutes, fresh: Minutes, *, has_expired: bool) -> Minutes:
    """Stored minutes, with fresh ones in their place.

    Once raw readings have expired, a fresh minute has only those written since. It cannot replace one that had more,
    unless it withdraws a reading: that cannot be taken out of a mean, so the whole minute goes.
    """
    both = concatenated([fresh, stored])
    wins = np.append((fresh["withdrawn"] > 0) | (not has_expired), np.zeros(len(stored), bool))
    ranked = both.take(np.lexsort([-count(both), ~wins, both["time"]]))
    return ranked.take(run_starts(ranked["time"]))


def count(minutes: Minutes) -> NDArray[np.int64]:
    """Of all its readings, whether valid or not."""
    total: NDArray[np.int64] = minutes["readings"] + minutes["invalid"] + minutes["withdrawn"]
    return total


def _extremes(minutes: Minutes) -> Extremes:
    return Extremes(minutes["time"], minutes["low"], minutes["high"])


def _reject(
    minutes: Minutes, marks: Marks, low: NDArray[np.float64] | float, high: NDArray[np.float64] | float
) -> None:
    minutes["invalid"][marks] += minutes["readings"][marks]
    minutes["invalid_low"][marks] = np.fmin(minutes["invalid_low"][marks], low)
    minutes["invalid_high"][marks] = np.fmax(minutes["invalid_high"][marks], high)
    for name in "readings", "valid_us", "mean":
        minutes[name][marks] = 0
    for name in "last", "low", "high":
        minutes[name][marks] = np.nan
