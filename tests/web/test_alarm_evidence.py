"""An alarm's evidence is shown in the furnace's own units, and one alarm never hides another."""

import re
from dataclasses import replace

from playwright.sync_api import expect

from tuyere.messages.results import Clue, Diagnosis
from tuyere.plant.conditions import Condition
from web.helpers import alarm_path, count_tones, open_page, sample_colours, store_analysis

HANG = "pressure drop 236 kPa, 76 above usual"


def alarm(site, raised, condition, *clues, ended=None):
    return replace(site.alarm(raised, ended), diagnosis=Diagnosis(Condition(condition), list(clues)))


def hanging_alarm(site, raised, **more):
    return alarm(site, raised, "hanging", Clue("pressure_drop", 236, 160, "kPa"), **more)


def cold_hearth_alarm(site, raised):
    return alarm(site, raised, "cold_hearth", Clue("hot_metal_temperature", 1439, 1495, "°C", band=(1457, 1533)))


def open_alarm(page, site, raised):
    open_page(page, alarm_path(site, raised))


def test_every_page_shows_the_evidence_and_not_d2(site, page):
    site.add_adaptive_furnace()
    site.store(site.measured_verdict(5, 40, 236.0, condition="hanging"), hanging_alarm(site, 0))
    places = {
        "/": ".card .why",
        "/alarms": ".attention",
        "/furnace/bf1": "#banner",
        "/furnace/bf1/faults": ".alarm-list",
        "/furnace/bf1/report": "[aria-label=Alarms]",
        f"/furnace/bf1{alarm_path(site, 0)}": ".alarm-summary",
    }
    for path, part in places.items():
        page.goto(f"/#{path}")
        expect(page.locator(part)).to_contain_text(HANG)
        expect(page.locator(part)).not_to_contain_text("D²")
    expect(page.locator(".alarm-charts .readout").first).to_contain_text("Actual 236Expected at this wind 150")


def test_a_usual_value_that_is_adjusted_for_the_wind_says_so(site, page, advance_to):
    site.add_adaptive_furnace()
    clue = Clue("pressure_drop", 120, 91, "kPa", usual_at_full_wind=176)
    site.store(site.measured_verdict(5, 40, 120.0, condition="hanging"), alarm(site, 0, "hanging", clue))
    open_alarm(page, site, 0)
    expect(page.locator("#banner")).to_contain_text(
        "120 kPa, 29 above usual (usual 91 kPa at this wind; 176 at full wind)"
    )
    expect(page.get_by_role("region", name="Evidence").locator("td")).to_have_text(
        ["Pressure drop", "120", "91 at this wind; 176 at full wind", "+29", "kPa"]
    )
    site.store(alarm(site, 0, "hanging", Clue("pressure_drop", 220, 166, "kPa", usual_at_full_wind=150)))
    advance_to(3)
    expect(page.locator("#banner")).to_contain_text("usual 166 kPa at this wind and top pressure; 150 at full wind")


def test_a_hearth_alarm_shows_its_casts_and_a_slip_its_readings_without_d2(site, page):
    site.add_adaptive_furnace()
    store_analysis(site, -40_000, hot_metal_temperature=1496)
    store_analysis(site, -9000, hot_metal_temperature=1439)
    site.store_readings("blast_volume", {-700: 4300, -600: 3100})
    slip = alarm(site, -600, "slip", Clue("blast_volume", 3100, 4300, "Nm³/min"), ended=-300)
    site.store(
        slip, cold_hearth_alarm(site, -7200), replace(site.verdict(5, 40), statistic=1.0, condition="cold_hearth")
    )
    open_alarm(page, site, -7200)
    expect(page.locator("#banner")).to_contain_text("hot metal temperature 1,439 °C, 56 below target")
    expect(page.get_by_role("region", name="Evidence").locator("th")).to_contain_text(["Actual", "Target"])
    expect(page.get_by_role("region", name="Evidence").locator("td")).to_have_text(
        ["Hot metal temperature", "1,439", "1,495", "1,457 to 1,533", "−56", "°C"]
    )
    expect(page.locator(".alarm-charts .plot")).to_have_accessible_name(re.compile("lowest 1,439 °C, highest 1,496 °C"))
    expect(page.locator("main")).not_to_contain_text(re.compile("D²|Contributions"))
    open_alarm(page, site, -600)
    expect(page.locator(".alarm-charts .plot")).to_have_accessible_name(re.compile("Blast volume: lowest 3,100"))
    expect(page.locator("main")).not_to_contain_text(re.compile("D²|Contributions"))


