"""What the `tuyere models` commands share: opening a furnace's stores, and waiting for a job."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, Engine

from tuyere.bootstrap.backends import open_backend
from tuyere.bootstrap.job import job_command
from tuyere.bootstrap.kinds import installed_kinds
from tuyere.cli.model_text import past_line, version_lines
from tuyere.errors import InputError
from tuyere.models.kind import Kinds
from tuyere.runtime.console import print_note, progress_bar
from tuyere.runtime.retries import retry_on_outage
from tuyere.storage import furnaces, heartbeats
from tuyere.storage.access.audit import COMMAND_LINE
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.models import jobs
from tuyere.storage.models.jobs import Job
from tuyere.storage.paging import Paging
from tuyere.storage.registration import require_furnace
from tuyere.storage.schema.models import JobState
from tuyere.trainer.job_runner import POLL_S, JobRunner

BY = COMMAND_LINE
ALL_ROWS = Paging(10**6)


def is_model_id(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{16}", text)) and not Path(text).exists()


@dataclass(frozen=True)
class ModelAdmin:
    database: Engine
    kinds: Kinds
    entry: FurnaceEntry
    folder: Path | None

    @classmethod
    @contextmanager
    def open(cls, folder: Path | None, furnace: str | None) -> Iterator[Self]:
        with open_backend(folder) as backend:
            with backend.database.connect() as connection:
                entry = require_furnace(connection, furnace)
            yield cls(backend.database, installed_kinds(), entry, folder)

    @contextmanager
    def lock_furnace(self) -> Iterator[Connection]:
        with self.database.begin() as connection:
            furnaces.lock(connection, self.entry.id)
            yield connection

    def cancel(self, number: int) -> None:
        with self.lock_furnace() as connection:
            jobs.cancel(connection, jobs.find(connection, self.entry.id, number), datetime.now(UTC), BY)
        print_note(f"job {number} is cancelled")

    def wait_for_job(self, job: Job, *, detach: bool) -> None:
        """Wait for a job and print its result. If no trainer is running, run the job here. Ctrl+C cancels it."""
        if detach:
            self._note_queued(job)
            return
        try:
            job = self._wait(job)
        except KeyboardInterrupt:
            self.cancel(job.id)
            raise
        if job.state is not JobState.DONE or not job.model_id:
            raise InputError(job.problem or f"job {job.id} was cancelled")
        with self.database.connect() as connection:
            print_note(*version_lines(connection, self.kinds, self.entry, job.model_id), *filter(None, [job.problem]))
        print(job.model_id)

    def wait_for_scoring(self, queued: Sequence[Job], *, detach: bool) -> None:
        """Do the same for jobs that score the past. Ctrl+C leaves them queued. One that fails stops no other."""
        problems = []
        for job in queued:
            if detach:
                self._note_queued(job)
            elif (ended := self._wait(job)).state is JobState.DONE:
                with self.database.connect() as connection:
                    print_note(f"{job.kind}: {past_line(connection, self.entry, job.kind) or 'no past to score'}")
            else:
                problems.append(f"{job.kind}: {ended.problem or f'job {job.id} was cancelled'}")
        if problems:
            raise InputError("; ".join(problems))

    def _note_queued(self, job: Job) -> None:
        print_note(f"job {job.id} is queued" + ("" if self._has_trainer() else "; it waits until a trainer runs"))

    def _wait(self, job: Job) -> Job:
        with (
            JobRunner(self.database, self.kinds, job_command(self.folder), job.id) as runner,
            progress_bar(f"Job {job.id}") as bar,
        ):
            while job.is_open:
                job = retry_on_outage(partial(self._poll, runner, job))
                bar(job.progress)
        return job

    def _poll(self, runner: JobRunner, job: Job) -> Job:
        if runner.is_busy or not self._has_trainer():
            runner.run_once()
        else:
            time.sleep(POLL_S)
        with self.database.connect() as connection:
            return jobs.find(connection, job.furnace, job.id)

    def _has_trainer(self) -> bool:
        with self.database.connect() as connection:
            return heartbeats.is_running(connection, jobs.TRAINER, datetime.now(UTC))
