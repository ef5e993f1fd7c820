import tracemalloc
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import DAY, HOUR, MINUTE, SECOND, START
from tuyere.detection.inputs import InputSpec
from tuyere.detection.memory import Memory
from tuyere.messages.schemas import Readings, Record, Tick, Topic, ticks
from tuyere.plant.blast import BlastGauge
from tuyere.streams.aggregator import MAX_SILENT_WINDOWS
from tuyere.streams.assembler import WindowAssembler, assemble_windows
from tuyere.streams.record_filter import RECORDS_REMEMBERED
from tuyere.streams.state import dump_state, load_state
from tuyere.streams.windows import WindowSpec

TAGS = ("x", "y", "z", "fast", "slow", *(f"{tag}{n}" for tag in "abcdefghijxy" for n in range(20)))
TEN_SECONDS = WindowSpec(10 * SECOND, tags=TAGS)


def at(second):
    return START + second * SECOND


def reading(second, **values):
    return Readings(furnace="a", time=at(second), values=values)


def record(kind, second, known=None, **more):
    return Record(type=kind, furnace="a", time=at(second), available_at=known and at(known), **more)


def windows_by_end(*messages, by=TEN_SECONDS):
    return {(window.end - START) // SECOND: window for window in assemble_windows([list(messages)], by)}


def means(*messages, by=TEN_SECONDS):
    return {second: window.means for second, window in windows_by_end(*messages, by=by).items()}


def test_a_step_holds_its_end_and_not_its_start():
    messages = reading(0, x=1), reading(1, x=2), reading(10, x=4), reading(11, x=8)
    assert means(*messages, *ticks("a", at(19))) == {0: {"x": 1}, 10: {"x": 3}}
    assert means(*messages, *ticks("a", at(11), final=True)) == {0: {"x": 1}, 10: {"x": 3}, 20: {"x": 8}}


def test_only_ticks_on_both_topics_close_a_window():
    assert means(reading(1, x=1), reading(99, x=1), Tick(furnace="a", time=at(99), topic=Topic.READINGS)) == {}


def test_a_reading_from_next_year_does_not_move_the_watermark():
    early = reading(365 * 86_400, x=99)
    assert means(early, reading(1, x=1), *ticks("a", at(10)), reading(11, x=2), *ticks("a", at(20))) == {
        10: {"x": 1},
        20: {"x": 2},
    }


def test_silence_gives_empty_windows_but_not_without_end():
    assert means(reading(1, x=1), *ticks("a", at(30))) == {10: {"x": 1}, 20: {}, 30: {}}
    year = 365 * DAY // SECOND
    windows = means(reading(1, x=1), reading(year, x=2), *ticks("a", at(year)))
    assert (len(windows), windows[year]) == (MAX_SILENT_WINDOWS + 2, {"x": 2})


def test_repeats_late_readings_dead_links_and_impossible_values_are_left_out():
    before = reading(1, x=100), reading(1, x=1), reading(2, x=0, y=0, z=0), reading(3, x=-270)
    after = reading(4, x=100), reading(6, x=3)
    ranged = WindowSpec(10 * SECOND, tags=("x",), ranges={"x": (0, 500)})
    assert means(*before, *ticks("a", at(5)), *after, *ticks("a", at(10)), by=ranged) == {10: {"x": 2.2}}


def test_readings_that_wait_through_a_change_of_model_lose_the_tags_it_lacks():
    old, new = (WindowSpec(10 * SECOND, tags=tuple(tags), ranges=dict.fromkeys(tags, (0, 9))) for tags in ("xy", "x"))
    assembler = WindowAssembler()
    assembler.advance([reading(1, x=1, y=2)], old)
    assert [window.means for window in assembler.advance(ticks("a", at(10)), new)] == [{"x": 1}]


@pytest.mark.parametrize(
    ("old_s", "new_s", "expected"),
    [(60, 10, {60: 30.5, 70: 65.5, 80: 75.5}), (40, 30, {60: 30.5}), (20, 60, {20: 10.5, 60: 40.5})],
)
@pytest.mark.parametrize("size", [1, 99])
def test_a_window_that_is_open_at_a_change_of_step_keeps_all_its_readings(old_s, new_s, expected, size):
    assembler = WindowAssembler()
    windows = []
    for step_s, sent in (old_s, range(1, 26)), (new_s, range(26, 81)):
        for first in range(0, len(sent), size):
            batch = [reading(second, x=second) for second in sent[first : first + size]]
            windows += assembler.advance(
                [*batch, *ticks("a", batch[-1].time)], WindowSpec(step_s * SECOND, tags=("x",))
            )
    assert {(window.end - START) // SECOND: window.means["x"] for window in windows} == expected


def test_tags_that_are_each_sent_alone_need_no_table_of_messages_by_tags():
    spec = WindowSpec(10 * SECOND, tags=tuple(f"t{number}" for number in range(2000)))
    messages = [reading(10, **{tag: number}) for number, tag in enumerate(spec.tags)]
    tracemalloc.start()
    windows = assemble_windows([[*messages, *ticks("a", at(10))]], spec)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert windows.means.tolist() == [list(range(2000))]
    assert peak < 8 * 2000 * 2000 / 4


def test_an_analysis_counts_from_when_it_was_known():
    announced = record("lab", 1, known=15)
    late = record("lab", 2)
    windows = windows_by_end(reading(1, x=1), announced, *ticks("a", at(20)), late, *ticks("a", at(30)))
    assert {end: [r.time for r in w.records] for end, w in windows.items()} == {10: [], 20: [at(1)], 30: [at(2)]}


@pytest.mark.parametrize("order", [1, -1])
def test_late_analyses_give_the_newest_sample_in_whatever_order_they_come(order):
    late = [record("lab", second, values={"si": second}) for second in (1, 2)][::order]
    inputs = InputSpec(step_s=10, tags=["si"], hold_steps=[1], gauge=BlastGauge())
    for between in [], ticks("a", at(15)):
        messages = [*ticks("a", at(10)), late[0], *between, late[1], *ticks("a", at(20))]
        assert inputs.batch_of_windows(assemble_windows([messages], inputs.window_spec)).means.tolist() == [[2]]


def test_a_correction_to_an_earlier_cast_does_not_replace_the_latest_in_the_monitor():
    first = record("lab", 1, values={"si": 0.4, "s": 0.02}), record("lab", 5, values={"si": 0.6}), *ticks("a", at(10))
    then = record("lab", 1, values={"si": 0.3, "s": 0.03}), *ticks("a", at(20))
    inputs = InputSpec(step_s=10, tags=["si", "s"], hold_steps=[9, 9], gauge=BlastGauge())
    windows = assemble_windows([first, then], inputs.window_spec)
    held, _ = inputs.fill_gaps(Memory(), inputs.batch_of_windows(windows).means)
    assert held.tolist() == [[0.6, 0.02], [0.6, 0.03]]


def test_a_charge_counts_once_whether_it_is_late_repeated_or_corrected():
    def charge(second, tonnes):
        return record("charge", second, values={"ore": tonnes})

    first_hour = charge(10, 1), *ticks("a", at(100)), charge(10, 1), charge(20, 2), charge(30, 99), charge(30, 4)
    just_missed = *ticks("a", at(3610)), charge(3590, 8), charge(20, 2), charge(10, 99)
    long_missed = *ticks("a", at(5000)), charge(3500, 99), *ticks("a", at(7200))
    windows = windows_by_end(*first_hour, *just_missed, *long_missed, by=WindowSpec(HOUR))
    assert [[r.values["ore"] for r in window.records] for window in windows.values()] == [[1, 2, 4], [8]]


def test_records_that_are_sent_again_are_ignored_however_many_they_are():
    for count in 3, 3 * RECORDS_REMEMBERED["lab"]:
        analyses = [record("lab", second / 1000, values={"si": second}) for second in range(1, count + 1)]
        windows = windows_by_end(*analyses, *ticks("a", at(10)), *analyses, *ticks("a", at(20)))
        assert [len(window.records) for window in windows.values()] == [count, 0]


def test_history_that_is_filled_in_later_does_not_touch_the_present():
    old = record("lab", -30 * 86_400), record("log", -30 * 86_400, event="off_blast")
    [_, window] = windows_by_end(reading(1, x=1), *ticks("a", at(10)), *old, *ticks("a", at(20))).values()
    assert (window.records, window.logged_off_blast) == ([], False)


def wide(second, value, tags="abcdefghij"):
    return reading(second, **{f"{tag}{n}": value for tag in tags for n in range(20)})


def test_a_backlog_without_ticks_gives_the_same_windows_and_does_not_pile_up():
    records = [record("charge", second) for second in range(5, 3000, 100)]
    readings = [wide(second ^ 7, second) for second in range(3000)]
    assembler = WindowAssembler()
    windows = list(assembler.advance(records, TEN_SECONDS))
    for first in range(0, 3000, 50):
        windows += assembler.advance(readings[first : first + 50], TEN_SECONDS)
        assert sum(map(len, assembler.waiting + assembler.arrived)) < 350
    windows += assembler.advance(ticks("a", at(3000)), TEN_SECONDS)
    in_order = sorted(readings, key=lambda each: each.time)
    assert windows == list(assemble_windows([[*records, *in_order, *ticks("a", at(3000))]], TEN_SECONDS))


@settings(max_examples=10)
@given(st.integers(200, 600), st.integers(0, 600), st.lists(st.integers(1, 600), max_size=3))
def test_a_late_reading_among_unticked_readings_counts_alike_in_any_batches(count, place, cuts):
    messages = [wide(second, 1) for second in range(1, count)]
    messages.insert(place, wide(0.5, 111))
    messages += ticks("a", at(count))
    batches = [messages[start:stop] for start, stop in pairwise([0, *sorted(cuts), None])]
    assert list(assemble_windows(batches, TEN_SECONDS)) == list(assemble_windows([messages], TEN_SECONDS))


def test_a_tick_shifts_the_readings_since_the_last():
    def shifting(second, **shifts):
        return [tick.model_copy(update={"shifts": shifts}) for tick in ticks("a", at(second), live=True)]

    first = reading(5, x=1), *ticks("a", at(10))
    then = reading(195, fast=2), reading(-45, slow=3), reading(15, x=4, fast=5), *shifting(20, fast=-180, slow=60)
    assert means(*first, *then) == {10: {"x": 1}, 20: {"x": 4, "fast": 2, "slow": 3}}


def test_producers_that_catch_up_one_after_the_other_are_both_in_time():
    assembler = WindowAssembler()
    assembler.advance([wide(0, 1, "xy"), *ticks("a", at(0))], TEN_SECONDS)
    windows = []
    for tag in "xy":
        windows += assembler.advance([wide(second, 1, tag) for second in range(1, 7201)], TEN_SECONDS)
    windows += assembler.advance(ticks("a", at(7200)), TEN_SECONDS)
    assert [window.means for window in windows] == [wide(0, 1, "xy").values] * 720


def test_a_flood_from_a_fast_clock_does_not_make_the_present_late():
    assembler = WindowAssembler()
    assembler.advance([reading(59 + n / 1000, y=1) for n in range(1000)], TEN_SECONDS)
    assert [w.means for w in assembler.advance([reading(1, x=1), *ticks("a", at(10))], TEN_SECONDS)] == [{"x": 1}]


def test_the_newest_log_line_says_whether_the_blast_is_off():
    log = [
        record("log", 5, event="off_blast"),
        record("log", 25, event="on_blast"),
        record("log", 6, known=35, event="off_blast"),
    ]
    assert [window.logged_off_blast for window in windows_by_end(*log, *ticks("a", at(40))).values()] == [
        True,
        True,
        False,
        False,
    ]


def test_hours_follow_a_half_hour_zone():
    india = WindowSpec(HOUR, utc_offset=330 * MINUTE, tags=("x",))
    assert means(reading(1, x=1), *ticks("a", at(3600)), by=india) == {1800: {"x": 1}}


seconds = st.integers(0, 60)
readings_topic = st.lists(
    st.builds(reading, seconds, x=st.floats(-9, 9))
    | st.builds(Tick, furnace=st.just("a"), time=seconds.map(at), topic=st.just(Topic.READINGS), final=st.just(False))
)
records_topic = st.lists(
    st.builds(record, st.sampled_from(["lab", "charge", "log"]), seconds)
    | st.builds(Tick, furnace=st.just("a"), time=seconds.map(at), topic=st.just(Topic.RECORDS), final=st.just(False))
)


@given(readings_topic, records_topic, st.randoms())
def test_windows_do_not_depend_on_interleaving_batching_or_restarts(readings, records, random):
    end = ticks("a", at(70))
    expected = list(assemble_windows([[*readings, *records, *end]], TEN_SECONDS))

    queues = [[*readings, end[0]], [*records, end[1]]]
    assembler = WindowAssembler()
    windows = []
    while queues := [queue for queue in queues if queue]:
        windows += assembler.advance([random.choice(queues).pop(0)], TEN_SECONDS)
        assembler = load_state(WindowAssembler, dump_state(assembler))
    assert windows == expected


def test_a_late_reading_that_is_still_valid_stands_in_where_its_tag_has_no_other():
    def slow(second, until, **values):
        return reading(second, **values).model_copy(update={"valid_until": at(until)})

    first = reading(5, x=1), *ticks("a", at(12))
    late = slow(0, 20, x=9, y=2), slow(1, 20, y=3), slow(1, 20, y=3), slow(2, 12, z=4)
    then = reading(15, x=5), slow(22, 99, y=6), slow(24, 99, y=8), *ticks("a", at(40))
    assert means(*first, *late, *then) == {10: {"x": 1}, 20: {"x": 5, "y": 3}, 30: {"y": 7}, 40: {}}


def test_a_backfill_is_never_scored():
    loaded = reading(3, x=9), record("charge", 4, values={"coke_charged": 20})
    [window] = windows_by_end(
        reading(5, x=1), *(m.model_copy(update={"backfill": True}) for m in loaded), *ticks("a", at(10))
    ).values()
    assert (window.means, window.records) == ({"x": 1}, [])


def test_a_day_of_charges_does_not_make_it_forget_an_analysis():
    charges = [record("charge", second, values={"coke_charged": 20}) for second in range(60, 86_400, 60)]
    first, corrected = (record("lab", 0, values={"hot_metal_si": si}) for si in (0.4, 0.5))
    windows = windows_by_end(
        first, *charges, *ticks("a", at(86_400)), corrected, *ticks("a", at(90_000)), by=WindowSpec(HOUR)
    )
    assert [found.values for found in windows[90_000].records] == [{"hot_metal_si": 0.5}]
