"""The engineer's pages, on a furnace whose services and trainer the tests run step by step."""

import re
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from models.rig import Campaign
from support import DAY, HOUR, START
from tuyere.api.app import create_app
from tuyere.api.models.routes import MAX_UPLOAD_BYTES
from tuyere.bootstrap.kinds import installed_kinds
from tuyere.messages.results import Takeover
from tuyere.simulation import Episode
from tuyere.storage.models import jobs, registry
from tuyere.storage.models.labels import LEAD, RECOVERY
from tuyere.storage.schema.models import Stage
from web.helpers import MARKUP, drag, follow, open_page, press, region

HANGS = [START + days * DAY + 5 * HOUR for days in (5, 6, 9)]


@pytest.fixture
def furnace(stores, site):
    """Its first monitor has raised three alarms, of which only the second has no verdict."""
    site.app = create_app(stores.database, stores.series, installed_kinds())  # on the trainer's clock
    with Campaign(stores, [Episode("hanging", time) for time in HANGS]) as furnace:
        furnace.run(4 * DAY, backfill=True)
        furnace.post(f"/versions/{furnace.train(method='linear')['id']}/activate")
        furnace.run(6 * DAY)
        furnace.roll_up()
        last, furnace.alarm_without_verdict, first = furnace.get("/alarms")["items"]
        for alarm in first, last:
            furnace.give_verdict(alarm, real=True)
        yield furnace


def parse_span(span, names=("start", "end")):
    return [datetime.fromisoformat(span[name]) for name in names]


