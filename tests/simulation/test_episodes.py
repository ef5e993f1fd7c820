"""Each episode's signature, against the same furnace without it."""

from datetime import UTC, datetime

import pandas as pd
import pytest

from tuyere.durations import HOUR, MINUTE, SECOND
from tuyere.plant.blast import BlastGauge
from tuyere.plant.conditions import Condition
from tuyere.plant.formulas import derive
from tuyere.simulation import Episode, Simulator

START = datetime(2025, 3, 1, tzinfo=UTC)
SEED = 3
CALM = Simulator(SEED)
UPTAKES = [f"top_temperature_{number}" for number in (1, 2, 3, 4)]
# With the resolution that each is shown at.
AMOUNTS = {"top_temperature": 0.1, "pressure_drop": 0.1, "heat_load": 1}
RATIOS = {
    **dict.fromkeys(["gas_utilisation", "permeability", "oxygen_enrichment"], 0.01),
    **dict.fromkeys(["blast_velocity", "blast_kinetic_energy", "coal_rate", "coke_rate"], 0.1),
    "blast_per_ton": 1,
}


def with_episode(kind, start=START, **options):
    return Simulator(SEED, [Episode(kind, start, **options)])


def readings(simulator, since, until, step=10 * SECOND):
    return simulator.readings(START + since, START + until, step)


def mean_change(simulator, since, until, step=10 * SECOND):
    """Return how far each tag's mean is from the calm furnace's."""
    return readings(simulator, since, until, step).mean() - readings(CALM, since, until, step).mean()


def record_values(simulator, since, until):
    records = simulator.records("bf1", START + since, START + until)
    return pd.DataFrame([record.values for record in records])


def test_a_hang_chokes_the_furnace_and_stalls_the_rods_until_the_wind_is_cut():
    hang = with_episode(Condition.HANGING)
    hung = mean_change(hang, 8 * MINUTE, 28 * MINUTE)
    stalled = readings(hang, 5 * MINUTE, 40 * MINUTE)
    notes = [record.text for record in hang.records("bf1", START, START + HOUR)]

    assert min(hung.pressure_drop, hung.blast_pressure) > 30
    assert hung.permeability < -6
    assert -700 < hung.blast_volume < -250
    assert hung.blast_per_ton > 0
    assert stalled[["stockline_1", "stockline_2"]].std().max() < 0.015
    assert "iron_charged" not in record_values(hang, 5 * MINUTE, 40 * MINUTE)
    assert mean_change(hang, 31 * MINUTE, 40 * MINUTE).blast_volume < -2300
    assert "Wind cut" in notes


@pytest.mark.parametrize("hour", range(6))
def test_a_sudden_hang_shows_within_40_seconds_even_as_a_stove_change_begins(hour):
    (start, _), *_ = CALM.stove_changes(START + hour * HOUR, START + (hour + 2) * HOUR)
    hang = with_episode(Condition.HANGING, start, duration=10 * MINUTE, onset=MINUTE)
    before = hang.readings(start - 10 * MINUTE, start, SECOND).pressure_drop
    after = hang.readings(start + 30 * SECOND, start + 40 * SECOND, SECOND).pressure_drop

    assert after.mean() - before.mean() > max(12, 6 * before.std())


def test_a_slip_drops_the_rods_in_seconds_and_spikes_the_top():
    slip = with_episode(Condition.SLIP)
    spike = mean_change(slip, 4 * SECOND, 10 * SECOND, SECOND)

    assert 0.5 < spike.stockline_2 < spike.stockline_1 < 1
    assert spike.top_pressure > 15
    assert spike.top_temperature > 80
    assert abs(mean_change(slip, 3 * MINUTE, 10 * MINUTE).top_pressure) < 1


def test_channeling_lowers_pressure_drop_and_gas_utilisation_and_spreads_the_uptakes():
    channel = mean_change(with_episode(Condition.CHANNELING), 2 * MINUTE, 30 * MINUTE)

    assert channel.pressure_drop < -20
    assert channel.gas_utilisation < -4
    assert channel[UPTAKES].min() > 0
    assert channel[UPTAKES].max() - channel[UPTAKES].min() > 150


@pytest.mark.parametrize(("kind", "sign"), [(Condition.COLD_HEARTH, -1), (Condition.HOT_HEARTH, 1)])
def test_the_hearth_cools_or_heats_over_several_casts(kind, sign):
    def moved(since, until):
        return sign * (
            record_values(with_episode(kind), since, until).mean() - record_values(CALM, since, until).mean()
        )

    early = moved(0 * HOUR, 3 * HOUR)
    late = moved(7 * HOUR, 12 * HOUR)

    assert 0 < early.hot_metal_temperature < 25 < 40 < late.hot_metal_temperature
    assert late.hot_metal_si > 0.15
    assert late.hot_metal_s < -0.008
    assert sign * mean_change(with_episode(kind), 7 * HOUR, 12 * HOUR, MINUTE).lower_pressure_drop > 4


