"""Whether this process can write its data, for its health checks.

On a full disk reads still work, and so do some small writes. So no probe can tell, and the adapters report here.
"""

import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# Longer than a paused service waits before it tries again.
REMEMBERED_S = 10
# With less room than this the disk is still full, even if nothing has been written lately.
_ROOM_BYTES = 4 * 2**20


class _Failure(NamedTuple):
    cause: str
    folder: Path | None
    at_s: float


_last: _Failure | None = None


def record(cause: str, folder: Path | None = None) -> None:
    global _last
    _last = _Failure(cause, folder, time.monotonic())


def current_problem() -> str | None:
    """The cause and the cure, while writes are failing."""
    if (last := _last) and (time.monotonic() - last.at_s < REMEMBERED_S or _is_full(last.folder)):
        return f"data cannot be written ({last.cause}); free some disk space, or stop the program that holds the file"
    return None


def _is_full(folder: Path | None) -> bool:
    with suppress(OSError):
        return folder is not None and shutil.disk_usage(folder).free < _ROOM_BYTES
    return False
