"""What is trained without being asked, and what is not."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.rig import Campaign
from support import DAY, HOUR, MINUTE, START
from tuyere.messages.results import Alarm, Diagnosis, Forecast
from tuyere.models.lifecycle.drift import find_drifts
from tuyere.plant.conditions import Condition
from tuyere.plant.states import ForecastMethod
from tuyere.simulation import Episode
from tuyere.storage import furnaces
from tuyere.storage.furnaces import DataOrigin
from tuyere.storage.models import promotion
from tuyere.storage.results import store

at = datetime.fromisoformat


def concerns(furnace, kind="monitor"):
    return [each["reason"] for each in furnace.get("/models")[kind]["health"]["concerns"]]


def configure(furnace, **entry):
    furnace.entry = replace(furnace.entry, **entry)
    with furnace.database.begin() as connection:
        furnaces.register(connection, furnace.entry)


def plan(furnace):
    """Leave out the hearth, whose first model would come in the middle of these tests."""
    return furnace.plan(without="hearth")


def go_on(furnace, length):
    furnace.run(length)
    furnace.roll_up()


def test_a_first_model_waits_for_enough_data_and_one_that_fails_is_tried_ever_more_seldom(folder_stores):
    with Campaign(folder_stores, step=HOUR) as furnace:
        furnace.change = lambda rows: rows * 0 + 100
        go_on(furnace, 7 * DAY - HOUR)
        assert (furnace.get("/models")["stored_h"], plan(furnace)) == (167, [])
        tried = []
        for day in range(8):
            go_on(furnace, DAY if day else HOUR)
            if plan(furnace) == plan(furnace) == [("monitor", "first")]:
                tried.append((day, furnace.run_jobs()["state"]))
        assert tried == [(day, "failed") for day in (0, 1, 3, 7)]


def test_a_first_model_that_is_not_fit_to_use_stays_a_candidate(folder_stores):
    with Campaign(folder_stores, step=20 * MINUTE) as furnace:
        upset = np.where(np.arange(7 * 72) >= 6 * 72, np.random.default_rng(0).uniform(0.9, 1.1, 7 * 72), 1)
        furnace.change = lambda rows: rows.assign(top_co=rows.top_co * upset, top_co2=rows.top_co2 / upset**1.5)
        go_on(furnace, 7 * DAY)
        plan(furnace)
        furnace.run_jobs()
        service = furnace.get("/models")["monitor"]
        assert (service["active"], service["candidate"]["validation"]["fit_to_use"]) == (None, 0)


def test_an_old_model_gets_one_successor_like_itself_and_stays_active(furnace):
    first = furnace.get("/models")["monitor"]
    assert at(first["health"]["refit_at"]) == START + (8 + 182) * DAY
    assert (concerns(furnace), plan(furnace)) == ([], [])
    chosen = furnace.train(end=(START + 8 * DAY).isoformat(), tags=["blast_pressure", "blast_volume", "top_pressure"])
    furnace.post(f"/versions/{chosen['id']}/activate")

    configure(furnace, settings={"refit_days": 12})
    go_on(furnace, 8 * DAY - HOUR)
    assert plan(furnace) == []
    go_on(furnace, HOUR)
    configure(furnace, source=DataOrigin.REPLAY)
    assert (concerns(furnace), plan(furnace)) == (["age"], [])
    configure(furnace, source=DataOrigin.PLANT)
    assert plan(furnace) == [("monitor", "age")]
    furnace.run_jobs()
    service = furnace.get("/models")["monitor"]
    assert (service["active"]["id"], service["candidate"]["tags"], service["candidate"]["method"]) == (
        chosen["id"],
        chosen["tags"],
        "linear",
    )

    furnace.post(f"/versions/{service['candidate']['id']}/dismiss")
    go_on(furnace, DAY)
    assert plan(furnace) == []
    furnace.clock += 29 * DAY
    go_on(furnace, HOUR)
    assert plan(furnace) == [("monitor", "age")]
    configure(furnace, settings={"refit_days": 0})
    assert concerns(furnace) == []


def add_alarms(furnace, count, length, diagnosis=None):
    model = furnace.get()["monitor"]["model"]["id"]
    times = [furnace.clock - 3 * DAY + n * HOUR for n in range(count)]
    with furnace.database.begin() as connection:
        store(connection, [Alarm("bf1", time, model, 1, {}, time + length, diagnosis=diagnosis) for time in times])
    return furnace.get("/alarms")["items"][:count]


def test_false_alarms_count_only_once_they_are_judged(furnace):
    go_on(furnace, 4 * DAY)
    *alarms, last = add_alarms(furnace, 7, MINUTE)
    for alarm in alarms:
        furnace.give_verdict(alarm, real=False)
    assert concerns(furnace) == []
    furnace.give_verdict(last, real=False)
    record = furnace.get("/models")["monitor"]["health"]["alarms"]
    assert (record["false"], record["unjudged"], record["false_a_day"]) == (7, 2, pytest.approx(7 / 8, abs=0.03))
    assert plan(furnace) == [("monitor", "false_alarms")]


def test_a_long_alarm_is_the_models_concern_unless_it_is_confirmed(furnace):
    go_on(furnace, 4 * DAY)
    [alarm] = add_alarms(furnace, 1, 2 * DAY)
    assert concerns(furnace) == ["much_alarm"]
    furnace.give_verdict(alarm, real=True)
    assert concerns(furnace) == []


def test_a_long_alarm_of_the_hearth_is_no_grounds_for_a_new_model(furnace):
    go_on(furnace, 4 * DAY)
    add_alarms(furnace, 1, 2 * DAY, Diagnosis(Condition.COLD_HEARTH, []))
    assert (concerns(furnace), plan(furnace)) == ([], [])


def test_a_confirmed_fault_is_no_drift_however_long_it_lasts(furnace):
    furnace.change = lambda rows: rows.assign(top_co=rows.top_co + 3, top_co2=rows.top_co2 - 3)
    began = furnace.clock
    go_on(furnace, 8 * DAY)
    assert concerns(furnace) == ["drift"]
    with furnace.database.begin() as connection:
        store(connection, [Alarm("bf1", began + MINUTE, "other", 1, {})])
    [standing] = [alarm for alarm in furnace.get("/alarms")["items"] if not alarm["ended_at"]]
    furnace.give_verdict(standing, real=True)
    assert (concerns(furnace), plan(furnace)) == ([], [])


@pytest.mark.parametrize(
    ("count", "miss", "reach", "found"),
    [(500, 9, 10, []), (500, 11, 12, ["forecast_error"]), (500, 9, 8, ["narrow_band"]), (499, 11, 8, [])],
)
def test_forecasts_are_held_against_no_change_and_their_band(furnace, status_file, count, miss, reach, found):
    model = status_file.manifest.id
    times = [furnace.clock - n * HOUR for n in range(count)]
    made = [
        Forecast("bf1", "index", time, time, model, ForecastMethod.BOOSTED, 0, -reach, reach, miss - 10, 0, miss)
        for time in times
    ]
    with furnace.database.begin() as connection:
        promotion.install(connection, "bf1", status_file, START)
        store(connection, made)
    assert concerns(furnace, "status") == found


@given(st.lists(st.sampled_from([-3, -1, 0, 1.9, 2.1, 50]), min_size=1, max_size=12), st.integers(1, 7))
def test_drift_is_an_unbroken_run_of_days_to_one_side_up_to_the_present(levels, lasting):
    samples = [
        (START + day * DAY + hour * HOUR, {"a": level if hour > 5 else -level})
        for day, level in enumerate(levels)
        for hour in range(1, 25)
    ]
    [drift] = find_drifts(samples, lasting)
    assert drift.levels == levels
    assert (drift.since is not None) == (
        len(levels) >= lasting and (min(levels[-lasting:]) > 2 or max(levels[-lasting:]) < -2)
    )


def test_a_first_index_is_followed_by_one_of_two_months_and_so_is_a_drifted_one(folder_stores):
    with Campaign(folder_stores, step=HOUR) as furnace:

        def status_job():
            """What it is trained for and on how many days."""
            plan(furnace)
            furnace.run_jobs()
            job = next(job for job in furnace.get("/jobs")["items"] if job["kind"] == "status")
            furnace.post(f"/versions/{job['model_id']}/activate")
            return job["reason"], (at(job["order"]["end"]) - at(job["order"]["start"])).days

        go_on(furnace, 30 * DAY)
        assert status_job() == ("first", 30)
        furnace.run(43 * DAY, backfill=True)
        assert concerns(furnace, "status") == []
        go_on(furnace, DAY + HOUR)
        assert status_job() == ("more_data", 60)
        furnace.change = lambda rows: rows.assign(top_co=rows.top_co + 3, top_co2=rows.top_co2 - 3)
        go_on(furnace, 29 * DAY)
        assert status_job() == ("drift", 66)


def test_a_furnace_that_is_off_blast_gets_no_model_of_its_stoppage(folder_stores):
    with Campaign(folder_stores, [Episode("wind_down", START - DAY, duration=9 * DAY)], step=20 * MINUTE) as furnace:

        def first_job(days):
            go_on(furnace, days * DAY)
            assert plan(furnace) == [("monitor", "first")]
            return furnace.run_jobs()["problem"]

        assert "off blast" in first_job(7)
        assert "stays a candidate: only 4" in first_job(3)
        assert furnace.get("/models")["monitor"]["active"] is None
        assert first_job(3) is None
        assert furnace.get("/models")["monitor"]["active"]["number"] == 2


def test_an_inherited_alarm_and_many_unjudged_ones_count_against_a_model(furnace):
    go_on(furnace, 4 * DAY)
    add_alarms(furnace, 19, MINUTE)
    assert (concerns(furnace), furnace.get("/models")["monitor"]["health"]["alarms"]["false_a_day"]) == (
        ["much_alarm"],
        None,
    )
    with furnace.database.begin() as connection:
        store(connection, [Alarm("bf1", START, "the one before", 1, {})])
    assert furnace.get("/models")["monitor"]["health"]["alarms"]["alarm_share"] > 0.99


def test_a_candidate_that_a_verdict_has_barred_is_soon_replaced(furnace):
    configure(furnace, settings={"refit_days": 1})
    go_on(furnace, 4 * DAY)
    assert plan(furnace) == [("monitor", "age")]
    furnace.run_jobs()
    furnace.give_verdict(furnace.get("/alarms")["items"][-1], real=True)
    assert plan(furnace) == []
    go_on(furnace, HOUR)
    assert plan(furnace) == [("monitor", "age")]
    assert furnace.get(f"/versions/{furnace.run_jobs()['model_id']}")["learned_faults"] == []
