"""The trainer service's worker."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from math import inf

from sqlalchemy import Engine

from tuyere.models.kind import Kinds
from tuyere.runtime.worker import Worker, Workers
from tuyere.storage import heartbeats
from tuyere.storage.heartbeats import Heartbeat
from tuyere.storage.models import jobs
from tuyere.storage.models.jobs import Job
from tuyere.storage.models.requests import Reason
from tuyere.streams.connections import StoreOpeners
from tuyere.trainer.job_runner import JobRunner
from tuyere.trainer.scheduler import RetrainScheduler


def workers(stores: StoreOpeners, kinds: Kinds, job_command: Sequence[str]) -> Workers:
    """`job_command` starts the process of one job, on the same stores."""
    return {"trainer": lambda: TrainerWorker(stores.open_database(), kinds, job_command)}


class TrainerWorker(Worker):
    """Queues the training that is due, and runs the queued jobs one at a time."""

    is_essential = False

    def __init__(self, database: Engine, kinds: Kinds, job_command: Sequence[str]) -> None:
        self._database = database
        self._scheduler = RetrainScheduler(database, kinds)
        self._resources = ExitStack()
        self._job_runner = self._resources.enter_context(
            JobRunner(database, kinds, job_command, on_end=self._follow_up)
        )
        self._heartbeat_at = -inf

    def run_once(self) -> bool:
        if time.monotonic() - self._heartbeat_at >= heartbeats.INTERVAL_S:
            with self._database.begin() as connection:
                heartbeats.record(connection, [Heartbeat(jobs.TRAINER, 0, datetime.now(UTC), 0, [])])
            self._heartbeat_at = time.monotonic()
        self._scheduler.run_once(datetime.now(UTC))
        self._job_runner.run_once()
        return True

    def _follow_up(self, job: Job) -> None:
        """A first model scores the past at once, and does not wait for its furnace's next check."""
        if job.reason is Reason.FIRST:
            self._scheduler.check_past(job.furnace, datetime.now(UTC))

    def close(self) -> None:
        self._resources.close()
