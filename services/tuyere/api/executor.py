"""Threads of their own for slow requests, so that these can take neither the screens' threads nor all memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from tuyere.api.problems import RefusedError

ResultT = TypeVar("ResultT")


class BoundedExecutor:
    def __init__(self, at_work: int, waiting: int, cure: str) -> None:
        self._workers, self._most, self._cure = CapacityLimiter(at_work), at_work + waiting, cure
        self.requests = 0

    @contextmanager
    def place(self) -> Iterator[None]:
        """Hold one of its places, or refuse the request."""
        if self.requests >= self._most:
            raise RefusedError(f"too many requests are waiting; {self._cure}", 429, retry_after_s=1)
        self.requests += 1
        try:
            yield
        finally:
            self.requests -= 1

    async def run(self, work: Callable[[], ResultT]) -> ResultT:
        return await to_thread.run_sync(work, limiter=self._workers)
