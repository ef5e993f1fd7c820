"""Tables of the model registry, and of the jobs that fill it."""

from enum import StrEnum

from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Integer, String, Text

from tuyere.storage.models.assessments import Comparison, DataQuality
from tuyere.storage.models.requests import Reason, TrainingRequest
from tuyere.storage.schema.columns import LONG_BYTES, SERIAL, Document, Instant, Json, enum_type, key_column, table


class Task(StrEnum):
    TRAIN = "train"
    IMPORT = "import"
    COMPARE = "compare"
    SCORE = "score"  # the stored past


class JobState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Stage(StrEnum):
    STARTING = "starting"
    READING = "reading"
    TRAINING = "training"
    COMPARING = "comparing"
    SCORING = "scoring"


models = table(
    "models",
    key_column("id", 64),
    Column("manifest", Json, nullable=False),
    Column("file", LONG_BYTES, nullable=False),
)

# A furnace's version of a model. Only its dismissal is ever added. An import has no `order` (its training request).
versions = table(
    "model_versions",
    key_column("furnace"),
    key_column("model_id", 64),
    Column("kind", String(16), nullable=False),
    Column("number", Integer, nullable=False),
    Column("created_at", Instant, nullable=False),
    Column("created_by", String(128), nullable=False),
    Column("reason", enum_type(Reason), nullable=False),
    Column("order", Document(TrainingRequest)),
    Column("quality", Document(DataQuality)),
    Column("dismissed_at", Instant),
    Column("dismissed_by", String(128)),
)

comparisons = table(
    "model_comparisons",
    Column("id", SERIAL, primary_key=True),
    Column("furnace", String(32), nullable=False),
    Column("model_id", String(64), nullable=False),
    Column("report", Document(Comparison), nullable=False),
    Index("ix_model_comparisons_model", "furnace", "model_id"),
)

activations = table(
    "activations",
    Column("id", Integer, primary_key=True),
    Column("furnace", String(32), nullable=False),
    Column("kind", String(16), nullable=False),
    Column("model_id", String(64), ForeignKey("models.id"), nullable=False),
    Column("activated_at", Instant, nullable=False),
    Column("by", String(128), nullable=False),
    Column("note", String(500), nullable=False),
    Column("is_rollback", Boolean, nullable=False),
    Index("ix_activations_furnace", "furnace", "kind"),
)

# `attempt` counts how often a job was claimed, which tells its present trainer from earlier ones. `deaths` counts the
# leases that ran out. `data_end` is the furnace's last reading when the job was queued.
jobs = table(
    "model_jobs",
    Column("id", SERIAL, primary_key=True),
    Column("furnace", String(32), nullable=False),
    Column("kind", String(16), nullable=False),
    Column("task", enum_type(Task), nullable=False),
    Column("reason", enum_type(Reason), nullable=False),
    Column("order", Document(TrainingRequest)),
    Column("model_id", String(64)),
    Column("asked_at", Instant, nullable=False),
    Column("asked_by", String(128), nullable=False),
    Column("data_end", Instant),
    Column("state", enum_type(JobState), nullable=False, index=True),
    Column("stage", enum_type(Stage), nullable=False),
    Column("progress", Double, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("deaths", Integer, nullable=False),
    Column("heard_at", Instant, nullable=False),
    Column("problem", Text),
    Index("ix_model_jobs_furnace", "furnace", "id"),
)
