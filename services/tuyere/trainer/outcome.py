"""What a job's process tells its trainer, and storing how it ended. The process itself writes to no store."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection

from tuyere.models.modelfile import ModelFile
from tuyere.storage import furnaces
from tuyere.storage.models import jobs, promotion, registry, versions
from tuyere.storage.models.assessments import Comparison, DataQuality
from tuyere.storage.models.jobs import Job
from tuyere.storage.models.requests import Reason
from tuyere.storage.schema.models import JobState, Stage


class JobOutcome(BaseModel):
    """Without a `file` the job has failed. With one, a `problem` is why it is not compared, or not put in service."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    file: bytes | None = None
    quality: DataQuality | None = None
    comparison: Comparison | None = None
    problem: str | None = None


class JobUpdate(BaseModel):
    stage: Stage = Stage.STARTING
    progress: float = 0
    outcome: JobOutcome | None = None


def store(connection: Connection, job: Job, outcome: JobOutcome, now: datetime) -> None:
    """All of it, or nothing if the job has been cancelled or taken over. A sound first model enters service."""
    furnaces.lock(connection, job.furnace)
    if outcome.file is None:
        jobs.finish(connection, job, now, JobState.FAILED, outcome.problem)
        return
    model = ModelFile.from_bytes(outcome.file, "the new model")
    if not jobs.finish(connection, job, now, JobState.DONE, outcome.problem, model.manifest.id):
        return
    version = versions.add(connection, job.furnace, model, now, job.asked_by, job.reason, job.order, outcome.quality)
    if outcome.comparison:
        versions.add_comparison(connection, job.furnace, version.model_id, outcome.comparison)
    is_first = job.reason is Reason.FIRST and job.kind not in registry.active(connection, job.furnace)
    if is_first and model.manifest.is_fit_to_use and not (outcome.problem or version.dismissed_at):
        promotion.activate(connection, version, now, jobs.TRAINER)
