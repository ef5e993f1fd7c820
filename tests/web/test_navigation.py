"""The menus, which are built from the list in pages.js, and the constants that the page gets from the server."""

from playwright.sync_api import expect

from tuyere.api import page_constants
from web.helpers import alarm_path, follow, open_page, press


def test_tabs_mark_the_current_page_and_the_furnace_menu_keeps_it(site, page_as):
    site.add_adaptive_furnace()
    site.register("bf2", "No. 2")
    site.store(site.diagnosed_alarm(0))
    page = page_as("engineer")
    for path, tab, other_path in [
        ("/faults", "Faults", "/faults"),
        ("/models/train", "Models", "/models"),
        (alarm_path(site, 0), "Furnace alarms", ""),
    ]:
        open_page(page, path)
        expect(page.locator("nav [aria-current]")).to_have_text(["Furnaces", tab])
        page.get_by_label("Go to furnace").select_option("bf2")
        expect(page).to_have_url(f"/#/furnace/bf2{other_path}")
    page.goto("/#/nowhere")
    expect(page.locator("h1")).to_have_text("No such page")


def test_a_period_stays_to_the_second_between_tabs_and_furnaces(site, page):
    site.add_normal_furnace()
    site.register(zone="Europe/Berlin")
    site.register("bf2", "No. 2")
    # It begins at the second 02:30:15 of a night in which the clocks went back.
    period = "start=2023-10-29T01:30:15Z&end=2023-10-29T09:00:"
    open_page(page, f"/parameters?{period}45Z&tag=blast_volume")
    press(page, "Period…")
    expect(page.get_by_label("From")).to_have_value("2023-10-29T02:30:15")
    page.get_by_label("To", exact=True).fill("2023-10-29T10:00:50")
    press(page, "Show")
    for tab in "Faults", "History", "Hearth", "Parameters":
        follow(page, tab)
        expect(page).to_have_url(f"/#/furnace/bf1/{tab.lower()}?{period}50Z")
    page.get_by_label("Go to furnace").select_option("bf2")
    expect(page).to_have_url(f"/#/furnace/bf2/parameters?{period}50Z")
    follow(page, "KPI")
    expect(page).to_have_url("/#/furnace/bf2")


def test_the_page_follows_a_change_of_a_server_constant(site, page, monkeypatch):
    monkeypatch.setitem(page_constants.CONSTANTS, "MAX_SHELF_S", 3 * 3600)
    site.add_adaptive_furnace()
    site.store(site.diagnosed_alarm(0))
    open_page(page, alarm_path(site, 0))
    page.get_by_role("button", name="Shelve…").click()
    expect(page.locator("dialog option")).to_have_text(["15 min", "30 min", "1 h", "2 h", "3 h"])
