"""The index over any span, the report of a period, and derived tags."""

import pytest

from tuyere.messages.results import HourStatus, SeenTags
from tuyere.messages.schemas import Record
from tuyere.plant.states import State

HOUR_S = 3600


def record(site, type, seconds, id="", **more):
    return Record(type=type, furnace="bf1", time=site.at(seconds), id=id, **more)


def columns(response, *names):
    return [tuple(point[name] for name in names) for point in response["points"]]


def test_the_index_comes_with_the_forecast_that_was_due_and_those_to_come(site, get):
    site.register()
    site.store(site.hour(-HOUR_S, 60), site.hour(0, -70, first_index=-40))
    site.store(site.forecast(-2 * HOUR_S, -30, latest=0, outcome=-40), site.forecast(0, 5))
    response = get("/index", site.span(-2 * HOUR_S, 3 * HOUR_S))
    assert columns(response, "time", "state", "value", "first_value", "forecast", "forecast_low", "forecast_high") == [
        (site.iso(-HOUR_S), "graded", 60, 60, None, None, None),
        (site.iso(0), "graded", -70, -40, -30, -50, -10),
        (site.iso(2 * HOUR_S), None, None, None, 5, -15, 25),
    ]
    assert response["track_record"] == {
        "count": 1,
        "rmse": 10,
        "no_change_rmse": 40,
        "band_coverage": 1,
        "trailing_mean_rmse": None,
    }
    assert (response["grades"], response["mean"]) == ({"GOOD": 1, "NORMAL": 0, "POOR": 1, "WARNING": 0}, -5)


def test_the_index_can_come_without_forecasts_but_with_their_track_record(site, get):
    site.register()
    site.store(site.hour(0, -40), site.forecast(-2 * HOUR_S, -30, latest=0, outcome=-40), site.forecast(0, 5))
    response = get("/index", site.span(-2 * HOUR_S, 3 * HOUR_S, forecasts=False))
    assert columns(response, "time", "value", "forecast") == [(site.iso(0), -40, None)]
    assert response["track_record"]["rmse"] == 10


def test_merged_hours_keep_their_extremes(site, get):
    site.register(zone="UTC")
    idle = [HourStatus("bf1", site.at(n * HOUR_S), "s", State.OFF_BLAST) for n in (3, 4)]
    site.store(site.hour(HOUR_S, 10), site.hour(2 * HOUR_S, -120), *idle)
    response = get("/index", site.span(0, 6 * HOUR_S, points=3))
    assert columns(response, "state", "value", "low", "high") == [("graded", -55, -120, 10), ("off_blast", *[None] * 3)]


def test_silicon_is_as_the_hour_now_has_it_or_else_as_it_was_forecast_from(site, get):
    site.register()
    site.store(site.hour(0, values={"hot_metal_si": 0.5}), site.hour(HOUR_S), site.hour(2 * HOUR_S))
    site.store(*(site.forecast(t, 0.4, "hot_metal_si", latest=0.25) for t in (0, HOUR_S)))
    response = get("/index", site.span(-HOUR_S, 2 * HOUR_S, target="hot_metal_si"))
    assert columns(response, "value", "first_value", "forecast") == [
        (0.5, 0.25, None),
        (0.25, 0.25, None),
        (None, None, 0.4),
    ]


def test_time_without_a_verdict_is_not_normal_and_the_future_is_not_counted(site, get):
    site.register()
    site.activate("monitor")
    site.store(site.verdict(-100), site.verdict(-90, 99), site.verdict(-20, state="off_blast"))
    seconds = get("/report", site.span(-105, 500))["seconds_in_state"]
    assert {state: s for state, s in seconds.items() if s} == {"normal": 5, "alarm": 10, "off_blast": 10, "stale": 80}
    assert get("/report", site.span(-98, -95))["seconds_in_state"]["alarm"] == 3
    assert not any(get("/report", site.span(5, 500))["seconds_in_state"].values())


