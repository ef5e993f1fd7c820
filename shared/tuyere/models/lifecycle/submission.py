"""Queueing jobs for the trainer. The furnace must be locked. A job that cannot be done raises RequestError."""

from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from tuyere.durations import DAY
from tuyere.errors import ConflictError, RequestError, listing, suggestion
from tuyere.models.kind import Kinds, ModelKind, require_kind
from tuyere.models.lifecycle.availability import DataAvailability
from tuyere.models.modelfile import Manifest, ModelFile
from tuyere.storage.models import jobs, registry, versions
from tuyere.storage.models.jobs import Job
from tuyere.storage.models.requests import Reason, TrainingRequest
from tuyere.storage.schema.models import Task
from tuyere.storage.spans import Span

MAX_PERIOD = 5 * 366 * DAY


def submit_training(
    connection: Connection,
    kinds: Kinds,
    furnace: str,
    request: TrainingRequest,
    now: datetime,
    by: str,
    reason: Reason = Reason.ASKED,
) -> Job:
    """Check the request, fill in its defaults, and queue it."""
    kind = require_kind(kinds, request.kind)
    data = DataAvailability(connection, furnace)
    active = registry.active(connection, furnace).get(kind.name)
    method = _choose_method(kind, request, active)
    if request.step_s and kind.has_fixed_step:
        raise RequestError(f"a {kind.name} model has a fixed step; leave out the step")
    period = _choose_period(data, kind, request, active)
    tags = _choose_tags(data, kind, request)
    request = request.model_copy(update={"start": period.start, "end": period.end, "method": method, "tags": tags})
    return jobs.enqueue(connection, furnace, kind.name, Task.TRAIN, now, by, reason=reason, order=request)


def submit_comparison(connection: Connection, kinds: Kinds, furnace: str, model_id: str, now: datetime, by: str) -> Job:
    kind = require_kind(kinds, versions.find(connection, furnace, model_id).kind)
    return jobs.enqueue(connection, furnace, kind.name, Task.COMPARE, now, by, model_id=model_id)


def submit_import(connection: Connection, kinds: Kinds, furnace: str, model: ModelFile, now: datetime, by: str) -> Job:
    """Queue a model file. It becomes a candidate only after a trainer has seen it work."""
    kind = require_kind(kinds, model.manifest.kind)
    registry.save(connection, model)
    model_id = model.manifest.id
    return jobs.enqueue(connection, furnace, kind.name, Task.IMPORT, now, by, reason=Reason.IMPORTED, model_id=model_id)


def _choose_method(kind: ModelKind[Any], request: TrainingRequest, active: Manifest | None) -> str | None:
    method = request.method.lower() if request.method else None
    if active and not method:
        method = active.method
    if method and method not in kind.methods:
        raise RequestError(f"{method!r} is not a {kind.name} method; {suggestion(method, kind.methods)}")
    return method


def _choose_period(
    data: DataAvailability, kind: ModelKind[Any], request: TrainingRequest, active: Manifest | None
) -> Span:
    if request.start and request.end and request.end <= request.start:
        raise RequestError("the period's end is not after its start; give a later end")
    period = data.training_period(kind.policy, active, request.start, request.end)
    if not period:
        where = " in that period" if request.start or request.end else ""
        raise ConflictError(
            f"{data.furnace} has no stored readings{where}; load history with `tuyere backfill`, or wait"
        )
    if period.end - period.start > MAX_PERIOD:
        raise RequestError("the period is over five years long; give a later start")
    return period


def _choose_tags(data: DataAvailability, kind: ModelKind[Any], request: TrainingRequest) -> list[str] | None:
    sent = data.tags()
    for tag in request.tags or ():
        if tag not in sent:
            raise RequestError(f"{data.furnace} has never sent {tag!r}; {suggestion(tag, sent)}")
    if missing := kind.missing_tags(sent):
        raise ConflictError(
            f"a {kind.name} model needs {listing(missing)}, which {data.furnace} has never sent; "
            f"map the furnace's own names in plant.toml, or correct the kind's tags: {suggestion(missing[0], sent)}"
        )
    return sorted(set(request.tags)) if request.tags else None
