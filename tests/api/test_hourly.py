"""Hours and forecasts, as the API gives them."""

from dataclasses import replace

import pytest


def test_an_hour_gives_its_revision_and_its_change_since_one_outside_the_span(site, get):
    site.add_normal_furnace()
    site.store(site.hour(0, 2.5, first_index=12.5, revised_at=site.at(600), ages_s={"hot_metal_si": 900}))
    (hour,) = get("/hours", site.span(-3600, 0))["hours"]
    assert hour == get()["status"]["last_hour"]
    assert (hour["index"], hour["first_index"], hour["revised_at"]) == (2.5, 12.5, site.iso(600))
    assert hour["ages_s"] == {"hot_metal_si": 900}
    assert hour["change"] == {
        "index": -10,
        "factors": {"permeability": -10, "hearth_heat": 0},
        "parameters": {"pressure_drop": -10, "blast_volume": 0},
    }


def test_there_is_no_change_across_a_gap_or_a_new_model(site, get):
    site.register()
    site.store(site.hour(-14400), replace(site.hour(-10800), model_id="new"), site.hour(-7200), site.hour(0))
    assert [hour["change"] for hour in get("/hours")["hours"]] == [None] * 4
    assert get()["status"]["last_hour"]["change"] is None


def test_forecasts_come_by_target_with_the_track_record_of_the_span(site, get):
    site.add_normal_furnace()
    site.store(
        site.forecast(-14400, 0, latest=0, outcome=999),
        site.forecast(-10800, 10, latest=0, outcome=40),
        site.forecast(-7200, 10, latest=60, outcome=20),
        site.forecast(0, 0.45, "hot_metal_si"),
        replace(site.forecast(-3600), furnace="bf2"),
    )
    response = get("/forecasts", site.span(-14400, 0))
    assert [forecast["outcome"] for forecast in response["forecasts"]] == [40, 20, None]
    assert response["track_record"] == pytest.approx(
        {"count": 2, "rmse": 500**0.5, "no_change_rmse": 40, "band_coverage": 0.5, "trailing_mean_rmse": None}
    )
    silicon = get("/forecasts", {"target": "hot_metal_si"})
    assert [(forecast["value"], forecast["grade"]) for forecast in silicon["forecasts"]] == [(0.45, None)]
    assert silicon["track_record"] is None


def test_only_forecasts_from_a_fresh_last_hour_are_current(site, get):
    site.add_normal_furnace()
    assert len(get()["status"]["forecasts"]) == 1
    site.clock = 3600
    assert get()["status"]["forecasts"] == []
    site.store(site.feed(3600), site.hour(3600))
    status = get()["status"]
    assert (status["state"], status["forecasts"]) == ("graded", [])


def test_a_track_record_has_the_trailing_mean_only_over_the_same_hours(site, get):
    site.register()
    site.store(*(site.forecast(-hours * 3600, 10, latest=0, outcome=20, trailing_mean=17) for hours in (3, 4)))
    site.store(site.forecast(-10 * 3600, 10, latest=0, outcome=20))
    assert get("/forecasts", site.span(-5 * 3600, 0))["forecasts"][0]["trailing_mean"] == 17
    for path in "/forecasts", "/index":
        records = [get(path, site.span(-hours * 3600, 0))["track_record"] for hours in (5, 11)]
        assert [(record["count"], record["trailing_mean_rmse"]) for record in records] == [(2, 3), (3, None)]


def test_several_targets_are_the_same_as_each_alone(site, get):
    site.add_normal_furnace()
    site.store(site.forecast(0, 0.4, "hot_metal_si", 0.1, latest=0.5))
    targets = ["hot_metal_si", "index"]
    alone = [get("/index", site.span(-7200, 7200, target=target)) for target in targets]
    assert alone[0]["points"] != alone[1]["points"]
    assert get("/targets", site.span(-7200, 7200, target=targets)) == alone
