"""The picture of the furnace shows the plant's own tags, marks trouble, and never makes old data look normal."""

import re
from dataclasses import replace

from playwright.sync_api import expect

from hearth_hours import hearth_hour
from support import ONLY_DERIVED
from tuyere.messages.blocks import stack
from tuyere.messages.results import Caution, CautionReason, Clue, Diagnosis, SeenTags
from tuyere.messages.schemas import Readings
from tuyere.plant.conditions import Condition
from tuyere.plant.states import CautionCause
from tuyere.plant.tag_types import Kind
from tuyere.plant.tags import TAGS
from tuyere.storage.history import archive
from web.helpers import MARKUP, open_page, region, store_analysis

USUAL = {
    "blast_volume": 5000,
    "blast_pressure": 400,
    "top_pressure": 200,
    "top_temperature_1": 150,
    "top_temperature_2": 160,
    "stockline_1": 1.5,
    "soft_water_flow": 4000,
}


def store_rows(site, rows):
    readings = [Readings(furnace="bf1", time=site.at(time), values=values) for time, values in rows.items()]
    with site.database.begin() as connection:
        archive.write(connection, site.series, list(stack(readings)), site.at(0))


def add_furnace(site, usual, **now):
    """Store a day in which each tag swings by 5% around its usual value, and then the last minute."""
    swings = {time: 1.05 if time % 3600 else 0.95 for time in range(-86_400, -3599, 1800)}
    store_rows(site, {time: {tag: value * swing for tag, value in usual.items()} for time, swing in swings.items()})
    store_rows(site, dict.fromkeys(range(-60, 1, 5), usual | now))
    site.store(site.feed(tags=list(usual)))


def add_monitored_furnace(site, **now):
    site.register(tags={"soft_water_flow": {"label": MARKUP}})
    site.activate("monitor", "adaptive")
    add_furnace(site, USUAL, **now)
    store_analysis(site, -600, hot_metal_temperature=1488, hot_metal_si=0.42)
    site.store(site.verdict(0))


def tile(page, tag):
    return page.locator(f".place li[data-key={tag}] a")


def tones(page):
    return page.locator(".reading-tile[data-tone]").evaluate_all(
        "tiles => Object.fromEntries(tiles.map((tile) => [tile.parentNode.dataset.key, tile.dataset.tone]))"
    )


def expect_nothing_current(page, stamp):
    expect(page.locator(".stamp")).to_have_text(stamp)
    expect(page.locator(".picture :is(.scale, .raceway, .plate.current:not([data-key^=hot_metal]))")).to_have_count(0)


def test_values_stand_in_their_usual_ranges_until_the_blast_the_data_or_the_server_stops(
    site, server, page, poll, advance_to
):
    add_monitored_furnace(site, top_temperature_2=260, top_pressure=150)
    site.add_hearth(hearth_hour(site.at(0)))
    open_page(page, "/picture")
    expect(tile(page, "blast_volume")).to_have_accessible_name("Blast volume Nm³/min 5,000 usually 4,750 to 5,250")
    expect(region(page, "Uptakes").get_by_role("link").last).to_have_accessible_name(
        "Top temperature 2 °C 260 above the usual 152 to 168"
    )
    expect(tile(page, "top_pressure")).to_contain_text("150↓")
    expect(tile(page, "hot_metal_temperature")).to_contain_text(re.compile("1,488.*10 min ago.*No usual range yet"))
    expect(tile(page, "soft_water_flow")).to_contain_text(MARKUP)
    expect(page.locator(".plate[data-key=pressure_drop] .number")).to_have_text("250 kPa")
    expect(page.locator(".raceway")).to_have_count(2)
    expect(page.locator(".picture :is(.reading-tile[data-tone], .marked)")).to_have_count(0)
    expect(page.locator(".to-hearth")).to_have_accessible_name("Hearth STEADY")

    store_rows(site, {time: USUAL | {"blast_volume": 0, "blast_pressure": 5} for time in (15, 20)})
    advance_to(20, site.feed(20, tags=list(USUAL)), site.verdict(20, state="off_blast"))
    expect_nothing_current(page, "– OFF BLAST")
    expect(tile(page, "blast_volume")).to_have_text("Blast volume Nm³/min 0 Off blast")

    advance_to(620)
    expect_nothing_current(page, "? STALE DATA")
    expect(tile(page, "top_pressure")).to_have_text("Top pressure kPa was 200 ? 10 min ago")

    page.expected_errors.append("net::ERR_")
    server.stop()
    poll()
    expect_nothing_current(page, "? NO CONNECTION")
    expect(tile(page, "hot_metal_temperature")).to_contain_text("was 1,488")
    expect(page.locator(".to-hearth")).to_have_accessible_name("Hearth NO CONNECTION")


