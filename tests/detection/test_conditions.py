"""The default monitor on simulated furnaces. This shows that it behaves as meant, not how accurate it is."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from support import DAY, HOUR, MINUTE, SECOND, START, alter_tag, run_monitor
from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.predictor import feature_groups
from tuyere.detection.adaptive.sensors.checks import SensorChecker
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.inputs import StepBatch, native_step
from tuyere.detection.memory import Memory
from tuyere.detection.method import MonitorMethod
from tuyere.detection.model import open_monitor
from tuyere.detection.parameters import Parameters
from tuyere.messages.schemas import Record
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.states import State
from tuyere.simulation import Episode, Simulator
from tuyere.simulation.history import history

SEEDS = [0, 1, 2]
FAULT = START + 14 * HOUR
BLAST = ["blast_volume", "blast_pressure", "cold_blast_pressure", "top_pressure"]
PAPERS_FIRST_CASE = (
    "blast_volume",
    "blast_temperature",
    "blast_pressure",
    "oxygen_flow",
    "top_co",
    "top_co2",
    "top_h2",
)


def simulate(seed, *episodes, start=START, until=FAULT + 4 * HOUR, step=MINUTE, tags=None):
    rows = history(Simulator(seed, episodes), start, until, step)
    return rows[list(tags)].dropna(how="all") if tags else rows


@cache
def model_file(seed, tags=None, step=MINUTE, days=7):
    past = simulate(seed, start=START - days * DAY, until=START, tags=tags, step=step)
    return fit_monitor(past, Plant(), Furnace(), epochs=4).file


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("condition", "within"),
    [
        ("hanging", 10 * MINUTE),
        ("slip", MINUTE),
        ("channeling", 8 * MINUTE),
        ("low_stockline", 25 * MINUTE),
        ("water_leak", 6 * HOUR),
        ("cold_hearth", 9 * HOUR),
        ("hot_hearth", 9 * HOUR),
    ],
)
def test_each_condition_gives_one_alarm_by_its_name(seed, condition, within):
    slow = {"onset": 6 * HOUR, "duration": 12 * HOUR} if within > HOUR else {}
    results = run_monitor(model_file(seed), simulate(seed, Episode(condition, FAULT, **slow), until=FAULT + 26 * HOUR))
    assert results.conditions == [condition]
    [alarm] = results.alarms
    assert FAULT < alarm.raised_at <= FAULT + within
    assert alarm.ended_by is State.NORMAL
    assert alarm.diagnosis.evidence
    assert results.notices == []


@pytest.mark.parametrize("seed", SEEDS)
def test_a_hang_that_starts_in_a_stove_change_is_caught_before_the_wind_is_cut(seed):
    began = Simulator(seed).stove_changes(FAULT, FAULT + 3 * HOUR)[1][0] + MINUTE
    results = run_monitor(model_file(seed), simulate(seed, Episode("hanging", began)))
    assert results.conditions == ["hanging"]
    assert began < results.alarms[0].raised_at <= began + 12 * MINUTE


@pytest.mark.parametrize("seed", SEEDS)
def test_thirty_normal_days_are_quiet(seed):
    results = run_monitor(model_file(seed), simulate(seed, until=START + 30 * DAY))
    assert len(results.alarms) <= 10
    # The simulated hearth does wander by 40 °C now and then.
    of_hearth = results.verdicts.condition.isin(["cold_hearth", "hot_hearth"])
    assert (results.verdicts.alarm & ~of_hearth).mean() < 0.005
    assert of_hearth.mean() < 0.08
    assert results.verdicts.state.isin([State.NORMAL, State.ALARM]).mean() > 0.999
    assert results.notices == []


def test_a_cold_start_at_any_time_gives_a_verdict_at_once_and_no_alarm():
    rows = simulate(0, start=START + 40 * DAY, until=START + 42 * DAY)
    for start in START + 40 * DAY + np.arange(24) * 107 * MINUTE:
        results = run_monitor(model_file(0), rows[start : start + 45 * MINUTE])
        assert (results.alarms, set(results.verdicts.state[3:])) == ([], {State.NORMAL})


@pytest.mark.parametrize("seed", SEEDS)
def test_a_planned_wind_down_and_the_restart_raise_nothing(seed):
    results = run_monitor(model_file(seed), simulate(seed, Episode("wind_down", FAULT), until=FAULT + 20 * HOUR))
    assert (results.alarms, results.notices) == ([], [])
    assert results.verdicts.state[FAULT + 3 * HOUR] == State.OFF_BLAST


def test_a_wind_down_that_began_in_a_gap_is_no_sudden_cut():
    rows = simulate(0, Episode("wind_down", FAULT))
    assert run_monitor(model_file(0), rows.drop(rows[FAULT - 3 * MINUTE : FAULT + 40 * MINUTE].index)).alarms == []


def test_slow_data_tells_an_hours_wind_down_from_a_quick_cut_and_a_hang():
    step = 10 * MINUTE

    def conditions(episode):
        return run_monitor(
            model_file(1, step=step), simulate(1, episode, step=step, until=FAULT + 12 * HOUR)
        ).conditions

    assert conditions(Episode("wind_down", FAULT)) == []
    assert conditions(Episode("wind_down", FAULT, onset=20 * MINUTE)) == ["unrecognised"]
    assert conditions(Episode("hanging", FAULT)) == ["hanging"]


def test_a_hang_during_a_wind_down_still_alarms():
    results = run_monitor(
        model_file(0), simulate(0, Episode("wind_down", FAULT, severity=0.3), Episode("hanging", FAULT + 40 * MINUTE))
    )
    assert results.conditions == ["hanging"]


def with_blast_off(rows, start, end):
    for tag in BLAST:
        rows = alter_tag(rows, tag, start, end, lambda values: values * 0.02)
    return rows


def test_an_emergency_stop_raises_an_alarm_that_outlasts_the_blast():
    results = run_monitor(model_file(0), with_blast_off(simulate(0), FAULT, FAULT + 3 * HOUR))
    stop = results.verdicts[FAULT + MINUTE : FAULT + HOUR]
    assert (set(stop.state), set(stop.alarm)) == ({State.OFF_BLAST}, {True})
    assert results.alarms[0].ended_by is State.OFF_BLAST
    assert {clue.tag: clue.actual < clue.usual / 10 for clue in results.alarms[0].diagnosis.evidence}["blast_volume"]


def test_a_stop_that_the_log_announces_is_no_emergency():
    log = [Record(type="log", furnace="a", time=FAULT, event="off_blast")]
    assert run_monitor(model_file(0), with_blast_off(simulate(0), FAULT, FAULT + DAY), first=log).alarms == []


def test_a_stoppage_that_is_never_ended_hides_no_fault_after_an_hour_on_blast():
    began = FAULT - 6 * HOUR
    log = [Record(type="log", furnace="a", time=began, event="off_blast")]
    results = run_monitor(model_file(0), simulate(0, Episode("hanging", FAULT)), first=log)
    assert set(results.verdicts.state[began : began + 59 * MINUTE]) == {State.OFF_BLAST}
    assert State.OFF_BLAST not in set(results.verdicts.state[began + HOUR :])
    assert results.conditions == ["hanging"]
    assert run_monitor(model_file(0), with_blast_off(simulate(0), FAULT, FAULT + DAY), first=log).alarms


def test_a_hangs_alarm_stands_while_the_wind_is_off():
    rows = with_blast_off(simulate(0, Episode("hanging", FAULT)), FAULT + 20 * MINUTE, FAULT + 90 * MINUTE)
    results = run_monitor(model_file(0), rows)
    assert results.conditions == ["hanging"]
    assert results.verdicts.alarm[FAULT + 15 * MINUTE : FAULT + 90 * MINUTE].all()


def test_a_leak_never_becomes_the_baseline_and_does_not_hide_a_hang():
    leak = Episode("water_leak", FAULT, duration=DAY)
    hang = Episode("hanging", FAULT + 10 * HOUR)
    results = run_monitor(model_file(0), simulate(0, leak, hang, until=FAULT + 20 * HOUR))
    alarms = {alarm.diagnosis.condition: alarm for alarm in results.alarms}
    assert len(alarms) == len(results.alarms)
    assert (alarms["water_leak"].ended_at, alarms["hanging"].ended_by) == (None, State.NORMAL)
    assert alarms["hanging"].ended_at < hang.start + 2 * HOUR
    assert results.verdicts.alarm[FAULT + 3 * HOUR :].all()


@pytest.mark.parametrize(
    ("tag", "change"), [("blast_temperature", -190), ("oxygen_flow", -9000), ("coal_injection", -25)]
)
def test_what_operators_set_is_no_fault(tag, change):
    rows = alter_tag(simulate(0, until=FAULT + DAY), tag, FAULT, FAULT + DAY, lambda values: values + change)
    assert run_monitor(model_file(0), rows).alarms == []


def test_contributions_are_signed_and_in_the_signals_own_units():
    rows = simulate(0, Episode("hanging", FAULT))
    verdicts = run_monitor(model_file(0), rows).verdicts
    hung = verdicts.loc[FAULT + 15 * MINUTE]
    measured = rows.dropna(subset="pressure_drop").loc[FAULT + 15 * MINUTE]
    assert hung.top_variable == "pressure_drop"
    assert hung.actual["pressure_drop"] == pytest.approx(measured.pressure_drop, abs=0.2)
    assert 20 < hung.actual["pressure_drop"] - hung.expected["pressure_drop"] < 70
    for verdict in verdicts[: FAULT - HOUR].itertuples():
        for signal in verdict.actual.keys() & {"pressure_drop", "blast_volume", "top_pressure", "gas_utilisation"}:
            assert verdict.expected[signal] == pytest.approx(verdict.actual[signal], rel=0.2)


@pytest.mark.parametrize(
    "extra", [(), ("cold_blast_temperature", "top_pressure", "cold_blast_pressure", "permeability")]
)
def test_the_papers_tags_catch_a_hang_with_or_without_redundant_ones(extra):
    tags = PAPERS_FIRST_CASE + extra
    results = run_monitor(model_file(1, tags), simulate(1, Episode("hanging", FAULT), tags=tags))
    assert results.conditions == ["hanging"]
    assert FAULT < results.alarms[0].raised_at <= FAULT + 10 * MINUTE


def doubled(rows):
    return rows.join(rows[[*BLAST, "top_temperature_2"]].dropna().add_prefix("spare "))


@cache
def doubled_model_file():
    return fit_monitor(doubled(simulate(0, start=START - 7 * DAY, until=START)), Plant(), Furnace(), epochs=4).file


@pytest.mark.parametrize("condition", ["hanging", "channeling"])
def test_copies_under_other_names_change_neither_the_alarm_nor_its_name(condition):
    rows = simulate(0, Episode(condition, FAULT))
    results = run_monitor(doubled_model_file(), doubled(rows))
    assert results.conditions == [condition]
    assert abs(results.alarms[0].raised_at - run_monitor(model_file(0), rows).alarms[0].raised_at) <= 3 * MINUTE


@pytest.mark.parametrize("condition", ["slip", "low_stockline", "water_leak", "cold_hearth"])
def test_no_condition_is_named_on_tags_that_the_plant_lacks(condition):
    tags = (*PAPERS_FIRST_CASE, "top_pressure", "top_temperature_1", "top_temperature_2")
    results = run_monitor(
        model_file(1, tags), simulate(1, Episode(condition, FAULT, severity=2), until=FAULT + 12 * HOUR, tags=tags)
    )
    assert not {"slip", "low_stockline", "water_leak", "cold_hearth", "hot_hearth"} & set(results.conditions)


def test_a_slip_is_caught_within_the_step_in_which_it_happens():
    file = model_file(0, step=2 * SECOND, days=1)
    results = run_monitor(
        file, simulate(0, Episode("slip", START + HOUR + 7 * SECOND), until=START + 2 * HOUR, step=SECOND)
    )
    assert file.manifest.step_s == 30
    assert (results.conditions, results.alarms[0].raised_at) == (["slip"], START + HOUR + 30 * SECOND)


def test_a_rod_that_is_raised_for_each_dump_and_lowered_again_is_no_slip():
    def raised(rows):
        parked = rows.index.minute % 7 == 0
        return rows.assign(
            **{rod: rows[rod].mask(parked & rows[rod].notna(), 0) for rod in ("stockline_1", "stockline_2")}
        )

    file = fit_monitor(raised(simulate(0, start=START - 2 * DAY, until=START)), Plant(), Furnace(), epochs=1).file
    assert run_monitor(file, raised(simulate(0, Episode("slip", FAULT + 2 * MINUTE)))).conditions == ["slip"]


@pytest.mark.parametrize("condition", ["hanging", "channeling"])
def test_a_fault_that_lasts_for_hours_does_not_become_the_baseline(condition):
    results = run_monitor(
        model_file(1), simulate(1, Episode(condition, FAULT, duration=6 * HOUR), until=FAULT + 12 * HOUR)
    )
    assert [name for name in results.conditions if name != "cold_hearth"] == [condition]  # a long channel does cool it
    assert results.verdicts.alarm[FAULT + 15 * MINUTE : FAULT + 6 * HOUR].all()


def test_a_feed_slower_than_the_model_still_raises_a_hang():
    rows = simulate(0, Episode("hanging", START + HOUR), until=START + 2 * HOUR, step=2 * MINUTE)
    assert run_monitor(model_file(0, step=10 * SECOND, days=2), rows).conditions == ["hanging"]


def test_losing_sight_of_a_leak_is_not_a_recovery_and_a_gap_does_not_split_it():
    rows = simulate(0, Episode("water_leak", FAULT), until=FAULT + 8 * HOUR)
    rows = rows[(rows.index <= FAULT + 3 * HOUR) | (rows.index > FAULT + 210 * MINUTE)]
    rows.loc[FAULT + 4 * HOUR :, ["soft_water_return_flow", "top_h2"]] = np.nan
    [alarm] = run_monitor(model_file(0), rows).alarms
    assert (alarm.ended_by, alarm.ended_at > FAULT + 5 * HOUR) == (State.INCOMPLETE, True)


@pytest.mark.parametrize("tags", [PAPERS_FIRST_CASE, ("blast_volume", "pressure_drop", "top_co", "top_co2")])
def test_a_wind_down_is_no_hang_without_top_pressure(tags):
    assert (
        run_monitor(
            model_file(1, tags), simulate(1, Episode("wind_down", FAULT), until=FAULT + 12 * HOUR, tags=tags)
        ).alarms
        == []
    )


def test_a_dead_flow_meter_is_no_hang_without_top_pressure():
    rows = alter_tag(simulate(1, tags=PAPERS_FIRST_CASE), "blast_volume", FAULT, FAULT + DAY, lambda wind: wind * 0)
    results = run_monitor(model_file(1, PAPERS_FIRST_CASE), rows)
    assert (results.alarms, [notice.tag for notice in results.notices]) == ([], ["blast_volume"])


@pytest.mark.parametrize("minutes", [1.5, 2, 3, 5])
def test_purges_raise_no_notice_on_slow_data(minutes):
    slow = simulate(1, until=START + 5 * DAY, step=minutes * MINUTE)
    assert run_monitor(model_file(1, step=minutes * MINUTE), slow).notices == []


def with_blank_tags(rows, tags, start, end):
    for tag in tags:
        rows = alter_tag(rows, tag, start, end, lambda values: values * np.nan)
    return rows


def only_the_blower(rows, start, end):
    """The flow and the furnace's own pressures are blank, and the cold blast is at a third."""
    rows = with_blank_tags(rows, ["blast_volume", "blast_pressure", "top_pressure"], start, end)
    return alter_tag(rows, "cold_blast_pressure", start, end, lambda values: np.full_like(values, 135))


