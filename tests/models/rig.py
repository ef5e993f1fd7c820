"""A simulated furnace on some stores, with the services and the trainer run step by step."""

from contextlib import ExitStack, closing
from datetime import UTC, datetime
from functools import partial

from fastapi.testclient import TestClient

from support import DAY, MINUTE, START, observed_rows
from tuyere.api.app import create_app
from tuyere.bootstrap import kinds
from tuyere.bootstrap.kinds import installed_kinds
from tuyere.ingest import consumers
from tuyere.messages.schemas import ticks
from tuyere.plant.config import Plant
from tuyere.plant.roles import Role
from tuyere.simulation import Simulator
from tuyere.storage import furnaces
from tuyere.storage.access import accounts, sessions
from tuyere.storage.furnaces import DataOrigin, FurnaceEntry
from tuyere.storage.maintenance import Maintenance
from tuyere.storage.models import jobs
from tuyere.streams.log import publish
from tuyere.trainer.job import run_job
from tuyere.trainer.outcome import store_outcome
from tuyere.trainer.past_parts import store_part
from tuyere.trainer.scheduler import RetrainScheduler

TAGS = ["blast_pressure", "blast_volume", "top_co", "top_co2", "top_pressure", "top_temperature_1"]
ANALYSED = {"hot_metal_si", "hot_metal_s"}


def run_jobs(database, series):
    """Do all that are queued, in this process."""
    while True:
        with database.begin() as connection:
            if not (job := jobs.next_job(connection, now := datetime.now(UTC))):
                return
            job = jobs.claim(connection, job, now)
        deliver = partial(store_part, database, installed_kinds().get(job.kind), job, now=now)
        ended = run_job(database, series, installed_kinds(), job, lambda *_: None, deliver)
        with database.begin() as connection:
            store_outcome(connection, installed_kinds(), job, ended, datetime.now(UTC))


class Campaign(ExitStack):
    """`clock` is how far the data has come. `change` is applied to each table of readings from then on."""

    def __init__(self, stores, episodes=(), step=10 * MINUTE, tags=TAGS, start=START, entry=()):
        super().__init__()
        self.log = stores.log
        self.series = stores.series
        self.database = stores.database
        self.simulator = Simulator(3, episodes)
        self.step = step
        self.tags = tags
        self.clock = start
        self.change = lambda rows: rows
        self.entry = FurnaceEntry("bf1", "No. 1", "UTC", DataOrigin.PLANT, **dict(entry))
        with self.database.begin() as connection:
            furnaces.register(connection, self.entry)
        self.runners = [
            consumers.archiver(self.log, self.database, self.series),
            consumers.IngestConsumer(self.log, self.database).runner,
            *(kinds.build_runner(name, self.log, self.database) for name in installed_kinds()),
        ]
        for runner in self.runners:
            self.enter_context(closing(runner.reader))
        self.client = self.enter_context(
            TestClient(create_app(self.database, self.series, installed_kinds()), "http://localhost")
        )
        self._sign_in()

    def _sign_in(self):
        with self.database.begin() as connection:
            if not accounts.find(connection, "engineer"):
                accounts.add(connection, datetime.now(UTC), "tests", "engineer", Role.ENGINEER, None)
            link = sessions.add_link(connection, datetime.now(UTC), "engineer").partition("=")[2]
        self.client.headers["X-CSRF-Token"] = self.client.post("/api/v1/sign-in", json={"link": link}).json()["csrf"]

    def run(self, length, *, backfill=False):
        start = self.clock
        self.clock = self.clock + length
        rows = self.change(self.simulator.readings(start, self.clock, self.step)[self.tags])
        analyses = [
            record.model_copy(update={"values": {tag: record.values[tag] for tag in ANALYSED & record.values.keys()}})
            for record in self.simulator.records("bf1", start, self.clock)
            if ANALYSED & record.values.keys()
        ]
        seen = [
            each.model_copy(update={"backfill": backfill}) for each in (*analyses, *observed_rows(rows, Plant(), "bf1"))
        ]
        publish(self.log, [*seen, *([] if backfill else ticks("bf1", self.clock))])
        for runner in self.runners:
            runner.catch_up()

    def roll_up(self):
        maintenance = Maintenance(self.database, self.series, raw_days=0)
        while maintenance.roll_up(datetime.now(UTC) + DAY):
            pass

    def plan(self, without=None):
        """The jobs that the trainer now orders by itself, as their kinds and reasons."""
        planned = {name: kind for name, kind in installed_kinds().items() if name != without}
        RetrainScheduler(self.database, planned).check_furnace(self.entry, datetime.now(UTC))
        return [(job["kind"], job["reason"]) for job in self.get("/jobs")["items"][::-1] if job["state"] == "queued"]

    def run_jobs(self):
        """Do the queued jobs. Gives the last as it ended."""
        run_jobs(self.database, self.series)
        return self.get("/jobs")["items"][0]

    def train(self, kind="monitor", **order):
        """The version that an order gives."""
        self.post("/jobs", {"kind": kind, **order})
        job = self.run_jobs()
        assert job["state"] == "done", job["problem"]
        return self.get(f"/versions/{job['model_id']}")

    def give_verdict(self, alarm, real):
        self.request("PUT", f"/alarms/{alarm['id']}/verdict", json={"real": real})

    def get(self, path="", **query):
        return self.request("GET", path, params=query).json()

    def post(self, path, body=None, status=None):
        return self.request("POST", path, status, json=body).json()

    def request(self, method, path, status=None, **more):
        answer = self.client.request(method, f"/api/v1/furnaces/bf1{path}", **more)
        assert answer.status_code == status if status else answer.is_success, answer.text
        return answer
