"""Training and back-testing on stored history."""

from datetime import UTC, datetime

import pandas as pd
import pytest

from models.conftest import HANGS
from models.rig import TAGS, Campaign
from support import DAY, HOUR, MINUTE, SECOND, START, alter_tag
from tuyere.messages.schemas import Record
from tuyere.models.modelfile import ModelFile
from tuyere.monitor.app import MonitorKind
from tuyere.simulation import Episode
from tuyere.storage.maintenance import Maintenance
from tuyere.streams.log import publish
from tuyere.trainer import history, training

at = datetime.fromisoformat


@pytest.fixture
def tables(monkeypatch):
    """What each fit of a monitor was given."""
    given = []
    fit = MonitorKind.fit
    monkeypatch.setattr(MonitorKind, "fit", lambda kind, data: given.append(data.table) or fit(kind, data))
    return given


def test_a_fit_gets_the_chosen_period_and_tags_as_they_were_sent(furnace, tables):
    start = START + DAY
    end = START + 7 * DAY
    pause = (START + 2 * DAY, START + 3 * DAY)
    excluded = [{"start": pause[0].isoformat(), "end": pause[1].isoformat()}]
    version = furnace.train(start=start.isoformat(), end=end.isoformat(), tags=TAGS[:5], excluded=excluded)
    sent = furnace.simulator.readings(start, end, furnace.step)[TAGS[:5]]
    pd.testing.assert_frame_equal(
        tables[0], sent[(sent.index <= pause[0]) | (sent.index > pause[1])], check_names=False, check_freq=False
    )
    assert (version["method"], version["number"], version["created_by"]) == ("linear", 2, "engineer")
    assert (version["quality"]["hours"], version["quality"]["hours_with_data"]) == (144, 120)
    assert [(tag["tag"], tag["coverage"]) for tag in version["quality"]["tags"]] == [(tag, 1) for tag in TAGS[:5]]


def test_the_report_shows_a_gap_and_impossible_values(furnace):
    start = furnace.clock
    furnace.change = lambda rows: alter_tag(rows, "top_co", start, start + DAY, lambda values: values * 100)
    furnace.run(4 * DAY)
    quality = furnace.train(start=start.isoformat(), end=furnace.clock.isoformat())["quality"]
    [tag] = [tag for tag in quality["tags"] if tag["tag"] == "top_co"]
    assert (tag["coverage"], tag["out_of_range"], tag["high"] < 40) == (0.75, 0.25, True)


def test_a_confirmed_fault_is_never_learned(furnace, tables):
    whole = {"start": START.isoformat(), "end": furnace.clock.isoformat()}
    unaware = furnace.train(**whole)
    assert (unaware["quality"]["unjudged_alarms"], unaware["quality"]["faults"]) == (2, [])

    _, alarm = furnace.get("/alarms")["items"]
    furnace.give_verdict(alarm, real=True)
    assert len(furnace.get(f"/versions/{unaware['id']}")["learned_faults"]) == 1
    assert "since been confirmed" in furnace.post(f"/versions/{unaware['id']}/activate", status=409)["detail"]

    aware = furnace.train(**whole)
    fault = slice(at(alarm["raised_at"]) - HOUR + SECOND, at(alarm["ended_at"]) + 2 * HOUR)
    assert (len(tables[0][fault]) > 20, len(tables[1][fault])) == (True, 0)
    assert (aware["quality"]["unjudged_alarms"], aware["learned_faults"]) == (1, [])
    furnace.post(f"/versions/{aware['id']}/activate")

    furnace.give_verdict(furnace.get("/alarms")["items"][0], real=True)
    assert furnace.plan() == [("monitor", "learned_fault")]


def test_a_logged_stoppage_is_not_learned(furnace, tables):
    stop = START + 2 * DAY
    again = START + 2 * DAY + 5 * HOUR
    lines = {"off_blast": stop, "on_blast": again}
    publish(furnace.log, [Record(type="log", furnace="bf1", time=time, event=event) for event, time in lines.items()])
    furnace.run(HOUR)
    furnace.train()
    assert (len(tables[0][stop - HOUR : stop]) > 5, len(tables[0][stop + SECOND : again])) == (True, 0)


