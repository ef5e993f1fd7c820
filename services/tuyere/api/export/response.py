"""Sending an export while it is read."""

from collections.abc import Generator
from contextlib import closing
from functools import partial

import anyio
import structlog
from fastapi import Request, Response
from starlette.types import Receive, Scope, Send

from tuyere.api.executor import BoundedExecutor
from tuyere.api.problems import STORE_FAILURES
from tuyere.errors import one_line
from tuyere.exports.export import Export
from tuyere.exports.formats import Format

MAX_EXPORTS = 4
# A client that takes less than one slice in this time loses its place.
STALL_S = 60
_SLICE_BYTES = 256 * 1024

MEDIA_TYPES = {
    Format.CSV: "text/csv; charset=utf-8",
    Format.XLSX: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    Format.PARQUET: "application/vnd.apache.parquet",
}
# A proxy may hide that a response was cut short. The other formats cannot be opened without their end, but CSV can.
_INCOMPLETE = b"error: this export failed here and is not complete; export it again\n"


def export_executor() -> BoundedExecutor:
    """Exports take turns on one thread, so that several slow the screens no more than one does."""
    return BoundedExecutor(1, MAX_EXPORTS - 1, f"at most {MAX_EXPORTS} exports run at once, so try again shortly")


class ExportResponse(Response):
    """While it waits for its client, it holds one of the executor's places, but no thread and no connection.

    A failure in the first rows gives an ordinary error. After that the response is cut short, which the client sees.
    """

    def __init__(self, export: Export, executor: BoundedExecutor) -> None:
        disposition = f'attachment; filename="{export.file_name}"'
        super().__init__(None, 200, {"Content-Disposition": disposition}, MEDIA_TYPES[export.format])
        del self.headers["Content-Length"]
        self._export = export
        self._executor = executor

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._executor.reserve(), closing(self._export.chunks()) as chunks:
            first = await self._executor.run(partial(next, chunks))
            await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
            try:
                await self._send_chunks(first, chunks, Request(scope, receive), send)
            except TimeoutError:
                structlog.get_logger().warning("an export is dropped, because its client has stopped reading")
            except Exception as error:
                if self._export.format is Format.CSV:
                    with anyio.move_on_after(STALL_S):
                        await _send_part(send, _INCOMPLETE)
                if not isinstance(error, STORE_FAILURES):
                    raise
                structlog.get_logger().warning("an export is cut short", error=one_line(error))

    async def _send_chunks(self, first: bytes, rest: Generator[bytes], request: Request, send: Send) -> None:
        chunk: bytes | None = first
        while chunk is not None:
            for start in range(0, len(chunk), _SLICE_BYTES):
                with anyio.fail_after(STALL_S):
                    await _send_part(send, chunk[start : start + _SLICE_BYTES])
            if await request.is_disconnected():
                return
            chunk = await self._executor.run(partial(next, rest, None))
        with anyio.fail_after(STALL_S):
            await send({"type": "http.response.body"})


async def _send_part(send: Send, part: bytes) -> None:
    await send({"type": "http.response.body", "body": part, "more_body": True})
