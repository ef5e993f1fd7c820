import re

from playwright.sync_api import expect

from web.helpers import MARKUP, alarm_path, drag, export_csv, open_page, store_analysis, wait_until_loaded

FORMULA = "=SUM(A1)"


def test_tags_are_found_added_and_removed_and_their_names_stay_text(site, page):
    site.add_normal_furnace()
    site.register(tags={MARKUP: {"unit": "<b>t</b>"}})
    site.store(site.feed(tags=["blast_volume", MARKUP, FORMULA, *(f"stave_{n}" for n in range(300))]))
    site.store_readings(MARKUP, {0: 7})
    site.store_readings(FORMULA, {0: -2.5})
    open_page(page, "/parameters?tag=blast_volume&tag=gone")
    expect(page.locator(".tags")).to_contain_text("more: search to find them")
    expect(page.locator(".message").last).to_have_text("Not shown: this furnace has no such tag")

    search = page.get_by_role("searchbox")
    page.locator(".tags").evaluate("list => list.scrollTop = 500")
    search.focus()
    page.evaluate("dispatchEvent(new Event('hashchange'))")  # an update must keep the scroll and the focus
    expect(page.locator(".tags")).to_have_js_property("scrollTop", 500)
    expect(search).to_be_focused()
    search.fill("STAVE 299")
    expect(page.get_by_role("checkbox")).to_have_count(1)
    search.fill("sum")
    search.press("Enter")
    search.fill("img")
    page.get_by_role("checkbox").press("Space")
    page.get_by_role("button", name="Remove gone").click()
    page.get_by_role("button", name="Remove Blast volume").click()
    page.reload()
    expect(page.locator(".readout h3")).to_have_text([FORMULA, MARKUP])
    expect(page.locator(".readout .value")).to_have_text(["−2.5", "7 <b>t</b>"])
    expect(page.locator(".page img")).to_have_count(0)
    assert export_csv(page)[1:] == [
        ["2024-05-01T20:00:00+08:00", f"'{FORMULA}", f"'{FORMULA}", "", "-2.5", "-2.5", "-2.5", "30", "60", "", "", ""],
        ["2024-05-01T20:00:00+08:00", MARKUP, MARKUP, "<b>t</b>", "7", "7", "7", "30", "60", "", "", ""],
    ]

    page.get_by_role("button", name="Clear").click()
    expect(page.locator(".trends")).to_contain_text("Select a tag to see its trend.")


def test_an_impossible_reading_is_named_and_kept_out_of_the_figures_on_every_page(site, page):
    site.add_normal_furnace()
    site.store(site.feed(tags=["blast_temperature"]))
    rows = {second: 1200 + second % 70 / 10 for second in range(-8 * 3600 + 10, 1, 10)}
    site.store_readings("blast_temperature", rows | dict.fromkeys(range(-7190, 1, 10), -9999) | {0: 1200})
    open_page(page, "/parameters?tag=blast_temperature")
    expect(page.locator(".readout")).to_contain_text(re.compile("Coverage 75%.*Invalid: 719 × −9,999"))
    assert export_csv(page)[-2][4:] == ["", "", "", "30", "", "3", "-9999", "-9999"]
    open_page(page, "/history?span=28800")
    expect(page.locator(".means")).to_contain_text("(75%) 1,203")
    page.goto("/#/furnace/bf1/report")
    expect(page.get_by_role("row", name="Blast temperature")).to_contain_text(re.compile("1,203.*66%719 × −9,999"))


