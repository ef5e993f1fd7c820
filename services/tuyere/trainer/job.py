"""Doing one job."""

from collections.abc import Callable

from sqlalchemy import Engine

from tuyere.durations import HOUR, SECOND
from tuyere.errors import InputError, OutageError
from tuyere.models.lifecycle.policy import POLICIES
from tuyere.storage import furnaces
from tuyere.storage.models import registry
from tuyere.storage.models.jobs import Job
from tuyere.storage.models.requests import Reason
from tuyere.storage.schema.models import Stage, Task
from tuyere.storage.series import SeriesStore
from tuyere.trainer.backtest import smoke_test
from tuyere.trainer.comparison import compare
from tuyere.trainer.history import Progress, StoredHistory
from tuyere.trainer.outcome import JobOutcome
from tuyere.trainer.training import train

Tell = Callable[[Stage, float], None]


def run_job(database: Engine, series: SeriesStore, job: Job, tell: Tell) -> JobOutcome:
    """It only reads. Raises nothing but for a bug."""
    try:
        with database.connect() as connection:
            history = StoredHistory(database, series, furnaces.registered(connection, job.furnace)[job.furnace])
        return _perform(history, job, tell)
    except InputError as error:
        return JobOutcome(problem=str(error))
    except OutageError as error:
        return JobOutcome(problem=f"a store did not answer ({error}); ask again once it is back")


def _perform(history: StoredHistory, job: Job, tell: Tell) -> JobOutcome:
    def part(stage: Stage, start: float, end: float) -> Progress:
        return lambda share: tell(stage, start + share * (end - start))

    if job.order:
        file, quality = train(history, job.order, part(Stage.READING, 0, 0.25), part(Stage.TRAINING, 0.25, 0.75))
    else:
        with history.database.connect() as connection:
            file, quality = registry.load(connection, job.model_id or ""), None
        smoke_test(file)
    made = JobOutcome(file=file.to_bytes(), quality=quality)
    if job.reason is Reason.FIRST:
        if (learned := file.manifest.learned_s * SECOND) < POLICIES[job.kind].least:
            made.problem = f"it stays a candidate: only {learned // HOUR} h of the period were normal running with data"
    else:
        try:
            comparing = part(Stage.COMPARING, 0.75 if job.order else 0, 1)
            made.comparison = compare(history, file, comparing, after=job.order.end if job.order else None)
        except (InputError, OutageError) as error:
            if job.task is Task.COMPARE:
                raise
            made.problem = f"it has not been compared: {error}"
    return made
