"""What is shown as actual was measured, and a usual value says when it is for a lower wind. The data is simulated."""

from functools import cache

import numpy as np
import pytest

from support import DAY, HOUR, MINUTE, SECOND, START, alter_tag, ramp, run_monitor
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import MonitorMethod
from tuyere.detection.model import open_monitor
from tuyere.plant.config import Furnace, Plant
from tuyere.simulation import Episode, Simulator

FAULT = START + 3 * HOUR
STEP = 30 * SECOND
BLAST_PRESSURES = ["blast_pressure", "cold_blast_pressure"]


@cache
def model_file():
    rows = Simulator(0).readings(START - DAY, START, STEP)
    return fit_monitor(rows, Plant(), Furnace(), method=MonitorMethod.LINEAR).file


def simulate(*episodes, seed=0):
    return Simulator(seed, episodes).readings(START, FAULT + 3 * HOUR, STEP)


def with_features(rows):
    """Each feature, calculated from the rows alone."""
    uptakes = rows.filter(regex=r"top_temperature_\d")
    return rows.assign(
        pressure_drop=rows.blast_pressure - rows.top_pressure,
        top_temperature=uptakes.mean(axis=1),
        top_temperature_spread=uptakes.max(axis=1) - uptakes.min(axis=1),
        gas_utilisation=100 * rows.top_co2 / (rows.top_co + rows.top_co2),
        stockline=rows.filter(regex=r"stockline_\d").mean(axis=1),
        soft_water_loss=rows.soft_water_flow - rows.soft_water_return_flow,
    )


def let_down(rows):
    """Operators let the top pressure go, and then blow off before the furnace. The flow meter does not show that."""
    rows = rows.copy()
    back = 1 - ramp(rows, FAULT + 14 * MINUTE, 3 * MINUTE)
    drop = rows.blast_pressure - rows.top_pressure
    top = rows.top_pressure * (1 - 0.9 * ramp(rows, FAULT, 13 * MINUTE) * back)
    fall = rows.top_pressure - top + 0.6 * drop * ramp(rows, FAULT + 10 * MINUTE, 3 * MINUTE) * back
    rows[BLAST_PRESSURES] = rows[BLAST_PRESSURES].sub(fall, axis=0)
    rows["top_pressure"] = top
    rows["blast_volume"] *= 1 - 0.15 * ramp(rows, FAULT, 10 * MINUTE) * back
    # The top heats up when the burden gives.
    heat = ramp(rows, FAULT + 10 * MINUTE, 3 * MINUTE) * back
    rows[rows.filter(regex=r"top_temperature_\d").columns] += 150 * heat[:, None]
    return rows


@pytest.mark.parametrize("kind", ["hanging", "channeling", "slip", "wind_down", "low_stockline", "let_down"])
def test_every_actual_value_is_the_files_own(kind):
    rows = let_down(simulate()) if kind == "let_down" else simulate(Episode(kind, FAULT))
    measured = with_features(rows)
    results = run_monitor(model_file(), rows)
    shown = [(time, *each) for time, actual in results.verdicts.actual.items() for each in actual.items()]
    assert len(shown) > 5 * len(rows) / 2
    times, signals, values = zip(*shown, strict=True)
    cells = measured.index.get_indexer(times), measured.columns.get_indexer(signals)
    assert np.array(values) == pytest.approx(measured.to_numpy()[cells], rel=1e-5, abs=1e-6)


def test_a_cut_of_top_pressure_is_no_sensor_fault_and_no_channel_and_its_clues_are_those_at_its_peak():
    rows = let_down(simulate())
    results = run_monitor(model_file(), rows)
    assert not results.verdicts.bad_tags.explode().isin(["top_pressure", "blast_volume", *BLAST_PRESSURES]).any()
    assert not results.verdicts.condition.eq("channeling").any()
    [alarm] = results.alarms
    peak = results.verdicts.statistic[results.verdicts.top_variable == "top_pressure"].idxmax()  # before the blow-off
    assert alarm.diagnosis.evidence
    for clue in alarm.diagnosis.evidence:
        assert clue.actual == pytest.approx(with_features(rows).loc[peak, clue.tag], rel=1e-3)


