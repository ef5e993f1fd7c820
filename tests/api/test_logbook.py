"""Entering, correcting and listing through the API."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tuyere.messages.results import SeenTags
from tuyere.messages.schemas import Record
from tuyere.storage.logbook import stoppages
from tuyere.storage.spans import Span

LOGBOOK = "/api/v1/furnaces/bf1/logbook"
HOUR = 3600


@pytest.fixture(autouse=True)
def furnace(site):
    site.register(tags={"slag_basicity": {"kind": "lab", "label": "Basicity", "low": 0.5, "high": 2}})


@pytest.fixture
def body(site):
    def body(kind, start=-HOUR, end=None, **more):
        return {"kind": kind, "start": site.iso(start), "end": None if end is None else site.iso(end), **more}

    return body


@pytest.fixture
def enter(client, body):
    def enter(*arguments, **more):
        response = client.post(LOGBOOK, json=body(*arguments, **more))
        assert response.status_code == 201, response.text
        return response.json()

    return enter


def plant_line(site, seconds, event=None, text="", id=""):
    return Record(type="log", furnace="bf1", time=site.at(seconds), event=event, text=text, id=id)


def test_every_version_stays_with_who_and_when_and_is_in_the_audit_trail(site, client, client_as, body, get):
    typed = {"hot_metal_si": "4,2", "hot_metal_s": "", "slag_basicity": 1.12}
    first = client_as("operator").post(LOGBOOK, json=body("analysis", values=typed, id="a", text=" Cast 7 ")).json()
    assert (first["values"], first["text"]) == ({"hot_metal_si": 4.2, "slag_basicity": 1.12}, "Cast 7")
    site.clock = 60
    correction = body("analysis", values={"hot_metal_si": ".42"}, version=1, reason="Slip of the pen")
    assert client_as("engineer").put(f"{LOGBOOK}/a", json=correction).json()["version"] == 2
    site.clock = 120
    assert client.post(f"{LOGBOOK}/a/withdraw", json={"version": 2}).json()["withdrawn"]

    assert get("/logbook")["items"] == []
    assert [each["version"] for each in get("/logbook", {"withdrawn": True})["items"]] == [3]
    versions = get("/logbook/a")["versions"]
    assert [(each["by"], each["at"], each["values"]["hot_metal_si"], each["withdrawn"]) for each in versions] == [
        ("operator", site.iso(0), 4.2, False),
        ("engineer", site.iso(60), 0.42, False),
        ("admin", site.iso(120), 0.42, True),
    ]
    trail = [each for each in client.get("/api/v1/audit").json()["items"] if each["action"].startswith("entry_")]
    assert {each["subject"] for each in trail} == {"bf1 analysis 2024-05-01 19:00"}
    assert [(each["who"], each["action"], each["detail"]) for each in trail] == [
        ("admin", "entry_withdrawn", "version 3; hot_metal_si 0.42"),
        ("engineer", "entry_corrected", "version 2; hot_metal_si 0.42; reason: Slip of the pen"),
        ("operator", "entry_made", "version 1; hot_metal_si 4.2; slag_basicity 1.12; Cast 7"),
    ]
    assert not client.put(f"{LOGBOOK}/a", json=correction | {"version": 3}).json()["withdrawn"]


def test_a_request_that_is_sent_again_counts_once(client, client_as, body, enter, get):
    with ThreadPoolExecutor(3) as pool:
        assert {each["version"] for each in pool.map(lambda _: enter("note", text="One", id="n"), range(3))} == {1}
    correction = body("note", text="Two", version=1)
    assert [client.put(f"{LOGBOOK}/n", json=correction).json()["version"] for _ in range(2)] == [2, 2]
    other = client_as("operator")
    assert [other.post(f"{LOGBOOK}/n/withdraw", json={"version": 2}).json()["version"] for _ in range(2)] == [3, 3]
    # A copy may also turn up after later changes, and must not undo them.
    assert client.put(f"{LOGBOOK}/n", json=correction).json()["withdrawn"]
    assert enter("note", text="One", id="n")["withdrawn"]
    assert len(get("/logbook/n")["versions"]) == 3
    changed = client.post(LOGBOOK, json=body("note", text="Other", id="n"))
    assert (changed.status_code, changed.json()["detail"][:27]) == (409, "this entry is saved already")


def test_of_two_people_who_correct_at_once_one_is_told_who_was_first(client_as, body, enter, get):
    enter("stoppage", id="s")
    people = {role: client_as(role) for role in ("operator", "engineer")}

    def correct(role):
        return people[role].put(f"{LOGBOOK}/s", json=body("stoppage", end=-60, text=role, version=1))

    with ThreadPoolExecutor(2) as pool:
        won, lost = sorted(pool.map(correct, people), key=lambda response: response.status_code)
    assert (won.status_code, lost.status_code) == (200, 409)
    assert lost.json()["detail"].startswith(f"{won.json()['by']} corrected this entry meanwhile;")
    assert get("/logbook/s")["text"] == won.json()["by"]
    assert people["operator"].post(f"{LOGBOOK}/s/withdraw", json={"version": 1}).status_code == 409


@pytest.mark.embedded
def test_a_bad_entry_is_refused_with_its_cause_and_leaves_nothing(client, body, enter, get):
    enter("stoppage", -5 * HOUR, -4 * HOUR, id="s")
    refused = {
        "Hot metal silicon: 42 is outside 0.001 to 6 %": body("analysis", values={"hot_metal_si": 42}),
        "Hot metal temperature: 1.49 is outside": body("analysis", values={"hot_metal_temperature": "1,490"}),
        "Basicity: 3 is outside 0.5 to 2;": body("analysis", values={"slag_basicity": "3"}),
        "Hot metal silicon: 0 means": body("analysis", values={"hot_metal_si": "0,0"}),
        "Hot metal silicon: 'nan' is not a number": body("analysis", values={"hot_metal_si": "nan"}),
        "Hot metal silicon: '0.4 %' is not a number": body("analysis", values={"hot_metal_si": "0.4 %"}),
        "'blast_volume' is not a tag of the lab": body("analysis", values={"blast_volume": 4000}),
        "the analysis has no value": body("analysis", values={"hot_metal_si": " "}),
        "the note is empty": body("note", text=" \n"),
        "an entry of the kind note has no end": body("note", end=0, text="x"),
        "that time has not come yet": body("note", HOUR, text="x"),
        "the end has not come yet": body("stoppage", end=HOUR),
        "the end is not after the start": body("stoppage", end=-HOUR),
        "the fault has no end": body("missed_fault", condition="slip"),
        "the fault has no condition": body("missed_fault", end=0),
        "the fault is longer than 31 days": body("missed_fault", -365 * 24 * HOUR, 0, condition="slip"),
        "it overlaps the stoppage from 2024-05-01 15:00 that admin entered": body("stoppage", -6 * HOUR),
    }
    for cause, entry in refused.items():
        response = client.post(LOGBOOK, json=entry)
        assert response.status_code in (409, 422)
        assert response.json()["detail"].startswith(cause)
    for cause, change in {"keeps its kind": {"version": 1}, "no version 2": {"version": 2}}.items():
        assert cause in client.put(f"{LOGBOOK}/s", json=body("note", text="x") | change).json()["detail"]
    assert client.get(f"{LOGBOOK}/other").status_code == 404
    assert [(each["id"], each["version"]) for each in get("/logbook")["items"]] == [("s", 1)]
    enter("stoppage", -6 * HOUR, -5 * HOUR)
    enter("stoppage", -4 * HOUR)


@pytest.mark.embedded
def test_an_analysis_may_have_any_tag_that_the_lab_has_sent(site, get):
    sent = Record(type="lab", furnace="bf1", time=site.at(0), values={"slag_mgo": 8})
    site.store(sent, SeenTags("bf1", "records", ["slag_mgo", "iron_charged"]))
    tags = {tag["name"]: (tag["low"], tag["high"]) for tag in get("/lab-tags")}
    assert (tags["hot_metal_si"], tags["slag_basicity"], tags["slag_mgo"]) == ((0.001, 6), (0.5, 2), (None, None))
    assert "iron_charged" not in tags


def test_the_list_joins_the_entries_and_the_plants_lines_page_by_page(site, enter, get):
    site.store(*(plant_line(site, -n * HOUR, text=f"Line {n}") for n in (1, 2, 4)), plant_line(site, -10))
    enter("note", -2 * HOUR, text="100% note")
    enter("stoppage", -9 * HOUR, text="Open")
    enter("missed_fault", -8 * HOUR, -3 * HOUR, condition="slip", text="Fault")

    def texts(**query):
        found = []
        page = {"next": None}
        while not found or page["next"]:
            page = get("/logbook", {"limit": 2, **query} | ({"cursor": page["next"]} if page["next"] else {}))
            found += [each["text"] for each in page["items"]]
        return found

    assert texts() == ["Line 1", "100% note", "Line 2", "Line 4", "Fault", "Open"]
    assert texts(**site.span(-3.5 * HOUR, -2 * HOUR)) == ["100% note", "Line 2", "Fault", "Open"]
    assert texts(**site.span(-2 * HOUR, 0)) == ["Line 1", "Open"]
    assert texts(kind=["note", "stoppage"]) == ["100% note", "Open"]
    assert texts(kind="plant_line") == ["Line 1", "Line 2", "Line 4"]
    assert (texts(text="%"), texts(text="line 2")) == (["100% note"], ["Line 2"])


def test_the_marks_of_a_chart_merge_what_lies_close_together(site, client, enter, get):
    for minutes in -170, -130, -30:
        enter("analysis", minutes * 60, values={"hot_metal_si": 0.4}, id=f"a{minutes}")
    enter("note", -2.5 * HOUR, text="长" * 300, id="note")
    enter("note", -2.4 * HOUR, text="Wrong", id="wrong")
    enter("missed_fault", -9 * HOUR, -3 * HOUR, condition="slip", id="fault")
    client.post(f"{LOGBOOK}/wrong/withdraw", json={"version": 1})
    marks = get("/logbook-marks", site.span(-4 * HOUR, 0, points=4))
    assert [(each["id"], each["count"], each["start"], each["end"], each["text"]) for each in marks] == [
        ("fault", 1, site.iso(-9 * HOUR), site.iso(-3 * HOUR), ""),
        (None, 2, site.iso(-170 * 60), site.iso(-130 * 60), ""),
        ("note", 1, site.iso(-2.5 * HOUR), None, "长" * 100),
        ("a-30", 1, site.iso(-30 * 60), None, ""),
    ]


def test_stoppages_are_joined_so_that_no_time_counts_twice(site, enter):
    events = {-20: "off_blast", -18: "on_blast", -12: "off_blast", -8: "on_blast", -2: "on_blast"}
    site.store(*(plant_line(site, hour * HOUR, event) for hour, event in events.items()))
    for start, end in (-19, -17), (-11, -10), (-7, -6):
        enter("stoppage", start * HOUR, end * HOUR)
    enter("stoppage", -4 * HOUR)
    stopped = {*range(-20, -17), *range(-12, -8), -7, -4, -3}

    @settings(max_examples=25, suppress_health_check=list(HealthCheck))
    @given(st.integers(-22, -1), st.integers(1, 22))
    def check(first, count):
        span = Span(site.at(first * HOUR), site.at((first + count) * HOUR))
        with site.database.connect() as connection:
            found = stoppages.during(connection, "bf1", span)
        assert all(each.intersect(span).seconds > 0 for each in found)
        hours = stopped.intersection(range(first, first + count))
        assert sum(each.intersect(span).seconds for each in found) == len(hours) * HOUR

    check()
