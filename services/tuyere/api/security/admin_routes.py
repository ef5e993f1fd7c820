"""The routes to accounts, tokens and the audit trail. Their docstrings are the OpenAPI descriptions."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import Field

from tuyere.api.paging import Page, PagingQuery
from tuyere.api.parameters import Context
from tuyere.api.problems import Problem
from tuyere.api.schemas import RequestModel, ResponseModel
from tuyere.api.security import passwords
from tuyere.api.security.access import Admin, Engineer
from tuyere.api.security.session_routes import HashingExecutor, ShortText
from tuyere.plant.roles import Role, Scope
from tuyere.storage.access import accounts, audit, tokens

router = APIRouter(tags=["administration"], responses={status: {"model": Problem} for status in (404, 409, 422, 429)})


class NewUser(RequestModel):
    name: ShortText = Field(description="Up to 64 letters, digits and . _ - @. Case does not matter")
    role: Role
    password: ShortText = Field(description=f"{passwords.MIN_LENGTH} to {passwords.MAX_LENGTH} characters")


class UserChange(RequestModel):
    role: Role | None = None
    disabled: bool | None = None
    password: ShortText | None = None


class UserResponse(ResponseModel):
    name: str
    role: Role
    disabled: bool
    has_password: bool = Field(description="Without one, only a link signs it in")
    created_at: datetime


class NewToken(RequestModel):
    name: ShortText = Field(description="What it is for, in up to 64 characters")
    scope: Scope


class TokenResponse(ResponseModel):
    id: int
    name: str
    scope: Scope
    created_at: datetime
    created_by: str
    revoked_at: datetime | None


class IssuedToken(TokenResponse):
    secret: str = Field(description="It is shown only this once")


class AuditEntryResponse(ResponseModel):
    id: int
    at: datetime
    who: str
    action: str
    subject: str
    detail: str


@router.get("/users")
def list_users(context: Context, _: Admin, paging: PagingQuery) -> Page[UserResponse]:
    """Every account, disabled ones too."""
    with context.database.connect() as connection:
        found, following = accounts.list_users(connection, paging)
    return Page(items=list(map(UserResponse.model_validate, found)), next=following)


@router.post("/users", status_code=201)
async def add_user(context: Context, caller: Admin, asked: NewUser, lane: HashingExecutor) -> UserResponse:
    """Make an account."""

    def add() -> accounts.User:
        hashed = passwords.hash_password(asked.password, asked.name)
        with context.database.begin() as connection:
            return accounts.add(connection, context.now(), caller.name, asked.name, asked.role, hashed)

    return UserResponse.model_validate(await lane.run(add))


@router.patch("/users/{name}")
async def change_user(
    context: Context, caller: Admin, name: str, asked: UserChange, lane: HashingExecutor
) -> UserResponse:
    """It takes effect at once. A new password, or disabling, ends the account's sessions."""

    def change() -> accounts.User:
        hashed = None if asked.password is None else passwords.hash_password(asked.password, name)
        with context.database.begin() as connection:
            return accounts.change(
                connection,
                context.now(),
                caller.name,
                name,
                role=asked.role,
                disabled=asked.disabled,
                password_hash=hashed,
            )

    return UserResponse.model_validate(await lane.run(change))


@router.get("/tokens")
def list_tokens(context: Context, _: Admin, paging: PagingQuery) -> Page[TokenResponse]:
    """Every token, revoked ones too."""
    with context.database.connect() as connection:
        found, following = tokens.list_tokens(connection, paging)
    return Page(items=list(map(TokenResponse.model_validate, found)), next=following)


@router.post("/tokens", status_code=201)
def add_token(context: Context, caller: Admin, asked: NewToken) -> IssuedToken:
    """An `ingest` token can only send messages. A `read` token can only read what a viewer can."""
    with context.database.begin() as connection:
        token, secret = tokens.add(connection, context.now(), caller.name, asked.name, asked.scope)
    return IssuedToken(**token._asdict(), secret=secret)


@router.delete("/tokens/{id}", status_code=204)
def revoke_token(context: Context, caller: Admin, id: Annotated[int, Path(ge=1, le=tokens.LARGEST_ID)]) -> None:
    """It stops working at once, on wall displays too."""
    with context.database.begin() as connection:
        tokens.revoke(connection, context.now(), caller.name, id)


@router.get("/audit")
def get_audit(
    context: Context,
    _: Engineer,
    paging: PagingQuery,
    who: Annotated[str | None, Query(max_length=128)] = None,
    action: Annotated[str | None, Query(max_length=32)] = None,
) -> Page[AuditEntryResponse]:
    """Who changed what, and who signed in or failed to."""
    with context.database.connect() as connection:
        found, following = audit.list_entries(connection, paging, who, action)
    return Page(items=list(map(AuditEntryResponse.model_validate, found)), next=following)
