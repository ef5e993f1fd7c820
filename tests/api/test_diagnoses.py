"""Diagnoses, expected values, signals and sensor notices, as the API gives them."""

from dataclasses import replace

import pytest

from tuyere.plant.conditions import WHAT_TO_CHECK


@pytest.mark.parametrize("condition", WHAT_TO_CHECK)
def test_an_alarm_gives_its_condition_evidence_and_what_to_check(site, get, condition):
    site.add_adaptive_furnace()
    site.store(site.measured_verdict(10, 40, 181.5, condition=condition), site.diagnosed_alarm(10, condition=condition))
    monitor = get()["monitor"]
    diagnosis = monitor["open_alarm"]["diagnosis"]
    assert get("/alarms")["items"] == [monitor["open_alarm"]]
    assert diagnosis["condition"] == monitor["last_verdict"]["condition"] == condition
    figures = {"actual": 181.5, "usual": 150.2, "usual_at_full_wind": None, "band": None}
    assert diagnosis["evidence"][0] == {"tag": "pressure_drop", "unit": "kPa", **figures}
    assert diagnosis["what_to_check"] == WHAT_TO_CHECK[condition]


def test_a_published_method_watches_its_tags_and_names_nothing(site, get):
    site.add_normal_furnace()
    site.store(site.verdict(10, 40), site.alarm(10))
    monitor = get()["monitor"]
    assert monitor["signals"] == monitor["model"]["tags"]
    assert (monitor["open_alarm"]["diagnosis"], monitor["last_verdict"]["condition"]) == (None, None)


@pytest.mark.parametrize("state", ["off_blast", "stale", "incomplete", "warming_up"])
def test_an_alarm_can_be_active_in_any_state(site, get, state):
    site.add_normal_furnace()
    assert not get()["monitor"]["alarm"]
    site.store(site.verdict(10, state=state, alarm=True))
    monitor = get()["monitor"]
    assert (monitor["state"], monitor["alarm"]) == (state, True)


@pytest.mark.parametrize(("verdict", "is_active"), [(-45, True), (-46, False), (25, True), (26, False)])
def test_an_alarm_needs_a_fresh_verdict_but_no_fresh_reading(site, get, verdict, is_active):
    site.register()
    site.activate("monitor")
    site.store(site.feed(-600), site.verdict(verdict, state="stale", alarm=True))
    monitor = get()["monitor"]
    assert (monitor["stale_because"], monitor["alarm"]) == ("old_readings", is_active)


def test_actual_and_expected_are_those_of_the_last_verdict_or_the_peak(site, get):
    site.add_adaptive_furnace()
    site.store(
        site.measured_verdict(20, 9, 170),
        site.measured_verdict(30, 9, 171),
        site.verdict(70),
        site.measured_verdict(130, 2, 155),
    )
    site.store(replace(site.measured_verdict(20, 99, 999), furnace="bf2"))
    last = get()["monitor"]["last_verdict"]
    assert (last["actual"], last["expected"]) == ({"pressure_drop": 155}, {"pressure_drop": 150})
    response = get("/contributions", site.span(0, 180, points=4))
    assert (response["judged_at"], response["statistics"]) == ([site.iso(20), site.iso(70), site.iso(130)], [9, 1, 2])
    assert response["actual"] == {"pressure_drop": [170, None, 155]}
    assert response["expected"] == {"pressure_drop": [150, None, 150]}


def test_signals_are_described_though_they_are_not_stored(site, get):
    site.add_adaptive_furnace()
    assert get()["monitor"]["signals"] == ["top_temperature_spread", "pressure_drop"]
    assert [(tag["name"], tag["label"], tag["unit"], tag["stored"]) for tag in get("/tags")][1:] == [
        ("pressure_drop", "Pressure drop", "kPa", True),
        ("permeability", "Permeability", "Nm³/(min·kPa)", True),
        ("top_temperature_spread", "Top temperature spread", "°C", False),
        ("rod_travel", "Rod travel in 10 min", "ft", False),
    ]


def test_sensor_notices_are_listed_and_the_open_ones_are_in_the_summary(site, get):
    site.register()
    site.store(site.notice("a", 0), site.notice("b", 100, 200), site.notice("c", 300, fault="spiking"))
    site.store(replace(site.notice("d", 0), furnace="bf2"))

    def listed(query):
        response = get("/sensor-notices", query)
        return "".join(notice["tag"] for notice in response["items"]), bool(response["next"])

    assert listed({}) == ("cba", False)
    assert listed({"limit": 2}) == ("cb", True)
    assert listed(site.span(200, 299)) == ("a", False)
    active = {"since": None, "ended_at": None, "model_id": "m", "afterwards": None}
    assert get()["monitor"]["open_notices"] == [
        {"tag": "c", "fault": "spiking", "raised_at": site.iso(300), **active},
        {"tag": "a", "fault": "frozen", "raised_at": site.iso(0), **active},
    ]
