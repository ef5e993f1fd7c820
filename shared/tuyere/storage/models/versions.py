"""A furnace's models, numbered in the order they came, each with where it came from."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Connection, case, func, insert, select

from tuyere.errors import NotFoundError
from tuyere.models.modelfile import ModelFile
from tuyere.storage.models import registry
from tuyere.storage.models.assessments import Comparison, DataQuality
from tuyere.storage.models.requests import Reason, TrainingRequest
from tuyere.storage.paging import Paging, fetch_page
from tuyere.storage.schema.models import activations, comparisons, versions


class Standing(StrEnum):
    CANDIDATE = "candidate"
    ACTIVE = "active"
    RETIRED = "retired"
    DISMISSED = "dismissed"


class Version(NamedTuple):
    furnace: str
    model_id: str
    kind: str
    number: int
    created_at: datetime
    created_by: str
    reason: Reason
    order: TrainingRequest | None
    quality: DataQuality | None
    dismissed_at: datetime | None
    dismissed_by: str | None
    standing: Standing

    @property
    def name(self) -> str:
        return f"{self.kind} version {self.number}"


_column = versions.c
_activated = activations.c
_SAME_KIND = _activated.furnace == _column.furnace, _activated.kind == _column.kind
_ACTIVE_ID = select(_activated.model_id).where(*_SAME_KIND).order_by(_activated.id.desc()).limit(1).scalar_subquery()
_WAS_ACTIVATED = select(_activated.id).where(*_SAME_KIND, _activated.model_id == _column.model_id).exists()
_later = versions.alias().c
# Nobody needs to decide on a candidate that Tuyere trained by itself, once a later one from here has been activated.
_IS_SUPERSEDED = _column.reason.not_in([Reason.ASKED, Reason.IMPORTED]) & (
    select(_activated.id)
    .where(*_SAME_KIND, _later.furnace == _activated.furnace, _later.model_id == _activated.model_id)
    .where(_later.number > _column.number, _later.reason != Reason.IMPORTED)
    .exists()
)
_STANDING = case(
    (_column.model_id == _ACTIVE_ID, Standing.ACTIVE.value),
    (_WAS_ACTIVATED, Standing.RETIRED.value),
    (_column.dismissed_at.is_not(None), Standing.DISMISSED.value),
    else_=Standing.CANDIDATE.value,
)
_VERSIONS = select(versions, _STANDING)


def add(
    connection: Connection,
    furnace: str,
    model: ModelFile,
    now: datetime,
    by: str,
    reason: Reason = Reason.IMPORTED,
    order: TrainingRequest | None = None,
    quality: DataQuality | None = None,
) -> Version:
    """Make a model a candidate, unless the furnace has it already. The furnace must be locked."""
    key = {"furnace": furnace, "model_id": model.manifest.id}
    kind = model.manifest.kind
    if not number_of(connection, **key):
        registry.save(connection, model)
        last = connection.scalar(select(func.max(_column.number)).filter_by(furnace=furnace, kind=kind)) or 0
        origin = {"created_at": now, "created_by": by, "reason": reason, "order": order, "quality": quality}
        connection.execute(insert(versions).values(**key, **origin, kind=kind, number=last + 1))
    return find(connection, furnace, model.manifest.id)


def number_of(connection: Connection, furnace: str, model_id: str) -> int | None:
    number: int | None = connection.scalar(select(_column.number).filter_by(furnace=furnace, model_id=model_id))
    return number


def find(connection: Connection, furnace: str, model_id: str) -> Version:
    if row := connection.execute(_VERSIONS.where(_column.furnace == furnace, _column.model_id == model_id)).first():
        return _to_version(row)
    raise NotFoundError(f"{furnace} has no model {model_id[:64]!r}; take an id from the list of its models")


def list_versions(
    connection: Connection, furnace: str, kind: str | None, paging: Paging
) -> tuple[list[Version], str | None]:
    query = _VERSIONS.where(_column.furnace == furnace, *([_column.kind == kind] if kind else []))
    rows, cursor = fetch_page(connection, query, [_column.created_at, _column.number, _column.kind], paging)
    return list(map(_to_version, rows)), cursor


def pending_candidates(connection: Connection, only: str | None = None) -> dict[tuple[str, str], str]:
    """Return the id of the newest candidate that awaits a decision, by furnace and kind."""
    is_waiting = _column.dismissed_at.is_(None), ~_WAS_ACTIVATED, ~_IS_SUPERSEDED
    query = select(_column.furnace, _column.kind, _column.model_id).where(*is_waiting)
    rows = connection.execute((query.filter_by(furnace=only) if only else query).order_by(_column.number))
    return {(furnace, kind): model_id for furnace, kind, model_id in rows}


def add_comparison(connection: Connection, furnace: str, model_id: str, report: Comparison) -> None:
    connection.execute(insert(comparisons).values(furnace=furnace, model_id=model_id, report=report))


def last_comparison(connection: Connection, furnace: str, model_id: str) -> Comparison | None:
    query = select(comparisons.c.report).filter_by(furnace=furnace, model_id=model_id)
    report: Comparison | None = connection.scalar(query.order_by(comparisons.c.id.desc()).limit(1))
    return report


def _to_version(row: Sequence[object]) -> Version:
    return Version._make([*row[:-1], Standing(str(row[-1]))])
