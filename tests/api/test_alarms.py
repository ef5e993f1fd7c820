"""An alarm's life, as operators meet it through the API."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import MINUTE, SECOND, START, rows_of
from tuyere.alarms.load import AlarmRecord, measure_load
from tuyere.storage.alarms.alarms import find
from tuyere.storage.schema import results as result_tables


class Desk:
    """An operator at furnace bf1."""

    def __init__(self, site, client):
        self.site, self.client = site, client
        site.add_adaptive_furnace()

    def call(self, method, path, body=None, status=None):
        answer = self.client.request(method, f"/api/v1{path}", json=body)
        assert answer.status_code == status if status else answer.is_success, answer.text
        return answer.json() if answer.content else None

    def on(self, raised, method="GET", action="", body=None, status=None):
        return self.call(method, f"/furnaces/bf1/alarms/{int(self.site.at(raised).timestamp())}{action}", body, status)

    def shelve(self, condition, minutes=10, status=None):
        return self.call("PUT", f"/furnaces/bf1/shelves/{condition}", {"reason": "Rod 2", "minutes": minutes}, status)

    def at(self, seconds, *results):
        """Gives the alarms that need attention then."""
        self.site.clock = seconds
        self.site.store(*results)
        return [(alarm["condition"], alarm["state"]) for alarm in self.call("GET", "/overview")["alarms"]]

    def story(self, raised):
        return [entry["happening"] for entry in self.on(raised)["journal"]]


@pytest.fixture
def desk(site, client_as):
    return Desk(site, client_as("operator"))


def test_acknowledged_and_then_over(site, desk, client):
    assert (
        desk.at(10, site.diagnosed_alarm(10))
        == desk.at(20, site.diagnosed_alarm(10))
        == [("hanging", "unacknowledged")]
    )
    alarm = desk.on(10, "POST", "/acknowledge")
    assert (alarm["priority"], alarm["acknowledged_at"]) == ("high", site.iso(20))
    assert desk.at(20) == desk.at(30, site.diagnosed_alarm(10)) == [("hanging", "acknowledged")]
    assert desk.on(10, "POST", "/acknowledge")["acknowledged_at"] == site.iso(20)
    assert desk.at(40, site.diagnosed_alarm(10, 40)) == []
    assert (desk.on(10)["state"], desk.story(10)) == ("closed", ["raised", "acknowledged", "ended"])
    audited = [entry for entry in client.get("/api/v1/audit").json()["items"] if entry["action"].startswith("alarm")]
    assert [(entry["action"], entry["who"]) for entry in audited] == [("alarm_acknowledged", alarm["acknowledged_by"])]


def test_one_that_comes_and_goes_unseen_waits_for_its_acknowledgement(site, desk):
    assert desk.at(60, site.diagnosed_alarm(10, 12, "slip")) == desk.at(9000) == [("slip", "returned")]
    desk.on(10, "POST", "/acknowledge")
    assert desk.at(9000) == []


def test_one_that_grows_graver_must_be_acknowledged_again(site, desk):
    desk.at(10, site.diagnosed_alarm(10, condition="unrecognised"))
    desk.on(10, "POST", "/acknowledge")
    assert desk.at(20, site.diagnosed_alarm(10)) == [("hanging", "unacknowledged")]
    assert "become hanging" in desk.on(10, "POST", "/acknowledge", {"condition": "unrecognised"}, 409)["detail"]
    desk.on(10, "POST", "/acknowledge", {"condition": "hanging"})
    assert desk.at(30, site.diagnosed_alarm(10, condition="slip")) == [("slip", "acknowledged")]


def test_a_shelf_covers_its_condition_only_and_runs_out_by_the_clock(site, desk):
    desk.at(10, site.diagnosed_alarm(10))
    desk.on(10, "POST", "/acknowledge")
    assert desk.shelve("hanging")["until"] == site.iso(610)
    assert desk.at(10) == [("hanging", "shelved")]
    assert desk.at(
        100, site.diagnosed_alarm(10, 50), site.diagnosed_alarm(60, 70), site.diagnosed_alarm(80, 90, "slip")
    ) == [("slip", "returned")]
    assert desk.at(609, site.diagnosed_alarm(600))[0] == ("hanging", "shelved")
    assert desk.on(600)["shelf"]["reason"] == "Rod 2"
    assert desk.at(611)[0] == ("hanging", "unacknowledged")
    assert desk.story(60) == ["raised", "shelved", "ended"]


def test_no_acknowledgement_outlasts_a_shelf(site, desk):
    desk.at(10, site.diagnosed_alarm(10, condition="channeling"))
    desk.on(10, "POST", "/acknowledge")
    desk.shelve("hanging")
    assert desk.at(20, site.diagnosed_alarm(10)) == [("hanging", "shelved")]
    assert desk.at(611) == [("hanging", "unacknowledged")]

    desk.shelve("hanging")
    assert desk.on(10, "POST", "/acknowledge")["acknowledged_at"] is None
    assert desk.at(1212) == [("hanging", "unacknowledged")]


def test_one_that_ended_before_its_shelf_can_be_acknowledged(site, desk):
    desk.at(30, site.diagnosed_alarm(10, 20))
    desk.shelve("hanging")
    assert desk.at(30) == [("hanging", "returned")]
    assert desk.on(10, "POST", "/acknowledge")["state"] == "closed"


def test_a_renaming_during_an_acknowledgement_is_reported(site, desk, monkeypatch):
    def find_and_rename(*key):
        monkeypatch.setattr("tuyere.storage.alarms.alarms.find", find)
        found = find(*key)
        site.store(site.diagnosed_alarm(10))
        return found

    desk.at(10, site.diagnosed_alarm(10, condition="unrecognised"))
    monkeypatch.setattr("tuyere.storage.alarms.alarms.find", find_and_rename)
    desk.on(10, "POST", "/acknowledge", {"condition": "unrecognised"}, 409)
    assert desk.at(20) == [("hanging", "unacknowledged")]


def test_a_shelf_can_be_lifted_and_cannot_outlast_a_shift(site, desk):
    desk.at(10, site.diagnosed_alarm(10))
    desk.shelve("hanging", 721, 422)
    desk.call("PUT", "/furnaces/bf1/shelves/hanging", {"reason": "  ", "minutes": 5}, 422)
    desk.shelve("hanging", 5)
    desk.shelve("hanging", 720)
    assert [shelf["until"] for shelf in desk.call("GET", "/overview")["shelves"]] == [site.iso(10 + 720 * 60)]
    desk.call("DELETE", "/furnaces/bf1/shelves/hanging")
    assert desk.at(10) == [("hanging", "unacknowledged")]
    assert desk.story(10) == ["raised", "shelved", "shelved", "unshelved"]


def test_comments_and_verdicts_leave_what_the_monitor_said(site, desk):
    desk.at(10, site.diagnosed_alarm(10))
    found, text = rows_of(site.database, result_tables.alarms), "<b>减风</b> 🔥 '; --\n=1+1"
    assert desk.on(10, "POST", "/comments", {"text": text})["journal"][-1]["text"] == text
    desk.on(10, "PUT", "/verdict", {"real": False, "condition": "slip"}, 422)
    verdicts = {"real": True}, {"real": False}, {"real": True, "condition": "channeling"}
    said = [desk.on(10, "PUT", "/verdict", verdict)["verdict"] for verdict in verdicts]
    assert [(word["real"], word["condition"]) for word in said] == [
        (True, "hanging"),
        (False, None),
        (True, "channeling"),
    ]
    desk.at(20, site.diagnosed_alarm(10))
    assert desk.on(10)["verdict"]["condition"] == "channeling"
    assert rows_of(site.database, result_tables.alarms) == found


def test_history_asks_for_no_attention_unless_its_alarm_still_stands(site, desk):
    assert (
        desk.at(100_000, site.diagnosed_alarm(100, 200), site.diagnosed_alarm(9000), site.verdict(9000, 50, alarm=True))
        == []
    )
    assert (desk.on(100)["state"], desk.story(100)) == ("suppressed", [])
    assert desk.at(100_010, site.diagnosed_alarm(9000), site.verdict(100_000, 50, alarm=True)) == [
        ("hanging", "unacknowledged")
    ]
    assert desk.call("GET", "/alarm-load")["alarms"] == 1


def test_an_alarm_that_passed_during_an_outage_awaits_acknowledgement_and_a_replayed_one_does_not(site, desk):
    site.register("old", source="replay")
    passed = site.diagnosed_alarm(100, 200)
    assert desk.at(20_000, passed, replace(passed, furnace="old")) == [("hanging", "returned")]


def test_pages_give_each_alarm_once_while_new_ones_come(site, desk):
    site.register("bf2")
    alarms = [site.diagnosed_alarm(n, n + 1) for n in range(10, 70, 10)]
    desk.at(100, *alarms, *(replace(alarm, furnace="bf2") for alarm in alarms))
    seen, cursor = [], ""
    while cursor is not None:
        page = desk.call("GET", f"/alarms?limit=5&cursor={cursor}")
        seen, cursor = [*seen, *((alarm["raised_at"], alarm["furnace"]) for alarm in page["items"])], page["next"]
        desk.at(200, site.diagnosed_alarm(100 + len(seen), 150))
    assert seen == [(site.iso(n), furnace) for n in range(60, 0, -10) for furnace in ("bf2", "bf1")]
    assert len(desk.call("GET", "/alarms?furnace=BF2")["items"]) == 6
    for cursor in "x", "WzFd", "WyJhIiwxXQ", "é":
        assert "cursor" in desk.call("GET", f"/alarms?cursor={cursor}", status=422)["detail"]


def test_the_load_figures(site, desk):
    desk.at(
        700,
        *(site.diagnosed_alarm(n, n + 5, "slip") for n in range(20, 260, 20)),
        site.diagnosed_alarm(-90_000, 650, "water_leak"),
    )
    desk.on(100, "POST", "/acknowledge")
    desk.on(100, "PUT", "/verdict", {"real": False})
    load = desk.call("GET", "/alarm-load")
    assert load == load | {
        "alarms": 13,
        "per_hour": pytest.approx(13 / 168),
        "most_in_10_min": 12,
        "floods": 1,
        "chattering": 10,
        "long_standing": 1,
        "never_acknowledged": 12,
        "median_acknowledgement_s": 600,
        "false": 1,
        "by_priority": {"high": 12, "medium": 1, "low": 0},
    }


@given(st.lists(st.integers(1, 3000), max_size=40))
def test_the_busiest_ten_minutes_are_found_wherever_they_begin(seconds):
    alarms = [AlarmRecord(START + n * SECOND, START, "bf1", "slip", None, None) for n in sorted(seconds)]
    load = measure_load(alarms, START, START + 60 * MINUTE, START)
    assert load.most_in_10_min == max((sum(a <= b < a + 600 for b in seconds) for a in seconds), default=0)
    assert bool(load.floods) == (load.most_in_10_min > 10)


def test_a_span_lists_the_alarms_that_stood_in_it(site, desk):
    desk.at(1000, site.diagnosed_alarm(10, 100), site.diagnosed_alarm(200, 300), site.diagnosed_alarm(900))

    def raised(start, end):
        found = desk.client.get("/api/v1/furnaces/bf1/alarms", params=site.span(start, end)).json()["items"]
        return [alarm["raised_at"] for alarm in found]

    assert raised(100, 200) == [site.iso(200)]
    assert raised(50, 60) == [site.iso(10)]
    assert raised(250, 5000) == [site.iso(900), site.iso(200)]
    assert raised(300, 899) == []
