"""Real stores with rows written by hand, a clock that tests move, and a real server."""

import socket
import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import uvicorn
from fastapi.testclient import TestClient

from hearth_hours import store_hours
from support import batched
from tuyere.api.app import create_app
from tuyere.bootstrap.kinds import installed_kinds
from tuyere.messages.blocks import stack
from tuyere.messages.results import (
    Alarm,
    Clue,
    Diagnosis,
    FeedStatus,
    Forecast,
    HourStatus,
    SeenTags,
    SensorNotice,
    Verdict,
)
from tuyere.messages.schemas import Readings, ticks
from tuyere.models.modelfile import Manifest, ModelFile
from tuyere.plant.conditions import UNRECOGNISED, Condition
from tuyere.plant.roles import Role, Scope
from tuyere.plant.states import ForecastMethod, Grade, SensorFault, State
from tuyere.storage import furnaces, results, set_aside
from tuyere.storage.access import accounts, sessions, tokens
from tuyere.storage.history import archive
from tuyere.storage.models import promotion, registry
from tuyere.streams.watermarks import WatermarkGenerator

NOON = datetime(2024, 5, 1, 12, tzinfo=UTC)
FAR_FUTURE = datetime(2199, 1, 1, tzinfo=UTC)
TAGS = ["blast_volume", "pressure_drop"]
SCORES = {"rmse": 30, "no_change_rmse": 25, "trailing_mean_rmse": 35, "band_coverage": 0.88}
SIGNALS = [
    {"name": "top_temperature_spread", "unit": "°C", "watched": True},
    {"name": "pressure_drop", "unit": "kPa", "watched": True},
    {"name": "rod_travel", "unit": "ft", "watched": False},
]