def test_alarms_cautions_and_faulty_sensors_are_marked_where_they_point(site, page, advance_to):
    add_monitored_furnace(site, top_temperature_2=260)
    hang = replace(site.diagnosed_alarm(1), contributions={"pressure_drop": 70, "TI-101": 25, "top_pressure": 5})
    swings = [Clue("top_temperature_spread", 30, 9, "°C"), Clue("pressure_drop", 9, 3, "kPa")]
    caution = Caution("bf1", site.at(1), "m", 2, [CautionReason(CautionCause.RESTLESS, 2, swings)])
    casts = [
        Clue("hot_metal_temperature", 1440, 1490, "°C", band=(1460, 1520)),
        Clue("hot_metal_si", 0.42, 0.45, "%", band=(0.3, 0.6)),
    ]
    cold = replace(site.alarm(-50), diagnosis=Diagnosis(Condition.COLD_HEARTH, casts))
    site.store(hang, cold, caution, site.verdict(1, 40, caution=True, caution_level=2))
    open_page(page, "/picture")
    expect(page.locator(".place header:has(.mark)")).to_have_text(
        [
            "Stock rods▲ Hangingrod travel in 10 min",
            "Stack▲ Hanging! Restless",
            "Hot metal◆ Cold hearth",
            "Uptakes! Restlesstop temperature spread",
        ]
    )
    assert tones(page) == {
        "pressure_drop": "alarm",
        "stockline_1": "alarm",
        "hot_metal_temperature": "amber",
        "top_temperature_2": "caution",
    }
    expect(tile(page, "pressure_drop")).to_have_accessible_name(re.compile("ALARM: Hanging$"))
    expect(page.locator(".point.marked")).to_have_text(["!", "▲", "▲", "◆"])
    expect(page.locator(".picture-footer")).to_contain_text("not in the picture: TI-101")

    leak = site.diagnosed_alarm(2, condition="water_leak", tag="soft_water_loss")
    ended = [replace(each, ended_at=site.at(2)) for each in (hang, cold, caution)]
    leak = replace(leak, contributions={}, diagnosis=replace(leak.diagnosis, evidence=leak.diagnosis.evidence[:1]))
    advance_to(2, *ended, leak, site.verdict(2, 40, bad_tags=["top_pressure"]))
    expect(page.locator(".place .mark")).to_have_text(["◆ Water leak"])
    assert tones(page) == {"soft_water_flow": "amber"}
    for tag in "top_pressure", "pressure_drop":
        expect(tile(page, tag)).to_contain_text("◇ Sensor fault")
        expect(tile(page, tag).locator(".scale")).to_have_count(0)
    expect(page.locator(".plate[data-key=pressure_drop] .number")).to_have_text("◇")


def test_every_known_tag_has_a_place_at_every_width(site, page):
    site.register()
    readings = {name: sum(tag.usual) / 2 for name, tag in TAGS.items() if tag.kind is Kind.READING}
    readings |= {f"top_temperature_{n}": 150 for n in range(1, 9)} | {f"stockline_{n}": 1.5 for n in range(1, 4)}
    readings |= {"heat_load_1": 20_000, "hot_metal_temperature_2": 1500}
    analyses = [name for name, tag in TAGS.items() if tag.kind is Kind.LAB]
    add_furnace(site, readings)
    site.store(SeenTags("bf1", "records", analyses))
    open_page(page, "/picture")
    shown = page.locator(".place li").evaluate_all("tiles => tiles.map((tile) => tile.dataset.key)")
    # A new formula need not be given a place.
    assert {*readings, *analyses} - ONLY_DERIVED <= set(shown) <= {*readings, *analyses}
    expect(page.locator(".plate[data-key=flame_temperature] .number")).to_have_text("2,200 °C")
    expect(tile(page, "hot_metal_temperature_2")).to_contain_text("1,500")
    expect(page.locator(".plate[data-key^=top_temperature]")).to_have_count(8)
    expect(page.locator(".rod")).to_have_count(3)
    expect(page.locator(".leader")).to_have_count(page.locator(".place").count())

    for width in 820, 360:
        page.set_viewport_size({"width": width, "height": 900})
        expect(page.locator(".leader")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.locator(".reading-tile").evaluate_all("tiles => tiles.every((t) => t.scrollWidth <= t.clientWidth)")


def test_a_small_plant_has_only_its_own_values_and_a_generic_one_has_no_picture(site, page):
    site.register()
    site.register("rig", "Pump rig")
    site.store(SeenTags("rig", "readings", ["TI-101"]))
    add_furnace(site, {"blast_volume": 5000, "top_temperature_1": 150, "TI-101": 7}, blast_volume=30)
    site.store(SeenTags("bf1", "readings", ["blast_volume", "top_temperature_1", "TI-101", "oxygen_flow"]))
    open_page(page, "/picture?lang=zh")
    expect(page.locator(".place h2")).to_have_text(["送风", "上升管"])
    # The oxygen has no value, and so its enrichment has never had one.
    expect(page.locator(".reading-tile")).to_contain_text(["风量", "? 近期无数据", "顶温 1"])
    expect(page.locator(".reading-tile")).to_have_count(3)
    expect(page.locator(".stamp")).to_have_text("– 休风")  # there is no monitor to say so
    tile(page, "blast_volume").press("Enter")
    expect(page).to_have_url("/#/furnace/bf1/parameters?tag=blast_volume")

    page.goto("/#/furnace/rig/picture?lang=en")
    expect(page.locator(".page")).to_contain_text("There is no picture")
    page.get_by_role("link", name="Parameters").click()
    expect(page.get_by_role("link", name="Picture")).to_have_count(0)
