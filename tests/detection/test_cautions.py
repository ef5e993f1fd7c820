"""Cautions: a furnace that is restless or drifting, short of an alarm. The furnace is simulated."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import DAY, HOUR, MINUTE, START, alter_tag, run_monitor
from tuyere.detection.cautions import CautionTracker
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.interface import CautionSignal
from tuyere.detection.method import MonitorMethod
from tuyere.detection.parameters import CautionParameters
from tuyere.durations import to_microseconds
from tuyere.models.modelfile import ModelFile
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.states import CautionCause
from tuyere.simulation import Episode, Simulator
from tuyere.streams.windows import Windows

TROUBLE = START + 6 * HOUR


@pytest.fixture(scope="module")
def calm():
    return Simulator(3).readings(START, START + 2 * DAY, MINUTE)


def with_wider_swings(rows, start, end, factor=2.5, tags="blast_pressure|top_temperature"):
    """The blast pressure and the top swing further, around the same levels."""
    rows = rows.copy()
    moving = rows.filter(regex=tags)
    rows.loc[start:end, moving.columns] += (factor - 1) * (moving - moving.rolling("2h").mean())[start:end]
    return rows


def test_a_calm_furnace_has_a_low_level_and_no_caution(adaptive_file, calm):
    verdicts = run_monitor(adaptive_file, calm).verdicts
    assert verdicts.caution.mean() < 0.02
    assert verdicts.caution_level.median() < 0.3


def test_a_restless_furnace_gives_one_caution_with_the_size_of_its_swings_until_it_is_calm(adaptive_file, calm):
    run = run_monitor(adaptive_file, with_wider_swings(calm[: START + DAY], TROUBLE, TROUBLE + 8 * HOUR))
    [caution] = run.cautions
    assert TROUBLE < caution.raised_at < TROUBLE + 2 * HOUR
    assert TROUBLE + 8 * HOUR < caution.ended_at < TROUBLE + 11 * HOUR
    [reason] = [reason for reason in caution.reasons if reason.cause is CautionCause.RESTLESS]
    assert [clue.tag for clue in reason.evidence] == ["pressure_drop", "top_temperature"]
    assert all(1.5 < clue.actual / clue.usual < 4 for clue in reason.evidence)
    assert run.verdicts.caution_cause[TROUBLE + 5 * HOUR] == CautionCause.RESTLESS


def test_the_level_is_higher_for_wider_swings(adaptive_file, calm):
    rows = calm[: TROUBLE + 5 * HOUR]
    levels = [
        run_monitor(adaptive_file, with_wider_swings(rows, TROUBLE, None, factor)).verdicts.caution_level[-120:].mean()
        for factor in (1, 1.4, 1.8, 2.2)
    ]
    assert (np.diff(levels) > 0.15).all()


@pytest.fixture(scope="module")
def linear_file():
    """Without coal. It has no GRU, so each sign is forecast from its own past alone."""
    rows = Simulator(3).readings(START - 4 * DAY, START, MINUTE).drop(columns="coal_injection")
    return fit_monitor(rows, Plant(), Furnace(), method=MonitorMethod.LINEAR).file


def test_the_top_alone_is_not_restless_however_far_it_swings(linear_file, calm):
    rows = with_wider_swings(calm[: TROUBLE + 8 * HOUR], TROUBLE, None, factor=5, tags="top_temperature")
    assert not (run_monitor(linear_file, rows).verdicts.caution_cause == CautionCause.RESTLESS).any()


@pytest.mark.parametrize("lost", [[], ["top_pressure", "pressure_drop", "permeability"]])
def test_a_calm_top_does_not_hide_a_restless_resistance(linear_file, calm, lost):
    rows = with_wider_swings(calm[: TROUBLE + 8 * HOUR], TROUBLE, None, factor=2.5, tags="blast_pressure").drop(
        columns=lost
    )
    run = run_monitor(linear_file, rows)
    assert run.verdicts.caution[TROUBLE + 4 * HOUR :].all()
    [reason] = [reason for reason in run.cautions[-1].reasons if reason.cause is CautionCause.RESTLESS]
    assert reason.evidence[0].tag == "pressure_drop"


@pytest.mark.parametrize("state", ["stale", "off_blast"])
def test_a_furnace_that_is_stale_or_stopped_has_no_level_and_soon_no_caution(adaptive_file, calm, state):
    end = TROUBLE + 4 * HOUR
    rows = with_wider_swings(calm[: end + 2 * HOUR], TROUBLE, end, factor=4)
    if state == "stale":
        rows = rows.drop(rows[end:].index[1:-1])
    else:
        rows.loc[end + MINUTE :, rows.filter(regex="pressure|blast_volume|permeability").columns] *= 0.01
    verdicts = run_monitor(adaptive_file, rows).verdicts
    assert verdicts.caution[end]
    later = verdicts[end + 30 * MINUTE : end + 110 * MINUTE]
    assert (set(later.state), later.caution.any(), later.caution_level.count()) == ({state}, False, 0)


def test_more_hydrogen_is_a_drift_only_where_the_coal_is_logged(adaptive_file, linear_file, calm):
    rows = alter_tag(calm[: TROUBLE + 4 * HOUR], "top_h2", TROUBLE, START + DAY, lambda hydrogen: hydrogen + 0.7)
    assert run_monitor(adaptive_file, rows).verdicts.caution[TROUBLE + HOUR :].mean() > 0.9
    assert run_monitor(linear_file, rows).cautions == []


def test_a_wind_far_under_that_in_training_is_one_caution_until_it_is_the_operating_point(adaptive_file):
    rows = Simulator(3, [Episode("wind_down", START - DAY, duration=4 * DAY, severity=0.25)]).readings(
        START, START + DAY, MINUTE
    )
    rows["blast_volume"] *= 1 + 0.015 * np.sin(np.arange(len(rows)) / 20)
    [caution] = [each for each in run_monitor(adaptive_file, rows).cautions if each.reasons[0].cause == "low_wind"]
    assert caution.ended_at


def test_a_furnace_whose_swings_stay_wider_needs_no_refit(adaptive_file):
    rows = with_wider_swings(Simulator(3).readings(START, START + 4 * DAY, MINUTE), TROUBLE, None, factor=2)
    caution = run_monitor(adaptive_file, rows).verdicts.caution
    assert caution[TROUBLE + 3 * HOUR : TROUBLE + 12 * HOUR].all()
    assert caution[START + 3 * DAY :].mean() < 0.05


def test_another_operating_point_is_not_restless(adaptive_file, calm):
    moved = calm.assign(blast_volume=1.06 * calm.blast_volume, top_pressure=calm.top_pressure + 12)
    moved["blast_pressure"] += 25
    assert run_monitor(adaptive_file, moved).verdicts.caution.mean() < 0.02


def test_a_planned_stop_is_not_restless(adaptive_file):
    rows = Simulator(3, [Episode("wind_down", TROUBLE, duration=5 * HOUR)]).readings(START, START + DAY, MINUTE)
    assert not (run_monitor(adaptive_file, rows).verdicts.caution_cause == CautionCause.RESTLESS).any()


def test_a_slow_climb_of_the_pressure_drop_gives_a_caution_before_its_alarm(adaptive_file, calm):
    rows = calm[: TROUBLE + 2 * HOUR]
    for tag in "blast_pressure", "cold_blast_pressure":
        rows = alter_tag(rows, tag, TROUBLE, rows.index[-1], lambda pressure: pressure + 0.5 * np.arange(len(pressure)))
    run = run_monitor(adaptive_file, rows)
    [caution] = run.cautions
    [reason] = [reason for reason in caution.reasons if reason.cause is CautionCause.DRIFTING]
    assert reason.evidence[0].tag == "pressure_drop"
    assert TROUBLE < caution.raised_at <= run.alarms[0].raised_at - 5 * MINUTE


def test_a_model_without_a_forecast_learns_the_usual_swings_in_a_day(adaptive_file, calm):
    arrays = {
        name: array for name, array in adaptive_file.arrays.items() if not name.startswith(("forecast", "unrest"))
    }
    file = ModelFile.seal(adaptive_file.manifest, arrays)
    causes = run_monitor(file, with_wider_swings(calm, START + 36 * HOUR, None)).verdicts.caution_cause
    assert not (causes[: START + 36 * HOUR] == CautionCause.RESTLESS).any()
    assert (causes[START + 39 * HOUR :] == CautionCause.RESTLESS).mean() > 0.9


def test_the_gru_learns_a_routine_that_the_linear_forecast_cannot():
    """Here the top answers each change of the coal, whichever way, some minutes later."""
    rows = Simulator(3).readings(START - 3 * DAY, START, MINUTE)
    random = np.random.default_rng(0)
    coal = pd.Series(np.repeat(random.choice([-2, 2], len(rows)), 12)[: len(rows)], rows.index)
    rows["coal_injection"] += coal
    for tag in rows.filter(like="top_temperature"):
        rows[tag] += 10 * coal.diff(3).abs().shift(6).fillna(0)
    gains = {
        method: fit_monitor(rows, Plant(), Furnace(), method=method).file.manifest.validation["gru_gain"]
        for method in (MonitorMethod.ADAPTIVE, MonitorMethod.LINEAR)
    }
    assert gains[MonitorMethod.ADAPTIVE] > 0.15
    assert gains[MonitorMethod.LINEAR] == 0


def track(cautions, levels, first=0):
    """`levels` has a row a minute, and a column each for RESTLESS and DRIFTING."""
    ends = [to_microseconds(START + (first + row) * MINUTE) for row in range(len(levels))]
    columns = np.array(levels, dtype=float).T
    causes = CautionCause.RESTLESS, CautionCause.DRIFTING
    signals = [CautionSignal(cause, level, lambda row: []) for cause, level in zip(causes, columns, strict=True)]
    return cautions.update("a", "model", Windows.blank((), np.array(ends)), signals, CautionParameters())


def test_a_level_that_hovers_at_the_limit_gives_one_caution():
    steps = track(CautionTracker(), [(0.9, 0), (1.1, 0)] * 30 + [(0.8, 0)] * 30 + [(0.2, 0)] * 30)
    [caution] = steps.changed
    assert (caution.raised_at, caution.ended_at, caution.peak) == (START + MINUTE, START + 109 * MINUTE, 1.1)


def test_the_leading_cause_is_one_that_still_holds():
    steps = track(CautionTracker(), [(3, 1.2)] + [(0, 1.2)] * 30)
    assert (steps.causes[0], steps.causes[-1]) == (CautionCause.RESTLESS, CautionCause.DRIFTING)
    assert steps.changed[-1].peak == 3


LEVEL = st.sampled_from([np.nan, 0, 0.8, 1, 2.5])


@given(runs=st.lists(st.tuples(LEVEL, LEVEL, st.integers(1, 24)), min_size=2, max_size=8), data=st.data())
def test_cautions_do_not_depend_on_batches_or_restarts(runs, data):
    levels = [(restless, drifting) for restless, drifting, steps in runs for _ in range(steps)]
    cut = data.draw(st.integers(1, len(levels) - 1))
    whole = track(CautionTracker(), levels)
    cautions = CautionTracker()
    first = track(cautions, levels[:cut])
    second = track(CautionTracker.model_validate_json(cautions.model_dump_json()), levels[cut:], cut)
    assert [*first.standing, *second.standing] == list(whole.standing)
    assert [*first.causes, *second.causes] == list(whole.causes)
    assert list({caution.raised_at: caution for caution in first.changed + second.changed}.values()) == whole.changed
    assert all(standing for standing, level in zip(whole.standing, whole.levels, strict=True) if (level or 0) >= 1)
