"""Long reads take turns. Side by side, their threads pass the GIL back and forth, which can double their CPU time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import RLock

# This long after a turn began, other threads go ahead anyway, so that a slow one cannot hold them up.
MAX_WAIT_S = 0.15


@dataclass
class _Turn:
    lock: RLock = field(default_factory=RLock)
    began: float = 0


_turn = _Turn()


@contextmanager
def take_turn() -> Iterator[None]:
    has_turn = _turn.lock.acquire(timeout=max(0, _turn.began + MAX_WAIT_S - time.monotonic()))
    if has_turn:
        _turn.began = time.monotonic()
    try:
        yield
    finally:
        if has_turn:
            _turn.lock.release()
