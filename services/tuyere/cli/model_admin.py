"""One furnace's models as the commands reach them, and waiting for a job."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, Engine

from tuyere.bootstrap.backends import open_backend
from tuyere.bootstrap.job import job_command
from tuyere.cli.model_text import version_lines
from tuyere.errors import InputError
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
from tuyere.trainer.job_runner import TURN_S, JobRunner

BY, EVERY = COMMAND_LINE, Paging(10**6)


def is_id(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{16}", text)) and not Path(text).exists()


@dataclass(frozen=True)
class ModelAdmin:
    database: Engine
    entry: FurnaceEntry
    folder: Path | None

    @classmethod
    @contextmanager
    def at(cls, folder: Path | None, furnace: str | None) -> Iterator[Self]:
        with open_backend(folder) as place:
            with place.database.connect() as connection:
                entry = require_furnace(connection, furnace)
            yield cls(place.database, entry, folder)

    @contextmanager
    def changing(self) -> Iterator[Connection]:
        with self.database.begin() as connection:
            furnaces.lock(connection, self.entry.id)
            yield connection

    def cancel(self, number: int) -> None:
        with self.changing() as connection:
            jobs.cancel(connection, jobs.find(connection, self.entry.id, number), datetime.now(UTC), BY)
        print_note(f"job {number} is cancelled")

    def see_through(self, job: Job, *, detach: bool) -> None:
        """Wait for it, and do it here if no trainer is running. Ctrl+C cancels it."""
        if detach:
            print_note(f"job {job.id} is queued" + ("" if self._has_trainer() else "; it waits until a trainer runs"))
            return
        try:
            with (
                JobRunner(self.database, job_command(self.folder), job.id) as foreman,
                progress_bar(f"Job {job.id}") as bar,
            ):
                while job.is_open:
                    job = retry_on_outage(partial(self._turn, foreman, job))
                    bar(job.progress)
        except KeyboardInterrupt:
            self.cancel(job.id)
            raise
        if job.state is not JobState.DONE or not job.model_id:
            raise InputError(job.problem or f"job {job.id} was cancelled")
        with self.database.connect() as connection:
            print_note(*version_lines(connection, self.entry, job.model_id), *filter(None, [job.problem]))
        print(job.model_id)

    def _turn(self, foreman: JobRunner, job: Job) -> Job:
        if foreman.is_busy or not self._has_trainer():
            foreman.turn()
        else:
            time.sleep(TURN_S)
        with self.database.connect() as connection:
            return jobs.find(connection, job.furnace, job.id)

    def _has_trainer(self) -> bool:
        with self.database.connect() as connection:
            return heartbeats.is_running(connection, jobs.TRAINER, datetime.now(UTC))
