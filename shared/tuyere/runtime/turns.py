"""Long reads take turns. Side by side, their threads pass the GIL back and forth, which can double their CPU time."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

# After this long a thread goes ahead anyway, so that a slow one cannot hold up the others.
MAX_WAIT_S = 0.15

_running = RLock()


@contextmanager
def take_turn() -> Iterator[None]:
    has_turn = _running.acquire(timeout=MAX_WAIT_S)
    try:
        yield
    finally:
        if has_turn:
            _running.release()
