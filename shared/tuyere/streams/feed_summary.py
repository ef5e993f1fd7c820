"""Summarizes a furnace's feeds for the screens."""

from collections import defaultdict
from datetime import UTC, datetime
from heapq import nsmallest
from math import log

from tuyere.messages.results import ArrivalTiming, FeedSummary, UnscoredCounts
from tuyere.plant.freshness import MIN_SILENCE_S, longest_silence_s
from tuyere.streams.feed_timing import LONGEST_DELAY_S
from tuyere.streams.feeds import FeedPolicy, FeedTracker, tag_importance, with_rhythm

TAGS_NAMED = 5
FEEDS_LISTED = 20


def summarize_timing(
    feeds: FeedTracker, policies: list[FeedPolicy], lateness_s: float, unscored: dict[datetime, UnscoredCounts]
) -> ArrivalTiming:
    current = [each for each in policies if each.is_awaited and each.feed.delay_s <= LONGEST_DELAY_S]
    rhythmic = with_rhythm([each.feed for each in current])
    longest_age_s = min((feed.delay_s + longest_silence_s(feed.rhythm_s) for feed in rhythmic), default=0)
    lag_s = max((each.lag_s - each.deferred_s for each in current), default=0)

    # A producer that sends each tag by itself has as many feeds as tags.
    groups: dict[object, list[FeedPolicy]] = defaultdict(list)
    for policy in sorted(policies, key=lambda each: -each.importance):
        groups[_group_key(policy, feeds.heard_at)].append(policy)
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


def _group_key(policy: FeedPolicy, now: float) -> object:
    feed = policy.feed
    has_stopped = now - feed.heard_at > longest_silence_s(feed.rhythm_s)
    rhythm = (_magnitude(feed.rhythm_s), has_stopped) if feed.is_regular else None
    return _magnitude(feed.delay_s), _magnitude(feed.ahead_s), policy.deferred_s > 0, rhythm


def _magnitude(seconds: float) -> int:
    return round(log(max(seconds, 5), 2))


def _summarize_group(group: list[FeedPolicy]) -> FeedSummary:
    feeds = [each.feed for each in group]
    tags = set().union(*(feed.tags for feed in feeds))
    return FeedSummary(
        tags=main_tags(tags),
        tag_count=len(tags),
        heard_at=datetime.fromtimestamp(max(feed.heard_at for feed in feeds), UTC),
        delay_s=round(max(feed.delay_s for feed in feeds), 1),
        rhythm_s=round(min(feed.rhythm_s for feed in feeds), 1),
        clock_ahead_s=max(feed.ahead_s for feed in feeds),
        deferred_s=max(each.deferred_s for each in group),
        is_regular=feeds[0].is_regular,
        holds_clock=any(each.holds_clock for each in group),
    )
