"""Typed entries on their way from the API, through the log, to the archive and the models."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient

from api.conftest import NOON, Site
from support import (
    CREDENTIALS,
    HOUR,
    MINUTE,
    eventually,
    fetch,
    http_request,
    read_to_end,
    register_furnace,
    running_server,
    stored_verdicts,
)
from tuyere.bootstrap import kinds
from tuyere.errors import OutageError
from tuyere.ingest import consumers
from tuyere.ingest.logbook_relay import relay_entries
from tuyere.messages.recording import observations
from tuyere.messages.schemas import Record, ticks
from tuyere.plant.config import Plant
from tuyere.simulation import Simulator
from tuyere.simulation.history import history
from tuyere.streams.log import publish

FURNACES = "typed", "own", "plain"
COLD = {"hot_metal_si": 0.12, "hot_metal_temperature": 1400}


@pytest.fixture
def site(stores):
    return Site(stores.database, stores.series)


@pytest.fixture
def client(site):
    with TestClient(site.app, "http://localhost/api/v1/furnaces") as client:
        link = site.sign_in_link("operator").partition("=")[2]
        session = client.post("http://localhost/api/v1/sign-in", json={"link": link})
        client.headers["X-CSRF-Token"] = session.json()["csrf"]
        yield client


@pytest.fixture
def run_for(stores, site, adaptive_file, status_file, hearth_file):
    """A function that sends the same next hours to each of the furnaces, and moves the API's clock with them."""
    for furnace in FURNACES:
        register_furnace(stores.database, furnace, adaptive_file, status_file, hearth_file)
    rows = history(Simulator(3), NOON, NOON + 12 * HOUR, MINUTE)
    scoring = [kinds.build_runner(name, stores.log, stores.database) for name in kinds.installed_kinds()]
    runners = [consumers.IngestConsumer(stores.log, stores.database).runner, *scoring]

    def run_for(hours):
        start = site.at(site.clock)
        site.clock += hours * 3600
        end = site.at(site.clock)
        relay_entries(stores.database, stores.log)
        part = rows[(rows.index > start) & (rows.index <= end)]
        for furnace in FURNACES:
            publish(stores.log, [*observations(part, Plant(), furnace), *ticks(furnace, end)])
        for runner in runners:
            runner.catch_up()

    with ExitStack() as readers:
        for runner in runners:
            readers.enter_context(closing(runner.reader))
        yield run_for


def test_an_entry_counts_as_the_plants_own_record_and_a_change_takes_it_back(stores, site, client, run_for):
    def shown(furnace):
        span = site.span(0, site.clock)
        answers = {
            "index": client.get(f"/{furnace}/hours", params=span),
            "hearth": client.get(f"/{furnace}/hearth/hours", params=span),
            "trend": client.get(f"/{furnace}/trend", params=span | {"tag": "hot_metal_si"}),
        }
        return {name: answer.raise_for_status().text.replace(f'"{furnace}"', "") for name, answer in answers.items()}

    def plant_sends(seconds, **fields):
        record = Record(furnace="own", time=site.at(seconds), available_at=site.at(site.clock), id="~", **fields)
        publish(stores.log, [record])

    def type_in(method, path="", **body):
        client.request(method, f"/typed/logbook{path}", json=body).raise_for_status()

    run_for(5)
    type_in("POST", id="a", kind="analysis", start=site.iso(17_900), values=COLD)
    plant_sends(17_900, type="lab", values=COLD)
    run_for(1)
    assert shown("typed") == shown("own")
    assert all(shown("typed")[name] != plain for name, plain in shown("plain").items())

    type_in("PUT", "/a", version=1, kind="analysis", start=site.iso(21_500), values=COLD)
    plant_sends(17_900, type="lab")
    plant_sends(21_500, type="lab", values=COLD)
    run_for(1)
    assert shown("typed") == shown("own")

    type_in("POST", "/a/withdraw", version=2)
    plant_sends(21_500, type="lab")
    run_for(1)
    typed, plain = shown("typed"), shown("plain")
    assert (typed, typed["trend"]) == (shown("own"), plain["trend"])
    indexes = [client.get(f"/{each}/hours", params=site.span(0, site.clock)).json()["hours"] for each in FURNACES]
    assert len({tuple(hour["index"] for hour in hours) for hours in indexes}) == 1

    # Neither old entries nor a stoppage that is over change any result.
    type_in("POST", kind="analysis", start=site.iso(-400 * 86_400), values=COLD)
    type_in("POST", kind="stoppage", start=site.iso(-30 * 3600), end=site.iso(site.clock - 60))
    run_for(1)
    type_in("POST", id="s", kind="stoppage", start=site.iso(site.clock))
    plant_sends(began := site.clock, type="log", event="off_blast")
    run_for(1)
    type_in("PUT", "/s", version=1, kind="stoppage", start=site.iso(began), end=site.iso(site.clock))
    plant_sends(site.clock, type="log", event="on_blast")
    run_for(2)
    assert shown("typed") == shown("own")
    typed, own = ([each | {"furnace": ""} for each in stored_verdicts(stores.database, name)] for name in FURNACES[:2])
    assert typed == own
    assert [each["state"] for each in typed].count("off_blast") == 60


