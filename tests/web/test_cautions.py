"""A caution asks for attention: it replaces NORMAL, says why, and is no alarm."""

import re
from dataclasses import replace

from playwright.sync_api import expect

from tuyere.messages.results import Caution, CautionReason, Clue
from tuyere.plant.states import CautionCause
from web.charting import MARKUP, count_tones, exported, open_page

RESTLESS = CautionReason(CautionCause.RESTLESS, 2.4, [Clue("pressure_drop", 9.1, 3.2, "kPa")])
LOW_WIND = CautionReason(CautionCause.LOW_WIND, 1.2, [Clue("blast_volume", 3000, 4300, "Nm³/min")])
SWINGS = "pressure drop swings by 9.10 kPa, usually 3.20"


def caution(site, raised, *reasons, ended=None):
    peak = max(reason.level for reason in reasons)
    return Caution("bf1", site.at(raised), "m", peak, list(reasons), None if ended is None else site.at(ended))


def levelled(site, start, end, level):
    return [site.verdict(time, caution=level >= 1, caution_level=level) for time in range(start + 10, end + 1, 10)]


def run_restless(site):
    """A calm hour, and then ten minutes under a caution."""
    site.add_normal_furnace()
    site.store(site.feed(600), *levelled(site, 0, 600, 2.4), caution(site, 10, RESTLESS, LOW_WIND))
    site.clock = 600


def test_the_level_rises_to_a_silent_caution_that_goes_with_the_data(site, page, poll):
    def at(seconds, *rows):
        site.store(site.feed(seconds), *rows)
        site.clock = seconds
        poll()

    tones = count_tones(page)
    site.add_normal_furnace()
    page.goto("/#/?sound=on")
    card, meter = page.locator(".card"), page.get_by_role("meter")
    expect(card.locator(".headline")).to_have_text("NORMAL")
    expect(meter).to_have_count(0)
    trial = tones()  # it sounds once on being turned on
    at(10, *levelled(site, 0, 10, 0.99))
    expect(card.locator(".level")).to_contain_text("Caution level0.9")
    expect(card.locator(".headline")).to_have_text("NORMAL")

    at(20, *levelled(site, 10, 20, 7.5), caution(site, 20, RESTLESS, LOW_WIND))
    expect(card.locator(".headline")).to_have_text("CAUTION: RESTLESS")
    expect(card.locator(".why")).to_contain_text(
        re.compile(f"Since 20:00:20.*{SWINGS}. Also seen since then: low wind.")
    )
    expect(meter).to_have_attribute("aria-valuenow", "7.5")
    expect(page.locator("body")).not_to_contain_text(re.compile("NORMAL|acknowledge", re.IGNORECASE))
    expect(page.locator("#strip > *")).to_have_text(["No alarms", "!Caution · No. 1"])
    assert tones() == trial

    site.clock = 600
    poll()
    expect(card.locator(".headline")).to_have_text("STALE DATA")
    expect(page.locator("body")).not_to_contain_text(re.compile("CAUTION|Caution"))

    at(610, site.verdict(610, 40, caution=True, caution_level=7.5), site.diagnosed_alarm(610))
    expect(card.locator(".headline")).to_have_text("ALARM: HANGING")
    expect(card.locator(".other")).to_have_text("!CAUTION: RESTLESS")
    expect(page.locator("#strip .waiting")).to_have_text("1 unacknowledged")
    page.wait_for_function("trial => window.tones > trial", arg=trial)


def test_each_cause_is_told_in_the_furnace_s_words(site, page, poll):
    told = {
        "restless": ("RESTLESS", "swings by 170 kPa, usually 150"),
        "drifting": ("DRIFTING", "170 kPa, 20 over."),
        "low_wind": ("LOW WIND", "The wind is being held down."),
        "cooling": ("HEARTH COOLING", "170 kPa, 20 over the target."),
        "warming": ("HEARTH WARMING", "The casts are getting hot."),
    }
    run_restless(site)
    open_page(page)
    for cause in CautionCause:
        site.store(caution(site, 10, CautionReason(cause, 3, [Clue(MARKUP, 170, 150, "kPa")])))
        site.clock += 3
        site.store(site.feed(site.clock), site.verdict(site.clock, caution=True, caution_level=2.4))
        poll()
        headline, words = told[cause]
        expect(page.locator("#banner h2")).to_have_text(f"CAUTION: {headline}")
        expect(page.locator("#banner")).to_contain_text(words)
    expect(page.locator("#banner")).to_contain_text(MARKUP)
    expect(page.locator(".index-now .figure")).to_have_text("12.5")
    expect(page.locator(".levels .plot")).to_have_accessible_name("Caution level: highest 2.4, last 2.4")
    assert page.evaluate("document.documentElement.scrollHeight") == 1080
    assert "Normal" not in [row[5] for row in exported(page)]


