"""The hearth's routes, on hours that are written by hand."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sqlalchemy import event

from hearth_hours import hearth_hour, store_hours
from tuyere.advice.hours import AdviceReason, HearthState
from tuyere.api.hearth import routes
from tuyere.api.metrics import FreshnessCollector
from tuyere.errors import OutageError
from tuyere.messages.results import Caution, CautionReason
from tuyere.plant.states import CautionCause
from tuyere.storage.access import audit
from tuyere.storage.maintenance import Maintenance
from tuyere.storage.paging import Paging

HEARTH = "/api/v1/furnaces/bf1/hearth"
COAL = {"coal": 1.3}
H = 3600
embedded = pytest.mark.embedded


@pytest.fixture
def cooling(site):
    """A normal furnace whose hearth has just been given advice."""
    site.add_normal_furnace()
    site.add_hearth(hearth_hour(site.at(-H)), hearth_hour(site.at(0), advice=COAL))


def go_on_to(site, seconds, *results):
    site.clock = seconds
    site.store(site.feed(last=seconds), *results, site.verdict(seconds))


def decide(client, site, seconds, accepted, **more):
    return client.put(
        f"{HEARTH}/advice/{site.at(seconds).timestamp():.0f}/decision", json={"accepted": accepted, **more}
    )


def audited(site):
    with site.database.connect() as connection:
        entries, _ = audit.list_entries(connection, Paging(100))
    return [(each.who, each.action, each.detail) for each in entries if each.action.startswith("advice")]


def test_the_present_hour_is_the_same_on_its_own_route_and_in_the_overview(site, cooling, client, get):
    found = get("/hearth")
    summary = client.get("/api/v1/overview?brief=true").json()["furnaces"][0]["hearth"]
    assert summary == {
        "state": "cooling",
        "stale_because": None,
        "time": site.iso(0),
        "heat": 1490,
        "band": [1475, 1495, 1515],
        "forecast": 1478,
        "chance_cold": 0.4,
        "reason": "heading_cold",
        "advice": COAL,
        "withheld_because": None,
        "accepted": None,
    }
    assert found.items() >= summary.items()
    assert found["last_hour"]["model_id"] == found["model"]["id"]
    assert found["advice_id"] == site.at(0).timestamp()


@embedded
def test_without_a_model_or_an_hour_nothing_is_claimed(site, get, client):
    site.add_normal_furnace()
    assert (get("/hearth")["state"], get("/hearth")["reason"]) == ("no_model", None)
    assert client.post(f"{HEARTH}/what-if", json={"changes": COAL}).status_code == 409
    site.add_hearth()
    assert (get("/hearth")["state"], get("/hearth")["reason"]) == ("warming_up", None)


@embedded
@pytest.mark.parametrize("cause", ["old_readings", "old_result", "set_aside"])
def test_a_stale_hour_gives_no_state_figure_or_advice(site, cooling, get, client, cause):
    if cause == "old_readings":
        site.clock = 60
    elif cause == "old_result":
        go_on_to(site, H + 400)
    else:
        site.set_aside("hearth")
    found = get("/hearth")
    assert (found["state"], found["stale_because"], found["withheld_because"]) == ("stale", cause, "stale")
    assert (found["heat"], found["reason"], found["advice"], found["moved"]) == (None, None, {}, {})
    assert found["last_hour"]["advice"] == COAL
    assert client.post(f"{HEARTH}/what-if", json={"changes": COAL}).status_code == 409
    assert decide(client, site, 0, True).status_code == 409


@pytest.mark.parametrize("condition", ["hanging", "slip", "channeling", "water_leak"])
@embedded
def test_trouble_in_the_shaft_withholds_the_advice_at_once_and_until_the_next_hour(
    site, cooling, get, client, condition
):
    for seconds, ended in (610, None), (1200, 900):
        go_on_to(site, seconds, site.diagnosed_alarm(600, ended, condition))
        found = get()["hearth"]
        assert (found["withheld_because"], found["advice"], found["reason"]) == (condition, {}, None)
        assert (found["state"], found["heat"]) == ("cooling", 1490)
    assert f"withheld ({condition})" in decide(client, site, 0, True).json()["detail"]

    site.add_hearth(hearth_hour(site.at(H), advice=COAL))
    go_on_to(site, H)
    assert get()["hearth"]["advice"] == COAL
    assert [each["withheld_because"] for each in get("/hearth/advice")["items"]] == [None, condition]


def test_only_this_furnace_s_alarms_of_the_shaft_since_the_hour_withhold_it(site, cooling, get):
    site.register("bf2")
    others = site.diagnosed_alarm(-600, 0), site.diagnosed_alarm(5, None, "cold_hearth"), site.alarm(6)
    go_on_to(site, 10, *others, site.diagnosed_alarm(7, furnace="bf2"))
    assert get()["hearth"]["advice"] == COAL
    go_on_to(site, 30, site.diagnosed_alarm(11, 15, "slip"), site.diagnosed_alarm(-50, 20, "channeling"))
    assert get()["hearth"]["withheld_because"] == "channeling"


@embedded
def test_no_change_is_not_claimed_off_blast_or_while_the_monitor_is_stale(site, get):
    site.add_normal_furnace()
    site.add_hearth(hearth_hour(site.at(0)))
    assert get()["hearth"]["reason"] == "on_course"
    site.clock = 300
    site.store(site.feed(last=300))
    assert [get()["hearth"][name] for name in ("reason", "withheld_because")] == [None, "stale"]
    site.store(site.verdict(300, state="off_blast"))
    assert [get()["hearth"][name] for name in ("state", "heat", "withheld_because")] == ["off_blast", None, "off_blast"]


@embedded
@pytest.mark.parametrize("state", ["incomplete", "warming_up"])
def test_a_monitor_that_cannot_judge_withholds_the_advice(site, cooling, get, state):
    site.clock = 10
    site.store(site.feed(last=10), site.verdict(10, state=state))
    assert [get()["hearth"][name] for name in ("advice", "withheld_because")] == [{}, "stale"]


@embedded
def test_the_state_is_not_steady_under_the_monitor_s_caution_or_alarm_for_the_hearth(site, get):
    site.add_normal_furnace()
    site.add_hearth(hearth_hour(site.at(0)))
    states = []
    for site.clock, cause in (10, CautionCause.RESTLESS), (20, CautionCause.COOLING):
        caution = Caution("bf1", site.at(10), "m", 2, [CautionReason(cause, 2, [])])
        site.store(site.feed(site.clock), caution, site.verdict(site.clock, caution=True, caution_level=2))
        states.append(get()["hearth"]["state"])
    site.store(site.diagnosed_alarm(20, condition="cold_hearth"))
    assert [*states, get()["hearth"]["state"]] == ["steady", "cooling", "cold"]
    assert get("/hearth")["last_hour"]["state"] == "steady"


def test_advice_does_not_come_back_after_a_stoppage_and_the_record_has_each_interruption(site, cooling, get, client):
    def run_hour(hour, state, seconds):
        times = range(hour * H + 10, hour * H + H + 1, 10)
        site.store(*(site.verdict(t, state=state if 600 < t % H <= 600 + seconds else None) for t in times))
        site.clock = times[-1]
        site.store(site.feed(last=site.clock))
        withheld = get()["hearth"]["withheld_because"]
        accepting = decide(client, site, hour * H, True)
        site.add_hearth(hearth_hour(site.at(site.clock), advice=COAL))
        return withheld, accepting.status_code

    def record():
        return [each["withheld_because"] for each in reversed(get("/hearth/advice")["items"])]

    assert run_hour(0, "off_blast", 240) == ("off_blast", 409)
    assert run_hour(1, "stale", 900) == (None, 200)
    assert run_hour(2, "stale", 30) == (None, 200)
    assert record() == ["off_blast", "stale", None, None]
    while Maintenance(site.database, site.series, 0).roll_up(site.at(site.clock)):
        pass
    assert record() == ["off_blast", "stale", None, None]


@embedded
def test_a_wandering_lever_shows_only_a_move_that_stands_out_even_one_made_late_in_the_hour(site, get):
    times = np.arange(-25 * H + 60, H + 1, 60)
    wandering = 0.5 * np.sin(times / 500)
    coal = 40 + wandering + 2 * (times > -1200)
    site.register()
    site.store_readings("coal_injection", dict(zip(times.tolist(), coal.tolist(), strict=True)))
    temperature = 1180 + 40 * wandering
    site.store_readings("blast_temperature", dict(zip(times.tolist(), temperature.tolist(), strict=True)))
    site.add_hearth(hearth_hour(site.at(0), coal=coal[(times > -H) & (times <= 0)].mean(), advice=COAL))
    for site.clock in range(0, H, 600):
        site.store(site.feed(site.clock, interval_s=60, tags=["coal_injection", "blast_temperature"]))
        assert get("/hearth")["moved"] == {"coal": pytest.approx(2 * 2 / 3, abs=0.6)}


def test_a_lever_that_has_moved_since_the_hour_is_shown_but_not_noise_or_a_stove_change(
    site, cooling, get, monkeypatch
):
    def moved_at(seconds):
        go_on_to(site, seconds)
        site.feed(tags=["coal_injection", "blast_volume", "blast_temperature"])
        return get("/hearth")["moved"]

    times = range(-4 * H + 10, 1201, 10)
    site.store_readings("coal_injection", {t: 40 if t < 60 else 41 for t in times})
    site.store_readings("blast_volume", {t: 4000 if t > 1000 else 5000 for t in times})
    site.store_readings("blast_temperature", {t: 1180 + (20 if t % H < H / 2 else -20) for t in times})
    assert [moved_at(seconds) for seconds in (240, 420, 1200)] == [{}, {"coal": 1}, {"coal": 1}]

    def fail(*_):
        raise OutageError("InfluxDB is down")

    monkeypatch.setattr(type(site.series), "points", fail)
    assert [get("/hearth")[name] for name in ("moved", "advice")] == [None, COAL]


@embedded
def test_a_span_gives_its_hours_up_to_a_limit(site, cooling, get, client, monkeypatch):
    assert [hour["time"] for hour in get("/hearth/hours")["hours"]] == [site.iso(-H), site.iso(0)]
    assert [hour["advice"] for hour in get("/hearth/hours", site.span(-H, 0))["hours"]] == [COAL]
    monkeypatch.setattr(routes, "MAX_HEARTH_HOURS", 1)
    assert "choose a shorter one" in client.get(f"{HEARTH}/hours").json()["detail"]


@embedded
def test_a_what_if_moves_the_course_and_the_flame_and_stores_nothing(site, cooling, client_as, get):
    viewer = client_as("viewer")
    before = get("/hearth")
    unchanged, more = (viewer.post(f"{HEARTH}/what-if", json={"changes": each}).json() for each in ({}, {"coal": 2}))
    assert unchanged["course"]["expected"] == before["last_hour"]["course"]["expected"]
    assert more["course"]["expected"][-1] > unchanged["course"]["expected"][-1] + 5
    assert more["flame_temperature"] < unchanged["flame_temperature"]
    assert get("/hearth") == before

    site.clock = 100 * H
    assert viewer.post(f"{HEARTH}/what-if", json={"changes": {"coal": 2}, "time": site.iso(0)}).json() == more
    assert viewer.post(f"{HEARTH}/what-if", json={"changes": {}, "time": site.iso(1)}).status_code == 404


@embedded
def test_a_silly_what_if_is_refused_with_its_cause(site, cooling, client):
    site.add_hearth(
        hearth_hour(site.at(-2 * H), None, state=HearthState.STALE, reason=AdviceReason.STALE_CASTS, course=None)
    )
    for body, said in [
        ({"changes": {"coal": -41}}, "coal"),
        ({"changes": {"cole": 1}}, "'cole'"),
        ({"changes": {"coke": 1}}, "coke"),
        ({"changes": {"coal": 1e300}}, "coal"),
        ({"changes": {"coal": "NaN"}}, "coal: it is not a number"),
        ({"changes": {"coal": None}}, "coal: it is not a number"),
        ({"changes": COAL, "time": site.iso(-2 * H)}, "course"),
    ]:
        response = client.post(f"{HEARTH}/what-if", json=body)
        assert (response.status_code, said in response.text) == (422, True), response.text


def test_the_record_has_each_piece_as_issued_with_what_was_done_and_what_happened(site, get):
    site.add_normal_furnace()
    coal = {-5: 40.6, -4: 41.2, -3: 41.2, -2: 41.2}
    hours = [
        hearth_hour(site.at(h * H), 1490 + h, coal.get(h, 40), advice=COAL if h in (-6, -3, 0) else {})
        for h in range(-7, 1)
    ]
    hours[-2].levers = {}
    site.add_hearth(*hours)

    first = get("/hearth/advice", {"limit": 2})
    rest = get("/hearth/advice", {"cursor": first["next"]})
    newest, unread, oldest = *first["items"], *rest["items"]
    assert rest["next"] is None
    assert (newest["hour"], newest["done"], newest["outcome"]) == (get("/hearth")["last_hour"], None, None)
    assert (unread["hour"]["time"], unread["done"]) == (site.iso(-3 * H), None)
    assert oldest["done"] == {"coal": 1.2, "blast_temperature": 0, "wind": 0}
    assert (oldest["forecast"], oldest["outcome"]) == (1472, 1488)
    assert get("/hearth/advice", site.span(-6 * H, -H))["items"] == [unread]


@embedded
def test_a_wall_may_try_changes_but_neither_it_nor_a_viewer_may_decide(site, cooling, client_as, get):
    wall = client_as(None, headers={"Authorization": f"Bearer {site.token('read')}"})
    assert wall.post(f"{HEARTH}/what-if", json={"changes": COAL}).status_code == 200
    assert [decide(each, site, 0, True).status_code for each in (wall, client_as("viewer"))] == [403, 403]
    assert get("/hearth")["decision"] is None


def test_a_decision_is_kept_and_audited_once_however_often_it_is_sent(site, cooling, client_as, get):
    operator = client_as("operator")
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: decide(operator, site, 0, True).json(), range(4)))
    decision = {"accepted": True, "reason": "", "by": "operator", "at": site.iso(0)}
    assert [answer["decision"] for answer in answers] == [decision] * 4

    other = decide(client_as("engineer"), site, 0, False, reason="The mill is down")
    assert (other.status_code, other.json()["detail"][:29]) == (409, "operator has already accepted")
    assert (get()["hearth"]["accepted"], get("/hearth")["decision"]) == (True, decision)
    assert audited(site) == [("operator", "advice_accepted", "")]

    site.add_hearth(hearth_hour(site.at(H), advice=COAL))
    go_on_to(site, H)
    assert get()["hearth"]["accepted"] is None
    assert decide(operator, site, 0, True).status_code == 200


@embedded
def test_the_next_hour_says_if_advice_was_accepted_too_late_to_be_counted_in_full(site, cooling, client, get):
    found = []
    for issued, after, accepted in (0, 300, True), (H, 2400, True), (2 * H, 2400, False):
        go_on_to(site, issued + after)
        assert decide(client, site, issued, accepted, reason="So be it").status_code == 200
        site.add_hearth(hearth_hour(site.at(issued + H), advice=COAL))
        go_on_to(site, issued + H)
        found.append(get("/hearth")["accepted_late_at"])
    assert found == [None, site.iso(H + 2400), None]


@embedded
def test_superseded_advice_can_be_declined_with_a_reason_but_not_accepted(site, cooling, client):
    site.add_hearth(hearth_hour(site.at(H)))
    go_on_to(site, H)
    assert "a later hour has replaced" in decide(client, site, 0, True).json()["detail"]
    for reason in " ", "x" * 2001:
        assert decide(client, site, 0, False, reason=reason).status_code == 422
    assert decide(client, site, H, False, reason="It gave no advice").status_code == 404
    assert audited(site) == []
    assert decide(client, site, 0, False, reason=" 磨煤机停了 <b> ").json()["decision"]["reason"] == "磨煤机停了 <b>"
    assert audited(site) == [("admin", "advice_declined", "磨煤机停了 <b>")]


@embedded
def test_a_decision_that_cannot_be_audited_is_not_kept(site, cooling, client, get, monkeypatch):
    def fail(*_):
        raise OutageError("the disk is full")

    monkeypatch.setattr(audit, "record", fail)
    assert decide(client, site, 0, True).status_code == 503
    assert get("/hearth")["decision"] is None


def test_more_furnaces_add_no_queries_and_each_has_its_own_hearth(site, cooling, client):
    def list_furnaces():
        client.get("/api/v1/furnaces")  # fills the caches
        queries.clear()
        return client.get("/api/v1/furnaces").json(), len(queries)

    queries = []
    event.listen(site.database, "before_cursor_execute", lambda *given: queries.append(given[2]))
    _, for_one = list_furnaces()
    for number in 2, 3, 4:
        site.register(f"bf{number}")
        site.activate("hearth", furnace=f"bf{number}")
        store_hours(site.database, f"bf{number}", "m", [hearth_hour(site.at(-number * H), 1490 + number, advice=COAL)])
    furnaces, for_four = list_furnaces()
    assert for_four == for_one
    assert [each["hearth"]["time"] for each in furnaces] == [site.iso(-h * H) for h in (0, 2, 3, 4)]
    assert [each["outputs"]["hearth"]["last"]["values"]["heat"] for each in furnaces] == [1490, 1492, 1493, 1494]


@embedded
def test_metrics_have_the_level_only_while_it_is_current(site, cooling):
    def collect():
        samples = [
            sample for metric in FreshnessCollector(site.app.state.context).collect() for sample in metric.samples
        ]
        return {
            each.name: each.value for each in samples if "hearth" in each.name or each.labels.get("part") == "hearth"
        }

    assert collect() == {"tuyere_stale": 0, "tuyere_hearth_heat_celsius": 1490, "tuyere_hearth_chance_cold": 0.4}
    site.clock = 60
    assert collect() == {"tuyere_stale": 1}
