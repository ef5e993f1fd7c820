"""The trainer's queue of jobs. Any number of trainers may take from it."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from tuyere.durations import SECOND
from tuyere.errors import ConflictError, NotFoundError
from tuyere.storage import furnaces
from tuyere.storage.access import audit
from tuyere.storage.models.requests import Reason, TrainingRequest
from tuyere.storage.paging import Paging, fetch_page
from tuyere.storage.schema.models import JobState, Stage, Task, jobs, models, versions

TRAINER = "(trainer)"  # no account can have this name
MAX_OPEN = 10
# A job whose trainer has not renewed its lease is started again, until that has happened MAX_DEATHS times.
LEASE = 30 * SECOND
MAX_DEATHS = 3

_column = jobs.c
_IS_OPEN = _column.state.in_([JobState.QUEUED, JobState.RUNNING])
_NOT_STARTED = {"state": JobState.QUEUED, "stage": Stage.STARTING, "progress": 0}


class Job(NamedTuple):
    """`model_id` is the model that it works on or has made. A job that is done may still have a `problem`."""

    id: int
    furnace: str
    kind: str
    task: Task
    reason: Reason
    order: TrainingRequest | None
    model_id: str | None
    asked_at: datetime
    asked_by: str
    data_end: datetime | None
    state: JobState
    stage: Stage
    progress: float
    attempt: int
    deaths: int
    heard_at: datetime
    problem: str | None

    @property
    def is_open(self) -> bool:
        return self.state in (JobState.QUEUED, JobState.RUNNING)


def enqueue(
    connection: Connection,
    furnace: str,
    kind: str,
    task: Task,
    now: datetime,
    by: str,
    *,
    reason: Reason = Reason.ASKED,
    order: TrainingRequest | None = None,
    model_id: str | None = None,
) -> Job:
    """Queue a job, unless an equal one is open. The furnace must be locked."""
    open_jobs = [Job._make(row) for row in connection.execute(select(jobs).filter_by(furnace=furnace).where(_IS_OPEN))]
    if same := [job for job in open_jobs if (job.task, job.order, job.model_id) == (task, order, model_id)]:
        return same[0]
    if len(open_jobs) >= MAX_OPEN:
        raise ConflictError(f"{furnace} has {MAX_OPEN} jobs waiting; let some finish, or cancel them")
    feed = furnaces.feed(connection, furnace)
    work = {"furnace": furnace, "kind": kind, "task": task, "reason": reason, "order": order, "model_id": model_id}
    origin = {"asked_at": now, "asked_by": by, "heard_at": now, "data_end": feed and feed.last_reading_at}
    added = connection.execute(insert(jobs).values(**work, **origin, **_NOT_STARTED, attempt=0, deaths=0))
    audit.record(connection, now, by, "job_asked", furnace, f"job {added.lastrowid}: {task} {kind}")
    return find(connection, furnace, added.lastrowid)


def find(connection: Connection, furnace: str, number: int) -> Job:
    if row := connection.execute(select(jobs).filter_by(furnace=furnace, id=number)).first():
        return Job._make(row)
    raise NotFoundError(f"{furnace} has no job {number}; take a number from the list of its jobs")


def list_jobs(connection: Connection, furnace: str, paging: Paging) -> tuple[list[Job], str | None]:
    rows, cursor = fetch_page(connection, select(jobs).filter_by(furnace=furnace), [_column.id], paging)
    return list(map(Job._make, rows)), cursor


def trainings_since(connection: Connection, furnace: str, kind: str, since: datetime) -> list[Job]:
    """Return the training jobs that are open or were queued after a time, oldest first."""
    query = select(jobs).filter_by(furnace=furnace, kind=kind, task=Task.TRAIN).order_by(_column.id)
    return list(map(Job._make, connection.execute(query.where(_IS_OPEN | (_column.asked_at > since)))))


def last_scoring(connection: Connection, furnace: str, kind: str) -> Job | None:
    query = select(jobs).filter_by(furnace=furnace, kind=kind, task=Task.SCORE).order_by(_column.id.desc())
    row = connection.execute(query.limit(1)).first()
    return Job._make(row) if row else None


def is_training_queued(connection: Connection) -> bool:
    """Return whether a job waits that goes before the scoring of the past."""
    query = select(_column.id).where(_column.state == JobState.QUEUED, _column.task != Task.SCORE)
    return connection.scalar(query.limit(1)) is not None


def cancel(connection: Connection, job: Job, now: datetime, by: str) -> None:
    """Cancel a job. Its trainer stops within seconds and stores no more. Raises ConflictError if it has ended."""
    ending = update(jobs).filter_by(id=job.id).where(_IS_OPEN).values(state=JobState.CANCELLED, heard_at=now)
    if connection.execute(ending).rowcount:
        audit.record(connection, now, by, "job_cancelled", job.furnace, f"job {job.id}")
        _drop_upload(connection, job)
    elif job.state is not JobState.CANCELLED:
        raise ConflictError(f"job {job.id} is already over; there is nothing to cancel")


def next_job(connection: Connection, now: datetime, only: int | None = None) -> Job | None:
    """Return the next job to claim. Those that a person has asked for come first, but scoring the past comes last."""
    abandoned = (_column.state == JobState.RUNNING) & (_column.heard_at < now - LEASE)
    query = select(jobs).where((_column.state == JobState.QUEUED) | abandoned, *([_column.id == only] if only else []))
    order = _column.task == Task.SCORE, _column.asked_by == TRAINER, _column.id
    row = connection.execute(query.order_by(*order).limit(1)).first()
    return Job._make(row) if row else None


def claim(connection: Connection, job: Job, now: datetime) -> Job | None:
    """Take the job's lease. Returns None if another trainer was quicker, or if too many trainers died on it."""
    deaths = job.deaths + (job.state is JobState.RUNNING)
    if deaths >= MAX_DEATHS:
        problem = f"the trainer died {deaths} times during it; see its log and memory"
        finish(connection, job, now, JobState.FAILED, problem)
        return None
    taken = _NOT_STARTED | {"state": JobState.RUNNING, "attempt": job.attempt + 1, "deaths": deaths, "heard_at": now}
    return find(connection, job.furnace, job.id) if _update_if_held(connection, job, **taken) else None