def test_one_cursor_reads_every_chart_and_zooming_finds_a_spike(site, page):
    site.add_normal_furnace()
    site.store_readings("pressure_drop", dict.fromkeys(range(-1859, -1740), 150) | {-1800: 390})
    store_analysis(site, -1800, hot_metal_si=0.42)
    site.store(site.diagnosed_alarm(-1820, -1700))
    open_page(page, "/parameters?tag=pressure_drop&tag=blast_volume&tag=hot_metal_si")
    chart = page.locator(".plot").first
    values = page.locator(".readout .value")
    period = page.locator(".period")
    expect(chart).to_have_accessible_name("Pressure drop: lowest 150 kPa, highest 390 kPa, last 150 kPa")
    alarm = f"#/furnace/bf1{alarm_path(site, -1820)}"
    expect(page.get_by_role("link", name="Hanging, 19:29:40")).to_have_attribute("href", alarm)

    chart.press("Home")
    chart.press("ArrowRight")
    expect(values).to_have_text(["158 kPa", "– Nm³/min", "0.42 %"])
    expect(page.locator(".readout").first).to_contain_text("19:30:00150 to 390 in 30 s")

    page.get_by_role("button", name="1 h", exact=True).click()
    wait_until_loaded(page)
    drag(page, chart, 0.42, 0.58)
    expect(period).to_contain_text(re.compile(r"Past, 2\d min ago 2024-05-01 19:25:\d\d to 19:34:\d\d"))
    wait_until_loaded(page)
    chart.press("Home")
    for _ in range(3):
        chart.press("Shift+ArrowRight")
    chart.press("ArrowLeft")
    expect(values.first).to_have_text("390 kPa")
    chart.press("+")
    expect(period).to_contain_text(re.compile(r"19:27:\d\d to 19:32:\d\d"))
    page.go_back()
    expect(period).to_contain_text("19:25:")

    page.get_by_role("button", name="Latest").click()
    wait_until_loaded(page)
    site.store_readings("blast_volume", {5: 4000})
    site.store(site.feed(5))
    site.clock = 5
    expect(values.nth(1)).to_have_text("4,000 Nm³/min")


def test_a_finger_zooms(site, page):
    site.add_normal_furnace()
    open_page(page, "/parameters?span=3600")
    box = page.locator(".u-over").first.bounding_box()
    touch = page.context.new_cdp_session(page)
    for kind, shares in ("touchStart", [0.21]), ("touchMove", [0.4]), ("touchMove", [0.61]), ("touchEnd", []):
        points = [{"x": box["x"] + share * box["width"], "y": box["y"] + 20} for share in shares]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(page.locator(".period")).to_contain_text(re.compile(r"19:12:\d\d to 19:36:\d\d"))


def test_the_time_axis_follows_the_plants_clock_through_its_changes(page):
    page.goto("/")

    def ticks(start, hours, limit, zone="Europe/Berlin"):
        return page.evaluate(
            """async ([from, hours, limit, zone]) => {
              const { timeTicks } = await import("/web/charts/ticks.js");
              const start = Date.parse(from) / 1000;
              const marks = timeTicks({ start, end: start + 3600 * hours }, zone, limit);
              return marks.map(({ time, text }) => `${(time - start) / 3600} ${text}`);
            }""",
            [start, hours, limit, zone],
        )

    assert ticks("2024-10-26T23:00Z", 3, 3) == ["0 01:00", "1 02:00", "2 02:00", "3 03:00"]
    assert ticks("2024-03-30T23:00Z", 3, 3) == ["0 2024-03-31", "1 01:00", "2 03:00", "3 04:00"]
    assert ticks("2024-03-29T23:00Z", 48, 2) == ["0 2024-03-30", "24 2024-03-31", "47 2024-04-01"]
    assert ticks("2024-05-01T00:00Z", 2, 2, "Asia/Kolkata") == ["0.5 06:00", "1.5 07:00"]
    assert ticks("2023-12-31T23:00Z", 8760, 3) == ["0 2024-01", "4367 2024-07"]


def test_every_role_sees_a_calculated_tag_with_its_formula(site, page_as):
    site.add_normal_furnace()
    formula = f"2 * blast_volume if {MARKUP!r} < 9 else 0"
    site.register(tags={"twice": {"formula": formula}, "wet": {"formula": "blast_moisture * volume_m3"}})
    site.store(site.feed(tags=["blast_volume", MARKUP]))
    site.store_readings(MARKUP, dict.fromkeys(range(-60, 1), 7))
    for role in "viewer", "operator", "engineer", "admin":
        page = page_as(role)
        open_page(page, "/parameters?tag=wet")
        page.reload()
        page.get_by_role("checkbox", name="twice").click()
        expect(page.locator(".readout .value")).to_have_text(["–", "8,642"])
        lacking = "wet = blast_moisture * volume_m3 No value: this furnace has no blast_moisture, volume_m3."
        expect(page.locator(".formula")).to_have_text([lacking, f"twice = {formula}"])
