from itertools import groupby

import numpy as np
import pandas as pd
import pytest

from support import HANG, HOUR, MINUTE, START, expand_verdicts
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import MonitorMethod
from tuyere.detection.model import open_monitor
from tuyere.errors import InputError
from tuyere.messages import recording as recordings
from tuyere.messages.results import Alarm, Verdict
from tuyere.messages.schemas import Record
from tuyere.monitor.service import MonitorStep
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.states import State
from tuyere.streams.service import run_offline


def verdicts_and_alarms(file, rows, first=()):
    batches = [*([first] if first else []), *recordings.to_message_batches(rows, Plant(), "a")]
    results = list(run_offline(MonitorStep({"a": open_monitor(file)}), batches))
    alarms = {result.raised_at: result for result in results if isinstance(result, Alarm)}
    return [result for result in expand_verdicts(results) if isinstance(result, Verdict)], list(alarms.values())


def state_runs(verdicts):
    return [(state, len(list(run))) for state, run in groupby(verdict.state for verdict in verdicts)]


def fit_pca(rows, **options):
    return fit_monitor(rows, Plant(), Furnace(), method=MonitorMethod.PCA, **options)


@pytest.fixture
def steady(normal_days):
    """Four hours with every tag at its mean, which any PCA model calls normal."""
    return pd.DataFrame(dict(normal_days.mean()), pd.date_range(START, periods=240, freq="min"))


def disturbed(rows, *minutes):
    rows = rows.copy()
    rows.iloc[list(minutes), rows.columns.get_loc("pressure_drop")] += 60
    return rows


def test_the_gru_raises_a_hang_and_blames_the_pressures(gru_file, eventful_day):
    verdicts, alarms = verdicts_and_alarms(gru_file, eventful_day[: HANG + 20 * MINUTE])
    assert state_runs(verdicts)[0] == (State.WARMING_UP, 99)
    assert alarms[-1].ended_at is None
    assert verdicts[-1].state is State.ALARM
    assert max(alarms[-1].contributions, key=alarms[-1].contributions.get) in (
        "pressure_drop",
        "blast_pressure",
        "permeability",
    )
    before = [verdict.statistic for verdict in verdicts[99:] if verdict.time < HANG]
    assert verdicts[-1].statistic > max(before)


def test_the_limit_leaves_about_one_training_step_in_a_hundred_outside():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.uniform(size=(3000, 6)), pd.date_range(START, periods=3000, freq="min"), list("abcdef"))
    verdicts, _ = verdicts_and_alarms(fit_pca(rows).file, rows)
    assert 0.005 < np.mean([verdict.exceeded for verdict in verdicts]) < 0.025
    contributions = pd.DataFrame([verdict.contributions for verdict in verdicts])
    np.testing.assert_allclose(contributions.agg(["mean", "std"]).T, [[0, 1]] * 6, atol=0.1)


def test_a_blip_is_no_alarm_and_a_flickering_fault_is_one(pca_file, steady):
    verdicts, [alarm] = verdicts_and_alarms(pca_file, disturbed(steady, 10, 11, 50, 51, 52, 57, 60))
    assert state_runs(verdicts) == [(State.NORMAL, 52), (State.ALARM, 14), (State.NORMAL, 174)]
    assert (alarm.raised_at, alarm.ended_at, alarm.ended_by) == (START + 52 * MINUTE, START + 66 * MINUTE, State.NORMAL)
    over = [verdict for verdict in verdicts[50:] if verdict.exceeded]
    assert alarm.contributions == pytest.approx(dict(pd.DataFrame([verdict.contributions for verdict in over]).sum()))
    assert alarm.peak == max(verdict.statistic for verdict in over)


def test_a_spike_that_is_held_over_missing_samples_counts_once(pca_file, steady):
    assert verdicts_and_alarms(pca_file, disturbed(steady, 10).drop(steady.index[11:13]))[1] == []


def test_an_alarm_that_loses_its_data_does_not_claim_a_recovery(pca_file, steady):
    rows = disturbed(steady, *range(10, 20))
    _, [alarm] = verdicts_and_alarms(pca_file, rows.drop(rows.index[20:100]))
    assert alarm.ended_by is State.STALE


