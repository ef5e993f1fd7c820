"""The hearth model on the platform, which knows it only as a kind."""

import numpy as np
import pytest

from hearth_hours import hearth_hour, store_hours
from models.rig import TAGS, Campaign
from support import DAY, HOUR, START, register_furnace
from tuyere.bootstrap.kinds import installed_kinds
from tuyere.models.performance import ServicePeriod
from tuyere.plant.levers import Lever
from tuyere.storage.spans import Span

LEVERS = ["coal_injection", "blast_temperature"]


def test_it_is_trained_by_itself_run_from_the_log_compared_and_served(stores):
    days = installed_kinds()["hearth"].policy.min_first_data
    with Campaign(stores, step=HOUR / 2, tags=[*TAGS, *LEVERS]) as furnace:
        furnace.run(days + DAY, backfill=True)
        furnace.roll_up()
        assert furnace.plan() == [("monitor", "first"), ("hearth", "first")]
        furnace.post(f"/jobs/{furnace.get('/jobs')['items'][1]['id']}/cancel")
        first = furnace.run_jobs()["model_id"]
        furnace.run(2 * DAY)

        hours = furnace.get("/hearth/hours")["hours"]
        assert [hour["model_id"] for hour in hours] == [first] * 24
        assert [step["mean"] for step in furnace.get("/outputs/hearth")["series"]["heat"]] == [
            hour["heat"] for hour in hours
        ]
        trial = furnace.post("/hearth/what-if", {"changes": {"coal": 1}, "time": hours[-1]["time"]})
        assert trial["course"]["expected"][-1] > hours[-1]["course"]["expected"][-1]

        second = furnace.train("hearth", start=(START + DAY).isoformat(), end=(START + days + DAY).isoformat())
        health = furnace.get("/models")["kinds"]["hearth"]["health"]
        record = health["forecasts"]["heat"]
        hours = furnace.get("/hearth/hours", start=START.isoformat())["hours"]
        errors = [a["course"]["expected"][3] - b["heat"] for a, b in zip(hours, hours[4:], strict=False) if a["course"]]
        assert (health["judged_h"], record["count"]) == (48, len(errors))
        assert record["rmse"] == pytest.approx(np.sqrt(np.mean(np.square(errors))))
        # A back-test warms up on earlier hours, which the live model did not have.
        compared = second["comparison"]["figures"]["active"]
        assert compared["Hours forecast"] == 44
        assert compared["Error of the level 4 h on (°C, RMS)"] == pytest.approx(record["rmse"], rel=0.3)
        assert compared["Error of “no change” (°C, RMS)"] == pytest.approx(record["no_change_rmse"], rel=0.3)
        furnace.post(f"/versions/{second['id']}/activate")
        furnace.run(HOUR)
        assert [(each["kind"], each["number"]) for each in furnace.get("/takeovers")] == [("hearth", 2)]
        assert furnace.get("/hearth")["last_hour"]["model_id"] == second["id"]
        assert furnace.get("/hearth")["last_hour"]["course"]
        assert furnace.get("/models")["kinds"]["hearth"]["problem"] is None


def test_a_furnace_without_casts_gets_no_job_and_is_told_why(folder_stores, monkeypatch):
    with Campaign(folder_stores, step=HOUR) as furnace:
        monkeypatch.setattr(type(furnace.simulator), "records", lambda *_: [])
        furnace.run(installed_kinds()["hearth"].policy.min_first_data + DAY, backfill=True)
        furnace.roll_up()
        assert furnace.plan() == [("monitor", "first")]
        refusal = furnace.post("/jobs", {"kind": "hearth"}, 409)["detail"]
        assert "needs hot_metal_temperature or hot_metal_si" in refusal
        assert [furnace.get()["hearth"][name] for name in ("state", "stale_because")] == ["no_model", None]


@pytest.mark.embedded
def test_every_hour_that_advises_a_change_is_in_the_record(stores, hearth_file):
    register_furnace(stores.database, "bf1", hearth_file)
    entry = {"settings": {"hot_metal_temperature_band": [1530, 1570]}}
    with Campaign(stores, tags=[*TAGS, *LEVERS], entry=entry) as furnace:
        furnace.run(DAY)
        advised = [hour for hour in furnace.get("/hearth/hours")["hours"] if hour["advice"]]
        assert advised
        assert [each["hour"] for each in furnace.get("/hearth/advice")["items"]] == advised[::-1]


@pytest.mark.embedded
@pytest.mark.parametrize(("coal", "days", "reasons"), [(50, 15, []), (80, 5, []), (80, 15, ["drift"])], ids=str)
def test_a_lever_that_stays_outside_its_learned_range_calls_for_a_refit(stores, hearth_file, coal, days, reasons):
    manifest = hearth_file.manifest
    register_furnace(stores.database, "bf1", hearth_file)
    hours = [hearth_hour(START + n * HOUR, coal=coal) for n in range(1, 24 * days)]
    for hour in hours:
        hour.levers = {Lever.COAL: hour.levers[Lever.COAL]}
    store_hours(stores.database, "bf1", manifest.id, hours)
    with stores.database.connect() as connection:
        period = ServicePeriod(connection, "bf1", manifest, Span(START, hours[-1].time), [])
        assert [each.reason for each in installed_kinds()["hearth"].assess(period, []).concerns] == reasons