def test_a_report_sums_charges_and_gathers_each_samples_valid_values(site, get):
    site.register()
    site.store(site.feed(tags=["blast_volume", "idle"]), SeenTags("bf1", "records", ["flux", "hot_metal_si", "slag"]))
    site.store_readings("blast_volume", {-50: 4000, -40: 5000})
    analyses = [(-90, "hot_metal_si", 0.5), (-90, "slag", 1.25), (-60, "hot_metal_si", 0), (-30, "hot_metal_si", 0.25)]
    site.store(*(record(site, "lab", t, tag, values={tag: value}) for t, tag, value in analyses))
    site.store(*(record(site, "charge", t, values={"flux": value}) for t, value in {-80: 3, -70: 0, -60: 6}.items()))
    site.store(record(site, "log", -10, event="off_blast", text="Tuyere change"))
    response = get("/report", site.span(-100, 0))
    assert [tuple(figures.values())[:7] for figures in response["tags"]] == [
        ("blast_volume", 4500, 4000, 5000, None, 0.2, None),
        ("flux", 3, 0, 6, 9, None, 3),
        ("hot_metal_si", 0.375, 0.25, 0.5, None, None, 2),
        ("idle", None, None, None, None, 0, None),
        ("slag", 1.25, 1.25, 1.25, None, None, 1),
    ]
    assert [cast["values"] for cast in response["casts"]] == [
        {"hot_metal_si": 0.5, "slag": 1.25},
        {"hot_metal_si": 0.25},
    ]
    assert response["log"] == [{"time": site.iso(-10), "event": "off_blast", "text": "Tuyere change"}]
    assert (response["more"], response["seconds_in_state"]["no_model"]) == (False, 100)
    assert [tag["kind"] for tag in get("/tags")] == ["reading", "charge", "lab", "reading", "lab"]

    response = get("/report", site.span(-100, 0, lines=1))
    assert ([cast["time"] for cast in response["casts"]], response["more"]) == ([site.iso(-30)], True)


@pytest.mark.parametrize(
    ("tag", "inputs", "expected"),
    [
        ("gas_utilisation", {"top_co": [30, 0, 20], "top_co2": [20, 0, 20]}, [40, 50]),
        (
            "permeability",
            {"blast_volume": [4500] * 3, "blast_pressure": [350, 200, 300], "top_pressure": [200] * 3},
            [30, 45],
        ),
        ("top_temperature", {"top_temperature_1": [100, 0, 300], "top_temperature_2": [200, 0]}, [150, 300]),
        ("oxygen_enrichment", {"blast_volume": [3900, 0, 4000], "oxygen_flow": [6000, 0, 0]}, [1.975, 0]),
    ],
)
def test_a_derived_trend_keeps_its_minutes_extremes_and_leaves_out_what_is_undefined(site, get, tag, inputs, expected):
    site.register()
    site.store(site.feed(tags=list(inputs)))
    for name, values in inputs.items():
        site.store_readings(name, dict(zip([60, 120, 180], values, strict=False)))
    assert {(one["stored"], one["derived"]) for one in get("/tags") if one["name"] == tag} == {(True, True)}
    response = get("/trend", site.span(0, 180, tag=tag))
    assert columns(response, "time", "mean") == list(
        zip(map(site.iso, [60, 180]), map(pytest.approx, expected), strict=True)
    )
    merged = get("/trend", site.span(0, 600, tag=tag, points=2))
    assert columns(merged, "low", "high") == [pytest.approx((min(expected), max(expected)))]


def test_figures_say_what_they_cover_and_what_was_left_out(site, get):
    site.register()
    site.store(site.feed(tags=["blast_temperature"]))
    site.store_readings("blast_temperature", {second: 1200 if second % 40 else -9999 for second in range(-790, 1, 10)})
    span = site.span(-800, 800, points=2)
    [figures] = get("/report", site.span(-800, 800))["tags"]
    assert (figures["mean"], figures["coverage"], figures["invalid"], figures["invalid_low"]) == (1200, 0.75, 20, -9999)
    trend = get("/trend", span | {"tag": "blast_temperature"})
    assert (trend["coverage"], columns(trend, "mean", "low", "covered_s")) == (0.75, [(1200, 1200, 600)])
    assert trend["invalid"] == [{"time": site.iso(0), "readings": 20, "low": -9999, "high": -9999}]


def test_the_overview_is_compressed_only_for_a_client_that_accepts_gzip(site, client):
    site.add_normal_furnace()
    compressed, plain = (
        client.get("/api/v1/overview", headers={"Accept-Encoding": how}) for how in ("br, gzip", "gzip;q=0")
    )
    assert (compressed.headers["Content-Encoding"], plain.headers.get("Content-Encoding")) == ("gzip", None)
    assert compressed.json() == plain.json()


@pytest.mark.embedded
def test_derived_enrichment_takes_the_furnaces_oxygen_purity(site, get):
    site.register(settings={"oxygen_purity": 0.91})
    site.store(site.feed(tags=["blast_volume", "oxygen_flow"]))
    site.store_readings("blast_volume", {60: 3900})
    site.store_readings("oxygen_flow", {60: 6000})
    assert columns(get("/trend", site.span(0, 180, tag="oxygen_enrichment")), "mean") == [(pytest.approx(1.75),)]