@pytest.mark.parametrize(
    ("change", "expected", "bad_tags"),
    [
        (lambda rows: rows * np.nan, [(State.NORMAL, 102), (State.STALE, 18)], []),
        (lambda rows: rows * 0, [(State.NORMAL, 102), (State.STALE, 18)], []),
        (lambda rows: rows.assign(top_co=np.nan), [(State.NORMAL, 102), (State.INCOMPLETE, 18)], ["top_co"]),
        (lambda rows: rows.assign(blast_volume=10, blast_pressure=5), [(State.NORMAL, 100), (State.OFF_BLAST, 20)], []),
    ],
    ids=["silence", "dropped link", "one tag missing", "stoppage"],
)
def test_a_step_that_cannot_be_scored_is_never_normal(pca_file, steady, change, expected, bad_tags):
    steady.iloc[100:120] = change(steady.iloc[100:120])
    verdicts, _ = verdicts_and_alarms(pca_file, steady)
    assert state_runs(verdicts) == [*expected, (State.NORMAL, 120)]
    assert (verdicts[110].statistic, verdicts[110].exceeded, verdicts[110].bad_tags) == (None, None, bad_tags)


def test_a_stoppage_shows_in_the_pressure_when_the_flow_is_blank(pca_file, steady):
    steady.iloc[100:120] = steady.iloc[100:120].assign(blast_volume=np.nan, blast_pressure=5)
    assert verdicts_and_alarms(pca_file, steady)[0][110].state is State.OFF_BLAST


def test_the_log_can_say_that_the_blast_is_off(pca_file, steady):
    log = [
        Record(type="log", furnace="a", time=START + n * HOUR, event=e) for n, e in ((1, "off_blast"), (2, "on_blast"))
    ]
    assert state_runs(verdicts_and_alarms(pca_file, steady, log)[0]) == [
        (State.NORMAL, 60),
        (State.OFF_BLAST, 60),
        (State.NORMAL, 120),
    ]


def test_the_network_warms_up_again_after_a_gap(gru_file, normal_days):
    rows = normal_days[-300:]
    verdicts, _ = verdicts_and_alarms(gru_file, rows.drop(rows.index[120:140]))
    assert [run for run in state_runs(verdicts) if run[0] not in (State.NORMAL, State.ALARM)] == [
        (State.WARMING_UP, 99),
        (State.STALE, 18),
        (State.WARMING_UP, 99),
    ]


def test_verdicts_depend_on_neither_the_future_nor_the_batching(gru_file, eventful_day, monkeypatch):
    rows = eventful_day[START + 2 * HOUR : START + 6 * HOUR]
    whole = verdicts_and_alarms(gru_file, rows)
    early, _ = verdicts_and_alarms(gru_file, rows[: HANG + 10 * MINUTE])
    assert early == whole[0][: len(early)]
    monkeypatch.setattr(recordings, "BATCH_ROWS", 7)
    assert verdicts_and_alarms(gru_file, rows) == whole


def test_fitting_says_what_it_left_out(normal_days):
    rows = normal_days[:1000].assign(oxygen_flow=0.0, top_h2=np.nan, hot_metal_si=0.4)
    rows.loc[rows.index[:100], ["blast_volume", "blast_pressure"]] = 0
    file, notes = fit_pca(rows)
    assert file.manifest.tags == list(normal_days.columns)
    assert notes == [
        "left out oxygen_flow: it is constant",
        "left out top_h2: it has no good value in 100% of steps",
        "left out 100 steps off blast",
    ]


def test_the_step_is_the_datas_own_unless_given_and_slow_tags_are_held(normal_days):
    rows = normal_days[:2000].copy()
    rows.loc[rows.index.minute % 10 > 0, "top_co"] = np.nan
    assert [fit_pca(rows, step=step).file.manifest.step_s for step in (None, 5 * MINUTE)] == [60, 300]
    assert "top_co" in fit_pca(rows).file.manifest.tags


def test_the_same_seed_gives_the_same_file(normal_days):
    fits = [
        fit_monitor(normal_days[:300], Plant(), Furnace(), method=MonitorMethod.PAPER, epochs=1, seed=seed).file
        for seed in (5, 5, 6)
    ]
    assert fits[0].to_bytes() == fits[1].to_bytes()
    assert not np.array_equal(*(fit.arrays["dense.weight"] for fit in fits[1:]))


def test_short_stretches_do_not_add_up_to_enough(normal_days):
    with pytest.raises(InputError, match="longest stretch on blast has 32 steps of 60 s; give at least 219"):
        fit_monitor(normal_days[normal_days.index.minute < 30][100:], Plant(), Furnace(), method=MonitorMethod.PAPER)
