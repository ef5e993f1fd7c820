"""Immutable model files, and which is active for each furnace."""

from collections import defaultdict, deque
from collections.abc import Container
from threading import Lock

from cachetools import LRUCache, cached
from sqlalchemy import Connection, bindparam, case, func, select

from tuyere.models.modelfile import Manifest, ModelFile
from tuyere.storage.database import upsert
from tuyere.storage.schema.models import activations, models

_ID = select(models.c.id).filter_by(id=bindparam("id"))
_ACTIVATIONS = select(activations.c.furnace, activations.c.kind, activations.c.model_id).order_by(activations.c.id)
_OF_FURNACE = _ACTIVATIONS.filter_by(furnace=bindparam("furnace"))
_MANIFESTS: LRUCache[str, Manifest] = LRUCache(maxsize=2000)
# A whole manifest takes long to read.
_STEP_S = case((func.json_valid(models.c.manifest) == 1, func.json_extract(models.c.manifest, "$.step_s")))
_STEPS = select(activations.c.id, activations.c.furnace, _STEP_S).join(models)


def save(connection: Connection, model: ModelFile) -> None:
    """Store a model if it is new. It is never changed."""
    manifest = model.manifest
    if not exists(connection, manifest.id):
        row = {"id": manifest.id, "manifest": manifest.model_dump(mode="json"), "file": model.to_bytes()}
        upsert(connection, models, [row], keep=row)


def exists(connection: Connection, model_id: str) -> bool:
    return connection.scalar(_ID, {"id": model_id}) is not None


def active(connection: Connection, furnace: str) -> dict[str, Manifest]:
    """Return the manifest of a furnace's active model of each kind."""
    return active_by_furnace(connection, furnace).get(furnace, {})


def active_by_furnace(connection: Connection, only: str | None = None) -> dict[str, dict[str, Manifest]]:
    rows = connection.execute(_ACTIVATIONS) if only is None else connection.execute(_OF_FURNACE, {"furnace": only})
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for furnace, kind, model_id in rows:
        found[furnace][kind] = model_id
    return {
        furnace: {kind: manifest_of(connection, ids[kind]) for kind in sorted(ids)} for furnace, ids in found.items()
    }


def active_ids(connection: Connection, kind: str) -> dict[str, str]:
    """Return the id of each furnace's active model of a kind."""
    query = select(activations.c.furnace, activations.c.model_id).where(activations.c.kind == kind)
    return {row.furnace: row.model_id for row in connection.execute(query.order_by(activations.c.id))}


def activated_steps_s(connection: Connection, known: Container[int]) -> dict[int, tuple[str, float]]:
    """Return the furnace and the model's step for the last two activations of each furnace and kind.

    They are by the activation's id. The `known` ones are left out, and so are those with a damaged manifest.
    """
    last: dict[tuple[str, str], deque[int]] = defaultdict(lambda: deque(maxlen=2))
    for furnace, kind, _, number in connection.execute(_ACTIVATIONS.add_columns(activations.c.id)):
        last[furnace, kind].append(number)
    new = [number for numbers in last.values() for number in numbers if number not in known]
    rows = connection.execute(_STEPS.where(activations.c.id.in_(new)))
    return {number: (furnace, float(step_s)) for number, furnace, step_s in rows if step_s}


def monitor_step_s(connection: Connection, furnace: str, model_id: str) -> float:
    """Return a monitor model's step. For a model that is not stored, return the active one's."""
    monitor = find_manifest(connection, model_id) or active(connection, furnace).get("monitor")
    return monitor.step_s if monitor else 0


def load(connection: Connection, model_id: str) -> ModelFile:
    content = connection.execute(select(models.c.file).where(models.c.id == model_id)).scalar_one()
    return ModelFile.from_bytes(content, f"the stored model {model_id}")


def find_manifest(connection: Connection, model_id: str) -> Manifest | None:
    """Return a model's manifest if it is stored. One that is cached costs no query."""
    return manifest_of(connection, model_id) if model_id in _MANIFESTS or exists(connection, model_id) else None


@cached(_MANIFESTS, key=lambda _, model_id: model_id, lock=Lock())
def manifest_of(connection: Connection, model_id: str) -> Manifest:
    """Return a stored model's manifest. It can be cached, because an id is a hash of the model."""
    return Manifest.model_validate(connection.scalar(select(models.c.manifest).where(models.c.id == model_id)))
