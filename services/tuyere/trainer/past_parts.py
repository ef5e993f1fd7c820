"""A part of the past that a job's process has scored, and storing it.

The trainer stores it, since a process of low priority must hold no lock that the live services need.
"""

import pickle
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Self

from sqlalchemy import Connection, Engine

from tuyere.messages.results import Result
from tuyere.models.kind import ModelKind
from tuyere.storage import checkpoints, furnaces, past_results, past_spans
from tuyere.storage.history import verdict_rollups
from tuyere.storage.models import jobs
from tuyere.storage.models.jobs import Job
from tuyere.storage.past_spans import PastSpan
from tuyere.storage.schema.models import Stage
from tuyere.storage.spans import Span


@dataclass(frozen=True)
class PastPart:
    """`spans` follow each other. The results may also revise those of the parts just before."""

    spans: list[PastSpan]
    step: timedelta
    results: list[Result]
    checkpoint: bytes
    progress: float

    @property
    def span(self) -> Span:
        return Span(self.spans[0].start, self.spans[-1].end)

    def pack(self) -> bytes:
        """Pickle is safe here: it only crosses the pipe from a trainer's own child process, and is never stored."""
        return pickle.dumps(self)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        part: Self = pickle.loads(packed)
        return part


def store_part(database: Engine, kind: ModelKind[Any], job: Job, part: PastPart, now: datetime) -> bool:
    """Store all of it, or nothing. Returns False if the job must stop: it is no longer held, or must plan again."""
    with database.begin() as connection:
        checkpoints.lock(connection, kind.name)
        furnaces.lock(connection, job.furnace)
        if _has_results(connection, job.furnace, kind, part):
            return False
        if not jobs.renew_lease(connection, job, now, Stage.SCORING, part.progress):
            return False
        for span in part.spans:
            past_spans.add(connection, job.furnace, span)
        past_spans.save_checkpoint(connection, job.furnace, kind.name, part.checkpoint)
        past_results.store_past(connection, part.results)
    # No maintenance runs beside a command. But the years that an upgrade leaves to it would hold up the trainer.
    verdict_rollups.catch_up(database, job.furnace, part.span)
    return True


def _has_results(connection: Connection, furnace: str, kind: ModelKind[Any], part: PastPart) -> bool:
    """Return whether the live service, or another job, has scored any of the part's time meanwhile."""
    scored = kind.scored_spans(connection, furnace, part.span, part.step)
    return bool(scored or past_spans.read(connection, furnace, part.span, kind.name))
