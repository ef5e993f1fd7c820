"""The logbook's pages, and its marks on the charts."""

import re

import pytest
from playwright.sync_api import expect

from hearth_hours import hearth_hour
from tuyere.logbook.entries import Content, EntryKind
from tuyere.messages.schemas import Record
from tuyere.plant.conditions import Condition
from tuyere.storage import furnaces
from tuyere.storage.logbook.changes import LogbookEditor
from web.helpers import MARKUP, export_csv, follow, open_page, press, region, wait_until_loaded


@pytest.fixture(autouse=True)
def furnace(site):
    site.add_normal_furnace()


def edit(site, by, change):
    with site.database.begin() as connection:
        return change(LogbookEditor(connection, furnaces.find(connection, "bf1"), by, site.at(site.clock)))


def enter(site, id, kind, start, end=None, **more):
    content = Content(EntryKind(kind), site.at(start), None if end is None else site.at(end), **more)
    edit(site, "lee", lambda editor: editor.enter(id, content))


def fill(page, fields):
    for label, text in fields.items():
        page.get_by_role("dialog").get_by_label(label).fill(text)


def save(page, action="Save"):
    press(page.get_by_role("dialog"), action)
    expect(page.get_by_role("dialog")).to_have_count(0)


def rows(page, name="Logbook"):
    return region(page, name).locator("tbody tr")


def test_an_operator_enters_each_kind_and_loses_nothing_on_the_way(site, page):
    page.expected_errors += ["422", "ERR_FAILED"]
    site.store(Record(type="log", furnace="bf1", time=site.at(-9000), event="on_blast", text="From the plant"))
    open_page(page, "/logbook")

    press(page, "Lab analysis…")
    fill(page, {"Sampled at": "2024-05-01T19:30", "Hot metal silicon": "42", "Hot metal temperature": "1495"})
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("Hot metal silicon: 42 is outside 0.001 to 6 %")
    fill(page, {"Hot metal silicon": "0,42"})
    page.route("**/logbook", lambda route: (route.fetch(), route.abort()), times=1)  # the answer is lost
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("It may or may not have been saved.")
    page.reload()
    press(page, "Lab analysis…")
    expect(page.get_by_label("Hot metal silicon")).to_have_value("0,42")
    save(page)

    press(page, "Note…")
    fill(page, {"What happened": f"=1+1 {MARKUP}"})
    save(page)
    press(page, "Missed fault…")
    fill(page, {"Began at": "2024-05-01T18:00", "Ended at": "2024-05-01T18:40"})
    page.get_by_label("What was it?").select_option("Slip")
    save(page)
    press(page, "Stoppage…")
    fill(page, {"Blast off at": "2024-05-01T19:45", "Cause": "Tuyere change"})
    save(page)
    expect(page.locator(".warning")).to_contain_text("The stoppage from 19:45 has no end yet.")
    press(page, "Add the end…")
    save(page)
    expect(page.locator(".warning")).to_have_count(0)

    expect(rows(page)).to_contain_text(
        [
            f"Note=1+1 {MARKUP}operator",
            "Stoppage15 minTuyere changeoperatorCorrected",
            "Lab analysisHot metal temperature 1,495 °C · Hot metal silicon 0.42 %operator",
            "Missed faultSlip · 40 min",
            "Plant's logBlast onFrom the plant",
        ]
    )
    header, note, _, analysis, *others = export_csv(page)
    assert (note[header.index("Text")], analysis[header.index("Hot metal silicon, %")]) == (f"'=1+1 {MARKUP}", "0.42")
    assert len(others) == 2
    page.get_by_label("Text contains").fill("tuyere")
    page.keyboard.press("Enter")
    expect(rows(page)).to_contain_text(["Stoppage"])
    expect(rows(page)).to_have_count(1)


def test_a_correction_meets_anothers_and_every_version_stays(site, page_as):
    enter(site, "a", "analysis", -1815, values={"hot_metal_si": 4.2})
    page = page_as("engineer")
    page.expected_errors.append("409")
    open_page(page, "/logbook")
    follow(page, "Lab analysis")
    press(page, "Correct…")
    fill(page, {"Hot metal silicon": "0.42", "Reason for the change": "Misplaced point"})
    other = Content(EntryKind.ANALYSIS, site.at(-1815), values={"hot_metal_si": 0.24})
    edit(site, "kim", lambda editor: editor.correct("a", 1, other))
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("kim has changed this entry meanwhile.*0.24 %"))
    save(page)
    expect(region(page, "Entry")).to_contain_text("0.42 %")
    press(page, "Withdraw…")
    save(page, "Withdraw")
    expect(rows(page, "Versions")).to_contain_text(
        [
            "engineerWithdrawn",
            "engineerCorrected2024-05-01 19:29:45Hot metal silicon 0.42 %Misplaced point",
            "kimCorrected",
            "leeEntered",
        ]
    )
    follow(page, "Logbook")
    expect(region(page, "Logbook")).to_contain_text("Nothing is recorded.")
    page.get_by_label("Withdrawn entries too").check()
    expect(rows(page)).to_contain_text(["Withdrawn"])
    follow(page, "Audit trail")
    expect(page.locator("tbody tr").first).to_contain_text("engineerEntry withdrawnbf1 analysis 2024-05-01 19:29")


def test_a_stoppage_with_no_end_is_named_on_every_page_though_the_monitor_has_overruled_it(site, page, advance_to):
    enter(site, "s", "stoppage", -600)
    open_page(page)
    advance_to(10, site.feed(10), site.verdict(10))
    expect(page.locator("#advice")).to_contain_text("The stoppage from 19:50 has no end yet. If the blast is on again")
    follow(page.locator("#advice"), "Logbook")
    press(page, "Add the end…")
    save(page)
    follow(page, "KPI")
    expect(page.locator("#advice")).to_be_empty()


def test_a_viewer_opens_entries_from_each_chart_and_can_change_nothing(site, page_as):
    site.add_hearth(hearth_hour(site.at(0)))
    enter(site, "s", "stoppage", -3000, -2400, text="Tuyere change")
    enter(site, "f", "missed_fault", -2000, -1500, condition=Condition.SLIP)
    enter(site, "n", "note", -900, text=MARKUP)
    for second in -601, -602:
        enter(site, f"a{second}", "analysis", second, values={"hot_metal_si": 0.4})
    page = page_as("viewer")
    marks = page.locator(".lane.logbook a")
    for path, mark in ("history", 0), ("parameters", 1), ("faults", 2), ("hearth", 0):
        open_page(page, f"/{path}")
        expect(marks).to_contain_text(["Stoppage · Tuyere change", "Missed fault · Slip", MARKUP, "Lab analysis × 2"])
        expect(page.locator(".chart:has(.entry-mark)").first.locator(".entry-mark")).to_have_count(3)
        marks.nth(mark).press("Enter")
        expect(region(page, "Entry").get_by_role("heading")).to_have_text(["Stoppage", "Missed fault", "Note"][mark])
        expect(region(page, "Entry").get_by_role("button")).to_have_count(0)
    follow(page, "Trends at that time")
    marks.last.click()
    wait_until_loaded(page)
    expect(rows(page)).to_contain_text(["Lab analysis"] * 2)
    expect(rows(page)).to_have_count(2)
    expect(region(page, "New entry")).to_have_count(0)
