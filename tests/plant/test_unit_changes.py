"""In steps of minutes or hours, a tag in another unit is a sensor fault, and real trouble is not."""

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
RODS = ["stockline_1", "stockline_2"]
FEET = 3.281, 0
CHANGE = START + 4 * HOUR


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


def means(rows, step):
    return rows.resample(step, closed="right", label="right").mean()


@cache
def model_of_means(step):
    rows = means(Simulator(3).readings(START - 10 * DAY, START, 5 * MINUTE), step)
    return fit_monitor(rows, Plant(), Furnace(), step=step, method=MonitorMethod.LINEAR).file


def changed_at(time, tags, unit):
    scale, offset = unit
    rows = Simulator(3).readings(START, START + 12 * HOUR, MINUTE).astype(float)
    rows.loc[time:, tags] = rows.loc[time:, tags] * scale + offset
    return rows


@pytest.mark.parametrize("step", [15 * MINUTE, HOUR])
@pytest.mark.parametrize(
    ("tags", "unit"), [(UPTAKES, FAHRENHEIT), (UPTAKES, KELVIN), (UPTAKES[1:2], FAHRENHEIT), (RODS, FEET)]
)
def test_uptakes_or_rods_in_another_unit_get_no_alarm_in_long_steps(step, tags, unit):
    for minute in 1, 37, 53:
        run = run_monitor(model_of_means(step), changed_at(CHANGE + minute * MINUTE, tags, unit))
        assert (run.alarms, sorted(notice.tag for notice in run.notices)) == ([], tags)


@pytest.mark.parametrize(
    ("tags", "unit"),
    [
        (UPTAKES, KELVIN),
        (RODS, FEET),
        (["heat_load"], (1 / 3.6, 0)),
        (["blast_pressure", "cold_blast_pressure", "top_pressure"], (1, 101.3)),
    ],
)
def test_a_change_within_a_row_of_means_is_found_in_the_next_row(tags, unit):
    run = run_monitor(model_of_means(HOUR), means(changed_at(CHANGE + 30 * MINUTE, tags, unit), HOUR))
    assert sorted(notice.tag for notice in run.notices) == tags
    assert all(alarm.raised_at == CHANGE + HOUR and alarm.ended_at for alarm in run.alarms)


@pytest.mark.parametrize("condition", ["low_stockline", "channeling"])
@pytest.mark.parametrize("step", [15 * MINUTE, HOUR])
def test_trouble_that_begins_anywhere_in_a_long_step_is_no_change_of_unit(condition, step):
    for severity in 0.7, 1, 2.2:
        for minute in 0, 25, 40, 54:
            episode = Episode(condition, CHANGE + minute * MINUTE, duration=3 * HOUR, severity=severity)
            rows = Simulator(3, [episode]).readings(START, CHANGE + 3 * HOUR, MINUTE)
            for feed in rows, means(rows, step):
                run = run_monitor(model_of_means(step), feed)
                assert run.alarms
                assert not any(run.verdicts.bad_tags.map({*UPTAKES, *RODS}.intersection)), (severity, minute)


@pytest.mark.parametrize(("utilisation", "is_change"), [(48, True), (45, False)])
def test_a_lone_top_temperature_that_jumps_as_the_gas_worsens_is_no_change_of_unit(utilisation, is_change):
    step = {
        "top_temperature": TagStep(392, 392, 392, before=200, usual=200),
        "gas_utilisation": TagStep(utilisation, utilisation, utilisation, before=48, usual=48),
    }
    changes = {}
    update_unit_changes(changes, step, MINUTE)
    assert bool(changes) == is_change


@pytest.mark.parametrize(("usual", "is_change"), [(120, True), (180, False)])
def test_a_top_that_warms_up_again_after_cooling_is_no_change_of_unit(usual, is_change):
    changes = {}
    update_unit_changes(changes, dict.fromkeys(UPTAKES, TagStep(215, 215, 215, before=115, usual=usual)), 5 * MINUTE)
    assert bool(changes) == is_change