def test_the_back_test_of_the_active_model_is_what_the_control_room_saw_and_counts_by_the_verdicts(furnace):
    second, first = furnace.get("/alarms")["items"]
    blind = furnace.train(end=(START + 8 * DAY).isoformat(), tags=["top_temperature_1"], step_s=3600)
    seen = blind["comparison"]["monitor"]["active"]
    assert [(each["raised_at"], each["ended_at"], each["role"]) for each in seen["alarms"]] == [
        (each["raised_at"], each["ended_at"], "unjudged") for each in (first, second)
    ]
    assert (seen["judged_h"], seen["false_alarms"], seen["unjudged_alarms"]) == (96, 0, 2)

    furnace.give_verdict(first, real=True)
    furnace.give_verdict(second, real=False)
    furnace.post(f"/versions/{blind['id']}/compare")
    furnace.run_jobs()
    trials = furnace.get(f"/versions/{blind['id']}")["comparison"]["monitor"]
    figures = "caught", "missed", "delays_s", "false_alarms", "unjudged_alarms"
    assert [trials["active"][name] for name in figures] == [1, 0, [0], 1, 0]
    assert [trials["candidate"][name] for name in figures] == [0, 1, [None], 0, 0]
    assert [(HANGS[0] <= at(fault["start"]), fault["condition"]) for fault in trials["faults"]] == [(True, "hanging")]


def test_a_status_comparison_shows_the_scale_moving_and_agrees_with_the_live_forecasts(furnace):
    furnace.post(f"/versions/{furnace.train('status')['id']}/activate")
    furnace.change = lambda rows: rows.assign(top_co=rows.top_co + 2, top_co2=rows.top_co2 - 2)
    changed_at = furnace.clock
    furnace.run(10 * DAY)
    comparison = furnace.train("status", start=changed_at.isoformat())["comparison"]
    found = comparison["status"]
    span = {"start": comparison["start"], "end": comparison["end"]}
    live = [hour["first_index"] for hour in furnace.get("/hours", **span)["hours"]]
    assert found["active"]["index"] == pytest.approx(live, abs=0.01)
    assert found["active"]["forecasts"]["index"] == pytest.approx(
        furnace.get("/forecasts", **span)["track_record"], rel=1e-3
    )
    assert found["shift"]["mean"] == pytest.approx(found["candidate"]["mean"] - found["active"]["mean"], abs=0.01)
    assert (found["shift"]["mean"] > 30, sum(found["candidate"]["grades"].values())) == (True, 60)


def test_with_no_later_data_there_is_a_candidate_and_no_comparison(furnace):
    furnace.post("/jobs", {"kind": "monitor", "end": furnace.clock.isoformat()})
    job = furnace.run_jobs()
    assert (job["state"], furnace.get(f"/versions/{job['model_id']}")["comparison"]) == ("done", None)
    assert "too little data after" in job["problem"]


def test_fast_data_is_averaged_a_slip_survives_that_and_expired_data_gives_a_slower_model(folder_stores):
    slip = START + 200 * MINUTE + 10 * SECOND
    with Campaign(
        folder_stores, step=5 * SECOND, tags=[*TAGS[:2], "top_pressure", "stockline_1", "stockline_2"]
    ) as furnace:
        furnace.run(3 * HOUR, backfill=True)
        first = furnace.train(method="linear")
        assert first["step_s"] == 30
        furnace.post(f"/versions/{first['id']}/activate")
        furnace.change = lambda rows: rows.assign(
            **{rod: rows[rod] + 1.2 * (rows.index == slip) for rod in furnace.tags[-2:]}
        )
        furnace.run(HOUR)
        [alarm] = furnace.get("/alarms")["items"]
        [tried] = furnace.train(end=first["trained_to"], seed=1)["comparison"]["monitor"]["active"]["alarms"]
        assert (tried["raised_at"], tried["condition"]) == (alarm["raised_at"], "slip")

        furnace.roll_up()
        assert Maintenance(furnace.database, furnace.series, raw_days=1).expire(datetime.now(UTC) + 2 * DAY)
        slower = furnace.train()
        assert (slower["step_s"], "only whole minutes" in slower["quality"]["notes"][0]) == (60, True)
        furnace.post("/jobs", {"kind": "monitor", "step_s": 30})
        assert "only whole minutes are kept" in furnace.run_jobs()["problem"]


