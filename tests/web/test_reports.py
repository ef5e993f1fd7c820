"""The Reports tab: a morning meeting, and a shift's handover."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from report_data import DAY, HOUR, Works
from tuyere.messages.schemas import Record
from web.helpers import MARKUP, alarm_path, export_csv, follow, open_page, press, region, wait_until_loaded

TARGETS = """
    [targets]
    iron_per_day = 7000
    index = 0
    [tags.fuel_rate]
    target = 520
"""


def cells(page, section, name):
    return region(page, section).get_by_role("row").filter(has_text=name).get_by_role("cell")


@pytest.fixture
def three_days(site):
    """The second day is bad: its night shift makes little iron, on cooler blast."""
    works = Works(site)
    works.configure(TARGETS)
    site.activate("status")
    is_bad = (np.arange(72) >= 40) & (np.arange(72) < 48)
    works.send(
        production=np.where(is_bad, 150, 300),
        coke_consumption=[100] * 72,
        coal_injection=[50] * 60 + [None] * 12,
        blast_temperature=np.where(is_bad, 1050, 1200) + np.tile([-2, 2], 36),
    )
    works.grade([10] * 24 + [-20] * 24 + [40] * 24)


def test_a_morning_meeting_about_the_worst_day(site, three_days, page):
    open_page(page, "/report")
    press(page, "Day")
    press(page, "Best and worst")
    expect(region(page, "Worst").get_by_role("cell")).to_have_text(["2024-05-02", "−20.0✗ Missed", "With the best"])
    follow(page, "2024-05-02")

    expect(page.locator(".sheet h2")).to_have_text("Daily report · bf1")
    shifts = "500.0✓ Met", "500.0✓ Met", "1,000.0✗ Missed"
    expect(cells(page, "Against targets", "Fuel rate")).to_have_text(
        ["Fuel rate, kg/t", "≤ 520.0", "600.0✗ Missed", *shifts, "(50%) 500.0? Too little data"]
    )
    expect(cells(page, "Against targets", "Silicon's deviation").nth(2)).to_have_text("No data")
    expect(region(page, "Against targets")).to_contain_text("Iron is the plant's own figure of production")
    expect(cells(page, "Set-point changes", "Blast temperature").first).to_have_text("17:00")
    expect(region(page, "What differed").get_by_role("link").nth(1)).to_contain_text("Production")
    expect(cells(page, "What it cost the index", "Total").last).to_have_text("−60.0")
    rows = export_csv(page)
    assert ["Fuel rate, kg/t", "520", "600", "1", "Missed"] in [row[:5] for row in rows]
    assert ["Pressure drop", "-60"] in rows

    tabs = page.get_by_role("navigation", name="This furnace")
    day = re.compile("start=2024-05-02T12:00:00Z&end=2024-05-03T12:00:00Z")
    expect(tabs.get_by_role("link", name="Parameters")).to_have_attribute("href", day)
    follow(tabs, "Parameters")
    expect(tabs.get_by_role("link", name="Reports")).to_have_attribute("href", re.compile("at=2024-05-03T11:59:59Z"))
    page.go_back()

    page.get_by_label("Compare with").fill("")
    expect(cells(page, "What it cost the index", "Total").last).to_have_text("−30.0")
    follow(page, "Compare in History")
    expect(page.get_by_label("Compare with").locator("option:checked")).to_have_text("A day earlier")
    expect(cells(page, "What differed", "Blast temperature").nth(3)).to_have_text("−50")

    page.get_by_label("Compare with").select_option("Choose…")
    page.get_by_label("From").fill("2024-05-03T00:00")
    page.get_by_label("To, for another length").fill("2024-05-03T06:00")
    press(page, "Show")
    expect(region(page, "What it cost the index")).to_contain_text("−20.0 over 24 graded hours, against 40.0 over 6.")
    assert ["Total", "-60"] in export_csv(page)


def test_every_role_can_read_a_week_on_a_phone(site, three_days, page_as, poll):
    for role in "viewer", "operator", "engineer", "admin":
        page = page_as(role)
        page.expected_errors.append("401")  # for a request that was on its way as the earlier session ended
        page.set_viewport_size({"width": 390, "height": 844})
        page.goto(f"/#/furnace/bf1/report?period=week&at={site.iso(0)}")
        poll()
        expect(page.locator(".sheet > footer")).to_contain_text(f"for {role}")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.locator(".sheet > header")).to_contain_text("This period is not over")
    follow(region(page, "Day by day"), "2024-05-02")
    expect(page.locator(".sheet .period")).to_contain_text("2024-05-02 00:00 to 2024-05-03 00:00")
    page.goto(f"/#/furnace/bf1/report?period=constructor&at=soon&against={DAY}&by=x&from=y&view=ranking")
    expect(page.locator(".sheet h2")).to_contain_text("Best and worst · Status index")


def test_a_handover_loses_nothing(site, page, advance_to):
    site.add_normal_furnace()  # at 20:00, in the shift that ends at 22:00
    site.register(name=f'"{MARKUP}\\')
    site.store(site.diagnosed_alarm(-11 * HOUR, -7 * HOUR - 60), site.diagnosed_alarm(-5 * HOUR, -HOUR - 60))
    site.store(*(Record(type="log", furnace="bf1", time=site.at(-n), text=f"Line {n}") for n in range(1, 251)))
    open_page(page, "/report")
    expect(region(page, "Logbook").locator("tbody tr")).to_have_count(250)
    expect(region(page, "Alarms").locator("tbody tr")).to_have_text(re.compile("^15:0018:59.*3 h 59 min"))

    # This is about the alarm of the shift before, and the page has not been told of it.
    csrf = {"X-CSRF-Token": page.request.get("/api/v1/session").json()["csrf"]}
    comments = f"/api/v1/furnaces/bf1{alarm_path(site, -11 * HOUR)}/comments"
    assert page.request.post(comments, data={"text": "=Wet coke"}, headers=csrf).ok
    assert ["2024-05-01 09:00 Hanging", "Commented", "operator", "'=Wet coke"] in [row[1:] for row in export_csv(page)]
    assert page.request.post(comments, data={"text": "Screens changed"}, headers=csrf).ok
    page.evaluate("() => { window.print = () => (window.printed = document.body.textContent); }")
    press(page, "Print")
    page.wait_for_function("() => window.printed")
    assert "Screens changed" in page.evaluate("window.printed")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True))) > 2
    running_head = """() => {
      const probe = document.body.appendChild(document.createElement("p"));
      probe.style.content = "var(--running-head)";
      return JSON.parse(getComputedStyle(probe).content);
    }"""
    assert page.evaluate(running_head).startswith(f'"{MARKUP}\\ · SIMULATED · 2024-05-01 14:00 to 2024-05-01 22:00')

    advance_to(2 * HOUR + 60)
    expect(page).to_have_url(re.compile(r"\?at=2024-05-01T06:00:00Z$"))
    wait_until_loaded(page)
    expect(page.locator(".sheet .period")).to_contain_text("14:00 to 2024-05-01 22:00")
    press(page, "Latest")
    expect(page.locator(".sheet .period")).to_contain_text("22:00 to 2024-05-02 06:00")


def test_a_wall_display_follows_the_change_of_shift(site, visitor, advance_to):
    site.add_normal_furnace()
    visitor.goto(f"/#/sign-in?token={site.token('read')}&next=/furnace/bf1/report")
    expect(visitor.locator(".sheet .period")).to_contain_text("14:00 to 2024-05-01 22:00")
    advance_to(2 * HOUR + 60)
    expect(visitor.locator(".sheet .period")).to_contain_text("22:00 to 2024-05-02 06:00")
