"""A step's means are of valid readings, weighted by time."""

import json
import random
from statistics import fmean

import pytest

from support import HOUR, SECOND, START
from tuyere.messages.schemas import Readings, Record, ticks
from tuyere.streams.assembler import WindowAssembler, assemble_windows
from tuyere.streams.state import dump_state, load_state
from tuyere.streams.windows import WindowSpec


def spec_of(step):
    return WindowSpec(step * SECOND, tags=tuple("abcd"), ranges=dict.fromkeys("abcd", (0, 10_000)))


def messages_of(rows):
    """Turn rows by second, in which None is a withdrawn value, into messages with a tick after each."""
    messages = []
    for second, row in sorted(rows.items()):
        time = START + second * SECOND
        values = {tag: value for tag, value in row.items() if value is not None}
        messages.append(Readings(furnace="a", time=time, values=values, withdrawn=row.keys() - values))
        messages += ticks("a", time)
    return [*messages, *ticks("a", time, final=True)]


def windows(rows, step, assembler=None):
    """Return the windows by their end second."""
    found = (assembler or WindowAssembler()).advance(messages_of(rows), spec_of(step))
    return {(window.end - START) // SECOND: window for window in found}


def changes(seed, seconds=7200):
    """Rows ten seconds apart: in full, and with only the values that changed."""
    rng = random.Random(seed)
    full = {}
    sparse = {}
    for second in range(10, seconds + 1, 10):
        moved = {tag: rng.uniform(90, 110) for tag in "abc" if second == 10 or rng.random() < 0.4}
        full[second] = full.get(second - 10, {}) | moved
        sparse |= {second: moved} if moved else {}
    return full, sparse


@pytest.mark.parametrize("seed", range(5))
def test_evenly_spaced_tags_give_their_plain_means_at_any_mix_of_rates(seed):
    rng = random.Random(seed)
    rows = {}
    for tag in "abc":
        every = rng.choice([1, 2, 5, 10])
        for second in range(rng.randint(1, every), 301, every):
            rows.setdefault(second, {})[tag] = rng.uniform(0, 100)
    for end, window in windows(rows, 30).items():
        for tag in "abc":
            own = [row[tag] for second, row in rows.items() if end - 30 < second <= end and tag in row]
            assert window.means[tag] == pytest.approx(fmean(own))
            assert window.extremes[tag] == (min(own), max(own))


def test_a_quicker_rate_does_not_outweigh_the_rest_of_the_hour():
    rows = {second: {"a": 5600} for second in range(10, 1801, 10)} | {s: {"a": 5400} for s in range(1801, 3601)}
    assert windows(rows, 3600)[3600].means["a"] == pytest.approx(5500, abs=0.5)


def test_the_last_value_before_an_outage_does_not_stand_for_all_of_it():
    rows = {second: {"a": 100} for second in [*range(10, 601, 10), *range(3000, 3601, 10)]} | {600: {"a": 200}}
    assert windows(rows, 3600)[3600].means["a"] < 103


def test_an_impossible_reading_enters_no_mean_but_a_step_of_them_is_reported():
    rows = {second: {"a": -9999 if second == 7 or second > 30 else 50, "b": 1} for second in range(1, 61)}
    first, second = windows(rows, 30).values()
    assert (first.means, first.extremes["a"], first.invalid) == ({"a": 50, "b": 1}, (50, 50), {})
    assert (second.means, second.invalid) == ({"b": 1}, {"a": -9999})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("step", [30, 3600])
def test_changes_give_the_means_of_the_full_rows(seed, step):
    full, sparse = (windows(rows, step) for rows in changes(seed))
    for end in (end for end in sparse if end > 600):
        assert sparse[end].means == pytest.approx(full[end].means, rel=5e-3)
        assert sparse[end].held.keys() == set("abc")
        assert sparse[end].minutes >= 0.95 * full[end].minutes or step < 60


@pytest.mark.parametrize(("last", "invalid"), [(None, {}), (-9999, {"d": -9999})])
def test_a_steady_value_holds_until_it_is_withdrawn_or_impossible(last, invalid):
    _, rows = changes(0)
    rows[10]["d"] = 42
    rows.setdefault(3590, {})["d"] = last
    found = windows(rows, 30)
    assert found[3600].means["d"] == 42
    for end in 3630, 7200:
        assert ("d" in found[end].means, found[end].invalid) == (False, invalid)


def test_a_dense_tag_with_a_few_blanks_is_not_held_when_it_stops():
    rows, _ = changes(0)
    rng = random.Random(0)
    for second, row in rows.items():
        rows[second] = {t: v for t, v in row.items() if rng.random() > 0.05 and (t != "a" or second <= 3600)}
    assert "a" not in windows(rows, 30)[3630].means


def awkward_rows(rng):
    """Stretches of rows, each with its own spacing, jitter, blanks and broken sensor."""
    rows = {}
    second = 0
    for _ in range(6):
        gap = rng.choice([1, 5, 10, 60])
        jitter = rng.choice([0, 0, 0.05, 0.4])
        share_sent = rng.choice([1, 1, 0.97, 0.4])
        broken = rng.choice([{}, {}, {"b": None}, {"b": -1 - rng.random()}])
        second += rng.choice([0, 0, 500])
        for _ in range(rng.randint(1, 80)):
            second += gap * (1 + rng.uniform(-jitter, jitter))
            rows[second] = {tag: rng.uniform(50, 100) for tag in "abcd" if rng.random() < share_sent} | broken
    return rows


@pytest.mark.parametrize("seed", range(12))
def test_one_block_gives_exactly_what_single_rows_give_with_a_restart_after_each(seed):
    rng = random.Random(seed)
    spec = spec_of(rng.choice([10, 30, 600]))
    messages = messages_of(awkward_rows(rng))
    readings = [message for message in messages if isinstance(message, Readings)]
    records = [
        Record(type="log", furnace="a", time=each.time, event=rng.choice(["off_blast", "on_blast"]))
        for each in rng.sample(readings, 5)
    ]
    assembler = WindowAssembler()
    found = list(assembler.advance(records, spec))
    for start in range(0, len(messages), 3):
        found += assembler.advance(messages[start : start + 3], spec)
        assembler = load_state(WindowAssembler, dump_state(assembler))
    assert found == list(assemble_windows([[*records, *readings, *messages[-2:]]], spec))


def test_slices_and_single_windows_keep_their_records():
    records = [Record(type="lab", furnace="a", time=START + second * SECOND, values={"d": 1}) for second in (15, 45)]
    found = assemble_windows([records, messages_of({second: {"a": second} for second in range(1, 61)})], spec_of(10))
    each = list(found)
    assert [len(window.records) for window in each] == [0, 1, 0, 0, 1, 0]
    assert (list(found[1:3]), list(found[4:5]), found[-2]) == (each[1:3], each[4:5], each[-2])


@pytest.mark.parametrize("watermark_s", [1800, 1801, 1805, 1809])
def test_a_step_that_the_first_release_saved_half_done_is_finished(watermark_s):
    saved = {
        "promised": dict.fromkeys(["readings", "records"], (START + watermark_s * SECOND).isoformat()),
        "open_end": (START + HOUR).isoformat(),
        "sums": {"b": 5, "a": 1800},
        "repeats": {"a": [180, 8, 12]},
        "minutes": [START.timestamp() / 60 + minute for minute in range(1, 31)],
    }
    rows = {second: {"a": 20, "b": 7} for second in range(1810, 3611, 10)}
    first, second = windows(rows, 3600, load_state(WindowAssembler, json.dumps(saved))).values()
    assert first.means == pytest.approx({"a": 15, "b": 6}, rel=0 if watermark_s == 1800 else 0.002)
    assert (first.extremes, first.minutes) == ({"a": (8, 20), "b": (5, 7)}, 60)
    assert second.means == {"a": 20, "b": 7}


@pytest.mark.parametrize(
    ("first", "second", "means"),
    [({"a": 1}, {"b": 2}, {"a": 1, "b": 2}), ({"a": 1, "b": 2}, {"b": 2}, {"b": 2}), ({"a": 1, "b": 2}, {}, {"b": 2})],
    ids=["two producers", "corrected row", "null alone"],
)
def test_a_null_withdraws_only_its_own_producers_value(first, second, means):
    rows = [
        Readings(furnace="a", time=START, values=first),
        Readings(furnace="a", time=START, values=second, withdrawn=["a"]),
    ]
    assert [window.means for window in assemble_windows([rows, ticks("a", START)], spec_of(10))] == [means]