def renew_lease(connection: Connection, job: Job, now: datetime, stage: Stage, progress: float) -> bool:
    """Store the progress. Returns False if the job has been cancelled or taken over."""
    return _update_if_held(connection, job, heard_at=now, stage=stage, progress=progress)


def release(connection: Connection, job: Job) -> None:
    _update_if_held(connection, job, **_NOT_STARTED)


def finish(
    connection: Connection, job: Job, now: datetime, state: JobState, problem: str | None, model_id: str | None = None
) -> bool:
    """End a job. Returns False, and changes nothing, if it has been cancelled or taken over."""
    done = {"progress": 1, "model_id": model_id} if state is JobState.DONE else {}
    is_ended = _update_if_held(connection, job, state=state, heard_at=now, problem=problem, **done)
    if is_ended and not done:
        _drop_upload(connection, job)
    return is_ended


def _update_if_held(connection: Connection, job: Job, **values: Any) -> bool:
    own = update(jobs).filter_by(id=job.id, attempt=job.attempt, state=job.state)
    return connection.execute(own.values(**values)).rowcount == 1


def _drop_upload(connection: Connection, job: Job) -> None:
    """Delete an imported file that never became a version."""
    if job.task is Task.IMPORT:
        uses = (select(func.count()).select_from(versions), select(func.count()).select_from(jobs).where(_IS_OPEN))
        if not any(connection.scalar(query.filter_by(model_id=job.model_id)) for query in uses):
            connection.execute(delete(models).filter_by(id=job.model_id))
