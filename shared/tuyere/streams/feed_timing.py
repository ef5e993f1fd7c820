"""Learns a feed's delay, rhythm and clock error from when its readings arrive. Times are Unix seconds."""

from bisect import bisect_left
from copy import copy
from dataclasses import dataclass, field
from typing import Annotated, Self

from pydantic import Field

from tuyere.messages.schemas import LONGEST_DELAY, MAX_CLOCK_SKEW
from tuyere.plant.freshness import longest_silence_s

LONGEST_DELAY_S = LONGEST_DELAY.total_seconds()
DELIVERIES_KEPT = 12
STAMPS_KEPT_S = (LONGEST_DELAY + MAX_CLOCK_SKEW).total_seconds()
# Readings that arrive within this time of the first are one delivery.
DELIVERY_S = 5
# So are readings that come at over twice the speed of their time stamps, in parts up to this far apart.
UPLOAD_PAUSE_S = 30
# A clock error under this is left alone, and so is a change in one.
CLOCK_TOLERANCE_S = 5
# A step between time stamps that is this many times the one before has skipped a reading.
GAP_RATIO = 1.75
# The count of gaps fades by this factor with each reading. A regular feed has had about one lately, at most.
GAP_FADING = 0.995
MOST_GAPS = 1.5
FEWEST_READINGS = 5
SLOW_SPACING_S = 60
STAMP_JITTER_S = 5


@dataclass(slots=True)
class Delivery:
    """Readings that arrived together, after a pause. An age is a reading's arrival time minus its timestamp."""

    pause_s: float
    oldest_age_s: float
    newest_age_s: float
    out_of_order: bool = False
    follows_outage: bool = False


