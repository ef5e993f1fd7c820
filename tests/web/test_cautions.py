"""A caution asks for attention: it replaces NORMAL, says why, and is no alarm."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from hearth_hours import hearth_hour, store_hours
from tuyere.messages.results import Caution, CautionReason, Clue
from tuyere.plant.levers import Lever
from tuyere.plant.states import CautionCause
from web.helpers import MARKUP, count_tones, export_csv, open_page

RESTLESS = CautionReason(CautionCause.RESTLESS, 2.4, [Clue("pressure_drop", 9.1, 3.2, "kPa")])
LOW_WIND = CautionReason(CautionCause.LOW_WIND, 1.2, [Clue("blast_volume", 3000, 4300, "Nm³/min")])
SWINGS = "pressure drop swings by 9.10 kPa, usually 3.20"


def caution(site, raised, *reasons, ended=None):
    peak = max(reason.level for reason in reasons)
    return Caution("bf1", site.at(raised), "m", peak, list(reasons), None if ended is None else site.at(ended))


def verdicts_at_level(site, start, end, level):
    return [site.verdict(time, caution=level >= 1, caution_level=level) for time in range(start + 10, end + 1, 10)]


def add_restless_furnace(site):
    """Store a calm hour, and then ten minutes under a caution."""
    site.add_normal_furnace()
    site.store(site.feed(600), *verdicts_at_level(site, 0, 600, 2.4), caution(site, 10, RESTLESS, LOW_WIND))
    site.clock = 600


def test_the_level_rises_to_a_silent_caution_that_is_hidden_when_data_stops(site, page, advance_to):
    def report_at(seconds, *rows):
        advance_to(seconds, site.feed(seconds), *rows)

    tones = count_tones(page)
    site.add_normal_furnace()
    page.goto("/#/?sound=on")
    card = page.locator(".card")
    meter = page.get_by_role("meter")
    expect(card.locator(".headline")).to_have_text("NORMAL")
    expect(meter).to_have_count(0)
    test_tones = tones()  # it sounds once on being turned on
    report_at(10, *verdicts_at_level(site, 0, 10, 0.99))
    expect(card.locator(".level")).to_contain_text("Caution level0.9")
    expect(card.locator(".headline")).to_have_text("NORMAL")

    report_at(20, *verdicts_at_level(site, 10, 20, 7.5), caution(site, 20, RESTLESS, LOW_WIND))
    expect(card.locator(".headline")).to_have_text("CAUTION: RESTLESS")
    expect(card.locator(".why")).to_contain_text(
        re.compile(f"Since 20:00:20.*{SWINGS}. Also seen since then: low wind.")
    )
    expect(meter).to_have_attribute("aria-valuenow", "7.5")
    expect(page.locator("body")).not_to_contain_text(re.compile("NORMAL|acknowledge", re.IGNORECASE))
    expect(page.locator("#strip > *")).to_have_text(["No alarms", "!Caution · No. 1"])
    assert tones() == test_tones

    advance_to(600)
    expect(card.locator(".headline")).to_have_text("STALE DATA")
    expect(page.locator("body")).not_to_contain_text(re.compile("CAUTION|Caution"))

    report_at(610, site.verdict(610, 40, caution=True, caution_level=7.5), site.diagnosed_alarm(610))
    expect(card.locator(".headline")).to_have_text("ALARM: HANGING")
    expect(card.locator(".other")).to_have_text("!CAUTION: RESTLESS")
    expect(page.locator("#strip .waiting")).to_have_text("1 unacknowledged")
    page.wait_for_function("test_tones => window.tones > test_tones", arg=test_tones)


def test_each_cause_has_its_headline_and_text(site, page, poll):
    texts = {
        "restless": ("RESTLESS", "swings by 170 kPa, usually 150"),
        "drifting": ("DRIFTING", "170 kPa, 20 above usual."),
        "low_wind": ("LOW WIND", "The wind is being kept low."),
        "cooling": ("HEARTH COOLING", "170 kPa, 20 above target."),
        "warming": ("HEARTH WARMING", "The casts are getting hot."),
    }
    add_restless_furnace(site)
    open_page(page)
    for cause in CautionCause:
        site.store(caution(site, 10, CautionReason(cause, 3, [Clue(MARKUP, 170, 150, "kPa")])))
        site.clock += 3
        site.store(site.feed(site.clock), site.verdict(site.clock, caution=True, caution_level=2.4))
        poll()
        headline, words = texts[cause]
        expect(page.locator("#banner h2")).to_have_text(f"CAUTION: {headline}")
        expect(page.locator("#banner")).to_contain_text(words)
    expect(page.locator("#banner")).to_contain_text(MARKUP)
    expect(page.locator(".index-now .figure")).to_have_text("12.5")
    expect(page.locator(".levels .plot")).to_have_accessible_name("Caution level: highest 2.4, last 2.4")
    assert page.evaluate("document.documentElement.scrollHeight") == 1080
    assert "Normal" not in [row[5] for row in export_csv(page)]


def test_cautions_are_charted_listed_and_summed(site, page, poll):
    add_restless_furnace(site)
    site.store(caution(site, -3000, replace(LOW_WIND, level=1.1), ended=-2400))
    open_page(page, "/faults")
    rows = page.locator(".caution-list tbody tr")
    expect(rows).to_have_text(
        [
            f"Restless{SWINGS}Low windblast volume 3,000 Nm³/min, 1,300 below usual20:009 min so far",
            "Low windblast volume 3,000 Nm³/min, 1,300 below usual19:1010 min",
        ]
    )
    page.locator(".levels .plot").press("End")
    expect(page.locator(".levels .readout")).to_have_text("20:10:00Level 2.4Caution limit 1Caution")
    assert ["Caution level", "2.4", "", "Caution"] in [row[2:6] for row in export_csv(page)]

    open_page(page, "/history?span=10800")
    expect(page.locator(".summary")).to_contain_text(re.compile(r"Hours in caution0\.2"))
    open_page(page, "/report")
    expect(page.get_by_role("region", name="Time in each state")).to_contain_text("Caution0:10")
    expect(page.get_by_role("region", name="Cautions").locator("tbody tr").last).to_contain_text(SWINGS)

    site.clock = 1200
    open_page(page, "/faults")
    poll()
    expect(rows.first).to_contain_text("End unknown")
    expect(page.locator("#banner")).to_contain_text(re.compile("STALE DATA.*was: a caution"))


def test_a_drift_is_shown_under_an_alarm_only_for_another_signal(site, page, advance_to):
    def drift(tag):
        return caution(site, 10, CautionReason(CautionCause.DRIFTING, 2, [Clue(tag, 170, 150, "")]))

    site.add_normal_furnace()
    site.store(site.verdict(10, 40, caution=True, caution_level=2), site.diagnosed_alarm(10), drift("top_h2"))
    open_page(page)
    expect(page.locator(".banner h2")).to_have_text(["ALARM: HANGING", "CAUTION: DRIFTING"])
    site.store(drift("pressure_drop"))
    advance_to(3)
    expect(page.locator(".banner h2")).to_have_text(["ALARM: HANGING"])


def test_the_chart_ends_at_the_level_of_the_gauge_and_leaves_out_time_not_judged(site, page):
    site.add_normal_furnace()
    unjudged = site.verdict(10, state="stale", caution_level=0.9)
    site.store(
        site.feed(600), unjudged, *verdicts_at_level(site, 300, 590, 0.7), *verdicts_at_level(site, 590, 600, 0.3)
    )
    site.clock = 600
    open_page(page)
    expect(page.locator("#banner .level strong")).to_have_text("0.3")
    expect(page.locator(".levels .plot")).to_have_accessible_name("Caution level: highest 0.7, last 0.3")


@pytest.mark.parametrize("count", [12, 40])
def test_many_furnaces_in_caution_fit_a_wall(site, page, count):
    add_restless_furnace(site)
    rows = [
        site.feed(600),
        *verdicts_at_level(site, 590, 600, 2.4),
        caution(site, 10, RESTLESS),
        site.hour(0),
        site.forecast(0),
    ]
    for id in (f"bf{number}" for number in range(2, count + 1)):
        site.register(id, id)
        site.activate("monitor", furnace=id)
        site.activate("status", furnace=id)
        site.activate("hearth", furnace=id)
        site.store(*(replace(row, furnace=id) for row in rows))
        store_hours(site.database, id, "h", [hearth_hour(site.at(0), advice={Lever.COAL: 2.2, Lever.WIND: -170})])
    page.goto("/#/")
    expect(page.locator(".card .headline")).to_have_text(["CAUTION: RESTLESS"] * count)
    expect(page.locator("#strip")).to_contain_text(f"Caution on {count} furnaces")
    expect(page.locator(".hearth-line", has_text="COOLING")).to_have_count(count - 1)
    assert page.evaluate("document.documentElement.scrollHeight") == 1080
