"""Every failure is reported as one JSON object: `{"detail": "the cause; the cure"}`."""

import math
from collections.abc import Callable, Mapping

import structlog
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import Field
from sqlalchemy import exc
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from tuyere.api.schemas import ResponseModel
from tuyere.errors import ConflictError, InputError, NotFoundError, OutageError, RequestError
from tuyere.storage.access.throttle import ThrottledError
from tuyere.validation import explain

_TIME_CURE = "write a time with its zone, like 2024-05-01T08:00:00Z (in an address, + is %2B)"
_SEE_DOCS = "see /api/v1/docs"
_ROUTING_ERRORS = {
    404: f"there is nothing at this address; {_SEE_DOCS}",
    405: f"this address takes another method; {_SEE_DOCS}",
}
_STATUSES: dict[type, int] = {NotFoundError: 404, ConflictError: 409}
# The stores raise InputError for a damaged file, which is not the caller's fault.
STORE_FAILURES = (OutageError, InputError, exc.OperationalError, exc.TimeoutError)


class Problem(ResponseModel):
    detail: str = Field(description="One line: the cause, then the cure")


class RefusedError(Exception):
    """The request cannot be carried out. The message is one line: the cause, then the cure."""

    def __init__(self, message: str, status: int = 422, retry_after_s: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after_s = retry_after_s


EXPECTED_ERRORS = (
    RefusedError,
    RequestValidationError,
    HTTPException,
    RequestError,
    ThrottledError,
    ClientDisconnect,
    *STORE_FAILURES,
)


def add_error_handlers(app: FastAPI, headers_for: Callable[[str], Mapping[str, str]]) -> None:
    async def handle_expected(_: Request, error: Exception) -> JSONResponse:
        return error_response(error)

    async def handle_unexpected(request: Request, _: Exception) -> JSONResponse:
        """This runs outside all middleware, and the server logs the error after it."""
        detail = "Tuyere has a fault; report it, with the server's log"
        return _problem(detail, 500, headers_for(request.scope["path"]))

    for failure in EXPECTED_ERRORS:
        app.add_exception_handler(failure, handle_expected)
    app.add_exception_handler(Exception, handle_unexpected)


def error_response(error: Exception) -> JSONResponse:
    """Return the response to one of the EXPECTED_ERRORS."""
    match error:
        case RefusedError(status=401):
            return _problem(str(error), 401, {"WWW-Authenticate": "Bearer"})
        case RefusedError(retry_after_s=wait_s):
            return _problem(str(error), error.status, {"Retry-After": str(wait_s)} if wait_s else None)
        case ThrottledError():
            wait_s = math.ceil(error.wait.total_seconds())
            detail = f"there have been too many attempts; try again in {wait_s} s"
            return _problem(detail, 429, {"Retry-After": str(wait_s)})
        case RequestValidationError():
            return _problem(_describe_first_error(error), 422)
        case HTTPException(status_code=status):
            return _problem(_ROUTING_ERRORS.get(status, f"{error.detail}; {_SEE_DOCS}"), status, error.headers)
        case RequestError():
            return _problem(str(error), _STATUSES.get(type(error), 422))
        case ClientDisconnect():
            return _problem("the request was cut short; send it again", 400)
    structlog.get_logger().warning("a store is not answering", error=str(error))
    return _problem("a store is not answering; see the server's log, and try again", 503)


def _describe_first_error(error: RequestValidationError) -> str:
    first = error.errors()[0]
    field = [part for part in first["loc"] if isinstance(part, str)][-1][:64]
    if first["type"].startswith(("datetime", "timezone")):
        return f"{field}: {_TIME_CURE}"
    reason = explain(first) or first["msg"]
    return f"{field}: {reason}" if ";" in reason else f"{field}: {reason}; {_SEE_DOCS}"


def _problem(detail: str, status: int, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)