def test_cautions_are_charted_listed_and_summed(site, page, poll):
    run_restless(site)
    site.store(caution(site, -3000, replace(LOW_WIND, level=1.1), ended=-2400))
    open_page(page, "/faults")
    rows = page.locator(".cautioned tbody tr")
    expect(rows).to_have_text(
        [
            f"Restless{SWINGS}Low windblast volume 3,000 Nm³/min, 1,300 under20:009 min so far",
            "Low windblast volume 3,000 Nm³/min, 1,300 under19:1010 min",
        ]
    )
    page.locator(".levels .plot").press("End")
    expect(page.locator(".levels .readout")).to_have_text("20:10:00Level 2.4A caution begins 1Caution")
    assert ["Caution level", "2.4", "", "Caution"] in [row[2:6] for row in exported(page)]

    open_page(page, "/history?span=10800")
    expect(page.locator(".summary")).to_contain_text(re.compile(r"Hours in caution0\.2"))
    open_page(page, "/report")
    expect(page.get_by_role("region", name="Time in each state")).to_contain_text("Caution0:10")
    expect(page.get_by_role("region", name="Cautions").locator("tbody tr").last).to_contain_text(SWINGS)

    site.clock = 1200
    open_page(page, "/faults")
    poll()
    expect(rows.first).to_contain_text("End not seen")
    expect(page.locator("#banner")).to_contain_text(re.compile("STALE DATA.*was: a caution"))


def test_a_drift_is_told_under_an_alarm_only_if_it_is_of_another_signal(site, page, poll):
    def drift(tag):
        return caution(site, 10, CautionReason(CautionCause.DRIFTING, 2, [Clue(tag, 170, 150, "")]))

    site.add_normal_furnace()
    site.store(site.verdict(10, 40, caution=True, caution_level=2), site.diagnosed_alarm(10), drift("top_h2"))
    open_page(page)
    expect(page.locator(".banner h2")).to_have_text(["ALARM: HANGING", "CAUTION: DRIFTING"])
    site.store(drift("pressure_drop"))
    site.clock = 3
    poll()
    expect(page.locator(".banner h2")).to_have_text(["ALARM: HANGING"])


def test_the_chart_ends_at_the_gauge_s_level_and_leaves_out_time_not_judged(site, page):
    site.add_normal_furnace()
    unjudged = site.verdict(10, state="stale", caution_level=0.9)
    site.store(site.feed(600), unjudged, *levelled(site, 300, 590, 0.7), *levelled(site, 590, 600, 0.3))
    site.clock = 600
    open_page(page)
    expect(page.locator("#banner .level strong")).to_have_text("0.3")
    expect(page.locator(".levels .plot")).to_have_accessible_name("Caution level: highest 0.7, last 0.3")


def test_forty_furnaces_in_caution_fit_a_wall(site, page):
    run_restless(site)
    rows = [site.feed(600), *levelled(site, 590, 600, 2.4), caution(site, 10, RESTLESS), site.hour(0), site.forecast(0)]
    for id in (f"bf{number}" for number in range(2, 41)):
        site.register(id, id)
        site.activate("monitor", furnace=id)
        site.activate("status", furnace=id)
        site.store(*(replace(row, furnace=id) for row in rows))
    page.goto("/#/")
    expect(page.locator(".card .headline")).to_have_text(["CAUTION: RESTLESS"] * 40)
    expect(page.locator("#strip")).to_contain_text("Caution on 40 furnaces")
    assert page.evaluate("document.documentElement.scrollHeight") == 1080
