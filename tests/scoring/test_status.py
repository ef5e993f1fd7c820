"""Fitting the status index, and the hours and forecasts that it gives."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aligning import align, hourly_windows
from support import DAY, HOUR, MINUTE, SECOND, START
from tuyere.messages import recording as recordings
from tuyere.messages.blocks import unstack
from tuyere.messages.results import Forecast, HourStatus
from tuyere.messages.schemas import Record
from tuyere.plant.blast import BlastGauge
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.formulas import Constants
from tuyere.plant.states import Grade, State
from tuyere.plant.tags import TAGS
from tuyere.scoring.choices import StatusMethod
from tuyere.scoring.fitting import fit_status
from tuyere.scoring.hourly import Alignment
from tuyere.scoring.model import StatusModel
from tuyere.scoring.validation import ValidationResult
from tuyere.simulation import Simulator
from tuyere.simulation.history import history
from tuyere.status.service import StatusStep
from tuyere.streams.service import run_offline

ALIGNMENT = Alignment(
    ranges={name: (tag.low, tag.high) for name, tag in TAGS.items()},
    constants=Constants(volume_m3=4000),
    gauge=BlastGauge(usual={"blast_volume": 5000}),
    utc_offset_s=0,
)


def run_status(file, rows, kind):
    every = run_offline(
        StatusStep({"a": StatusModel.from_file(file)}), recordings.to_message_batches(rows, Plant(), "a")
    )
    return [result for result in every if isinstance(result, kind)]


def issued_hours(file, rows):
    return run_status(file, rows, HourStatus)


def hours_table(file, rows):
    return pd.DataFrame(issued_hours(file, rows)).set_index("time")


def forecasts(file, rows, target="index"):
    every = pd.DataFrame(run_status(file, rows, Forecast)).drop_duplicates(["issued_at", "target"], keep="last")
    return every[every.target == target].set_index("issued_at")


def fit(rows, plant=None, **options):
    return fit_status(rows, plant or Plant(), Furnace(), **options)


def rmse(errors):
    return np.sqrt((errors**2).mean())


def aligned_values(records_by_hour, **means):
    readings = [{"blast_volume": 5000 + n, **means} for n in range(len(records_by_hour))]
    return [hour.values for hour in align(ALIGNMENT, hourly_windows(readings, records_by_hour))]


def record(kind, minute=0, **values):
    return Record(type=kind, furnace="a", time=START + minute * MINUTE, values=values)


def driven_furnace(seed, hours=900):
    """Three parameters follow the driving rate, and two the hearth. Blast temperature leads them by 3 h."""
    random = np.random.default_rng(seed)
    drive, hearth = random.normal(size=(2, hours + 3))
    noise = 0.2 * random.normal(size=(5, hours))
    columns = {
        "blast_volume": 5000 + 100 * (drive[:-3] + noise[0]),
        "coal_injection": 45 + 2 * (drive[:-3] + noise[1]),
        "pressure_drop": 180 - 5 * (drive[:-3] + noise[2]),
        "hot_metal_s": 0.03 + 0.004 * (hearth[:-3] + noise[3]),
        "hot_metal_ti": 0.08 + 0.01 * (hearth[:-3] + noise[4]),
        "hot_metal_temperature": 1500 + 10 * random.normal(size=hours),
        "blast_temperature": 1150 + 20 * drive[3:],
    }
    return pd.DataFrame(columns, pd.date_range(START, periods=hours, freq="h"))


def fit_driven(seed=0, hours=900, method=StatusMethod.DIRECTED, horizon_h=3):
    """The fit to an unchanged `driven_furnace`. Tests share it, so they only read it."""
    return cached_fit(seed, hours, method, horizon_h)


@cache
def cached_fit(seed, hours, method, horizon_h):
    return fit(driven_furnace(seed, hours), method=method, horizon_h=horizon_h)


def test_the_latest_valid_analysis_is_carried_for_eight_hours():
    samples = [
        record("lab", -10, hot_metal_si=0.5),
        record("lab", -40, hot_metal_si=0.9),
        record("lab", hot_metal_si=0),
    ]
    assert [hour.get("hot_metal_si") for hour in aligned_values([samples, *[[]] * 9])] == [0.5] * 8 + [None] * 2


def test_charges_are_summed_and_a_days_iron_gives_the_utilisation_coefficient():
    hours = aligned_values([[record("charge", iron_charged=189, coke_charged=70)] * 2] * 24)
    assert (hours[0]["theoretical_iron"], hours[0]["coke_consumption"]) == (pytest.approx(398.8), 140)
    assert "utilisation_coefficient" not in hours[0]
    assert hours[-1]["utilisation_coefficient"] == pytest.approx(398.8 * 24 / 4000)


def test_a_dead_analyser_gives_no_gas_utilisation():
    assert "gas_utilisation" not in aligned_values([[]], top_co=0.4, top_co2=0.3)[0]


@pytest.mark.parametrize("method", StatusMethod)
@pytest.mark.parametrize("seed", range(3))
def test_every_refit_points_the_same_way_on_the_papers_scale(seed, method):
    rows = driven_furnace(seed)
    fitted = fit_driven(seed, method=method)
    hours = hours_table(fitted.file, rows)
    assert hours["index"].corr(rows.blast_volume) > 0.6
    assert hours["index"].corr(rows.hot_metal_s) < -0.3
    assert abs(hours["index"].mean()) < 5
    # It is 100 × the root of the summed squares of the factors' weights, or less if a steady furnace meets the bounds.
    assert (55 if method is StatusMethod.PAPER else 50) < hours["index"].std() < 80
    assert (hours.grade == hours["index"].map(Grade.of)).all()
    assert [factor.name for factor in fitted.index.factors][1] == "metal_quality"


def test_the_papers_index_is_the_variance_weighted_sum_of_the_factor_scores():
    fitted = fit_driven(method=StatusMethod.PAPER)
    rows = fitted.factored
    variances = fitted.analysis.variances
    scores = (rows - rows.mean()) / rows.std() @ fitted.analysis.score_coefficients
    points = pd.DataFrame(fitted.index.score({tag: rows[tag].to_numpy() for tag in rows}).factors)
    np.testing.assert_allclose(points.abs(), (100 * scores * variances / variances.sum()).abs(), atol=1e-9)


@given(data=st.data())
def test_no_parameter_can_raise_the_index_by_getting_worse(status_file, data):
    index = StatusModel.from_file(status_file).settings.index
    tag = data.draw(st.sampled_from([tag for tag in index.parameters if TAGS[tag].better != "neither"]))
    z = data.draw(st.floats(-3, 3))
    worse = data.draw(st.floats(0.1, 9))
    worse *= -TAGS[tag].better.sign or np.copysign(1, z)
    usual = {name: parameter.centre for name, parameter in index.parameters.items()}
    deviation = index.parameters[tag].deviation
    before, after = (index.score(usual | {tag: usual[tag] + at * deviation}).index for at in (z, z + worse))
    assert after < before - 0.01


def test_a_parameter_that_the_factors_would_reward_for_getting_worse_still_counts_against():
    rows = driven_furnace(0)
    rows["gas_utilisation"] = 47 - (rows.blast_volume - 5000) / 100 + np.random.default_rng(0).normal(0, 0.3, len(rows))
    published, directed = (fit(rows, method=method) for method in (StatusMethod.PAPER, StatusMethod.DIRECTED))
    assert published.index.slopes["gas_utilisation"][0] < 0 < directed.index.slopes["gas_utilisation"][0]
    assert directed.hours["index"].corr(published.hours["index"]) > 0.9


def test_a_trace_element_does_not_lead_the_index_unless_the_plant_says_so():
    rows = driven_furnace(0)
    rows["hot_metal_v"] = 0.04 - (rows.hot_metal_s - 0.03)
    plants = Plant(), Plant.model_validate({"tags": {"hot_metal_v": {"better": "higher"}}})
    usual, wanted = (fit(rows, plant).index.slopes for plant in plants)
    assert 0 < usual["hot_metal_v"][0] < -usual["hot_metal_s"][0]
    assert usual["hot_metal_v"][0] < wanted["hot_metal_v"][0]


@pytest.fixture(scope="module")
def wind_rows_and_file():
    rows = driven_furnace(0)[["blast_volume", "pressure_drop"]]
    return rows, fit(rows).file


@pytest.mark.parametrize("share", [0.8, 0.6, 0.4])
def test_cutting_the_wind_is_never_rewarded_for_the_pressure_drop_it_saves(wind_rows_and_file, share):
    rows, file = wind_rows_and_file
    slack = hours_table(file, rows * [share, share**1.7])["index"]
    assert (slack < hours_table(file, rows)["index"]).all()
    assert (slack < -100).all()


def test_a_target_far_from_usual_running_still_tells_better_from_worse():
    index = fit(driven_furnace(0), Plant.model_validate({"tags": {"hot_metal_temperature": {"target": 1420}}})).index
    usual = {tag: parameter.centre for tag, parameter in index.parameters.items()}
    nearer, further = (index.score(usual | {"hot_metal_temperature": heat}).index for heat in (1490, 1510))
    assert nearer > further
    assert index.slopes["hot_metal_temperature"][0] < index.slopes["blast_volume"][0]


def test_a_parameter_that_is_nearly_always_the_same_is_left_out():
    rows = driven_furnace(0, hours=300).assign(coal_injection=[3.0] + [0] * 299)
    assert "left out coal_injection: it is nearly constant" in fit(rows).notes


@pytest.fixture(scope="module")
def pressure_rows_and_file():
    rows = driven_furnace(0, hours=300).assign(blast_pressure=lambda rows: 230 + rows.pressure_drop)
    return rows, fit(rows).file


@pytest.mark.parametrize(("tag", "value"), [("pressure_drop", 0), ("blast_volume", 0), ("pressure_drop", 120)])
def test_a_dead_or_frozen_instrument_is_missing_and_earns_no_good_grade(pressure_rows_and_file, tag, value):
    rows, file = pressure_rows_and_file
    rows = rows.copy()
    rows.loc[START + 100 * HOUR :, [tag, "blast_pressure"]] = [value, 400] if tag == "blast_volume" else [value, np.nan]
    hour = issued_hours(file, rows)[110]
    assert set(hour.missing) == {tag, "permeability"}
    assert hour.grade not in (Grade.NORMAL, Grade.GOOD)


def test_a_feed_that_repeats_its_last_row_is_stale():
    rows = driven_furnace(0, hours=300)
    file = fit_driven(hours=300).file
    rows.iloc[100:] = rows.iloc[100].to_numpy()
    assert set(hours_table(file, rows).state[102:]) == {State.STALE}


def test_directions_and_targets_are_settings():
    tags = {"coal_injection": {"better": "lower"}, "hot_metal_temperature": {"target": 1490}}
    index = fit(driven_furnace(0), Plant.model_validate({"tags": tags})).index
    below, above = index.slopes["hot_metal_temperature"]
    assert (index.slopes["coal_injection"][0] < 0, index.parameters["hot_metal_temperature"].centre) == (True, 1490)
    assert below > 0 > above


def test_an_hour_and_its_change_break_down_by_factor_and_by_parameter(status_file, eventful_day):
    before, hour = issued_hours(status_file, eventful_day)[3:5]
    for points, change in zip((hour.factors, hour.parameters), hour.change_since(before), strict=True):
        assert sum(points.values()) == pytest.approx(hour.index, abs=0.01)
        assert sum(change.values()) == pytest.approx(hour.index - before.index, abs=0.01)
    assert hour.index < before.index - 50  # the hang
    assert hour.parameters["permeability"] < before.parameters["permeability"]


def test_an_hour_says_how_complete_and_how_fresh_its_inputs_are(status_file, eventful_day):
    whole, without = (
        issued_hours(status_file, rows)[5] for rows in (eventful_day, eventful_day.drop(columns="hot_metal_v"))
    )
    sampled = eventful_day.hot_metal_si[: whole.time].dropna().index[-1]
    assert (whole.completeness, whole.ages_s["hot_metal_si"]) == (1, (whole.time - sampled).total_seconds())
    assert (without.state, without.missing) == (State.GRADED, ["hot_metal_v"])
    assert 0.8 < without.completeness < 1


@pytest.mark.parametrize(
    ("method", "horizon"), [(StatusMethod.DIRECTED, 3), (StatusMethod.PAPER, 3), (StatusMethod.DIRECTED, 5)]
)
def test_the_forecast_is_scored_when_its_hour_comes_and_its_band_holds_nine_in_ten(method, horizon):
    file = fit_driven(method=method, horizon_h=horizon).file
    later = driven_furnace(1)
    issued = forecasts(file, later)
    index = hours_table(file, later)["index"]
    assert (issued.due_at - issued.index == horizon * HOUR).all()
    assert issued.outcome.dropna().tolist() == index[horizon:].tolist()
    issued = issued.dropna(subset="outcome")
    assert 0.85 < issued.outcome.between(issued.low, issued.high).mean() < 0.95
    assert rmse(issued.value - issued.outcome) == pytest.approx(file.manifest.validation["index.rmse"], rel=0.15)
    assert rmse(issued.value - issued.outcome) < (0.6 if horizon == 3 else 0.8) * rmse(issued.latest - issued.outcome)


def test_the_chance_of_poor_or_worse_is_calibrated():
    issued = forecasts(fit_driven().file, driven_furnace(1, hours=3000)).dropna(subset="outcome")
    for _, alike in issued.groupby(pd.qcut(issued.chance_poor, 4, duplicates="drop")):
        assert (alike.outcome < -50).mean() == pytest.approx(alike.chance_poor.mean(), abs=0.08)


def test_where_nothing_beats_no_change_that_is_the_forecast_and_it_says_so():
    walk = np.random.default_rng(0).normal(size=(1500, 3)).cumsum(axis=0) / 9 + [5000, 45, 180]
    rows = pd.DataFrame(
        walk, pd.date_range(START, periods=1500, freq="h"), ["blast_volume", "coal_injection", "pressure_drop"]
    )
    fitted = fit(rows)
    issued = forecasts(fitted.file, rows)
    assert fitted.notes[-1].count('so the forecast is "no change"') == 1
    assert (set(issued.method), (issued.value == issued.latest).all()) == ({"no_change"}, True)


def test_where_the_trailing_mean_does_best_that_is_the_forecast_and_it_says_so():
    rows = driven_furnace(0, hours=400)
    # What the trees learn from the first hours turns out to be the wrong way round.
    rows["hot_metal_si"] = 0.5 + (rows.blast_volume - 5000) / 2000 * np.where(np.arange(400) < 160, 1, -1)
    fitted = fit(rows)
    issued = forecasts(fitted.file, rows, "hot_metal_si")
    validation = fitted.validations["hot_metal_si"]
    span = validation.forecaster.spec.trailing_span_h
    assert f"the {span} h trailing mean, so the forecast is the {span} h trailing mean" in fitted.notes[-2]
    assert (set(issued.method), (issued.value == issued.trailing_mean).all()) == ({"trailing_mean"}, True)
    np.testing.assert_allclose(
        (validation.held_out.low + validation.held_out.high) / 2, validation.held_out.trailing_mean
    )


@pytest.mark.parametrize(("hours", "beats"), [(100, False), (900, True)])
def test_a_small_gain_counts_only_over_many_hours(hours, beats):
    held_out = pd.DataFrame({"actual": 0.0, "forecast": 0.95, "trailing_mean": 1.0}, range(hours))
    assert ValidationResult(None, held_out, 0.9, None).beats("trailing_mean") == beats


def test_each_forecast_has_the_mean_of_the_values_as_first_issued(status_file, eventful_day):
    issued = forecasts(status_file, eventful_day)
    index = hours_table(status_file, eventful_day)["index"]
    span = status_file.manifest.validation["index.trailing_span_h"] * HOUR
    np.testing.assert_allclose(issued.trailing_mean, index.rolling(span).mean()[issued.index], atol=0.01)


def test_silicon_and_temperature_are_forecast_better_than_by_no_change(status_file):
    rows = history(Simulator(3), START, START + 20 * DAY, 20 * MINUTE)
    for target in "hot_metal_si", "hot_metal_temperature":
        issued = forecasts(status_file, rows, target).dropna(subset="outcome")
        assert rmse(issued.value - issued.outcome) < rmse(issued.latest - issued.outcome)
        assert 0.8 < issued.outcome.between(issued.low, issued.high).mean() < 0.97


def test_the_paper_screens_out_a_parameter_that_no_factor_explains():
    rows = driven_furnace(0)
    rows["hot_metal_temperature"] += 0.03 * (rows.blast_volume - 5000)
    fitted = fit(rows, method=StatusMethod.PAPER)
    assert "hot_metal_temperature" not in fitted.file.manifest.tags
    assert any("hot_metal_temperature out of the index: its communality" in note for note in fitted.notes)


def test_a_plants_own_tag_joins_the_index_when_it_has_a_direction():
    rows = driven_furnace(0, hours=200).rename(columns={"pressure_drop": "stave"})
    plant = Plant.model_validate({"tags": {"stave": {"unit": "°C", "better": "lower"}}})
    assert ["stave" in fit(rows, given).file.manifest.tags for given in (Plant(), plant)] == [False, True]


def test_stoppages_are_left_out_by_the_log_and_by_the_data():
    rows = driven_furnace(0, hours=300)
    rows.loc[START + 200 * HOUR : START + 209 * HOUR, "blast_volume"] = 0
    fitted = fit(rows, stoppages=[(START + 50.5 * HOUR, START + 54.5 * HOUR)])
    assert fitted.notes[0] == "left out hours: 5 off blast by the log, 10 off blast"
    assert np.flatnonzero(fitted.hours["index"].isna()).tolist() == [*range(51, 56), *range(200, 210)]


def test_hours_off_blast_or_without_data_have_no_index_and_no_forecast(status_file, eventful_day):
    hours = hours_table(status_file, eventful_day)
    assert hours.index.tolist() == [START + n * HOUR for n in range(1, 28)]
    assert (hours.state[START + 14 * HOUR], hours.state[START + 23 * HOUR]) == (State.OFF_BLAST, State.STALE)
    unknown = hours[hours.state.isin([State.OFF_BLAST, State.STALE])]
    assert unknown[["index", "grade"]].isna().all(axis=None)
    assert forecasts(status_file, eventful_day).index.intersection(unknown.index).empty


def test_a_restart_is_not_graded_on_metal_from_before_the_stoppage(status_file, eventful_day):
    rows = eventful_day.copy()
    rows.loc[START + 10 * HOUR :, rows.columns.str.startswith("hot_metal")] = np.nan
    hours = hours_table(status_file, rows)
    restart = hours[START + 14 * HOUR :].query("state != 'off_blast'").iloc[0]
    assert restart.name < START + 18 * HOUR
    assert ("hot_metal_si" in restart.missing, restart.ages_s) == (True, {})


def test_an_hour_with_few_parameters_is_not_graded_and_names_them(status_file, eventful_day):
    hour = issued_hours(status_file, eventful_day[["blast_volume", "top_co"]])[2]
    assert (hour.state, hour.index) == (State.INCOMPLETE, None)
    assert "permeability" in hour.missing


def test_an_hour_that_the_data_covers_only_in_part_is_not_graded(status_file, eventful_day):
    states = [issued_hours(status_file, eventful_day[: START + minutes * MINUTE])[-1].state for minutes in (135, 165)]
    assert states == [State.INCOMPLETE, State.GRADED]


def test_production_from_charges_needs_the_whole_hour_and_some_charging(status_file, eventful_day):
    rows = eventful_day[: START + 225 * MINUTE].drop(columns="theoretical_iron")
    rows.loc[START + 121 * MINUTE - HOUR / 61 : START + 3 * HOUR, ["iron_charged", "coke_charged", "scrap_charged"]] = (
        np.nan
    )
    assert [hour.state for hour in issued_hours(status_file, rows)[1:]] == [
        State.GRADED,
        State.INCOMPLETE,
        State.INCOMPLETE,
    ]


def test_the_hours_in_which_the_blast_goes_off_and_on_are_not_graded(status_file, eventful_day):
    off = eventful_day.index[eventful_day.blast_volume < 500]
    states = hours_table(status_file, eventful_day).state
    assert set(states[off[0].ceil("h") : off[-1].ceil("h")]) == {State.OFF_BLAST}


def test_results_depend_on_neither_the_future_nor_the_batching(status_file, eventful_day, monkeypatch):
    def stored(rows):
        hours = {hour.time: hour for hour in run_status(status_file, rows, HourStatus)}
        return hours, {(each.issued_at, each.target): each for each in run_status(status_file, rows, Forecast)}

    end = START + 7 * HOUR
    hours, issued = stored(eventful_day)
    early_hours, early = stored(eventful_day[:end])
    assert early_hours == {time: hour for time, hour in hours.items() if time <= end} != {}
    known = {key: each if each.due_at <= end else replace(each, outcome=None) for key, each in issued.items()}
    assert early == {key: each for key, each in known.items() if each.issued_at <= end} != {}
    monkeypatch.setattr(recordings, "BATCH_ROWS", 37)
    assert stored(eventful_day) == (hours, issued)


def test_analyses_give_the_same_results_in_blocks_or_one_by_one(status_file, eventful_day):
    again = eventful_day[["hot_metal_si", "hot_metal_s"]].dropna().iloc[::3] * 1.2
    rows = pd.concat([eventful_day, again]).sort_index(kind="stable")
    step = StatusStep({"a": StatusModel.from_file(status_file)})
    batches = list(recordings.to_message_batches(rows, Plant(), "a"))
    joined = list(run_offline(step, batches))
    apart = list(run_offline(step, (list(unstack(batch)) for batch in batches)))
    assert joined == apart
    assert len(again) > 1


def test_an_export_that_repeats_its_analyses_every_second_is_scored_on_the_last_of_them(status_file, eventful_day):
    analyses = eventful_day.filter(like="hot_metal").ffill().dropna()
    end = analyses.index[0].ceil("h") + HOUR
    repeated = analyses.groupby(level=0).last().resample(SECOND).ffill()[end - HOUR + SECOND : end]
    rows = pd.concat([eventful_day.drop(columns=analyses.columns)[:end], repeated]).sort_index(kind="stable")
    hour = hours_table(status_file, rows).loc[end]
    assert repeated.size > 10_000
    assert hour.ages_s["hot_metal_si"] == 0


def test_columns_that_the_index_does_not_use_make_no_difference():
    rows = driven_furnace(0, hours=300)
    times = pd.date_range(START + 7 * MINUTE, rows.index[-1], freq="10min")
    extra = pd.DataFrame(dict.fromkeys(["phosphorus", "top_h2", "stockline_2"], 1.5), times[times.hour % 4 > 0])
    both = pd.concat([rows, extra]).sort_index()
    plain = hours_table(fit_driven(hours=300).file, rows)
    cluttered = hours_table(fit(both).file, both)
    assert set(cluttered.state) == {State.GRADED}
    pd.testing.assert_frame_equal(plain, cluttered)


def test_an_idling_blower_continues_a_stoppage_and_otherwise_leaves_the_hour_incomplete():
    gauge = BlastGauge(usual={"blast_volume": 5000, "cold_blast_pressure": 400})
    alignment = ALIGNMENT.model_copy(update={"gauge": gauge})
    hours = [
        ({"cold_blast_pressure": 130}, State.INCOMPLETE),
        ({"cold_blast_pressure": 131, "blast_volume": 2000}, None),  # a hard cut
        ({"cold_blast_pressure": 132, "blast_volume": 100}, State.OFF_BLAST),
        ({"cold_blast_pressure": 133}, State.OFF_BLAST),
        ({"cold_blast_pressure": 134}, State.OFF_BLAST),
        ({"cold_blast_pressure": 390}, None),
    ]
    means, obstacles = zip(*hours, strict=True)
    for size in 1, len(hours):
        assert tuple(hour.obstacle for hour in align(alignment, hourly_windows(means), size)) == obstacles
