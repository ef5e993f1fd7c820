"""The demo: two simulated furnaces, live, with models trained on a simulated past."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from math import inf
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Engine

from tuyere.advice.hours import KIND as HEARTH
from tuyere.api.server import OnReady, reserve_port
from tuyere.bootstrap.data_folder import write_to_folder
from tuyere.bootstrap.demo_feed import MONITOR_STEP, DemoFeed, Send
from tuyere.bootstrap.embedded import api_and_trainer
from tuyere.bootstrap.pipeline import Pipeline
from tuyere.bootstrap.servers import open_database, open_log
from tuyere.durations import DAY, HOUR, SECOND, step_start
from tuyere.errors import InputError
from tuyere.ingest.logbook_relay import relay_entries
from tuyere.messages.blocks import Message
from tuyere.models.modelfile import ModelFile
from tuyere.plant.conditions import Condition
from tuyere.plant.config import Plant
from tuyere.runtime.console import print_note, progress_bar
from tuyere.runtime.retries import retry_on_outage
from tuyere.simulation import Episode, Simulator
from tuyere.simulation.history import history
from tuyere.storage import furnaces
from tuyere.storage.furnaces import DataOrigin, FurnaceEntry
from tuyere.storage.models import promotion, registry
from tuyere.streams.log import publish
from tuyere.streams.watermarks import WatermarkGenerator


class DemoFurnace(NamedTuple):
    id: str
    name: str
    seed: int
    replayed: timedelta  # the history that is scored as if live at the first start

    @property
    def entry(self) -> FurnaceEntry:
        return FurnaceEntry(self.id, self.name, "UTC", DataOrigin.SIMULATED, settings=Simulator.constants.model_dump())


# A hang withholds the hearth's advice for hours, so one furnace cannot show both. They share their first models.
HANGING = DemoFurnace("demo", "Demo furnace", seed=1, replayed=12 * HOUR)
COOLING = DemoFurnace("demo2", "Cooling furnace", seed=2, replayed=28 * HOUR)
# This much history is stored at the first start. What is not replayed is backfilled, to train on.
STORED = 42 * HOUR
# Enough to warm the monitor up and close an hour. A longer stop shows as a gap.
MAX_CATCH_UP = 2 * HOUR
_SERVICE_PATIENCE_S = 10


def run_demo(port: int, folder: Path, on_ready: OnReady) -> None:
    """Train if this is the first start, catch up with the present, and then run live until interrupted."""
    with reserve_port(port) as listener, write_to_folder(folder) as stores:
        pipeline = Pipeline(stores)
        pipeline.catch_up()
        _set_up(stores.database, str(folder))
        feeds = _start_feeds(stores.database, pipeline.feed, patience_s=0)
        # The demo sends its own ticks. From here on its data is live, so the generator learns its feed for the screens.
        pipeline = Pipeline(stores, WatermarkGenerator(timedelta(0)))
        for feed in feeds:
            feed.send = pipeline.feed
        with api_and_trainer(listener, stores, folder, on_ready) as wait:
            while True:
                retry_on_outage(lambda: relay_entries(stores.database, stores.log))
                _run_to_now(feeds)
                pipeline.run_maintenance()
                wait(_to_next_second())


def feed_servers() -> None:
    """Publish the same furnaces' data to the plant deployment, until interrupted."""
    log = retry_on_outage(open_log)
    database = retry_on_outage(open_database)

    def send(messages: Sequence[Message]) -> None:
        retry_on_outage(lambda: publish(log, messages), inf)

    with suppress(KeyboardInterrupt):
        _set_up(database, "this plant")
        feeds = _start_feeds(database, send, _SERVICE_PATIENCE_S)
        while True:
            _run_to_now(feeds)
            time.sleep(_to_next_second())