def test_a_blower_that_idles_does_not_end_a_stoppage_or_blame_the_blank_tags():
    idle = FAULT + 2 * HOUR
    end = FAULT + 4 * HOUR
    rows = only_the_blower(simulate(0, Episode("wind_down", FAULT), until=FAULT + 10 * HOUR), idle, end)
    results = run_monitor(model_file(0), rows[(rows.index <= idle + HOUR) | (rows.index > idle + 70 * MINUTE)])
    assert set(results.verdicts.state[idle:end]) == {State.OFF_BLAST, State.STALE}
    assert (results.alarms, results.notices, results.verdicts.state.iloc[-1]) == ([], [], State.NORMAL)


def test_one_low_blast_tag_alone_is_neither_normal_nor_a_stoppage():
    results = run_monitor(model_file(0), only_the_blower(simulate(0), FAULT, FAULT + DAY))
    assert set(results.verdicts.state[FAULT + 5 * MINUTE :]) <= {State.INCOMPLETE, State.ALARM}


def test_a_hang_stays_in_alarm_when_the_wind_is_cut_and_one_blast_tag_is_left():
    cut = FAULT + 15 * MINUTE
    results = run_monitor(model_file(0), only_the_blower(simulate(0, Episode("hanging", FAULT)), cut, FAULT + DAY))
    assert (results.conditions, set(results.verdicts.state[cut : cut + HOUR])) == (["hanging"], {State.ALARM})


