"""Verdicts, contributions and trends over a span."""

from dataclasses import replace

import pytest

from tuyere.messages.results import SeenTags
from tuyere.messages.schemas import Record

AWKWARD_TAGS = ["a/b", "..", 'say "x"', "it's 5% & more", " 炉顶 温度 ", "$.a[0]", "<b>x</b>"]


def test_a_short_span_gives_every_verdict_after_its_start_up_to_its_end(site, get):
    site.add_normal_furnace()
    site.store(replace(site.verdict(-20, 99), furnace="bf2"))
    response = get("/verdicts", site.span(-30, -10))
    assert response["step_s"] == 10
    assert [(point["time"], point["statistic"], point["limit"]) for point in response["points"]] == [
        (site.iso(-20), 1, 5),
        (site.iso(-10), 1, 5),
    ]


def test_the_default_span_is_the_last_day_of_data(site, get):
    site.add_normal_furnace()
    site.clock = 10**8
    response = get("/verdicts")
    assert (response["start"], response["end"]) == (site.iso(-86400), site.iso(0))


def test_peaks_alarms_and_gaps_survive_merging(site, get):
    site.register()
    site.activate("monitor")
    rows = {t: site.verdict(t) for t in range(10, 18001, 10) if not 7200 < t <= 10800}
    rows[1230] = site.verdict(1230, 99)
    rows[12000] = site.verdict(12000, state="stale")
    site.store(*rows.values())
    points = get("/verdicts", site.span(0, 18000, points=6))["points"]
    assert [(p["time"], p["state"], p["statistic"], p["alarm"], p["exceeded"], p["judged"]) for p in points] == [
        (site.iso(3600), "alarm", 99, True, True, 360),
        (site.iso(7200), "normal", 1, False, False, 360),
        (site.iso(14400), "stale", 1, False, False, 359),
        (site.iso(18000), "normal", 1, False, False, 360),
    ]


@pytest.mark.parametrize("points", [2, 3, 7, 61, 2000])
def test_no_verdict_is_lost_and_no_response_is_longer_than_asked(site, get, points):
    site.add_normal_furnace()
    response = get("/verdicts", site.span(-3595, 5, points=points))["points"]
    assert len(response) <= points
    assert sum(point["steps"] for point in response) == 360


def test_the_heat_map_keeps_the_worst_sample_of_each_step(site, get):
    site.register()
    site.store(
        *(site.verdict(t, statistic) for t, statistic in {10: 1, 20: 9, 30: 9, 70: 2}.items()),
        site.verdict(80, 3, contributions={"new": 4}),
        site.verdict(130, state="stale"),
    )
    response = get("/contributions", site.span(0, 180, points=4))
    assert response["times"] == [site.iso(60), site.iso(120)]
    assert response["contributions"] == {"blast_volume": [-0.5, None], "pressure_drop": [9, None], "new": [None, 4]}


def test_accumulated_contributions_sum_every_step(site, get):
    site.add_normal_furnace()
    site.store(site.verdict(10, state="stale"), site.verdict(20, contributions=dict.fromkeys(AWKWARD_TAGS, 2)))
    response = get("/contributions/accumulated", site.span(-1000, 20))
    assert response["steps"] == 101
    assert list(response["contributions"].items()) == [
        ("pressure_drop", 100),
        *((tag, 2) for tag in AWKWARD_TAGS),
        ("blast_volume", -50),
    ]


@pytest.mark.parametrize("tag", AWKWARD_TAGS)
def test_a_trend_keeps_its_extremes_whatever_the_tag_is_called(site, get, tag):
    site.register()
    site.store(site.feed(tags=[tag]))
    site.store_readings(tag, {10: 1, 20: 8, 30: 3, 120: 5})
    response = get("/trend", site.span(0, 180, tag=tag, points=4))
    assert (response["tag"]["name"], response["max_gap_s"]) == (tag, 72)
    assert response["points"] == [
        {"time": site.iso(60), "mean": 3.375, "low": 1, "high": 8, "covered_s": 80},
        {"time": site.iso(120), "mean": pytest.approx(4.1), "low": 3, "high": 5, "covered_s": pytest.approx(66.666667)},
    ]


@pytest.mark.parametrize("tag", ["hot_metal_si", "slag basicity"])
def test_lab_trends_come_from_the_records(site, get, tag):
    site.register()
    samples = {10: {tag: 0.25}, 20: {tag: 0.75}, 70: {"other": 1}}
    site.store(SeenTags("bf1", "records", [tag]))
    site.store(*(Record(type="lab", furnace="bf1", time=site.at(t), values=v) for t, v in samples.items()))
    response = get("/trend", site.span(0, 180, tag=tag, points=4))
    assert response["max_gap_s"] is None
    assert response["points"] == [{"time": site.iso(60), "mean": 0.5, "low": 0.25, "high": 0.75, "covered_s": None}]
