"""Ingest and the monitor on real stores, with the log's time stamps taken from a simulated clock."""

from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

from fastapi.testclient import TestClient

from feeds.rig import BLAST, LATENESS, MINOR, Producer, schedule, simulate_fault
from support import HANG, HOUR, MINUTE, SECOND, eventually, register_furnace
from tuyere.api.app import create_app
from tuyere.bootstrap import kinds
from tuyere.bootstrap.kinds import installed_kinds
from tuyere.durations import step_start
from tuyere.ingest import consumers
from tuyere.plant.roles import Scope
from tuyere.storage.access import tokens
from tuyere.streams.log import to_entry
from tuyere.streams.watermarks import WatermarkGenerator

INTERVAL = 30 * SECOND


class SimulatedClockLog:
    """A log whose entries arrive as `arrivals` says, or else at `now`."""

    has_one_producer = False

    def __init__(self, log):
        self.partition_of = log.partition_of
        self._log = log
        self.now = None
        self.unread = set()
        self.arrivals = {}

    def append(self, entries):
        for entry in entries:
            self.arrivals.setdefault(entry.payload, self.now)
            self.unread.add(entry.payload)
        self._log.append(entries)

    def reader(self, name):
        reader = self._log.reader(name)

        def read(positions, wait_s):
            batches = reader.read(positions, wait_s)
            self.unread -= {each.payload for batch in batches for each in batch.entries}
            return [batch._replace(entries=list(map(self._restamp, batch.entries))) for batch in batches]

        class Reader:
            partitions = property(lambda _: reader.partitions)
            acknowledge = reader.acknowledge
            close = reader.close

        wrapped = Reader()
        wrapped.read = read
        return wrapped

    def _restamp(self, entry):
        return replace(entry, arrived_at=self.arrivals[entry.payload])


def test_each_furnace_gets_its_hang_whatever_its_feeds_do(stores, quick_file, monkeypatch):
    hang = step_start(datetime.now(UTC), HOUR) - HOUR
    rows = simulate_fault("hanging").set_axis(simulate_fault("hanging").index + (hang - HANG))[hang - 15 * MINUTE :]
    outage = hang - 3 * MINUTE, hang + 17 * MINUTE
    plants = {
        "punctual": [Producer()],
        "late": [Producer(BLAST, delay_s=45)],
        "rest": [Producer(BLAST), Producer(delay_s=120)],
        "slow": [Producer(BLAST, clock_s=-90)],
        "fast": [Producer(BLAST, clock_s=180)],
        "batched": [Producer(batch_s=600)],
        "minor": [Producer(MINOR, batch_s=600)],
        "away": [Producer(outage=outage)],
        "half": [Producer(BLAST, outage=outage)],
    }
    arriving = []
    for furnace, producers in plants.items():
        register_furnace(stores.database, furnace, quick_file)
        arriving += schedule(rows, *producers, furnace=furnace).items()
    arriving.sort(key=lambda pair: pair[0], reverse=True)

    log = SimulatedClockLog(stores.log)
    log.now = rows.index[0].to_pydatetime()
    monkeypatch.setattr(consumers, "time", SimpleNamespace(monotonic=lambda: log.now.timestamp()))
    for until in hang + MINUTE, hang + 21 * MINUTE:  # ingest is restarted as the hang begins
        ingest = consumers.IngestConsumer(log, stores.database, WatermarkGenerator(LATENESS))
        with closing(ingest.runner.reader):
            while log.now < until:
                log.now += INTERVAL
                due = []
                while arriving and arriving[-1][0] <= log.now:
                    arrival, messages = arriving.pop()
                    due += map(to_entry, messages)
                    log.arrivals |= {to_entry(message).payload: arrival for message in messages}
                log.append(due)
                eventually(lambda: (ingest.runner.run_once(0.01), not log.unread)[1])  # noqa: B023
                ingest.send_ticks()
            ingest.runner.catch_up()
    monitor = kinds.build_runner("monitor", log, stores.database)
    with closing(monitor.reader):
        monitor.catch_up()

    with stores.database.begin() as connection:
        token = tokens.add(connection, log.now, "tests", "reader", Scope.READ)[1]
    app = create_app(stores.database, stores.series, installed_kinds(), lambda: hang + 20 * MINUTE)
    with TestClient(app, headers={"Authorization": f"Bearer {token}"}) as client:
        overview = client.get("/api/v1/overview").json()
    alarms = {alarm["furnace"]: alarm for alarm in overview["alarms"]}
    assert len(overview["alarms"]) == len(plants)
    assert {(alarm["condition"], alarm["priority"], alarm["found_late"]) for alarm in alarms.values()} == {
        ("hanging", "high", True)
    }
    raised = {furnace: alarm["id"] - alarms["punctual"]["id"] for furnace, alarm in alarms.items()}
    assert abs(raised.pop("half")) <= 30  # found by a second look, which starts without the first's memory
    del plants["half"]
    assert raised == dict.fromkeys(plants, 0) | {"slow": -90}

    data = {furnace["id"]: furnace["data"] for furnace in overview["furnaces"]}
    figures = "delay_s", "rhythm_s", "clock_ahead_s", "deferred_s"
    learned = {name: [[feed[key] for key in figures] for feed in own["feeds"]] for name, own in data.items()}
    assert learned["late"] == [[45, 10, 0, 0], [0, 10, 0, 0]]
    assert learned["fast"] == [[0, 10, 180, 0], [0, 10, 0, 0]]
    assert learned["minor"] == [[0, 10, 0, 0], [0, 600, 0, 590]]
    assert [data[name]["unscored"]["late"] > 0 for name in ("punctual", "away", "half")] == [False, False, True]
