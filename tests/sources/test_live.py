"""Every kind of source at once, through the running platform: embedded, and as docker-compose.yml starts it."""

import json
import re
import socket
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from threading import Event, Thread

import pytest
from sqlalchemy import create_engine

from servers.deployment import Deployment
from sources.opcua_server import Plc, node
from sources.rig import HISTORY, PlantDatabase
from support import COMMAND, DAY, HOUR, SECOND, START, eventually, fetch, http_request, running_server
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import MonitorMethod
from tuyere.plant.config import Furnace, Plant
from tuyere.simulation import Simulator

CONFIG = """
[sources.plc]
kind = "opcua"
url = "{plc}"
security = "none"
tags."{node}" = {{ tag = "blast_pressure", unit = "bar" }}

[sources.plant]
kind = "historian"
url = "{database}"
every_s = 1
delay_s = 1
tags = {{ WIND = "blast_volume", TOP = "top_pressure" }}

[sources.drop]
kind = "folder"
path = "drop"
every_s = 0.5
settle_s = 0.5

[sources.hung]
kind = "sql"
url = "mysql://tuyere@127.0.0.1:{hung}/lims"
timeout_s = 3600
table = "lab"
time = "sampled"
tags = {{ s = "hot_metal_s" }}
"""


@contextmanager
def running_plant(folder, database):
    """Its systems, of which one takes connections and never answers, and a monitor for its tags."""
    tags = ["blast_pressure", "blast_volume", "top_pressure"]
    stop = Event()
    past = Simulator(3).readings(START - HOUR, START, SECOND)[tags]
    (folder / "bf1.model").write_bytes(
        fit_monitor(past, Plant(), Furnace(), method=MonitorMethod.PCA, step=SECOND).file.to_bytes()
    )
    (folder / "drop").mkdir()
    database.create(HISTORY)
    database.log((datetime.now(UTC) - 2 * DAY, "TOP", 220), (datetime.now(UTC) - DAY, "WIND", 4000))

    def write_wind():
        for n in count():
            database.log((datetime.now(UTC), "WIND", 5000 + n % 9))
            if stop.wait(0.5):
                return

    with Plc(pressure=3.85) as plc, socket.create_server(("127.0.0.1", 0)) as hung:
        places = {"plc": plc.url, "node": node("pressure"), "database": database.url, "hung": hung.getsockname()[1]}
        (folder / "plant.toml").write_text(CONFIG.format(**places))
        (writer := Thread(target=write_wind)).start()
        try:
            yield
        finally:
            stop.set()
            writer.join()


def operator_headers(api, tuyere):
    tuyere("users", "add", "lab", "--role", "operator", "--no-password")
    link = re.search(r"link=([\w-]+)", tuyere("users", "link", "lab"))[1]
    with http_request(f"{api}/api/v1/sign-in", {"link": link}) as answer:
        return {"Cookie": answer.headers["Set-Cookie"].partition(";")[0], "X-CSRF-Token": json.load(answer)["csrf"]}


