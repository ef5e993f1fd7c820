"""How a service opens its stores, and opens the log again after an outage."""

import gc
import time
from collections.abc import Callable, Sequence
from threading import Thread
from typing import Any, NamedTuple

from sqlalchemy import Engine

from tuyere.errors import OutageError
from tuyere.runtime.worker import Worker
from tuyere.storage.series import SeriesStore
from tuyere.streams.log import LogEntry, MessageLog
from tuyere.streams.runner import Runner

# Longer than a consumer group takes to notice a dead member and reassign its partitions.
STALL_TIMEOUT_S = 20


class StoreOpeners(NamedTuple):
    """What `bootstrap` hands to a service. A server may be down at the start, so each worker opens its own stores."""

    open_log: Callable[[], MessageLog]
    open_series: Callable[[], SeriesStore]
    open_database: Callable[[], Engine]


class ReconnectingLog:
    """Appends to the log. It connects at first use, and again after an outage, from which a client may not recover."""

    def __init__(self, open_log: Callable[[], MessageLog]) -> None:
        self._open_log = open_log
        self._log: MessageLog | None = None

    def append(self, entries: Sequence[LogEntry]) -> None:
        log = self._log or self._open_log()  # in a local, because several threads may append
        self._log = log
        try:
            log.append(entries)
        except OutageError:
            self._log = None
            raise


class ReconnectingConsumer(Worker):
    """Runs a Runner, and builds a new one, with new clients, whenever it stalls.

    After a broker has hung, librdkafka can stay without one for ever, and reports nothing.
    """

    def __init__(self, build_runner: Callable[[], Runner[Any]]) -> None:
        self._build_runner = build_runner
        self._runner: Runner[Any] | None = None
        self._progress_at = 0.0

    def run_once(self) -> bool:
        if self._runner and time.monotonic() - self._progress_at > STALL_TIMEOUT_S:
            Thread(target=self._runner.reader.close, daemon=True).start()  # closing may never return
            self._runner = None
        if not self._runner:
            gc.collect()  # old clients keep their threads and sockets until they are collected
            self._runner = self._build_runner()
            self._progress_at = time.monotonic()
        self._runner.run_once(self._runner.poll_wait_s)
        self.after_batch()
        if self._runner.is_moving:
            self._progress_at = time.monotonic()
        return self._runner.reader.partitions is not None

    def after_batch(self) -> None:
        """A subclass's own work. While it raises OutageError, the consumer counts as stalled."""

    def save(self) -> None:
        if self._runner:
            self._runner.save()

    def close(self) -> None:
        if self._runner:
            self._runner.reader.close()
