"""What a change in the furnace is worth in the default index, whatever the history it was fitted on."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import HOUR, ONLY_DERIVED, START
from tuyere.hearth.band import SILICON, TEMPERATURE
from tuyere.messages.recording import to_message_batches
from tuyere.messages.results import HourStatus
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.formulas import Constants, derive
from tuyere.plant.states import POOR_BELOW, WARNING_BELOW, State
from tuyere.plant.tag_types import Better
from tuyere.plant.tags import TAGS
from tuyere.scoring.choices import Rotation
from tuyere.scoring.directed import directed_index
from tuyere.scoring.factors import analyse_factors
from tuyere.scoring.fitting import PARTS_OF_PRESSURE_DROP, UNDIRECTED_PARAMETERS, fit_status
from tuyere.scoring.index import WIND
from tuyere.scoring.model import StatusModel
from tuyere.scoring.scales import MIN_SCALES, min_scale
from tuyere.status.service import StatusState, StatusStep
from tuyere.streams.service import run_offline

USUAL = {
    WIND: 5000,
    "pressure_drop": 170,
    "oxygen_flow": 20_000,
    "coal_injection": 50,
    "theoretical_iron": 320,
    "gas_utilisation": 47,
    "hot_metal_s": 0.03,
    "hot_metal_ti": 0.08,
    SILICON: 0.5,
    TEMPERATURE: 1500,
}
SPREADS = np.array([0.02, 0.04, 0.1, 0.07, 0.04, 0.03, 0.2, 0.2, 0.2, 0.01])
SEEDS = st.integers(0, 11)


def readings(seed, hours=400):
    """Synthetic hours. Each seed has its own correlations, and holds each value up to ten times more tightly."""
    random = np.random.default_rng(seed)
    moves = random.normal(size=(hours, 3)) @ random.normal(size=(3, len(USUAL))) + random.normal(size=(hours, 10))
    spreads = SPREADS * 10 ** random.uniform(-1, 0.2, len(USUAL))
    values = np.exp(moves / moves.std(axis=0) * spreads) * list(USUAL.values())
    return pd.DataFrame(values, pd.date_range(START, periods=hours, freq="h"), list(USUAL))


def index_of(rows, plant=None):
    return directed_index(rows, rows, analyse_factors(rows, Rotation.QUARTIMAX), plant or Plant(), {})


@cache
def fitted_index(seed, without=""):
    rows = pd.DataFrame([derive(hour, Constants()) for hour in readings(seed).to_dict("records")])
    return index_of(rows.drop(columns=["oxygen_flow", *without.split()]))


def points(index, **changed):
    return index.score(derive(USUAL | changed, Constants())).index


def test_every_known_parameter_has_a_scale():
    directed = {name for name, tag in TAGS.items() if tag.better is not Better.NEITHER} - ONLY_DERIVED
    assert set(MIN_SCALES) - ONLY_DERIVED == directed.union(UNDIRECTED_PARAMETERS).difference(PARTS_OF_PRESSURE_DROP)


@given(SEEDS)
def test_a_little_wind_is_worth_a_few_points_with_all_that_follows_from_it(seed):
    index = fitted_index(seed)
    assert 1 < points(index) - points(index, blast_volume=4950) < 11


@given(SEEDS)
def test_no_parameter_dominates_and_none_is_worth_nothing(seed):
    index = fitted_index(seed)
    for tag, (below, _) in index.slopes.items():
        parameter = index.parameters[tag]
        assert 1.9 < abs(below) * min_scale(TAGS[tag], parameter.centre) / parameter.deviation < 21.1


@pytest.mark.parametrize(("settings", "deviation"), [({}, 0.8), ({"swing": 20}, 10)])
def test_a_plants_own_tag_that_hardly_moves_has_a_minimum_scale_too(settings, deviation):
    rows = readings(0).drop(columns="oxygen_flow").assign(stave=lambda rows: 80 + (rows[WIND] - 5000) / 1e4)
    index = index_of(rows, Plant.model_validate({"tags": {"stave": {"unit": "°C", "better": "lower", **settings}}}))
    assert index.parameters["stave"].deviation == pytest.approx(deviation, rel=0.01)
    assert -20 <= index.slopes["stave"][0] <= -2


@given(SEEDS, st.sampled_from(["", SILICON]), st.floats(0.1, 1.5))
def test_a_chill_is_poor_however_well_the_rest_runs_and_far_worse_than_heat(seed, without, silicon):
    index = fitted_index(seed, without)
    driven = {WIND: 5400, "theoretical_iron": 360, "gas_utilisation": 51, "hot_metal_s": 0.015, SILICON: silicon}
    assert points(index, **driven, hot_metal_temperature=1458) < POOR_BELOW
    cold, hot = (points(index) - points(index, hot_metal_temperature=heat) for heat in (1440, 1560))
    assert cold > 3 * hot > 0


@given(SEEDS, st.floats(1350, 1455), st.floats(0.3, 2), st.floats(0, 0.25))
def test_a_fall_in_silicon_wins_nothing_back_from_a_chill(seed, heat, silicon, fall):
    before, after = (
        points(fitted_index(seed), hot_metal_temperature=heat, hot_metal_si=s) for s in (silicon, silicon - fall)
    )
    assert after <= before + 1e-9


@given(SEEDS, st.floats(1350, 1490), st.floats(0.1, 2))
def test_colder_metal_is_always_worse_and_the_points_still_add_up(seed, heat, silicon):
    hour = derive(USUAL | {WIND: 5200, SILICON: silicon}, Constants())
    colder, warmer = (fitted_index(seed).score(hour | {TEMPERATURE: t}) for t in (heat, heat + 5))
    assert colder.index < warmer.index
    assert sum(colder.parameters.values()) == pytest.approx(colder.index)
    assert sum(colder.factors.values()) == pytest.approx(colder.index)


@given(SEEDS)
def test_silicon_stands_in_where_there_is_no_temperature(seed):
    hour = derive(USUAL | {SILICON: 0.15}, Constants())
    del hour[TEMPERATURE]
    assert all(fitted_index(seed, without).score(hour).index < POOR_BELOW for without in ("", TEMPERATURE))
    assert points(fitted_index(seed), hot_metal_si=0.15) > POOR_BELOW


@given(SEEDS, st.floats(0.25, 0.9))
def test_without_a_temperature_half_the_usual_silicon_is_poor_at_any_level(seed, level):
    rows = readings(seed).drop(columns=["oxygen_flow", TEMPERATURE])
    rows[SILICON] *= level / rows[SILICON].median()
    index = index_of(rows)
    assert points(index, hot_metal_si=0.49 * level, blast_volume=5400) < POOR_BELOW < points(index, hot_metal_si=level)


def test_a_fit_without_casts_says_that_it_cannot_see_the_hearth():
    notes = fit_status(readings(0, hours=150).drop(columns=[TEMPERATURE, SILICON]), Plant(), Furnace()).notes
    assert any("cannot see a cold hearth" in note for note in notes)


@pytest.mark.parametrize(("band", "start"), [((1505, 1525), 1505), ((1480, 1550), 1495), ((1455, 1575), 1475)])
def test_the_furnaces_target_band_gives_the_target_and_the_start_of_a_chill(band, start):
    plant = Plant.model_validate({"tags": {TEMPERATURE: {"target": 1470}}})
    index = fit_status(readings(0, hours=150), plant, Furnace(hot_metal_temperature_band=band)).index
    assert (index.parameters[TEMPERATURE].centre, index.chills[TEMPERATURE].start) == (1515, start)


@pytest.fixture(scope="module")
def model():
    return StatusModel.from_file(fit_status(readings(0), Plant(), Furnace()).file)


def hours_of(model, rows):
    results = run_offline(StatusStep({"a": model}), to_message_batches(rows, Plant(), "a"))
    return pd.DataFrame([each for each in results if isinstance(each, HourStatus)]).drop_duplicates("time")


def steady(hours, **changed):
    """Usual running, with just enough movement not to look frozen."""
    rows = pd.DataFrame(USUAL | changed, pd.date_range(START, periods=hours, freq="h"), dtype=float)
    return rows * np.random.default_rng(0).normal(1, 1e-4, rows.shape)


@pytest.mark.parametrize(("lost", "graded_again"), [([TEMPERATURE], True), ([TEMPERATURE, SILICON], False)])
def test_a_chill_does_not_end_because_its_casts_grow_old(model, lost, graded_again):
    rows = steady(100, hot_metal_temperature=1420)
    rows.loc[START + 5 * HOUR :, lost] = np.nan
    hours = hours_of(model, rows)
    assert (hours["index"][:13] < WARNING_BELOW).all()
    assert set(hours.state[13:85]) == {State.INCOMPLETE}
    assert set(hours.state[85:]) == {State.GRADED if graded_again else State.INCOMPLETE}


@pytest.mark.parametrize(("usual", "odd", "is_poor"), [(1500, 1430, False), (1430, 1500, True)])
def test_one_sample_neither_makes_a_chill_nor_ends_it(model, usual, odd, is_poor):
    rows = steady(20, hot_metal_temperature=usual)
    rows.loc[START + 10 * HOUR, TEMPERATURE] = odd
    hours = hours_of(model, rows)
    assert (hours["index"] < POOR_BELOW).tolist() == [is_poor] * 20
    assert hours["values"].iloc[10][TEMPERATURE] == odd


def test_one_warm_sample_before_the_casts_are_lost_does_not_end_a_chill(model):
    rows = steady(30, hot_metal_temperature=1420)
    rows.loc[START + 5 * HOUR, TEMPERATURE] = 1500
    rows.loc[START + 6 * HOUR :, TEMPERATURE] = np.nan
    assert not (hours_of(model, rows)["index"] >= POOR_BELOW).any()


def test_a_lost_bad_reading_is_remembered_across_a_restart(model):
    rows = steady(30, hot_metal_temperature=1420)
    rows.loc[START + 5 * HOUR :, TEMPERATURE] = np.nan
    early, late = to_message_batches([rows[:20], rows[20:]], Plant(), "a")
    state, _ = StatusStep({"a": model}).step(StatusState(), early)
    _, results = StatusStep({"a": model}).step(StatusState.model_validate_json(state.model_dump_json()), late)
    assert {each.state for each in results if isinstance(each, HourStatus) and each.time > rows.index[19]} == {
        State.INCOMPLETE
    }


def test_losing_a_reading_that_was_fine_costs_no_grade(model):
    rows = steady(30)
    rows.loc[START + 5 * HOUR :, [TEMPERATURE, "gas_utilisation"]] = np.nan
    assert set(hours_of(model, rows).grade) == {"NORMAL"}


def test_without_the_wind_an_hour_can_be_poor_but_not_normal(model):
    rows = steady(20).assign(hot_metal_temperature=[1500] * 10 + [1420] * 10).drop(columns=WIND)
    rows = rows.assign(permeability=5000 / rows.pressure_drop, blast_per_ton=60 * 5000 / rows.theoretical_iron)
    states = hours_of(model, rows).state
    assert (set(states[:10]), set(states[14:])) == ({State.INCOMPLETE}, {State.GRADED})
    assert "would be NORMAL or GOOD is left incomplete" in model.require(rows.columns)[0]


def test_an_hour_needs_three_quarters_of_the_weight_to_be_normal():
    index = fitted_index(0)
    hour = derive(USUAL, Constants())
    for tag in sorted(index.parameters.keys() - {WIND, TEMPERATURE}):
        del hour[tag]
        assert np.isnan(index.score(hour).index) == (index.completeness(hour) < 0.75)
    assert np.isnan(index.score(hour).index)
