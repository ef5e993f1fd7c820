"""Summing up a furnace's feeds for the screens."""

from collections import defaultdict
from datetime import UTC, datetime
from math import log

from tuyere.messages.results import ArrivalTiming, FeedSummary, UnscoredCounts
from tuyere.plant.freshness import MIN_SILENCE_S, longest_silence_s
from tuyere.streams.feed_timing import LONGEST_DELAY_S
from tuyere.streams.feeds import FeedPolicy, FeedTracker, tag_importance, with_rhythm

TAGS_NAMED = 5
FEEDS_LISTED = 20


def timing_of(
    feeds: FeedTracker, treatments: list[FeedPolicy], lateness_s: float, unscored: dict[datetime, UnscoredCounts]
) -> ArrivalTiming:
    current = [each for each in treatments if each.is_awaited and each.feed.delay_s <= LONGEST_DELAY_S]
    rhythmic = with_rhythm([each.feed for each in current])
    longest_age_s = min((feed.delay_s + longest_silence_s(feed.rhythm_s) for feed in rhythmic), default=0)
    lag_s = max((each.lag_s - each.deferred_s for each in current), default=0)

    # A producer that sends each tag by itself has as many feeds as tags.
    alike: dict[object, list[FeedPolicy]] = defaultdict(list)
    for treatment in sorted(treatments, key=lambda each: -each.role):
        alike[_likeness(treatment, feeds.heard_at)].append(treatment)
    return ArrivalTiming(
        feeds=[_summary(group) for group in list(alike.values())[:FEEDS_LISTED]],
        ahead_s=max((feed.newest for feed in feeds.feeds), default=0) - min(feeds.lead, feeds.heard_at),
        lag_s=round(lag_s, 1),
        longest_age_s=longest_age_s,
        wait_s=max(lag_s, longest_age_s - MIN_SILENCE_S) + lateness_s,
        unscored=dict(unscored),
    )


def first_tags(tags: set[str]) -> list[str]:
    return sorted(tags, key=lambda tag: (-tag_importance(tag), tag))[:TAGS_NAMED]


def _likeness(treatment: FeedPolicy, now: float) -> object:
    feed = treatment.feed
    has_stopped = now - feed.heard_at > longest_silence_s(feed.rhythm_s)
    rhythm = (_magnitude(feed.rhythm_s), has_stopped) if feed.is_regular else None
    return _magnitude(feed.delay_s), _magnitude(feed.ahead_s), treatment.deferred_s > 0, rhythm


def _magnitude(seconds: float) -> int:
    return round(log(max(seconds, 5), 2))


def _summary(group: list[FeedPolicy]) -> FeedSummary:
    feeds = [each.feed for each in group]
    tags = set().union(*(feed.tags for feed in feeds))
    return FeedSummary(
        tags=first_tags(tags),
        tag_count=len(tags),
        heard_at=datetime.fromtimestamp(max(feed.heard_at for feed in feeds), UTC),
        delay_s=round(max(feed.delay_s for feed in feeds), 1),
        rhythm_s=round(min(feed.rhythm_s for feed in feeds), 1),
        clock_ahead_s=max(feed.ahead_s for feed in feeds),
        deferred_s=max(each.deferred_s for each in group),
        is_regular=feeds[0].is_regular,
        holds_clock=any(each.holds_clock for each in group),
    )
