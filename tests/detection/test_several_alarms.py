"""One alarm for each condition, and none for its side effects. The furnace is simulated."""

import json
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import DAY, HOUR, MINUTE, SECOND, START, alter_tag, register_furnace, rows_of, run_monitor
from tuyere.alarms.lifecycle import Shelf
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import MonitorMethod
from tuyere.detection.model import open_monitor
from tuyere.messages.recording import to_message_batches
from tuyere.messages.results import Alarm
from tuyere.monitor.service import MonitorState, MonitorStep
from tuyere.notifier.journal_to_outbox import dispatch
from tuyere.plant.conditions import WHAT_TO_CHECK, Condition, urgency
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.states import State
from tuyere.simulation import Episode, Simulator
from tuyere.simulation.history import history
from tuyere.storage.alarms import alarm_journal, alarms, shelving
from tuyere.storage.results import store
from tuyere.storage.schema import alarms as alarm_tables

FAULT = START + 3 * HOUR
HANG = Episode("hanging", FAULT, duration=40 * MINUTE)
SLIP = Episode("slip", FAULT + 40 * MINUTE)
CHANNEL = Episode("channeling", FAULT + 43 * MINUTE, duration=19 * MINUTE, severity=1.5)
LEAK = Episode("water_leak", START + HOUR, onset=20 * MINUTE, duration=DAY)
BLAST = ["blast_volume", "blast_pressure", "cold_blast_pressure", "top_pressure"]


def simulate(*episodes, hours=3):
    """Return rows without casts, so that there is no hearth alarm."""
    rows = history(Simulator(3, episodes), START, FAULT + hours * HOUR, MINUTE)
    return rows.drop(columns=rows.filter(like="hot_metal").columns).dropna(how="all")


def run_with_restarts(file, rows, cuts):
    """Yield each cut and the results up to it, with a restart in between."""
    service = MonitorStep({"a": open_monitor(file)})
    state = MonitorState()
    for start, end in zip([START, *cuts], cuts, strict=False):
        [batch] = to_message_batches(rows[start + SECOND : end], Plant(), "a")
        state, results = service.step(MonitorState.model_validate_json(state.model_dump_json()), batch)
        yield end, results


@pytest.mark.parametrize(
    ("episodes", "notified"),
    [
        ([HANG, SLIP], ["slip"]),
        ([HANG, SLIP, CHANNEL], ["slip", "channeling"]),
        (
            [Episode("hanging", FAULT, duration=3 * HOUR), Episode("water_leak", SLIP.start, 10 * MINUTE)],
            ["water_leak"],
        ),
        ([Episode("slip", FAULT), Episode("hanging", FAULT + 5 * MINUTE)], ["hanging"]),
    ],
)
def test_under_a_shelved_alarm_another_condition_is_stored_and_notified(database, adaptive_file, episodes, notified):
    hooks = Plant.model_validate({"webhooks": {"pager": {"url": "https://pager.invalid/"}}}).webhooks
    register_furnace(database, "a")
    with database.begin() as connection:
        shelving.shelve(connection, Shelf("a", episodes[0].kind, START, START + 12 * HOUR, "operator", "Known"))
    for now, results in run_with_restarts(
        adaptive_file, simulate(*episodes), [FAULT + n * 10 * MINUTE for n in range(9)]
    ):
        with database.begin() as connection:
            store(connection, results, now)
        dispatch(database, hooks, now)

    messages = [json.loads(message["body"]) for message in rows_of(database, alarm_tables.outbox)]
    calls = sorted(
        (body["data"]["alarm"], body["data"]["condition"]) for body in messages if body["type"] == "alarm.raised"
    )
    assert [condition for _, condition in calls] == notified
    with database.connect() as connection:
        shelved, *others = connection.execute(alarms.SELECT_ALARMS.order_by("raised_at")).all()
        assert (shelved.condition, [alarm.condition for alarm in others]) == (episodes[0].kind, notified)
        for alarm, episode in zip(others, episodes[1:], strict=True):
            assert episode.start < alarm.raised_at <= episode.start + 20 * MINUTE
            assert not alarm.settled
            assert alarm_journal.list_entries(connection, alarms.key_of(alarm))[0].happening == "raised"


@pytest.mark.parametrize("condition", ["hanging", "slip", "channeling", "low_stockline"])
def test_the_side_effects_of_a_severe_condition_are_no_alarms(adaptive_file, condition):
    assert run_monitor(adaptive_file, simulate(Episode(condition, FAULT, severity=2))).conditions == [condition]


