"""Distinguishes a new charge of the same weight as the last from a value that was only stamped again.

Servers and historians stamp a steady value again when they restart, at every scan, or on a timer. A real charge takes
time to weigh and dump, and does not come by the clock unless the other charges do.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import remainder
from statistics import median
from typing import NamedTuple

# Only the stamps within this time are considered. After a longer pause, the same weight counts as the same charge.
MEMORY_S = 2 * 3600
_STAMPS_KEPT = 16
_QUICKEST_CHARGE_S = 45
_SCAN_S = 60
_TIMERS_S = (120, 180, 300, 600, 900, 1200, 1800, 3600, 7200)
_TIMER_ERROR_S = 1
_TIMER_EVIDENCE = 2  # gaps
_SLOWEST_USUAL_S = 1200
_RHYTHM_ERROR = 0.25


class StampedValue(NamedTuple):
    """A tag's value at a time in seconds. None marks a break: a bad value, or a restart."""

    time: float
    value: float | None


def add_stamp(stamps: list[StampedValue], stamp: StampedValue) -> None:
    """Remember a stamp and forget the oldest. Of a run of breaks or zeros only the first is needed."""
    if stamp.value or not stamps or stamps[-1].value != stamp.value:
        stamps[:] = [*stamps, stamp][-_STAMPS_KEPT:]


def is_new_charge(earlier: Sequence[StampedValue], time: float, value: float) -> bool:
    """Return whether a value is a new charge. `earlier` has the tag's stamps before this one, oldest first."""
    if _is_restored(earlier, time, value):
        return False
    good = [stamp for stamp in earlier if stamp.value is not None]
    if not good or good[-1].value != value:
        return True
    gap = time - good[-1].time
    if not value or gap > MEMORY_S or (_is_scan(gap) and not _ends_with_timer_stamp(earlier)):
        return False
    repeats = [(before, after) for before, after in _recent_pairs(earlier, time) if before.value == after.value]
    if sum(_is_scan(after.time - before.time) for before, after in repeats) > max(1, len(repeats) / 2):
        return False
    return not _is_timer_stamp(earlier, time, gap)


def _ends_with_timer_stamp(stamps: Sequence[StampedValue]) -> bool:
    """A timer knows nothing of the charges, so a real one may follow its stamp at once."""
    if len(stamps) < 2 or stamps[-1].value != stamps[-2].value:
        return False
    gap = stamps[-1].time - stamps[-2].time
    return gap <= MEMORY_S and not _is_scan(gap) and _is_timer_stamp(stamps[:-1], stamps[-1].time, gap)


def _is_timer_stamp(earlier: Sequence[StampedValue], time: float, gap: float) -> bool:
    """Return whether a timer explains a repeated value better than the rhythm of the charges does."""
    times = sorted(stamp.time for stamp in earlier if 0 < time - stamp.time <= MEMORY_S)
    if not times:
        return False
    period = next((timer for timer in _TIMERS_S if _is_periodic(times, time, timer)), None)
    if period and time - times[0] >= 2 * period and not _all_on_period(times, time, period):
        return True
    if not (period or any(_follows_silence(times, time, timer) for timer in _TIMERS_S)):
        return False
    pairs = _recent_pairs(earlier, time)
    if _has_restarting_timer(pairs, gap):
        return True
    changes = [after.time - before.time for before, after in pairs if before.value not in (None, after.value)]
    if not changes:
        return gap > _SLOWEST_USUAL_S
    return abs(gap - median(changes)) > _RHYTHM_ERROR * median(changes)


def _has_restarting_timer(pairs: Sequence[tuple[StampedValue, StampedValue]], gap: float) -> bool:
    """Return whether exactly this gap has come often, among shorter ones, and never with a new weight."""
    shorter = sum(after.time - before.time < gap - _TIMER_ERROR_S for before, after in pairs)
    equal = [(before, after) for before, after in pairs if abs(after.time - before.time - gap) <= _TIMER_ERROR_S]
    return min(shorter, len(equal)) >= _TIMER_EVIDENCE and all(before.value == after.value for before, after in equal)


def _recent_pairs(stamps: Sequence[StampedValue], time: float) -> list[tuple[StampedValue, StampedValue]]:
    return [(before, after) for before, after in pairwise(stamps) if time - before.time <= MEMORY_S and after.value]


def _is_restored(earlier: Sequence[StampedValue], time: float, value: float) -> bool:
    """Return whether this is the weight from before a break coming back, at once or after a moment at zero."""
    zeros: list[float] = []
    has_break = False
    for stamp in reversed(earlier):
        if stamp.value is None:
            has_break = True
        elif stamp.value:
            return has_break and stamp.value == value and all(time - zero < _QUICKEST_CHARGE_S for zero in zeros)
        else:
            zeros.append(stamp.time)
    return False


def _is_scan(gap: float) -> bool:
    return gap < _QUICKEST_CHARGE_S or abs(gap - _SCAN_S) <= _TIMER_ERROR_S


def _follows_silence(times: Sequence[float], time: float, timer: float) -> bool:
    """Return whether a timer that restarts at every stamp explains this one. No gap can then be longer than it."""
    longest = max(after - before for before, after in pairwise([*times, time]))
    return timer - _TIMER_ERROR_S <= time - times[-1] and longest <= timer + _TIMER_ERROR_S


def _is_periodic(times: Sequence[float], time: float, timer: float) -> bool:
    """Return whether a free-running timer explains this stamp. It would have made one in every earlier period."""
    periods = int((time - times[0] + _TIMER_ERROR_S) // timer)
    if not periods:
        return time % timer <= _TIMER_ERROR_S
    due = (time - number * timer for number in range(1, periods + 1))
    return all(any(abs(stamp - one) <= _TIMER_ERROR_S for stamp in times) for one in due)


def _all_on_period(times: Sequence[float], time: float, timer: float) -> bool:
    """Return whether no stamp lies between the periods, so that the charges themselves may keep this rhythm."""
    return all(abs(remainder(time - stamp, timer)) <= _TIMER_ERROR_S for stamp in times)
