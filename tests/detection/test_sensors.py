"""A broken sensor is set aside and reported as such, and monitoring goes on without it."""

import numpy as np
import pytest

from support import HOUR, MINUTE, START, alter_tag, run_monitor
from tuyere.plant.states import SensorFault, State
from tuyere.simulation import Episode, Simulator
from tuyere.simulation.history import history

FAILURE = START + 3 * HOUR
REPAIR = START + 7 * HOUR


def stuck_at(value):
    return lambda values: np.full_like(values, value)


def frozen(values):
    return np.full_like(values, values[0])


def spiking(values):
    return np.where(np.arange(len(values)) % 5 == 0, 1.6 * values, values)


def simulate(*episodes):
    return history(Simulator(3, episodes), START, START + 9 * HOUR, MINUTE)


@pytest.mark.parametrize(
    ("tag", "change", "fault"),
    [
        ("top_temperature_2", stuck_at(-270), "out_of_range"),
        ("blast_temperature", stuck_at(1372), "out_of_range"),
        ("top_co", stuck_at(0.4), "out_of_range"),
        ("blast_pressure", stuck_at(np.nan), "missing"),
        ("blast_volume", frozen, "frozen"),
        ("top_h2", frozen, "frozen"),
        ("stockline_1", frozen, "frozen"),
        ("heat_load", spiking, "spiking"),
        ("blast_volume", lambda wind: wind / 8, "implausible"),
        ("blast_volume", lambda wind: wind * 0.85, "implausible"),
        ("blast_pressure", lambda pressure: pressure + 60, "implausible"),
        ("cold_blast_pressure", lambda pressure: pressure - 60, "implausible"),
        ("top_pressure", lambda pressure: pressure / 2, "implausible"),
        ("top_temperature_3", lambda heat: heat + 400, "implausible"),
        ("top_co2", lambda share: share / 2, "implausible"),
        ("stockline_2", lambda depth: depth + 3, "implausible"),
        ("soft_water_return_flow", lambda flow: flow / 2, "implausible"),
        ("heat_load", stuck_at(0), "implausible"),
    ],
)
def test_a_failed_sensor_gets_a_notice_and_no_alarm_and_comes_back(adaptive_file, tag, change, fault):
    results = run_monitor(adaptive_file, alter_tag(simulate(), tag, FAILURE, REPAIR, change))
    assert results.alarms == []
    assert set(results.verdicts.state[3:]) == {State.NORMAL}
    [notice] = [notice for notice in results.notices if notice.tag == tag]
    assert notice.fault == fault
    assert REPAIR < notice.ended_at < REPAIR + HOUR
    assert results.is_set_aside(tag)[notice.raised_at : REPAIR].all()
    assert {notice.tag for notice in results.notices} <= {tag, "top_co", "top_co2", "top_h2"}


@pytest.mark.parametrize("tag", ["blast_pressure", "blast_volume", "top_pressure", "top_co", "stockline_1"])
def test_a_hang_is_still_caught_without_a_tag(adaptive_file, tag):
    rows = alter_tag(simulate(Episode("hanging", FAILURE + HOUR)), tag, FAILURE, REPAIR, stuck_at(np.nan))
    results = run_monitor(adaptive_file, rows)
    assert results.conditions == ["hanging"]
    assert results.alarms[0].raised_at <= FAILURE + HOUR + 15 * MINUTE


def test_one_wild_value_and_an_analysers_purge_raise_nothing(adaptive_file):
    results = run_monitor(
        adaptive_file, alter_tag(simulate(), "heat_load", FAILURE, FAILURE + MINUTE, lambda load: 9 * load)
    )
    assert (results.alarms, results.notices, results.verdicts.exceeded[FAILURE : FAILURE + 3 * MINUTE].any()) == (
        [],
        [],
        False,
    )
    assert 0 < results.is_set_aside("top_co").mean() < 0.05


def test_extreme_readings_that_other_tags_confirm_stay_in_use(adaptive_file):
    results = run_monitor(
        adaptive_file, simulate(Episode("channeling", FAILURE, severity=2.5), Episode("hanging", REPAIR, severity=2))
    )
    assert (results.conditions, results.notices) == (["channeling", "hanging"], [])