@pytest.mark.parametrize(("minutes", "severity"), [(-10, 1), (3, 1), (10, 1), (0, 2), (20, 2)])
def test_a_hang_and_a_channel_at_the_same_time_each_get_an_alarm(adaptive_file, minutes, severity):
    channel = Episode("channeling", FAULT + minutes * MINUTE, severity=severity)
    run = run_monitor(adaptive_file, simulate(HANG, channel, hours=1))
    assert sorted(run.conditions) == ["channeling", "hanging"]
    assert run.alarms[1].raised_at <= max(HANG.start, channel.start) + 15 * MINUTE


@cache
def model_without(pattern):
    past = Simulator(3).readings(START - 3 * DAY, START, MINUTE)
    past = past.drop(columns=past.filter(regex=pattern).columns)
    return fit_monitor(past, Plant(), Furnace(), method=MonitorMethod.LINEAR).file


@pytest.mark.parametrize(
    ("lacking", "hang", "channel"),
    [
        ("stockline", 0.7, 1),
        ("stockline|top_temperature_[234]", 0.8, 1),
        ("top_temperature_[234]", 0.6, 1),
        ("top_temperature_[234]", 1, 2),
    ],
)
def test_a_hang_that_a_channel_nearly_hides_is_named_with_few_instruments(lacking, hang, channel):
    file = model_without(lacking)
    channeling = Episode("channeling", FAULT, duration=HOUR, severity=channel)
    run = run_monitor(file, simulate(Episode("hanging", FAULT, severity=hang), channeling, hours=1))
    assert "hanging" in run.conditions
    assert set(run.verdicts.condition[FAULT + 10 * MINUTE : FAULT + 40 * MINUTE]) <= {"hanging", "channeling"}
    assert run_monitor(file, simulate(channeling, hours=2)).conditions == ["channeling"]


@pytest.mark.parametrize(
    ("lacking", "hang", "channel"), [("stockline", 1, 2), ("stockline|top_temperature_[234]", 0.6, 1)]
)
def test_a_hang_that_a_channel_hides_wholly_is_as_urgent_and_the_advice_names_it(lacking, hang, channel):
    both = Episode("hanging", FAULT, severity=hang), Episode("channeling", FAULT, duration=HOUR, severity=channel)
    run = run_monitor(model_without(lacking), simulate(*both, hours=1))
    for condition in set(run.verdicts.condition[FAULT + 5 * MINUTE : FAULT + 40 * MINUTE]):
        assert urgency(condition) == urgency(Condition.HANGING)
        assert "hang" in condition + WHAT_TO_CHECK[condition].replace("change", "")


def test_a_hang_that_a_channel_masks_for_hours_gets_one_alarm(adaptive_file):
    both = [
        Episode(kind, FAULT, duration=4 * HOUR, severity=size) for kind, size in [("hanging", 1), ("channeling", 2)]
    ]
    assert run_monitor(adaptive_file, simulate(*both)).conditions == ["channeling", "hanging"]


def test_each_alarm_ends_by_its_own_signs_and_the_most_urgent_names_the_verdict(adaptive_file):
    run = run_monitor(adaptive_file, simulate(LEAK, HANG))
    leak, hang = run.alarms
    assert (leak.ended_at, hang.ended_by) == (None, State.NORMAL)
    assert "pressure_drop" not in {clue.tag for clue in leak.diagnosis.evidence}
    assert "soft_water_loss" not in hang.contributions
    assert list(run.verdicts.condition[[FAULT, FAULT + 20 * MINUTE, hang.ended_at]]) == [
        "water_leak",
        "hanging",
        "water_leak",
    ]


def test_unrecognised_trouble_gets_an_alarm_under_a_leak(adaptive_file):
    rows = alter_tag(
        simulate(LEAK), "heat_load", FAULT, FAULT + HOUR, lambda load: load * np.geomspace(1, 4, len(load))
    )
    run = run_monitor(adaptive_file, rows)
    assert run.conditions == ["water_leak", "unrecognised"]
    assert [clue.tag for clue in run.alarms[1].diagnosis.evidence] == ["heat_load"]


def test_the_evidence_is_of_the_fault_and_not_of_the_cut_that_follows(adaptive_file):
    def alarm_with(*cut):
        rows = simulate(*cut, hours=2)
        rows = alter_tag(rows, "heat_load", FAULT, FAULT + HOUR, lambda load: load * np.geomspace(1, 3, len(load)))
        [alarm] = run_monitor(adaptive_file, rows).alarms
        return alarm

    alarm = alarm_with(Episode("wind_down", FAULT + HOUR, onset=2 * MINUTE, severity=0.5))
    assert alarm.peak > alarm_with().peak
    assert [clue.tag for clue in alarm.diagnosis.evidence] == ["heat_load"]


