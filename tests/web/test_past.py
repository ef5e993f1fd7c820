"""Day one: stored history gets its results, and every page says that they were found afterwards."""

import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from models.rig import Campaign
from support import DAY, HOUR, START
from tuyere.api.app import create_app
from tuyere.bootstrap.kinds import installed_kinds
from tuyere.simulation import Episode
from tuyere.storage.models import promotion
from web.helpers import count_tones, export_csv, follow, open_page, press, region

HANG = START + 4 * DAY + 10 * HOUR
PERIOD = f"start={START + 3 * DAY:%FT%TZ}&end={START + 5 * DAY:%FT%TZ}"
SHIFT = f"/report?at={HANG:%FT%TZ}"


@pytest.fixture
def furnace(stores, site, status_file):
    """Five days of backfill with a hang in the last, and models that have scored nothing."""
    site.app = create_app(stores.database, stores.series, installed_kinds())  # on the trainer's clock
    with Campaign(stores, [Episode("hanging", HANG)]) as furnace:
        furnace.run(5 * DAY, backfill=True)
        furnace.post(f"/versions/{furnace.train(method='linear', end=(START + 4 * DAY).isoformat())['id']}/activate")
        with stores.database.begin() as connection:
            promotion.install(connection, "bf1", status_file, datetime.now(UTC))
        yield furnace


def test_an_engineer_scores_the_past_and_an_operator_judges_its_alarm(furnace, page_as):
    page = page_as("engineer")
    tones = count_tones(page)
    states = region(page, "Time in each state")
    monitor = region(page, "Fault monitor model")
    open_page(page, SHIFT)
    expect(states.locator("tbody tr")).to_have_text(re.compile("Not scored.*100"))

    open_page(page, "/models")
    for panel in monitor, region(page, "Status model"):
        press(panel, "Score the past")
        expect(panel.get_by_role("group", name="Scoring the past")).to_contain_text("Queued")
    furnace.run_jobs()
    expect(monitor).to_contain_text(re.compile("Scored afterwards: 5 days.*Of that, 3 days.* lie in a training period"))

    page_as("viewer").reload()
    expect(monitor).to_contain_text("Scored afterwards")
    expect(page.get_by_role("button", name="Score the past")).to_have_count(0)
    open_page(page, SHIFT)
    expect(states).to_contain_text("Alarm")
    expect(page.locator(".sheet")).to_contain_text("For 8 h, the states, cautions and alarms were found afterwards.")
    expect(region(page, "Alarms")).to_contain_text("Found afterwards, out of training")
    open_page(page, f"/history?{PERIOD}")
    expect(page.locator(".hourly.index .afterwards .long")).to_have_text("Found afterwards, out of training")
    assert ["Hours monitored afterwards, in training", "24"] in export_csv(page)

    page_as("operator").reload()
    open_page(page, f"/faults?{PERIOD}")
    both = re.compile("Found afterwards, in training: .*Found afterwards, out of training: ")
    expect(page.locator(".statistic .plot")).to_have_accessible_name(both)
    expect(page.locator(".alarm-list")).to_contain_text("Found afterwards, out of training")
    follow(page.locator(".alarm-list"), "Hanging")
    summary = page.locator(".alarm-summary")
    expect(summary).to_contain_text("nobody was called. It lies outside its model's training period.")
    expect(page.get_by_role("button", name="Acknowledge")).to_have_count(0)
    press(summary, "Verdict…")
    press(page, "Save")
    expect(summary).to_contain_text("Real: Hanging")
    assert tones() == 0
