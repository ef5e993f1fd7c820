"""The demo: a simulated furnace, live, with models trained on its simulated past."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from math import inf
from pathlib import Path

from sqlalchemy import Engine

from tuyere.api.server import OnReady, reserve_port
from tuyere.bootstrap.data_folder import write_to_folder
from tuyere.bootstrap.embedded import api_and_trainer
from tuyere.bootstrap.pipeline import Pipeline
from tuyere.bootstrap.servers import open_database, open_log
from tuyere.durations import DAY, HOUR, SECOND
from tuyere.errors import InputError
from tuyere.messages.blocks import Message, as_backfill
from tuyere.messages.recording import observations
from tuyere.messages.schemas import ticks
from tuyere.plant.conditions import Condition
from tuyere.plant.config import Plant
from tuyere.runtime.console import print_note, progress_bar
from tuyere.runtime.retries import retry_on_outage
from tuyere.simulation import Episode, Simulator
from tuyere.simulation.history import history
from tuyere.storage import furnaces
from tuyere.storage.furnaces import DataOrigin, FurnaceEntry
from tuyere.storage.models import promotion
from tuyere.streams.log import publish
from tuyere.streams.watermarks import WatermarkGenerator

FURNACE = FurnaceEntry("demo", "Demo furnace", "UTC", DataOrigin.SIMULATED, settings=Simulator.constants.model_dump())
SEED = 1
MONITOR_STEP = 10 * SECOND
# At the first start, this much history is scored, and before it this much more is only archived, to train on.
REPLAYED = 12 * HOUR
BACKFILLED = 30 * HOUR
# Enough to warm the monitor up and close an hour. A longer stop shows as a gap.
MAX_CATCH_UP = 2 * HOUR

Send = Callable[[Sequence[Message]], None]


def run_demo(port: int, folder: Path, on_ready: OnReady) -> None:
    """Train if this is the first start, catch up with the present, and then run live until interrupted."""
    with reserve_port(port) as listener, write_to_folder(folder) as stores:
        pipeline = Pipeline(stores)
        pipeline.catch_up()
        clock = _start(stores.database, pipeline.feed, f"{folder} has a real furnace called demo; use another folder")
        simulator = Simulator(SEED, _plan_episodes(clock))
        # The demo sends its own ticks. From here on its data is live, so the generator learns its feed for the screens.
        pipeline = Pipeline(stores, WatermarkGenerator(timedelta(0)))
        with api_and_trainer(listener, stores, folder, on_ready) as wait:
            while True:
                clock = _run_to_now(pipeline.feed, simulator, clock)
                pipeline.run_maintenance()
                wait(_to_next_second())


def feed_servers() -> None:
    """Publish the same furnace's data to the plant deployment, until interrupted."""
    log = retry_on_outage(open_log)
    database = retry_on_outage(open_database)

    def send(messages: Sequence[Message]) -> None:
        retry_on_outage(lambda: publish(log, messages), inf)

    with suppress(KeyboardInterrupt):
        clock = _start(database, send, "this plant has a real furnace called demo")
        simulator = Simulator(SEED, _plan_episodes(clock))
        while True:
            clock = _run_to_now(send, simulator, clock)
            time.sleep(_to_next_second())


def _start(database: Engine, send: Send, error_if_taken: str) -> datetime:
    """Set the furnace up if it is new, and publish its data up to now. Returns the time reached."""
    with database.connect() as connection:
        entry = furnaces.find(connection, FURNACE.id)
        feed = furnaces.feed(connection, FURNACE.id)
    if entry and entry.source is not DataOrigin.SIMULATED:
        raise InputError(error_if_taken)
    if not entry:
        _train_and_register(database, _now() - REPLAYED)
    if feed and feed.clock:
        clock = _run_to_now(send, Simulator(SEED), feed.clock)
    else:
        with progress_bar("Replaying the last 12 hours", always=True) as progress:
            _backfill(send, _now() - REPLAYED)
            clock = _run_to_now(send, Simulator(SEED), _now() - REPLAYED, REPLAYED, progress)
    print_note("The furnace is simulated. It is about to hang, and the alarm will follow in a minute or two.")
    return clock


def _to_next_second() -> float:
    return 1 - datetime.now(UTC).microsecond / 1e6


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def _plan_episodes(first: datetime) -> list[Episode]:
    """A quick hang, and then a fault every two hours for a day."""
    later = [Condition.CHANNELING, Condition.SLIP, Condition.HANGING] * 4
    quick = Episode(Condition.HANGING, first, duration=600 * SECOND, onset=30 * SECOND)
    return [quick, *(Episode(kind, first + 2 * n * HOUR) for n, kind in enumerate(later, 1))]


def _train_and_register(database: Engine, until: datetime) -> None:
    """Fit both models on the furnace's past, and store them and the furnace together."""
    from tuyere.detection.fitting import fit_monitor
    from tuyere.scoring.fitting import fit_status

    simulator = Simulator(SEED)
    with progress_bar("Training on simulated history", always=True) as progress:
        status = fit_status(history(simulator, until - 60 * DAY, until, 300 * SECOND), Plant(), FURNACE.furnace)
        progress(0.2)
        past = history(simulator, until - 7 * DAY, until, MONITOR_STEP)
        monitor = fit_monitor(
            past, Plant(), FURNACE.furnace, step=MONITOR_STEP, progress=lambda p: progress(0.2 + 0.8 * p)
        )
    with database.begin() as connection:
        furnaces.register(connection, FURNACE)
        for model in monitor.file, status.file:
            promotion.install(connection, FURNACE.id, model, _now())


def _backfill(send: Send, until: datetime) -> None:
    simulator = Simulator(SEED)
    start = until - BACKFILLED
    readings = observations(simulator.readings(start, until, 3 * MONITOR_STEP), Plant(), FURNACE.id)
    records = simulator.records(FURNACE.id, start, until)
    send([*map(as_backfill, records), *map(as_backfill, readings)])


def _run_to_now(
    send: Send,
    simulator: Simulator,
    clock: datetime,
    longest: timedelta = MAX_CATCH_UP,
    progress: Callable[[float], None] = lambda _: None,
) -> datetime:
    """Publish what happened since `clock`, and return the new clock. The past is sampled more coarsely."""
    now = _now()
    start = max(clock, now - longest)
    clock = start
    while clock < now:
        end = min(clock + HOUR, now)
        rows = simulator.readings(clock, end, SECOND if now - clock <= 60 * SECOND else MONITOR_STEP)
        records = simulator.records(FURNACE.id, clock, end)
        send([*records, *observations(rows, Plant(), FURNACE.id), *ticks(FURNACE.id, end)])
        clock = end
        progress((clock - start) / (now - start))
    return clock