def test_an_alarm_that_an_older_release_saved_keeps_its_evidence(adaptive_file):
    turn = FAULT + HOUR
    rows = alter_tag(simulate(hours=2), "heat_load", FAULT, turn, lambda load: 4 * load)
    rows = alter_tag(rows, "heat_load", turn, turn + HOUR, lambda load: 2.5 * load)
    service = MonitorStep({"a": open_monitor(adaptive_file)})
    [before] = to_message_batches(rows[: turn + 10 * MINUTE], Plant(), "a")
    [after] = to_message_batches(rows[turn + 11 * MINUTE :], Plant(), "a")
    state, _ = service.step(MonitorState(), before)
    saved = json.loads(state.model_dump_json())
    [episode] = saved["engine"]["episodes"]["standing"]
    del episode["evidence_peak"]
    _, results = service.step(MonitorState.model_validate_json(json.dumps(saved)), after)
    [alarm] = [result for result in results if isinstance(result, Alarm)]
    assert alarm.diagnosis == state.engine.episodes.most_urgent.diagnosis


def test_a_hangs_evidence_is_from_before_the_wind_is_cut(adaptive_file):
    [alarm] = run_monitor(adaptive_file, simulate(HANG, hours=1)).alarms
    pressure_drop, *others = alarm.diagnosis.evidence
    assert pressure_drop.actual > 1.3 * (pressure_drop.usual_at_full_wind or pressure_drop.usual)
    assert "blast_volume" not in [clue.tag for clue in others]


def test_an_emergency_stop_gets_an_alarm_under_a_leak_but_not_under_a_hang(adaptive_file):
    def conditions(episode):
        rows = simulate(episode, hours=1)
        rows.loc[FAULT + 15 * MINUTE :, BLAST] *= 0.02
        return run_monitor(adaptive_file, rows).conditions

    assert (conditions(LEAK), conditions(HANG)) == (["water_leak", "unrecognised"], ["hanging"])


def test_an_unrecognised_alarm_is_renamed_once_its_condition_shows(adaptive_file):
    rows = simulate(Episode("hanging", FAULT + 10 * MINUTE))
    rows = alter_tag(
        rows,
        "heat_load",
        FAULT - 20 * MINUTE,
        FAULT + HOUR,
        lambda load: load * 1.04 ** np.arange(len(load)).clip(0, 25),
    )
    run = run_monitor(adaptive_file, rows)
    assert (run.conditions, run.verdicts.condition.dropna().iloc[0]) == (["hanging"], "unrecognised")


def test_a_condition_that_comes_and_goes_does_not_chatter(adaptive_file):
    bursts = [Episode("channeling", FAULT + n * 25 * MINUTE, duration=5 * MINUTE) for n in range(5)]
    assert run_monitor(adaptive_file, simulate(LEAK, *bursts)).conditions == ["water_leak", "channeling"]


def test_a_slip_long_after_the_last_gets_a_new_alarm_although_that_alarm_still_stands(adaptive_file):
    hang = Episode("hanging", FAULT, duration=HOUR)
    slips = [Episode("slip", FAULT + minutes * MINUTE) for minutes in (45, 60, 80)]
    run = run_monitor(adaptive_file, simulate(hang, *slips))
    assert run.conditions == ["hanging", "slip", "slip"]


@pytest.mark.parametrize("minutes", [-5, 40])
def test_a_low_stock_does_not_keep_a_slip_standing(adaptive_file, minutes):
    low = Episode("low_stockline", FAULT, onset=20 * MINUTE, duration=4 * HOUR)
    run = run_monitor(adaptive_file, simulate(low, Episode("slip", FAULT + minutes * MINUTE)))
    assert sorted(run.conditions) == ["low_stockline", "slip"]
    assert set(run.verdicts.condition[FAULT + 100 * MINUTE :]) == {"low_stockline"}