def _set_up(database: Engine, place: str) -> None:
    """Store each furnace that is new together with its models, and give an older one the kinds that it lacks."""
    with database.connect() as connection:
        registered = furnaces.registered(connection)
        active = registry.active_by_furnace(connection)
        models = {kind: registry.load(connection, each.id) for kind, each in active.get(HANGING.id, {}).items()}
    for furnace in HANGING, COOLING:
        if furnace.id in registered and registered[furnace.id].source is not DataOrigin.SIMULATED:
            raise InputError(f"{place} has a real furnace called {furnace.id}; use another data folder")
    if HEARTH not in models:
        models = _train(_now() - COOLING.replayed) | models
    with database.begin() as connection:
        for furnace in HANGING, COOLING:
            if furnace.id not in registered:
                furnaces.register(connection, furnace.entry)
            for kind, model in models.items():
                if kind not in active.get(furnace.id, {}):
                    promotion.install(connection, furnace.id, model, _now())


def _train(until: datetime) -> dict[str, ModelFile]:
    from tuyere.advice.fitting import fit_hearth
    from tuyere.detection.fitting import fit_monitor
    from tuyere.scoring.fitting import fit_status

    simulator = Simulator(HANGING.seed)
    furnace = HANGING.entry.furnace
    with progress_bar("Training on simulated history", always=True) as progress:
        months = history(simulator, until - 60 * DAY, until, 300 * SECOND)
        status = fit_status(months, Plant(), furnace)
        hearth = fit_hearth(months, Plant(), furnace)
        progress(0.2)
        week = history(simulator, until - 7 * DAY, until, MONITOR_STEP)
        monitor = fit_monitor(week, Plant(), furnace, step=MONITOR_STEP, progress=lambda p: progress(0.2 + 0.8 * p))
    return {file.manifest.kind: file for file in (monitor.file, status.file, hearth.file)}


def _start_feeds(database: Engine, send: Send, patience_s: float) -> list[DemoFeed]:
    """Publish both furnaces' data up to now, and return their feeds."""

    def start(furnace: DemoFurnace, episodes: Sequence[Episode]) -> DemoFeed:
        with database.connect() as connection:
            status = furnaces.feed(connection, furnace.id)
        clock = status.clock if status else None
        feed = DemoFeed(furnace.id, furnace.seed, clock or _now() - furnace.replayed, database, send, patience_s)
        feed.add_episodes(episodes)
        if not clock:
            with progress_bar(f"Replaying {furnace.replayed // HOUR} hours of {furnace.id}", always=True) as progress:
                feed.backfill(STORED - furnace.replayed)
                feed.run_to(feed.clock + furnace.replayed, furnace.replayed, progress)
        return feed

    with database.connect() as connection:
        first_start = promotion.first_activation_time(connection, COOLING.id) or _now()
    hanging = start(HANGING, [])
    cooling = start(COOLING, plan_cooling(first_start))
    _run_to_now([cooling, hanging])
    hanging.add_episodes(_plan_upsets(hanging.clock))
    print_note(
        "The two furnaces are simulated.",
        f"The {HANGING.name} is about to hang, and the alarm will follow in a minute or two.",
        f"Open the Hearth page of the {COOLING.name} for advice, which a simulated operator follows.",
    )
    return [hanging, cooling]


def plan_cooling(first_start: datetime) -> list[Episode]:
    """A loss of heat that the advice has made good before the first start, and another that is then under way."""
    last_hour = step_start(first_start, HOUR)
    return [
        Episode(Condition.COLD_HEARTH, last_hour - 22 * HOUR, duration=22 * HOUR, onset=2 * HOUR, severity=0.65),
        Episode(Condition.COLD_HEARTH, last_hour - 6 * HOUR, duration=9 * HOUR, onset=7 * HOUR, severity=1.15),
    ]


def _plan_upsets(first: datetime) -> list[Episode]:
    """A quick hang, and then a fault every two hours for a day."""
    later = [Condition.CHANNELING, Condition.SLIP, Condition.HANGING] * 4
    quick = Episode(Condition.HANGING, first, duration=600 * SECOND, onset=30 * SECOND)
    return [quick, *(Episode(kind, first + 2 * n * HOUR) for n, kind in enumerate(later, 1))]


def _run_to_now(feeds: Sequence[DemoFeed]) -> None:
    for feed in feeds:
        feed.run_to(_now(), MAX_CATCH_UP)


def _to_next_second() -> float:
    return 1 - datetime.now(UTC).microsecond / 1e6


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
