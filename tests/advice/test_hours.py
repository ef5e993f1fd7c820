"""The hearth model's reports on a simulated furnace, whose data the tests alter."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from support import DAY, HOUR, MINUTE, START, run_monitor
from tuyere.advice.fitting import fit_hearth
from tuyere.advice.hours import AdviceReason, HearthState, Limit
from tuyere.advice.model import HearthModel
from tuyere.advice.what_if import try_changes
from tuyere.adviser.offline import score_hours
from tuyere.adviser.service import AdviserState, HearthStep
from tuyere.errors import InputError, RequestError
from tuyere.hearth.band import HearthTargets
from tuyere.messages.recording import split_rows, to_message_batches
from tuyere.messages.results import LimitAlarm, OutputDetail
from tuyere.models.modelfile import ModelFile
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.levers import Lever
from tuyere.simulation import Episode, Simulator
from tuyere.simulation.history import history
from tuyere.storage.furnaces import DataOrigin, FurnaceEntry
from tuyere.streams.service import run_offline
from tuyere.streams.state import dump_state, load_state

TEMPERATURE = "hot_metal_temperature"
NOW = START + 2 * DAY


@pytest.fixture(scope="module")
def model(hearth_file):
    return HearthModel.from_file(hearth_file)


@pytest.fixture(scope="module")
def calm():
    """Two days in which nothing moves but the noise of the instruments and the casts."""
    rows = history(Simulator(3), START, NOW, 20 * MINUTE)
    usual = history(Simulator(3), START - 30 * DAY, START, 2 * HOUR).median()
    noise = np.random.default_rng(0).normal(1, 0.0005, rows.shape)
    return (rows.notna() * usual[rows.columns] * noise).where(rows.notna())


def score(model, rows, **settings):
    return score_hours(model, Plant(), "bf1", Furnace(**settings), to_message_batches(rows, Plant(), "bf1"))


def changed(rows, hours, **amounts):
    """Add to some tags over the last hours."""
    rows = rows.copy()
    for tag, amount in amounts.items():
        rows.loc[rows.index > NOW - hours * HOUR, tag] += amount
    return rows


def chilled(rows, degrees=25):
    return changed(rows, 10, hot_metal_temperature=-degrees)


def heat_added(hour):
    return sum(amount * hour.levers[lever].degrees_per_unit for lever, amount in hour.advice.items())


def test_a_calm_furnace_is_steady_and_needs_no_change(model, calm):
    hours = score(model, calm)[6:]
    assert {(hour.state, hour.reason) for hour in hours} == {(HearthState.STEADY, AdviceReason.ON_COURSE)}
    assert not any(hour.advice for hour in hours)
    assert max(hour.course.chance_cold for hour in hours) < 0.01


def test_colder_casts_give_a_colder_course_a_greater_chance_and_more_fuel(model, calm):
    hours = [score(model, chilled(calm, degrees))[-1] for degrees in (-45, -30, 0, 12, 30, 45)]
    assert [hour.state for hour in hours] == ["hot", "warming", "steady", "steady", "cooling", "cold"]
    assert (np.diff([hour.course.forecast for hour in hours]) < 0).all()
    assert (np.diff([hour.course.chance_cold for hour in hours]) >= 0).all()
    assert (np.diff([hour.advice.get(Lever.COAL, 0) for hour in hours]) >= 0).all()
    assert [np.sign(heat_added(hour)) for hour in hours] == [-1, -1, 0, 1, 1, 1]
    assert [Lever.WIND in hour.advice for hour in hours[:-1]] == [False] * 5


@pytest.mark.parametrize(("degrees", "widenings"), [(0, (1, 1)), (60, (3, 1)), (-60, (1, 3))])
def test_the_band_widens_on_the_side_that_the_level_has_just_passed(model, calm, degrees, widenings):
    course = score(model, changed(calm, 4, hot_metal_temperature=-degrees))[-1].course
    assert np.subtract(course.expected, course.low) == pytest.approx(widenings[0] * model.below, abs=0.02)
    assert np.subtract(course.high, course.expected) == pytest.approx(widenings[1] * model.above, abs=0.02)


def test_coal_on_its_way_warms_the_course_and_is_taken_off_the_advice(model, calm):
    before = score(model, chilled(calm, 15))[-1]
    some, plenty = (score(model, changed(chilled(calm, 15), 2, coal_injection=coal))[-1] for coal in (0.6, 2))
    assert before.course.forecast < some.course.forecast < plenty.course.forecast
    assert heat_added(before) > heat_added(some) > 0
    assert some.levers[Lever.COAL].pending == pytest.approx(0.6, abs=0.1)
    assert (plenty.reason, plenty.advice) == (AdviceReason.ON_ITS_WAY, {})


def test_coal_that_was_added_long_ago_is_no_longer_on_its_way(model, calm):
    hour = score(model, changed(chilled(calm), 30, coal_injection=2))[-1]
    assert hour.levers[Lever.COAL].pending == pytest.approx(0, abs=0.1)
    assert hour.reason is AdviceReason.HEADING_COLD


@pytest.mark.parametrize(
    ("advice", "limit"),
    [
        ({"flame_temperature": [2400, 2500]}, Limit.FLAME_TEMPERATURE),
        ({"max_pressure_drop": 120}, Limit.PRESSURE_DROP),
        ({"coal": {"range": [20, 45]}}, Limit.RANGE),
    ],
)
def test_a_limit_stops_more_coal_and_other_levers_take_over(model, calm, advice, limit):
    hour = score(model, chilled(calm), advice=advice)[-1]
    assert hour.limits[Lever.COAL] is limit
    assert hour.advice.keys() == {Lever.BLAST_TEMPERATURE, Lever.COKE}


def test_with_no_room_it_says_so_rather_than_no_change(model, calm):
    closed = {name: {"allowed": False} for name in ("blast_temperature", "coke", "wind")}
    hour = score(model, chilled(calm), advice=closed | {"max_pressure_drop": 120})[-1]
    assert (hour.reason, hour.advice) == (AdviceReason.AT_LIMITS, {})
    hour = score(model, chilled(calm), advice=closed | {"coal": {"allowed": False}})[-1]
    assert (hour.reason, hour.advice) == (AdviceReason.NO_LEVERS, {})


@pytest.mark.parametrize("seed", range(6))
def test_advice_keeps_within_steps_ranges_and_the_flame(model, calm, seed):
    random = np.random.default_rng(seed)
    rows = calm.copy()
    rows[TEMPERATURE] += random.uniform(20, 70) * np.sin((rows.index - START) / HOUR / random.uniform(2, 6))
    flame = score(model, calm)[-1].flame_temperature
    flames = flame - random.uniform(0, 30), flame + random.uniform(1, 30)
    steps = {"coal": random.uniform(0.3, 3), "blast_temperature": 10, "wind": 80, "coke": 3}
    advice = {lever: {"max_step": step} for lever, step in steps.items()} | {"flame_temperature": flames}
    advised = [hour for hour in score(model, rows, advice=advice) if hour.advice]
    assert advised
    for hour in advised:
        assert try_changes(hour, hour.advice).limits == {}
        assert all(abs(amount) <= steps[lever] for lever, amount in hour.advice.items())
        assert (
            len({np.sign(amount * hour.levers[lever].degrees_per_unit) for lever, amount in hour.advice.items()}) == 1
        )


def test_heat_is_not_taken_from_a_cold_hearth_however_much_is_on_its_way(model, calm):
    hour = score(model, changed(chilled(calm, 42), 3, coal_injection=25, coke_rate=60, blast_temperature=60))[-1]
    assert hour.course.expected[-1] > hour.band[1] + 15
    assert (hour.state, hour.reason, hour.advice) == (HearthState.COLD, AdviceReason.ON_ITS_WAY, {})


@pytest.mark.parametrize("seed", range(4))
def test_no_report_contradicts_its_own_level_or_course(model, calm, seed):
    random = np.random.default_rng(seed)
    rows = calm.copy()
    for tag, size in {TEMPERATURE: 85, "coal_injection": 20, "coke_rate": 40}.items():
        rows[tag] += size * np.sin((rows.index - START) / HOUR / random.uniform(1, 4) + random.uniform(0, 6))
    for hour in score(model, rows)[6:]:
        low, _, high = hour.band
        assert hour.heat > low + 18 or heat_added(hour) >= 0
        assert hour.heat < high or heat_added(hour) <= 0
        if hour.reason is AdviceReason.ON_COURSE:
            assert hour.state not in (HearthState.COLD, HearthState.HOT)
        if hour.reason is AdviceReason.ON_ITS_WAY and low < hour.heat < high:
            assert low <= hour.course.expected[-1]
        if hour.state is HearthState.STEADY:
            assert low <= min(hour.course.expected) <= max(hour.course.expected) <= high


def test_a_level_far_from_its_target_is_not_said_to_be_on_course(model, calm):
    quick_to_recover = replace(model, weights=model.weights / 20)
    reasons = [score(quick_to_recover, chilled(calm, degrees))[-1].reason for degrees in (-45, 10, 45)]
    assert reasons == [AdviceReason.RECOVERING, AdviceReason.ON_COURSE, AdviceReason.RECOVERING]


def test_a_hearth_is_not_steady_when_the_coal_has_tripped(model, calm):
    hour = score(model, scaled(1, coal_injection=0.01)(calm))[-1]
    assert (hour.state, hour.reason) == (HearthState.COOLING, AdviceReason.COAL_OFF)


def test_a_narrow_band_does_not_make_a_cold_hearth_a_chilled_one(model, calm):
    hour = score(model, chilled(calm, 35), hot_metal_temperature_band=(1490, 1510))[-1]
    assert (hour.state, hour.reason) == (HearthState.COLD, AdviceReason.HEADING_COLD)
    assert hour.advice[Lever.COAL] > 0


def test_a_chilled_hearth_gets_less_wind_and_coke_but_no_coal(model, calm):
    hour = score(model, chilled(calm, 110))[-1]
    assert hour.reason is AdviceReason.CHILLED
    assert Lever.COAL not in hour.advice
    assert hour.advice[Lever.WIND] < 0 < hour.advice[Lever.COKE]


def without(tags, hours):
    return lambda rows: changed(rows, hours, **dict.fromkeys(tags, np.nan))


def scaled(hours, **factors):
    def alter(rows):
        return changed(rows, hours, **{tag: (factor - 1) * rows[tag].median() for tag, factor in factors.items()})

    return alter


def stuck(rows):
    rows = rows.copy()
    rows.loc[(rows.index > NOW - 8 * HOUR) & rows[TEMPERATURE].notna(), TEMPERATURE] = 1480
    return rows


def only_casts_lately(rows):
    return without([tag for tag in rows if not tag.startswith("hot_metal")], 2)(rows)


@pytest.mark.parametrize(
    ("alter", "reason"),
    [
        (without([TEMPERATURE, "hot_metal_si"], 7), AdviceReason.STALE_CASTS),
        (stuck, AdviceReason.STALE_CASTS),
        (only_casts_lately, AdviceReason.STALE_READINGS),
        (without(["coal_injection"], 2), AdviceReason.DOUBTFUL_DATA),
        (scaled(2, coal_injection=1000), AdviceReason.DOUBTFUL_DATA),
        (scaled(2, coal_injection=3.1), AdviceReason.DOUBTFUL_DATA),  # in kg/t
        (scaled(1, coal_injection=0.2), AdviceReason.COAL_OFF),
        (lambda rows: rows[NOW - 3 * HOUR :], AdviceReason.STARTING),
        (scaled(1, blast_volume=0.7), AdviceReason.LOW_WIND),
        (scaled(2, blast_volume=0, blast_pressure=0, cold_blast_pressure=0), AdviceReason.OFF_BLAST),
    ],
)
def test_it_gives_no_advice_on_data_that_it_cannot_trust_and_says_why(model, calm, alter, reason):
    hour = score(model, alter(chilled(calm)))[-1]
    assert (hour.reason, hour.advice) == (reason, {})
    if reason in (AdviceReason.STALE_CASTS, AdviceReason.OFF_BLAST):
        assert hour.state in (HearthState.STALE, HearthState.OFF_BLAST)
        assert hour.course is None


def test_the_flame_still_limits_the_coal_when_the_oxygen_meter_is_dead(model, calm):
    rows = without(["oxygen_flow", "oxygen_enrichment"], 30)(chilled(calm))
    hour = score(model, rows, advice={"flame_temperature": [2400, 2500]})[-1]
    assert hour.limits[Lever.COAL] is Limit.FLAME_TEMPERATURE
    assert Lever.COAL not in hour.advice


def test_a_lever_that_comes_back_after_a_day_brings_no_change_with_it(model, calm):
    rows = changed(chilled(calm), 6, coal_injection=8)
    rows.loc[NOW - 36 * HOUR : NOW - 6 * HOUR, ["coal_injection", "coal_rate"]] = np.nan
    hours = score(model, rows)
    assert [hour.reason for hour in hours[-6:]] == [AdviceReason.STARTING] * 4 + [AdviceReason.HEADING_COLD] * 2
    assert hours[-1].levers[Lever.COAL].pending == pytest.approx(0, abs=0.1)


def test_a_slow_start_after_a_long_stop_gets_no_advice(model, calm):
    blast = ["blast_volume", "blast_pressure", "cold_blast_pressure"]
    stopped = calm.shift(freq=-2 * DAY)[:-1]
    stopped[blast] *= 0
    hours = score(model, pd.concat([stopped, calm.assign(blast_volume=0.75 * calm.blast_volume)[: START + 12 * HOUR]]))
    assert {hour.reason for hour in hours[-8:]} == {AdviceReason.LOW_WIND}


def test_a_new_model_sees_no_change_of_the_levers_where_there_was_none(model, calm):
    usual = {tag: value for tag, value in model.settings.usual_readings.items() if tag != "oxygen_flow"}
    settings = model.settings.model_copy(update={"iron": 0.9 * model.settings.iron, "usual_readings": usual})
    models = {"bf1": replace(model, settings=settings)}
    step = HearthStep(models, lambda _: (Plant(), Furnace()))
    state = AdviserState()
    for batch in to_message_batches(split_rows(calm, 30), Plant(), "bf1"):
        state, results = step.step(state, batch)
        if state.scored_to and state.scored_to > START + DAY:
            models["bf1"] = model
        for hour in (result.detail for result in results if isinstance(result, OutputDetail)):
            assert all(abs(lever.pending * lever.degrees_per_unit) < 1.5 for lever in hour.levers.values())
    assert models["bf1"] is model


def test_limits_follow_the_forecast_and_the_chance_of_cold(model, calm):
    rows = chilled(calm)
    courses = {hour.time: hour.course for hour in score(model, rows) if hour.course}
    middle = float(np.mean([course.forecast for course in courses.values()]))
    likely = max(course.chance_cold for course in courses.values()) / 2
    limits = {
        "forecast": {"tag": "hearth.forecast", "below": middle, "deadband": 0},
        "chance": {"tag": "hearth.chance_cold", "above": likely, "deadband": 0},
    }
    entry = FurnaceEntry.of(Plant.model_validate({"limits": limits}), "bf1", DataOrigin.PLANT, None)
    step = HearthStep({"bf1": model}, lambda _: (Plant(), Furnace()), lambda _: entry.limits)
    results = run_offline(step, to_message_batches(split_rows(rows, 7), Plant(), "bf1"))
    first = {each.limit.name: each.raised_at for each in reversed(list(results)) if isinstance(each, LimitAlarm)}
    assert first == {
        "forecast": min(time for time, course in courses.items() if course.forecast < middle),
        "chance": min(time for time, course in courses.items() if course.chance_cold > likely),
    }


@pytest.mark.parametrize("minutes", [15, 25, 50])
def test_it_gives_no_advice_in_a_hang(model, minutes):
    simulator = Simulator(3, [Episode("hanging", NOW - minutes * MINUTE)])
    hour = score(model, chilled(history(simulator, START, NOW, 2 * MINUTE)))[-1]
    assert hour.reason in (AdviceReason.HANGING, AdviceReason.LOW_WIND)
    assert not hour.advice


def test_one_mistyped_cast_does_not_make_the_hearth_cold(model, calm):
    rows = calm.copy()
    rows.iloc[np.flatnonzero(rows[TEMPERATURE].notna())[-1], rows.columns.get_loc(TEMPERATURE)] -= 150
    hour = score(model, rows)[-1]
    assert hour.state is HearthState.STEADY
    assert (hour.reason, hour.advice) == (AdviceReason.ON_COURSE, {})


def test_cold_begins_and_ends_with_the_monitors_alarm(model, adaptive_file):
    band = 1465, 1540
    rows = history(Simulator(3, [Episode("cold_hearth", START + 8 * HOUR, severity=1.3)]), START, NOW, MINUTE)
    cold = [hour.time for hour in score(model, rows, hot_metal_temperature_band=band) if hour.state == "cold"]
    results = run_monitor(adaptive_file, rows, targets=HearthTargets({TEMPERATURE: band}))
    *_, alarm = (each for each in results.alarms if each.diagnosis.condition == "cold_hearth")
    assert abs(cold[0] - alarm.raised_at) <= HOUR
    assert abs(cold[-1] - alarm.ended_at) <= HOUR


@pytest.mark.parametrize("tag", [TEMPERATURE, "hot_metal_si"])
def test_it_works_from_one_tag_of_the_casts_alone(normal_month, tag):
    model = HearthModel.from_file(fit_hearth(normal_month[[tag]].dropna(), Plant(), Furnace()).file)
    rows = history(Simulator(3, [Episode("cold_hearth", NOW - 12 * HOUR, severity=1.3)]), START, NOW, HOUR)
    hours = score(model, rows[[tag]].dropna())
    assert (hours[20].state, hours[-1].state) == (HearthState.STEADY, HearthState.COLD)
    assert hours[-1].course.forecast < hours[20].course.forecast - 15
    assert (hours[-1].reason, hours[-1].lead) == (AdviceReason.NO_LEVERS, tag)


@pytest.mark.parametrize("tag", ["coal_set_point", "coal_rate"])
def test_the_coal_may_come_as_a_set_point_or_in_kg_a_tonne(normal_month, calm, tag):
    def sent(rows):
        coal = {"coal_set_point": rows.coal_injection, "coal_rate": 1000 * rows.coal_injection / rows.theoretical_iron}
        return rows.drop(columns=["coal_injection", "coal_rate"]).assign(**{tag: coal[tag]})

    file = fit_hearth(sent(normal_month[: START - 20 * DAY]), Plant(), Furnace()).file
    hour = score(HearthModel.from_file(file), sent(changed(chilled(calm, 45), 2, coal_injection=1)))[-1]
    assert {tag, "coal_injection"}.intersection(file.manifest.tags) == {tag}
    assert hour.levers[Lever.COAL].pending == pytest.approx(1, abs=0.15)
    assert hour.advice[Lever.COAL] > 0


def test_a_coke_rate_from_single_dumps_does_not_jump_with_each_hours_count(normal_month):
    rows = normal_month[: START - 20 * DAY].filter(regex="hot_metal|^blast_(volume|temperature)").dropna(how="all")
    minutes = np.random.default_rng(0).normal(9, 0.5, 1590).cumsum().round(1)
    times = rows.index[0] + pd.to_timedelta(minutes, "min")
    dumps = [pd.DataFrame({"coke_charged": 17.0}, times), pd.DataFrame({"iron_charged": 48.0}, times + 4 * MINUTE)]
    rows = pd.concat([rows, *dumps]).groupby(level=0).first()
    hours = score(HearthModel.from_file(fit_hearth(rows, Plant(), Furnace()).file), rows)[24:]
    pending = [hour.levers[Lever.COKE].pending for hour in hours if Lever.COKE in hour.levers]
    assert len(pending) > 200
    assert np.quantile(np.abs(pending), 0.9) < 2


def test_readings_make_the_course_better(normal_month, hearth_file):
    alone = fit_hearth(normal_month.filter(like="hot_metal").dropna(how="all"), Plant(), Furnace()).file.manifest
    assert hearth_file.manifest.validation["rmse"] < alone.validation["rmse"] < alone.validation["no_change_rmse"]


def test_operators_who_answer_the_cold_with_coal_do_not_teach_it_that_coal_cools(normal_month, calm):
    rows = normal_month.copy()
    later = rows[TEMPERATURE].dropna().rolling("4h").mean().shift(freq=-6 * HOUR)
    later = later[~later.index.duplicated()].reindex(rows.index, method="nearest")
    rows["coal_injection"] -= 0.3 * (later - later.mean())
    model = HearthModel.from_file(fit_hearth(rows, Plant(), Furnace()).file)
    usual, more = (score(model, changed(calm, 2, coal_injection=coal))[-1].course.expected for coal in (0, 3))
    assert (np.subtract(more, usual)[1:] > 0).all()


@pytest.mark.parametrize("seed", range(3))
def test_batches_and_restarts_change_nothing(model, eventful_day, seed):
    rows = eventful_day.assign(hot_metal_temperature=eventful_day[TEMPERATURE] - 20)
    step = HearthStep({"bf1": model}, lambda _: (Plant(), Furnace()))
    state = AdviserState()
    hours = []
    for batch in to_message_batches(split_rows(rows, np.random.default_rng(seed).integers(20, 400)), Plant(), "bf1"):
        state, results = step.step(load_state(AdviserState, dump_state(state)), batch)
        hours += [result.detail for result in results if isinstance(result, OutputDetail)]
    assert hours == score(model, rows)
    assert any(hour.advice for hour in hours)


def test_a_what_if_moves_the_course_and_the_flame_as_the_heat_balance_says(model, calm):
    hour = score(model, calm)[-1]
    assert try_changes(hour, {}).course == hour.course
    coal = try_changes(hour, {"coal": 2})
    blast = try_changes(hour, {"blast_temperature": 20})
    by_coal, by_blast = (np.subtract(each.course.expected, hour.course.expected) for each in (coal, blast))
    assert by_coal[0] == 0 < by_blast[1]
    assert 8 < by_coal[-1] < 14  # 6 kg/t of coal, of which most has shown
    assert coal.flame_temperature - hour.flame_temperature == pytest.approx(-19, abs=1.5)
    assert blast.flame_temperature - hour.flame_temperature == pytest.approx(16.8, abs=0.1)
    assert try_changes(hour, {"coal": -8}).course.chance_cold > hour.course.chance_cold
    assert try_changes(hour, {"blast_temperature": 100}).limits == {Lever.BLAST_TEMPERATURE: Limit.RANGE}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"coal": -60}, "coal would go from 5.* to -"),
        ({"cola": 1}, "'cola' is not a lever; did you mean 'coal'"),
        ({"moisture": 1}, "no reading of blast_moisture"),
        ({"wind": float("nan")}, "must be a number"),
        ({"wind": -5400}, "wind would go from"),
        ({"coal": 100}, "cannot judge so large a change"),
    ],
)
def test_a_silly_what_if_is_refused(model, calm, changes, message):
    with pytest.raises(RequestError, match=message):
        try_changes(score(model, calm[-60:])[-1], changes)


def test_a_fit_says_what_its_data_lacks(normal_month):
    with pytest.raises(InputError, match="needs hot_metal_temperature or hot_metal_si"):
        fit_hearth(normal_month[["blast_volume", "hot_metal_s"]], Plant(), Furnace())
    with pytest.raises(InputError, match=r"too little data: 6\d hours"):
        fit_hearth(normal_month[: START - 27 * DAY], Plant(), Furnace())


def test_a_fit_warns_of_a_band_that_the_furnace_is_not_run_in(normal_month):
    casts = normal_month[[TEMPERATURE]].dropna()[: START - 20 * DAY]
    for band, is_warned in ((1540, 1580), True), ((1480, 1520), False):
        notes = fit_hearth(casts, Plant(), Furnace(hot_metal_temperature_band=band)).notes
        assert ("mostly under the target band" in notes[-1]) is is_warned


@pytest.mark.parametrize(
    ("settings", "arrays"),
    [
        ({"iron": 0}, {}),
        ({"ranges": {}}, {}),
        ({"coal_source": []}, {}),
        ({}, {"weights": -1}),
        ({}, {"above": np.nan}),
        ({}, {"below": 0}),
    ],
)
def test_an_altered_model_is_refused(hearth_file, settings, arrays):
    manifest = hearth_file.manifest.model_copy(update={"settings": hearth_file.manifest.settings | settings})
    altered = {name: array * arrays.get(name, 1) for name, array in hearth_file.arrays.items()}
    with pytest.raises(InputError, match="refit it"):
        HearthModel.from_file(ModelFile.seal(manifest, altered))


@pytest.mark.parametrize(
    ("advice", "message"),
    [
        ({"flame_temperature": [3900, 4250]}, "flame_temperature is in °C"),
        ({"wind": {"range": [280_000, 340_000]}}, "the range of wind is in Nm³/min"),
        ({"blast_temperature": {"max_step": 3}}, "max_step of blast_temperature must be at least 5 °C"),
        ({"coal": False}, "allowed = false"),
    ],
)
def test_settings_that_could_never_give_advice_are_refused(advice, message):
    with pytest.raises(ValueError, match=message):
        Furnace(advice=advice)


def test_settings_survive_being_stored():
    furnace = Furnace(advice={"coal": {"range": [35, 60]}, "moisture": {"allowed": True}, "max_pressure_drop": 190})
    assert Furnace.model_validate_json(furnace.model_dump_json(exclude_defaults=True)) == furnace


def test_the_commands_fit_and_write_a_row_an_hour(tuyere, files, model, eventful_day):
    assert "no plant has tried" in tuyere("hearth", "fit", files / "month.csv", "--out", "hearth.model").err
    tuyere("hearth", "score", "hearth.model", files / "day.csv", "--out", "hours.csv")
    table = pd.read_csv("hours.csv")
    hours = score(model, eventful_day)
    assert list(table)[:6] == ["time", "state", "heat", "forecast", "chance_cold", "coal_change"]
    assert list(table.reason) == [hour.reason for hour in hours]
    assert list(table.coal_change) == [hour.advice.get(Lever.COAL, 0) for hour in hours]
    refusal = tuyere("hearth", "score", "hearth.model", files / "normal.csv", "--out", "x.csv", succeed=False)
    assert "needs hot_metal_temperature or hot_metal_si" in refusal.err


def test_the_first_cast_after_a_gap_is_not_outvoted_by_those_before_it(model, calm):
    rows = without([TEMPERATURE, "hot_metal_si"], 11)(calm)
    rows.loc[NOW, TEMPERATURE] = 1420
    assert score(model, rows.sort_index())[-1].state is HearthState.STALE
