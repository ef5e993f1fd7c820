"""The pages of a model kind from another package. `tests/test_install.py` shows the same one installed by pip."""

import re

import pytest
from playwright.sync_api import expect

from models.rig import Campaign
from support import DAY, HOUR, MINUTE, START
from tuyere.api.app import create_app
from tuyere.bootstrap.kinds import installed_kinds
from tuyere.messages.results import OutputValue
from tuyere.models.kind import Output
from tuyere.storage import heartbeats
from web.helpers import MARKUP, export_csv, follow, open_page, press, region

TITLE = f"Resistance {MARKUP}"


@pytest.fixture
def site(example_kind, site, monkeypatch):
    """The example is installed before the server starts, and its texts look like HTML."""
    monkeypatch.setattr(example_kind, "title", TITLE)
    monkeypatch.setattr(example_kind, "description", MARKUP)
    monkeypatch.setattr(example_kind, "outputs", [*example_kind.outputs, Output("unused", MARKUP, MARKUP)])
    return site


@pytest.fixture
def furnace(stores, site):
    """The server's kinds are in `furnace.kinds`, so that a test can uninstall one."""
    with Campaign(stores, step=5 * MINUTE) as furnace:
        furnace.kinds = dict(installed_kinds())
        site.app = create_app(stores.database, stores.series, furnace.kinds)
        furnace.run(2 * DAY, backfill=True)
        furnace.post(f"/versions/{furnace.train('resistance')['id']}/activate")
        furnace.run(6 * HOUR)
        yield furnace


def test_it_is_trained_compared_activated_and_drawn_and_outlives_its_package(furnace, page_as):
    page = page_as("engineer")
    open_page(page, "/models")
    follow(region(page, TITLE), "Train…")
    page.get_by_text("Method and step").click()
    expect(page.get_by_label("Step (s)")).to_be_hidden()
    page.get_by_label("Kind of model").select_option("monitor")
    expect(page.get_by_label("Step (s)")).to_be_visible()
    page.get_by_label("Kind of model").select_option(label=TITLE)
    page.get_by_label("To", exact=True).fill(f"{START + DAY:%Y-%m-%dT%H:%M}")
    press(page, "Start training")
    expect(page.locator(".job")).to_contain_text("Queued")
    version = furnace.get(f"/versions/{furnace.run_jobs()['model_id']}")

    expect(page.locator("#top .review")).to_have_text("Models to review: 1")
    follow(page, "Review version 2")
    errors = page.get_by_role("row", name="Error (kPa, RMS)").locator(".number")
    figures = version["comparison"]["figures"]
    expect(errors).to_have_count(2)
    expected = [figures[side]["Error (kPa, RMS)"] for side in ("candidate", "active")]
    assert list(map(float, errors.all_inner_texts())) == pytest.approx(expected, rel=1e-3)
    press(page, "Activate…")
    press(page.get_by_role("dialog"), "Activate")
    expect(page.locator(".version-summary .chip")).to_have_text("Taking over")

    furnace.run(6 * HOUR)
    open_page(page, f"/outputs/resistance?end={furnace.clock:%Y-%m-%dT%H:%M}")
    expect(page.locator("#heading [aria-current]")).to_have_text(TITLE)
    expect(page.locator(".takeover")).to_have_text(["Model v2"] * 4)
    expect(page.locator(".readout-row")).to_have_text(["Limit 3"])
    served = furnace.get("/outputs/resistance")["series"]["excess_drop"]
    exported = [float(row[4]) for row in export_csv(page) if row[1] == "excess_drop"]
    assert exported == [step["mean"] for step in served]
    expect(page.locator("img")).to_have_count(0)

    del furnace.kinds["resistance"]
    page.reload()
    expect(page.locator(".page")).to_have_text("No installed kind of model has this page.")
    follow(page.locator("#heading"), "Models")
    follow(region(page, "Versions"), "resistance, version 2")
    expect(page.locator(".severe")).to_contain_text("no longer installed")
    expect(errors).to_have_count(2)
    expect(page.locator(".version-summary .tools > *")).to_have_text(["Export"])


def test_its_own_translations_are_shown_on_chinese_screens(furnace, page):
    furnace.train("resistance")
    open_page(page, "/outputs/resistance?lang=zh")
    expect(page.locator(".last-result")).to_contain_text("预期压差")
    expect(page.locator(".last-result")).not_to_contain_text("pressure drop")
    open_page(page, "/models?lang=zh")
    page.locator("tr a", has_text=re.compile(r"\b2\b")).first.click()
    expect(page.locator(".halves").first).to_contain_text(re.compile(r"预期压差.平均值 \(kPa\).*均方根误差"))


def test_its_page_says_whenever_nothing_is_being_scored(site, page, advance_to):
    site.add_normal_furnace()
    result = page.locator(".last-result")
    warning = result.locator(".warning")
    open_page(page, "/outputs/resistance")
    expect(warning).to_contain_text("NO MODEL")

    site.activate("resistance")  # with a step of an hour
    advance_to(10)
    expect(warning).to_contain_text("NOT CURRENT")
    expect(result).to_contain_text("There is no live result yet")

    model_id = page.request.get("/api/v1/furnaces/bf1").json()["outputs"]["resistance"]["model"]["id"]
    advance_to(20, site.feed(20), OutputValue("bf1", "resistance", site.at(0), "excess_drop", 12.5, model_id))
    expect(warning).to_have_count(0)
    expect(result.locator("dd")).to_contain_text(["Unknown", "12.5 kPa"])

    advance_to(14_400, site.feed(14_400))
    expect(warning).to_contain_text("Readings arrive, but have no result")
    expect(result).to_contain_text(re.compile("Last result at .*, 4 h ago"))

    with site.database.begin() as connection:
        heartbeats.record(connection, [heartbeats.Heartbeat("resistance", 0, site.at(0), 0, ["bf1"])])
    advance_to(14_410, site.feed(14_410))
    expect(warning).to_contain_text(f"{TITLE} is down")

    advance_to(18_000)
    expect(warning).to_contain_text("The last reading was at")

    site.set_aside("resistance")
    advance_to(18_010)
    expect(warning).to_contain_text(f"{TITLE} had an error with this furnace")


def test_its_failure_does_not_make_the_furnace_look_unmonitored(site, page):
    site.add_normal_furnace()
    site.set_aside("resistance")
    with site.database.begin() as connection:
        heartbeats.record(connection, [heartbeats.Heartbeat("resistance", 0, site.at(-60), 0, ["bf1"])])
    page.goto("/")
    expect(page.locator("#strip")).to_contain_text(f"{TITLE} is down")
    expect(page.locator(".card .headline")).to_have_text("NORMAL")
    expect(page.locator(".card .index")).to_contain_text("12.5NORMAL")


def test_the_form_names_the_required_tags_that_the_furnace_lacks(stores, site, page_as):
    with Campaign(stores, step=HOUR, tags=["blast_volume", "top_co"]) as furnace:
        furnace.run(DAY, backfill=True)
    page = page_as("engineer")
    open_page(page, "/models/train?kind=resistance")
    expect(page.locator("form .warning")).to_contain_text("has not sent: blast_pressure, top_pressure")
    page.get_by_label("Kind of model").select_option("monitor")
    expect(page.locator("form .warning")).to_have_count(0)
