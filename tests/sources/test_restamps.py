"""Equal charges in a row each count, and a value that is only stamped again does not."""

import random
from itertools import accumulate, pairwise

import pytest

from sources.rig import HISTORY, at
from tuyere.ingest.sources.restamps import StampedValue, add_stamp, is_new_charge


def counted(stamps):
    earlier = []
    weights = []
    for time, value in stamps:
        if value and is_new_charge(earlier, time, value):
            weights.append(value)
        add_stamp(earlier, StampedValue(time, value))
    return weights


@pytest.mark.parametrize(
    ("stamps", "weights"),
    [
        ([(7, 22), (391, 22), (760, 22), (1170, 23)], [22, 22, 22, 23]),
        ([(0, 22), (300, 22), (600, 22), (900, 23), (1200, 23)], [22, 22, 22, 23, 23]),
        ([(7, 22), (20, 0), (391, 22), (400, 0), (760, 22)], [22, 22, 22]),
        ([(second, 22 + second // 400) for second in range(0, 800, 5)], [22, 23]),
        ([(second, 22 + second // 400) for second in range(0, 800, 60)], [22, 23]),
        ([(7, 21), (391, 22), (991, 22), (1591, 22), (1700, 23)], [21, 22, 23]),
        ([(7, 22), (3607, 22), (7207, 22), (36007, 22)], [22]),
        ([(7, 22), (100, None), (391, 22), (760, 22)], [22, 22]),
        ([(7, 22), (100, None), (390, 0), (391, 22)], [22]),
    ],
    ids=["uneven", "even", "through zero", "scans", "minutes", "timer", "hours", "restart", "restart through zero"],
)
def test_which_stamps_are_charges(stamps, weights):
    assert counted(stamps) == weights


@pytest.mark.parametrize("gap", [120, 180, 300])
def test_a_round_gap_is_no_timer_if_longer_gaps_had_no_stamp(gap):
    assert counted([(67, 21), (530, 22), (1001, 23), (1001 + gap, 23)]) == [21, 22, 23, 23]


def test_a_timer_that_twice_falls_near_a_charge_hides_no_later_charge():
    rng = random.Random(0)
    charges = [rng.randrange(100, 400) + 600 * number for number in range(2, 9)]
    stamps = [(time, 22) for time in sorted([7, 590, 600, 1190, *range(1200, 5400, 600), *charges])]
    assert len(counted(stamps)) == 3 + len(charges)


def uneven_times(count):
    rng = random.Random(0)
    return list(accumulate(rng.uniform(280, 520) for _ in range(count)))


@pytest.mark.parametrize("timer", [120, 180, 300, 600])
def test_equal_charges_count_even_just_after_a_timers_stamp(timer):
    charges = uneven_times(500)
    stamps = sorted([*charges, *range(timer, int(charges[-1]), timer)])
    assert len(counted((time, 22) for time in stamps)) == pytest.approx(len(charges), rel=0.025)


@pytest.mark.parametrize("timer", [120, 180, 300])
def test_a_timer_that_restarts_at_every_stamp_adds_no_charges(timer):
    charges = uneven_times(500)
    restamps = [start + wait for start, end in pairwise(charges) for wait in range(timer, int(end - start), timer)]
    assert len(counted((time, 22) for time in sorted(charges + restamps))) == pytest.approx(len(charges), rel=0.025)


def test_one_early_charge_does_not_make_a_timer_of_an_exact_schedule():
    times = [*range(7, 3000, 300), *range(2900, 6000, 300)]
    assert len(counted((time, 22) for time in times)) == len(times)


@pytest.mark.parametrize("kind", ["historian", "sql"])
def test_a_historian_or_a_table_of_changes_counts_equal_charges_however_it_is_polled(plant_database, rig, kind):
    plant_database.create(HISTORY)
    shape = {"table": "History", "time": "DateTime", "tag": "TagName", "value": "Value", "step_s": 1}
    source = rig(kind=kind, url=plant_database.url, tags={"COKE": "coke_charged"}, **shape if kind == "sql" else {})
    rows = [(7, 22, "Delta"), (391, 22, "Full"), (760, 22, "Full"), (1170, 23, "Delta"), (1300, None, "Delta")]
    for second, weight, mode in [*rows, (1500, 23, "Delta"), (5100, 23, "Full")]:
        plant_database.insert("History", (at(second), "COKE", weight, 0, 192, mode, "UTC", "Latest"))
        source.poll(at(second + 5))
        source.restart()
    assert source.records("coke_charged") == [(7, 22), (391, 22), (760, 22), (1170, 23)]
