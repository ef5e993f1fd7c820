"""Arrays put aside on disk, so that memory does not grow with the file."""

import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tuyere.errors import OutageError


class Scratch:
    """A temporary file with no name, which is gone once it is closed or forgotten, even if the process is killed."""

    def __init__(self) -> None:
        with _on_disk():
            self._file = tempfile.TemporaryFile(prefix="tuyere-")  # noqa: SIM115
        # Closing the raw file drops what a full disk has left in the buffer.
        self.close = weakref.finalize(self, self._file.raw.close)

    def put(self, array: NDArray[Any]) -> "Stored":
        with _on_disk():
            offset = self._file.seek(0, 2)
            self._file.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
            self._file.flush()
        return Stored(self, offset, array.shape, array.dtype)

    def read_into(self, array: NDArray[Any], offset: int) -> None:
        with _on_disk():
            self._file.seek(offset)
            self._file.readinto(array.reshape(-1).view(np.uint8).data)


@dataclass(frozen=True)
class Stored:
    scratch: Scratch
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def get(self, start: int = 0, stop: int | None = None) -> NDArray[Any]:
        """The array, or some of its rows."""
        rows = np.empty((len(range(self.shape[0])[start:stop]), *self.shape[1:]), self.dtype)
        self.scratch.read_into(rows, self.offset + start * rows[:1].nbytes)
        return rows


@contextmanager
def _on_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutageError(
            f"the temporary folder cannot be used ({error.strerror}); free some space, or set TMPDIR to another"
        ) from error
