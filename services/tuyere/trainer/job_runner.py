"""Taking jobs from the queue, and running each in a process of its own."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from queue import Empty, Queue
from subprocess import PIPE, Popen
from typing import Self

from pydantic import ValidationError
from sqlalchemy import Engine

from tuyere.errors import OutageError, one_line
from tuyere.models.kind import Kinds
from tuyere.runtime.logs import get_logger
from tuyere.storage.models import jobs
from tuyere.storage.models.jobs import Job
from tuyere.trainer.outcome import JobOutcome, JobUpdate, store_outcome
from tuyere.trainer.past_parts import PastPart, store_part

POLL_S = 0.25
LEASE_RENEWAL_S = 1
_DRAIN_WAIT_S = 0.01


class _JobProcess:
    """`update` is the last that the process wrote. It is made to wait while its parts are not stored."""

    def __init__(self, job: Job, command: Sequence[str]) -> None:
        self.job = job
        self.update = JobUpdate()
        self.unstored: JobUpdate | None = None
        self._to_store: Queue[JobUpdate] = Queue(maxsize=1)
        # In a group of its own, so that Ctrl+C reaches only the trainer, which then puts the job back in the queue.
        self._process = Popen([*command, job.furnace, str(job.id)], stdin=PIPE, stdout=PIPE, process_group=0)
        self._reader = threading.Thread(target=self._read_updates, daemon=True)
        self._reader.start()

    def wait(self, seconds: float) -> JobUpdate | None:
        """Wait for the next part or the outcome. It is returned again until the caller clears `unstored`."""
        with suppress(Empty):
            self.unstored = self.unstored or self._to_store.get(timeout=seconds)
        return self.unstored

    def stop(self) -> None:
        with self._process:
            self._process.kill()
            while self._reader.is_alive():
                with suppress(Empty):
                    self._to_store.get(timeout=_DRAIN_WAIT_S)

    def _read_updates(self) -> None:
        for line in self._process.stdout or ():
            with suppress(ValidationError):  # the process died in the middle of a line
                self.update = JobUpdate.model_validate_json(line)
                if self.update.part or self.update.outcome:
                    self._to_store.put(self.update)
            if self.update.outcome:
                return  # without waiting for the process to unload its libraries
        status = self._process.wait()
        if status < 0:
            problem = f"it was killed by signal {-status}; if for lack of memory, choose fewer tags or days"
        else:
            problem = "it met a fault in Tuyere or in the kind's package; report it, with the trainer's log"
        self._to_store.put(JobUpdate(outcome=JobOutcome(problem=problem)))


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
    on_end: Callable[[Job], None] = lambda _: None
    _process: _JobProcess | None = field(default=None, init=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._put_back()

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
        update = process.wait(LEASE_RENEWAL_S)
        if update and update.part:
            self._store_part(process, update.part)
            return
        outcome = update and update.outcome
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
        self.on_end(process.job)

    def _store_part(self, process: _JobProcess, packed: bytes) -> None:
        """Store a part of the past. That work can go on later, so it then makes way for any other job."""
        job = process.job
        try:
            goes_on = store_part(self.database, self.kinds[job.kind], job, PastPart.unpack(packed), datetime.now(UTC))
        except OutageError:
            raise
        except Exception as error:  # one kind's results must not stop the trainer
            get_logger().exception("a job's results could not be stored", job=job.id, furnace=job.furnace)
            process.unstored = JobUpdate(outcome=JobOutcome(problem=f"its results cannot be stored: {one_line(error)}"))
            return
        process.unstored = None
        with self.database.connect() as connection:
            must_make_way = not self.only and jobs.is_training_queued(connection)
        if must_make_way or not goes_on:
            self._put_back()

    def _put_back(self) -> None:
        """Stop any running job, and put it back in the queue if it is still held."""
        if process := self._process:
            self._process = None
            process.stop()
            with self.database.begin() as connection:
                jobs.release(connection, process.job)

    def _start_next(self) -> _JobProcess | None:
        now = datetime.now(UTC)
        with self.database.connect() as connection:
            job = jobs.next_job(connection, now, self.only)
        if job:
            with self.database.begin() as connection:
                job = jobs.claim(connection, job, now)
        return _JobProcess(job, self.command) if job else None
