"""What is typed is kept for its user until it is saved, and Cancel never pretends."""

import pytest
from playwright.sync_api import expect

from web.helpers import alarm_path, follow, open_page, press, region


@pytest.fixture(autouse=True)
def alarms(site):
    site.add_adaptive_furnace()
    site.store(site.diagnosed_alarm(-7200, -7000), site.diagnosed_alarm(0))


def test_a_draft_is_kept_for_its_own_form_and_user(site, page_as, poll):
    page = page_as("admin")
    page.expected_errors.append("401")
    comment = page.locator(".page textarea")
    open_page(page, alarm_path(site, 0))
    comment.fill("Wind cut")
    press(page, "Shelve…")
    page.get_by_label("Reason").fill("Known")
    page.get_by_label("Ends after").select_option("120")
    page.reload()
    press(page, "中文")
    expect(comment).to_have_value("Wind cut")
    press(page, "English")
    press(page, "Shelve…")
    expect(page.get_by_label("Reason")).to_have_value("Known")
    expect(page.get_by_label("Ends after")).to_have_value("120")
    press(page, "Cancel")
    press(page, "Shelve…")
    expect(page.get_by_label("Reason")).to_have_value("")
    open_page(page, alarm_path(site, -7200))
    expect(page.locator(".alarm-summary")).to_contain_text("18:00:00")
    expect(comment).to_have_value("")

    follow(page, "Users")
    press(page, "Add user")
    page.get_by_label("User name").fill("night shift")
    page.get_by_label("New password").fill("a long secret phrase")
    stored = page.evaluate("JSON.stringify([sessionStorage, localStorage])")
    assert ("night shift" in stored, "secret" in stored) == (True, False)

    open_page(page, alarm_path(site, 0))
    for role, draft in ("operator", ""), ("admin", "Wind cut"):
        page_as(role)
        poll()
        expect(page.locator(".who")).to_have_text(role)
        expect(comment).to_have_value(draft)
    follow(page, "admin")
    press(page, "Sign out")
    expect(page.get_by_label("Password")).to_be_visible()
    assert "Wind cut" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_a_save_cannot_be_cancelled_and_its_outcome_is_always_shown(site, page):
    held = []
    page.route(lambda url: "/shelves/" in url or url.endswith("/comments"), lambda route: held.append(route))
    page.expected_errors.append("ERR_FAILED")
    dialog = page.get_by_role("dialog")
    open_page(page, alarm_path(site, 0))
    press(page, "Shelve…")
    page.get_by_label("Reason").fill("Known")
    press(dialog, "Shelve")
    dialog.get_by_role("button", name="Cancel").click(force=True)
    for _ in range(2):
        page.keyboard.press("Escape")
    expect(dialog).to_contain_text("cannot be cancelled")
    page.evaluate("location.hash = '/alarms'")
    expect(dialog).to_have_count(0)
    held.pop().abort()
    expect(dialog).to_contain_text("It may or may not have been saved.")
    press(dialog, "Close")

    page.go_back()
    page.get_by_label("Comment").fill("Wind cut")
    press(page, "Add comment")
    page.get_by_label("Theme").select_option("dark")
    expect(page.get_by_text("You typed this earlier")).to_be_visible()
    held.pop().continue_()
    expect(region(page, "Journal").locator("table")).to_contain_text("Wind cut")
    expect(page.get_by_label("Comment")).to_have_value("")
