"""The routes to accounts, tokens and the audit trail. Their docstrings are the OpenAPI descriptions."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import Field

from tuyere.api.paging import Page, Paged
from tuyere.api.parameters import Given
from tuyere.api.problems import Problem
from tuyere.api.schemas import ResponseModel, Strict
from tuyere.api.security import passwords
from tuyere.api.security.access import Admin, Engineer
from tuyere.api.security.session_routes import Hashing, Typed
from tuyere.plant.roles import Role, Scope
from tuyere.storage.access import accounts, audit, tokens

router = APIRouter(tags=["administration"], responses={status: {"model": Problem} for status in (404, 409, 422, 429)})


class NewUser(Strict):
    name: Typed = Field(description="Up to 64 letters, digits and . _ - @. Case does not matter")
    role: Role
    password: Typed = Field(description=f"{passwords.SHORTEST} to {passwords.LONGEST} characters")


class UserChange(Strict):
    role: Role | None = None
    disabled: bool | None = None
    password: Typed | None = None


class User(ResponseModel):
    name: str
    role: Role
    disabled: bool
    has_password: bool = Field(description="Without one, only a link signs it in")
    created_at: datetime


class NewToken(Strict):
    name: Typed = Field(description="What it is for, in up to 64 characters")
    scope: Scope


class Token(ResponseModel):
    id: int
    name: str
    scope: Scope
    created_at: datetime
    created_by: str
    revoked_at: datetime | None


class IssuedToken(Token):
    secret: str = Field(description="It is shown only this once")


class AuditEntry(ResponseModel):
    id: int
    at: datetime
    who: str
    action: str
    subject: str
    detail: str


@router.get("/users")
def list_users(given: Given, _: Admin, paging: Paged) -> Page[User]:
    """Every account, disabled ones too."""
    with given.database.connect() as connection:
        found, following = accounts.list_users(connection, paging)
    return Page(items=list(map(User.model_validate, found)), next=following)


@router.post("/users", status_code=201)
async def add_user(given: Given, caller: Admin, asked: NewUser, lane: Hashing) -> User:
    """Make an account."""

    def add() -> accounts.User:
        hashed = passwords.hashed(asked.password, asked.name)
        with given.database.begin() as connection:
            return accounts.add(connection, given.now(), caller.name, asked.name, asked.role, hashed)

    return User.model_validate(await lane.run(add))


@router.patch("/users/{name}")
async def change_user(given: Given, caller: Admin, name: str, asked: UserChange, lane: Hashing) -> User:
    """It takes effect at once. A new password, or disabling, ends the account's sessions."""

    def change() -> accounts.User:
        hashed = None if asked.password is None else passwords.hashed(asked.password, name)
        with given.database.begin() as connection:
            return accounts.change(
                connection,
                given.now(),
                caller.name,
                name,
                role=asked.role,
                disabled=asked.disabled,
                password_hash=hashed,
            )

    return User.model_validate(await lane.run(change))


@router.get("/tokens")
def list_tokens(given: Given, _: Admin, paging: Paged) -> Page[Token]:
    """Every token, revoked ones too."""
    with given.database.connect() as connection:
        found, following = tokens.list_tokens(connection, paging)
    return Page(items=list(map(Token.model_validate, found)), next=following)


@router.post("/tokens", status_code=201)
def add_token(given: Given, caller: Admin, asked: NewToken) -> IssuedToken:
    """An `ingest` token can only send messages. A `read` token can only read what a viewer can."""
    with given.database.begin() as connection:
        token, secret = tokens.add(connection, given.now(), caller.name, asked.name, asked.scope)
    return IssuedToken(**token._asdict(), secret=secret)


@router.delete("/tokens/{id}", status_code=204)
def revoke_token(given: Given, caller: Admin, id: Annotated[int, Path(ge=1, le=tokens.LARGEST_ID)]) -> None:
    """It stops working at once, on wall displays too."""
    with given.database.begin() as connection:
        tokens.revoke(connection, given.now(), caller.name, id)


@router.get("/audit")
def get_audit(
    given: Given,
    _: Engineer,
    paging: Paged,
    who: Annotated[str | None, Query(max_length=128)] = None,
    action: Annotated[str | None, Query(max_length=32)] = None,
) -> Page[AuditEntry]:
    """Who changed what, and who signed in or failed to."""
    with given.database.connect() as connection:
        found, following = audit.list_entries(connection, paging, who, action)
    return Page(items=list(map(AuditEntry.model_validate, found)), next=following)
