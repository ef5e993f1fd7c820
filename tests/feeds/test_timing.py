"""Feeds that are late, skewed, batched or away give what a punctual one gives."""

from collections import Counter
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feeds.rig import BLAST, MINOR, Observed, Producer, run_live, schedule, simulate_fault
from support import HANG, HOUR, MINUTE, SECOND
from tuyere.messages.schemas import Readings
from tuyere.monitor.service import MonitorState, MonitorStep

BEFORE = HANG - 3 * MINUTE
OUTAGE = (BEFORE, HANG + 17 * MINUTE)

# Each with the seconds by which it may delay an alarm.
FEEDS = {
    "blast late": ([Producer(BLAST, delay_s=45)], 45),
    "blast suddenly late": ([Producer(BLAST, delay_s=120, since=BEFORE)], 120),
    "the rest late": ([Producer(BLAST), Producer(delay_s=45)], 45),
    "the rest suddenly late": ([Producer(BLAST), Producer(delay_s=120, since=BEFORE)], 120),
    "blast clock slow": ([Producer(BLAST, clock_s=-90)], 90),
    "blast clock set back": ([Producer(BLAST, clock_s=-300, since=HANG - 15 * MINUTE)], 300),
    "blast clock fast": ([Producer(BLAST, clock_s=180)], 0),
    "blast clock set forward": ([Producer(BLAST, clock_s=300, since=BEFORE)], 0),
    "one gauge's clock slow": ([Producer(("blast_pressure",), clock_s=-300)], 0),
    "all late": ([Producer(delay_s=45)], 45),
    "all clocks fast": ([Producer(clock_s=300)], 0),
    "all clocks slow": ([Producer(clock_s=-300)], 0),
    "all each minute": ([Producer(batch_s=60)], 60),
    "all in batches": ([Producer(batch_s=600)], 600),
    "blast in batches": ([Producer(BLAST, batch_s=600)], 600),
    "out of order": ([Producer(jitter_s=120)], 120),
    "a tag a message": ([Producer(BLAST, delay_s=45, tag_by_tag=True), Producer(tag_by_tag=True)], 45),
    "minor tags late": ([Producer(MINOR, delay_s=120)], 0),
    "minor tags in batches": ([Producer(MINOR, batch_s=600)], 0),
    "all but the blast in batches": ([Producer(BLAST), Producer(batch_s=600)], 0),
}


@pytest.fixture(scope="module")
def punctual(model):
    return cache(lambda condition: run_live(model, schedule(simulate_fault(condition), Producer())))


def states(observed, start, end):
    return Counter(
        judged.stale_because or judged.state for now, judged in observed.states.items() if start < now <= end
    )


@pytest.mark.parametrize("name", FEEDS)
def test_a_hang_is_named_at_most_the_delay_later_and_no_instrument_is_blamed(model, punctual, name):
    producers, delay_s = FEEDS[name]
    observed = run_live(model, schedule(simulate_fault("hanging"), *producers))
    assert observed.conditions == punctual("hanging").conditions == ["hanging"]
    assert observed.first("hanging") - punctual("hanging").first("hanging") <= (delay_s + 30) * SECOND
    assert observed.notices == []
    if not any(producer.since for producer in producers):
        assert set(states(observed, HANG - 3 * MINUTE, HANG + 15 * MINUTE)) <= {"normal", "alarm"}


@settings(max_examples=12)
@given(
    condition=st.sampled_from(["hanging", "channeling", "slip"]),
    delay_s=st.integers(0, 120),
    clock_s=st.sampled_from([0, 30, 300]),
    batch_s=st.sampled_from([0, 60, 600]),
    random=st.randoms(use_true_random=False),
)
def test_any_subset_of_tags_may_be_late(model, punctual, condition, delay_s, clock_s, batch_s, random):
    rows = simulate_fault(condition)
    tags = tuple(random.sample(list(rows), random.randint(1, len(rows.columns) - 1)))
    slow = Producer(tags, delay_s=delay_s, clock_s=clock_s * (not delay_s), batch_s=batch_s)
    observed = run_live(model, schedule(rows, slow, Producer(batch_s=batch_s)))
    assert observed.conditions == punctual(condition).conditions == [condition]
    assert observed.first(condition) - punctual(condition).first(condition) <= (delay_s + batch_s + 30) * SECOND


def test_after_an_outage_of_hours_every_step_is_as_on_a_punctual_feed(model):
    rows = simulate_fault("hanging", 200)
    end = HANG + 3 * HOUR
    producers = Producer(BLAST, outage=(BEFORE, end + 15 * SECOND)), Producer(outage=(BEFORE, end))
    observed, expected = (
        run_live(model, schedule(rows, *each), interval=10 * SECOND) for each in (producers, [Producer()])
    )
    assert observed.verdicts == expected.verdicts
    assert end < observed.first("hanging") <= end + 45 * SECOND
    assert set(states(observed, BEFORE + MINUTE, end - SECOND)) == {"old_readings"}