def test_a_back_test_goes_from_expired_readings_over_a_gap_into_raw_ones(folder_stores):
    hangs = [Episode("hanging", START + hours * HOUR) for hours in (78, 110)]
    with Campaign(folder_stores, hangs, step=2 * MINUTE) as furnace:
        furnace.run(3 * DAY)
        model = furnace.train(method="linear")["id"]
        furnace.post(f"/versions/{model}/activate")
        furnace.run(DAY)
        furnace.roll_up()
        maintenance = Maintenance(furnace.database, furnace.series, raw_days=1)
        while maintenance.expire(datetime.now(UTC) + 2 * DAY):
            pass
        furnace.clock += 3 * HOUR
        furnace.run(21 * HOUR)
        furnace.post(f"/versions/{model}/compare")
        furnace.run_jobs()
        tried = furnace.get(f"/versions/{model}")["comparison"]["monitor"]["candidate"]["alarms"]
        live = furnace.get("/alarms")["items"][::-1]
    assert [alarm["condition"] for alarm in tried] == ["hanging", "hanging"]
    assert [alarm["raised_at"] for alarm in tried] == [alarm["raised_at"] for alarm in live]


def test_an_hourly_model_is_compared_on_the_minute_means_of_a_fast_feed(furnace, monkeypatch):
    model = furnace.train("status", end=furnace.clock.isoformat())["id"]
    furnace.post(f"/versions/{model}/activate")
    furnace.run(DAY)
    furnace.step = 20 * SECOND
    furnace.run(6 * HOUR)
    monkeypatch.setattr(history, "point_blocks", None)
    furnace.post(f"/versions/{model}/compare")
    assert furnace.run_jobs()["problem"] is None
    tried = furnace.get(f"/versions/{model}")["comparison"]["status"]["candidate"]["index"]
    live = furnace.get("/hours", start=(furnace.clock - 5 * HOUR).isoformat(), end=furnace.clock.isoformat())["hours"]
    assert tried[-5:] == pytest.approx([hour["first_index"] for hour in live], abs=0.01)
    assert None not in tried[-5:]


def test_training_knows_the_furnaces_config_and_its_own_analyses(folder_stores):
    described = {"tags": {"top_co": {"label": "CO", "unit": "%", "high": 10.0}}, "settings": {"slip_m": 0.9}}
    with Campaign(folder_stores, entry=described) as furnace:
        times = [START + n * 2 * HOUR for n in range(1, 24)]
        publish(
            furnace.log,
            [Record(type="lab", furnace="bf1", time=time, values={"basicity": 1 + time.hour / 99}) for time in times],
        )
        furnace.run(2 * DAY, backfill=True)
        content = furnace.request("GET", f"/versions/{furnace.train(method='linear')['id']}/file").content
    manifest = ModelFile.from_bytes(content, "it").manifest
    assert (manifest.settings["slip_m"], "top_co" in manifest.tags) == (0.9, False)
    assert [signal["sampled"] for signal in manifest.settings["signals"] if signal["name"] == "basicity"] == [True]


@pytest.mark.parametrize(
    ("order", "status", "said"),
    [
        ({"tags": ["top_c0"]}, 422, "did you mean 'top_co'"),
        ({"kind": "stats"}, 422, "did you mean 'status'"),
        ({"method": "lstn"}, 422, "did you mean 'lstm'"),
        ({"kind": "status", "step_s": 60}, 422, "a fixed step"),
        ({"start": "2024-03-05T00:00:00Z", "end": "2024-03-04T00:00:00Z"}, 422, "not after its start"),
        ({"start": "2025-01-01T00:00:00Z"}, 409, "no stored readings in that period"),
        ({"end": "2020-01-01T00:00:00Z"}, 409, "no stored readings in that period"),
        ({"start": "2000-01-01T00:00:00Z"}, 422, "over five years"),
        ({"excluded": [{"start": "2024-03-05T00:00:00Z", "end": "2024-03-05T00:00:00Z"}]}, 422, "not after its start"),
    ],
)
def test_an_order_that_cannot_be_met_is_refused_at_once(furnace, order, status, said):
    assert said in furnace.post("/jobs", {"kind": "monitor"} | order, status)["detail"]
    assert len(furnace.get("/jobs")["items"]) == 1