def test_a_link_that_repeats_its_last_row_is_stale(adaptive_file):
    rows = Simulator(3).readings(START, START + 9 * HOUR, MINUTE)
    rows[FAILURE:REPAIR] = rows.loc[FAILURE].to_numpy()
    results = run_monitor(adaptive_file, rows)
    assert set(results.verdicts.state[FAILURE + 6 * MINUTE : REPAIR]) == {State.STALE}
    assert (results.alarms, results.verdicts.state[REPAIR + 5 * MINUTE]) == ([], State.NORMAL)


def test_with_most_features_gone_the_furnace_is_not_called_normal(adaptive_file):
    rows = simulate()
    rows.loc[FAILURE:REPAIR, rows.columns.difference(["blast_volume", "top_pressure"])] = np.nan
    assert set(run_monitor(adaptive_file, rows).verdicts.state[FAILURE + 5 * MINUTE : REPAIR]) == {State.INCOMPLETE}


@pytest.mark.parametrize("lost_at", [START, FAILURE])
@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("hanging", "^blast_volume|pressure$"),
        ("hanging", "^(blast|top)_pressure"),
        ("low_stockline", "^stockline"),
    ],
)
def test_the_few_features_that_are_left_still_alarm(adaptive_file, condition, kept, lost_at):
    rows = simulate(Episode(condition, FAILURE + HOUR))
    rows.loc[lost_at:, rows.columns.difference(rows.filter(regex=kept).columns)] = np.nan
    results = run_monitor(adaptive_file, rows)
    assert results.conditions == [condition]
    assert set(results.verdicts.state[FAILURE + 5 * MINUTE :]) == {State.INCOMPLETE, State.ALARM}


def test_a_silent_lab_is_noticed_but_an_unmeasured_temperature_is_not(adaptive_file):
    rows = alter_tag(simulate(), "hot_metal_temperature", FAILURE, REPAIR, stuck_at(0)).drop(columns="hot_metal_si")
    results = run_monitor(adaptive_file, rows)
    assert (results.alarms, [(n.tag, n.fault) for n in results.notices]) == (
        [],
        [("hot_metal_si", SensorFault.MISSING)],
    )


def test_without_its_pressures_a_furnace_is_still_watched_but_never_called_normal(adaptive_file):
    rows = simulate(Episode("hanging", FAILURE + 2 * HOUR))
    rows.loc[FAILURE:, ["blast_pressure", "cold_blast_pressure"]] = np.nan
    results = run_monitor(adaptive_file, rows)
    assert set(results.verdicts.state[FAILURE + 5 * MINUTE :]) == {State.INCOMPLETE, State.ALARM}
    assert "channeling" not in results.conditions


def test_two_blast_tags_that_die_together_are_both_set_aside(adaptive_file):
    rows = simulate()
    for tag in "blast_volume", "top_pressure":
        rows = alter_tag(rows, tag, FAILURE, REPAIR, stuck_at(0))
    results = run_monitor(adaptive_file, rows)
    assert (results.alarms, {notice.tag for notice in results.notices}) == ([], {"blast_volume", "top_pressure"})


def test_a_meter_that_is_wrong_from_the_start_is_no_hang(adaptive_file):
    results = run_monitor(adaptive_file, alter_tag(simulate(), "blast_volume", START, REPAIR, lambda wind: 0.55 * wind))
    assert (results.alarms, [notice.tag for notice in results.notices]) == ([], ["blast_volume"])


def test_one_bad_analysis_is_no_cold_hearth(adaptive_file):
    rows = simulate()
    sampled = rows.hot_metal_temperature[FAILURE + HOUR :].dropna().index[0]
    assert (
        run_monitor(
            adaptive_file, alter_tag(rows, "hot_metal_temperature", sampled - MINUTE, sampled, stuck_at(1300))
        ).alarms
        == []
    )


def rescaled(rows, pattern, scale, offset=0, start=FAILURE):
    tags = list(rows.filter(regex=pattern).columns)
    rows = rows.astype(float)
    rows.loc[start:REPAIR, tags] = rows.loc[start:REPAIR, tags] * scale + offset
    return rows, set(tags)


