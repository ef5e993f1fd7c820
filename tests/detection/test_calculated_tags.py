"""The fault monitor with calculated tags. The data is simulated."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from support import DAY, HOUR, MINUTE, START, expand_verdicts, ramp, run_monitor
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import MonitorMethod
from tuyere.detection.model import open_monitor
from tuyere.messages.recording import to_message_batches
from tuyere.messages.results import Verdict
from tuyere.monitor.service import MonitorStep
from tuyere.plant.config import Furnace, Plant
from tuyere.simulation import Episode, Simulator
from tuyere.streams.service import run_offline

MOVE = START + 6 * HOUR
TAGS = {
    "gap": {"formula": "q1 - q2"},
    "total": {"formula": "q1 + q2"},
    "average": {"formula": "total / 2"},
    "slow": {"formula": "trailing_mean(q3, '20min')", "watch": True},
    "heat_load": {"formula": "100 * (q3 + q4)"},
    "hot": {"formula": "q1 + q2 > 300"},
    "ratio": {"formula": "blast_volume / blast_pressure"},
    "copy": {"formula": "1.8 * q1 + 32"},
    "unwanted": {"formula": "q1 * q2", "watch": False},
    "absent": {"formula": "q1 + q9"},
}


def readings(start, end, *episodes):
    """A furnace with four tags of its own. The first two swing widely, and together."""
    rows = Simulator(0, episodes).readings(start, end, 2 * MINUTE)
    random = np.random.default_rng(start.day)
    swing = 20 * np.sin(np.arange(len(rows)) / 9)
    own = 100 + random.normal(0, 1, (len(rows), 4)) + np.outer(swing, [1, 1, 0.1, 0.1])
    return rows.join(pd.DataFrame(own, rows.index, ["q1", "q2", "q3", "q4"]))


@cache
def fitted(*names):
    plant = Plant.model_validate({"tags": {name: TAGS[name] for name in names}})
    return fit_monitor(readings(START - 3 * DAY, START), plant, Furnace(), method=MonitorMethod.LINEAR)


def moved(**by):
    rows = readings(START, MOVE + 2 * HOUR)
    return rows.assign(**{tag: rows[tag] + size * ramp(rows, MOVE, 10 * MINUTE) for tag, size in by.items()})


def test_by_default_it_takes_only_smooth_combinations_of_the_plants_own_readings():
    file, notes = fitted(*TAGS)
    signals = {signal["name"] for signal in file.manifest.settings["signals"]}
    assert (
        signals.intersection(TAGS) == file.manifest.formulas.keys() == {"gap", "total", "average", "slow", "heat_load"}
    )
    left_out = dict(note.removeprefix("left out ").split(": ") for note in notes if note.split()[2][:-1] in TAGS)
    assert left_out.keys() == {"hot", "ratio", "copy", "absent"}
    assert left_out["absent"] == "the monitor has no q9"
    assert "watch = true" in left_out["ratio"]


def test_it_finds_what_only_the_calculated_tag_shows_with_no_config_at_hand():
    rows = moved(q1=15, q2=-15)
    assert run_monitor(fitted().file, rows).alarms == []
    [alarm] = run_monitor(fitted(*TAGS).file, rows).alarms
    assert MOVE < alarm.raised_at < MOVE + 30 * MINUTE
    clue = alarm.diagnosis.evidence[0]
    assert (clue.tag, clue.actual > 10, abs(clue.usual) < 3) == ("gap", True, True)


def test_a_move_does_not_count_again_in_each_tag_that_is_calculated_from_it():
    rows = moved(q1=75, q2=75)
    plain, summed = (run_monitor(each.file, rows).verdicts[MOVE:] for each in (fitted(), fitted("total", "average")))
    assert plain.statistic.max() > 3 * plain.statistic.iloc[0]
    assert summed.statistic.max() == pytest.approx(plain.statistic.max(), rel=0.05)


@pytest.mark.parametrize("value", [np.nan, 0, 100])
def test_a_lost_dead_or_frozen_input_is_a_sensor_notice_for_that_input_alone(value):
    rows = readings(START, MOVE + 4 * HOUR)
    rows.loc[MOVE:, "q4"] = value
    results = run_monitor(fitted(*TAGS).file, rows)
    assert (results.alarms, [notice.tag for notice in results.notices]) == ([], ["q4"])
    assert "heat_load" not in results.verdicts.contributions.iloc[-1]


def test_a_planned_stop_raises_no_alarm_and_batching_changes_nothing():
    rows = readings(START, START + 10 * HOUR, Episode("wind_down", START + 2 * HOUR, duration=3 * HOUR))
    step = MonitorStep({"a": open_monitor(fitted(*TAGS).file)})

    def verdicts(size):
        pieces = (rows[first : first + size] for first in range(0, len(rows), size))
        results = expand_verdicts(run_offline(step, to_message_batches(pieces, Plant(), "a")))
        return [each for each in results if isinstance(each, Verdict)]

    whole = verdicts(len(rows))
    assert verdicts(7) == whole
    assert "slow" in whole[-1].actual
    assert not any(verdict.alarm for verdict in whole)


def test_among_generic_variables_only_a_tag_with_watch_is_taken():
    plant = Plant.model_validate({"tags": {name: TAGS[name] for name in ("total", "slow")}})
    rows = readings(START - DAY, START)[["q1", "q2", "q3"]]
    file, notes = fit_monitor(rows, plant, Furnace(), method=MonitorMethod.LINEAR)
    assert list(file.manifest.formulas) == ["slow"]
    assert any(note.startswith("left out total: ") for note in notes)
    assert "slow" in run_monitor(file, rows[-60:]).verdicts.actual.iloc[-1]
