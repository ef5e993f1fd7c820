"""The routes to one's own session. Their docstrings are the OpenAPI descriptions."""

from collections.abc import AsyncIterator
from typing import Annotated, Literal, Self

from fastapi import APIRouter, Depends, Request, Response
from pydantic import Field, model_validator

from tuyere.api.lane import Lane
from tuyere.api.parameters import Given
from tuyere.api.problems import Problem
from tuyere.api.schemas import ResponseModel, Strict
from tuyere.api.security import cookie
from tuyere.api.security.access import Caller, Kind, Viewer
from tuyere.api.security.signing_in import Attempt
from tuyere.plant.roles import Role
from tuyere.storage.access import audit, sessions

AT_WORK, MAX_WAITING = 2, 60

router = APIRouter(tags=["session"], responses={status: {"model": Problem} for status in (422, 429)})

Typed = Annotated[str, Field(max_length=1000)]


class Credentials(Strict):
    """A name and password, or a link, or a token."""

    name: Typed | None = None
    password: Typed | None = None
    link: Typed | None = Field(None, description="The secret of a one-time link")
    token: Typed | None = Field(None, description="A read token. The session lasts until that is revoked")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if set(self.model_dump(exclude_none=True)) not in ({"name", "password"}, {"link"}, {"token"}):
            raise ValueError("these do not go together; give name and password, or link, or token")
        return self


class PasswordChange(Strict):
    current: Typed | None = Field(None, description="Not needed while the account has none")
    new: Typed


class Session(ResponseModel):
    name: str
    role: Role
    csrf: str = Field(description="Send it as X-CSRF-Token with every method but GET")
    kind: Literal[Kind.USER, Kind.DISPLAY]
    has_password: bool


def hashing_lane() -> Lane:
    return Lane(AT_WORK, MAX_WAITING, "try again shortly")


async def _hashing(request: Request) -> AsyncIterator[Lane]:
    lane: Lane = request.app.state.hashing
    with lane.place():
        yield lane


async def _attempt(given: Given, request: Request) -> Attempt:
    return Attempt(given, request.client.host[:64] if request.client else "nowhere", cookie.read(request))


Hashing = Annotated[Lane, Depends(_hashing)]
Attempted = Annotated[Attempt, Depends(_attempt)]


@router.post("/sign-in", openapi_extra={"security": []})
async def sign_in(
    shown: Credentials, attempt: Attempted, lane: Hashing, request: Request, response: Response
) -> Session:
    """Begin a session, whose secret goes into a cookie."""

    def check() -> Caller:
        if shown.link is not None:
            return attempt.by_link(shown.link)
        if shown.token is not None:
            return attempt.by_token(shown.token)
        return attempt.by_password(shown.name or "", shown.password or "")

    return await get_session(await lane.run(check), request, response)


@router.get("/session")
async def get_session(caller: Viewer, request: Request, response: Response) -> Session:
    """Who you are. This also renews the cookie."""
    if caller.session:
        cookie.write(request, response, caller.session)
    return Session.model_validate(caller)


@router.post("/sign-out", status_code=204)
def sign_out(given: Given, caller: Viewer, request: Request, response: Response) -> None:
    """Sign this browser out."""
    with given.database.begin() as connection:
        sessions.end(connection, caller.session)
        who = caller.name if caller.kind is Kind.USER else f"display ({caller.name})"
        audit.record(connection, given.now(), who, "signed_out", who)
    cookie.write(request, response, "")


@router.put("/session/password", status_code=204)
async def change_password(caller: Viewer, asked: PasswordChange, attempt: Attempted, lane: Hashing) -> None:
    """Set your own password. This ends your other sessions."""
    await lane.run(lambda: attempt.change_password(caller, asked.current or "", asked.new))