@dataclass(slots=True)
class FeedTiming:
    """The timing of some tags that arrive together.

    Each figure leaves out the most extreme recent delivery, so that one outage or wrong timestamp has no effect.
    A slow clock looks the same as a delay, and counts as one.
    """

    tags: frozenset[str]
    deliveries: list[Delivery] = field(default_factory=list)
    delivery_began_at: float = 0
    upload_lead_s: float = 0  # how long the delivery may now pause
    heard_at: float = 0  # when its newest reading arrived
    newest: float = 0  # the newest timestamp; by the feed's own clock, like the next five
    newest_before_delivery: float = 0
    recent_times: Annotated[list[float], Field(exclude=True)] = field(default_factory=list)  # sorted; too many to save
    forgotten_to: Annotated[float, Field(exclude=True)] = 0
    previous: float = 0
    gapless_since: float = 0
    spacings_s: tuple[float, float] = (0, 0)
    readings: int = 0  # evenly spaced ones in a row, until there have been enough
    gaps: float = 0
    ahead_s: float = 0  # how fast its clock is

    def __post_init__(self) -> None:
        """After a restart, treat earlier readings as repeats, because `recent_times` was not saved."""
        self.forgotten_to = self.newest

    @property
    def delay_s(self) -> float:
        """The usual age of a delivery's newest reading."""
        return self._usual_age_s([each.newest_age_s for each in self._usual_deliveries()])

    @property
    def lag_s(self) -> float:
        """The usual age of a delivery's oldest reading: how long it takes to be sure of having them all."""
        return self._usual_age_s([each.oldest_age_s for each in self._usual_deliveries()])

    @property
    def has_rhythm(self) -> bool:
        """One delivery shows none."""
        return len(self.deliveries) > 1

    @property
    def rhythm_s(self) -> float:
        """The usual time between deliveries. At first, only the span of a delivery shows it."""
        if len(self.deliveries) == 1:
            return min(self.lag_s - self.delay_s, LONGEST_DELAY_S) + self.spacing_s
        return _second_largest([each.pause_s for each in self.deliveries])

    @property
    def spacing_s(self) -> float:
        return min(self.spacings_s)

    @property
    def reached(self) -> float:
        """The true time of its newest reading."""
        return self.newest - self.ahead_s

    @property
    def next_at(self) -> float:
        """The earliest true time that its next reading is likely to have."""
        return self.reached + self.spacing_s - min(self.spacing_s / 2, STAMP_JITTER_S)

    @property
    def horizon(self) -> float:
        """No reading is expected before this time, so a window need not wait for a slow feed's next one."""
        is_slow_and_live = self.spacing_s >= SLOW_SPACING_S and self.heard_at - self.reached <= LONGEST_DELAY_S
        return self.next_at if is_slow_and_live and self.gaps < MOST_GAPS else self.reached

    @property
    def is_regular(self) -> bool:
        """Whether it sends evenly spaced readings. If it sends only changes, its silence means nothing."""
        return self.readings >= FEWEST_READINGS and self.gaps < MOST_GAPS

    @property
    def is_out_of_order(self) -> bool:
        return _second_largest([each.out_of_order for each in self.deliveries]) > 0

    def observe(self, time: float, arrived_at: float, *, follows_outage: bool = False) -> bool:
        """Record a reading's arrival. Return False if it repeats or corrects an earlier one."""
        age_s = arrived_at - time
        is_recent = age_s <= LONGEST_DELAY_S
        if is_recent and self.previous < time < self.newest and self._is_overdue(arrived_at):
            self._reset_clock(time)
        self.previous = time
        if self.recent_times and self.recent_times[0] < time - 2 * STAMPS_KEPT_S:
            del self.recent_times[: bisect_left(self.recent_times, time - STAMPS_KEPT_S)]

        if time > self.newest or not self.deliveries:
            self._update_deliveries(time, arrived_at, follows_outage=follows_outage)
            self.recent_times.append(time)
            self._update_spacing(time)
            self.newest = time
            self.heard_at = arrived_at
            self._update_clock_error()
            return True
        is_new = time < self.gapless_since or time > self.newest_before_delivery
        if not (is_new and is_recent):
            return is_new
        if not self._remember_time(time):
            return False
        delivery = self.deliveries[-1]
        delivery.oldest_age_s = max(delivery.oldest_age_s, age_s)
        delivery.out_of_order = True
        return True

    def _usual_deliveries(self) -> list[Delivery]:
        """Leave out deliveries after an outage, which a tag that seldom changes would keep for days."""
        if self.is_regular:
            return self.deliveries
        return [each for each in self.deliveries if not each.follows_outage] or self.deliveries

    def _usual_age_s(self, ages_s: list[float]) -> float:
        if len(ages_s) == 2 and not self.is_regular:
            return max(0, min(ages_s) + self.ahead_s)
        longest_s = LONGEST_DELAY_S - self.ahead_s
        if ages_s and max(ages_s) > longest_s >= min(ages_s[-2:]):  # the older readings were a backlog
            ages_s = [age_s for age_s in ages_s if age_s <= longest_s]
        return max(0, _second_largest(ages_s) + self.ahead_s)

    def _remember_time(self, time: float) -> bool:
        """Remember a timestamp. Return False if it has come before."""
        times = self.recent_times
        index = bisect_left(times, time)
        if time <= self.forgotten_to or (index < len(times) and times[index] == time):
            return False
        times.insert(index, time)
        return True

    def _is_overdue(self, now: float) -> bool:
        return self.is_regular and now - self.heard_at > longest_silence_s(self.rhythm_s) and not self.is_out_of_order

    def _reset_clock(self, time: float) -> None:
        """Start learning again, because the feed's clock has been set back to `time`."""
        self.deliveries = []
        self.recent_times = []
        self.forgotten_to = 0
        self.newest = time - self.spacing_s
        self.gapless_since = time

    def _update_deliveries(self, time: float, arrived_at: float, *, follows_outage: bool) -> None:
        age_s = arrived_at - time
        pause_s = max(0, arrived_at - self.heard_at) if self.deliveries else 0
        lead_s = self.upload_lead_s + min((time - self.newest) / 2, DELIVERY_S) - pause_s
        if self.deliveries and (lead_s > 0 or self.upload_lead_s):
            self.upload_lead_s = min(max(lead_s, 0), UPLOAD_PAUSE_S)
        if self.deliveries and (lead_s > 0 or abs(arrived_at - self.delivery_began_at) < DELIVERY_S):
            delivery = self.deliveries[-1]
            delivery.pause_s = max(delivery.pause_s, pause_s)
            delivery.oldest_age_s = max(delivery.oldest_age_s, age_s)
            delivery.newest_age_s = min(delivery.newest_age_s, age_s)
        else:
            delivery = Delivery(pause_s, age_s, age_s, follows_outage=follows_outage)
            self.deliveries = [*self.deliveries[1 - DELIVERIES_KEPT :], delivery]
            self.newest_before_delivery = self.newest
            self.delivery_began_at = arrived_at

    def _update_spacing(self, time: float) -> None:
        spacing_s = time - self.newest if self.readings else 0
        is_gap = spacing_s > GAP_RATIO * self.spacings_s[1] > 0
        if is_gap or self.readings < 2:
            self.gapless_since = time
        self.gaps = GAP_FADING * self.gaps + is_gap
        self.spacings_s = self.spacings_s[1] or spacing_s, spacing_s
        if self.readings < FEWEST_READINGS:
            is_uneven = max(self.spacings_s) > GAP_RATIO * self.spacing_s
            self.readings = 2 if is_uneven else self.readings + 1

    def _update_clock_error(self) -> None:
        if not self.ahead_s and self.deliveries[-1].newest_age_s > -CLOCK_TOLERANCE_S:
            return
        ahead_s = max(0, _second_largest([-each.newest_age_s for each in self.deliveries]))
        if ahead_s > self.ahead_s + CLOCK_TOLERANCE_S:
            del self.deliveries[:-2]  # the earlier ages were by another clock
        if abs(ahead_s - self.ahead_s) > CLOCK_TOLERANCE_S:
            self.ahead_s = round(ahead_s)

    def split_copy(self) -> Self:
        """Return a copy, for some tags that no longer arrive with the others."""
        other = copy(self)
        other.deliveries = list(map(copy, self.deliveries))
        other.recent_times = self.recent_times.copy()
        return other


def _second_largest(values: list[float]) -> float:
    """Return the second largest value, or the largest if there are fewer than three."""
    return sorted(values)[-2] if len(values) > 2 else max(values, default=0)