def test_a_low_stockline_stays_low_with_a_hot_top_and_missed_charges_are_made_up():
    low = with_episode(Condition.LOW_STOCKLINE)

    def missed(until):
        charges = [record_values(simulator, 0 * HOUR, until).iron_charged.count() for simulator in (CALM, low)]
        return charges[0] - charges[1]

    assert readings(low, 20 * MINUTE, 90 * MINUTE).stockline.min() > readings(CALM, -HOUR, HOUR).stockline.max() + 0.5
    assert mean_change(low, 20 * MINUTE, 90 * MINUTE).top_temperature > 50
    assert missed(HOUR) >= 2
    assert missed(4 * HOUR) == 0


def test_a_leak_builds_hydrogen_and_a_gap_between_the_water_flows_with_no_more_coal():
    leak = with_episode(Condition.WATER_LEAK, onset=6 * HOUR)
    early = mean_change(leak, 0 * HOUR, HOUR, MINUTE)
    late = mean_change(leak, 6 * HOUR, 8 * HOUR, MINUTE)

    assert 0 < early.top_h2 < 0.2 < 1 < late.top_h2
    assert late.soft_water_flow - late.soft_water_return_flow > 20
    assert late.coal_injection == 0


def test_severity_scales_the_effect():
    half, full = (mean_change(with_episode(Condition.WATER_LEAK, severity=s), 3 * HOUR, 4 * HOUR) for s in (0.5, 1))

    assert half.top_h2 == pytest.approx(full.top_h2 / 2, rel=0.02)


@pytest.mark.parametrize("kind", [*Condition, "wind_down"])
def test_the_furnace_recovers(kind):
    left = mean_change(with_episode(kind), 36 * HOUR, 60 * HOUR, MINUTE)

    assert (left.abs() <= 0.3 * readings(CALM, 36 * HOUR, 60 * HOUR, MINUTE).std()).all()


def test_a_wind_down_ramps_to_a_logged_stoppage_with_no_ratios_charges_or_samples():
    simulator = with_episode("wind_down")
    rows = readings(simulator, -HOUR, 10 * HOUR)
    records = simulator.records("bf1", START - HOUR, START + 10 * HOUR)
    off, on = (record for record in records if record.event)
    stopped = rows[off.time + SECOND : on.time - SECOND]
    gauge = BlastGauge.learn(rows)

    assert (off.event, on.event) == ("off_blast", "on_blast")
    assert 0.5 < rows.blast_volume[START + 30 * MINUTE] / rows.blast_volume[START] < 0.8
    assert 0.5 < rows.blast_volume[START + 7 * HOUR] / rows.blast_volume[START] < 0.8
    assert gauge.off_blast(rows.asof(off.time + MINUTE, subset=["blast_volume"]))
    assert not gauge.off_blast(rows.asof(on.time + MINUTE, subset=["blast_volume"]))
    assert stopped[list(RATIOS)].isna().all(axis=None)
    assert stopped.drop(columns=list(RATIOS)).notna().all(axis=None)
    assert rows[: off.time - SECOND].notna().all(axis=None)
    assert rows[on.time + SECOND :].notna().all(axis=None)
    assert not [record for record in records if START + HOUR < record.time < START + 6 * HOUR]


def test_charges_agree_with_the_hourly_rate_through_a_wind_down():
    simulator = with_episode("wind_down")
    charged = record_values(simulator, -12 * HOUR, 12 * HOUR).coke_charged.sum()
    rate = readings(simulator, -12 * HOUR, 12 * HOUR, MINUTE).coke_consumption.mean()

    assert charged == pytest.approx(24 * rate, rel=0.015)


@pytest.mark.parametrize(
    ("episodes", "events"),
    [
        ([Episode("wind_down", START, severity=0.5)], []),
        ([Episode(Condition.HANGING, START, severity=3)], []),
        ([Episode("wind_down", START), Episode("wind_down", START + 3 * HOUR)], ["off_blast", "on_blast"]),
    ],
)
def test_the_log_follows_the_wind_not_the_episodes(episodes, events):
    records = Simulator(SEED, episodes).records("bf1", START, START + 12 * HOUR)

    assert [record.event for record in records if record.event] == events


@pytest.mark.parametrize("kind", [Condition.HANGING, Condition.CHANNELING, "wind_down"])
def test_calculated_tags_agree_with_the_plant_formulas(kind):
    calculated = AMOUNTS | RATIOS
    for row in readings(with_episode(kind), -HOUR, 9 * HOUR, 3 * MINUTE).to_dict("records"):
        measured = {tag: value for tag, value in row.items() if tag not in calculated}
        derived = derive(measured, CALM.constants, off_blast=pd.isna(row["permeability"]))
        for tag, resolution in calculated.items():
            expected = derived.get(tag, float("nan"))
            assert row[tag] == pytest.approx(expected, abs=0.51 * resolution, nan_ok=True), tag