def test_every_model_goes_on_after_a_stoppage_that_was_typed_by_mistake(site, client, run_for):
    run_for(4)
    client.post("/typed/logbook", json={"kind": "stoppage", "start": site.iso(site.clock)}).raise_for_status()
    run_for(3)
    typed, plain = (client.get(f"/{furnace}").json() for furnace in ("typed", "plain"))
    assert (typed["open_stoppage"]["end"], plain["open_stoppage"]) == (None, None)
    for part in "monitor", "status", "hearth":
        assert typed[part]["state"] == plain[part]["state"] not in ("off_blast", "stale")


def test_a_crash_between_sql_and_the_log_loses_and_doubles_nothing(stores, site, client):
    register_furnace(stores.database, "bf1")
    analysis = {"kind": "analysis", "start": site.iso(-600), "values": {"hot_metal_si": 4.2}}
    assert client.post("/bf1/logbook", json=analysis | {"id": "a"}).json()["waiting"]
    correction = {"version": 1, "start": site.iso(-900), "values": {"hot_metal_si": 0.42}}
    client.put("/bf1/logbook/a", json=analysis | correction)

    for appended in range(4):

        def crash(entries, appended=appended):
            stores.log.append(entries[:appended])
            raise OutageError("cut off")

        with pytest.raises(OutageError):
            relay_entries(stores.database, SimpleNamespace(append=crash))
        assert client.get("/bf1/logbook/a").json()["waiting"]
    with ThreadPoolExecutor(3) as relays:
        assert any(list(relays.map(lambda _: relay_entries(stores.database, stores.log), range(3))))
    assert not client.get("/bf1/logbook/a").json()["waiting"]
    with closing(stores.log.reader("count")) as reader:
        assert sum(map(len, read_to_end(reader, at_least=9)[0].values())) == 1 + 2 + 3 + 3

    runner = consumers.IngestConsumer(stores.log, stores.database).runner
    with closing(runner.reader):
        runner.catch_up()
    casts = client.get("/bf1/report", params=site.span(-3600, 0)).json()["casts"]
    assert casts == [{"time": site.iso(-900), "values": {"hot_metal_si": 0.42}}]


@pytest.mark.parametrize("command", ["serve", "run"])
def test_an_analysis_reaches_the_trends_under_either_command(folder_stores, tmp_path, command):
    register_furnace(folder_stores.database, "bf1")
    with running_server(command, "--data-dir", tmp_path / "data") as (_, address):
        headers = CREDENTIALS[address] | {"X-CSRF-Token": fetch(f"{address}/api/v1/session")["csrf"]}
        furnace = f"{address}/api/v1/furnaces/bf1"
        analysis = {"kind": "analysis", "start": "2024-05-01T11:00:00Z", "values": {"hot_metal_si": "0,42"}}
        http_request(f"{furnace}/logbook", analysis, headers).close()
        eventually(lambda: fetch(f"{furnace}/tags"))
        trend = fetch(f"{furnace}/trend?tag=hot_metal_si&end=2024-05-01T12:00:00Z")
    assert [point["mean"] for point in trend["points"]] == [0.42]
