"""A steady hang and a cut wind are not normal, but a move that lasts is the new normal. The data is simulated."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from support import DAY, HOUR, MINUTE, START, expand_verdicts, ramp, run_monitor
from tuyere.detection.adaptive.cold_start import COLD_START_KEY
from tuyere.detection.cautions import CautionTracker
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import MonitorMethod
from tuyere.detection.model import open_monitor
from tuyere.messages.recording import to_message_batches
from tuyere.messages.results import Verdict
from tuyere.monitor.service import MonitorState, MonitorStep
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.states import CautionCause, State
from tuyere.simulation import Episode, Simulator
from tuyere.streams.service import run_offline

MOVE = START + 10 * HOUR
STEP = 2 * MINUTE
BLAST_PRESSURES = ["blast_pressure", "cold_blast_pressure"]
BLAST = ["blast_volume", "oxygen_flow", "coal_injection", "top_pressure", *BLAST_PRESSURES]


def without_rods(*episodes, start=START, until):
    return Simulator(0, episodes).readings(start, until, STEP).filter(regex="^(?!stockline)")


@cache
def model_file():
    return fit_monitor(
        without_rods(start=START - 4 * DAY, until=START), Plant(), Furnace(), method=MonitorMethod.LINEAR
    ).file


def with_wind(rows, share, length, until=START + 99 * DAY):
    rows = rows.copy()
    rows[BLAST] *= 1 - (1 - share) * (ramp(rows, MOVE, length) - ramp(rows, until, HOUR))[:, None]
    return rows


def low_wind_cautions(rows):
    cautions = run_monitor(model_file(), rows).cautions
    return [each for each in cautions if CautionCause.LOW_WIND in [reason.cause for reason in each.reasons]]


@pytest.mark.parametrize("hours", [6, 40])
def test_a_steady_hang_stays_in_alarm_without_rods_until_it_is_over(hours):
    end = MOVE + hours * HOUR
    rows = without_rods(Episode("hanging", MOVE, duration=end - MOVE), until=end + 6 * HOUR)
    cut = rows.blast_volume.lt(0.7 * rows.blast_volume.iloc[0]).idxmax()
    results = run_monitor(model_file(), rows)
    assert cut > MOVE + (end - MOVE) / 2
    assert results.conditions == ["hanging"]
    assert results.verdicts.alarm[MOVE + 15 * MINUTE : cut].all()
    assert (results.verdicts.alarm | results.verdicts.caution)[cut:end].all()
    assert results.alarms[0].ended_by is State.NORMAL


def test_a_hang_that_eases_but_stays_is_one_alarm_until_it_is_over():
    end = MOVE + 12 * HOUR
    rows = without_rods(until=end + 4 * HOUR)
    rise = 50 * ramp(rows, MOVE, 10 * MINUTE) - 22 * ramp(rows, MOVE + HOUR, HOUR) - 28 * ramp(rows, end, STEP)
    rows[BLAST_PRESSURES] += rise[:, None]
    [alarm] = run_monitor(model_file(), rows).alarms
    assert alarm.diagnosis.condition == "hanging"
    assert end < alarm.ended_at < end + 2 * HOUR


def test_a_resistance_that_the_furnace_bears_for_days_at_full_wind_needs_no_refit():
    rows = without_rods(until=MOVE + 4 * DAY)
    rows[BLAST_PRESSURES] += 50 * ramp(rows, MOVE, 10 * MINUTE)[:, None]
    [alarm] = run_monitor(model_file(), rows).alarms
    assert (alarm.diagnosis.condition, alarm.ended_by) == ("hanging", State.NORMAL)
    assert MOVE + 3 * DAY < alarm.ended_at < MOVE + 3 * DAY + 6 * HOUR


def with_high_resistance(rows, kpa, start, end=START + 99 * DAY):
    rows = rows.copy()
    rows[BLAST_PRESSURES] += kpa * (ramp(rows, start, 5 * MINUTE) - ramp(rows, end, STEP))[:, None]
    return rows


@pytest.mark.parametrize(("kpa", "minute"), [(50, -60), (35, -60), (35, 10), (35, 30)])
def test_a_hang_at_a_cold_start_is_never_called_normal_until_it_is_over(kpa, minute):
    end = START + 12 * HOUR
    calm = without_rods(until=end + 6 * HOUR)
    rows = with_high_resistance(calm, kpa, START + minute * MINUTE, end)
    rows = rows.drop(rows[START + 6 * HOUR : START + 7 * HOUR].index)
    results = run_monitor(model_file(), rows)
    warned = results.verdicts.alarm | results.verdicts.caution | (results.verdicts.state != State.NORMAL)
    assert warned[START + HOUR : START + 6 * HOUR].all()
    assert warned[START + 7.5 * HOUR : end].all()
    assert not warned[end + 4 * HOUR :].any()
    [clue, *_] = results.cautions[-1].reasons[0].evidence
    assert (clue.tag, clue.actual - clue.usual) == ("pressure_drop", pytest.approx(kpa, rel=0.4))


@pytest.mark.parametrize("kpa", [0, 35, 50])
def test_a_hang_that_begins_in_a_long_gap_is_never_called_normal_until_it_is_over(kpa):
    back = MOVE + 5 * HOUR
    end = back + 10 * HOUR
    rows = with_high_resistance(without_rods(until=end + 6 * HOUR), kpa, MOVE + HOUR, end)
    verdicts = run_monitor(model_file(), rows.drop(rows[MOVE:back].index)).verdicts
    warned = verdicts.alarm | verdicts.caution
    assert set(warned[back + HOUR : end]) == {kpa > 0}
    assert not warned[end + 4 * HOUR :].any()


def test_a_higher_resistance_at_a_cold_start_is_a_caution_and_no_alarm_until_it_is_the_operating_point():
    rows = with_high_resistance(without_rods(until=START + 4 * DAY), 35, START - HOUR)
    verdicts = run_monitor(model_file(), rows).verdicts
    assert not verdicts.alarm[START + 4 * HOUR :].any()
    assert verdicts.caution[START + HOUR : START + 3 * DAY].all()
    assert not verdicts.caution[START + 3 * DAY + 3 * HOUR :].any()


def test_an_upgrade_is_no_cold_start():
    rows = with_high_resistance(without_rods(until=START + 16 * HOUR), 35, START - HOUR)
    service = MonitorStep({"a": open_monitor(model_file())})
    [before] = to_message_batches(rows[:MOVE], Plant(), "a")
    [after] = to_message_batches(rows[MOVE + STEP :], Plant(), "a")
    state, _ = service.step(MonitorState(), before)
    # Make it as release 0.2.0 saved it, which knew no cold start.
    carried = state.engine.memory.carried
    state.engine.memory.carried = {key: carried[key] for key in carried if not key.startswith(COLD_START_KEY)}
    state.engine.cautions = CautionTracker()
    _, results = service.step(state, after)
    assert {result.caution for result in expand_verdicts(results) if isinstance(result, Verdict)} == {False}


def test_rods_that_move_show_that_a_higher_resistance_at_a_cold_start_is_no_hang(adaptive_file):
    rows = with_high_resistance(Simulator(3).readings(START, START + 10 * HOUR, MINUTE), 35, START - HOUR)
    verdicts = run_monitor(adaptive_file, rows).verdicts
    assert not (verdicts.alarm | verdicts.caution)[START + 5 * HOUR :].any()


def test_a_cold_start_at_any_point_of_a_stove_change_is_no_hang():
    rows = without_rods(until=START + 12 * HOUR)
    began = Simulator(0).stove_changes(START + HOUR, START + 4 * HOUR)[0][0]
    for minute in range(-10, 20, 4):
        start = began + minute * MINUTE
        assert not run_monitor(model_file(), rows[start : start + 5 * HOUR]).verdicts.caution[-60:].any()


def test_a_gap_that_ends_in_a_stove_change_soon_after_a_cold_start_is_no_hang():
    rows = without_rods(until=START + 12 * HOUR)
    began = Simulator(0).stove_changes(START + 3 * HOUR, START + 6 * HOUR)[0][0]
    rows = rows[began - 2 * HOUR :].drop(rows[began - HOUR : began].index)
    assert not run_monitor(model_file(), rows).verdicts.caution.any()


def test_a_resistance_that_rises_over_days_is_followed():
    rows = without_rods(until=MOVE + 4 * DAY)
    rows[BLAST_PRESSURES] += 50 * ramp(rows, MOVE, 3 * DAY)[:, None]
    assert run_monitor(model_file(), rows).alarms == []


@pytest.mark.parametrize(("share", "length"), [(0.87, 5 * MINUTE), (0.87, 3 * HOUR), (0.7, 2 * HOUR)])
def test_a_cut_wind_is_a_caution_until_it_is_back(share, length):
    back = MOVE + DAY
    rows = with_wind(without_rods(until=back + 6 * HOUR), share, length, back)
    [caution] = low_wind_cautions(rows)
    assert caution.raised_at < MOVE + length + 30 * MINUTE
    assert caution.ended_at > back
    [[clue]] = [reason.evidence for reason in caution.reasons if reason.cause is CautionCause.LOW_WIND]
    full = rows.blast_volume[:MOVE].median()
    assert clue.tag == "blast_volume"
    assert (clue.actual, clue.usual) == (pytest.approx(share * full, rel=0.04), pytest.approx(full, rel=0.04))


@pytest.mark.parametrize("share", [0.87, 0.7])
def test_a_lower_wind_that_is_kept_for_days_is_the_new_normal_and_a_hang_is_seen_from_there(share):
    hang = MOVE + 4 * DAY
    rows = with_wind(without_rods(Episode("hanging", hang), until=hang + 20 * MINUTE), share, 2 * HOUR)
    results = run_monitor(model_file(), rows)
    assert results.verdicts.caution[MOVE + 3 * HOUR : MOVE + 3 * DAY].all()
    assert not results.verdicts.caution[MOVE + 3 * DAY + 6 * HOUR : hang].any()
    assert [(alarm.diagnosis.condition, alarm.raised_at > hang) for alarm in results.alarms] == [("hanging", True)]


def test_stove_changes_and_a_trim_are_no_cut():
    assert low_wind_cautions(with_wind(without_rods(until=MOVE + DAY), 0.96, 5 * MINUTE)) == []


@pytest.mark.parametrize("seed", range(2))
def test_a_cut_and_a_hang_are_scored_alike_however_the_rows_are_batched(seed):
    hang = Episode("hanging", MOVE + 2 * HOUR, duration=4 * HOUR)
    rows = with_wind(without_rods(hang, until=MOVE + 10 * HOUR), 0.85, HOUR, MOVE + 8 * HOUR)
    rows = with_high_resistance(rows, 35, START + 10 * MINUTE, START + 6 * HOUR)
    edges = [0, *np.sort(np.random.default_rng(seed).choice(len(rows), 40, replace=False)), len(rows)]
    parts = [rows.iloc[start:stop] for start, stop in pairwise(edges)]

    def verdicts_of(*parts):
        batches = [batch for part in parts for batch in to_message_batches(part, Plant(), "a")]
        results = run_offline(MonitorStep({"a": open_monitor(model_file())}), batches)
        verdicts = [result for result in expand_verdicts(results) if isinstance(result, Verdict)]
        return [(each.time, each.state, each.condition, each.caution, each.caution_level) for each in verdicts]

    assert verdicts_of(*parts) == verdicts_of(rows)
