"""One shift, from the simulator through the real services to the screen."""

import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tuyere.api.security import passwords
from tuyere.bootstrap.pipeline import Pipeline
from tuyere.durations import MINUTE
from tuyere.messages.recording import observations
from tuyere.messages.schemas import ticks
from tuyere.plant.config import Plant
from tuyere.plant.roles import Role
from tuyere.simulation import Episode, Simulator
from tuyere.storage.access import accounts
from tuyere.storage.models import promotion
from web.helpers import export_csv

PASSWORD = "a long enough phrase"


class SimulatedFurnace:
    """A furnace that hangs shortly before the real time, because an older alarm would be suppressed as history."""

    def __init__(self, site, stores):
        self._site = site
        self._pipeline = Pipeline(stores)
        self.now = datetime.now(UTC).replace(second=0, microsecond=0)
        self.hang = self.now - 30 * MINUTE
        self._simulator = Simulator(3, [Episode("hanging", self.hang, duration=60 * MINUTE)])
        self._clock = self.hang - 180 * MINUTE

    def run_until(self, end):
        rows = self._simulator.readings(self._clock, end, MINUTE)
        records = self._simulator.records("bf1", self._clock, end)
        self._pipeline.feed([*records, *observations(rows, Plant(), "bf1"), *ticks("bf1", end)])
        self._clock = end
        self._site.clock = (end - self._site.at(0)).total_seconds()


@pytest.fixture
def furnace(site, stores, adaptive_file, status_file):
    # One shift a day, which began half a day ago, so that the test never meets a change of shift.
    site.register(zone="UTC", shifts=f"{datetime.now(UTC) - 720 * MINUTE:%H}:00")
    with site.database.begin() as connection:
        for model in adaptive_file, status_file:
            promotion.install(connection, "bf1", model, site.at(0))
        accounts.add(
            connection, site.at(0), "test", "operator", Role.OPERATOR, passwords.hash_password(PASSWORD, "operator")
        )
    return SimulatedFurnace(site, stores)


def test_a_shift(site, furnace, visitor):
    page = visitor
    strip = page.locator("#strip")
    state = page.locator(".card .headline")
    furnace.run_until(furnace.hang)
    page.goto("/")
    page.get_by_label("User name").fill("operator")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(state).to_have_text("NORMAL")
    expect(page.locator(".card")).to_contain_text("SIMULATED")
    expect(page.locator(".card .index .reading")).to_be_visible()
    expect(strip).to_have_text("No alarms")

    furnace.run_until(furnace.now)
    expect(state).to_have_text("ALARM: HANGING")
    expect(strip).to_contain_text("1 unacknowledged")
    expect(page).to_have_title(re.compile("▲ Hanging · No. 1"))

    strip.get_by_role("link", name="Hanging").click()
    expect(page.get_by_role("region", name="What to check")).to_contain_text("stock rods")
    expect(page.get_by_role("region", name="Evidence").locator("tbody tr").first).to_be_visible()
    expect(page.get_by_role("img", name="D² peaked")).to_be_visible()
    page.get_by_role("button", name="Acknowledge").click()
    expect(strip).not_to_contain_text("unacknowledged")

    journal = page.get_by_role("region", name="Journal").locator("table")
    page.get_by_label("Comment").fill("Wind cut by a tenth")
    page.get_by_role("button", name="Add comment").click()
    expect(journal).to_contain_text("Wind cut by a tenth")

    page.get_by_role("button", name="Verdict").click()
    page.get_by_role("button", name="Save").click()
    expect(journal).to_contain_text("Real: Hanging")

    page.get_by_role("button", name="Shelve").click()
    page.get_by_label("Reason").fill("Checking the furnace")
    page.get_by_label("Ends after").select_option(label="2 h")
    page.get_by_role("dialog").get_by_role("button", name="Shelve").click()
    expect(page.locator("#banner h2")).to_have_text("ALARM: HANGING · SHELVED")

    page.get_by_role("link", name="Reports").click()
    sheet = page.locator(".sheet")
    expect(sheet).to_contain_text(re.compile("Wind cut by a tenth.*Real: Hanging.*Checking the furnace.*Blast volume"))
    page.evaluate("() => { window.print = () => (window.printed = true); }")
    page.get_by_role("button", name="Print").click()
    page.wait_for_function("() => window.printed")
    assert re.search(rb"/MediaBox \[0 0 59[45][.\d]* 84[12]", page.pdf(prefer_css_page_size=True))  # A4, in points
    assert any("Wind cut by a tenth" in row for row in export_csv(page))

    page.get_by_role("link", name="Furnaces").click()
    site.clock += 600
    expect(state).to_have_text("ALARM: HANGING · SHELVED · STALE DATA")
    expect(strip).to_contain_text("STALE DATA · No. 1")
    expect(page.locator(".card")).to_contain_text("10 min ago")
    expect(page.locator("body")).not_to_contain_text("NORMAL")
