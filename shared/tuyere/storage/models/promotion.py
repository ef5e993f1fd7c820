"""Activating, rolling back and dismissing models. Each change is audited. The furnace must be locked."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Select, Table, insert, select, update

from tuyere.errors import ConflictError, RequestError
from tuyere.models.modelfile import ModelFile
from tuyere.storage.access import audit
from tuyere.storage.models import versions
from tuyere.storage.models.versions import Standing, Version
from tuyere.storage.paging import Paging, fetch_page
from tuyere.storage.schema import models as model_tables
from tuyere.storage.schema.models import activations
from tuyere.storage.schema.results import takeovers
from tuyere.storage.spans import Span, in_span

MAX_NOTE = 500


class Activation(NamedTuple):
    id: int
    furnace: str
    kind: str
    model_id: str
    activated_at: datetime
    by: str
    note: str
    is_rollback: bool
    number: int


def install(
    connection: Connection, furnace: str, model: ModelFile, now: datetime, by: str = audit.COMMAND_LINE
) -> None:
    """Add a model and activate it at once."""
    activate(connection, versions.add(connection, furnace, model, now, by), now, by)


def activate(connection: Connection, version: Version, now: datetime, by: str, note: str = "") -> None:
    """Make a version its furnace's active model of its kind, unless it is already."""
    if version.standing is not Standing.ACTIVE:
        _add_activation(connection, version, now, by, note, is_rollback=False)


def roll_back(connection: Connection, furnace: str, kind: str, now: datetime, by: str, note: str = "") -> Version:
    """Undo the last activation that has not been undone. Returns the version that is then active."""
    if not (earlier := rollback_target(connection, furnace, kind)):
        raise ConflictError(f"{furnace} had no {kind} model before this one; activate another instead")
    _add_activation(connection, versions.find(connection, furnace, earlier), now, by, note, is_rollback=True)
    return versions.find(connection, furnace, earlier)


def rollback_target(connection: Connection, furnace: str, kind: str) -> str | None:
    """Return the id of the model that a rollback would activate."""
    query = select(activations.c.model_id, activations.c.is_rollback).filter_by(furnace=furnace, kind=kind)
    stack: list[str] = []
    for model_id, is_rollback in connection.execute(query.order_by(activations.c.id)):
        stack = stack[:-1] if is_rollback else [*stack, model_id]
    return stack[-2] if len(stack) > 1 else None


def first_activation_time(connection: Connection, furnace: str) -> datetime | None:
    query = select(activations.c.activated_at).filter_by(furnace=furnace).order_by(activations.c.id)
    time: datetime | None = connection.scalar(query.limit(1))
    return time


def last_activation_time(connection: Connection, furnace: str, kind: str) -> datetime | None:
    query = select(activations.c.activated_at).filter_by(furnace=furnace, kind=kind).order_by(activations.c.id.desc())
    time: datetime | None = connection.scalar(query.limit(1))
    return time


def dismiss(connection: Connection, version: Version, now: datetime, by: str, note: str = "") -> None:
    """Mark a candidate as decided against. It is kept, and can still be activated."""
    if version.standing in (Standing.ACTIVE, Standing.RETIRED):
        raise ConflictError(f"{version.name} is {version.standing}; only a candidate can be dismissed")
    if version.standing is Standing.CANDIDATE:
        own = update(model_tables.versions).filter_by(furnace=version.furnace, model_id=version.model_id)
        connection.execute(own.values(dismissed_at=now, dismissed_by=by))
        _audit(connection, version, now, by, "model_dismissed", note)


def list_activations(connection: Connection, furnace: str, paging: Paging) -> tuple[list[Activation], str | None]:
    query = _with_version_number(activations).where(activations.c.furnace == furnace)
    rows, cursor = fetch_page(connection, query, [activations.c.id], paging)
    return list(map(Activation._make, rows)), cursor


def list_takeovers(connection: Connection, furnace: str, span: Span, limit: int) -> Sequence[Row[Any]]:
    """Return the last takeovers in a span, oldest first, each with its model's version number."""
    query = _with_version_number(takeovers).where(in_span(takeovers, furnace, span))
    return connection.execute(query.order_by(takeovers.c.time.desc(), takeovers.c.kind).limit(limit)).all()[::-1]


def _with_version_number(table: Table) -> Select[Any]:
    version = model_tables.versions.c
    same_model = (version.furnace == table.c.furnace) & (version.model_id == table.c.model_id)
    return select(table, version.number).join(model_tables.versions, same_model)


def _add_activation(
    connection: Connection, version: Version, now: datetime, by: str, note: str, *, is_rollback: bool
) -> None:
    if len(note) > MAX_NOTE:
        raise RequestError(f"the note is over {MAX_NOTE} characters; shorten it")
    which = {"furnace": version.furnace, "kind": version.kind, "model_id": version.model_id}
    connection.execute(insert(activations).values(**which, activated_at=now, by=by, note=note, is_rollback=is_rollback))
    _audit(connection, version, now, by, "model_rolled_back" if is_rollback else "model_activated", note)


def _audit(connection: Connection, version: Version, now: datetime, by: str, action: str, note: str) -> None:
    detail = f"{version.name}: {note}" if note else version.name
    audit.record(connection, now, by, action, version.furnace, detail)
