"""Running a service's loops until told to stop, and answering for their health."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any, NoReturn
from wsgiref.simple_server import WSGIRequestHandler, make_server

import structlog
from prometheus_client import Gauge, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from tuyere import settings
from tuyere.errors import InputError, OutageError
from tuyere.runtime import write_failures
from tuyere.runtime.logs import log_as_json

UNREADY_S = 30
# Longer than any call to a server may take.
UNHEALTHY_S = 120
# Docker restarts a container that exits, but not one that is unhealthy.
STUCK_S = 300
SHUTDOWN_TIMEOUT_S = 10
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.1, 2
# Scoring does not need these loops, so a bug in one must not end the process that also scores.
BACKGROUND_LOOPS = ("upkeep", "trainer")
BUG_PAUSE_S = 60

OUTAGE = Gauge("tuyere_outage", "Whether a loop is waiting for a server, or for its share of the work", ["loop"])

# It does a little work, and says whether the loop is in service.
Turn = Callable[[], bool]
# Entering it connects.
Opening = Callable[[], AbstractContextManager[Turn]]


class Worker(threading.Thread):
    """Turns until `stop` is set. An outage pauses it, and any other error sets `stop` for all.

    A bug in one of the BACKGROUND_LOOPS only pauses that loop.
    """

    def __init__(self, name: str, opening: Opening, stop: threading.Event) -> None:
        super().__init__(name=name, daemon=True)
        self._in_service = self.has_failed = False
        self._opening, self._ending = opening, stop
        self._turned_at = time.monotonic()
        self._log = structlog.get_logger().bind(loop=name)
        OUTAGE.labels(name).set_function(lambda: not self.is_ready)

    @property
    def still_s(self) -> float:
        return time.monotonic() - self._turned_at

    @property
    def is_ready(self) -> bool:
        return self._in_service and self.still_s < UNREADY_S

    def run(self) -> None:
        try:
            with ExitStack() as opened:
                self._turn_on(lambda: opened.enter_context(self._opening()))
        except OutageError as error:
            self._log.warning("stopped during an outage; the next start goes on from the checkpoint", cause=str(error))
        except InputError as error:
            self._log.error(str(error))
            self.has_failed = True
        except BaseException:
            self._log.exception("stopped by a fault in Tuyere")
            self.has_failed = True
        finally:
            self._in_service = False
            self._ending.set()

    def _turn_on(self, connect: Callable[[], Turn]) -> None:
        turn, pause_s = None, 0.0
        while not self._ending.wait(pause_s):
            try:
                turn = turn or connect()
                self._in_service = turn()
            except OutageError as error:
                if not pause_s:
                    self._log.warning("paused by an outage", cause=str(error))
                self._in_service, pause_s = False, min(2 * pause_s or _FIRST_PAUSE_S, _LONGEST_PAUSE_S)
            except Exception as error:
                if not turn or self.name not in BACKGROUND_LOOPS or isinstance(error, InputError):
                    raise
                self._log.exception("paused by a fault in Tuyere")
                self._in_service = False
                pause_s = BUG_PAUSE_S
            else:
                if pause_s:
                    self._log.info("the outage is over")
                pause_s = 0
            self._turned_at = time.monotonic()


def run_workers(service: str, process: settings.Process, **openings: Opening) -> NoReturn:
    """Exits with 0 after SIGTERM or Ctrl+C, and with 1 if a loop fails or sticks."""
    log_as_json(service)
    log, stop = structlog.get_logger(), threading.Event()
    loops = [Worker(name, opening, stop) for name, opening in openings.items()]
    signalled: list[int] = []
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, lambda received, _: signalled.append(received))
    stuck: list[str] = []
    with nullcontext() if process.metrics_port is None else _answering(process, process.metrics_port, loops) as port:
        for loop in loops:
            loop.start()
        log.info("started", metrics_port=port)
        while not (signalled or stuck or stop.wait(0.1)):
            stuck = [loop.name for loop in loops if loop.still_s > STUCK_S]
        stop.set()
        deadline = time.monotonic() + SHUTDOWN_TIMEOUT_S
        for loop in loops:
            loop.join(max(0, deadline - time.monotonic()))
    if stuck:
        log.error("a loop is stuck", loops=stuck)
    log.info("stopped")
    sys.stderr.flush()
    # A client that cannot reach its server would hold up an orderly exit. Nothing depends on one.
    os._exit(bool(stuck) or any(loop.has_failed for loop in loops))


class _Quiet(WSGIRequestHandler):
    timeout = 30

    def log_message(self, *_: Any) -> None:
        pass


def _trouble(loops: Sequence[Worker], *, readiness: bool) -> str | None:
    """A server that is away makes a service unready but not unhealthy, because a restart would not help."""
    ailing = [loop.name for loop in loops if (not loop.is_ready if readiness else loop.still_s > UNHEALTHY_S)]
    return write_failures.current_problem() or (f"waiting for {', '.join(ailing)}" if ailing else None)


@contextmanager
def _answering(process: settings.Process, port: int, loops: Sequence[Worker]) -> Iterator[int]:
    metrics = make_wsgi_app()

    def app(request: dict[str, Any], start: Callable[..., Any]) -> Iterable[bytes]:
        path = request["PATH_INFO"]
        if path == "/metrics":
            answer: Iterable[bytes] = metrics(request, start)
            return answer
        if path not in ("/healthz", "/readyz"):
            status, said = "404 Not Found", "try /healthz, /readyz or /metrics"
        elif trouble := _trouble(loops, readiness=path == "/readyz"):
            status, said = "503 Service Unavailable", trouble
        else:
            status, said = "200 OK", "ok"
        start(status, [("Content-Type", "text/plain")])
        return [f"{said}\n".encode()]

    try:
        server = make_server(process.host, port, app, ThreadingWSGIServer, _Quiet)
    except OSError as error:
        where = f"{process.host}:{port}"
        raise InputError(f"cannot listen on {where} ({error.strerror}); check TUYERE_METRICS_PORT and _HOST") from error
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()
