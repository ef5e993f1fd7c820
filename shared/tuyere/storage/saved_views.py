"""The Analysis page's saved views. Whatever changes a shared one is audited."""

from dataclasses import asdict, dataclass, replace
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, insert, or_, select, update

from tuyere.errors import ConflictError, NotFoundError
from tuyere.storage.access import audit
from tuyere.storage.schema.views import saved_views

# Both are for one furnace.
MAX_OWN = 100
MAX_SHARED = 200

_column = saved_views.c


@dataclass(frozen=True)
class SavedView:
    id: int
    furnace: str
    owner: str
    name: str
    shared: bool
    query: str
    changed_at: datetime


def list_visible(connection: Connection, furnace: str, user: str | None) -> list[SavedView]:
    """Return the shared views and a user's own, by name."""
    rows = connection.execute(select(saved_views).where(_is_visible(furnace, user)))
    return sorted((SavedView(*row) for row in rows), key=lambda view: (view.name.casefold(), view.id))


def require(connection: Connection, furnace: str, user: str, number: int) -> SavedView:
    """Raises NotFoundError for another user's private view too."""
    row = connection.execute(select(saved_views).filter_by(id=number).where(_is_visible(furnace, user))).first()
    if row is None:
        raise NotFoundError(f"there is no saved view {number}, or it is not shared; see the list of views")
    return SavedView(*row)


def add(connection: Connection, view: SavedView) -> SavedView:
    """Store a view under a new id. Sending the same one again changes nothing. Lock the furnace first."""
    visible = list_visible(connection, view.furnace, view.owner)
    for other in visible:
        if replace(other, id=view.id, changed_at=view.changed_at) == view:
            return other
    _check_room(view, visible)
    added = connection.execute(insert(saved_views).values(asdict(view) | {"id": None}))
    if view.shared:
        _audit(connection, view.changed_at, view.owner, "view_shared", view)
    return replace(view, id=added.lastrowid)


def change(connection: Connection, by: str, before: SavedView, view: SavedView) -> None:
    """Lock the furnace first."""
    _check_room(view, [other for other in list_visible(connection, view.furnace, view.owner) if other.id != view.id])
    connection.execute(update(saved_views).filter_by(id=view.id).values(asdict(view)))
    if before.shared or view.shared:
        action = "view_changed" if before.shared == view.shared else "view_shared" if view.shared else "view_unshared"
        _audit(connection, view.changed_at, by, action, view)


def remove(connection: Connection, at: datetime, by: str, view: SavedView) -> None:
    connection.execute(delete(saved_views).filter_by(id=view.id))
    if view.shared:
        _audit(connection, at, by, "view_deleted", view)


def _is_visible(furnace: str, user: str | None) -> ColumnElement[bool]:
    return (_column.furnace == furnace) & or_(_column.shared, _column.owner == user)


def _check_room(view: SavedView, others: list[SavedView]) -> None:
    own = [other.name.casefold() for other in others if other.owner == view.owner]
    if view.name.casefold() in own:
        raise ConflictError(f"{view.owner} already has a view {view.name!r}; choose another name")
    if len(own) >= MAX_OWN:
        raise ConflictError(f"you have {MAX_OWN} views of this furnace, which is the limit; delete one first")
    if view.shared and sum(other.shared for other in others) >= MAX_SHARED:
        raise ConflictError(f"{MAX_SHARED} views of this furnace are shared, which is the limit; keep this one private")


def _audit(connection: Connection, at: datetime, by: str, action: str, view: SavedView) -> None:
    """The entry has the query, so that a view which was changed or deleted by mistake can be made again."""
    audit.record(connection, at, by, action, f"{view.furnace} {view.name} ({view.owner})", view.query)
