"""Taking jobs from the queue, and seeing each through in a process of its own."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from subprocess import PIPE, Popen
from typing import Self

import structlog
from pydantic import ValidationError
from sqlalchemy import Engine

from tuyere.storage.models import jobs
from tuyere.storage.models.jobs import Job
from tuyere.trainer import outcome
from tuyere.trainer.outcome import JobOutcome, JobUpdate

TURN_S = 1


class JobRunner:
    """`command` starts a job's process, given its furnace and number. That must write a `Word` on each line, and end
    when its input does. With `only`, no other job is taken.
    """

    def __init__(self, database: Engine, command: Sequence[str], only: int | None = None) -> None:
        self._database, self._command, self._only = database, command, only
        self._worker: _JobProcess | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """A job in hand goes back to the queue."""
        if worker := self._worker:
            worker.stop()
            with self._database.begin() as connection:
                jobs.release(connection, worker.job)

    @property
    def is_busy(self) -> bool:
        return self._worker is not None

    def turn(self) -> None:
        """Blocks for about a second. After an OutageError it can be called again, and has lost nothing."""
        if not (worker := self._worker):
            self._worker = self._take()
            time.sleep(0 if self._worker else TURN_S)
            return
        ended, now = worker.wait(TURN_S), datetime.now(UTC)
        with self._database.begin() as connection:
            if ended:
                outcome.store(connection, worker.job, ended, now)
            elif jobs.renew_lease(connection, worker.job, now, worker.word.stage, worker.word.progress):
                return
        worker.stop()
        self._worker = None
        if not self._only:
            problem = ended.problem if ended else "it was cancelled or taken over"
            structlog.get_logger().info(
                "a job has ended", job=worker.job.id, furnace=worker.job.furnace, problem=problem
            )

    def _take(self) -> "_JobProcess | None":
        now = datetime.now(UTC)
        with self._database.connect() as connection:
            job = jobs.next_job(connection, now, self._only)
        if job:
            with self._database.begin() as connection:
                job = jobs.claim(connection, job, now)
        return _JobProcess(job, self._command) if job else None


class _JobProcess:
    def __init__(self, job: Job, command: Sequence[str]) -> None:
        self.job, self.word = job, JobUpdate()
        # In a group of its own, so that Ctrl+C reaches only the trainer, which then hands the job back.
        self._process = Popen([*command, job.furnace, str(job.id)], stdin=PIPE, stdout=PIPE, process_group=0)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def wait(self, seconds: float) -> JobOutcome | None:
        """How it ended, if it has."""
        self._listener.join(seconds)
        if self._listener.is_alive() or self.word.outcome:
            return self.word.outcome
        status = self._process.wait()
        if status < 0:
            return JobOutcome(
                problem=f"it was killed by signal {-status}; if for lack of memory, choose fewer tags or days"
            )
        return JobOutcome(problem="it met a fault in Tuyere; report it, with the trainer's log")

    def stop(self) -> None:
        with self._process:
            self._process.kill()
            self._listener.join()

    def _listen(self) -> None:
        for line in self._process.stdout or ():
            with suppress(ValidationError):  # a line that its death cut short
                self.word = JobUpdate.model_validate_json(line)
