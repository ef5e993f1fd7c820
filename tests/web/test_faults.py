import re
from dataclasses import replace

from playwright.sync_api import expect

from tuyere.plant.states import State
from web.helpers import MARKUP, alarm_path, drag, export_csv, open_page, wait_until_loaded

EVIDENCE = "pressure drop 182 kPa, 32 above usual; rod travel in 10 min 0.10 ft, 1.15 below usual"


def test_a_hang_is_shown_in_d2_in_its_signals_and_in_their_sums(site, page):
    earlier = [
        site.verdict(-3000, state="off_blast"),
        site.measured_verdict(-720, 20, 160.0),
        site.measured_verdict(-600, 90, 199.0),
    ]
    site.add_adaptive_furnace(
        *earlier, training_steps=8640, held_out_over_limit=0.0712, gru_gain=-0.02, upset_share=0.3, fit_to_use=0
    )
    site.store(site.diagnosed_alarm(-720, -590))
    open_page(page, "/faults?span=3600")
    statistic = page.locator(".statistic .plot")
    expected = page.locator(".expected .readout")
    sums = page.locator(".accumulated li")
    expect(statistic).to_have_accessible_name("D² peaked at 90 against a limit of 5, at 19:50:00")
    expect(expected).to_have_text("Pressure dropkPaActual 199Expected at this wind 150Difference +49")
    expect(page.locator(".samples")).to_contain_text("Deviation in multiples of normal variation")
    expect(page.locator(".samples .readout-row")).to_have_text(["Pressure drop 90.0", "Top temperature spread 0.5"])
    expect(sums).to_have_text(["Pressure drop111", "Top temperature spread1.5"])
    expect(page.locator(".alarm-list td")).to_have_text([f"Hanging{EVIDENCE}", "19:48", "2 min"])
    expect(page.locator(".model")).to_contain_text(
        re.compile(r"adaptive.*8,640 steps.*30% of the time.*7\.1% was over the limit.*2% larger.*NOT fit to use")
    )
    peak = ["2024-05-01T19:50:00+08:00", "Contributions by sample", "Pressure drop", "90", "", "", "199", "150", "kPa"]
    assert [*peak, "10"] in export_csv(page)

    statistic.press("Home")
    expect(page.locator(".statistic .readout")).to_have_text("19:10:00Off blast")
    expect(expected).to_contain_text("Actual –")
    statistic.press("ArrowRight")
    expect(expected).to_contain_text("Actual 160Expected at this wind 150Difference +10")
    expect(page.locator(".samples .readout-row").first).to_have_text("Pressure drop 20.0")
    statistic.hover()
    expect(page.locator(".statistic .readout")).to_contain_text("Not monitored")

    drag(page, statistic, 0.7, 0.815)
    expect(sums).to_have_text(["Pressure drop20", "Top temperature spread0.5"])
    page.locator(".lane a").click()
    expect(page).to_have_url(re.compile(f"{alarm_path(site, -720)}$"))


def test_a_published_method_a_refusal_and_no_monitor(site, page, advance_to):
    site.register()
    open_page(page, "/faults")
    expect(page.locator(".page h2")).to_have_text("No fault monitor")

    site.activate("monitor")
    site.store(site.feed(), site.verdict(0, 40, contributions={MARKUP: 9}), site.alarm(0, contributions={MARKUP: 9}))
    advance_to(2)
    expect(page.locator(".accumulated li")).to_have_text(f"{MARKUP}9")
    expect(page.locator(".samples")).to_contain_text("Residual in standard deviations")
    expect(page.locator(".samples .readout-row")).to_have_text(f"{MARKUP} 9.0")
    expect(page.locator(".alarm-list td")).to_have_text([f"Alarm{MARKUP}", "20:00", re.compile("Ongoing")])
    expect(page.locator(".page img")).to_have_count(0)

    advance_to(600)
    expect(page.locator(".alarm-list td").last).to_have_text("End unknown")

    page.expected_errors.append("422")
    page.route("**/accumulated?*", lambda route: route.fulfill(status=422, json={"detail": "too long; shorten it"}))
    page.get_by_role("button", name="30 d").click()
    wait_until_loaded(page)
    expect(page.locator(".accumulated")).to_contain_text("Not shown: too long; shorten it")
    expect(page.locator(".statistic .readout")).to_contain_text("D² 40")


def test_alarms_say_how_they_ended_and_lead_to_their_evidence(site, page):
    site.add_adaptive_furnace()
    site.store(
        site.diagnosed_alarm(-900, -600, "hot_hearth", tag="blast_volume", ended_by=State.ALARM),
        site.diagnosed_alarm(-600, -60, ended_by=State.INCOMPLETE),
        replace(site.measured_verdict(10, 2, 149.0, bad_tags=["pressure_drop"]), state=State.INCOMPLETE),
    )
    open_page(page, "/faults")
    expect(page.locator("#banner")).to_contain_text("for Pressure drop. The other tags are still monitored")
    expect(page.locator(".alarm-list tbody tr")).to_have_text(
        [
            f"Hanging{EVIDENCE}19:509 minmonitoring stopped: incomplete",
            re.compile("^Hot hearth.*19:455 minreplaced by another alarm$"),
        ]
    )
    page.locator(".alarm-list").get_by_role("link", name="Hot hearth").click()
    expect(page.get_by_role("region", name="What to check")).to_contain_text("coke and coal rates")
    expect(page.get_by_role("region", name="Evidence").locator("td")).to_have_text(
        ["Blast volume", "182", "150", "+32", "kPa", "Rod travel in 10 min", "0.10", "1.25", "−1.15", "ft"]
    )
