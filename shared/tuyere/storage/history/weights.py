"""How long a reading stands for when the next is more than a minute away.

A tag that is sent at regular times stands for one interval, and the rest is a gap. One that is sent when it changes is
held, but only while its furnace sends anything at all.
"""

from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuyere.durations import HOUR, MINUTE
from tuyere.storage.history import buckets, minutes
from tuyere.storage.history.buckets import MINUTE_US, SECOND_US, Buckets, step_ends
from tuyere.storage.history.minutes import FlaggedReadings, Minutes
from tuyere.storage.history.tag_groups import TagNumbers
from tuyere.storage.history.validity import Mask

# Longer than a shift, and than the 8 h after which historians usually store a steady value again.
LONGEST_HOLD = 12 * HOUR
# A weight depends on no reading outside these, so it is the same whatever span is read.
LOOK_BACK = 2 * LONGEST_HOLD
LOOK_AHEAD = 3 * HOUR
# A tag's rhythm is estimated from this many earlier minutes that have readings.
RHYTHM_MINUTES = 8
_MIN_RHYTHM_MINUTES = 3
_JITTER = 0.15
_REGULAR_SHARE = 0.75
# A silence is bridged if it is this short, or for a furnace that sends seldom, no more than so many intervals.
_SHORT_SILENCE = 10 * MINUTE
_INTERVALS_BRIDGED = 5
# A value is held for at most this many times its tag's longest recent interval.
_INTERVALS_HELD = 100

Times = NDArray[np.int64]
Durations = NDArray[np.float64]


class _RecentIntervals(NamedTuple):
    usual: Durations
    longest: Durations
    known: NDArray[np.intp]
    is_regular: Mask


class Weights(NamedTuple):
    """The microseconds that each minute's last reading stands for, and a bucket for each minute in which it is held."""

    last_us: Durations
    held: Buckets
    held_from: NDArray[np.intp]  # the minute that each of those comes from


def weigh(tag_minutes: Minutes, numbers: TagNumbers, was_sending: Callable[[Times], Mask]) -> Weights:
    """Weigh the minutes of a group of tags."""
    first_at = tag_minutes["first_at"]
    last_at = tag_minutes["last_at"]
    counts = minutes.count_readings(tag_minutes)
    has_next = np.append(numbers[1:] == numbers[:-1], False)
    next_at = np.where(has_next, np.append(first_at[1:], 0), np.inf)
    last_us = next_at - last_at
    before_gaps = (last_us > MINUTE_US).nonzero()[0]

    # A gap that matches the tag's rhythm, before or after it, is covered by the reading before it.
    intervals = (next_at - first_at) / counts
    rhythm = _recent_intervals(first_at, intervals, before_gaps, numbers.searchsorted(numbers[before_gaps]))
    start = last_at[before_gaps]
    gap = np.where(last_us[before_gaps] <= _us(LOOK_AHEAD), last_us[before_gaps], np.inf)
    following = before_gaps + has_next[before_gaps]
    next_interval = np.where(next_at[following] - start <= _us(LOOK_AHEAD), intervals[following], np.nan)
    is_usual = _is_close(gap, rhythm.usual) | _is_close(gap, next_interval)
    is_usual |= rhythm.is_regular & (gap <= np.minimum(_INTERVALS_BRIDGED * rhythm.usual, _us(_SHORT_SILENCE)))

    # Of any other gap, that reading covers one interval.
    inner = (start - first_at[before_gaps]) / np.where(counts[before_gaps] > 1, counts[before_gaps] - 1, np.nan)
    one_interval = np.where(rhythm.is_regular, rhythm.usual, np.fmin(np.fmin(inner, rhythm.usual), MINUTE_US))
    last_us[before_gaps] = np.where(is_usual, gap, np.minimum(gap, one_interval))

    # A tag without a regular rhythm is sent when it changes, so its value is held.
    is_held = ~(is_usual | rhythm.is_regular | np.isnan(tag_minutes["last"][before_gaps]))
    if not is_held.any():
        return Weights(last_us, np.empty(0, buckets.LAYOUT), np.empty(0, np.intp))
    longest = np.where(rhythm.known < RHYTHM_MINUTES, np.inf, _INTERVALS_HELD * rhythm.longest)
    until = np.minimum(next_at[before_gaps], start + np.minimum(longest, _us(LONGEST_HOLD)))
    return _hold_values(tag_minutes, last_us, before_gaps[is_held], until[is_held], was_sending)