@pytest.mark.parametrize("condition", ["hanging", "channeling", "slip"])
@pytest.mark.parametrize(
    "producers",
    [
        [Producer(outage=OUTAGE, backlog_after_s=120)],
        [Producer(BLAST, outage=OUTAGE)],
        [Producer(BLAST), Producer(outage=OUTAGE)],
    ],
    ids=["live readings first", "only the blast away", "only the rest away"],
)
def test_trouble_in_readings_that_missed_their_time_is_found_once(model, condition, producers):
    arriving = schedule(simulate_fault(condition, 25), *producers)
    caught_up = OUTAGE[1] + producers[-1].backlog_after_s * SECOND
    arriving[caught_up + MINUTE] += arriving[caught_up]
    observed = run_live(model, arriving)
    assert max(now for now, _ in observed.announced) <= caught_up + 2 * MINUTE
    announced = [alarm for _, alarm in observed.announced if alarm.diagnosis.condition == condition]
    assert min(alarm.raised_at for alarm in announced) < OUTAGE[1]
    assert sum(alarm.ended_at is not None for alarm in announced) <= 1
    assert sum(alarm.ended_at is None for alarm in observed.alarms.values()) <= 1
    assert len({verdict.time for verdict in observed.verdicts}) == len(observed.verdicts)
    assert sum(count.late for count in observed.timing.unscored.values()) > 0


@pytest.mark.parametrize(("producer", "noticed_s"), [(Producer(delay_s=45), 35), (Producer(batch_s=60), 185)])
def test_a_feed_on_its_own_rhythm_that_stops_is_noticed(model, producer, noticed_s):
    arriving = schedule(simulate_fault("hanging")[:BEFORE], producer)
    last = max(arriving)
    observed = run_live(model, arriving, until=last + 5 * MINUTE)
    assert set(states(observed, last - 10 * MINUTE, last)) == {"normal"}
    assert set(states(observed, last + noticed_s * SECOND, last + HOUR)) == {"old_readings"}


def test_the_rest_is_still_judged_once_the_blast_has_stayed_away(model):
    observed = run_live(
        model, schedule(simulate_fault("hanging"), Producer(BLAST, outage=(BEFORE, HANG + HOUR))), HANG + 15 * MINUTE
    )
    assert set(states(observed, BEFORE + 40 * SECOND, BEFORE + 2 * MINUTE)) == {"awaiting_feed"}
    assert set(states(observed, BEFORE + 4 * MINUTE, HANG + HOUR)) == {"incomplete"}


def test_a_tag_that_is_sent_as_null_or_only_when_it_changes_holds_nothing_back(model, punctual):
    rows = simulate_fault("hanging").copy()
    top = rows.top_pressure.round(-1)
    rows["top_pressure"] = top.where(top != top.shift())
    rows.loc[BEFORE:, "cold_blast_pressure"] = None
    arriving = schedule(rows, Producer())
    for time in [time for time in arriving if time >= BEFORE]:
        arriving[time] = [each.model_copy(update={"withdrawn": ["cold_blast_pressure"]}) for each in arriving[time]]
    observed = run_live(model, arriving)
    assert "awaiting_feed" not in states(observed, HANG - 15 * MINUTE, HANG + 15 * MINUTE)
    assert observed.first("hanging") - punctual("hanging").first("hanging") <= 30 * SECOND


def test_a_late_producer_is_waited_for_though_another_sends_its_tags_as_null(model, punctual):
    rows = simulate_fault("hanging")
    arriving = schedule(rows, Producer(BLAST, delay_s=45))
    for messages in arriving.values():
        messages[:] = [each.model_copy(update={"withdrawn": list(set(rows) - set(each.values))}) for each in messages]
    observed = run_live(model, arriving)
    assert (observed.conditions, observed.notices) == (["hanging"], [])
    assert observed.first("hanging") - punctual("hanging").first("hanging") <= 75 * SECOND


@pytest.fixture(scope="module")
def eventful(model):
    producers = Producer(BLAST, delay_s=45, outage=OUTAGE), Producer(MINOR, batch_s=120), Producer(clock_s=60)
    return run_live(model, schedule(simulate_fault("hanging"), *producers))


@settings(max_examples=10)
@given(st.randoms(use_true_random=False))
def test_results_do_not_depend_on_batching_restarts_or_the_order_between_ticks(model, eventful, random):
    log = []
    run = []
    for message in eventful.log:
        if isinstance(message, Readings):
            run.append(message)
        else:
            log += [*random.sample(run, len(run)), message]
            run = []
    state = MonitorState()
    observed = Observed()
    monitor = MonitorStep({"a": model})
    cuts = sorted(random.sample(range(1, len(log)), random.randint(0, 12)))
    for start, stop in zip([0, *cuts], [*cuts, len(log)], strict=True):
        state, results = monitor.step(MonitorState.model_validate_json(state.model_dump_json()), log[start:stop])
        observed.add_results(results, None)
    assert eventful.conditions == ["hanging"]
    assert (observed.verdicts, observed.alarms) == (eventful.verdicts, eventful.alarms)
