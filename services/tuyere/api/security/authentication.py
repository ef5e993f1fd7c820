"""What every request to the API passes before it is routed, so that no route can be left open by mistake."""

import re
from contextlib import suppress
from hmac import compare_digest

from anyio import to_thread
from fastapi import Request
from starlette.types import ASGIApp, Receive, Send
from starlette.types import Scope as Connection

from tuyere.api import bodies
from tuyere.api.parameters import AppContext
from tuyere.api.problems import EXPECTED_ERRORS, STORE_FAILURES, RefusedError, error_response
from tuyere.api.security import cookie
from tuyere.api.security.access import Caller, CallerKind
from tuyere.plant.roles import Role, Scope
from tuyere.storage.access import sessions, tokens

API_PREFIX = "/api/v1"
CSRF_HEADER = "X-CSRF-Token"
SIGN_IN, _SIGN_OUT, _MESSAGES = (("POST", f"{API_PREFIX}/{name}") for name in ("sign-in", "sign-out", "messages"))
_IMPORT = re.compile(f"POST {API_PREFIX}/furnaces/[^/]+/imports")
_SAFE = ("GET", "HEAD", "OPTIONS")


class AuthMiddleware:
    """Leaves the `Caller` in the request's state. Whoever passes may do what a viewer may."""

    def __init__(self, app: ASGIApp, context: AppContext) -> None:
        self._app, self._context = app, context

    async def __call__(self, scope: Connection, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and f"{scope['path']}/".startswith(f"{API_PREFIX}/"):
            try:
                receive = await self._admit(Request(scope, receive))
            except EXPECTED_ERRORS as error:
                return await error_response(error)(scope, receive, send)
        return await self._app(scope, receive, send)

    async def _admit(self, request: Request) -> Receive:
        route = request.method, request.scope["path"]
        if route == SIGN_IN:
            _require_own_page(request)
        else:
            request.state.caller = caller = await self._identify(request)
            if caller.kind is CallerKind.PRODUCER and route != _MESSAGES:
                raise RefusedError(f"an ingest token can only POST to {API_PREFIX}/messages; use a read token", 403)
            if request.method not in _SAFE:
                _require_right_to_change(request, caller, route)
        # Messages and models come in far larger bodies, which their routes bound as they read them.
        is_large = route == _MESSAGES or _IMPORT.fullmatch(" ".join(route))
        return request.receive if is_large else await bodies.checked(request)

    async def _identify(self, request: Request) -> Caller:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":  # any other scheme is a proxy's affair
            if caller := await to_thread.run_sync(self._token_holder, token.strip()):
                return caller
            raise RefusedError("the token is wrong or revoked; ask an admin for another", 401)
        if (secret := cookie.read(request)) and (caller := await to_thread.run_sync(self._session_holder, secret)):
            return caller
        raise RefusedError("you are not signed in; sign in, or send the header Authorization: Bearer TOKEN", 401)

    def _token_holder(self, secret: str) -> Caller | None:
        with self._context.database.connect() as connection:
            token = tokens.find(connection, secret)
        if token is None:
            return None
        return Caller(
            token.name, Role.VIEWER, CallerKind.PRODUCER if token.scope is Scope.INGEST else CallerKind.DISPLAY
        )

    def _session_holder(self, secret: str) -> Caller | None:
        database, now = self._context.database, self._context.now()
        with database.connect() as connection:
            session = sessions.find(connection, now, secret)
        if session is None:
            return None
        if session.is_due_for_renewal:
            with suppress(*STORE_FAILURES), database.begin() as connection:  # a full disk must not blank the screens
                sessions.renew(connection, now, secret)
        return Caller.of(session, secret)


def _require_own_page(request: Request) -> None:
    """Another site can send a form here, but not JSON, which takes a leave that this server never gives."""
    if request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise RefusedError("the request comes from another site; sign in on Tuyere's own page", 403)
    if not bodies.is_json(request):
        raise RefusedError("the body is not marked as JSON; send the header Content-Type: application/json", 415)


def _require_right_to_change(request: Request, caller: Caller, route: tuple[str, str]) -> None:
    if caller.kind is CallerKind.DISPLAY and not (caller.session and route == _SIGN_OUT):
        raise RefusedError("a read token can only read; sign in with an account", 403)
    if caller.session and not compare_digest(request.headers.get(CSRF_HEADER, "").encode(), caller.csrf.encode()):
        raise RefusedError(f"{CSRF_HEADER} is missing or wrong; reload the page, or send the session's `csrf`", 403)
