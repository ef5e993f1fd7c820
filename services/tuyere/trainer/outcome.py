"""What a job's process sends to its trainer, and storing how the job ended."""

from contextlib import suppress
from datetime import datetime

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection

from tuyere.errors import RequestError
from tuyere.models.kind import Kinds
from tuyere.models.lifecycle.activation import activate_checked
from tuyere.models.modelfile import ModelFile
from tuyere.storage import furnaces
from tuyere.storage.models import jobs, registry, versions
from tuyere.storage.models.assessments import Comparison, DataQuality
from tuyere.storage.models.jobs import Job
from tuyere.storage.models.requests import Reason
from tuyere.storage.schema.models import JobState, Stage, Task


class JobOutcome(BaseModel):
    """With a `file`, `problem` says why it was not compared, or not activated. Otherwise it is why the job failed."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    file: bytes | None = None
    quality: DataQuality | None = None
    comparison: Comparison | None = None
    problem: str | None = None


class JobUpdate(BaseModel):
    """One line that a job's process writes. The last has the outcome. `part` is a packed `PastPart`."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    stage: Stage = Stage.STARTING
    progress: float = 0
    part: bytes | None = None
    outcome: JobOutcome | None = None


def store_outcome(connection: Connection, kinds: Kinds, job: Job, outcome: JobOutcome, now: datetime) -> None:
    """Store all of it, or nothing if the job has been cancelled or taken over. A sound first model is activated."""
    furnaces.lock(connection, job.furnace)
    if outcome.file is None:
        state = JobState.FAILED if outcome.problem else JobState.DONE
        jobs.finish(connection, job, now, state, outcome.problem, job.model_id)
        return
    model = ModelFile.from_bytes(outcome.file, "the new model")
    problem = outcome.problem
    if job.task is not Task.COMPARE and (number := versions.number_of(connection, job.furnace, model.manifest.id)):
        problem = f"the furnace already has this model, as version {number}"
    if not jobs.finish(connection, job, now, JobState.DONE, problem, model.manifest.id):
        return
    version = versions.add(connection, job.furnace, model, now, job.asked_by, job.reason, job.order, outcome.quality)
    if outcome.comparison:
        versions.add_comparison(connection, job.furnace, version.model_id, outcome.comparison)
    is_first = job.reason is Reason.FIRST and job.kind not in registry.active(connection, job.furnace)
    if is_first and model.manifest.is_fit_to_use and not (outcome.problem or version.dismissed_at):
        # It stays a candidate if a fault was confirmed meanwhile, or if this trainer is older than the kind's package.
        with suppress(RequestError):
            activate_checked(connection, kinds, version, now, jobs.TRAINER)
