"""Limit alarms in the browser, on a furnace that has no model."""

import re

import pytest
from playwright.sync_api import expect

from tuyere.messages.results import LimitAlarm, LimitCheck, OutputValue
from tuyere.plant.alarm_terms import LimitEnding
from tuyere.plant.config import Plant
from tuyere.plant.limits import LimitSettings
from tuyere.plant.states import State
from tuyere.storage import furnaces
from tuyere.storage.models import registry
from web.helpers import MARKUP, export_csv, follow, press, region

LIMITS = {
    "Drop high 压差": {"tag": "pressure_drop", "above": 180, "priority": "high", "action": MARKUP},
    "wind_low": {"tag": "blast_volume", "below": 4000},
}


@pytest.fixture
def limits(site):
    """Both limits raised their alarms at the same moment."""
    entry = furnaces.FurnaceEntry.of(Plant.model_validate({"limits": LIMITS}), "bf1", "plant", None)
    site.register(settings=entry.settings)
    site.store_readings("pressure_drop", {second: 170 + 26 * (second > -100) for second in range(-600, 1)})
    site.store(site.feed())
    for limit, value in zip(entry.limits, (196, 3500), strict=True):
        check = LimitCheck("bf1", limit.name, site.at(0), State.ALARM, value, site.at(0))
        site.store(LimitAlarm("bf1", site.at(-60), limit, value), check)
    return entry.limits


def test_an_operator_follows_a_limit_alarm_from_the_overview_to_its_end(site, limits, page, advance_to):
    drop, _ = limits
    page.goto("/")
    expect(page.locator("#strip")).to_contain_text("Drop high 压差 · No. 1")
    expect(page.locator(".card .other")).to_contain_text("ALARM: WIND LOW")
    page.locator(".card .state").filter(has_text="ALARM: DROP HIGH 压差").click()

    summary = region(page, "Alarm")
    expect(summary).to_contain_text("At its worst: pressure drop 196 kPa, 16 above its limit of 180.")
    expect(region(page, "What to do")).to_contain_text(MARKUP)
    expect(region(page, "Around the alarm")).to_contain_text("Limit 180")
    press(summary, "Acknowledge")
    press(summary, "Shelve…")
    page.get_by_label("Reason").fill("Sensor line blocked")
    press(page.get_by_role("dialog"), "Shelve")
    expect(summary).to_contain_text("Shelved until")
    expect(page.locator("#banner")).to_contain_text("ALARM: WIND LOW")

    advance_to(10, site.feed(10), LimitCheck("bf1", drop.name, site.at(10), State.STALE, 196, site.at(0)))
    expect(summary).to_contain_text("End unknown")
    follow(page.locator("#advice").filter(has_text="LIMITS WITH NO VALUE"), "Limits")
    expect(region(page, "Limits of No. 1").get_by_role("row", name="Drop high")).to_contain_text("No current value")
    expect(region(page, "Needing attention")).to_contain_text("Shelved · acknowledged earlier by operator")
    assert export_csv(page, region(page, "Limits of No. 1"))[2][:3] == [
        "Wind low",
        "Blast volume",
        "below 4,000 Nm³/min",
    ]

    advance_to(11, LimitAlarm("bf1", site.at(-60), drop, 196, site.at(10), LimitEnding.REMOVED))
    expect(region(page, "Alarm history")).to_contain_text("its limit was removed")
    page.goto("/#/furnace/bf1/report")
    expect(page.locator(".sheet")).to_contain_text("blast volume 3,500 Nm³/min, 500 below its limit of 4,000")


def test_an_operator_shelves_a_limit_before_a_planned_wind_down(site, page):
    entry = furnaces.FurnaceEntry.of(Plant.model_validate({"limits": LIMITS}), "bf1", "plant", None)
    site.register(settings=entry.settings)
    page.goto("/#/alarms?furnace=bf1")
    row = region(page, "Limits of No. 1").get_by_role("row", name="Wind low")
    press(row, "Shelve…")
    page.get_by_label("Reason").fill("Wind-down for a tuyere change")
    press(page.get_by_role("dialog"), "Shelve")
    expect(row).to_contain_text("Unshelve")
    site.store(LimitAlarm("bf1", site.at(0), entry.limits[1], 3500))
    page.reload()
    expect(region(page, "Alarm history")).to_contain_text("Shelved")


def test_the_chart_of_a_forecasts_alarm_has_each_forecast_when_it_was_made(site, page):
    site.add_normal_furnace()
    limit = LimitSettings(tag="index", forecast=True, below=-50).resolve("heading_down", Plant().tag("index"))
    site.store(site.forecast(-3600, -20), LimitAlarm("bf1", site.at(0), limit, -61))
    page.goto("/#/alarms")
    follow(region(page, "Needing attention"), "Heading down")
    expect(region(page, "Around the alarm")).to_contain_text(re.compile("Forecast of status index.61.*20:00:00"))


def test_the_chart_of_a_hearth_limits_alarm_has_the_models_figure(site, page):
    site.add_normal_furnace()
    settings = LimitSettings(tag="hearth.chance_cold", above=0.5)
    limit = settings.resolve("going_cold", Plant().limited_tag(settings.tag))
    site.activate("hearth")
    with site.database.connect() as connection:
        model = registry.active(connection, "bf1")["hearth"].id
    chances = [OutputValue("bf1", "hearth", site.at(-3600 * h), "chance_cold", 0.72 - h / 4, model) for h in range(3)]
    site.store(*chances, LimitAlarm("bf1", site.at(0), limit, 0.72))
    page.goto("/#/alarms")
    follow(region(page, "Needing attention"), "Going cold")
    expect(region(page, "Around the alarm")).to_contain_text(re.compile("Chance of going cold.*0.72"))


@pytest.mark.parametrize("role", ["viewer", "engineer", "admin"])
def test_every_role_sees_a_limit_alarm_and_a_viewer_cannot_act(limits, page_as, role):
    page = page_as(role)
    page.goto("/#/alarms")
    follow(region(page, "Needing attention"), "Wind low")
    expect(region(page, "Limit")).to_contain_text("below 4,000 Nm³/min")
    expect(region(page, "Alarm").get_by_role("button")).to_have_count(0 if role == "viewer" else 3)
