import re

from playwright.sync_api import expect

from web.helpers import MARKUP, export_csv, open_page, store_analysis

TARGETS = ["index", "hot_metal_si", "hot_metal_temperature"]


def add_furnace_with_casts(site):
    site.add_normal_furnace()
    site.activate("status", targets=TARGETS, **{"index.rmse": 30, "index.no_change_rmse": 25})
    store_analysis(site, -1800, hot_metal_si=0.42, hot_metal_s=0.021)
    store_analysis(site, -600, hot_metal_temperature=1488)
    site.store(
        site.forecast(0, 0.45, "hot_metal_si", 0.1, latest=0.4, trailing_mean=0.47),
        site.forecast(0, 1490, "hot_metal_temperature", 15, "no_change", latest=1490),
    )


def expect_nothing_current(page):
    expect(page.locator(".index-now")).to_contain_text(re.compile(r"No current value.*Was 12\.5 \(normal\) at 20:00"))
    expect(page.locator(".forecast-now")).to_contain_text("No current value")
    expect(page.locator(".cast td.number")).to_contain_text(["was 0.42", "was 1488"])
    expect(page.locator(".readings li").first).to_contain_text("Was 4,321 Nm³/min")
    expect(page.locator(".kpi :is(strong, .bars, .legend)")).to_have_count(0)
    expect(page.locator(".kpi")).not_to_contain_text("NORMAL")
    page.locator(".index-trend .plot").press("End")
    expect(page.locator(".index-trend .readout")).to_have_text("20:00Actual 12.5")


def test_current_values_fit_a_wall_and_go_when_the_data_or_the_server_stops(site, server, page, poll, advance_to):
    add_furnace_with_casts(site)
    open_page(page)
    expect(page.locator(".index-now")).to_have_text("Status indexHour ending 20:0012.5 NORMAL")
    expect(page.locator(".forecast-now")).to_contain_text(
        re.compile(r"2 h aheadFor 22:00−61\.0 ▽ POOR90% band−81\.0 to −41\.0.*62%.*did worse than “no change”")
    )
    expect(page.locator(".index-changes")).to_contain_text("Unchanged since 19:00")
    expect(page.locator(".cast td.number")).to_have_text(
        ["0.4230 min ago", "0.450.35 to 0.55", "148810 min ago", "14901475 to 1505"]
    )
    expect(page.locator(".cast .baselines span")).to_have_text(["“No change” 0.40 %, 1490 °C", "Recent mean 0.47 %"])
    expect(page.locator(".cast")).to_contain_text(re.compile(r"\[S\] 0\.021 %.*“no change” for Hot metal temperature"))
    expect(page.locator(".readings li")).to_contain_text(["Blast volume4,321 Nm³/min", "Pressure dropNo recent value"])
    expect(page.locator(".statistic").get_by_role("img")).to_have_accessible_name(
        re.compile("at 1 against a limit of 5")
    )
    page.locator(".index-trend .plot").press("End")
    expect(page.locator(".index-trend .readout")).to_have_text("22:00Forecast −61.090% band −81.0 to −41.0")
    assert page.evaluate("document.documentElement.scrollHeight") == 1080
    due = "2024-05-01T22:00:00+08:00"
    assert [due, "Forecast", "Status index", "-61", "points", "POOR", "-81", "-41"] in export_csv(page)

    advance_to(600)
    expect_nothing_current(page)

    advance_to(0)
    expect(page.locator(".kpi strong").first).to_have_text("12.5")
    page.expected_errors.append("net::ERR_")
    server.stop()
    poll()
    expect_nothing_current(page)


def test_a_revised_hour_shows_its_changes_and_its_missing_tags(site, page, advance_to):
    site.add_normal_furnace()
    gaps = {"completeness": 0.8, "missing": ["blast_volume"], "ages_s": {MARKUP: 9 * 3600, "slag": 60}}
    site.store(site.hour(0, 2.5, first_index=12.5, revised_at=site.at(600), **gaps))
    site.store(site.verdict(10, bad_tags=["blast_volume"]))
    open_page(page)
    tile = page.locator(".index-now")
    expect(tile).to_contain_text("Revised from 12.5 at 20:1080% complete. Missing: Blast volume")
    expect(tile).to_contain_text(f"Oldest analysis: {MARKUP}, 9 h")
    expect(page.locator(".index-changes header")).to_contain_text("−10.0 points since 19:00")
    expect(page.locator(".index-changes li")).to_have_text(["Permeability−10.0", "Pressure drop−10.0"])
    expect(page.locator(".readings li").first).to_contain_text("Sensor fault")
    expect(page.locator("#banner")).to_contain_text(
        re.compile("NORMAL.*Not monitored because of a sensor fault: Blast volume")
    )

    site.store(site.hour(3600), site.forecast(3600, 12.5, method="no_change", chance_poor=0))
    advance_to(2)
    expect(page.locator(".forecast-now")).to_contain_text("<1%Assumes “no change”")

    site.store(site.verdict(3610, 40), site.diagnosed_alarm(3610), site.feed(3610))
    advance_to(3610)
    expect(page.locator(".forecast-now")).to_contain_text("<1%Made before this alarm")

    site.store(site.feed(12_000))
    advance_to(12_000)
    expect(tile).to_contain_text("the status service is not responding")


def test_a_forecast_is_shown_with_both_baselines(site, page):
    site.add_normal_furnace()
    site.store(site.hour(3600), site.forecast(3600, 4, method="trailing_mean", latest=12.5, trailing_mean=4))
    open_page(page)
    expect(page.locator(".forecast-now .baselines div")).to_have_text(["“No change”12.5", "Recent mean4.0"])
    expect(page.locator(".forecast-now")).to_contain_text("Assumes the recent mean")
    assert ["Recent mean", "Status index", "4"] in [row[1:4] for row in export_csv(page)]
    page.goto("/#/")
    expect(page.locator(".card .ahead")).to_contain_text("“No change” 12.5Recent mean 4.0Assumes the recent mean")


def test_the_page_works_with_no_model_or_only_one(site, page, advance_to):
    site.register()
    open_page(page)
    expect(page.locator(".kpi")).to_contain_text("This furnace has no readings yet.")

    site.store(site.feed(tags=["blast_volume"]))
    site.store_readings("blast_volume", {0: 4321})
    site.clock = 1
    page.reload()
    expect(page.locator(".readings li")).to_have_text("Blast volume4,321 Nm³/min")
    expect(page.locator(".kpi")).to_contain_text("No status model is active")

    site.activate("status")
    advance_to(3)
    expect(page.locator(".tile .absent")).to_have_text(["Warming up", "Warming up"])
    expect(page.locator(".statistic")).to_have_count(0)
