"""Feeds that carry a tag only when it has changed are scored as dense ones are."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from changes_only import changes_only
from support import DAY, HOUR, MINUTE, SECOND, START, run_monitor
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import MonitorMethod
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.states import SCORED_STATES, SensorFault, State
from tuyere.simulation import Episode, Simulator

HANG = START + 20 * HOUR
BLAST = ["blast_volume", "blast_pressure", "cold_blast_pressure", "top_pressure"]


def fit(rows):
    return fit_monitor(rows, Plant(), Furnace(), method=MonitorMethod.LINEAR)


def training_rows():
    return Simulator(0).readings(START - 2 * DAY, START, MINUTE)


@cache
def model_file(deadband):
    return fit(changes_only(training_rows(), deadband)).file


@cache
def day_with_hang():
    return Simulator(0, [Episode("hanging", HANG)]).readings(START, START + DAY, MINUTE)


@pytest.mark.parametrize(("trained", "live"), [(0, 0.005), (0, 0.01), (0.01, 0.01), (0.02, 0.02), (0.005, 0)])
def test_the_furnace_is_scored_and_only_the_hang_alarms(trained, live):
    results = run_monitor(model_file(trained), changes_only(day_with_hang(), live))
    assert results.verdicts.state[START + 15 * MINUTE :].isin(SCORED_STATES).all()
    assert (results.conditions, results.notices) == (["hanging"], [])
    assert results.alarms[0].raised_at <= HANG + 10 * MINUTE


@pytest.mark.parametrize("deadband", [0.005, 0.01])
def test_changes_that_were_filled_forward_are_neither_frozen_nor_a_leak(deadband):
    results = run_monitor(model_file(0), changes_only(day_with_hang(), deadband).ffill())
    assert results.verdicts.state[START + HOUR :].isin(SCORED_STATES).all()
    assert results.conditions == ["hanging"]
    assert not any(results.verdicts.bad_tags[START + HOUR :].map(set(BLAST).intersection))


def test_changes_that_come_one_at_a_time_are_scored():
    changes = changes_only(day_with_hang()[HANG - 2 * HOUR : HANG + HOUR], 0.01)
    apart = [changes[[tag]].dropna().shift(freq=-number * SECOND) for number, tag in enumerate(changes)]
    results = run_monitor(model_file(0), pd.concat(apart).sort_index())
    assert results.verdicts.state[HANG - 100 * MINUTE :].isin(SCORED_STATES).all()
    assert results.conditions == ["hanging"]


def test_a_model_learns_from_the_step_means_of_changes():
    changes = changes_only(Simulator(0).readings(START - 30 * HOUR, START, 10 * SECOND), 0.01)
    file = fit(changes.resample("30s", closed="right", label="right").mean().dropna(how="all")).file
    assert (file.manifest.step_s, set(BLAST) <= set(file.manifest.tags)) == (30, True)
    assert run_monitor(file, changes_only(day_with_hang(), 0.01)).conditions == ["hanging"]


@pytest.mark.parametrize("others", [0, 0.01])
def test_a_dense_tag_that_stops_is_missing_whatever_the_model_and_the_other_tags(others):
    rows = changes_only(day_with_hang(), others).assign(heat_load=day_with_hang().heat_load[: START + 2 * HOUR])
    [notice] = run_monitor(model_file(0.01), rows[: START + 3 * HOUR]).notices
    assert (notice.tag, notice.fault) == ("heat_load", SensorFault.MISSING)
    assert notice.raised_at <= START + 2 * HOUR + 15 * MINUTE


def test_a_silent_feed_is_stale_and_is_scored_again_afterwards():
    rows = changes_only(day_with_hang(), 0.01)
    silence = rows[START + 2 * HOUR : START + 4 * HOUR].index
    results = run_monitor(model_file(0), rows.drop(silence)[: START + 6 * HOUR])
    assert set(results.verdicts.state[silence[4] : silence[-1]]) == {State.STALE}
    assert set(results.verdicts.state[silence[-1] + 5 * MINUTE :]) == {State.NORMAL}


@pytest.mark.parametrize(("deadband", "minutes"), [(0.005, 5), (0.01, 15)])
def test_a_blast_system_that_falls_silent_is_not_normal_for_long(deadband, minutes):
    rows = changes_only(Simulator(0).readings(START, START + 3 * HOUR, 10 * SECOND), deadband)
    rows.loc[START + 2 * HOUR :, [*BLAST, "pressure_drop", "permeability"]] = np.nan
    states = run_monitor(model_file(0), rows).verdicts.state
    assert set(states[START + HOUR : START + 2 * HOUR]) == {State.NORMAL}
    assert set(states[START + 2 * HOUR + minutes * MINUTE :]) == {State.INCOMPLETE}


@pytest.mark.parametrize("lost", [0.1, 0.3])
def test_a_dense_blast_feed_that_loses_messages_and_then_stops_is_not_held(lost):
    rows = day_with_hang()[: START + 3 * HOUR].copy()
    rows.loc[(np.random.default_rng(0).random(len(rows)) < lost) | (rows.index > START + 2 * HOUR), BLAST] = np.nan
    assert set(run_monitor(model_file(0), rows).verdicts.state[START + 135 * MINUTE :]) == {State.INCOMPLETE}


@pytest.mark.parametrize("minute", range(120, 127))
def test_top_temperatures_that_turn_to_fahrenheit_at_any_point_of_a_charge_raise_no_alarm(minute):
    rows = day_with_hang()[: START + 3 * HOUR].copy()
    uptakes = rows.filter(like="top_temperature").columns
    rows.loc[START + minute * MINUTE :, uptakes] = rows[uptakes] * 1.8 + 32
    results = run_monitor(model_file(0), rows)
    assert (results.conditions, [notice.fault for notice in results.notices]) == ([], 4 * [SensorFault.IMPLAUSIBLE])


def test_a_fit_that_cannot_see_a_hang_is_not_fit_to_use():
    rows = training_rows()
    rows.loc[START - 40 * HOUR :, rows.filter(regex="blast_pressure|drop|permeability").columns] = np.nan
    file, notes = fit(rows)
    assert (file.manifest.validation["fit_to_use"], "cannot see a hang" in notes[-1]) == (0, True)
