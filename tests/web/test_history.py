import re

from playwright.sync_api import expect

from web.helpers import export_csv, open_page, wait_until_loaded

HOUR = 3600
DAY = 86400


def figure(page, name):
    return page.locator(".figures tr").filter(has_text=name).locator("td.number")


def test_forecasts_are_shown_with_outcomes_and_two_periods_are_compared(site, page):
    site.add_normal_furnace()
    site.store(site.hour(-HOUR, 2.5, first_index=7.5, revised_at=site.at(-600)), site.hour(-DAY, -60))
    site.store(site.forecast(-2 * HOUR, 10, latest=0, trailing_mean=6, outcome=12.5))
    site.store_readings("blast_volume", {-DAY: 4000})
    open_page(page, "/history")
    chart = page.locator(".index .plot")
    readout = page.locator(".index .readout")
    expect(page.locator(".period")).to_have_text("Up to now 2024-05-01 08:00 to 20:00")
    expect(chart).to_have_accessible_name("Status index: lowest 2.5, highest 12.5, last 12.5")
    expect(readout).to_have_text("Last, at 20:00Actual 12.5Forecast 10.090% band −10.0 to 30.0")
    expect(page.locator(".record")).to_contain_text(
        "error 2.5 points, against 12.5 for “no change” and 6.5 for the recent mean; 100% within"
    )
    expect(page.locator(".model")).to_contain_text(re.compile("30 points, against 25.*35 for the recent mean.*88%"))
    chart.press("Home")
    expect(readout).to_have_text("19:00Actual 2.5First issued 7.5")

    page.get_by_label("Compare with").select_option("A day earlier")
    page.reload()
    expect(figure(page, "Status index")).to_have_text(["(16%) 7.5", "(8%) −60.0", "+67.5"])
    expect(figure(page, "Hours graded POOR")).to_have_text(["0", "1", "−1"])
    expect(figure(page, "Hours not monitored")).to_have_text(["11.0", "12.0", "−1.0"])
    expect(figure(page, "Hours without a caution level")).to_have_text(["1.0", "0.0", "+1.0"])
    expect(figure(page, "Blast volume")).to_have_text(["(<1%) 4,321", "(<1%) 4,000", "+321"])
    expect(readout).to_contain_text("2024-04-30 20:00 −60.0")
    rows = export_csv(page)
    assert rows[2][:5] == ["2024-05-01T20:00:00+08:00", "Status index", "points", "Graded", "12.5"]
    assert rows[2][8:] == ["10", "-10", "30", "2024-04-30T20:00:00+08:00", "-60", "3600"]
    assert ["Status index", "7.5", "-60"] in rows
    assert ["Coverage: Status index", "16%", "8%"] in rows

    page.get_by_label("Compare with").select_option("Choose…")
    page.get_by_label("From").fill("2024-05-01T07:00")
    page.get_by_label("From").press("Enter")
    expect(page).to_have_url(re.compile(r"\?earlier=3600$"))
    expect(readout).to_contain_text("19:00 2.5")

    menu = page.get_by_label("Compare with")
    for choice in "The period before", "Nothing":
        menu.select_option(choice)
        wait_until_loaded(page)
        expect(menu.locator("option:checked")).to_have_text(choice)
    page.go_back()
    expect(menu.locator("option:checked")).to_have_text("The period before")


def test_a_replay_opens_at_its_end_and_any_period_can_be_asked_for(site, page_as):
    site.add_normal_furnace()
    site.register(source="replay")
    site.activate("status", targets=["index", "hot_metal_si"])
    site.store(site.hour(-200 * DAY, -120, values={"hot_metal_si": 0.8}))
    site.clock = 400 * DAY
    page = page_as("viewer")
    open_page(page, "/history")
    period = page.locator(".period")
    expect(period).to_have_text("End of the data, 400 days ago 2024-05-01 08:00 to 20:00")

    page.get_by_role("button", name="Period…").click()
    page.get_by_label("From").fill("2024-06-01T00:00")
    page.get_by_role("button", name="Show").click()
    expect(page.locator("dialog")).to_contain_text("The end must be after the start.")
    page.get_by_label("From").fill("2023-05-01T00:00")
    page.get_by_role("button", name="Show").click()
    expect(page).to_have_url(re.compile(r"\?start=2023-04-30T16:00:00Z&end=2024-05-01T12:00:00Z$"))
    wait_until_loaded(page)
    expect(figure(page, "Hours graded WARNING")).to_have_text("1")
    expect(figure(page, "Hot metal silicon")).to_have_text("(<1%) 0.800")
    expect(page.locator(".index .readout")).to_contain_text("Mean of 24 h 12.5")

    for query, shown, warnings in [
        ("start=2024-05-01T10:00:00+08:00", "2024-05-01 10:00 to 20:00", 0),
        ("start=2024-04-30&end=2024-05-01", "2024-04-30 00:00 to 2024-05-01 00:00", 0),
        ("start=soon&end=9999-01-01T00:00:00Z&span=1e99&earlier=x", "2024-05-01 08:00 to 20:00", 1),
        ("start=2024-05-02&end=2024-05-01", "2024-04-30 12:00 to 2024-05-01 00:00", 1),
        ("span=9999999999&earlier=9999999999", "1970-01-01 08:00 to 2024-05-01 20:00", 0),
    ]:
        open_page(page, f"/history?{query}")
        expect(period).to_contain_text(shown)
        expect(page.locator(".span-bar .problem")).to_have_count(warnings)
