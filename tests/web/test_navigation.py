"""The menus, which are built from the list in pages.js, and the constants that the page gets from the server."""

from playwright.sync_api import expect

from tuyere.api import page_constants
from web.helpers import alarm_path, open_page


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


def test_the_page_follows_a_change_of_a_server_constant(site, page, monkeypatch):
    monkeypatch.setitem(page_constants.CONSTANTS, "MAX_SHELF_S", 3 * 3600)
    site.add_adaptive_furnace()
    site.store(site.diagnosed_alarm(0))
    open_page(page, alarm_path(site, 0))
    page.get_by_role("button", name="Shelve…").click()
    expect(page.locator("dialog option")).to_have_text(["15 min", "30 min", "1 h", "2 h", "3 h"])