def test_a_hang_that_ends_just_at_its_peak_is_shown_by_a_reading_from_the_hang():
    rows = simulate()
    end = FAULT + 5 * MINUTE
    for tag in BLAST_PRESSURES:
        rows = alter_tag(rows, tag, FAULT, end, lambda pressure: pressure + np.linspace(20, 90, len(pressure)))
    [clue] = run_monitor(model_file(), rows).alarms[0].diagnosis.evidence
    assert clue.actual > clue.usual + 60
    assert np.isclose(with_features(rows).pressure_drop[FAULT:end], clue.actual, rtol=1e-3).any()


def test_a_usual_pressure_drop_for_a_cut_wind_comes_with_the_one_at_full_wind():
    rows = simulate(Episode("wind_down", FAULT - HOUR, severity=0.3), Episode("hanging", FAULT + 30 * MINUTE))
    drop = with_features(rows).pressure_drop
    clue = run_monitor(model_file(), rows).alarms[0].diagnosis.evidence[0]
    assert clue.tag == "pressure_drop"
    assert clue.usual < 0.85 * clue.usual_at_full_wind
    assert clue.usual_at_full_wind == pytest.approx(drop[: FAULT - HOUR].median(), rel=0.04)


def test_a_usual_hydrogen_for_a_cut_wind_with_the_coal_left_on_comes_with_the_one_at_full_wind():
    rows = simulate(Episode("water_leak", FAULT, onset=10 * MINUTE, severity=2))
    rows[["blast_volume", "oxygen_flow", "top_pressure", *BLAST_PRESSURES]] *= (
        1 - 0.18 * ramp(rows, START + HOUR, HOUR)[:, None]
    )
    rows["top_h2"] += 0.35 * ramp(rows, START + HOUR, HOUR)
    [alarm] = run_monitor(model_file(), rows).alarms
    clues = {clue.tag: clue for clue in alarm.diagnosis.evidence}
    assert clues["top_h2"].usual > clues["top_h2"].usual_at_full_wind + 0.2
    assert clues["top_h2"].usual_at_full_wind == pytest.approx(rows.top_h2[: START + HOUR].median(), abs=0.15)
    assert clues["soft_water_loss"].usual_at_full_wind is None


def test_at_full_wind_there_is_one_usual_value():
    [alarm] = run_monitor(model_file(), simulate(Episode("channeling", FAULT))).alarms
    assert {clue.usual_at_full_wind for clue in alarm.diagnosis.evidence} == {None}


@cache
def hourly_model_and_rows():
    rows = Simulator(0).readings(START - 20 * DAY, FAULT + 3 * HOUR, HOUR)
    gases = ["top_co", "top_co2", "top_h2"]
    rows[gases] = rows[gases].rolling(3, min_periods=1).median()  # without the purges
    return fit_monitor(rows[:START], Plant(), Furnace(), method=MonitorMethod.LINEAR).file, rows[START:]


def jump_of(tag):
    return open_monitor(hourly_model_and_rows()[0]).settings.sensors.profiles[tag].jump


@pytest.mark.parametrize(
    ("tags", "feature"),
    [
        (["top_co", "top_co2"], "gas_utilisation"),
        (["soft_water_flow", "soft_water_return_flow"], "soft_water_loss"),
    ],
)
def test_tags_that_fall_alike_are_no_evidence_although_only_one_has_jumped(tags, feature):
    file, rows = hourly_model_and_rows()
    before = rows.loc[FAULT - HOUR, tags]
    shares = sorted(jump_of(tag) / before[tag] for tag in tags)
    rows = rows.copy()
    rows.loc[FAULT, tags] = before * (1 - np.mean(shares))
    assert run_monitor(file, rows).verdicts.contributions[FAULT].get(feature, 0) < 2


def test_co2_that_falls_alone_for_an_hour_is_set_aside_at_once_in_hourly_data():
    file, rows = hourly_model_and_rows()
    results = run_monitor(file, alter_tag(rows, "top_co2", FAULT - HOUR, FAULT + HOUR, lambda share: share - 3.6))
    assert results.alarms == []
    assert results.is_set_aside("top_co2")[FAULT + HOUR]
