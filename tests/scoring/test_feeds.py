"""The index on feeds that carry only changes, change a unit, or bring a charge twice."""

from functools import cache

import numpy as np
import pytest

from aligning import align, hourly_windows
from changes_only import changes_only
from support import DAY, HOUR, MINUTE, SECOND, START
from tuyere.messages.charges import FROM_SOURCE
from tuyere.messages.recording import to_message_batches
from tuyere.messages.schemas import Record
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.states import State
from tuyere.scoring import instruments
from tuyere.scoring.fitting import fit_status
from tuyere.scoring.model import StatusModel
from tuyere.simulation import Simulator
from tuyere.simulation.history import history
from tuyere.streams.assembler import assemble_windows


@cache
def fitted_settings(deadband=0):
    past = changes_only(history(Simulator(0), START - 14 * DAY, START, 10 * MINUTE), deadband)
    return StatusModel.from_file(fit_status(past, Plant(), Furnace()).file).settings


@cache
def simulated_day():
    return history(Simulator(0), START, START + DAY, MINUTE).astype(float)


def aligned_hours(rows, size=None):
    alignment = fitted_settings().alignment
    return align(alignment, assemble_windows(to_message_batches(rows, Plant(), "a"), alignment.window_spec), size)


def test_changes_give_the_hours_that_dense_readings_give():
    for dense, sparse in zip(
        aligned_hours(simulated_day()), aligned_hours(changes_only(simulated_day(), 0.01)), strict=True
    ):
        assert sparse.obstacle is dense.obstacle
        assert sparse.measured == pytest.approx(dense.measured, rel=0.02)


def test_a_steady_parameter_is_kept_in_a_fit_on_changes():
    assert {"blast_volume", "coke_rate"} <= fitted_settings(0.01).index.parameters.keys()


@pytest.mark.parametrize(("pattern", "scale"), [("pressure", 0.01), ("blast_volume", 60), ("top_co|gas_util", 0.01)])
def test_hours_in_another_unit_get_no_index_until_it_is_put_back(pattern, scale):
    rows = simulated_day().copy()
    rows.loc[START + 260 * MINUTE : START + 18 * HOUR, rows.filter(regex=pattern).columns] *= scale
    found = {hour.end: hour.obstacle for hour in aligned_hours(rows)}
    assert {found[START + n * HOUR] for n in range(6, 19)} == {State.INCOMPLETE}
    assert {found[START + n * HOUR] for n in (3, 4, 20, 21)} == {None}


def test_silicon_as_a_fraction_stops_the_index_once_the_last_good_analysis_is_too_old():
    rows = simulated_day().copy()
    rows.loc[START + 4 * HOUR :, "hot_metal_si"] /= 100
    found = aligned_hours(rows)[2:]
    assert all(hour.obstacle or hour.values["hot_metal_si"] > 0.1 for hour in found)
    assert {hour.obstacle for hour in found[12:20]} == {State.INCOMPLETE}


def test_one_mistyped_analysis_and_a_dead_analyser_do_not_stop_the_index():
    rows = simulated_day().copy()
    rows.loc[rows.hot_metal_si.dropna().index[4], "hot_metal_si"] /= 100
    rows.loc[START + 4 * HOUR :, ["top_co", "top_co2", "gas_utilisation"]] = 0
    assert {hour.obstacle for hour in aligned_hours(rows)[2:22]} == {None}


def test_a_heat_load_in_another_unit_is_worked_out_from_the_water_instead():
    rows = simulated_day().copy()
    rows.loc[START + 260 * MINUTE :, "heat_load"] /= 3.6
    for right, found in zip(aligned_hours(simulated_day())[6:], aligned_hours(rows)[6:], strict=True):
        assert found.measured == pytest.approx(right.measured, rel=0.05)


def test_a_charge_that_comes_by_two_routes_counts_once_even_across_the_hour():
    def both_routes(time):
        sent = Record(type="charge", furnace="a", time=time, values={"coke_charged": 22})
        return sent, sent.model_copy(update={"time": time + 20 * SECOND, "id": "7", "text": f"{FROM_SOURCE}plc"})

    charges = [*both_routes(START - 30 * MINUTE), *both_routes(START - 10 * SECOND), *both_routes(START + 9 * MINUTE)]
    windows = hourly_windows([{"blast_volume": 5500}] * 2, [charges[:3], charges[3:]])
    for size in 1, 2:
        assert [hour.measured["coke_charged"] for hour in align(fitted_settings().alignment, windows, size)] == [44, 22]


def spoiled_day(seed):
    """A simulated day in which groups of tags change their unit, stop, freeze or drop to zero for some hours."""
    random = np.random.default_rng(seed)
    rows = simulated_day().copy()
    groups = "pressure", "blast_volume", "top_co|gas", "top_temp", "soft_water", "oxygen", "metal_si", "."
    for start in random.integers(0, 20, 5).tolist():
        cells = (
            slice(START + start * HOUR + 20 * MINUTE, START + (start + 5) * HOUR),
            rows.filter(regex=random.choice(groups)).columns,
        )
        scale, offset = random.choice([(0.01, 0), (0.1, 0), (60, 0), (1.8, 32), (1, 101), (0, 0), (0, 50), (np.nan, 0)])
        rows.loc[cells] = rows.loc[cells] * scale + offset
    return rows


@pytest.mark.parametrize("seed", range(12))
def test_hours_do_not_depend_on_batches_or_on_which_are_checked_for_a_change_of_unit(seed, monkeypatch):
    rows = spoiled_day(seed)
    whole = aligned_hours(rows)
    assert aligned_hours(rows, 1 + seed % 4) == whole
    monkeypatch.setattr(instruments, "_find_suspects", lambda tags, steps, is_near: np.ones(len(steps), bool))
    assert aligned_hours(rows) == whole


def test_a_heat_load_by_zone_is_never_a_part_of_the_sum():
    def by_zone(rows):
        zones = {f"heat_load_{number}": rows.heat_load / 3 for number in (1, 2, 3)}
        return rows[["blast_volume", "pressure_drop"]].assign(**zones)

    past = by_zone(history(Simulator(0), START - 6 * DAY, START, HOUR))
    alignment = StatusModel.from_file(fit_status(past, Plant(), Furnace()).file).settings.alignment
    rows = by_zone(simulated_day())
    rows.loc[START + 3 * HOUR :, "heat_load_3"] = np.nan
    hours = align(alignment, assemble_windows(to_message_batches(rows, Plant(), "a"), alignment.window_spec), 1)
    assert hours[1].measured["heat_load"] == pytest.approx(aligned_hours(simulated_day())[1].measured["heat_load"])
    assert not any("heat_load" in hour.measured for hour in hours[6:])
