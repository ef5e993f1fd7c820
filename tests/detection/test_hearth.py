"""The hearth's alarm and cautions, on a simulated furnace with synthetic casts."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detection.synthetic_casts import CHILL, USUAL, fitted_model, rows_with_casts
from support import DAY, HOUR, MINUTE, SECOND, START, expand_verdicts, run_monitor
from tuyere.detection.alarm_engine import AlarmEngine
from tuyere.detection.method import MonitorMethod
from tuyere.detection.model import open_monitor
from tuyere.hearth.band import SILICON, TEMPERATURE, HearthTargets
from tuyere.messages.recording import to_message_batches
from tuyere.messages.results import Alarm, Caution, Verdict
from tuyere.messages.schemas import Record
from tuyere.monitor.service import MonitorState, MonitorStep
from tuyere.plant.config import Plant
from tuyere.plant.states import State
from tuyere.simulation import Episode
from tuyere.streams.assembler import assemble_windows
from tuyere.streams.service import run_offline


def blank(rows, tags, start, end=START + 100 * DAY):
    rows = rows.copy()
    rows.loc[start:end, list(tags)] = np.nan
    return rows.dropna(how="all")


@pytest.mark.parametrize(("degrees", "condition"), [(-60, "cold_hearth"), (60, "hot_hearth")])
@pytest.mark.parametrize("every", [20 * MINUTE, 2 * HOUR, 4 * HOUR])
def test_the_alarm_stands_from_the_second_cast_or_so_until_they_recover(degrees, condition, every):
    run = run_monitor(fitted_model(), rows_with_casts((CHILL, 2 * DAY, degrees), every=every))
    [alarm] = run.alarms
    delay = max(2 * every, 3 * HOUR)
    assert (alarm.diagnosis.condition, alarm.ended_by) == (condition, State.NORMAL)
    assert CHILL + every < alarm.raised_at <= CHILL + delay
    assert CHILL + 2 * DAY < alarm.ended_at <= CHILL + 2 * DAY + delay
    assert [clue.tag for clue in alarm.diagnosis.evidence] == list(USUAL)
    metal = alarm.diagnosis.evidence[0]
    assert (metal.actual, metal.usual) == (pytest.approx(1500 + degrees, abs=6), pytest.approx(1500, abs=2))
    assert metal.band == (metal.usual - 38, metal.usual + 38)
    assert not (run.verdicts.caution & run.verdicts.alarm)[alarm.raised_at + HOUR :].any()


def test_a_step_of_seconds_changes_nothing():
    step = 10 * SECOND
    run = run_monitor(fitted_model(step=step), rows_with_casts((START + 3 * HOUR, DAY, -60), days=0.3, step=step))
    assert (run.conditions, run.verdicts.state.iloc[-1]) == (["cold_hearth"], State.ALARM)


@pytest.mark.parametrize("tag", [TEMPERATURE, SILICON])
def test_temperature_or_silicon_alone_will_do(tag):
    assert run_monitor(fitted_model((tag,)), rows_with_casts((CHILL, DAY, -70), tags=(tag,))).conditions == [
        "cold_hearth"
    ]


def test_a_model_that_never_saw_a_cast_learns_their_level_in_service():
    assert run_monitor(fitted_model(()), rows_with_casts((START + 6 * DAY, DAY, -60), days=7)).conditions == [
        "cold_hearth"
    ]


def test_silicon_and_sulphur_add_to_the_temperature_but_do_not_overrule_it():
    def conditions(metal, silicon, sulphur):
        rows = rows_with_casts()
        for tag, value in zip(USUAL, (metal, silicon, sulphur), strict=True):
            rows.loc[(rows.index > CHILL) & rows[tag].notna(), tag] = value
        return run_monitor(fitted_model(), rows).conditions

    assert conditions(1463.5, 0.2, 0.06) == conditions(1460, 1.2, 0.01) == ["cold_hearth"]
    assert conditions(1463.5, 0.45, 0.025) == conditions(1500, 0.1, 0.08) == []


@pytest.mark.parametrize("every", [20 * MINUTE, 3 * HOUR])
def test_one_cold_sample_is_outvoted_even_if_every_row_repeats_it(every):
    rows = rows_with_casts((CHILL, every, -120), every=every)
    assert run_monitor(fitted_model(), rows).alarms == []
    rows[list(USUAL)] = rows[list(USUAL)].ffill()
    assert run_monitor(fitted_model(), rows).alarms == []


def test_equal_readings_of_a_coarse_thermometer_each_count():
    rows = rows_with_casts(days=2, tags=(TEMPERATURE,))
    rows.loc[CHILL : CHILL + 3 * HOUR, TEMPERATURE] = rows[TEMPERATURE] * 0 + 1450
    assert run_monitor(fitted_model(), rows).conditions == ["cold_hearth"]


@pytest.mark.parametrize("failed", [0, 1200, 9999])
def test_a_failed_probes_values_are_ignored(failed):
    rows = rows_with_casts()
    rows.loc[(rows.index > CHILL) & rows[SILICON].notna(), list(USUAL)] = failed
    assert run_monitor(fitted_model(), rows).alarms == []


def analysis(time, known_at, **values):
    return Record(type="lab", furnace="a", time=time, id="cast", available_at=known_at, values=values)


@pytest.mark.parametrize("correction", [{TEMPERATURE: 1502}, {TEMPERATURE: 0}, {}])
def test_late_results_count_when_they_come_and_corrections_replace_them(correction):
    times = [CHILL + n * 20 * MINUTE for n in range(5)]
    first = [analysis(time, CHILL + 3 * HOUR, hot_metal_temperature=1420 + time.minute) for time in times]
    second = [analysis(time, CHILL + 6 * HOUR, **correction) for time in times]
    rows = blank(rows_with_casts(days=2, every=2 * HOUR), USUAL, CHILL)
    [alarm] = run_monitor(fitted_model(), rows, first=[*first, *second]).alarms
    assert (alarm.raised_at, alarm.ended_at) == (CHILL + 3 * HOUR, CHILL + 6 * HOUR)


def test_an_alarm_ends_when_the_only_temperatures_behind_it_are_withdrawn():
    times = [CHILL + n * 20 * MINUTE for n in range(3)]
    typed = [analysis(time, CHILL + HOUR, hot_metal_temperature=1400 + time.minute) for time in times]
    withdrawn = [analysis(time, CHILL + 2 * HOUR) for time in times]
    [alarm] = run_monitor(fitted_model(), rows_with_casts(days=2, tags=(SILICON,)), first=[*typed, *withdrawn]).alarms
    assert (alarm.raised_at, alarm.ended_at) == (CHILL + HOUR, CHILL + 2 * HOUR)


def test_one_mistyped_analysis_raises_nothing():
    typed = analysis(CHILL, CHILL, hot_metal_temperature=1300, hot_metal_si=0.045)
    run = run_monitor(fitted_model(), rows_with_casts(days=2, every=2 * HOUR), first=[typed])
    assert (run.alarms, run.verdicts.caution.any()) == ([], False)


def test_the_target_never_follows_a_chill_however_long():
    run = run_monitor(fitted_model(), rows_with_casts((CHILL, 60 * DAY, -45), days=45, every=2 * HOUR))
    [alarm] = run.alarms
    assert (alarm.ended_at, alarm.diagnosis.evidence[0].usual) == (None, pytest.approx(1500, abs=2))


def test_the_long_run_level_follows_a_small_move_and_judges_from_there():
    moves = (START, 30 * DAY, 18), (START + 20 * DAY, DAY, -45)
    [alarm] = run_monitor(fitted_model(), rows_with_casts(*moves, days=22, every=2 * HOUR)).alarms
    assert (alarm.diagnosis.condition, alarm.diagnosis.evidence[0].usual) == ("cold_hearth", pytest.approx(1518, abs=3))


@pytest.mark.parametrize("direction", [-1, +1])
def test_the_target_also_follows_a_move_that_stays_inside_the_band(direction):
    moves = (
        (START, 30 * DAY, direction * 27),
        (START + 20 * DAY, DAY, direction * 20),
        (START + 22 * DAY, DAY, direction * -45),
    )
    [alarm] = run_monitor(fitted_model(), rows_with_casts(*moves, days=24, every=2 * HOUR)).alarms
    assert alarm.raised_at > START + 22 * DAY
    assert alarm.diagnosis.evidence[0].usual == pytest.approx(1500 + direction * 27, abs=3)


@pytest.mark.parametrize("lost", [tuple(USUAL), (TEMPERATURE,)])
def test_an_alarm_whose_casts_are_lost_stands_for_days_and_never_ends_as_normal(lost):
    rows = blank(rows_with_casts((CHILL, 12 * HOUR, -60), days=6), lost, CHILL + 12 * HOUR)
    [alarm] = run_monitor(fitted_model(), rows).alarms
    assert (alarm.ended_by, alarm.ended_at > CHILL + 3 * DAY) == (State.INCOMPLETE, True)


def test_the_alarm_outlasts_a_long_stoppage_and_waits_for_the_casts_after_it():
    stop = Episode("wind_down", CHILL + 12 * HOUR, duration=4 * DAY)
    restart = stop.start + 4 * DAY + 3 * HOUR
    rows = blank(rows_with_casts((CHILL, 5 * DAY, -60), days=7, episodes=[stop]), USUAL, stop.start, restart)
    [alarm] = [
        alarm for alarm in run_monitor(fitted_model(), rows).alarms if alarm.diagnosis.condition == "cold_hearth"
    ]
    assert alarm.raised_at < stop.start < CHILL + 5 * DAY < alarm.ended_at


@pytest.mark.parametrize(
    ("config", "target"),
    [
        ({"furnaces": {"a": {"hot_metal_temperature_band": [1510, 1560]}}}, 1535),
        ({"tags": {TEMPERATURE: {"target": 1550}}}, 1550),
        (
            {"tags": {TEMPERATURE: {"target": 1400}}, "furnaces": {"a": {"hot_metal_temperature_band": [1510, 1530]}}},
            1520,
        ),
    ],
)
def test_a_target_in_the_config_needs_no_refit(config, target):
    plant = Plant.model_validate(config)
    [alarm] = run_monitor(
        fitted_model(), rows_with_casts(days=1), targets=HearthTargets.of(plant, plant.furnace("a")[1])
    ).alarms
    assert (alarm.diagnosis.condition, alarm.diagnosis.evidence[0].usual) == ("cold_hearth", target)


@pytest.mark.parametrize(("band", "is_noted"), [((1465, 1545), False), ((1470, 1700), True), ((1400, 1450), True)])
def test_a_band_that_the_furnace_seldom_keeps_is_pointed_out(tuyere, band, is_noted):
    Path("m").write_bytes(fitted_model().to_bytes())
    Path("plant.toml").write_text(f"[furnaces.a]\nhot_metal_temperature_band = {list(band)}")
    rows_with_casts(days=1).to_csv("run.csv", index_label="time")
    stderr = tuyere("monitor", "score", "m", "run.csv", "--config", "plant.toml", "--out", "s.csv").err
    assert ("may seldom end" in stderr) == is_noted


@pytest.mark.parametrize(("degrees", "cause"), [(-35, "cooling"), (35, "warming")])
def test_a_heat_near_the_limit_is_a_caution(degrees, cause):
    rows = rows_with_casts(tags=(TEMPERATURE,))
    rows.loc[CHILL : CHILL + DAY, TEMPERATURE] = rows[TEMPERATURE] * 0 + 1500 + degrees
    results = list(
        run_offline(MonitorStep({"a": open_monitor(fitted_model())}), to_message_batches(rows, Plant(), "a"))
    )
    reasons = [reason for result in results if isinstance(result, Caution) for reason in result.reasons]
    assert [reason.evidence[0].actual for reason in reasons if reason.cause == cause] == [1500 + degrees]
    assert not any(isinstance(result, Alarm) for result in results)


def test_the_published_methods_stay_as_published():
    run = run_monitor(fitted_model((), method=MonitorMethod.PCA), rows_with_casts((START + 6 * DAY, DAY, -60), days=7))
    assert all(alarm.diagnosis is None for alarm in run.alarms)
    assert run.verdicts.caution_level.isna().all()


def run_with_restarts(rows, cuts, models=None):
    """Restart at every cut, and return the alarms and verdicts. `models` has the file that is active from each."""
    files = {START: fitted_model()} | (models or {})
    stored = {file.manifest.id: open_monitor(file) for file in files.values()}
    bounds = sorted({*cuts, *files, rows.index[-1].ceil("h")})
    state = MonitorState()
    results = []
    for start, end in pairwise(bounds):
        active = stored[files[max(time for time in files if time <= start)].manifest.id]
        for batch in to_message_batches(rows[start + SECOND : end], Plant(), "a"):
            saved = MonitorState.model_validate_json(state.model_dump_json())
            state, more = MonitorStep({"a": active}, stored.__getitem__).step(saved, batch)
            results += more
    alarms = {result.raised_at: result for result in results if isinstance(result, Alarm)}
    return list(alarms.values()), [result for result in expand_verdicts(results) if isinstance(result, Verdict)]


@settings(max_examples=5)
@given(hours=st.sets(st.integers(1, 119), max_size=8))
def test_batches_and_restarts_change_nothing(hours):
    rows = rows_with_casts((CHILL, DAY, -60), (CHILL + 2 * DAY, DAY, 36), days=5)
    assert run_with_restarts(rows, [START + hour * HOUR for hour in hours]) == run_with_restarts(rows, [])


def test_a_new_model_that_was_trained_on_the_chill_takes_over_the_alarm_and_the_target():
    rows = rows_with_casts((CHILL, 2 * DAY, -60))
    chilled = fitted_model(degrees=-60)
    [alarm], verdicts = run_with_restarts(rows, [], {CHILL + 12 * HOUR: chilled})
    assert verdicts[-1].model_id == chilled.manifest.id
    assert (alarm.model_id, alarm.ended_at > CHILL + 2 * DAY) == (fitted_model().manifest.id, True)


def test_a_hearth_alarm_in_an_older_versions_state_stands_until_the_casts_recover():
    old = {"raised_at": START, "peak": 0.2, "diagnosis": {"condition": "cold_hearth", "evidence": []}, "steps_other": 0}
    engine = AlarmEngine.model_validate({"furnace": "a", "model_id": fitted_model().manifest.id, "episode": old})
    opened = open_monitor(fitted_model())
    batches = to_message_batches(rows_with_casts((START, DAY, -30), days=2), Plant(), "a")
    windows = assemble_windows(batches, opened.inputs.window_spec)
    [alarm] = [result for result in engine.advance(opened, windows) if isinstance(result, Alarm)]
    assert (alarm.raised_at, alarm.ended_by, alarm.ended_at > START + DAY) == (START, State.NORMAL, True)
