"""The plant's sources: how each is doing, and how far it has been read."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, select, update

from tuyere.plant.config import Plant
from tuyere.storage.database import upsert
from tuyere.storage.schema.furnaces import cursors, sources


def register(connection: Connection, plant: Plant) -> None:
    """Replace the list of sources with the config's. Cursors stay, so a source that comes back resumes."""
    connection.execute(delete(sources).where(sources.c.name.not_in(plant.sources)))
    rows = [
        {"name": name, "furnace": plant.furnace_of(name), "kind": source.kind, "every_s": source.every_s}
        for name, source in plant.sources.items()
    ]
    upsert(connection, sources, rows)


def registered(connection: Connection) -> Sequence[Row[*tuple[Any, ...]]]:
    return connection.execute(select(sources).order_by(sources.c.name)).all()


def report(connection: Connection, name: str, **columns: datetime | str | None) -> None:
    connection.execute(update(sources).filter_by(name=name).values(columns))


def cursor(connection: Connection, owner: str) -> dict[str, Any]:
    return {row.key: row.value for row in connection.execute(select(cursors).filter_by(owner=owner))}


def move_cursor(connection: Connection, owner: str, updates: Mapping[str, Any]) -> None:
    """Update some keys of a cursor. A key whose value is None is removed."""
    if removed := [{"gone": key} for key, value in updates.items() if value is None]:
        connection.execute(delete(cursors).filter_by(owner=owner, key=bindparam("gone")), removed)
    upsert(connection, cursors, [{"owner": owner, "key": k, "value": v} for k, v in updates.items() if v is not None])