def test_a_pressure_that_goes_blank_in_a_wind_down_is_not_held_until_it_looks_like_a_hang():
    rows = simulate(1, Episode("wind_down", FAULT), step=10 * MINUTE)
    rows = with_blank_tags(rows, ["blast_pressure"], FAULT + 30 * MINUTE, FAULT + DAY)
    assert run_monitor(model_file(1, step=10 * MINUTE), rows).alarms == []


@pytest.mark.parametrize(("pressure_fall", "accepted"), [(0.9, True), (0.1, False), (-0.9, False)])
def test_a_drop_in_wind_is_accepted_at_once_if_the_pressure_shares_it(pressure_fall, accepted):
    sensors = open_monitor(model_file(1, step=10 * MINUTE)).settings.sensors
    usual = sensors.arrays["usual"]
    wind, hot = map(sensors.inputs.tags.index, BLAST[:2])
    means = np.array([usual, usual, usual])
    means[2, wind] -= 1.1 * sensors.profiles["blast_volume"].jump
    means[2, hot] -= pressure_fall * sensors.profiles["blast_pressure"].jump
    steps = StepBatch(means, means, means, np.nan * means, np.zeros(3, dtype=bool))
    checked = SensorChecker(DetectorContext(Memory(), sensors.inputs, Parameters()), sensors).check(steps)
    assert checked.values[2, wind] == means[2 if accepted else 1, wind]


