"""A step's means are of valid readings, weighted by time."""

import random
from statistics import fmean

import pytest

from support import HOUR, SECOND, START
from tuyere.messages.schemas import Readings
from tuyere.streams.windows import WindowAggregator, WindowSpec

RANGES = dict.fromkeys("abcd", (0, 10_000))


def windows(rows, step, aggregator=None, *, restarting=False):
    """Aggregate rows by second, in which None is a withdrawn value. Return the windows by their end second."""
    spec = WindowSpec(step * SECOND, ranges=RANGES)
    aggregator = aggregator or WindowAggregator()
    found = []
    for second, row in sorted(rows.items()):
        time = START + second * SECOND
        values = {tag: value for tag, value in row.items() if value is not None}
        found += aggregator.close(time - SECOND / 1000, spec.step)
        aggregator.add(time, [Readings(furnace="a", time=time, values=values, withdrawn=row.keys() - values)], spec)
        if restarting:
            aggregator = WindowAggregator.model_validate_json(aggregator.model_dump_json())
    found += aggregator.close(spec.end_of(time), spec.step)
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


def test_a_restart_at_any_row_changes_nothing():
    full, sparse = changes(1, 1500)
    rows = full | {second + 1500: row for second, row in sparse.items()}
    assert windows(rows, 30, restarting=True) == windows(rows, 30)


def test_a_step_that_was_saved_without_times_is_finished_by_row():
    saved = WindowAggregator(open_end=START + HOUR, sums={"a": 30, "b": 5}, repeats={"a": (2, 10, 20)})
    found = windows({3590: {"a": 60}, 3600: {"b": 7}, 3610: {"a": 1}}, 3600, saved)
    assert (found[3600].means, found[7200].means) == ({"a": 30, "b": 6}, {"a": 1})


@pytest.mark.parametrize(
    ("first", "second", "means"),
    [({"a": 1}, {"b": 2}, {"a": 1, "b": 2}), ({"a": 1, "b": 2}, {"b": 2}, {"b": 2}), ({"a": 1, "b": 2}, {}, {"b": 2})],
    ids=["two producers", "corrected row", "null alone"],
)
def test_a_null_withdraws_only_its_own_producers_value(first, second, means):
    spec = WindowSpec(10 * SECOND, ranges=RANGES)
    aggregator = WindowAggregator()
    rows = [
        Readings(furnace="a", time=START, values=first),
        Readings(furnace="a", time=START, values=second, withdrawn=["a"]),
    ]
    aggregator.add(START, rows, spec)
    assert [window.means for window in aggregator.close(START, spec.step)] == [means]
