"""The web application: the API, its interactive docs and the page."""

from collections.abc import Callable
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from fastapi import FastAPI, Request
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from sqlalchemy import Engine

from tuyere import settings
from tuyere.api import data_health, messages
from tuyere.api.alarms import routes as alarm_routes
from tuyere.api.history import routes as past_routes
from tuyere.api.live import routes
from tuyere.api.models import routes as model_routes
from tuyere.api.parameters import AppContext
from tuyere.api.problems import Problem, RefusedError, add_error_handlers
from tuyere.api.schemas import ResponseModel
from tuyere.api.security import admin_routes, cookie, session_routes
from tuyere.api.security.authentication import API_PREFIX, CSRF_HEADER, AuthMiddleware
from tuyere.api.security.headers import DOCS_PATH, HeadersMiddleware, headers_for
from tuyere.api.server import ApiWorker, OnReady
from tuyere.runtime import write_failures
from tuyere.runtime.supervisor import Workers
from tuyere.storage.furnaces import registered
from tuyere.storage.series import SeriesStore
from tuyere.streams.connections import ReconnectingLog, StoreOpeners

WEB = Path(__file__).with_name("web")

_FAILURES = {401: "No credentials, or wrong ones", 403: "Not allowed", 503: "A store is not answering"}
_SCHEMES = {
    "token": {"type": "http", "scheme": "bearer", "description": "An API token"},
    "session": {
        "type": "apiKey",
        "in": "header",
        "name": CSRF_HEADER,
        "description": f"The cookie from signing in. With any method but GET, also the `csrf` of {API_PREFIX}/session",
    },
}


class Alive(ResponseModel):
    status: Literal["ok"]


def _wall_clock() -> datetime:
    return datetime.now(UTC)


def workers(stores: StoreOpeners, process: settings.Process, on_ready: OnReady) -> Workers:
    """The API service's one worker. It also takes in messages from producers."""

    def start() -> ApiWorker:
        inbox = messages.MessageReceiver(ReconnectingLog(stores.open_log))
        app = create_app(
            stores.open_database(), stores.open_series(), inbox=inbox, write_failure=write_failures.current_problem
        )
        return ApiWorker(app, process, on_ready)

    return {"api": start}


def create_app(
    database: Engine,
    series: SeriesStore,
    now: Callable[[], datetime] = _wall_clock,
    inbox: messages.MessageReceiver | None = None,
    write_failure: Callable[[], str | None] = lambda: None,
) -> FastAPI:
    """An app that judges age by `now`, takes messages into `inbox`, and is unhealthy during a `write_failure`."""
    app = FastAPIOffline(
        title="Tuyere",
        summary="Blast furnace monitoring. Times are ISO 8601 with a zone, and null means unknown.",
        version=version("tuyere"),
        openapi_url=f"{API_PREFIX}/openapi.json",
        docs_url=None,  # the stock page starts from an inline script, which the policy forbids
        redoc_url=None,
        static_url="/swagger",
        responses={status: {"model": Problem, "description": why} for status, why in _FAILURES.items()},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.context = AppContext(database, series, now)
    app.state.inbox = inbox
    app.state.hashing = session_routes.hashing_lane()
    add_error_handlers(app, headers_for)
    app.include_router(session_routes.router, prefix=API_PREFIX)
    app.include_router(admin_routes.router, prefix=API_PREFIX)
    app.include_router(routes.router, prefix=API_PREFIX)
    app.include_router(alarm_routes.router, prefix=API_PREFIX)
    app.include_router(model_routes.router, prefix=API_PREFIX)
    app.include_router(past_routes.router, prefix=API_PREFIX)
    app.include_router(data_health.router, prefix=API_PREFIX)
    app.include_router(messages.router, prefix=API_PREFIX)
    app.mount("/web", StaticFiles(directory=WEB))

    @app.get("/healthz", tags=["health"], openapi_extra={"security": []})
    def get_health() -> Alive:
        """Whether the database answers and data can be written. It says nothing of how fresh the data is."""
        if failure := write_failure():
            raise RefusedError(failure, 503)
        with database.connect() as connection:
            registered(connection, "")
        return Alive(status="ok")

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(WEB / "index.html")

    @app.get("/has-cookie", include_in_schema=False)
    async def has_cookie(request: Request) -> bool:
        """The page cannot see its own cookie, and without one it has no session to ask about."""
        return bool(cookie.read(request))

    @app.get(DOCS_PATH, include_in_schema=False)
    def docs() -> FileResponse:
        return FileResponse(WEB / "docs.html")

    app.add_middleware(AuthMiddleware, context=app.state.context)
    app.add_middleware(HeadersMiddleware)
    _describe_credentials(app)
    return app


def _describe_credentials(app: FastAPI) -> None:
    """The gate checks them ahead of the routes, so FastAPI cannot know of them."""
    plain = app.openapi

    def described() -> dict[str, Any]:
        schema = plain()
        schema["components"]["securitySchemes"] = _SCHEMES
        return schema | {"security": [{name: []} for name in _SCHEMES]}

    app.openapi = described  # type: ignore[method-assign]
