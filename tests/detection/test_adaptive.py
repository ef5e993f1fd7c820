"""Fitting the default monitor, its arithmetic, and its work on variables of unknown meaning."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from support import DAY, HANG, HOUR, MINUTE, SECOND, START, alter_tag, expand_verdicts, run_monitor
from tuyere.detection.adaptive import predictor
from tuyere.detection.adaptive.fitting.network import ResidualGru
from tuyere.detection.adaptive.gru import run_gru
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.memory import Memory
from tuyere.detection.method import MonitorMethod
from tuyere.detection.model import open_monitor
from tuyere.errors import InputError
from tuyere.messages.recording import to_message_batches
from tuyere.messages.results import Verdict
from tuyere.monitor.app import MonitorKind
from tuyere.monitor.service import MonitorState, MonitorStep
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.states import State
from tuyere.simulation import Episode, Simulator
from tuyere.simulation.history import history
from tuyere.streams.service import run_offline
from tuyere.trainer.backtest import smoke_test

FAULT = START + 300 * MINUTE


def fit(rows, plant=None, **options):
    return fit_monitor(rows, plant or Plant(), Furnace(), **{"epochs": 4, **options})


def generic_rows(seed, minutes=900):
    """Eight variables that follow two slow hidden ones, with a little noise of their own."""
    random = np.random.default_rng(seed)
    hidden = lfilter([0.44], [1, -0.9], random.normal(size=(minutes, 2)), axis=0)
    values = 50 + hidden @ np.random.default_rng(0).normal(size=(2, 8)) + 0.1 * random.normal(size=(minutes, 8))
    return pd.DataFrame(values, pd.date_range(START, periods=minutes, freq="min"), list("abcdefgh"))


@pytest.fixture(scope="module")
def generic_file():
    return fit(generic_rows(1, 2000)).file


def test_the_carried_state_gives_what_torch_gives_over_the_whole_run():
    torch.manual_seed(0)
    network = ResidualGru(inputs=6, units=8, outputs=3)
    torch.nn.init.normal_(network.dense.weight)
    weights = {name: weight.numpy() for name, weight in network.state_dict().items()} | {"gru.scale": np.ones(6)}
    inputs = np.random.default_rng(0).normal(size=(500, 6))
    memory = Memory()
    ours = np.concatenate([run_gru(memory, weights, batch, reach=99) for batch in np.split(inputs, [1, 7, 300])])
    np.testing.assert_allclose(ours, network(torch.tensor(inputs).float()).detach(), atol=1e-5)


def test_the_gru_learns_what_a_linear_predictor_cannot_and_is_otherwise_idle(generic_file):
    rows = generic_rows(1, 3000)
    rows["c"] = 50 + (rows.a.shift(fill_value=50) - 50).abs() + 0.1 * (rows.c - 50)
    gains = [
        fit(rows, method=method, epochs=20).file.manifest.validation["gru_gain"]
        for method in (MonitorMethod.ADAPTIVE, MonitorMethod.LINEAR)
    ]
    assert (gains[0] > 0.04, gains[1]) == (True, 0)
    assert abs(generic_file.manifest.validation["gru_gain"]) < 0.01


@pytest.mark.parametrize(
    "change",
    [lambda x: x + 0.4, lambda x: x + np.random.default_rng(0).normal(0, 0.28, len(x))],
    ids=["a shift well inside its range", "more noise"],
)
def test_a_variable_that_leaves_the_others_is_caught_blamed_and_kept_in_alarm(generic_file, change):
    results = run_monitor(generic_file, alter_tag(generic_rows(2), "d", FAULT, FAULT + 400 * MINUTE, change))
    during = results.verdicts[FAULT + 20 * MINUTE : FAULT + 400 * MINUTE]
    assert during.exceeded.mean() > 0.9
    assert (during.top_variable == "d").mean() > 0.9
    assert results.verdicts.exceeded[:FAULT].mean() < 0.01
    [alarm] = results.alarms
    assert (alarm.diagnosis.condition, alarm.diagnosis.evidence[0].tag, alarm.ended_by) == (
        "unrecognised",
        "d",
        State.NORMAL,
    )


@pytest.mark.parametrize(
    "change", [lambda x: x * np.nan, lambda x: x * 0, lambda x: x * 0 + x[0]], ids=["missing", "zero", "frozen"]
)
@pytest.mark.parametrize("tag", "af")
def test_losing_a_variable_does_not_make_the_others_look_wrong(generic_file, tag, change):
    results = run_monitor(generic_file, alter_tag(generic_rows(2), tag, FAULT, FAULT + DAY, change))
    assert [notice.tag for notice in results.notices] == [tag]
    assert not results.verdicts.alarm[FAULT + 90 * MINUTE :].any()


def test_variables_that_are_predicted_in_groups_are_each_watched_and_may_be_lost(monkeypatch):
    def rows(seed, minutes=900):
        return generic_rows(seed, minutes).join(generic_rows(seed + 10, minutes).iloc[:, :7].add_suffix("2"))

    monkeypatch.setattr(predictor, "MAX_GROUP_SIZE", 12)
    file = fit(rows(1, 2000), method=MonitorMethod.LINEAR).file
    monkeypatch.undo()
    assert file.arrays["linear"].shape == (2 * 8, 15)
    for tag in "d", "d2":
        shifted = run_monitor(file, alter_tag(rows(2), tag, FAULT, FAULT + DAY, lambda x: x + 2))
        assert [alarm.diagnosis.evidence[0].tag for alarm in shifted.alarms] == [tag]
        assert shifted.alarms[0].raised_at > FAULT
        lost = run_monitor(file, alter_tag(rows(2), tag, FAULT, FAULT + DAY, lambda x: x * np.nan))
        assert not lost.verdicts.alarm[FAULT + 90 * MINUTE :].any()


@pytest.mark.parametrize(("group_size", "groups"), [(3, "aaabbb"), (2, "aabbcc"), (8, "aaaaaa")])
def test_a_selection_of_features_keeps_the_weights_among_those_of_one_group(monkeypatch, group_size, groups):
    monkeypatch.setattr(predictor, "MAX_GROUP_SIZE", group_size)
    linear = np.random.default_rng(0).normal(size=predictor.empty_linear(8).shape)
    kept = np.array([0, 2, 3, 4, 5, 7])

    def effects(weights):
        """The effect of each lag of each feature on each feature."""
        count = weights.shape[1]
        return predictor.predict_linear(np.eye(2 * count), weights).reshape(2, count, count)

    expected = effects(linear)[:, kept][:, :, kept] * [[one == other for one in groups] for other in groups]
    np.testing.assert_array_equal(effects(predictor.select_features(linear, kept)), expected)


def test_a_model_of_hundreds_of_tags_is_tried_without_warnings(recwarn):
    values = np.random.default_rng(0).normal(20, 1, (300, 270))
    rows = pd.DataFrame(values, pd.date_range(START, periods=300, freq="min")).add_prefix("stave_")
    smoke_test(MonitorKind(), fit(rows, method=MonitorMethod.LINEAR).file)
    assert not recwarn.list


def test_a_value_that_sticks_while_another_is_far_out_is_no_sensor_fault(generic_file):
    rows = alter_tag(
        alter_tag(generic_rows(2), "a", FAULT, FAULT + DAY, lambda x: x * 0), "b", FAULT, FAULT + DAY, lambda x: x + 20
    )
    results = run_monitor(generic_file, rows)
    assert (results.notices, results.verdicts.top_variable.iloc[-1], results.verdicts.alarm.iloc[-1]) == ([], "a", True)


def test_a_variable_that_drifted_in_training_may_go_on_drifting():
    rows = generic_rows(1, 2000).assign(
        wear=lambda rows: np.arange(2000) / 100 + np.random.default_rng(0).normal(0, 0.1, 2000)
    )
    assert run_monitor(fit(rows[:800]).file, rows).alarms == []


def test_a_fit_accepts_an_uncleaned_history_and_says_what_it_left_out():
    episodes = [
        Episode("hanging", START - 5 * DAY),
        Episode("wind_down", START - 4 * DAY),
        Episode("channeling", START - DAY),
    ]
    rows = Simulator(3, episodes).readings(START - 6 * DAY, START, MINUTE)
    rows[START - 3 * DAY : START - 3 * DAY + 2 * HOUR] = 0
    rows = alter_tag(rows, "top_temperature_1", START - 2 * DAY, START - DAY - 6 * HOUR, lambda heat: heat * 0 + 1372)
    file, notes = fit(rows.assign(spare=np.nan))
    all_notes = "\n".join(notes)
    for left_out in (
        "spare",
        "h without data, from 2024-02-27",
        "h off blast, from 2024-02-26",
        "of upsets, from 2024-02-24 23:",
    ):
        assert left_out in all_notes, notes
    assert "set top_temperature_1 aside in 13% of steps, mostly as out of range" in notes
    assert notes[-1].startswith("fit to use")
    for condition in "hanging", "channeling":
        later = Simulator(3, [Episode(condition, HANG)]).readings(START, HANG + HOUR, MINUTE)
        assert run_monitor(file, later).conditions == [condition]


def test_a_tag_that_is_sampled_seldom_is_not_taken_for_frozen():
    rows = Simulator(3).readings(START - DAY, START, 30 * SECOND)
    rows.loc[rows.index != rows.index.floor("15min"), "heat_load"] = np.nan
    assert not any("heat_load" in note for note in fit(rows, method=MonitorMethod.LINEAR).notes)


def test_a_dead_analyser_is_left_out_whole():
    rows = Simulator(3).readings(START - 2 * DAY, START, MINUTE)
    file, notes = fit(rows.assign(top_co=rows.top_co / 100))
    assert not {"top_co", "top_co2", "top_h2", "gas_utilisation"} & set(file.manifest.tags)
    assert "left out top_h2: it comes from the same analyser as top_co" in notes


def test_a_model_is_not_fit_to_use_after_a_few_hours_or_when_its_limit_does_not_hold():
    unsteady = alter_tag(generic_rows(1, 2000), "d", START + 1500 * MINUTE, START + 2 * DAY, lambda x: x + 0.5)
    for rows, reason in (
        (Simulator(3).readings(START, START + 8 * HOUR, MINUTE), "a day or more"),
        (unsteady, "steadier"),
    ):
        file, notes = fit(rows)
        assert file.manifest.validation["fit_to_use"] == 0
        assert notes[-1].startswith("NOT fit to use")
        assert reason in notes[-1]


@pytest.mark.parametrize(("every", "hours", "step_s"), [(1, 0.2, 1), (1, 6, 10), (10, 24, 30), (600, 96, 600)])
def test_the_step_is_as_long_as_leaves_enough_to_learn_from_up_to_half_a_minute(every, hours, step_s):
    rows = Simulator(3).readings(START, START + hours * HOUR, every * SECOND)[["blast_volume", "blast_pressure"]]
    assert fit(rows, method=MonitorMethod.LINEAR).file.manifest.step_s == step_s


def test_settings_alone_cannot_be_monitored():
    with pytest.raises(InputError, match="all set by operators"):
        fit(Simulator(3).readings(START, START + DAY, MINUTE)[["blast_temperature", "oxygen_flow"]])


def test_the_config_can_widen_a_swing_and_mark_a_setting():
    def with_steam(rows):
        return rows.assign(steam=4 + np.sin(np.arange(len(rows)) / 99) + 50 * (rows.index > HANG + 3 * HOUR))

    past = with_steam(Simulator(3).readings(START - 2 * DAY, START, MINUTE))
    rows = with_steam(
        Simulator(3, [Episode("water_leak", START, duration=3 * HOUR)]).readings(START, START + 9 * HOUR, MINUTE)
    )
    tags = {"steam": {"unit": "t/h", "setting": True}, "soft_water_loss": {"swing": 60}, "top_h2": {"swing": 2}}
    results = [
        run_monitor(fit(past, Plant.model_validate({"tags": given})).file, rows).conditions for given in ({}, tags)
    ]
    assert results == [["water_leak", "unrecognised"], []]


def test_the_same_seed_gives_the_same_file():
    assert fit(generic_rows(1), seed=4).file.to_bytes() == fit(generic_rows(1), seed=4).file.to_bytes()


@pytest.fixture
def read_only_results(monkeypatch):
    """What a `Memory` returns for a single step is also what it saves, so changing it must be an error."""
    save_last = Memory._save_last

    def save_read_only(memory, key, rows):
        rows.setflags(write=False)
        return save_last(memory, key, rows)

    monkeypatch.setattr(Memory, "_save_last", save_read_only)


@pytest.mark.usefixtures("read_only_results")
@settings(max_examples=5)
@given(cuts=st.sets(st.integers(1, 600), min_size=3, max_size=8))
def test_verdicts_depend_on_neither_the_future_nor_batches_nor_restarts(
    adaptive_file, generic_file, eventful_day, cuts
):
    broken = alter_tag(eventful_day[: START + 13 * HOUR], "top_co", START + HOUR, START + 2 * HOUR, lambda co: co * 0)
    for file, rows in (
        (adaptive_file, broken),
        (generic_file, alter_tag(generic_rows(2), "a", FAULT, FAULT + HOUR, lambda x: x * np.nan)),
    ):
        service = MonitorStep({"a": open_monitor(file)})
        whole = [
            r
            for r in expand_verdicts(run_offline(service, to_message_batches(rows, Plant(), "a")))
            if isinstance(r, Verdict)
        ]
        state = MonitorState()
        verdicts = []
        after = START - MINUTE
        for until in (START + cut * MINUTE for cut in sorted(cuts)):
            [batch] = to_message_batches(rows[(rows.index > after) & (rows.index <= until)], Plant(), "a")
            state, results = service.step(MonitorState.model_validate_json(state.model_dump_json()), batch)
            verdicts += [r for r in expand_verdicts(results) if isinstance(r, Verdict)]
            after = until
        assert verdicts == whole[: len(verdicts)]
        assert verdicts[-1].time == after


@settings(max_examples=15)
@given(seed=st.integers(0, 999), bad_value=st.sampled_from([0, -1, 1e30, -1e30, 1e-30, np.nan]))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_values_give_finite_verdicts(adaptive_file, generic_file, seed, bad_value):
    random = np.random.default_rng(seed)
    for file, rows in (
        (adaptive_file, history(Simulator(3), START, START + 2 * HOUR, MINUTE)),
        (generic_file, generic_rows(2, 120)),
    ):
        spoiled = np.repeat(random.random((len(rows), rows.shape[1])) < 0.15, 5, axis=0)[: len(rows)]
        for verdict in (
            run_monitor(file, rows.mask(spoiled & rows.notna(), bad_value))
            .verdicts.dropna(subset="statistic")
            .itertuples()
        ):
            assert np.isfinite([verdict.statistic, *verdict.contributions.values(), *verdict.expected.values()]).all()
