"""Reading a request's body, with a limit on its size."""

from fastapi import Request
from pydantic_core import from_json
from starlette.types import Message, Receive

from tuyere.api.problems import RefusedError

MAX_BYTES = 64_000


async def read(request: Request, max_bytes: int, cure: str) -> bytes:
    """Raises RefusedError if the body is too large. If its declared length is too large, it is not read at all."""
    too_large = RefusedError(f"the request is over {max_bytes:,} bytes; {cure}", 413)
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise too_large
    if request.headers.get("content-encoding", "identity") != "identity":
        raise RefusedError("compressed requests are not read; send it uncompressed", 400)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > max_bytes:
            raise too_large
    return bytes(body).removeprefix("\ufeff".encode())


def is_json(request: Request) -> bool:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower() == "application/json"


async def check_json(request: Request) -> Receive:
    """Read and check a small JSON body, and return a `receive` that delivers it again.

    Python's own parser, which FastAPI uses, accepts NaN and lone surrogates, which no store can keep.
    """
    body = await read(request, MAX_BYTES, "send less")
    try:
        from_json(body or b"null", allow_inf_nan=False)
    except ValueError as error:
        raise RefusedError(f"the body is not JSON ({error}); send JSON in UTF-8", 400) from None
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive() -> Message:
        return unread.pop() if unread else await request.receive()

    return receive
