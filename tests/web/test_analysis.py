"""The Analysis page's jobs, in a browser."""

import re

import pytest
from playwright.sync_api import expect

from analysed_history import store_history
from web.helpers import MARKUP, export_csv, follow, open_page, press, region, wait_until_loaded


def row_of(page, text):
    return region(page, "Results").get_by_role("row").filter(has_text=text)


def exported(page):
    wait_until_loaded(page)
    header, *rows = export_csv(page)
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_finding_what_the_furnace_ran_at_when_it_was_good_and_what_leads_the_silicon(site, page_as):
    hours = store_history(site)
    page = page_as("engineer")
    open_page(page, "/analysis")
    results = region(page, "Results")
    press(page, "GOOD")
    good = hours[hours["index"] > 50]
    expect(results).to_contain_text(f"Selected: {len(good)} h")
    expect(results).to_contain_text("9 h of stoppages")
    expect(results).to_contain_text("Each value is the mean of a step of 1 h.")
    expect(row_of(page, "Blast volume")).to_contain_text(f"{good['blast_volume'].median():,.0f}")
    expect(row_of(page, "Blast volume")).to_contain_text("Beyond chance *")
    expect(row_of(page, "Top pressure")).to_contain_text("Could be chance")
    silicon = exported(page)[0]
    assert float(silicon["Median"]) == pytest.approx(good["hot_metal_si"].median())
    assert (silicon["Hours"], silicon["Step (s)"]) == (str(good["hot_metal_si"].count()), "3600")
    assert silicon["Conditions"] == "Grade GOOD; On blast only"

    press(page, "Clear the conditions")
    press(page, "Lags")
    expect(results).to_contain_text("12 h of stoppages, with the low wind around them")
    expect(row_of(page, "Coal injection")).to_contain_text("Coal injection leads by 4 h. They move the same way.")
    assert len(exported(page)) == 3 * 49
    follow(results, "Coal injection")
    expect(page.get_by_label("X taken")).to_have_value("4")
    press(page, "Add a range…")
    page.get_by_role("dialog").get_by_label("Tag").select_option("coal_injection")
    page.get_by_role("dialog").get_by_label("Lowest").fill("41")
    press(page, "Show")
    expect(page.get_by_role("button", name="Coal injection ≥ 41 t/h", exact=True)).to_be_visible()
    pairs = exported(page)
    coal = [float(pair["Coal injection, t/h"]) for pair in pairs]
    assert [pair["Selected"] == "1" for pair in pairs] == [value >= 41 for value in coal]
    results.get_by_role("img").press("End")
    expect(results).to_contain_text(f"Coal injection {max(coal)} t/h")

    press(page, "By shift or day")
    page.get_by_label("Rows").select_option("shift_of_day")
    press(region(page, "Conditions"), "22:00")
    page.get_by_role("checkbox", name="Status index").click()
    expect(results.get_by_role("row")).to_have_text([re.compile("Status index"), re.compile("^22:00")])
    assert [row["Tag"] for row in exported(page)][-1] == "index"


@pytest.mark.embedded
def test_saving_sharing_changing_and_deleting_a_view_with_each_role(site, page_as):
    site.add_normal_furnace()
    page = page_as("operator")
    open_page(page, "/analysis?grade=NORMAL&tag=blast_volume&theme=dark")
    menu = page.get_by_role("combobox", name="Saved views")
    dialog = page.get_by_role("dialog")
    press(page, "Save view…")
    dialog.get_by_label("Name").fill(MARKUP)
    dialog.get_by_label("Share with everybody").check()
    press(dialog, "Save")
    expect(menu).to_have_value("1")
    press(page, "GOOD")
    press(page, "Back to the saved view")
    press(page, "POOR")
    press(page, "Change…")
    press(dialog, "Save")
    expect(page.get_by_role("button", name="Back to the saved view")).to_be_hidden()

    def open_shared_view():
        page.goto("about:blank")
        open_page(page, "/analysis?tag=gone")  # it has no charts to draw
        menu.select_option(label=f"{MARKUP} (shared by operator)")
        expect(page).to_have_url(re.compile(r"\?grade=NORMAL&grade=POOR&span=28800&tag=blast_volume&view=1$"))
        wait_until_loaded(page)
        return page.locator(".span-bar").get_by_role("button", name=re.compile("Save|Change|Delete")).all_inner_texts()

    assert page.request.post("/api/v1/sign-in", data={"token": site.token("read")}).ok
    assert open_shared_view() == []
    page_as("viewer")
    assert open_shared_view() == ["Save view…"]
    press(page, "Save view…")
    expect(dialog.get_by_role("checkbox")).to_have_count(0)
    dialog.get_by_label("Name").fill("My copy")
    press(dialog, "Save")
    expect(menu).to_have_value("2")

    page_as("admin")
    assert open_shared_view() == ["Change…", "Delete…", "Save view…"]
    press(page, "Delete…")
    press(dialog, "Delete")
    expect(menu).to_be_hidden()

    # An address that no longer fits says why, and can be mended.
    page.expected_errors.append("404")
    open_page(page, "/analysis?tag=blast_volume&tag=gone&range=lost:1:2&show=lags")
    results = region(page, "Results")
    expect(results).to_contain_text("This furnace has no such tag: gone")
    expect(results).to_contain_text("Select at least two tags.")
    press(page, "Levels")
    expect(results).to_contain_text("has no tag 'lost'")
    press(page, "Remove lost 1 to 2")
    expect(row_of(page, "Blast volume")).to_contain_text("4,321")
