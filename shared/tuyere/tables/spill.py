"""Keeps arrays on disk, so that memory does not grow with the file."""

import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tuyere.errors import OutageError


class SpillFile:
    """A temporary file with no name. It is gone once it is closed or unused, even if the process is killed."""

    def __init__(self) -> None:
        with _disk_errors():
            self.file = tempfile.TemporaryFile(prefix="tuyere-")  # noqa: SIM115
        # Closing the raw file drops what a full disk has left in the buffer.
        self.close = weakref.finalize(self, self.file.raw.close)

    def write(self, array: NDArray[Any]) -> "SpilledArray":
        with _disk_errors():
            offset = self.file.seek(0, 2)
            self.file.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
            self.file.flush()
        return SpilledArray(self, offset, array.shape, array.dtype)


@dataclass(frozen=True)
class SpilledArray:
    spill: SpillFile
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def read(self, start: int = 0, stop: int | None = None) -> NDArray[Any]:
        """Read the array, or a range of its rows."""
        row_count = len(range(self.shape[0])[start:stop])
        rows = np.empty((row_count, *self.shape[1:]), self.dtype)
        with _disk_errors():
            self.spill.file.seek(self.offset + start * rows[:1].nbytes)
            self.spill.file.readinto(rows.reshape(-1).view(np.uint8).data)
        return rows


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutageError(
            f"the temporary folder cannot be used ({error.strerror}); free some space, or set TMPDIR to another"
        ) from error
