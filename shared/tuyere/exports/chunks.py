"""A file that is sent while it is written."""

from io import RawIOBase
from typing import Any


class ChunkBuffer(RawIOBase):
    """Keeps what is written until it is taken. It cannot seek, so no writer goes back to bytes that have gone."""

    def __init__(self) -> None:
        self._written = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._written += data
        return len(data)

    def take(self) -> bytes:
        chunk = bytes(self._written)
        self._written.clear()
        return chunk
