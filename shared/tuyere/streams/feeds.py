"""Groups a furnace's tags into feeds, and decides which feeds the watermark waits for. Times are Unix seconds."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property, lru_cache
from math import ceil, inf
from typing import NamedTuple

from pydantic import BaseModel

from tuyere.durations import DAY
from tuyere.plant.freshness import longest_silence_s
from tuyere.plant.tags import known_tag
from tuyere.streams.feed_timing import LONGEST_DELAY_S, MOST_GAPS, FeedTiming

# How long an important feed may be unexpectedly silent and still be waited for.
GRACE_PERIOD_S = 150
# After an outage, the time that every feed has to begin sending what it kept.
CATCH_UP_S = 20
# A minor feed is waited for if it is no more than this behind the blast's. Shifts are multiples of it.
MINOR_LAG_S = 10
# A feed that sends only changes is no longer waited for after this long a silence.
LONGEST_STEADY_S = 3600
# A furnace is taken to send only changes if this many of its feeds, and this share, are unevenly spaced.
FEWEST_UNEVEN = 2
UNEVEN_SHARE = 0.25
FORGET_AFTER_S = (7 * DAY).total_seconds()
MAX_TAGS_FOLLOWED = 5000


class Importance(IntEnum):
    """How much the rules for a hang or a slip need a tag."""

    MINOR = 0
    SUPPORTING = 1
    ESSENTIAL = 2


_ESSENTIAL = ("blast_volume", "blast_pressure", "top_pressure")
_SUPPORTING = ("pressure_drop", "cold_blast_pressure", "permeability", "oxygen_flow", "stockline", "top_temperature")


@lru_cache(MAX_TAGS_FOLLOWED)
def tag_importance(tag: str) -> Importance:
    """
    >>> [tag_importance(tag).name for tag in ("blast_pressure", "stockline_2", "top_co", "stockline_motor")]
    ['ESSENTIAL', 'SUPPORTING', 'MINOR', 'MINOR']
    """
    if tag in _ESSENTIAL:
        return Importance.ESSENTIAL
    is_supporting = known_tag(tag) and any(part in tag for part in _SUPPORTING)
    return Importance.SUPPORTING if is_supporting else Importance.MINOR


class FeedPolicy(NamedTuple):
    """How a feed is handled. If it is too slow to wait for, its readings count `deferred_s` after their time.

    A feed that `may_be_steady` has come evenly so far, but is probably sent only on change.
    """

    feed: FeedTiming
    importance: Importance
    lag_s: float
    is_awaited: bool
    deferred_s: float = 0
    may_be_steady: bool = False

    @property
    def holds_clock(self) -> bool:
        """Whether the watermark waits for its next reading, even if that comes later than usual."""
        is_due = self.feed.is_regular and not self.may_be_steady
        return is_due and self.is_awaited and self.importance is not Importance.MINOR and not self.deferred_s

    @property
    def shift_s(self) -> float:
        return self.deferred_s - self.feed.ahead_s


class FeedTracker(BaseModel):
    """A furnace's feeds. Messages name no producer, so a feed is a set of tags that have lately arrived together."""

    feeds: list[FeedTiming] = []
    first_heard_at: float = 0
    heard_at: float = 0
    silent_since: float = 0  # the last arrival before the latest silence of all feeds
    resumed_at: float = 0  # the first arrival after it
    held_until: float = 0  # the watermark does not move before this

    @property
    def newest_time(self) -> float:
        """The true time of the newest reading."""
        return max([feed.reached for feed in self.feeds] or [0])

    def tags_sent(self, with_value: frozenset[str], withdrawn: Sequence[str]) -> frozenset[str]:
        """Return the tags that a message reports on. A null among another feed's tags is only a placeholder."""
        if not withdrawn:
            return with_value
        by_tag = self._by_tag
        known = [tag for tag in withdrawn if tag in by_tag]
        return with_value | {tag for tag in known if not (with_value and by_tag[tag].tags.isdisjoint(with_value))}

    def observe(self, tags: frozenset[str], time: float, arrived_at: float) -> bool:
        """Record the arrival of a reading of some tags. Return whether it is new for any of them."""
        if not self.feeds or self._ends_silence(arrived_at):
            wait_s = CATCH_UP_S if self.feeds else min(arrived_at - time, CATCH_UP_S)
            self.first_heard_at = self.first_heard_at or arrived_at
            self.silent_since = self.heard_at
            self.resumed_at = arrived_at
            self.held_until = arrived_at + wait_s
        self.heard_at = arrived_at
        feeds = self._split_feeds(tags)
        follows_outage = self.silent_since > 0 and arrived_at - self.resumed_at < GRACE_PERIOD_S
        are_new = [feed.observe(time, arrived_at, follows_outage=follows_outage) for feed in feeds]
        if len(feeds) > 1:
            self._merge(feeds)
        return any(are_new)

    def forget_old(self) -> None:
        """Drop the feeds that the plant no longer has."""
        for feed in [feed for feed in self.feeds if self.heard_at - feed.heard_at > FORGET_AFTER_S]:
            self._remove(feed)

    def policies(self) -> list[FeedPolicy]:
        policies = [FeedPolicy(feed, _feed_importance(feed), feed.lag_s, self._is_alive(feed)) for feed in self.feeds]
        alive = [each for each in policies if each.is_awaited]
        lag_s = _reference_lag_s([each for each in alive if each.lag_s <= LONGEST_DELAY_S])
        newest_time = self.newest_time
        policies = [_limit_wait(each, lag_s, newest_time) for each in policies]
        # Among tags that are sent on change, one that keeps changing for a while looks regular.
        uneven = len([each for each in alive if each.feed.gaps >= MOST_GAPS])
        if uneven < max(FEWEST_UNEVEN, UNEVEN_SHARE * len(alive)):
            return policies
        return [each._replace(may_be_steady=len(each.feed.tags) == 1) for each in policies]

    def watermark(self, policies: Sequence[FeedPolicy], now: float) -> float:
        """Return the time up to which every awaited feed has sent all that it will."""
        if now < self.held_until or self._awaits_first_blast(now):
            return 0
        watermark = min([now, *[self._feed_watermark(each, now) for each in policies]])
        newest_time = self.newest_time
        return watermark if watermark <= newest_time else min(watermark, max(newest_time, _horizon(policies)))

    def _awaits_first_blast(self, now: float) -> bool:
        """At the very start, a furnace's blast may come later than its other tags."""
        if now >= self.first_heard_at + GRACE_PERIOD_S:
            return False
        return self._by_tag.keys().isdisjoint(_ESSENTIAL) and any(map(known_tag, self._by_tag))

    def _feed_watermark(self, policy: FeedPolicy, now: float) -> float:
        feed = policy.feed
        if self._is_catching_up(feed, now):
            return feed.reached + policy.deferred_s
        if not policy.is_awaited:
            return inf
        by_age = now - policy.lag_s
        if feed.is_out_of_order:
            return by_age + policy.deferred_s
        if policy.holds_clock:
            by_age = min(by_age, feed.next_at)
        return max(feed.reached, by_age) + policy.deferred_s

    def _is_catching_up(self, feed: FeedTiming, now: float) -> bool:
        if now - self.resumed_at >= GRACE_PERIOD_S:
            return False
        is_sending = self.resumed_at <= feed.heard_at and now - feed.heard_at < CATCH_UP_S
        age_s = feed.heard_at - feed.reached
        return is_sending and age_s > CATCH_UP_S and age_s > min(feed.delay_s, LONGEST_DELAY_S) + CATCH_UP_S

    def _is_alive(self, feed: FeedTiming) -> bool:
        """A feed's silence counts only while other feeds were arriving."""
        if feed.heard_at + GRACE_PERIOD_S >= max(self.heard_at, self.silent_since):
            return True
        grace_period_s = GRACE_PERIOD_S if feed.is_regular else LONGEST_STEADY_S
        last_pause_s = min(feed.deliveries[-1].pause_s, LONGEST_DELAY_S)  # it may have begun to send batches
        expected_at = feed.heard_at + max(feed.rhythm_s, last_pause_s)
        was_alive = expected_at + grace_period_s >= self.silent_since
        return was_alive and self.heard_at <= max(expected_at, self.resumed_at) + grace_period_s

    def _ends_silence(self, arrived_at: float) -> bool:
        silence_s = arrived_at - self.heard_at
        if silence_s <= longest_silence_s(None):
            return False
        alive = [feed for feed in self.feeds if self._is_alive(feed)]
        rhythmic = [feed for feed in alive if feed.has_rhythm] or alive
        rhythm_s = min((feed.rhythm_s for feed in rhythmic), default=0)
        return silence_s > longest_silence_s(rhythm_s)

    @cached_property
    def _by_tag(self) -> dict[str, FeedTiming]:
        return {tag: feed for feed in self.feeds for tag in feed.tags}

    def _split_feeds(self, tags: frozenset[str]) -> list[FeedTiming]:
        """Return feeds that hold exactly these tags. A feed that also has other tags is split."""
        by_tag = self._by_tag
        if (usual := by_tag.get(next(iter(tags), ""))) and (usual.tags is tags or usual.tags == tags):
            usual.tags = tags  # the next message is likely to come with the very same set
            return [usual]
        feeds = []
        remaining = set(tags)
        unknown = set()
        while remaining:
            tag = remaining.pop()
            if not (feed := by_tag.get(tag)):
                unknown.add(tag)
                continue
            if not feed.tags <= tags:
                present = feed.tags & tags
                feed.tags -= present
                feed = self._add(feed.split_copy(), present)
            feeds.append(feed)
            remaining -= feed.tags
        if len(by_tag) >= MAX_TAGS_FOLLOWED:
            unknown = set(filter(known_tag, unknown))
        if unknown:
            feeds.append(self._add(FeedTiming(frozenset()), frozenset(unknown)))
        return feeds

    def _add(self, feed: FeedTiming, tags: frozenset[str]) -> FeedTiming:
        feed.tags = tags
        self._by_tag.update(dict.fromkeys(tags, feed))
        self.feeds.append(feed)
        return feed

    def _remove(self, feed: FeedTiming) -> None:
        for tag in feed.tags:
            del self._by_tag[tag]
        self.feeds = [kept for kept in self.feeds if kept is not feed]

    def _merge(self, feeds: list[FeedTiming]) -> None:
        """Merge regular feeds once all their recent deliveries were the same."""
        first, *others = [feed for feed in feeds if feed.is_regular] or feeds[:1]
        for feed in others:
            if feed.deliveries == first.deliveries:
                self._remove(feed)
                first.tags |= feed.tags
                self._by_tag.update(dict.fromkeys(feed.tags, first))


