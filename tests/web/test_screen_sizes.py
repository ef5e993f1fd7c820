"""Every page can be read and used on a phone, a tablet and a wall, in both languages."""

import math
import re
from pathlib import Path

import pytest

from hearth_hours import hearth_hour
from tuyere.messages.blocks import stack
from tuyere.messages.schemas import Readings
from tuyere.plant.levers import Lever
from tuyere.storage.history import archive
from web.helpers import open_page, store_analysis, wait_until_loaded
from web.test_logbook import enter

SCREENS = {"phone": (360, 780), "tablet": (768, 1024), "tablet on its side": (1024, 768), "wall": (1920, 1080)}
UPTAKES = [f"top_temperature_{number}" for number in range(1, 5)]
USUAL = {"blast_volume": 5000, "pressure_drop": 150, "top_pressure": 200, "own": 0.004} | dict.fromkeys(UPTAKES, 150)
# By page, the queries of its views. Any other page is opened with none.
VIEWS = {
    "parameters": ["&".join(f"tag={tag}" for tag in [*UPTAKES, "own"])],
    "history": ["span=604800&earlier=86400"],
    "report": ["", "period=week", "view=ranking"],
    "analysis": [f"show={kind}&span=86400" for kind in ("levels", "scatter", "lags", "periods")],
}


@pytest.fixture
def busy_plant(site):
    """Two furnaces, of which the first has every model, a day of data, long names and alarms to acknowledge."""
    site.add_adaptive_furnace(
        *(site.measured_verdict(time, 1 + time % 7, 149 + time % 7) for time in range(-600, 0, 10))
    )
    site.register(
        name="No. 1 blast furnace", tags={"own": {"label": "Tuyere cooling water conductivity, east side 12"}}
    )
    site.register("bf2", "No. 2 blast furnace")
    site.activate("status", targets=["index", "hot_metal_si"])
    hours = range(-86_400, 1, 3600)
    site.add_hearth(*(hearth_hour(site.at(time), advice={Lever.COAL: 1.3}) for time in hours[-3:]))
    site.store(*(site.hour(time, 60 * math.sin(time), values={"hot_metal_si": 0.45}) for time in hours))
    site.store(site.forecast(0, chance_poor=0.62), site.feed(first=hours[0], interval_s=60, tags=list(USUAL)))
    site.store(site.diagnosed_alarm(-300, -200), site.diagnosed_alarm(0), site.notice("top_pressure", -100))
    store_analysis(site, -600, hot_metal_temperature=1488, hot_metal_si=0.42)
    rows = [
        Readings(
            furnace="bf1",
            time=site.at(time),
            values={tag: usual * (1 + math.sin(time) / 100) for tag, usual in USUAL.items()},
        )
        for time in range(hours[0], 1, 60)
    ]
    with site.database.begin() as connection:
        archive.write(connection, site.series, list(stack(rows)), site.at(0))
    enter(site, "stop", "stoppage", -9000, -7200, text="Tuyere 12 changed, after a leak in its nose was found")
    site.token("read", "Control room, the wall by the door")


def find_faults(page):
    faults = []
    for screen, (width, height) in SCREENS.items():
        page.set_viewport_size({"width": width, "height": height})
        faults += [f"{screen}: {fault}" for fault in page.evaluate("layoutFaults()")]
    return faults


@pytest.mark.embedded
def test_nothing_is_cut_off_squeezed_or_without_a_scale(site, busy_plant, page_as):
    page = page_as("admin")
    page.add_init_script(path=Path(__file__).with_name("layout_faults.js"))
    open_page(page)
    model = page.request.get("/api/v1/furnaces/bf1/versions").json()["items"][-1]["id"]
    parts = {"furnace": "bf1", "alarm": f"{site.at(0).timestamp():.0f}", "model": model, "kind": "hearth"}
    parts["entry"] = "stop"
    pages = page.evaluate("import('/web/pages.js').then(({ PAGES }) => PAGES.map(({ name, path }) => [name, path]))")
    faults = []
    for language in "en", "zh":
        for name, pattern, query in [(*each, query) for each in pages for query in VIEWS.get(each[0], [""])]:
            path = re.sub(r":(\w+)", lambda part: parts[part[1]], pattern)
            page.goto(f"/#{path}?lang={language}&{query}")
            page.wait_for_selector(f"html[lang^={language}] main[data-page={name}]")
            wait_until_loaded(page)
            faults += [f"{name}?{query}, {language}, {fault}" for fault in find_faults(page)]
    assert not faults, "\n".join(faults)

    # The search must find what it is there to find.
    open_page(page, f"/parameters?{VIEWS['parameters'][0]}&lang=en")
    page.evaluate(
        """document.styleSheets[0].insertRule(`#main .chart {
             grid-template-columns: 70% 30% !important; .plot { min-height: 0; height: 40px; }
             h3 { max-width: 90px; overflow: hidden; white-space: nowrap; } }`)"""
    )
    found = "\n".join(find_faults(page))
    assert all(kind in found for kind in ("cut: h3.name “Top temperature 4”", "narrow chart", "low chart")), found