def test_two_that_rise_in_one_step_have_different_times(adaptive_file):
    def raised(minutes):
        slip = Episode("slip", FAULT + minutes * MINUTE + 7 * SECOND)
        return [alarm.raised_at for alarm in run_monitor(adaptive_file, simulate(LEAK, HANG, slip, hours=1)).alarms[1:]]

    [hang] = run_monitor(adaptive_file, simulate(LEAK, HANG, hours=1)).alarms[1:]
    assert raised((hang.raised_at - FAULT) // MINUTE - 1) == [hang.raised_at - SECOND, hang.raised_at]


@pytest.mark.parametrize(("hours", "ends_after"), [(6, 6), (120, 72)])
def test_an_alarm_stands_while_the_wind_is_held_down_but_not_for_ever(adaptive_file, hours, ends_after):
    cut = Episode("wind_down", FAULT + 30 * MINUTE, onset=10 * MINUTE, duration=hours * HOUR, severity=0.45)
    first, *_ = run_monitor(adaptive_file, simulate(HANG, cut, hours=min(hours + 4, 90))).alarms
    assert (first.diagnosis.condition, first.ended_by) == ("hanging", State.NORMAL)
    assert first.ended_at > FAULT + ends_after * HOUR


@pytest.mark.parametrize(("minutes", "depth"), [(1, 0.25), (5, 0.45), (15, 0.45)])
def test_an_alarm_for_an_abrupt_cut_ends_once_the_furnace_is_calm_and_leaves_a_caution(adaptive_file, minutes, depth):
    cut = Episode("wind_down", FAULT, onset=minutes * MINUTE, duration=DAY, severity=depth)
    run = run_monitor(adaptive_file, simulate(cut))
    [alarm] = run.alarms
    assert (alarm.diagnosis.condition, alarm.ended_by) == ("unrecognised", State.NORMAL)
    assert FAULT + 30 * MINUTE < alarm.ended_at < FAULT + 90 * MINUTE
    assert run.verdicts.caution[alarm.ended_at :].all()


def test_an_unrecognised_alarm_that_operators_answer_with_a_cut_stands_while_the_wind_is_low(adaptive_file):
    rows = simulate(Episode("wind_down", FAULT + HOUR, onset=2 * MINUTE, duration=DAY, severity=0.45), hours=5)
    rows = alter_tag(rows, "heat_load", FAULT, FAULT + HOUR, lambda load: load * np.geomspace(1, 3, len(load)))
    [alarm] = run_monitor(adaptive_file, rows).alarms
    assert (alarm.diagnosis.condition, alarm.ended_at) == ("unrecognised", None)


def test_a_fall_in_resistance_is_not_taken_for_a_cut_where_the_top_pressure_is_not_logged():
    tags = ["blast_volume", "blast_pressure", "top_co", "top_co2"]
    past = Simulator(0).readings(START - 2 * DAY, START, MINUTE)[tags]
    file = fit_monitor(past, Plant(), Furnace(), method=MonitorMethod.LINEAR).file
    rows = simulate(Episode("wind_down", FAULT + HOUR, onset=2 * MINUTE, duration=DAY, severity=0.45))[tags]
    rows = alter_tag(rows, "blast_pressure", FAULT, FAULT + HOUR, lambda p: p * np.linspace(1, 0.3, len(p)).clip(0.75))
    [alarm] = run_monitor(file, rows).alarms
    assert (alarm.diagnosis.evidence[0].tag, alarm.ended_at) == ("blast_pressure", None)


@pytest.mark.parametrize(("second", "ended_by"), [("hanging", State.ALARM), ("slip", None)])
def test_an_alarm_that_stands_only_for_the_low_wind_hides_no_new_trouble(adaptive_file, second, ended_by):
    cut = Episode("wind_down", FAULT + 30 * MINUTE, onset=10 * MINUTE, duration=6 * HOUR, severity=0.3)
    again = Episode(second, FAULT + 4 * HOUR, severity=2)
    old, new = run_monitor(adaptive_file, simulate(HANG, cut, again, hours=4.5)).alarms
    assert (old.diagnosis.condition, old.ended_by, new.diagnosis.condition) == ("hanging", ended_by, second)
    assert again.start < new.raised_at <= again.start + 10 * MINUTE


@settings(max_examples=4)
@given(minutes=st.sets(st.integers(1, 110), max_size=8))
def test_batches_and_restarts_change_nothing(adaptive_file, minutes):
    rows = simulate(LEAK, HANG, SLIP, CHANNEL, hours=2)
    cuts = [FAULT + minute * MINUTE for minute in [*sorted(minutes), 120]]
    results = [result for _, some in run_with_restarts(adaptive_file, rows, cuts) for result in some]
    found = {result.raised_at: result for result in results if isinstance(result, Alarm)}
    assert [found[time] for time in sorted(found)] == run_monitor(adaptive_file, rows).alarms
    assert len(found) == 4
