"""Doing one job: training, importing or comparing a model, or scoring the past. It only reads."""

import inspect
import traceback
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import structlog
from sqlalchemy import Engine

from tuyere.durations import HOUR
from tuyere.errors import InputError, OutageError, one_line
from tuyere.models.kind import Kinds, ModelKind
from tuyere.models.lifecycle.availability import DataAvailability
from tuyere.storage import furnaces
from tuyere.storage.models import registry
from tuyere.storage.models.jobs import Job
from tuyere.storage.models.requests import Reason
from tuyere.storage.schema.models import Stage, Task
from tuyere.storage.series import SeriesStore
from tuyere.trainer.backtest import compare_with_active, smoke_test
from tuyere.trainer.history import Progress, StoredHistory
from tuyere.trainer.outcome import JobOutcome
from tuyere.trainer.past import score_past
from tuyere.trainer.past_parts import PastPart
from tuyere.trainer.training import train

ReportProgress = Callable[[Stage, float], None]


def run_job(
    database: Engine,
    series: SeriesStore,
    kinds: Kinds,
    job: Job,
    report: ReportProgress,
    deliver: Callable[[PastPart], object],
) -> JobOutcome:
    """Do a job and return how it ended. Scoring the past gives its results to `deliver` as it goes."""
    if job.kind not in kinds:
        return JobOutcome(problem=f"the trainer cannot load the model kind {job.kind!r}; install its package there too")
    try:
        with database.connect() as connection:
            history = StoredHistory(database, series, furnaces.registered(connection, job.furnace)[job.furnace])
        if job.task is Task.SCORE:
            return _score(history, kinds[job.kind], job, deliver)
        return _run(history, kinds[job.kind], job, report)
    except Exception as error:
        return JobOutcome(problem=_explain(error, kinds[job.kind]))


def _score(history: StoredHistory, kind: ModelKind[Any], job: Job, deliver: Callable[[PastPart], object]) -> JobOutcome:
    now = datetime.now(UTC)
    # If another backfill has begun since the trainer queued this job, it will queue a new one after that.
    is_loading = history.query(lambda connection: DataAvailability(connection, job.furnace).is_loading(now))
    if job.reason is Reason.ASKED or not is_loading:
        for part in score_past(history, kind, job.model_id or "", now):
            deliver(part)
    return JobOutcome()


def _run(history: StoredHistory, kind: ModelKind[Any], job: Job, report: ReportProgress) -> JobOutcome:
    def progress(stage: Stage, start: float, end: float) -> Progress:
        return lambda share: report(stage, start + share * (end - start))

    quality = None
    if job.order:
        reading = progress(Stage.READING, 0, 0.25)
        file, quality = train(history, kind, job.order, reading, progress(Stage.TRAINING, 0.25, 0.75))
    else:
        file = history.query(lambda connection: registry.load(connection, job.model_id or ""))
        smoke_test(kind, file)
    outcome = JobOutcome(file=file.to_bytes(), quality=quality)

    if job.reason is Reason.FIRST:
        learned = kind.learned_time(file.manifest)
        if learned < kind.policy.min_normal_data:
            outcome.problem = (
                f"it stays a candidate: only {learned // HOUR} h of the period were normal running with data"
            )
        return outcome
    try:
        comparing = progress(Stage.COMPARING, 0.75 if job.order else 0, 1)
        outcome.comparison = compare_with_active(history, kind, file, comparing, job.order.end if job.order else None)
    except Exception as error:  # the candidate is kept, because it may be the cure for an active model that fails
        if job.task is Task.COMPARE:
            raise
        outcome.problem = f"it has not been compared: {_explain(error, kind)}"
    return outcome


def _explain(error: Exception, kind: ModelKind[Any]) -> str:
    """Return the cause and the cure. A bug is also logged, with its traceback."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OutageError):
        return f"a store did not answer ({error}); ask again once it is back"
    structlog.get_logger().exception("a job met a fault")
    frames = traceback.extract_tb(error.__traceback__)
    in_kind = [frame for frame in frames if frame.filename == inspect.getfile(type(kind))]
    where = f", at {Path(in_kind[-1].filename).name} line {in_kind[-1].lineno}" if in_kind else ""
    return f"it met a fault in Tuyere or in the kind's package ({one_line(error)}{where}); see the trainer's log"