def test_several_alarms_are_each_seen_heard_and_handled(site, page, advance_to):
    def shelve():
        page.get_by_role("button", name="Shelve…").click()
        page.get_by_label("Reason").fill("Known")
        page.get_by_role("button", name="Shelve", exact=True).click()

    tones = count_tones(page)
    headlines = page.locator(".banner h2")
    site.add_adaptive_furnace()
    site.store(site.measured_verdict(5, 40, 236.0, condition="hanging"), hanging_alarm(site, -60))
    open_alarm(page, site, -60)
    shelve()
    expect(headlines).to_have_text(["ALARM: HANGING · SHELVED"])
    page.get_by_role("button", name="Sound off").click()
    test_tones = tones()  # it sounds once on being turned on

    site.store(cold_hearth_alarm(site, -120), alarm(site, 0, "water_leak"))
    advance_to(3)
    expect(headlines).to_have_text(["ALARM: WATER LEAK", "ALARM: COLD HEARTH", "ALARM: HANGING · SHELVED"])
    expect(page.locator("#banner")).to_have_attribute("data-tone", "amber")
    expect(page.locator("#strip")).to_contain_text(re.compile("Water leak.*also Cold hearth, Hanging2 unacknowledged"))
    page.wait_for_function("test_tones => window.tones > test_tones", arg=test_tones)

    page.get_by_role("region", name="ALARM: COLD HEARTH").get_by_role("link").click()
    expect(page.locator(".alarm-summary h2")).to_have_text("Cold hearth")
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator(".banner .tools > span")).to_have_text(["Unacknowledged", "Acknowledged"])

    page.goto("/#/")
    expect(page.locator(".card a[data-tone] strong:first-of-type")).to_have_text(
        ["ALARM: WATER LEAK", "ALARM: COLD HEARTH", "ALARM: HANGING · SHELVED"]
    )
    open_page(page, "/faults?span=600")
    expect(page.locator(".lane")).to_have_text(["◆ Cold hearth", "▲ Hanging", "◆ Water leak"])


def test_time_not_judged_within_an_alarm_is_hatched_at_every_zoom(site, page):
    judged = [site.measured_verdict(time, 40, 236.0) for time in range(-3590, -1800, 10)]
    # With one verdict in three judged, every step of a long span has the state of an alarm.
    partly_judged = [
        site.verdict(time, state="stale", alarm=True) if time % 30 else site.measured_verdict(time, 40, 236.0)
        for time in range(-1800, -900, 10)
    ]
    unjudged = [site.verdict(time, state="stale", alarm=True) for time in range(-900, 0, 10)]
    site.add_adaptive_furnace(*judged, *partly_judged, *unjudged)
    site.store(hanging_alarm(site, -3590, ended=0))
    for span in 3600, 28_800:
        open_page(page, f"/faults?start={site.iso(-span)}&end={site.iso(0)}")
        for chart in page.locator(".statistic .plot"), page.locator(".expected .plot"):
            plain, partly, wholly = (sample_colours(chart, 1 - before / span) for before in (2600, 1350, 450))
            assert len(plain) == 1 < min(len(partly), len(wholly))
            assert set(plain) & set(partly) & set(wholly)


def test_a_sensor_notice_says_when_the_sensor_failed(site, page):
    site.add_adaptive_furnace()
    site.store(replace(site.notice("blast_volume", 0), since=site.at(-900)))
    open_page(page, "/report")
    expect(page.locator("#advice")).to_contain_text("Blast volume (frozen since 19:45)")
    expect(page.get_by_role("region", name="Sensors to check")).to_contain_text("Frozen19:45")
    page.goto("/#/health")
    expect(page.get_by_role("region", name="Sensors to check")).to_contain_text("19:45:00")


def test_the_chart_of_a_hearth_alarm_is_wide_enough_on_a_phone(site, page):
    site.add_adaptive_furnace()
    store_analysis(site, -9000, hot_metal_temperature=1439)
    site.store(cold_hearth_alarm(site, -7200), replace(site.verdict(5, 40), condition="cold_hearth"))
    page.set_viewport_size({"width": 390, "height": 844})
    open_alarm(page, site, -7200)
    expect(page.locator(".alarm-charts .plot")).to_have_accessible_name(re.compile("lowest 1,439"))
    assert page.locator(".alarm-charts .plot").bounding_box()["width"] > 300
    assert page.evaluate("document.documentElement.scrollWidth") == 390