@pytest.mark.parametrize(
    ("pattern", "scale", "offset", "start", "state"),
    [
        ("pressure", 0.01, 0, FAILURE, State.INCOMPLETE),
        ("pressure", 0.01, 0, START, State.INCOMPLETE),
        ("pressure", 0.001, 0, FAILURE, State.INCOMPLETE),
        ("pressure", 0.145, 0, FAILURE, State.INCOMPLETE),
        ("_pressure$", 1, 101.3, FAILURE, State.INCOMPLETE),
        ("blast_volume", 60, 0, FAILURE, State.NORMAL),
        ("top_h2", 0.01, 0, START, State.NORMAL),
        ("heat_load", 1 / 3.6, 0, FAILURE, State.NORMAL),
        ("^top_temperature", 1.8, 32, FAILURE, State.NORMAL),
        ("^top_temperature", 1, 273.15, FAILURE, State.NORMAL),
    ],
)
def test_a_change_of_unit_is_a_sensor_fault_until_it_is_put_back(adaptive_file, pattern, scale, offset, start, state):
    rows, tags = rescaled(simulate(), pattern, scale, offset, start)
    results = run_monitor(adaptive_file, rows)
    assert results.alarms == []
    assert set(results.verdicts.state[start + 10 * MINUTE : REPAIR]) == {state}
    assert {notice.tag for notice in results.notices} == tags & set(adaptive_file.manifest.tags)
    assert all(REPAIR < notice.ended_at < REPAIR + 10 * MINUTE for notice in results.notices)
    assert set(results.verdicts.state[REPAIR + 10 * MINUTE :]) == {State.NORMAL}


@pytest.mark.parametrize("scale", [0.01, 0.145])
def test_a_unit_that_was_changed_in_a_stoppage_is_noticed_in_the_restart(adaptive_file, scale):
    rows = Simulator(3, [Episode("wind_down", START + HOUR)]).readings(START, START + 14 * HOUR, MINUTE).astype(float)
    rows.loc[START + 4 * HOUR :, rows.filter(like="pressure").columns] *= scale
    results = run_monitor(adaptive_file, rows)
    assert (results.alarms, results.verdicts.state.iloc[-1]) == ([], State.INCOMPLETE)
    assert {"blast_pressure", "top_pressure"} <= {notice.tag for notice in results.notices}


@pytest.mark.parametrize("share", [0.001, 0.01, 0.1])
def test_a_stop_that_leaves_a_round_share_of_the_blast_is_no_change_of_unit(adaptive_file, share):
    results = run_monitor(adaptive_file, rescaled(simulate(), "pressure|blast_volume", share)[0])
    assert set(results.verdicts.state[FAILURE + MINUTE : REPAIR]) == {State.OFF_BLAST}
    assert (results.conditions, results.notices) == (["unrecognised"], [])


def test_a_top_pressure_that_is_let_down_with_the_blast_pressure_stays_in_use(adaptive_file):
    rows = simulate()
    fall = np.interp((rows.index - FAILURE) / MINUTE, [0, 10], [0, 1])
    rows["top_pressure"] *= 1 - 0.85 * fall
    rows[["blast_pressure", "cold_blast_pressure"]] *= 1 - 0.25 * fall[:, None]
    assert not run_monitor(adaptive_file, rows).is_set_aside("top_pressure").any()


def test_a_pressure_drop_that_was_not_measured_is_not_shown(adaptive_file):
    rows = alter_tag(simulate(Episode("hanging", FAILURE + HOUR)), "top_pressure", FAILURE, REPAIR, stuck_at(np.nan))
    results = run_monitor(adaptive_file, rows)
    assert not any("pressure_drop" in actual for actual in results.verdicts.actual[FAILURE + 5 * MINUTE : REPAIR])
    clue = results.alarms[0].diagnosis.evidence[0]
    assert (clue.tag, clue.actual > clue.usual) == ("blast_pressure", True)
    assert clue.actual in rows.blast_pressure.to_numpy()
