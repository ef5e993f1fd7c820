"""The search for similar earlier alarms."""

import random
from dataclasses import replace
from itertools import compress

import pytest
from sqlalchemy import select

from support import HOUR, MINUTE, START, rewind, run_monitor
from tuyere.alarms.similarity import AlarmMatcher, AlarmTraits, strongest_of
from tuyere.messages.results import Alarm, Clue, Diagnosis
from tuyere.plant.conditions import UNRECOGNISED, Condition
from tuyere.simulation import Episode, Simulator
from tuyere.simulation.history import history
from tuyere.storage.alarms import similar
from tuyere.storage.database import migrate
from tuyere.storage.results import store
from tuyere.storage.schema.results import alarms

HANG = {"pressure_drop": 100, "top_pressure": 30, "blast_volume": 20, "top_h2": 1}
HEARTH = {"hot_metal_si": 10, "hot_metal_temperature": 9}


class AlarmHistory:
    """Adds and queries alarms. Each is identified by the second in which it was raised."""

    def __init__(self, site, client):
        self.site = site
        self.client = client
        site.register()

    def add(self, raised, contributions=HANG, condition=Condition.HANGING, by=1, **more):
        """Its evidence is every signal, `by` above the usual."""
        diagnosis = condition and Diagnosis(condition, [Clue(tag, 5 + by, 5, "") for tag in contributions])
        alarm = self.site.alarm(raised, raised + 1, contributions)
        self.site.store(replace(alarm, diagnosis=diagnosis, **more))

    def path(self, raised):
        return f"/api/v1/furnaces/bf1/alarms/{int(self.site.at(raised).timestamp())}"

    def similar(self, raised=0, **query):
        return self.client.get(f"{self.path(raised)}/similar", params=query).raise_for_status().json()

    def times(self, raised=0, **query):
        return [each["alarm"]["id"] - self.site.at(0).timestamp() for each in self.similar(raised, **query)]

    def judge(self, raised, **verdict):
        self.client.put(f"{self.path(raised)}/verdict", json=verdict).raise_for_status()


@pytest.fixture
def past(site, client):
    return AlarmHistory(site, client)


def test_earlier_ones_come_most_similar_first_with_what_operators_said(past):
    longer = {signal: 50 * size for signal, size in HANG.items()}
    past.add(-9_000_000, longer, model_id="older")
    past.add(-20, HANG | {"top_pressure": 90, "gas_utilisation": 60})
    past.add(-10, {"top_h2": 5})
    past.add(0)
    past.add(10)
    past.judge(-9_000_000, real=False)
    for number in range(12):
        past.client.post(f"{past.path(-9_000_000)}/comments", json={"text": str(number)})

    best, other = past.similar()
    assert (best["similarity"], best["shared"]) == (1, ["pressure_drop", "top_pressure", "blast_volume"])
    assert (best["alarm"]["state"], best["alarm"]["verdict"]["real"]) == ("suppressed", False)
    assert [comment["text"] for comment in best["comments"]] == [str(number) for number in range(2, 12)]
    assert (other["similarity"], other["comments"]) == (0.89, [])
    assert (past.times(limit=1), past.times(-9_000_000)) == ([-9_000_000], [])
    for limit in 0, 21:
        assert past.client.get(f"{past.path(0)}/similar", params={"limit": limit}).status_code == 422


@pytest.mark.embedded
def test_its_own_furnace_wins_a_tie_and_simulated_ones_are_kept_apart(site, past):
    for furnace, source in {"bf1": "plant", "bf2": "plant", "old": "replay", "demo": "simulated"}.items():
        site.register(furnace, source=source)
    for raised, furnace in enumerate(["bf1", "old", "bf2", "demo", "bf1"], -4):
        past.add(raised, furnace=furnace)
    assert past.times() == [-4, -2, -3]
    site.register("bf1", source="simulated")
    assert past.times() == [-4, -1]


@pytest.mark.embedded
def test_the_search_is_bounded_and_a_neighbour_cannot_crowd_out_its_own_past(site, past, monkeypatch):
    monkeypatch.setattr(similar, "MAX_SEARCHED", 2)
    site.register("bf2")
    for raised, furnace in enumerate(["bf1"] * 3 + ["bf2"] * 3 + ["bf1"], -6):
        past.add(raised, furnace=furnace)
    assert past.times() == [-4, -5, -1, -2]


@pytest.mark.embedded
def test_an_operators_correction_counts_over_the_monitors_name(past):
    for raised, condition in enumerate(map(Condition, ["hanging", "slip", "hanging", "hanging"]), -3):
        past.add(raised, condition=condition)
    assert past.times() == [-1, -3]
    past.judge(-1, real=True, condition="channeling")
    past.judge(-2, real=True, condition="hanging")
    assert (past.times(), past.similar()[-1]["similarity"]) == ([-2, -3, -1], 0.8)