def test_a_plants_own_column_is_not_scored_in_a_restart_but_a_hang_is():
    def with_steam(*episodes, **period):
        rows = simulate(0, *episodes, step=5 * MINUTE, **period)
        noise = np.random.default_rng(0).normal(0, 0.02, len(rows))
        rising = (rows.index > FAULT + 3 * HOUR) & (rows.blast_volume < 0.75 * rows.blast_volume.iloc[:20].mean())
        return rows.assign(steam=np.where(rows.blast_volume.isna(), np.nan, 3 + 2 * rising + noise))

    file = fit_monitor(with_steam(start=START - 4 * DAY, until=START), Plant(), Furnace(), epochs=1).file
    stop = Episode("wind_down", FAULT)
    until = FAULT + 12 * HOUR
    rows = with_steam(stop, until=until)
    assert run_monitor(file, rows).alarms == []

    restart = rows[FAULT + 3 * HOUR :].query("blast_volume > 0.65 * blast_volume.max()").index[0]
    assert run_monitor(file, with_steam(stop, Episode("hanging", restart), until=until)).conditions == ["hanging"]
    assert run_monitor(file, alter_tag(rows, "steam", until - HOUR, until, lambda steam: steam + 2)).alarms


def test_sparse_columns_do_not_slow_the_step_however_many_they_are():
    rows = simulate(0, tags=("blast_volume", "blast_pressure"))
    rows = rows.assign(**dict.fromkeys(["P", "Mn", "As"], rows.blast_volume[::120]))
    assert native_step(rows, Plant(), None) == MINUTE


