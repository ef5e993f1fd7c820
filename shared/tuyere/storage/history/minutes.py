"""A tag's readings summed up by the minute. Rollups store these, and every mean is made from them.

A reading stands for the time until the next. A minute depends on nothing outside it, so the time that its last reading
stands for is left out here. `weights` adds it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuyere.storage.history.buckets import MINUTE_US, concatenate, run_starts, step_ends
from tuyere.storage.history.tag_groups import TagNumbers, group_tags, number_rows, split_rows
from tuyere.storage.history.validity import Extremes, Mask, ValidityRules, dead_link_times, touches_zero
from tuyere.storage.series import Points

# A dead link's zeros are stored as this, since the message that showed them to be that is not kept.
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


class FlaggedReadings(NamedTuple):
    """A tag's readings, with the validity of each."""

    times: NDArray[np.int64]
    values: NDArray[np.float64]
    is_valid: Mask
    is_out_of_range: Mask  # and not a dead link's zero


def check_readings(
    found: Mapping[str, Points], link_checks: Mapping[str, Points], rules: ValidityRules
) -> dict[str, FlaggedReadings]:
    """Find the valid readings. `link_checks` are needed only if some reading is zero."""
    dead_times = dead_link_times([Extremes(times, values, values) for times, values in link_checks.values()])
    impossible = rules.find_impossible({tag: Extremes(times, values, values) for tag, (times, values) in found.items()})
    checked = {}
    for tag, (times, stored) in found.items():
        is_dead_link = stored == DEAD_LINK_ZERO
        values = np.where(is_dead_link, 0, stored)
        if len(dead_times):
            is_dead_link |= (values == 0) & np.isin(times, dead_times)
        low, high = rules.range(tag)
        is_valid = ~(impossible[tag] | is_dead_link | np.isnan(values))
        checked[tag] = FlaggedReadings(times, values, is_valid, ((values < low) | (values > high)) & ~is_dead_link)
    return checked


def summarise(by_tag: Mapping[str, FlaggedReadings]) -> dict[str, Minutes]:
    """Sum up each tag's readings by the minute.

    A minute that is all out of range keeps its figures, so that a wider range brings it back.
    `invalidate_impossible` leaves it out when it is read.
    """
    sizes = {tag: len(readings.times) for tag, readings in by_tag.items()}
    found: dict[str, Minutes] = {}
    for group in group_tags(sizes):
        readings = join_readings([by_tag[tag] for tag in group])
        found |= split_rows(*_summarise_group(readings, number_rows(sizes, group)), group)
    return found


def join_readings(parts: Sequence[FlaggedReadings]) -> FlaggedReadings:
    return parts[0] if len(parts) == 1 else FlaggedReadings._make(map(np.concatenate, zip(*parts, strict=True)))


def _summarise_group(readings: FlaggedReadings, numbers: TagNumbers) -> tuple[Minutes, TagNumbers]:
    times, values, is_valid, is_out_of_range = readings
    ends = step_ends(times, MINUTE_US)
    first = run_starts(numbers, ends)
    last = np.append(first[1:], len(times)) - 1
    is_kept = is_valid
    if not is_valid.all():
        has_valid = np.logical_or.reduceat(is_valid, first).repeat(last - first + 1)
        is_kept = is_valid | (is_out_of_range & ~has_valid)
    kept = np.where(is_kept, values, np.nan)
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
    left_out = (~is_kept).nonzero()[0]
    _count_flaws(minutes, first.searchsorted(left_out, "right") - 1, values[left_out])
    minutes["readings"] = last - first + 1 - minutes["invalid"] - minutes["withdrawn"]
    return minutes, numbers[first]


def _count_flaws(minutes: Minutes, index: NDArray[np.intp], values: NDArray[np.float64]) -> None:
    """Note, in place, the readings that are withdrawn or invalid. `index` has the minute of each."""
    minutes["invalid_low"] = np.nan
    minutes["invalid_high"] = np.nan
    first = run_starts(index)
    flawed = index[first]
    minutes["withdrawn"][flawed] = np.add.reduceat(np.isnan(values), first, dtype=np.int64)
    minutes["invalid"][flawed] = np.add.reduceat(~np.isnan(values), first, dtype=np.int64)
    minutes["invalid_low"][flawed] = np.fmin.reduceat(values, first)
    minutes["invalid_high"][flawed] = np.fmax.reduceat(values, first)


def may_hide_dead_link(minutes: Minutes) -> Mask:
    return (minutes["unchecked"] > 0) & touches_zero(_extremes(minutes))


def invalidate_impossible(
    found: Mapping[str, Minutes], link_checks: Mapping[str, Minutes], rules: ValidityRules
) -> None:
    """Make invalid, in place, each minute that an impossible reading went into.

    `link_checks` are needed only if some minute `may_hide_dead_link`.
    """
    dead_times = dead_link_times(list(map(_extremes, link_checks.values())))
    for tag, mask in rules.find_impossible({tag: _extremes(rows) for tag, rows in found.items()}).items():
        minutes = found[tag]
        if len(dead_times):
            is_dead_link = may_hide_dead_link(minutes) & np.isin(minutes["time"], dead_times)
            _invalidate(minutes, is_dead_link, 0, 0)
        if mask.any():
            low, high = rules.range(tag)
            # Where only one extreme is out of range, that one is the impossible value.
            too_low = minutes["low"] < low
            too_high = minutes["high"] > high
            lowest = np.where(too_high & ~too_low & (minutes["low"] <= high), minutes["high"], minutes["low"])
            highest = np.where(too_low & ~too_high & (minutes["high"] >= low), minutes["low"], minutes["high"])
            _invalidate(minutes, mask, lowest[mask], highest[mask])


def merge_fresh(stored: Minutes, fresh: Minutes, *, has_expired: bool) -> Minutes:
    """Return stored minutes with fresh ones in their place.

    Once raw readings have expired, a fresh minute has only those written since. It cannot replace one that had more,
    unless it withdraws a reading: that cannot be taken out of a mean, so the whole minute goes.
    """
    if not (len(stored) and len(fresh)):
        return stored if len(stored) else fresh
    first, last = stored["time"].searchsorted([fresh["time"][0], fresh["time"][-1] + 1])
    if first == last:
        return concatenate([stored[:first], fresh, stored[last:]])
    both = concatenate([fresh, stored[first:last]])
    wins = np.append((fresh["withdrawn"] > 0) | (not has_expired), np.zeros(last - first, bool))
    ranked = both.take(np.lexsort([-count_readings(both), ~wins, both["time"]]))
    return concatenate([stored[:first], ranked.take(run_starts(ranked["time"])), stored[last:]])


def count_readings(minutes: Minutes) -> NDArray[np.int64]:
    """Count each minute's readings, whether valid or not."""
    total: NDArray[np.int64] = minutes["readings"] + minutes["invalid"] + minutes["withdrawn"]
    return total


def _extremes(minutes: Minutes) -> Extremes:
    return Extremes(minutes["time"], minutes["low"], minutes["high"])


def _invalidate(
    minutes: Minutes, mask: Mask, low: NDArray[np.float64] | float, high: NDArray[np.float64] | float
) -> None:
    minutes["invalid"][mask] += minutes["readings"][mask]
    minutes["invalid_low"][mask] = np.fmin(minutes["invalid_low"][mask], low)
    minutes["invalid_high"][mask] = np.fmax(minutes["invalid_high"][mask], high)
    for name in "readings", "valid_us", "mean":
        minutes[name][mask] = 0
    for name in "last", "low", "high":
        minutes[name][mask] = np.nan
