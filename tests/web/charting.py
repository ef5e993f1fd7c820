"""What the tests of the chart pages share."""

import csv
import io
from pathlib import Path

from playwright.sync_api import expect

from tuyere.messages.results import SeenTags
from tuyere.messages.schemas import Record

MARKUP = '<img src=x onerror="console.error(1)">'


def open_page(page, path=""):
    page.goto(f"/#/furnace/bf1{path}")
    settled(page)


def settled(page):
    expect(page.locator(".page[aria-busy=false]:not(.waiting) > *").first).to_be_visible()


def saved(page, act):
    """The name and the text of the file that an action downloads."""
    with page.expect_download() as download:
        act()
    return download.value.suggested_filename, Path(download.value.path()).read_bytes().decode()


def cells(text, delimiter=","):
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline=""), delimiter=delimiter))


def exported(page):
    return cells(saved(page, page.get_by_role("button", name="Export CSV").click)[1])


def drag(page, chart, begin, end):
    """Across a chart, between two shares of its width."""
    box = chart.locator(".u-over").bounding_box()
    page.mouse.move(box["x"] + begin * box["width"], box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], box["y"] + 20, steps=2)
    page.mouse.up()


def analyse(site, seconds, **values):
    record = Record(type="lab", furnace="bf1", time=site.at(seconds), values=values)
    site.store(record, SeenTags("bf1", "records", ["hot_metal_si", "hot_metal_s", "hot_metal_temperature"]))


def count_tones(page):
    """Call it before the page is opened. Gives a function that says how many tones have been played."""
    page.add_init_script(
        """window.tones = 0;
        OscillatorNode.prototype.start = () => window.tones++;
        OscillatorNode.prototype.stop = () => {};
        Object.defineProperty(AudioContext.prototype, "state", { value: "running" });"""
    )
    return lambda: page.evaluate("window.tones")


def colours(chart, share):
    """The colours of a patch of a chart, a third of the way down and at a share of its width."""
    return chart.evaluate(
        """(chart, share) => {
          const canvas = chart.querySelector("canvas");
          const [whole, area] = [canvas, chart.querySelector(".u-over")].map((part) => part.getBoundingClientRect());
          const left = area.left - whole.left + share * area.width;
          const top = area.top - whole.top + area.height / 3;
          const { data } = canvas.getContext("2d").getImageData(left - 8, top, 16, 8);
          return [...new Set(new Uint32Array(data.buffer))];
        }""",
        share,
    )
