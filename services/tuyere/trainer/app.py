"""The trainer, on whichever stores it is given."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from sqlalchemy import Engine

from tuyere.runtime.supervisor import SHUTDOWN_TIMEOUT_S, Worker
from tuyere.storage import heartbeats
from tuyere.storage.heartbeats import Heartbeat
from tuyere.storage.models import jobs
from tuyere.trainer.job_runner import JobRunner
from tuyere.trainer.scheduler import RetrainScheduler


def job_command(folder: Path | None) -> list[str]:
    return [sys.executable, "-P", "-m", "tuyere.bootstrap.job", str(folder.resolve()) if folder else ""]


@contextmanager
def trainer_loop(open_database: Callable[[], Engine], folder: Path | None = None) -> Iterator[Callable[[], bool]]:
    database, beat_at = open_database(), -float("inf")
    planner = RetrainScheduler(database)

    def turn() -> bool:
        nonlocal beat_at
        if time.monotonic() - beat_at >= heartbeats.INTERVAL_S:
            with database.begin() as connection:
                heartbeats.record(connection, [Heartbeat(jobs.TRAINER, 0, datetime.now(UTC), 0, [])])
            beat_at = time.monotonic()
        planner.turn(datetime.now(UTC))
        foreman.turn()
        return True

    with JobRunner(database, job_command(folder)) as foreman:
        yield turn


@contextmanager
def training_beside(database: Engine, folder: Path) -> Iterator[None]:
    """For a command that hosts no loops of its own."""
    stop = threading.Event()
    loop = Worker("trainer", partial(trainer_loop, lambda: database, folder), stop)
    loop.start()
    try:
        yield
    finally:
        stop.set()
        loop.join(SHUTDOWN_TIMEOUT_S)
