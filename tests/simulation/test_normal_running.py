"""A month without episodes looks like a working furnace."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from tuyere.durations import DAY, HOUR, MINUTE
from tuyere.plant.formulas import derive, utilisation_coefficient
from tuyere.plant.tags import known_tag
from tuyere.simulation import Simulator

START = datetime(2025, 3, 1, tzinfo=UTC)
END = START + 30 * DAY
SIMULATOR = Simulator(seed=7)


@pytest.fixture(scope="module")
def month():
    return SIMULATOR.readings(START, END, MINUTE)


@pytest.fixture(scope="module")
def records():
    return SIMULATOR.records("bf1", START, END)


@pytest.fixture(scope="module")
def record_values(records):
    return pd.DataFrame([record.values for record in records], index=[record.time for record in records])


@pytest.fixture(scope="module")
def hours(month, record_values):
    lab = record_values.filter(like="hot_metal").resample("1h").mean().ffill()
    return month.resample("1h").mean().join(lab).dropna()


def test_every_value_is_present_and_within_its_tags_range(month, record_values):
    for name, values in [*month.items(), *((name, column.dropna()) for name, column in record_values.items())]:
        assert values.between(known_tag(name).low, known_tag(name).high).all(), name


def test_pressures_fall_from_the_blower_to_the_top(month):
    assert (month.cold_blast_pressure > month.blast_pressure).all()
    assert np.allclose(month.upper_pressure_drop + month.lower_pressure_drop, month.pressure_drop)


def test_stoves_change_about_hourly_with_a_dip_in_pressure_and_then_hotter_blast(month):
    changes = SIMULATOR.stove_changes(START + HOUR, START + 49 * HOUR)
    dips = []
    rises = []
    for start, end in changes:
        before = month[start - 3 * MINUTE : start].mean()
        after = month[end : end + 3 * MINUTE].mean()
        dips.append(before.blast_pressure - month.blast_pressure[start:end].min())
        rises.append(after.blast_temperature - before.blast_temperature)

    assert 45 <= len(changes) <= 50
    assert all(5 * MINUTE <= end - start <= 15 * MINUTE for start, end in changes)
    # Not every one, because a set point may move at the same time.
    assert np.quantile(dips, 0.1) > 8
    assert np.quantile(rises, 0.1) > 12


def test_rods_sink_slowly_and_each_dump_lifts_them_and_cools_the_top():
    change = SIMULATOR.readings(START, START + 6 * HOUR, timedelta(seconds=10)).diff()
    dumping = change.stockline_1 < -0.03

    assert 0.1 < dumping.mean() < 0.25
    assert change.stockline_1.median() > 0
    assert change.top_temperature[dumping].mean() < -2 < 0 < change.top_temperature[~dumping].mean()
    assert change.top_pressure[dumping].std() > 1.5 * change.top_pressure[~dumping].std()


def test_a_purge_moves_only_the_gas_readings(month):
    purging = month.top_co < 15
    shift = (month[purging].mean() - month.mean()) / month.std()

    assert 4 <= (purging & ~purging.shift(fill_value=False)).sum() / 30 <= 7
    assert set(shift.index[shift.abs() > 0.5]) - {"gas_utilisation"} == {"top_co", "top_co2", "top_h2"}


@pytest.mark.parametrize(
    ("tag", "move"),
    [
        ("blast_volume", 60),
        ("blast_temperature", 15),
        ("oxygen_flow", 700),
        ("coal_injection", 2),
        ("top_pressure", 3),
    ],
)
def test_operators_move_set_points_now_and_then(hours, tag, move):
    assert 0.01 < (hours[tag].diff(2).abs() > move).mean() < 0.4


@pytest.mark.parametrize(
    ("cause", "effect", "sign"),
    [
        ("coal_injection", "top_h2", 1),
        ("top_pressure", "blast_pressure", 1),
        ("oxygen_flow", "theoretical_iron", 1),
        ("coal_rate", "coke_rate", -1),
        ("gas_utilisation", "top_temperature", -1),
        ("hot_metal_si", "hot_metal_temperature", 1),
        ("hot_metal_si", "hot_metal_s", -1),
    ],
)
def test_tags_move_together(hours, cause, effect, sign):
    assert sign * hours[cause].corr(hours[effect]) > 0.25


@pytest.mark.parametrize("cause", ["coal_rate", "blast_temperature"])
def test_silicon_follows_the_heat_put_in_hours_later(hours, cause):
    moved = hours[cause].diff(4)
    response = hours.hot_metal_si.diff(4)
    by_lag = pd.Series({lag: response.corr(moved.shift(lag)) for lag in range(-6, 10)})

    assert 2 <= by_lag.idxmax() <= 6
    assert by_lag.max() > 0.15


def test_the_hourly_parameters_have_several_factors(hours):
    eigenvalues = np.linalg.eigvalsh(hours.corr())

    assert (eigenvalues > 1.5).sum() >= 5
    assert eigenvalues.max() < 0.4 * eigenvalues.sum()


def test_charges_agree_with_the_hourly_rates(month, record_values):
    charged = derive(dict(record_values.filter(like="_charged").sum() / (30 * 24)), SIMULATOR.constants)
    per_day = utilisation_coefficient(24 * charged["theoretical_iron"], SIMULATOR.constants.volume_m3)

    for tag in ("theoretical_iron", "coke_consumption", "scrap_addition"):
        assert charged[tag] == pytest.approx(month[tag].mean(), rel=0.003)
    assert per_day == pytest.approx(month.utilisation_coefficient.mean(), rel=0.01)


def test_an_analysis_comes_late_and_a_temperature_at_once(records):
    def delays(tag):
        return pd.Series([record.known_at - record.time for record in records if tag in record.values])

    assert delays("hot_metal_si").between(20 * MINUTE, 55 * MINUTE).all()
    assert delays("hot_metal_temperature").max() == timedelta(0)


def test_the_log_holds_the_casts_and_no_stoppage(records):
    log = [record for record in records if record.type == "log"]

    assert 9 <= len(log) / 30 <= 12
    assert all(record.text.startswith("Cast") and record.event is None for record in log)