class Site:
    """Writes the rows that the services would write. Times are seconds from NOON, where the API's clock starts."""

    def __init__(self, database, series):
        self.database = database
        self.series = series
        self.clock = 0
        self.app = create_app(database, series, installed_kinds(), lambda: self.at(self.clock))

    def at(self, seconds):
        return NOON + timedelta(seconds=seconds)

    def iso(self, seconds):
        return self.at(seconds).isoformat().replace("+00:00", "Z")

    def span(self, start, end, **more):
        return {"start": self.iso(start), "end": self.iso(end), **more}

    def sign_in_link(self, role="admin"):
        """Return the path of a one-time link for the account named after a role. It never expires."""
        with self.database.connect() as connection:
            known = accounts.find(connection, role)
        with self.database.begin() as connection:
            if not known:
                accounts.add(connection, NOON, "test", role, Role(role), None)
            return sessions.add_link(connection, FAR_FUTURE, role)

    def token(self, scope, name="wall"):
        with self.database.begin() as connection:
            return tokens.add(connection, NOON, "test", name, Scope(scope))[1]

    def store(self, *rows):
        with self.database.begin() as connection:
            results.store(connection, batched(rows), self.at(self.clock))

    def register(self, id="bf1", name="No. 1", zone="Asia/Shanghai", source="simulated", tags=None, **more):
        entry = furnaces.FurnaceEntry(id, name, zone, furnaces.DataOrigin(source), tags or {}, **more)
        with self.database.begin() as connection:
            furnaces.register(connection, entry)

    def activate(self, kind, method="pca", targets=("index",), furnace="bf1", **validation):
        forecasts = [{"target": target, "horizon_h": 2, "method": "boosted"} for target in targets]
        factors = [{"name": "permeability", "weight": 1.0, "leading": ["blast_volume"]}]
        parameters = {tag: {"centre": 0, "deviation": 1} for tag in [*TAGS, "hot_metal_si"]}
        signals = {"signals": SIGNALS} if method in ("adaptive", "linear") else {}
        settings = {
            "status": {"index": {"factors": factors, "parameters": parameters}, "forecasts": forecasts},
            "hearth": {"ranges": {}},
        }
        manifest = Manifest(
            kind=kind,
            method=method if kind == "monitor" else "directed",
            tags=[*TAGS, *(target for target in targets if target != "index")],
            units={},
            step_s=10 if kind == "monitor" else 3600,
            trained_from=self.at(-200_000),
            trained_to=self.at(-100_000),
            validation=validation,
            seed=0,
            settings=settings.get(kind, signals),
        )
        with self.database.begin() as connection:
            promotion.install(connection, furnace, ModelFile.seal(manifest, {"a": np.zeros(1)}), NOON)

    def feed(self, last=0, first=-3600, interval_s=1, tags=TAGS):
        self.store(SeenTags("bf1", "readings", tags))
        return FeedStatus("bf1", self.at(last), self.at(first), self.at(last), interval_s)

    def timing(self, rhythm_s, delay_s=0):
        """Return the arrival timing of a feed with this rhythm and delay, and of one very late message."""
        arriving = []
        for arrival in range(self.clock - 5 * rhythm_s, self.clock + 1, rhythm_s):
            for second in range(arrival - delay_s - rhythm_s + 1, arrival - delay_s + 1):
                readings = Readings(furnace="bf1", time=self.at(second), values=dict.fromkeys(TAGS, 1))
                arriving.append((self.at(arrival), readings))
        late = Readings(furnace="bf1", time=self.at(-7200), values=dict.fromkeys(TAGS, 1))
        arriving += [(self.at(self.clock), each) for each in (*ticks("bf1", self.at(-3600)), late)]
        generator = WatermarkGenerator(timedelta(seconds=5))
        generator.observe(arriving, 0)
        return generator.take_snapshots(["bf1"])[0]

    def set_aside(self, consumer):
        entry = set_aside.SetAside(consumer, "bf1", self.at(self.clock), "KeyError: 'x'")
        with self.database.begin() as connection:
            set_aside.keep_messages(connection, entry, ticks("bf1", NOON)[:1])

    def verdict(self, seconds, statistic=1.0, state=None, alarm=False, **more):
        if state:
            return Verdict("bf1", self.at(seconds), "m", State(state), alarm, **more)
        over = statistic > 5
        more = {"contributions": {"blast_volume": -0.5, "pressure_drop": statistic}, **more}
        state = State.ALARM if over else State.NORMAL
        return Verdict("bf1", self.at(seconds), "m", state, over, statistic, 5.0, over, **more)

    def alarm(self, raised, ended=None, contributions=None):
        ending = () if ended is None else (self.at(ended), State.NORMAL)
        return Alarm("bf1", self.at(raised), "m", 40.0, contributions or {"pressure_drop": 77.0}, *ending)

    def diagnosed_alarm(self, raised, ended=None, condition="hanging", tag="pressure_drop", **more):
        named = condition if condition == UNRECOGNISED else Condition(condition)
        diagnosis = Diagnosis(named, [Clue(tag, 181.5, 150.2, "kPa"), Clue("rod_travel", 0.1, 1.25, "ft")])
        return replace(self.alarm(raised, ended), diagnosis=diagnosis, **more)

    def measured_verdict(self, seconds, statistic, actual, **more):
        values = {"actual": {"pressure_drop": actual}, "expected": {"pressure_drop": 150.0}}
        shares = {"pressure_drop": statistic, "top_temperature_spread": 0.5}
        return self.verdict(seconds, statistic, contributions=shares, **values, **more)

    def notice(self, tag, raised, ended=None, fault="frozen"):
        return SensorNotice(
            "bf1", tag, self.at(raised), SensorFault(fault), None if ended is None else self.at(ended), "m"
        )

    def hour(self, seconds, index=12.5, **more):
        parts = {
            "first_index": index,
            "completeness": 1.0,
            "factors": {"permeability": index - 2, "hearth_heat": 2},
            "parameters": {"pressure_drop": index - 3, "blast_volume": 3},
        }
        return HourStatus("bf1", self.at(seconds), "s", State.GRADED, index, Grade.of(index), **parts | more)

    def forecast(self, seconds, value=-61.0, target="index", half_band=20, method="boosted", **more):
        times = (self.at(seconds), self.at(seconds + 7200))
        band = (value - half_band, value + half_band)
        return Forecast("bf1", target, *times, "s", ForecastMethod(method), value, *band, **more)

    def store_readings(self, tag, values):
        rows = [Readings(furnace="bf1", time=self.at(t), values={tag: value}) for t, value in values.items()]
        with self.database.begin() as connection:
            archive.write(connection, self.series, list(stack(rows)), NOON)

    def add_normal_furnace(self):
        """Add a furnace with both models that has been normal for an hour."""
        self.register()
        self.activate("monitor")
        self.activate("status", **{f"index.{name}": score for name, score in SCORES.items()})
        self.store(self.forecast(0, chance_poor=0.62))
        self.store(self.feed(), self.hour(-3600), self.hour(0), *map(self.verdict, range(-3590, 1, 10)))
        self.store_readings("blast_volume", dict.fromkeys(range(-60, 1), 4321))

    def add_hearth(self, *hours):
        """Store hours of the hearth, under a model that is made active if it is not yet."""
        self.activate("hearth")
        with self.database.connect() as connection:
            model = registry.active(connection, "bf1")["hearth"]
        store_hours(self.database, "bf1", model.id, hours)

    def add_adaptive_furnace(self, *earlier, **validation):
        """Its last verdict is at the present, after any `earlier` results."""
        self.register()
        self.activate("monitor", "adaptive", **validation)
        self.store(self.feed(), *earlier, self.measured_verdict(0, 1, 149.0))


@pytest.fixture
def site(database, series):
    return Site(database, series)


@pytest.fixture
def client_as(site):
    """Makes a client with a session that never expires, for the account named after a role. None is anonymous."""
    with ExitStack() as clients:

        def client_as(role, **options):
            client = clients.enter_context(TestClient(site.app, **{"base_url": "http://localhost"} | options))
            if role:
                link = site.sign_in_link(role).partition("=")[2]
                client.headers["X-CSRF-Token"] = client.post("/api/v1/sign-in", json={"link": link}).json()["csrf"]
                with site.database.begin() as connection:
                    sessions.renew(connection, FAR_FUTURE, *client.cookies.values())
            return client

        yield client_as


@pytest.fixture
def client(client_as):
    return client_as("admin")


@pytest.fixture
def get(client):
    """Gets the JSON at a path under the furnace bf1, and requires status 200."""

    def get(path="", params=None):
        response = client.get(f"/api/v1/furnaces/bf1{path}", params=params)
        assert response.status_code == 200, response.text
        return response.json()

    return get


class Server:
    def __init__(self, app, port=0):
        listener = socket.create_server(("127.0.0.1", port))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        while self._thread.is_alive() and not self._server.started:
            time.sleep(0.01)

    def stop(self):
        self._server.should_exit = True
        self._thread.join()
