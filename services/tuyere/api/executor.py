"""Separate threads for slow requests, so that these can use up neither the screens' threads nor the memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from tuyere.api.problems import RefusedError

ResultT = TypeVar("ResultT")


class BoundedExecutor:
    def __init__(self, threads: int, max_waiting: int, cure: str) -> None:
        self._limiter = CapacityLimiter(threads)
        self._max_requests = threads + max_waiting
        self._cure = cure
        self.requests = 0

    @contextmanager
    def reserve(self) -> Iterator[None]:
        """Hold a place for one request. Raises RefusedError, with status 429, if all are taken."""
        if self.requests >= self._max_requests:
            raise RefusedError(f"too many requests are waiting; {self._cure}", 429, retry_after_s=1)
        self.requests += 1
        try:
            yield
        finally:
            self.requests -= 1

    async def run(self, work: Callable[[], ResultT]) -> ResultT:
        return await to_thread.run_sync(work, limiter=self._limiter)