def test_a_job_that_cannot_be_done_says_why_and_leaves_nothing(furnace, monkeypatch):
    everything = [{"start": START.isoformat(), "end": furnace.clock.isoformat()}]
    for order, said in (
        ({"excluded": everything}, "no values outside the spans"),
        ({"end": (START + 3 * HOUR).isoformat()}, "too little data"),
        ({"kind": "status", "tags": ["top_pressure"]}, "the index needs 2 parameters"),
    ):
        furnace.post("/jobs", {"kind": "monitor"} | order)
        job = furnace.run_jobs()
        assert (job["state"], said in job["problem"]) == ("failed", True), job["problem"]
    monkeypatch.setattr(training, "MAX_VALUES", 1000)
    furnace.post("/jobs", {"kind": "monitor"})
    assert "over the limit of 1,000" in furnace.run_jobs()["problem"]
    assert len(furnace.get("/versions")["items"]) == 1


def test_at_most_half_of_what_the_active_model_has_not_seen_is_held_back(furnace):
    def usual_end():
        return at(furnace.get("/models")["monitor"]["period"]["end"])

    assert usual_end() == furnace.clock - 2 * DAY
    furnace.post(f"/versions/{furnace.train(end=(furnace.clock - DAY).isoformat())['id']}/activate")
    assert usual_end() == furnace.clock - DAY / 2


def test_a_stoppage_that_was_logged_before_the_period_counts(furnace, tables):
    lines = {"off_blast": START - DAY, "on_blast": START + 2 * DAY}
    publish(furnace.log, [Record(type="log", furnace="bf1", time=time, event=event) for event, time in lines.items()])
    furnace.run(HOUR)
    furnace.train()
    assert tables[0].index[0] > lines["on_blast"]


def test_a_slow_fault_is_left_out_from_long_before_its_alarm_and_an_import_over_one_says_so(furnace):
    _, alarm = furnace.get("/alarms")["items"]
    over_it = furnace.request("GET", f"/versions/{furnace.train(end=furnace.clock.isoformat())['id']}/file").content
    furnace.request("PUT", f"/alarms/{alarm['id']}/verdict", json={"real": True, "condition": "cold_hearth"})
    [fault] = furnace.train(end=furnace.clock.isoformat())["quality"]["faults"]
    assert at(fault["start"]) == at(alarm["raised_at"]) - 8 * HOUR

    file = ModelFile.from_bytes(over_it, "it")
    furnace.request(
        "POST", "/imports", content=ModelFile.seal(file.manifest.model_copy(update={"seed": 9}), file.arrays).to_bytes()
    )
    assert len(furnace.post(f"/versions/{furnace.run_jobs()['model_id']}/activate")["learned_faults"]) == 1


def test_a_dead_links_zeros_and_impossible_values_are_not_averaged_into_an_index(folder_stores):
    def spoilt(rows):
        rows.iloc[3::97] = 0
        rows.iloc[7::89, rows.columns.get_loc("top_co")] = 140
        return rows

    with Campaign(folder_stores, step=2.5 * MINUTE) as furnace:
        furnace.run(5 * DAY, backfill=True)
        model = furnace.train("status")["id"]
        furnace.post(f"/versions/{model}/activate")
        furnace.change = spoilt
        start = furnace.clock
        furnace.run(2 * DAY)
        furnace.post(f"/versions/{model}/compare")
        furnace.run_jobs()
        tried = furnace.get(f"/versions/{model}")["comparison"]["status"]["candidate"]["index"]
        live = furnace.get("/hours", start=start.isoformat(), end=furnace.clock.isoformat())["hours"]
    assert tried[1:] == pytest.approx([hour["first_index"] for hour in live][1:], abs=0.01)
