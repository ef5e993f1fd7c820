"""Changing a furnace's model while it is being watched."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import DAY, HANG, HOUR, MINUTE, START, WATCHED_TAGS, alter_tag, expand_verdicts
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import MonitorMethod
from tuyere.detection.model import open_monitor
from tuyere.messages.recording import observations
from tuyere.messages.results import Alarm, Forecast, HourStatus, SensorNotice, Takeover, Verdict
from tuyere.messages.schemas import Record, ticks
from tuyere.models.modelfile import ModelFile
from tuyere.monitor.service import MonitorStep
from tuyere.plant.config import Furnace, Plant
from tuyere.scoring.fitting import fit_status
from tuyere.scoring.model import StatusModel
from tuyere.simulation import Simulator
from tuyere.status.service import StatusStep

SEEN = {"normal", "alarm"}


def linear(rows, **options):
    return open_monitor(fit_monitor(rows, Plant(), Furnace(), method=MonitorMethod.LINEAR, **options).file)


@pytest.fixture(scope="module")
def monitors(normal_days, gru_file):
    days = normal_days[-3000:]
    return {
        "old": linear(days),
        "new": linear(days[-2000:]),
        "slow": linear(days, step=3 * MINUTE),
        "paper": open_monitor(gru_file),
    }


def serve(kind, rows, activations, cuts=(), extra=()):
    """All results. `activations` gives the model from each time on, and the state is saved and read at every cut."""
    models = {}
    stored = {model.manifest.id: model for model in activations.values()}
    service = kind(models, stored.__getitem__)
    state = service.state_type()
    results = []
    for start, end in pairwise(sorted({*activations, *cuts, rows.index[-1]})):
        models["a"] = activations.get(start) or models["a"]
        own = [record for record in extra if start < record.known_at <= end]
        seen = observations(rows[(rows.index > start) & (rows.index <= end)], Plant(), "a")
        state, more = service.step(state, [*own, *seen, *ticks("a", end)])
        state = service.state_type.model_validate_json(state.model_dump_json())
        results += expand_verdicts(more)
    return results


def of(kind, results):
    return [result for result in results if isinstance(result, kind)]


def alarms_in(results):
    return list({alarm.raised_at: alarm for alarm in of(Alarm, results)}.values())


@pytest.fixture(scope="module")
def morning(eventful_day):
    return eventful_day[WATCHED_TAGS].dropna(how="all")[: START + 8 * HOUR]


@pytest.mark.parametrize(("first", "second"), [("old", "new"), ("old", "slow"), ("slow", "old"), ("old", "paper")])
def test_every_moment_is_judged_through_a_change(monitors, morning, first, second):
    old = monitors[first]
    new = monitors[second]
    at = START + 61 * MINUTE
    results = serve(MonitorStep, morning[: START + 3 * HOUR], {START: old, at: new})
    [takeover] = of(Takeover, results)
    verdicts = [each for each in of(Verdict, results) if each.time > at]
    steps = {model.manifest.id: model.inputs.step for model in (old, new)}
    assert {verdict.state for verdict in verdicts} <= SEEN
    assert all(
        earlier.time < later.time <= earlier.time + steps[later.model_id] for earlier, later in pairwise(verdicts)
    )
    assert [each.model_id for each in verdicts] == [
        (new if each.time > takeover.time else old).manifest.id for each in verdicts
    ]
    assert takeover.time <= at + (15 + (new.settings.window if second == "paper" else 0)) * MINUTE


@settings(max_examples=10)
@given(st.sets(st.integers(1, 299), max_size=12))
def test_the_change_does_not_depend_on_batches_or_restarts(monitors, morning, minutes):
    rows = morning[: START + 5 * HOUR]
    activations = {START: monitors["old"], HANG + 3 * MINUTE: monitors["slow"]}
    whole, cut = (serve(MonitorStep, rows, activations, [START + n * MINUTE for n in own]) for own in ((), minutes))
    assert (of(Verdict, cut), of(Takeover, cut), alarms_in(cut)) == (
        of(Verdict, whole),
        of(Takeover, whole),
        alarms_in(whole),
    )


@pytest.mark.parametrize("minutes", [-2, 0, 2, 5, 15])
def test_a_hang_is_one_alarm_however_it_falls_across_the_change(monitors, morning, minutes):
    old = monitors["old"]
    new = monitors["new"]
    [alone] = alarms_in(serve(MonitorStep, morning, {START: old}))
    results = serve(MonitorStep, morning, {START: old, HANG + minutes * MINUTE: new})
    [alarm] = alarms_in(results)
    [takeover] = of(Takeover, results)
    assert abs(alarm.raised_at - alone.raised_at) <= MINUTE
    assert (alarm.diagnosis.condition, alarm.ended_by) == ("hanging", "normal")
    assert alarm.model_id == (old if alarm.raised_at <= takeover.time else new).manifest.id
    assert all(each.alarm == (alarm.raised_at <= each.time < alarm.ended_at) for each in of(Verdict, results))


def test_a_new_model_takes_over_how_restless_the_furnace_is_and_not_the_size_of_the_old_ones_errors(monitors):
    rows = Simulator(3).readings(START, START + 7 * HOUR, MINUTE)[WATCHED_TAGS]
    swings = (rows.blast_pressure - rows.blast_pressure.rolling("2h").mean())[START + HOUR :]
    restless = rows.assign(blast_pressure=rows.blast_pressure.add(2 * swings, fill_value=0))
    # This model's errors are larger than the other's on any furnace.
    file = fit_monitor(rows, Plant(), Furnace(), method=MonitorMethod.LINEAR).file
    larger = {name: 20 * file.arrays[name] for name in ("forecast.linear", "unrest.trained", "unrest.tolerances")}
    poor = open_monitor(ModelFile.seal(file.manifest, {**file.arrays, **larger}))
    at = START + 5 * HOUR
    for table, old, is_restless in (rows, poor, False), (restless, monitors["slow"], True):
        results = serve(MonitorStep, table, {START: old, at: monitors["new"]})
        assert of(Takeover, results)
        assert {each.caution for each in of(Verdict, results) if each.time > at} == {is_restless}


def test_a_model_that_cannot_see_never_takes_over_from_one_that_can(monitors, morning):
    rows = morning.drop(columns="top_co").drop(morning[START + 2 * HOUR : START + 130 * MINUTE].index)
    results = serve(MonitorStep, rows, {START: monitors["old"], START + HOUR: monitors["paper"]})
    assert ({each.model_id for each in of(Verdict, results)}, len(alarms_in(results))) == (
        {monitors["old"].manifest.id},
        1,
    )
    results = serve(MonitorStep, rows, {START: monitors["paper"], START + HOUR: monitors["old"]})
    assert of(Takeover, results)[0].time == START + HOUR + 3 * MINUTE


def test_an_activation_that_is_undone_before_the_takeover_leaves_no_trace(monitors, morning):
    old = monitors["old"]
    undone = serve(MonitorStep, morning, {START: old, START + HOUR: monitors["new"], START + 61 * MINUTE: old})
    assert (of(Verdict, undone), of(Takeover, undone)) == (of(Verdict, serve(MonitorStep, morning, {START: old})), [])


def test_a_rollback_remembers_the_operating_point_that_the_old_model_had_accepted(monitors):
    rows = Simulator(3).readings(START, START + 16 * HOUR, MINUTE)[WATCHED_TAGS]
    rows = alter_tag(rows, "blast_pressure", START + HOUR, START + DAY, lambda values: values + 50)
    old = monitors["old"]
    new = linear(rows[START + 2 * HOUR :])
    assert alarms_in(serve(MonitorStep, rows[START + 12 * HOUR :], {START + 12 * HOUR: old}))  # as it would, met cold
    results = serve(MonitorStep, rows, {START: old, START + 10 * HOUR: new, START + 12 * HOUR: old})
    assert of(Takeover, results)[-1].time <= START + 12 * HOUR + 5 * MINUTE
    assert (
        len(of(Takeover, results)),
        [alarm for alarm in alarms_in(results) if alarm.raised_at > START + 8 * HOUR],
    ) == (2, [])


@pytest.mark.parametrize(
    ("tag", "fault"),
    [
        ("blast_volume", lambda values: values * 0.7),
        ("top_pressure", lambda values: values * 0.6),
        ("top_co", lambda values: values * 0 + values[0]),
    ],
)
def test_a_sensor_that_was_set_aside_stays_so_and_raises_no_alarm(monitors, morning, tag, fault):
    rows = alter_tag(morning[: START + 3.9 * HOUR], tag, START + HOUR, START + DAY, fault)
    results = serve(MonitorStep, rows, {START: monitors["old"], START + 2 * HOUR: monitors["new"]})
    assert alarms_in(results) == []
    assert all(tag in each.bad_tags for each in of(Verdict, results) if each.time > START + 2 * HOUR)
    first, second = {each.raised_at: each for each in of(SensorNotice, results) if each.tag == tag}.values()
    assert (first.model_id, first.ended_at) == (monitors["old"].manifest.id, of(Takeover, results)[0].time)
    assert (second.model_id, second.ended_at) == (monitors["new"].manifest.id, None)


def test_a_frozen_feed_is_not_normal_to_a_newcomer(monitors, morning):
    rows = morning[: START + 3 * HOUR].copy()
    rows[START + HOUR :] = rows.loc[START + HOUR].to_numpy()
    results = serve(MonitorStep, rows, {START: monitors["old"], START + 2 * HOUR: monitors["new"]})
    assert {each.state for each in of(Verdict, results) if each.time > START + 2 * HOUR} == {"stale"}


def test_a_newcomer_is_given_time_to_accept_the_operating_point_but_a_lasting_objection_is_heard(monitors):
    rows = Simulator(3).readings(START, START + 10 * HOUR, MINUTE)[WATCHED_TAGS]
    rows = alter_tag(rows, "blast_pressure", START, START + DAY, lambda values: values + 50)
    at = START + 5 * HOUR
    for name, alarms in ("new", 0), ("paper", 1):
        results = serve(MonitorStep, rows, {START: monitors["old"], at: monitors[name]})
        [takeover] = of(Takeover, results)
        assert takeover.time > at + HOUR
        assert len([alarm for alarm in alarms_in(results) if alarm.raised_at > at]) == alarms


def test_a_status_model_takes_over_as_if_it_had_always_run_and_leaves_the_old_ones_hours_alone(
    normal_month, status_file
):
    old = StatusModel.from_file(status_file)
    new = StatusModel.from_file(fit_status(normal_month[: START - 18 * DAY], Plant(), Furnace()).file)
    start = START - 4 * DAY
    at = START - 12 * HOUR
    rows = normal_month[START - 4 * DAY :]
    late = Record(type="lab", furnace="a", time=at - HOUR, available_at=at + 2 * HOUR, values={"hot_metal_s": 0.09})
    results, only_old, only_new = (
        serve(StatusStep, rows, activations, extra=[late])
        for activations in ({start: old, at: new}, {start: old}, {start: new})
    )

    def last_words(results, *, after):
        hours = {hour.time: hour for hour in of(HourStatus, results) if (hour.time > at) == after}
        return hours, {
            (each.issued_at, each.target): each for each in of(Forecast, results) if (each.issued_at > at) == after
        }

    assert [takeover.time for takeover in of(Takeover, results)] == [at]
    assert last_words(results, after=False) == last_words(only_old, after=False)
    assert last_words(results, after=False)[0][at - HOUR].revised_at == late.available_at
    assert last_words(results, after=True) == last_words(only_new, after=True)