def test_from_training_to_a_rollback_and_an_import(furnace, page_as, poll, tmp_path):
    page = page_as("engineer")
    monitor = region(page, "Fault monitor model")
    status = region(page, "Status model")
    activations = region(page, "Activations")
    comparison = region(page, "Comparison")
    dialog = page.get_by_role("dialog")
    open_page(page, "/models")
    expect(page.locator(".page > .warning")).to_contain_text("No trainer is running")
    expect(status).to_contain_text("10 days of the 30 days that a first model needs. Still needed: 20 days")

    follow(monitor, "Train…")
    expect(page.get_by_label("From", exact=True)).to_have_value(f"{START:%Y-%m-%dT%H:%M}")
    page.get_by_label("To", exact=True).fill(f"{START + 8 * DAY:%Y-%m-%dT%H:%M}")
    page.get_by_label("Search the tags").fill("co2")
    press(page, "Untick them")
    press(page, "Add a span")
    press(page, "Remove")
    with page.expect_response(re.compile("/trends.*tag=top_pressure")):
        page.get_by_label("Chart of").select_option("top_pressure")
    expect(page.locator(".readout")).to_contain_text("Top pressure")
    drag(page, page.locator(".plot"), 1 / 8, 2 / 8)
    press(page, "Leave them out")
    expect(page.locator(".exclusions .warning")).to_have_count(0)
    page.get_by_label("Theme").select_option("dark")
    follow(page, "Alarms")
    page.go_back()
    page.reload()
    expect(page.get_by_label("To", exact=True)).to_have_value(f"{START + 8 * DAY:%Y-%m-%dT%H:%M}")
    press(page, "Start training")

    expect(monitor.locator(".job")).to_contain_text("Queued")
    request = furnace.get("/jobs")["items"][0]["order"]
    dragged, around_alarm = map(parse_span, request["excluded"])
    assert all(abs(time - (START + days * DAY)) < HOUR / 2 for time, days in zip(dragged, (1, 2), strict=True))
    raised, ended = parse_span(furnace.alarm_without_verdict, ("raised_at", "ended_at"))
    assert around_alarm == [raised - LEAD, ended + RECOVERY]
    assert (len(request["tags"]), "top_co2" in request["tags"]) == (len(furnace.get("/models")["tags"]) - 1, False)

    with furnace.database.begin() as connection:
        job = jobs.claim(connection, jobs.next_job(connection, now := datetime.now(UTC)), now)
        jobs.renew_lease(connection, job, now, Stage.TRAINING, 0.4)
    furnace.post("/jobs", {"kind": "status"})
    expect(monitor.locator(".job")).to_contain_text("Learning · 40%")
    press(status, "Cancel job")
    expect(page.get_by_role("region", name="Jobs")).to_contain_text("Cancelled")
    with furnace.database.begin() as connection:
        jobs.release(connection, job)
    furnace.run_jobs()
    poll()
    expect(page.locator("#top .review")).to_have_text("Models to review: 1")

    follow(monitor, "Review version 2")
    expect(comparison.locator("thead").first).to_contain_text("Version 2 (this one)Version 1 (active)")
    expect(comparison.get_by_role("row", name="faults caught").locator(".number")).to_have_text(["1 of 1"] * 2)
    cautions = comparison.get_by_role("row", name=re.compile("^(Cautions|Time in caution)")).locator(".number")
    expect(cautions).to_have_text([re.compile(r"^\d+$")] * 2 + [re.compile(r"^[\d.]+%$")] * 2)
    expect(page.locator(".quality summary")).to_have_text(["Spans left out (2)", "Confirmed faults left out (1)"])
    press(page, "Activate…")
    expect(dialog).to_contain_text("It replaces version 1")
    dialog.get_by_label("Note").fill(MARKUP)
    press(dialog, "Activate")
    expect(page.locator(".version-summary .chip")).to_have_text("Taking over")
    expect(comparison).to_contain_text("version 1, which is no longer active")
    with page.expect_download() as download:
        follow(page, "Export")
    exported = download.value.path().read_bytes()
    assert download.value.suggested_filename == "bf1-monitor-2.model"

    furnace.run(DAY)
    open_page(page, f"/faults?span=172800&end={furnace.clock:%Y-%m-%dT%H:%M}")
    expect(page.locator(".statistic .takeover, .samples .takeover")).to_have_text(["Model v2"] * 2)
    expect(page.locator(".statistic .plot")).to_have_accessible_name(re.compile("Model version 2 took over at"))

    follow(page.locator("#heading"), "Models")
    expect(activations).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)
    press(monitor, "Roll back…")
    expect(dialog).to_have_accessible_name("Roll back to version 1")
    press(dialog, "Roll back")
    expect(monitor.locator(".version")).to_have_text("Version 1")

    page.expected_errors.append("422")
    press(page, "Import…")
    for content, refusal in (
        (bytes(MAX_UPLOAD_BYTES + 1), "the limit is 24 MB"),
        (exported[:-9], "the file"),
        (exported, ""),
    ):
        (file := tmp_path / f"{len(content)}.model").write_bytes(content)
        dialog.get_by_label("Model file").set_input_files(file)
        press(dialog, "Import")
        expect(dialog.get_by_role("alert") if refusal else monitor.locator(".job")).to_contain_text(refusal or "Import")
    assert furnace.run_jobs()["state"] == "done"
    expect(monitor).to_contain_text("the furnace already has this model, as version 2")

    furnace.post("/jobs", {"kind": "status"})
    page_as("viewer")
    poll()
    expect(page.locator(".who")).to_have_text("viewer")
    expect(status.locator(".job")).to_be_visible()
    expect(page.locator(".page :is(button, .button)")).to_have_count(0)
    follow(page.get_by_role("region", name="Versions"), "Fault monitor model, version 2")
    expect(comparison).to_contain_text("Version 1 (active)")
    expect(page.locator(".page :is(button, .button)")).to_have_count(0)


def test_a_change_of_status_model_is_marked_with_a_note_on_its_scale(site, page):
    site.add_normal_furnace()
    with site.database.connect() as connection:
        model = registry.active(connection, "bf1")["status"]
    site.store(Takeover("bf1", site.at(-7200), "status", model.id, "earlier"))
    site.store(replace(site.hour(-10800), model_id="earlier"))
    open_page(page)
    expect(page.locator(".index-trend .takeover")).to_have_text("Model v1")
    expect(page.locator(".statistic .takeover")).to_have_count(0)
    open_page(page, "/report")
    expect(page.locator(".sheet > header")).to_contain_text("The index scale differs")
    for query, caveats in (
        (f"span=10800&end={site.iso(10800)}&earlier=86400", ["These periods were not all graded by the same model"]),
        (f"span=10800&end={site.iso(-10800)}&earlier=86400", []),
        ("span=86400", ["The status model changed in this period"]),
    ):
        open_page(page, f"/history?{query}")
        expect(page.locator(".index > .caveat")).to_have_count(len(caveats))
        expect(page.locator(".index > .caveat")).to_contain_text(caveats)