def test_every_feature_is_shown_in_its_own_unit_and_a_soaring_heat_load_alarms():
    rows = simulate(0)
    results = run_monitor(
        model_file(0), alter_tag(rows, "heat_load", FAULT, FAULT + HOUR, lambda load: load * np.geomspace(1, 4, 60))
    )
    actual = results.verdicts.actual[FAULT]
    assert "heat_load" in actual
    for feature in actual.keys() & set(rows):
        assert actual[feature] == pytest.approx(rows[feature][:FAULT].dropna().iloc[-3:].median(), rel=0.3), feature
    [alarm] = results.alarms
    assert max(alarm.contributions, key=alarm.contributions.get) == "heat_load"


@pytest.mark.parametrize(("condition", "within"), [("hanging", 10 * MINUTE), ("channeling", 8 * MINUTE)])
def test_hundreds_of_a_plants_own_tags_neither_split_the_furnaces_features_nor_hide_a_fault(condition, within):
    rows = with_own_tags(simulate(0, Episode(condition, FAULT), start=FAULT - 3 * HOUR, until=FAULT + HOUR // 2))
    model = open_monitor(wide_model_file())
    first, *others = feature_groups(model.arrays["linear"])
    assert others
    assert all(name.startswith("armour_") for name in model.features.names[first.stop :])
    [alarm] = run_monitor(wide_model_file(), rows).alarms
    assert alarm.diagnosis.condition == condition
    assert FAULT < alarm.raised_at <= FAULT + within


def with_own_tags(rows):
    """Add 300 simulated tags, which come first in the order of names."""
    values = np.random.default_rng(len(rows)).normal(80, 1, (len(rows), 300))
    return pd.concat([pd.DataFrame(values, rows.index).add_prefix("armour_"), rows], axis=1)


@cache
def wide_model_file():
    past = with_own_tags(simulate(0, start=START - 2 * DAY, until=START))
    return fit_monitor(past, Plant(), Furnace(), method=MonitorMethod.LINEAR).file


def test_the_inputs_of_models_that_have_scored_can_be_compared():
    one, other = (open_monitor(model_file(0)).inputs for _ in range(2))
    assert one.holds.tolist() == other.holds.tolist()
    assert one == other
