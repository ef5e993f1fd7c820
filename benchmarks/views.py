"""Print how long each view's requests take with a year of history, and the overview's with many clients.

.venv/bin/python benchmarks/views.py                              # embedded
PYTHONPATH=tests .venv/bin/python benchmarks/views.py --servers   # MySQL and InfluxDB; needs `make servers`
"""

import argparse
import os
import random
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import year

from tuyere import settings
from tuyere.bootstrap.data_folder import Stores, open_folder
from tuyere.bootstrap.servers import open_database, open_series
from tuyere.durations import DAY, HOUR, SECOND
from tuyere.plant.roles import Scope
from tuyere.storage import furnaces
from tuyere.storage.access import tokens
from tuyere.storage.adapters.influx_server import InfluxServer
from tuyere.storage.adapters.mysql import set_up_database
from tuyere.storage.spans import Span

SPANS = {"1 h": HOUR, "12 h": 12 * HOUR, "1 week": 7 * DAY, "1 month": 30 * DAY, "1 year": 365 * DAY}
CONNECTIONS = 6  # as many as a browser opens
CLIENTS, POLL_S = 50, 2
BASELINE = "/healthz"
# The pages' first choice of trends. Four of them are derived.
TELLING = [
    "blast_volume",
    "blast_pressure",
    "pressure_drop",
    "top_temperature",
    "permeability",
    "top_pressure",
    "gas_utilisation",
    "blast_temperature",
]


def views(span: Span, now: datetime) -> dict[str, list[str]]:
    """What each page asks for when it opens on a span."""

    def ask(route: str, span: Span = span, under: str = f"/furnaces/{year.FURNACE}", **more: object) -> str:
        return (
            f"/api/v1{under}/{route}?{urlencode({'start': span.start.isoformat(), 'end': span.end.isoformat()} | more)}"
        )

    def trends(*tags: str, span: Span = span, points: int = 1000) -> list[str]:
        return [ask("trend", span, tag=tag, points=points) for tag in tags]

    def history(span: Span) -> list[str]:
        targets = "index", "hot_metal_si", "hot_metal_temperature"
        return [ask("report", span), *(ask("index", span, target=target, points=400) for target in targets)]

    # The period before is put beside a short one. A year is compared with itself, lest the other be empty.
    length = span.end - span.start
    earlier = Span(span.start - length, span.start) if length < SPANS["1 year"] else span
    # These have spans of their own, and are listed under the nearest.
    fixed = {
        "KPI": [
            ask("takeovers"),
            ask("index", Span(now - 12 * HOUR, now + 3 * HOUR)),
            ask("verdicts", Span(now - 2 * HOUR, now), points=500),
            *trends(*TELLING, span=Span(now - HOUR, now), points=200),
        ],
        "Models": [ask(route) for route in ("models", "versions", "activations", "jobs")],
        "Shift report": [
            ask("takeovers"),
            ask("report"),
            ask("hours"),
            ask("alarms", limit=100),
            ask("sensor-notices", limit=100),
        ],
    }
    return (fixed if length == SPANS["12 h"] else {}) | {
        "History": [ask("takeovers"), *history(span)],
        "History, two periods": [ask("takeovers"), *history(span), *history(earlier)],
        "Parameters": [ask("alarms", limit=300), *trends(*TELLING[:5])],
        "Parameters, lab and charge": [ask("alarms", limit=300), *trends("hot_metal_si", "coke_charged")],
        "Faults": [
            ask("verdicts", points=800),
            ask("contributions", points=400),
            ask("contributions/accumulated"),
            ask("takeovers"),
            ask("alarms", limit=300),
        ],
        "Alarms": [ask("alarms", under="", limit=25), ask("alarm-load", under="")],
    }


class Client:
    """Each thread keeps a connection of its own."""

    def __init__(self, port: int, token: str) -> None:
        self._port, self._own = port, threading.local()
        self._headers = {"Authorization": f"Bearer {token}", "Accept-Encoding": "gzip"}

    def ms(self, address: str) -> float:
        """From asking to the last byte."""
        if time.monotonic() - getattr(self._own, "used_at", -np.inf) > 2 * POLL_S:  # the server hangs up on idle ones
            self._own.connection = HTTPConnection("127.0.0.1", self._port)
        began = time.monotonic()
        self._own.connection.request("GET", address, headers=self._headers)
        answer = self._own.connection.getresponse()
        body, self._own.used_at = answer.read(), time.monotonic()
        if answer.status != HTTPStatus.OK:
            raise SystemExit(f"{address} answered {answer.status}: {body.decode()}")
        return 1000 * (self._own.used_at - began)


