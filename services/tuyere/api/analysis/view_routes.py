"""The routes for the Analysis page's saved views. Their docstrings are the OpenAPI descriptions."""

from dataclasses import asdict, replace
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import AfterValidator, Field
from sqlalchemy import Connection

from tuyere.api.parameters import Context, PathFurnace
from tuyere.api.problems import Problem, RefusedError
from tuyere.api.schemas import RequestModel, ResponseModel
from tuyere.api.security.access import Caller, CallerKind, Viewer
from tuyere.plant.roles import Role
from tuyere.storage import furnaces, saved_views
from tuyere.storage.access.tokens import LARGEST_ID
from tuyere.storage.saved_views import SavedView
from tuyere.storage.schema.views import MAX_VIEW_NAME_LENGTH

MAX_QUERY_LENGTH = 8000
SHARING_ROLE = Role.OPERATOR

router = APIRouter(
    prefix="/furnaces/{furnace}/views",
    tags=["analysis"],
    responses={status: {"model": Problem} for status in (404, 409, 422)},
)


def _check_name(name: str) -> str:
    name = " ".join(name.split())
    if not (0 < len(name) <= MAX_VIEW_NAME_LENGTH and name.isprintable()):
        raise ValueError(f"it cannot be used; give from 1 to {MAX_VIEW_NAME_LENGTH} characters")
    return name


def _check_query(query: str) -> str:
    if len(query) > MAX_QUERY_LENGTH:
        raise ValueError(f"it is over {MAX_QUERY_LENGTH:,} characters; choose fewer tags or conditions")
    return query


_Name = Annotated[str, AfterValidator(_check_name)]
_Query = Annotated[str, AfterValidator(_check_query)]
_Id = Annotated[int, Path(ge=1, le=LARGEST_ID)]


class NewView(RequestModel):
    name: _Name
    query: _Query = Field(description="The part of the page's address after the `?`")
    shared: bool = Field(False, description=f"With everybody, also wall displays. It needs the role {SHARING_ROLE}")


class ViewChange(RequestModel):
    name: _Name | None = None
    query: _Query | None = None
    shared: bool | None = None


class ViewResponse(ResponseModel):
    id: int
    name: str
    owner: str
    shared: bool
    query: str
    changed_at: datetime
    may_change: bool = Field(description="Whether the caller may change and delete it")


@router.get("")
def list_views(context: Context, entry: PathFurnace, caller: Viewer) -> list[ViewResponse]:
    """List the shared views and your own, by name."""
    with context.database.connect() as connection:
        return [_respond(view, caller) for view in saved_views.list_visible(connection, entry.id, _user(caller))]


@router.post("", status_code=201)
def add_view(context: Context, entry: PathFurnace, caller: Viewer, body: NewView) -> ViewResponse:
    """Save a view. Sending the same one again changes nothing."""
    view = SavedView(id=0, furnace=entry.id, owner=caller.name, changed_at=context.now(), **body.model_dump())
    _require_right_to_share(view, caller)
    with context.database.begin() as connection:
        furnaces.lock(connection, entry.id)
        return _respond(saved_views.add(connection, view), caller)


@router.patch("/{view}")
def change_view(context: Context, entry: PathFurnace, caller: Viewer, view: _Id, body: ViewChange) -> ViewResponse:
    """Change one of your views. An admin may also change anybody's shared view."""
    with context.database.begin() as connection:
        before = _lock_for_change(connection, entry.id, caller, view)
        changed = replace(before, changed_at=context.now(), **body.model_dump(exclude_none=True))
        _require_right_to_share(changed, caller)
        saved_views.change(connection, caller.name, before, changed)
    return _respond(changed, caller)


@router.delete("/{view}", status_code=204)
def delete_view(context: Context, entry: PathFurnace, caller: Viewer, view: _Id) -> None:
    """Delete one of your views. An admin may also delete anybody's shared view."""
    with context.database.begin() as connection:
        saved_views.remove(connection, context.now(), caller.name, _lock_for_change(connection, entry.id, caller, view))


def _user(caller: Caller) -> str | None:
    """A display owns nothing, even if its token has the name of an account."""
    return caller.name if caller.kind is CallerKind.USER else None


def _may_change(view: SavedView, caller: Caller) -> bool:
    return view.owner == _user(caller) or caller.role is Role.ADMIN


def _lock_for_change(connection: Connection, furnace: str, caller: Caller, number: int) -> SavedView:
    furnaces.lock(connection, furnace)
    view = saved_views.require(connection, furnace, caller.name, number)
    if not _may_change(view, caller):
        raise RefusedError(f"this view belongs to {view.owner}; save a copy of your own, or ask an admin", 403)
    return view


def _require_right_to_share(view: SavedView, caller: Caller) -> None:
    if view.shared and not caller.role.covers(SHARING_ROLE):
        raise RefusedError(f"sharing needs the role {SHARING_ROLE}; keep the view private, or send its address", 403)


def _respond(view: SavedView, caller: Caller) -> ViewResponse:
    return ViewResponse.model_validate(asdict(view) | {"may_change": _may_change(view, caller)})
