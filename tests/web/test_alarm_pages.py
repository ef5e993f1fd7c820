"""Handling alarms in the browser."""

import re

import pytest
from playwright.sync_api import expect

from tuyere.alarms.lifecycle import Shelf
from tuyere.storage.alarms import shelving
from web.helpers import MARKUP, alarm_path, export_csv, open_page


@pytest.fixture
def alarm_url(site):
    """The URL of an open alarm."""
    site.add_adaptive_furnace()
    site.store(site.measured_verdict(5, 40, 181.0, condition="hanging"), site.diagnosed_alarm(0))
    return f"/#/furnace/bf1{alarm_path(site, 0)}"


def test_markup_is_shown_as_text(site, alarm_url, page):
    site.register(name=MARKUP, tags={MARKUP: {"unit": "<marquee>t</marquee>"}})
    site.store_readings(MARKUP, {0: 7})
    site.store(site.feed(tags=[MARKUP]), site.diagnosed_alarm(0, tag=MARKUP), site.notice(MARKUP, 0))
    page.goto(alarm_url)
    page.get_by_label("Comment").fill(MARKUP)
    page.get_by_role("button", name="Add comment").click()
    for part in "#strip", "h1", "#banner", "#advice", "[aria-label=Evidence]", "[aria-label=Journal] table":
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(page.locator("img, marquee")).to_have_count(0)
    for address, part in ("/", ".card"), ("/alarms", "tbody"), ("/health", "tbody"), ("/furnace/bf1/report", ".sheet"):
        page.goto(f"/#{address}")
        expect(page.locator(part).first).to_contain_text(MARKUP)
        expect(page.locator("img, marquee")).to_have_count(0)


def test_a_comment_whose_answer_was_lost_is_not_doubled(alarm_url, page):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    def comment():
        page.get_by_label("Comment").fill("Rod 2 is stuck")
        page.get_by_role("button", name="Add comment").click()

    page.expected_errors.append("ERR_FAILED")
    page.route("**/comments", lose_the_answer, times=1)
    page.goto(alarm_url)
    comment()
    expect(page.get_by_role("alert").filter(has_text="not responding")).to_be_visible()
    page.reload()
    for count in 1, 2:  # the second time, the operator means to say it again
        comment()
        expect(page.get_by_label("Comment")).to_be_empty()
        expect(page.get_by_role("cell", name="Rod 2 is stuck")).to_have_count(count)


def test_the_keyboard_is_enough_and_updates_keep_focus_and_text(site, alarm_url, page, advance_to):
    def tab_to(control):
        for _ in range(40):
            page.keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                return
        pytest.fail("Tab does not reach it")

    page.goto(alarm_url)
    shelve = page.get_by_role("button", name="Shelve…")
    comment = page.get_by_label("Comment")
    expect(shelve).to_be_visible()
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Skip to content")).to_be_focused()
    page.keyboard.press("Enter")
    tab_to(shelve)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Reason")).to_be_focused()
    page.keyboard.press("Escape")
    expect(shelve).to_be_focused()

    tab_to(comment)
    page.keyboard.type("Half a")
    site.store(site.feed(10), site.measured_verdict(10, 1, 150.0), site.diagnosed_alarm(0, 10))
    advance_to(10)
    expect(page.locator(".alarm-summary")).to_contain_text("Ended, unacknowledged")
    page.keyboard.type(" thought")
    expect(comment).to_have_value("Half a thought")


def test_an_alarm_that_has_changed_is_not_acknowledged_unseen(site, alarm_url, page):
    def worsen(route):
        site.store(site.diagnosed_alarm(0, condition="slip"))
        site.clock = 5
        route.continue_()

    page.expected_errors.append("409")
    page.route("**/acknowledge", worsen)
    page.goto("/#/alarms")
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.get_by_role("dialog")).to_contain_text("it has since become slip")
    expect(page.locator("#strip")).to_contain_text(re.compile("Slip.*1 unacknowledged"))


def test_history_shelves_and_export(site, alarm_url, page):
    site.store(*(site.diagnosed_alarm(600 - 7200 * n, 660 - 7200 * n, "slip") for n in range(1, 31)))
    with site.database.begin() as connection:
        shelving.shelve(connection, Shelf("bf1", "hanging", site.at(0), site.at(1800), "operator", "=1+1"))
    page.goto("/#/alarms")
    history, shelves = (page.get_by_role("region", name=name) for name in ("Alarm history", "Shelves"))
    expect(history.locator("tbody tr")).to_have_count(25)
    assert len(export_csv(page, history)) == 1 + 31
    history.get_by_role("button", name="Older").click()
    expect(history.locator("tbody tr")).to_have_count(6)
    for end in "From", "To":
        page.get_by_label(end, exact=True).fill("2024-04-30")
        expect(page).to_have_url(re.compile(f"{end.lower()}=2024-04-30"))
    expect(history.locator("tbody tr")).to_have_count(12)

    assert "'=1+1" in export_csv(page, shelves)[1]
    shelves.get_by_role("button", name="Unshelve").click()
    expect(page.locator("#strip")).to_contain_text("13 unacknowledged")  # with the slips of the last day
    expect(shelves).to_have_count(0)
    page.goto("/#/furnace/bf1/report")
    expect(page.get_by_role("region", name="Comments, shelves")).to_contain_text(re.compile("Shelved.*Unshelved"))

    page.expected_errors.append("404")
    page.goto("/#/furnace/bf1/alarms/12")
    expect(page.locator(".page")).to_contain_text("This furnace has no alarm")


def test_each_role_is_offered_only_what_it_may_do(alarm_url, page_as, poll):
    pages = ["Furnaces", "Alarms", "Data health"]
    actions = ["Acknowledge", "Shelve…", "Verdict…"]
    for role, more_pages, offered in (
        ("admin", ["Audit trail", "Users"], actions),
        ("engineer", ["Audit trail"], actions),
        ("operator", [], actions),
        ("viewer", [], []),
    ):
        page = page_as(role)
        page.expected_errors.append("401")  # for a request that was on its way as the earlier session ended
        page.goto(alarm_url)
        poll()
        expect(page.locator(".who")).to_have_text(role)
        expect(page.locator("#top nav a")).to_have_text(pages + more_pages)
        expect(page.locator(".alarm-summary h2")).to_have_text("Hanging")
        expect(page.locator(".alarm-summary button")).to_have_text(offered)
        expect(page.get_by_label("Comment")).to_have_count(1 if offered else 0)
    page.goto("/#/users")
    expect(page.get_by_text("needs the role Admin")).to_be_visible()


def test_similar_alarms_show_their_comments_and_link_to_their_pages(site, alarm_url, page):
    site.store(site.diagnosed_alarm(-86_400, -85_800))
    open_page(page, alarm_path(site, -86_400))
    similar = page.get_by_role("region", name="Has this happened before?")
    expect(similar).to_contain_text("No earlier alarm")
    page.get_by_label("Comment").fill(MARKUP)
    page.get_by_role("button", name="Add comment").click()
    page.get_by_role("button", name="Verdict…").click()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".alarm-summary")).to_contain_text("Real: Hanging")

    page.goto(alarm_url)
    expect(similar.get_by_role("listitem")).to_have_text(
        "2024-04-30 20:00 · HangingNo. 1 · 10 min · clearedReal: Hanging"
        f"Similar signals: Pressure drop{MARKUP} – operator"
    )
    similar.get_by_role("link").click()
    expect(page.locator(".alarm-summary")).to_contain_text("2024-04-30 20:00:00")