def time_views(client: Client, data: Span, samples: int) -> None:
    chance, rows, baseline = random.Random(0), {}, []
    with ThreadPoolExecutor(CONNECTIONS) as browser:
        list(
            browser.map(client.ms, [address for own in views(data, data.end).values() for address in own])
        )  # warms it up
        for sample in range(samples):
            for heading, length in SPANS.items():  # in turn, so that a busy spell of the machine falls on all
                # One in four ends at the present, where the rollups do not reach.
                end = (
                    data.end
                    - (chance.randrange((data.end - data.start - length) // SECOND) if sample % 4 else 0) * SECOND
                )
                baseline.append(client.ms(BASELINE))
                for view, addresses in views(Span(end - length, end), data.end).items():
                    began = time.monotonic()
                    list(browser.map(client.ms, addresses))
                    rows.setdefault(view, {}).setdefault(heading, []).append(1000 * (time.monotonic() - began))
    print(f"\n| View, p50 / p95 in ms | {' | '.join(SPANS)} | Worst p95 ÷ baseline |\n|{'---|' * (len(SPANS) + 2)}")
    for view, by_span in rows.items():
        worst = max(np.quantile(found, 0.95) for found in by_span.values())
        cells = (_quantiles(by_span[heading]) if heading in by_span else "" for heading in SPANS)
        print(f"| {view} | {' | '.join(cells)} | {worst / np.median(baseline):.0f} |")
    print(f"\nThe baseline is the median of {BASELINE}: {np.median(baseline):.1f} ms.", flush=True)


def crowd(client: Client, address: str, every_s: float, seconds: float) -> list[float]:
    def poll(number: int) -> list[float]:
        due, found = began + every_s * number / CLIENTS, []
        while (due := max(due, time.monotonic())) < began + seconds:
            time.sleep(max(0, due - time.monotonic()))
            found.append(client.ms(address))
            due += every_s
        return found

    client.ms(address)
    began = time.monotonic()
    with ThreadPoolExecutor(CLIENTS) as clients:
        return [ms for own in clients.map(poll, range(CLIENTS)) for ms in own]


def time_overview(client: Client, stores: Stores, seconds: float) -> None:
    print(f"\n| Furnaces | {CLIENTS} clients | p50 / p95 in ms | Answers/s | The same of {BASELINE} | Ratio of p95 |")
    print("|---" * 6 + "|")
    for count in 4, 100:
        year.add_furnaces(stores.database, count)
        for pace, every_s in (f"every {POLL_S} s", POLL_S), ("flat out", 0):
            found, baseline = crowd(client, "/api/v1/overview", every_s, seconds), crowd(client, BASELINE, every_s, 4)
            figures = f"{_quantiles(found)} | {len(found) / seconds:.0f} | {_quantiles(baseline)}"
            print(f"| {count} | {pace} | {figures} | {np.quantile(found, 0.95) / np.quantile(baseline, 0.95):.1f} |")


@contextmanager
def opened(folder: Path, *, servers: bool) -> Iterator[Stores]:
    """In the plant the log stays embedded, since no request touches it."""
    with open_folder(folder) as stores:
        if not servers:
            yield stores
            return
        from servers import Influx, MySQL

        with MySQL() as mysql, Influx() as influx:
            os.environ.update({name: str(value) for name, value in (mysql.env | influx.env).items()})
            set_up_database(settings.MySql.load())
            InfluxServer(settings.Influx.load()).set_up()
            yield replace(stores, database=open_database(), series=open_series())


@contextmanager
def served(stores: Stores, folder: Path, *, servers: bool) -> Iterator[Client]:
    with stores.database.begin() as connection:
        _, token = tokens.add(connection, datetime.now(UTC), "benchmark", "benchmark", Scope.READ)
    port = _free_port()
    command = ["api"] if servers else ["serve", "--port", str(port), "--data-dir", str(folder)]
    variables = os.environ | {"TUYERE_PORT": str(port), "TUYERE_METRICS_PORT": str(_free_port())}
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(
            [Path(sys.executable).with_name("tuyere"), *command], env=variables, stdout=log, stderr=log
        )
    try:
        while server.poll() is None:
            with suppress(ConnectionError), closing(socket.create_connection(("127.0.0.1", port))):
                break
            time.sleep(0.2)
        else:
            raise SystemExit((folder / "server.log").read_text())
        yield Client(port, token)
    finally:
        server.terminate()
        server.wait()


def extent(stores: Stores) -> Span:
    with stores.database.connect() as connection:
        feed = furnaces.feed(connection, year.FURNACE)
    return Span(feed.first_reading_at, feed.clock)


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _quantiles(found: list[float]) -> str:
    return " / ".join(f"{ms:.0f}" for ms in np.quantile(found, [0.5, 0.95]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--servers", action="store_true")
    parser.add_argument("--samples", type=int, default=40, help="of each view and span")
    parser.add_argument("--seconds", type=float, default=12, help="of each run of the overview")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, opened(Path(name), servers=asked.servers) as stores:
        for stage, seconds in year.fill(stores).items():
            print(f"{stage}: {seconds:.0f} s", flush=True)
        with served(stores, Path(name), servers=asked.servers) as client:
            time_views(client, extent(stores), asked.samples)
            time_overview(client, stores, asked.seconds)


if __name__ == "__main__":
    main()
