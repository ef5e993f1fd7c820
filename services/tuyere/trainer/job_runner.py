"""Taking jobs from the queue, and running each in a process of its own."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from subprocess import PIPE, Popen
from typing import Self

from pydantic import ValidationError
from sqlalchemy import Engine

from tuyere.models.kind import Kinds
from tuyere.runtime.logs import get_logger
from tuyere.storage.models import jobs
from tuyere.storage.models.jobs import Job
from tuyere.trainer.outcome import JobOutcome, JobUpdate, store_outcome

POLL_S = 0.25
LEASE_RENEWAL_S = 1


class _JobProcess:
    def __init__(self, job: Job, command: Sequence[str]) -> None:
        self.job = job
        self.update = JobUpdate()
        # In a group of its own, so that Ctrl+C reaches only the trainer, which then puts the job back in the queue.
        self._process = Popen([*command, job.furnace, str(job.id)], stdin=PIPE, stdout=PIPE, process_group=0)
        self._reader = threading.Thread(target=self._read_updates, daemon=True)
        self._reader.start()

    def wait(self, seconds: float) -> JobOutcome | None:
        """Wait for the job's end, and return None if it is still running."""
        self._reader.join(seconds)
        if self._reader.is_alive() or self.update.outcome:
            return self.update.outcome
        status = self._process.wait()
        if status < 0:
            problem = f"it was killed by signal {-status}; if for lack of memory, choose fewer tags or days"
        else:
            problem = "it met a fault in Tuyere or in the kind's package; report it, with the trainer's log"
        return JobOutcome(problem=problem)

    def stop(self) -> None:
        with self._process:
            self._process.kill()
            self._reader.join()

    def _read_updates(self) -> None:
        for line in self._process.stdout or ():
            with suppress(ValidationError):  # the process died in the middle of a line
                self.update = JobUpdate.model_validate_json(line)
            if self.update.outcome:
                return  # without waiting for the process to unload its libraries


@dataclass
class JobRunner:
    """Runs one job at a time: any, or only the one numbered `only`.

    `command` starts a job's process, given the furnace and the job's number as two more arguments. That process must
    write a `JobUpdate` on each line, and end when its input is closed.
    """

    database: Engine
    kinds: Kinds
    command: Sequence[str]
    only: int | None = None
    _process: _JobProcess | None = field(default=None, init=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Stop any running job, and put it back in the queue."""
        if self._process:
            self._process.stop()
            with self.database.begin() as connection:
                jobs.release(connection, self._process.job)

    @property
    def is_busy(self) -> bool:
        return self._process is not None

    def run_once(self) -> None:
        """Start a job or check on the running one. Blocks for up to a second. An OutageError loses nothing."""
        process = self._process
        if not process:
            self._process = self._start_next()
            time.sleep(0 if self._process else POLL_S)
            return
        outcome = process.wait(LEASE_RENEWAL_S)
        now = datetime.now(UTC)
        with self.database.begin() as connection:
            if outcome:
                store_outcome(connection, self.kinds, process.job, outcome, now)
            elif jobs.renew_lease(connection, process.job, now, process.update.stage, process.update.progress):
                return
        process.stop()
        self._process = None
        if not self.only:
            problem = outcome.problem if outcome else "it was cancelled or taken over"
            log = get_logger()
            log.info("a job has ended", job=process.job.id, furnace=process.job.furnace, problem=problem)

    def _start_next(self) -> _JobProcess | None:
        now = datetime.now(UTC)
        with self.database.connect() as connection:
            job = jobs.next_job(connection, now, self.only)
        if job:
            with self.database.begin() as connection:
                job = jobs.claim(connection, job, now)
        return _JobProcess(job, self.command) if job else None