def _feed_importance(feed: FeedTiming) -> Importance:
    if not feed.tags.isdisjoint(_ESSENTIAL):
        return Importance.ESSENTIAL
    return max(map(tag_importance, feed.tags))


def _horizon(policies: Sequence[FeedPolicy]) -> float:
    """Return how far the watermark may move while nothing arrives. An on-change tag may change at any time."""
    awaited = [each for each in policies if each.is_awaited]
    leading = [each for each in awaited if each.importance is Importance.ESSENTIAL] or awaited
    return min([each.feed.horizon for each in leading] or [0])


def _reference_lag_s(policies: list[FeedPolicy]) -> float:
    """Return the lag of the blast's slowest feed or, if there is none, of the slowest feed of all.

    A delay far beyond that of the blast's other tags is more likely a slow clock, and is not waited for.
    """
    essential = [each for each in policies if each.importance is Importance.ESSENTIAL]
    if len(essential) > 1:
        quickest_s = min(each.feed.delay_s for each in essential)
        essential = [each for each in essential if each.feed.delay_s <= quickest_s + GRACE_PERIOD_S]
    return max([each.lag_s for each in essential or policies] or [0])


def _limit_wait(policy: FeedPolicy, reference_lag_s: float, newest_time: float) -> FeedPolicy:
    """Change the policy of a feed that is too slow to wait for."""
    if policy.lag_s > LONGEST_DELAY_S:
        is_needed = policy.importance is Importance.ESSENTIAL and policy.feed.reached >= newest_time - LONGEST_DELAY_S
        return policy._replace(lag_s=LONGEST_DELAY_S, is_awaited=policy.is_awaited and is_needed)
    if policy.lag_s <= reference_lag_s + (MINOR_LAG_S if policy.importance is Importance.MINOR else GRACE_PERIOD_S):
        return policy
    return policy._replace(deferred_s=MINOR_LAG_S * ceil((policy.lag_s - reference_lag_s) / MINOR_LAG_S))