def _hold_values(
    tag_minutes: Minutes,
    last_us: Durations,
    held: NDArray[np.intp],
    until: Durations,
    was_sending: Callable[[Times], Mask],
) -> Weights:
    """Repeat the last reading of each `held` minute once a minute, up to `until`, while the furnace is sending."""
    repeats = np.ceil((until - tag_minutes["last_at"][held]) / MINUTE_US).astype(np.intp) - 1
    source = held.repeat(repeats)
    number = np.arange(1, len(source) + 1) - (repeats.cumsum() - repeats).repeat(repeats)
    times = tag_minutes["last_at"][source] + number * MINUTE_US
    durations = np.minimum(until.repeat(repeats) - times, MINUTE_US)
    is_kept = was_sending(times)
    last_us[source[is_kept & (number == 1)]] = MINUTE_US
    repeated = buckets.from_values(times[is_kept], tag_minutes["last"][source[is_kept]], durations[is_kept] / SECOND_US)
    repeated["readings"] = 0
    return Weights(last_us, repeated, source[is_kept])


def minute_buckets(tag_minutes: Minutes, last_us: Durations) -> Buckets:
    has_last = ~np.isnan(tag_minutes["last"])
    weights = tag_minutes["valid_us"] + np.where(has_last, last_us, 0)
    sums = tag_minutes["mean"] * tag_minutes["valid_us"] + np.where(has_last, tag_minutes["last"] * last_us, 0)
    found = np.empty(len(tag_minutes), buckets.LAYOUT)
    found["weight"] = weights / SECOND_US
    found["mean"] = sums / np.where(weights > 0, weights, np.nan)
    for name in "time", "low", "high", "readings", "invalid", "invalid_low", "invalid_high":
        found[name] = tag_minutes[name]
    return found


def reading_buckets(
    readings: FlaggedReadings, minute: NDArray[np.intp], tag_minutes: Minutes, last_us: Durations
) -> Buckets:
    """Make a bucket for each reading, given the index of its `minute`. Together they give that minute's figures."""
    times, values, is_valid, _ = readings
    durations = np.where(times == tag_minutes["last_at"][minute], last_us[minute], np.append(times[1:] - times[:-1], 0))
    return buckets.from_values(times, values, durations / SECOND_US, is_valid & (tag_minutes["readings"][minute] > 0))


def sending_test(sent: Times) -> Callable[[Times], Mask]:
    """Return a test of whether a furnace was sending. `sent` has the end of each minute in which it sent anything."""
    gaps = np.append(np.diff(sent), np.inf)
    is_bridged = gaps <= _us(_SHORT_SILENCE)
    long = (~is_bridged).nonzero()[0]
    rhythm = _recent_intervals(sent, gaps, long, np.zeros_like(long))
    longest = np.where(rhythm.known < _MIN_RHYTHM_MINUTES, np.inf, _INTERVALS_BRIDGED * rhythm.usual)
    is_bridged[long] = gaps[long] <= np.minimum(longest, _us(LOOK_AHEAD))
    return lambda times: is_bridged[sent.searchsorted(times) - 1] | np.isin(step_ends(times, MINUTE_US), sent)


def _recent_intervals(
    times: Times, intervals: Durations, positions: NDArray[np.intp], earliest: NDArray[np.intp]
) -> _RecentIntervals:
    """Describe the intervals that come before each of the positions, back to its `earliest` at most."""
    earlier = positions[:, None] - np.arange(1, RHYTHM_MINUTES + 1)
    is_known = earlier >= earliest[:, None]
    earlier *= is_known
    is_known &= times[positions, None] - times[earlier] <= _us(LONGEST_HOLD)
    ranked = np.sort(np.where(is_known, intervals[earlier], np.nan), axis=1)
    known = is_known.sum(axis=1)
    rows = np.arange(len(positions))
    usual = ranked[rows, (known - 1) // 2]
    steady = _is_close(ranked, usual[:, None]).sum(axis=1)
    is_regular = (known >= _MIN_RHYTHM_MINUTES) & (steady >= _REGULAR_SHARE * known)
    return _RecentIntervals(usual, ranked[rows, known - 1], known, is_regular)


def _is_close(durations: Durations, usual: Durations) -> Mask:
    return np.abs(durations - usual) <= _JITTER * usual


def _us(duration: timedelta) -> int:
    return duration // timedelta.resolution