@pytest.mark.parametrize("condition", ["unrecognised", None])
def test_the_same_signals_the_other_way_are_not_alike(site, past, condition):
    for raised, by in (-2, -1), (-1, +1), (0, -2):
        past.add(raised, HEARTH, condition, by)
        sides = {"actual": dict.fromkeys(HEARTH, 5 + by), "expected": dict.fromkeys(HEARTH, 5)}
        site.store(site.verdict(raised, 9, contributions=HEARTH, **sides))
    assert (past.times(), past.times(-1)) == ([-2], [])


@pytest.mark.embedded
def test_the_noise_of_many_signals_makes_nothing_alike(past):
    for raised, strong in (-2, "t100"), (-1, "t101"), (0, "t100"):
        past.add(raised, {f"t{number}": 1 for number in range(200)} | {strong: 5}, None)
    assert past.times() == [-2]


@pytest.mark.parametrize("size", [float("inf"), float("nan")])
def test_an_alarm_whose_contribution_overflowed_does_not_spoil_later_searches(past, size):
    past.add(-2, HEARTH | {"top_h2": size}, Condition.COLD_HEARTH)
    past.add(-1)
    past.add(0)
    assert past.times() == [-1]


def test_emergency_stops_are_alike_by_their_evidence(site, past):
    stop = Diagnosis("unrecognised", [Clue("blast_volume", 0, 4000, ""), Clue("blast_pressure", 0, 350, "")])
    site.store(*(replace(site.alarm(raised), contributions={}, diagnosis=stop) for raised in (-3, 0)))
    site.store(replace(site.alarm(-2), contributions={}), site.alarm(-1, contributions={"blast_volume": -1}))
    assert (past.times(), past.times(-1)) == ([-3], [])
    assert past.similar()[0]["shared"] == ["blast_volume", "blast_pressure"]


@pytest.mark.embedded
def test_a_simulated_episode_finds_its_own_kind_and_no_other(site, past, adaptive_file):
    kinds = ["hanging", "channeling", "low_stockline", "water_leak", "cold_hearth", "hot_hearth"]
    starts = [START + (14 + 20 * number) * HOUR for number in range(2 * len(kinds))]
    episodes = [
        Episode(kind, start, 4 * HOUR if "hearth" in kind or "leak" in kind else None, severity=severity)
        for (severity, kind), start in zip([(s, k) for s in (1.2, 1.8) for k in kinds], starts, strict=True)
    ]
    alarms = run_monitor(adaptive_file, history(Simulator(3, episodes), START, starts[-1] + 10 * HOUR, MINUTE)).alarms
    # Without their names, so that it is the patterns and directions that are tested.
    site.store(*(replace(a, furnace="bf1", diagnosis=replace(a.diagnosis, condition="unrecognised")) for a in alarms))

    raised = [next(alarm.raised_at for alarm in alarms if alarm.raised_at > start) for start in starts]
    seconds = [(time - site.at(0)).total_seconds() for time in raised]
    found = [past.times(each) for each in seconds]
    assert found == [[]] * len(kinds) + [[first] for first in seconds[: len(kinds)]]


def test_the_quick_check_rules_out_most_alarms_and_none_that_is_similar():
    rng = random.Random(0)

    def some_alarm():
        sizes = {f"signal_{number}": rng.gauss(0, 1) ** 3 for number in range(12)}
        return AlarmTraits("a", START, rng.choice([Condition.SLIP, UNRECOGNISED]), None, strongest_of(sizes), {})

    matcher = AlarmMatcher(some_alarm()._replace(condition=Condition.SLIP))
    others = [some_alarm() for _ in range(3000)]
    kept = list(compress(others, matcher.may_match([other.contributions for other in others])))
    assert len(kept) < len(others) / 2
    assert matcher.best_matches(kept, 3000) == matcher.best_matches(others, 3000) != []


def test_alarms_from_before_an_upgrade_get_their_strongest_signals(database):
    sizes = {f"signal_{number}": float(number % 10) for number in range(20)}
    with database.begin() as connection:
        store(connection, [Alarm("a", START + hour * HOUR, "m", 9, sizes if hour else {}) for hour in range(250)])
        stored = connection.execute(select(alarms)).all()
        connection.exec_driver_sql("ALTER TABLE alarms DROP COLUMN strongest")
    rewind(database, "0015")
    migrate(database)
    with database.connect() as connection:
        assert connection.execute(select(alarms)).all() == stored
    assert [len(row.strongest) for row in stored[:2]] == [0, 8]
