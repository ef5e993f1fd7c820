"""Asking for work on models. The furnace must be locked. What cannot be done is refused here, with a RequestError."""

from datetime import datetime

from sqlalchemy import Connection

from tuyere.durations import DAY
from tuyere.errors import ConflictError, RequestError, suggestion
from tuyere.models.lifecycle.availability import DataAvailability
from tuyere.models.lifecycle.policy import POLICIES
from tuyere.models.modelfile import ModelFile
from tuyere.storage.models import jobs, registry, versions
from tuyere.storage.models.jobs import Job
from tuyere.storage.models.requests import Reason, TrainingRequest
from tuyere.storage.schema.models import Task

LONGEST_PERIOD = 5 * 366 * DAY


def submit_training(
    connection: Connection, furnace: str, order: TrainingRequest, now: datetime, by: str, reason: Reason = Reason.ASKED
) -> Job:
    order = _completed(connection, furnace, order)
    return jobs.enqueue(connection, furnace, order.kind, Task.TRAIN, now, by, reason=reason, order=order)


def submit_comparison(connection: Connection, furnace: str, model_id: str, now: datetime, by: str) -> Job:
    kind = versions.find(connection, furnace, model_id).kind
    return jobs.enqueue(connection, furnace, kind, Task.COMPARE, now, by, model_id=model_id)


def submit_import(connection: Connection, furnace: str, model: ModelFile, now: datetime, by: str) -> Job:
    """It becomes a candidate only once a trainer has seen it work."""
    registry.save(connection, model)
    kind, model_id = model.manifest.kind, model.manifest.id
    return jobs.enqueue(connection, furnace, kind, Task.IMPORT, now, by, reason=Reason.IMPORTED, model_id=model_id)


def _completed(connection: Connection, furnace: str, order: TrainingRequest) -> TrainingRequest:
    policy, active = POLICIES[order.kind], registry.active(connection, furnace).get(order.kind)
    method = order.method.lower() if order.method else active.method if active else None
    if method and method not in policy.methods:
        raise RequestError(f"{method!r} is not a {order.kind} method; {suggestion(method, map(str, policy.methods))}")
    if order.step_s and order.kind != "monitor":
        raise RequestError("a status model works by the hour; leave out the step")
    if order.start and order.end and order.end <= order.start:
        raise RequestError("the period's end is not after its start; give a later end")
    stock = DataAvailability(connection, furnace)
    period = stock.period(policy, active, order.start, order.end)
    if not period or period.seconds <= 0:
        which = " in that period" if order.start or order.end else ""
        raise ConflictError(f"{furnace} has no stored readings{which}; load history with `tuyere backfill`, or wait")
    if period.end - period.start > LONGEST_PERIOD:
        raise RequestError("the period is over five years long; give a later start")
    heard = stock.tags
    for tag in order.tags or ():
        if tag not in heard:
            raise RequestError(f"{furnace} has never sent {tag!r}; {suggestion(tag, heard)}")
    chosen = {"start": period.start, "end": period.end, "method": method, "tags": order.tags and sorted({*order.tags})}
    return order.model_copy(update=chosen)
