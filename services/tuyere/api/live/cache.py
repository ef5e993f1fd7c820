"""One answer shared among all who ask for it at about the same time."""

from collections.abc import Callable
from datetime import datetime, timedelta
from threading import Lock

MAX_AGE = timedelta(seconds=1)


class ResponseCache:
    """A wall of screens costs the database no more than one does. While it is being renewed, others get the last."""

    def __init__(self) -> None:
        self._kept: tuple[datetime, bytes] | None = None
        self._renewing, self._changes = Lock(), 0

    def get(self, now: Callable[[], datetime], make: Callable[[], bytes]) -> bytes:
        kept = self._within(MAX_AGE, now()) or (self._renewing.locked() and self._within(2 * MAX_AGE, now()))
        if kept:
            return kept
        with self._renewing:
            if kept := self._within(MAX_AGE, now()):
                return kept
            changes, began, made = self._changes, now(), make()
            if changes == self._changes:
                self._kept = began, made
            return made

    def forget(self) -> None:
        self._changes += 1
        self._kept = None

    def _within(self, age: timedelta, now: datetime) -> bytes | None:
        kept = self._kept
        return kept[1] if kept and timedelta(0) <= now - kept[0] < age else None