def check_everything_arrives(api, folder, tuyere, token):
    furnace = f"{api}/api/v1/furnaces/bf1"

    def means(tag, query=""):
        known = [found["name"] for found in fetch(f"{furnace}/tags")]
        return {point["mean"] for point in fetch(f"{furnace}/trend?tag={tag}{query}")["points"]} if tag in known else {}

    tuyere("models", "activate", folder / "bf1.model", "--furnace", "bf1")
    (folder / "drop/lab.csv").write_text(f"Time;Hot metal Si\n{datetime.now(UTC) - HOUR:%Y-%m-%d %H:%M};0,42\n")
    message = {
        "type": "readings",
        "furnace": "bf1",
        "time": (datetime.now(UTC) - HOUR).isoformat(),
        "values": {"top_co": 22},
    }
    assert http_request(f"{api}/api/v1/messages", message, {"Authorization": f"Bearer {token}"}).status == 202

    def scored_values():
        """With the tags of both live sources in one step."""
        verdict = fetch(furnace)["monitor"]["last_verdict"]
        return verdict and verdict["statistic"] is not None and verdict["actual"]

    actual = eventually(scored_values)
    assert (actual["blast_pressure"], actual["top_pressure"]) == (385, 220)
    assert 5000 <= actual["blast_volume"] < 5009
    assert (eventually(lambda: means("hot_metal_si")), eventually(lambda: means("top_co"))) == ({0.42}, {22})
    states = {"drop": "reading", "hung": "silent", "plant": "reading", "plc": "reading"}
    eventually(lambda: {source["name"]: source["state"] for source in fetch(f"{api}/api/v1/sources")} == states)
    assert fetch(f"{api}/api/v1/rejects")["items"] == []

    with (folder / "plant.toml").open("a") as config:
        config.write('[tags.top_co]\nlabel = "Edited while running"\n[tags.steam]\nunit = "t/h"\n')
    eventually(lambda: "Edited while running" in [tag["label"] for tag in fetch(f"{furnace}/tags")])
    (folder / "drop/steam.csv").write_text(f"Time,steam [kg/h]\n{datetime.now(UTC) - HOUR:%Y-%m-%d %H:%M},3000\n")
    analysis = {"kind": "analysis", "start": message["time"], "values": {"hot_metal_s": "0,03"}}
    http_request(f"{furnace}/logbook", analysis, operator_headers(api, tuyere)).close()
    assert (eventually(lambda: means("steam")), eventually(lambda: means("hot_metal_s"))) == ({3}, {0.03})

    since = (datetime.now(UTC) - 20 * HOUR).replace(microsecond=0, tzinfo=None)
    until = since + HOUR / 4
    tuyere("backfill", "--source", "plant", "--since", since.isoformat(), "--until", until.isoformat())
    assert means("blast_volume", f"&start={since.isoformat()}Z&end={until.isoformat()}Z") == {4000}


def test_embedded(tmp_path, set_env):
    url = f"sqlite:///{tmp_path}/plant.db"
    set_env({"TUYERE_CONFIG": tmp_path / "plant.toml", "TUYERE_LATENESS_S": 2})
    place = "--data-dir", tmp_path / "data"
    with (
        running_plant(tmp_path, PlantDatabase(create_engine(url), url)),
        running_server("run", *place) as (process, api),
    ):

        def tuyere(*words):
            return subprocess.check_output([COMMAND, *words, *place], text=True).strip()

        check_everything_arrives(api, tmp_path, tuyere, tuyere("tokens", "add", "feed", "--scope", "ingest"))
        assert process.poll() is None


@pytest.mark.servers
def test_in_the_plant_one_of_two_copies_polls_and_the_other_takes_over(plant_env, plant_mysql):
    variables = {"TUYERE_CONFIG": "plant.toml", "TUYERE_LATENESS_S": "2"}
    variables |= {"TUYERE_SOURCE_PLANT_PASSWORD": plant_mysql.password, "TUYERE_KAFKA_PARTITIONS": "2"}
    with Deployment(plant_env | variables) as deployment, running_plant(deployment.folder, plant_mysql):
        deployment.run("init")
        services = [deployment.start(name) for name in ("ingest", "ingest", "monitor", "api")]
        *copies, monitor, api = services
        for service in services:
            service.wait_ready()
        token = deployment.token("ingest")
        check_everything_arrives(api.url, deployment.folder, lambda *words: deployment.run("tuyere", *words), token)

        def sent(copy):
            lines = fetch(f"{copy.metrics_url}/metrics").splitlines()
            return [line for line in lines if line.startswith("tuyere_source_values_total")]

        before = list(map(sent, copies))
        eventually(lambda: list(map(sent, copies)) != before)
        [polling] = [copy for copy, earlier in zip(copies, before, strict=True) if sent(copy) != earlier]
        assert polling.stop() == 0
        stopped_at = datetime.now(UTC)

        def trend():
            start = (stopped_at - 60 * SECOND).replace(microsecond=0, tzinfo=None).isoformat()
            points = fetch(f"{api.url}/api/v1/furnaces/bf1/trend?tag=top_pressure&start={start}Z")["points"]
            times = [datetime.fromisoformat(point["time"]) for point in points]
            return times[-1] > stopped_at + 2 * SECOND and times

        times = eventually(trend)
        assert len(times) == (times[-1] - times[0]) // SECOND + 1
        assert not any(secret in service.logs for service in services for secret in (plant_mysql.password, token))
        assert "tuyere users add" in api.logs
        assert "link=" not in api.logs
        assert monitor.running
