"""The loops of the plant's services, as `hosting` runs them."""

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import UTC, datetime, timedelta
from threading import Thread
from typing import Any, NamedTuple

from prometheus_client import Gauge
from sqlalchemy import Engine

from tuyere import settings
from tuyere.bootstrap import consumers
from tuyere.bootstrap.servers import ReconnectingLog, open_database, open_log, open_series
from tuyere.plant.config import Plant
from tuyere.runtime.supervisor import Turn
from tuyere.storage.maintenance import Maintenance
from tuyere.storage.series import SeriesStore
from tuyere.streams.runner import Runner

# How long messages are gathered. Each turn costs a transaction, and each message waits half of this.
TURN_S = 0.25
# Longer than it takes a group to notice a dead member and share out its partitions.
STANDSTILL_S = 20
_REST_S, _TIDY_EVERY_S = 2, 60


class Consumer(NamedTuple):
    runner: Runner[Any]
    after_each_turn: Callable[[], None] = lambda: None


class Consuming:
    """A runner's turns, on clients that are made anew whenever the work stands still.

    After a broker has hung, librdkafka can be left for good without one, and reports nothing.
    """

    def __init__(self, connect: Callable[[], Consumer], wait_s: float = TURN_S) -> None:
        self._connect, self._wait_s = connect, wait_s
        self._connected: Consumer | None = None
        self._moved_at = 0.0

    def __enter__(self) -> Turn:
        return self._turn

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._connected:
            with closing(self._connected.runner.reader):
                if not failure:
                    self._connected.runner.save()

    def _turn(self) -> bool:
        if self._connected and time.monotonic() - self._moved_at > STANDSTILL_S:
            Thread(target=self._connected.runner.reader.close, daemon=True).start()  # which may never return
            self._connected = None
        if not self._connected:
            gc.collect()  # clients that have been given up keep their threads and sockets until they go
            self._connected, self._moved_at = self._connect(), time.monotonic()
        runner, after_each_turn = self._connected
        runner.run_once(self._wait_s)
        after_each_turn()
        if runner.is_moving:
            self._moved_at = time.monotonic()
        return runner.reader.partitions is not None


class Intake:
    """Reception and the pollers. Of several copies, the one that has a furnace's partition polls its sources."""

    def __init__(self, process: settings.Process, plant: Plant | None) -> None:
        self._process, self._plant = process, plant
        self._desk: consumers.IngestConsumer | None = None

    def reception(self) -> Consuming:
        def connect() -> Consumer:
            desk = consumers.IngestConsumer(open_log(), open_database(), consumers.ticker_for(self._process))

            def after_each_turn() -> None:
                desk.tick()
                # Through an outage of Kafka the last share holds, so that a subscription goes on gathering.
                if desk.runner.reader.partitions is not None:
                    self._desk = desk

            return Consumer(desk.runner, after_each_turn)

        return Consuming(connect)

    def sources(self) -> AbstractContextManager[Turn]:
        from tuyere.ingest.sources.publisher import Publisher
        from tuyere.ingest.sources.workers import polling
        from tuyere.storage.registration import add_furnaces

        database = open_database()
        if self._plant:
            add_furnaces(database, self._plant, [])
        outlet = Publisher(ReconnectingLog(), database)
        return polling(self._plant or Plant(), outlet, lambda furnace: bool(self._desk and self._desk.has(furnace)))


def archiver() -> Consuming:
    return Consuming(lambda: Consumer(consumers.archiver(open_log(), open_database(), open_series())))


def monitor() -> Consuming:
    return Consuming(lambda: Consumer(consumers.monitor(open_log(), open_database())))


def status() -> Consuming:
    # Its results come by the hour, so it can gather for longer.
    return Consuming(lambda: Consumer(consumers.status(open_log(), open_database())), 4 * TURN_S)


@contextmanager
def upkeep(
    process: settings.Process,
    open_database: Callable[[], Engine] = open_database,
    open_series: Callable[[], SeriesStore] = open_series,
) -> Iterator[Turn]:
    series = open_series()
    work, tidied_at = Maintenance(open_database(), series, process.raw_days), -float("inf")
    pending = Gauge("tuyere_rollups_pending", "Furnace hours that await their rollup")

    def turn() -> bool:
        nonlocal tidied_at
        now, began = datetime.now(UTC), time.monotonic()
        if began - tidied_at > _TIDY_EVERY_S:
            work.trim_rejects()
            work.expire(now)
            tidied_at = began
        pending.set(work.pending(now))
        if work.roll_up(now):
            time.sleep(min(time.monotonic() - began, _REST_S))  # live data comes first
        else:
            series.read("", None, now - timedelta(seconds=1), now, timedelta(seconds=1))  # so that an outage shows
            time.sleep(_REST_S)
        return True

    yield turn
