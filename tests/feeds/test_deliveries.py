"""Producers that repeat themselves, upload slowly, miss a batch or send only changes."""

from collections import defaultdict
from functools import cache

import pytest

from changes_only import changes_only
from feeds.rig import BLAST, MINOR, Producer, run_live, schedule, simulate_fault
from support import HANG, MINUTE, SECOND, START
from tuyere.simulation import Episode, Simulator
from tuyere.streams.feeds import FeedTracker

PUNCTUAL_ALARM = HANG + 125 * SECOND
OUTAGE = (HANG - 3 * MINUTE, HANG + 17 * MINUTE)


def hang():
    return simulate_fault("hanging", 10)


@cache
def changes(minutes_after=10):
    return changes_only(simulate_fault("hanging", minutes_after), 0.01)


def newest_first(arriving):
    return {arrival: messages[::-1] for arrival, messages in arriving.items()}


def overlapping(arriving, span):
    """Each delivery repeats those of the span before it."""
    times = sorted(arriving)
    return {now: [each for time in times if now - span <= time <= now for each in arriving[time]] for now in times}


def slowly(arriving, tag):
    """The messages that have this tag pass at four every 6 s."""
    paced = defaultdict(list)
    free_at = min(arriving)
    count = 0
    for arrival in sorted(arriving):
        for message in arriving[arrival]:
            if tag not in message.values:
                paced[arrival].append(message)
                continue
            if arrival > free_at or count == 4:
                free_at = max(arrival, free_at + 6 * SECOND)
                count = 0
            paced[free_at].append(message)
            count += 1
    return paced


def states(observed, start, end):
    return {judged.stale_because or judged.state for now, judged in observed.states.items() if start < now <= end}


def unscored(observed):
    return sum(count.late for count in observed.timing.unscored.values())


# Each with the seconds by which it may delay an alarm.
FEEDS = {
    "newest first": (lambda: newest_first(schedule(hang(), Producer(batch_s=60))), 60),
    "overlapping, with a row lost": (
        lambda: overlapping(schedule(hang().drop(HANG - 5 * MINUTE), Producer(batch_s=60)), 10 * MINUTE),
        60,
    ),
    "slow uploads": (lambda: slowly(schedule(hang(), Producer(batch_s=600)), "blast_volume"), 600),
    "changes": (lambda: schedule(changes(), Producer()), 0),
    "changes in batches": (lambda: schedule(changes(), Producer(batch_s=60)), 60),
    "changes, overlapping": (lambda: overlapping(schedule(changes(), Producer(batch_s=60)), 10 * MINUTE), 60),
}


@pytest.mark.parametrize("name", FEEDS)
def test_every_reading_is_scored_in_time_and_the_furnace_is_current(model, name):
    make, delay_s = FEEDS[name]
    observed = run_live(model, make())
    assert observed.conditions == ["hanging"]
    assert observed.first("hanging") - PUNCTUAL_ALARM <= (delay_s + 30) * SECOND
    assert states(observed, HANG - 8 * MINUTE, HANG + 9 * MINUTE) <= {"normal", "alarm"}
    assert observed.notices == []
    if name != "changes, overlapping":
        assert unscored(observed) == 0
        assert sum(count.repeated for count in observed.timing.unscored.values()) == 0 or "overlapping" in name


def test_a_tag_that_changes_evenly_and_is_then_steady_is_not_waited_for(model):
    rows = changes_only(Simulator(0).readings(START, START + 50 * MINUTE, 10 * SECOND), 0.01)
    observed = run_live(model, schedule(rows, Producer()), interval=15 * SECOND)
    assert not any(
        judged.stale_because for now, judged in observed.states.items() if 5 * MINUTE < now - START < 50 * MINUTE
    )


def test_a_backlog_that_takes_minutes_to_send_is_waited_for(model):
    outage = HANG - 20 * MINUTE, HANG + 5 * MINUTE
    producers = Producer(BLAST, outage=outage), Producer(outage=outage)
    observed = run_live(model, slowly(schedule(hang(), *producers), "blast_volume"))
    assert (observed.conditions, observed.notices, unscored(observed)) == (["hanging"], [], 0)


def test_the_watermark_waits_through_an_outage_of_changes(model):
    observed = run_live(model, schedule(changes(20), Producer(outage=OUTAGE)))
    assert (observed.conditions, unscored(observed)) == (["hanging"], 0)


def test_a_hang_is_found_in_the_late_changes_of_a_blast_that_was_held(model):
    observed = run_live(model, schedule(changes(20), Producer(BLAST, outage=OUTAGE)))
    assert observed.conditions == ["hanging"]
    assert observed.first("hanging") <= OUTAGE[1] + MINUTE


def test_a_late_change_is_the_value_to_hold(model):
    rows = changes().loc[:HANG].copy()
    moved_at = HANG - 8 * MINUTE
    rows.loc[moved_at:, "heat_load"] = None
    rows.loc[moved_at, "heat_load"] = 75_000
    away = Producer(("heat_load",), outage=(moved_at - SECOND, moved_at + 4 * MINUTE))
    assert run_live(model, schedule(rows, away)).verdicts[-1].actual["heat_load"] == 75_000


def test_trouble_is_not_announced_again_when_minor_tags_come_too_late(model):
    rows = Simulator(3, [Episode("hanging", HANG, 5 * MINUTE, MINUTE)]).readings(
        HANG - 45 * MINUTE, HANG + 25 * MINUTE, 10 * SECOND
    )
    observed = run_live(model, schedule(rows, Producer(MINOR, delay_s=1200)), HANG + 25 * MINUTE, interval=15 * SECOND)
    assert observed.conditions == ["hanging"]


def awaited_lags(feeds):
    return [each.lag_s if each.is_awaited else None for each in feeds.policies()]


@pytest.mark.parametrize("late_s", [0, 420])
def test_a_feed_of_batches_is_waited_for_again_as_soon_as_it_is_back(late_s):
    feeds = FeedTracker()
    time = 0
    for arrival in 600, 1200, 1800, 3000, 3600, 4800, 5400:
        while time < arrival:
            time += 10
            feeds.observe({"top_co"}, time - late_s, arrival)
    assert awaited_lags(feeds) == [590 + late_s]


def test_outages_do_not_make_a_steady_tag_look_late():
    feeds = FeedTracker()
    changes_at = {0, 310, 350, 1010, 1500, 2210}
    for time in range(0, 3000, 10):
        arrival = next((end for start, end in [(1000, 1300), (2200, 2800)] if start < time < end), time)
        feeds.observe({"top_co", "blast_volume"} if time in changes_at else {"top_co"}, 1e9 + time, 1e9 + arrival)
    assert feeds.watermark(feeds.policies(), 1e9 + 2990) == 1e9 + 2990


def test_repeats_are_not_taken_for_late_readings_after_a_restart():
    feeds = FeedTracker()
    for arrival in range(600, 1500, 60):
        feeds = FeedTracker.model_validate_json(feeds.model_dump_json())
        for time in range(max(550, arrival - 600), arrival + 1, 10):
            if time != 1000:
                feeds.observe(frozenset({"blast_volume"}), 1e9 + time, 1e9 + arrival)
    assert awaited_lags(feeds) == [50]
