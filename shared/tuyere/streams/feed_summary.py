"""Summarizes a furnace's feeds for the screens."""

from collections import defaultdict
from datetime import UTC, datetime
from heapq import nsmallest
from math import log
from typing import NamedTuple

from tuyere.messages.results import ArrivalTiming, FeedSummary, UnscoredCounts
from tuyere.plant.freshness import MIN_SILENCE_S, longest_silence_s
from tuyere.streams.feed_timing import LONGEST_DELAY_S, FeedTiming
from tuyere.streams.feeds import FeedPolicy, FeedTracker, tag_importance

TAGS_NAMED = 5
FEEDS_LISTED = 20


class _FeedFigures(NamedTuple):
    """Each figure takes a pass over the feed's deliveries, so it is worked out only once."""

    feed: FeedTiming
    policy: FeedPolicy
    delay_s: float
    rhythm_s: float


def summarize_timing(
    feeds: FeedTracker, policies: list[FeedPolicy], lateness_s: float, unscored: dict[datetime, UnscoredCounts]
) -> ArrivalTiming:
    figures = [_FeedFigures(each.feed, each, each.feed.delay_s, each.feed.rhythm_s) for each in policies]
    current = [each for each in figures if each.policy.is_awaited and each.delay_s <= LONGEST_DELAY_S]
    rhythmic = [each for each in current if each.feed.has_rhythm] or current
    longest_age_s = min((each.delay_s + longest_silence_s(each.rhythm_s) for each in rhythmic), default=0)
    lag_s = max((each.policy.lag_s - each.policy.deferred_s for each in current), default=0)

    # A producer that sends each tag by itself has as many feeds as tags.
    groups: dict[object, list[_FeedFigures]] = defaultdict(list)
    for each in sorted(figures, key=lambda each: -each.policy.importance):
        groups[_group_key(each, feeds.heard_at)].append(each)
    return ArrivalTiming(
        feeds=[_summarize_group(group) for group in list(groups.values())[:FEEDS_LISTED]],
        ahead_s=max((feed.newest for feed in feeds.feeds), default=0) - min(feeds.newest_time, feeds.heard_at),
        lag_s=round(lag_s, 1),
        longest_age_s=longest_age_s,
        wait_s=max(lag_s, longest_age_s - MIN_SILENCE_S) + lateness_s,
        unscored=dict(unscored),
    )


def main_tags(tags: set[str]) -> list[str]:
    """Return the most important tags, and among equal ones the first by name."""
    important = set(filter(tag_importance, tags))
    by_name = sorted(important) + nsmallest(TAGS_NAMED - len(important), tags - important)
    return sorted(by_name, key=tag_importance, reverse=True)[:TAGS_NAMED]


def _group_key(figures: _FeedFigures, now: float) -> object:
    feed, policy, delay_s, rhythm_s = figures
    has_stopped = now - feed.heard_at > longest_silence_s(rhythm_s)
    rhythm = (_magnitude(rhythm_s), has_stopped) if feed.is_regular else None
    return _magnitude(delay_s), _magnitude(feed.ahead_s), policy.deferred_s > 0, rhythm


def _magnitude(seconds: float) -> int:
    return round(log(max(seconds, 5), 2))


def _summarize_group(group: list[_FeedFigures]) -> FeedSummary:
    feeds = [each.feed for each in group]
    tags = set().union(*(feed.tags for feed in feeds))
    return FeedSummary(
        tags=main_tags(tags),
        tag_count=len(tags),
        heard_at=datetime.fromtimestamp(max(feed.heard_at for feed in feeds), UTC),
        delay_s=round(max(each.delay_s for each in group), 1),
        rhythm_s=round(min(each.rhythm_s for each in group), 1),
        clock_ahead_s=max(feed.ahead_s for feed in feeds),
        deferred_s=max(each.policy.deferred_s for each in group),
        is_regular=feeds[0].is_regular,
        holds_clock=any(each.policy.holds_clock for each in group),
    )
