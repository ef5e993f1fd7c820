"""Runs a service's workers, each on its own thread, until the process is told to stop."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NoReturn

import structlog
from prometheus_client import Gauge

from tuyere import settings
from tuyere.errors import InputError, OutageError
from tuyere.runtime import write_failures
from tuyere.runtime.health import health_server
from tuyere.runtime.logs import log_as_json
from tuyere.runtime.retries import backoff_delay
from tuyere.runtime.worker import Worker, Workers

# A worker whose `run_once` has not returned for this long is unready, then unhealthy, and then ends the process.
UNREADY_S = 30
UNHEALTHY_S = 120  # longer than any call to a server may take
STUCK_S = 300  # Docker restarts a container that exits, but not one that is unhealthy

SHUTDOWN_TIMEOUT_S = 10
BUG_PAUSE_S = 60

OUTAGE = Gauge("tuyere_outage", "Whether a worker is waiting for a server, or for its partitions", ["loop"])


class WorkerThread(threading.Thread):
    """Runs one worker until `stop` is set. An outage pauses it, and any other error sets `stop` for all workers."""

    def __init__(self, name: str, start_worker: Callable[[], Worker], stop: threading.Event) -> None:
        super().__init__(name=name, daemon=True)
        self.has_failed = False
        self._start_worker = start_worker
        self._stop_event = stop
        self._worker: Worker | None = None
        self._last_run_was_ready = False
        self._last_run_at = time.monotonic()
        self._log = structlog.get_logger().bind(loop=name)
        OUTAGE.labels(name).set_function(lambda: not self.is_ready)

    @property
    def blocked_s(self) -> float:
        """Seconds since `run_once` last returned or raised."""
        return time.monotonic() - self._last_run_at

    @property
    def is_ready(self) -> bool:
        return self._last_run_was_ready and self.blocked_s < UNREADY_S

    def run(self) -> None:
        try:
            try:
                self._run_until_stopped()
                if self._worker:
                    self._worker.save()
            finally:
                if self._worker:
                    self._worker.close()
        except OutageError as error:
            self._log.warning("stopped during an outage; the next start goes on from the checkpoint", cause=str(error))
        except InputError as error:
            self._log.error(str(error))
            self.has_failed = True
        except BaseException:
            self._log.exception("stopped by a fault in Tuyere")
            self.has_failed = True
        finally:
            self._last_run_was_ready = False
            self._stop_event.set()

    def _run_until_stopped(self) -> None:
        failures = 0
        pause_s = 0.0
        while not self._stop_event.wait(pause_s):
            try:
                self._worker = self._worker or self._start_worker()
                self._last_run_was_ready = self._worker.run_once()
            except OutageError as error:
                if not failures:
                    self._log.warning("paused by an outage", cause=str(error))
                failures += 1
                pause_s = backoff_delay(failures, first=0.1, longest=2.0)
            except Exception as error:
                if not self._worker or self._worker.is_essential or isinstance(error, InputError):
                    raise
                self._log.exception("paused by a fault in Tuyere")
                failures += 1
                pause_s = BUG_PAUSE_S
            else:
                if failures:
                    self._log.info("the outage is over")
                failures = 0
                pause_s = 0
            if failures:
                self._last_run_was_ready = False
            self._last_run_at = time.monotonic()


def run_workers(service: str, process: settings.Process, workers: Workers) -> NoReturn:
    """Run the workers as this whole process, with JSON logs and health checks.

    Exits with 0 after SIGTERM or Ctrl+C, and with 1 if a worker fails or is stuck.
    """
    log_as_json(service)
    _avoid_pauses()
    log = structlog.get_logger()
    signals: list[int] = []
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, lambda received, _: signals.append(received))
    stop = threading.Event()
    threads = [WorkerThread(name, start, stop) for name, start in workers.items()]
    stuck: list[str] = []
    with ExitStack() as stack:
        port = process.metrics_port
        if port is not None:
            port = stack.enter_context(health_server(process.host, port, partial(_find_problem, threads)))
        stack.enter_context(_running(threads, stop))
        log.info("started", metrics_port=port)
        while not (signals or stuck or stop.wait(0.1)):
            stuck = [thread.name for thread in threads if thread.blocked_s > STUCK_S]
    if stuck:
        log.error("a worker is stuck", loops=stuck)
    log.info("stopped")
    sys.stderr.flush()
    # A client that cannot reach its server would block a normal exit, and nothing depends on one.
    os._exit(bool(stuck) or any(thread.has_failed for thread in threads))


def _avoid_pauses() -> None:
    # A full garbage collection goes through every open model, and by default waiting messages set one off every minute.
    gc.set_threshold(20_000, 10, 50)
    # After each call to a server, a worker waits this long for a busy one to let it run.
    sys.setswitchinterval(0.001)


@contextmanager
def in_background(workers: Workers) -> Iterator[None]:
    """Run the workers during a block, for a command whose main thread has other work."""
    stop = threading.Event()
    with _running([WorkerThread(name, start, stop) for name, start in workers.items()], stop):
        yield


def join_threads(threads: Iterable[threading.Thread], timeout_s: float) -> None:
    """Wait for the threads to end, but no longer than `timeout_s` for all of them together."""
    deadline = time.monotonic() + timeout_s
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))


@contextmanager
def _running(threads: Sequence[WorkerThread], stop: threading.Event) -> Iterator[None]:
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        join_threads(threads, SHUTDOWN_TIMEOUT_S)


def _find_problem(threads: Sequence[WorkerThread], check_readiness: bool) -> str | None:
    """A server that is down makes a service unready but not unhealthy, because a restart would not help."""
    if check_readiness:
        waiting = [thread.name for thread in threads if not thread.is_ready]
    else:
        waiting = [thread.name for thread in threads if thread.blocked_s > UNHEALTHY_S]
    return write_failures.current_problem() or (f"waiting for {', '.join(waiting)}" if waiting else None)
