"""The web server, on a thread beside whatever else the process does."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from http import HTTPStatus
from http.client import HTTPConnection

import uvicorn
from fastapi import FastAPI
from prometheus_client import REGISTRY
from sqlalchemy import Engine

from tuyere import settings
from tuyere.api.metrics import FreshnessCollector
from tuyere.errors import InputError, OutageError
from tuyere.runtime import write_failures
from tuyere.runtime.worker import Worker

# Tuyere has no TLS, so only this machine may connect unless the operator chooses otherwise.
HOST = "127.0.0.1"

# Called once the server answers, with the database and the server's address.
OnReady = Callable[[Engine, str], None]


@contextmanager
def reserve_port(port: int, host: str = HOST) -> Iterator[socket.socket]:
    """Bind the port before any slow work. Connections are refused until the server runs."""
    with socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            listener.bind((host, port))
        except OSError as error:
            raise InputError(
                f"cannot listen on port {port} ({error.strerror}); choose another --port or TUYERE_PORT"
            ) from error
        yield listener


@contextmanager
def run_server(listener: socket.socket, app: FastAPI, on_ready: OnReady) -> Iterator[Callable[[float], None]]:
    """Serve the app during a block. Yields a function that sleeps some seconds, and raises if the server has died."""
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=2,
        forwarded_allow_ips=settings.Process.load().trusted_proxies,
        server_header=False,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],))

    def wait(seconds: float) -> None:
        thread.join(seconds)
        if not thread.is_alive():
            raise RuntimeError("the web server stopped")

    thread.start()
    try:
        while not server.started:
            wait(0.02)
        host, port = listener.getsockname()
        on_ready(app.state.context.database, f"http://{host}:{port}")
        yield wait
    finally:
        server.should_exit = True
        thread.join()


class ApiWorker(Worker):
    """Runs the web server, and requests its /healthz each second, so that the worker's health is the server's."""

    def __init__(self, app: FastAPI, process: settings.Process, on_ready: OnReady) -> None:
        with ExitStack() as resources:
            self._listener = resources.enter_context(reserve_port(process.port, process.host))
            self._wait = resources.enter_context(run_server(self._listener, app, on_ready))
            REGISTRY.register(FreshnessCollector(app.state.context))
            self._resources = resources.pop_all()

    def run_once(self) -> bool:
        self._wait(1)
        host, port = self._listener.getsockname()
        with closing(HTTPConnection(HOST if host == "0.0.0.0" else host, port)) as connection:
            connection.request("GET", "/healthz")
            if connection.getresponse().status != HTTPStatus.OK:
                raise OutageError(write_failures.current_problem() or "the database is not answering")
        return True

    def close(self) -> None:
        self._resources.close()
