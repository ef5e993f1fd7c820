"""One response, shared by all requests that come at about the same time."""

from collections.abc import Callable
from datetime import datetime, timedelta
from threading import Lock

MAX_AGE = timedelta(seconds=1)


class ResponseCache:
    """With this, a wall of screens loads the database no more than one screen does."""

    def __init__(self) -> None:
        self._cached: tuple[datetime, bytes] | None = None
        self._refreshing = Lock()
        self._generation = 0

    def get(self, now: Callable[[], datetime], build: Callable[[], bytes]) -> bytes:
        """Return the cached response, or build a new one. While one thread builds, the others get the previous one."""
        if body := self._fresh_body(2 * MAX_AGE if self._refreshing.locked() else MAX_AGE, now()):
            return body
        with self._refreshing:
            if body := self._fresh_body(MAX_AGE, now()):
                return body
            generation = self._generation
            started_at = now()
            body = build()
            if generation == self._generation:  # otherwise it may lack a change that was made meanwhile
                self._cached = started_at, body
            return body

    def invalidate(self) -> None:
        self._generation += 1
        self._cached = None

    def _fresh_body(self, max_age: timedelta, now: datetime) -> bytes | None:
        cached = self._cached
        return cached[1] if cached and timedelta(0) <= now - cached[0] < max_age else None