@pytest.mark.parametrize(("start", "points"), [(0, 2000), (0, 20), (-1234, 2000), (-1234, 3)])
def test_several_trends_are_the_same_as_each_alone(site, get, start, points):
    site.register()
    levels = {"blast_volume": 4000, "blast_pressure": 350, "top_pressure": 200}
    site.store(site.feed(tags=list(levels)), SeenTags("bf1", "records", ["hot_metal_si"]))
    site.store(Record(type="lab", furnace="bf1", time=site.at(500), values={"hot_metal_si": 0.4}))
    for every_s, (tag, level) in zip((7, 60, 300), levels.items(), strict=True):
        site.store_readings(tag, {second: level + second % 11 for second in range(-3001, 4000, every_s)})
    tags = ["permeability", "top_pressure", "hot_metal_si", "blast_volume", "pressure_drop"]
    tags += tags[:3]  # a tag may be named twice
    alone = [get("/trend", site.span(start, 3599, tag=tag, points=points)) for tag in tags]
    assert all(trend["points"] for trend in alone)
    assert get("/trends", site.span(start, 3599, tag=tags, points=points)) == alone


def test_the_ironmakers_figures_are_trended_with_the_furnaces_constants(site, get):
    blast = {"blast_volume": [5000, 30, 5000], "blast_temperature": [1200] * 3, "coal_injection": [45, 0, 0]}
    site.register()
    site.store(site.feed(tags=list(blast)))
    for name, values in blast.items():
        site.store_readings(name, dict(zip([60, 120, 180], values, strict=True)))
    assert not any(tag["derived"] for tag in get("/tags"))

    site.register(settings={"assumed_blast_moisture": 10, "assumed_oxygen_flow": 0})
    derived = {tag["name"] for tag in get("/tags") if tag["derived"]}
    assert derived == {"flame_temperature", "bosh_gas_volume", "oxygen_enrichment"}
    flames = columns(get("/trend", site.span(0, 180, tag="flame_temperature")), "time", "mean")
    assert flames == [(site.iso(60), pytest.approx(2032.97)), (site.iso(180), pytest.approx(2505.47))]


def test_a_frozen_analyser_gives_no_balance_wherever_the_span_begins(site, get):
    readings = {"blast_volume": 5000, "oxygen_flow": 18_000, "top_co": 24, "top_co2": 22.5, "top_h2": 3}
    readings["coal_injection"] = 45
    site.register()
    site.store(site.feed(tags=list(readings)))
    for name, value in readings.items():
        site.store_readings(name, {60 * minute: value + (minute > 60) for minute in range(1, 63)})
    for first in 0, 40, 50:
        response = get("/trend", site.span(60 * first, 60 * 62, tag="oxygen_balance_iron", points=70 - first))
        expected = [site.iso(60 * minute) for minute in (*range(first + 1, 46), 61, 62)]
        assert [point["time"] for point in response["points"]] == expected


def test_the_heat_load_has_no_trend_while_a_zone_is_missing(site, get):
    site.register()
    site.store(site.feed(tags=["heat_load_1", "heat_load_2", "heat_load_3"]))
    for zone in "heat_load_1", "heat_load_2":
        site.store_readings(zone, dict.fromkeys(range(60, 4 * HOUR_S, 60), 1000))
    site.store_readings("heat_load_3", dict.fromkeys(range(60, 1800, 60), 500))
    assert set(columns(get("/trend", site.span(0, 4 * HOUR_S, tag="heat_load")), "mean")) == {(2500,)}
    assert get("/trend", site.span(2 * HOUR_S, 4 * HOUR_S, tag="heat_load"))["points"] == []


def test_the_fuel_rate_is_trended_from_the_charges_of_whole_hours(site, get):
    site.register(settings={"iron_yield": 1})
    seconds = range(-2 * HOUR_S - 1800, -1700, 60)
    site.store(site.feed(last=seconds[-1], tags=["coal_injection"], interval_s=60))
    site.store_readings("coal_injection", dict.fromkeys(seconds, 45))
    charge = {"iron_charged": 47.25, "coke_charged": 17.5}
    site.store(SeenTags("bf1", "records", list(charge)))
    site.store(*(record(site, "charge", second, values=charge) for second in seconds[5::10]))
    response = get("/trend", site.span(-3 * HOUR_S, 0, tag="fuel_rate"))
    assert columns(response, "time", "mean") == [(site.iso(-HOUR_S), pytest.approx(350 + 150))]


def test_a_cast_that_is_sent_by_taphole_too_is_listed_once(site, get):
    site.register()
    own = {"hot_metal_temperature": 1490}
    by_taphole = own | {"hot_metal_temperature_2": 1490}
    site.store(record(site, "lab", -60, "a", values=own), record(site, "lab", -60, "b", values=by_taphole))
    assert [cast["values"] for cast in get("/report", site.span(-100, 0))["casts"]] == [by_taphole]


def test_a_furnace_opens_whose_own_tag_has_since_become_a_known_one(site, get):
    site.register(tags={"production": {"label": "Made", "unit": "t/d"}})
    site.store(site.feed(tags=["production"]))
    site.store_readings("production", {60: 900})
    response = get("/trend", site.span(0, 60, tag="production"))
    assert (response["tag"]["unit"], columns(response, "mean")) == ("t/d", [(900,)])
