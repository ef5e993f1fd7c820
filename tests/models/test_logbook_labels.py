"""Stoppages and missed faults from the logbook, in training, comparisons and health."""

from datetime import datetime

from models.conftest import HANGS
from support import DAY, HOUR, MINUTE, SECOND, START
from tuyere.monitor.app import MonitorKind


def enter(furnace, kind, start, end, **more):
    return furnace.post("/logbook", {"kind": kind, "start": start.isoformat(), "end": end.isoformat(), **more})


def monitor_health(furnace):
    return furnace.get("/models")["kinds"]["monitor"]["health"]


def test_neither_is_learned_and_a_candidate_that_learned_the_fault_is_barred(furnace, monkeypatch):
    tables = []
    fit = MonitorKind.fit
    monkeypatch.setattr(MonitorKind, "fit", lambda kind, data: tables.append(data.table) or fit(kind, data))
    period = {"start": START.isoformat(), "end": (START + 9 * DAY).isoformat()}
    unaware = f"/versions/{furnace.train(**period)['id']}"

    stop, slip = START + 2 * DAY, START + 4 * DAY
    enter(furnace, "stoppage", stop, stop + 5 * HOUR)
    fault = enter(furnace, "missed_fault", slip, slip + HOUR, condition="slip")
    assert "trained over a fault" in furnace.post(f"{unaware}/activate", status=409)["detail"]
    assert "learned_fault" in [concern["reason"] for concern in monitor_health(furnace)["concerns"]]

    aware = furnace.train(**period)
    left_out = tables[0].index.difference(tables[-1].index)
    expected = [tables[0][stop + SECOND : stop + 5 * HOUR], tables[0][slip - HOUR + SECOND : slip + 3 * HOUR]]
    assert list(left_out) == [time for part in expected for time in part.index]
    assert (len(aware["quality"]["faults"]), aware["learned_faults"]) == (1, [])

    furnace.post(f"/logbook/{fault['id']}/withdraw", {"version": 1})
    furnace.post(f"{unaware}/activate")


def test_a_missed_fault_is_one_to_catch_and_counts_once(furnace):
    _, alarm = furnace.get("/alarms")["items"]
    furnace.give_verdict(alarm, real=True)
    enter(furnace, "missed_fault", HANGS[0], HANGS[0] + HOUR, condition="hanging")  # the same as that alarm
    enter(furnace, "missed_fault", START + DAY, START + DAY + HOUR, condition="slip")  # before the model's time
    enter(furnace, "missed_fault", START + 10 * DAY, START + 10 * DAY + HOUR, condition="slip", id="unseen")
    enter(furnace, "missed_fault", HANGS[1] - 20 * MINUTE, HANGS[1] + HOUR, condition="hanging", id="seen")

    compared = furnace.train(end=(START + 8 * DAY).isoformat())["comparison"]["monitor"]
    assert [fault["entry_id"] for fault in compared["faults"]] == [None, "unseen", "seen"]
    active = compared["active"]
    raised_at = datetime.fromisoformat(active["alarms"][-1]["raised_at"])
    delay_s = (raised_at - HANGS[1] + 20 * MINUTE).total_seconds()
    assert (active["caught"], active["missed"], active["delays_s"]) == (2, 1, [0, None, delay_s])
    counts = monitor_health(furnace)["alarms"]
    assert (counts["real"], counts["unjudged"], counts["missed"]) == (1, 1, 3)
