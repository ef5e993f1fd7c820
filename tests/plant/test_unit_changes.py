"""In steps of some minutes, top temperatures in another unit are a sensor fault, and real trouble is not."""

from functools import cache

import pytest

from support import DAY, HOUR, MINUTE, START, run_monitor
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import MonitorMethod
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.tag_types import numbered
from tuyere.plant.unit_changes import TagStep, update_unit_changes
from tuyere.simulation import Episode, Simulator

UPTAKES = [f"top_temperature_{number}" for number in (1, 2, 3, 4)]
FAHRENHEIT = 1.8, 32
KELVIN = 1, 273.15


@cache
def model(step):
    rows = Simulator(3).readings(START - 4 * DAY, START, step)
    return fit_monitor(rows, Plant(), Furnace(), step=step, method=MonitorMethod.LINEAR).file


@pytest.mark.parametrize(
    ("step", "every", "tags", "unit"),
    [
        (5 * MINUTE, 5 * MINUTE, UPTAKES, FAHRENHEIT),
        (5 * MINUTE, MINUTE, UPTAKES, FAHRENHEIT),
        (5 * MINUTE, MINUTE, UPTAKES[1:2], FAHRENHEIT),
        (5 * MINUTE, 5 * MINUTE, UPTAKES, KELVIN),
        (10 * MINUTE, 10 * MINUTE, UPTAKES, FAHRENHEIT),
    ],
)
def test_uptakes_in_another_unit_get_a_notice_and_no_alarm(step, every, tags, unit):
    scale, offset = unit
    for minute in 120, 137, 154:
        rows = Simulator(3).readings(START, START + 8 * HOUR, every)
        changed = slice(START + minute * MINUTE, START + 6 * HOUR)
        rows.loc[changed, tags] = rows.loc[changed, tags] * scale + offset
        run = run_monitor(model(step), rows)
        assert run.alarms == []
        assert sorted(notice.tag for notice in run.notices) == tags
        assert all(notice.ended_at > START + 6 * HOUR for notice in run.notices)


@pytest.mark.parametrize("condition", ["low_stockline", "channeling"])
@pytest.mark.parametrize("step", [5 * MINUTE, 10 * MINUTE])
def test_sudden_trouble_that_heats_the_top_is_no_change_of_unit(condition, step):
    for severity in 1, 1.3, 1.5, 2:
        episode = Episode(condition, START + 2 * HOUR, onset=2 * MINUTE, severity=severity)
        run = run_monitor(model(step), Simulator(3, [episode]).readings(START, START + 4 * HOUR, step))
        assert run.alarms
        assert numbered("top_temperature", [notice.tag for notice in run.notices]) == []


@pytest.mark.parametrize(("usual", "is_change"), [(120, True), (180, False)])
def test_a_top_that_warms_up_again_after_cooling_is_no_change_of_unit(usual, is_change):
    changes = {}
    update_unit_changes(changes, dict.fromkeys(UPTAKES, TagStep(215, 215, 215, before=115, usual=usual)), 5 * MINUTE)
    assert bool(changes) == is_change
