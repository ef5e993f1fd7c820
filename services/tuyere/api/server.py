"""Running the API beside whatever else the process does."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPConnection

import uvicorn
from fastapi import FastAPI
from prometheus_client import REGISTRY
from sqlalchemy import Engine

from tuyere import settings
from tuyere.api.app import create_app
from tuyere.api.messages import MessageReceiver
from tuyere.api.metrics import FreshnessCollector
from tuyere.bootstrap.data_folder import Stores
from tuyere.errors import InputError, OutageError
from tuyere.runtime import write_failures
from tuyere.runtime.supervisor import Turn
from tuyere.storage.series import SeriesStore
from tuyere.streams.log import Appender

# Tuyere speaks no TLS, so unless the operator says otherwise, nothing but this machine may connect.
HOST = "127.0.0.1"

# It is given the database, and the address with no path.
Welcome = Callable[[Engine, str], None]


@contextmanager
def reserve(port: int, host: str = HOST) -> Iterator[socket.socket]:
    """Claim the port before any slow work. Connections are refused until it is served."""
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
def serving(listener: socket.socket, stores: Stores, welcome: Welcome) -> Iterator[Callable[[float], None]]:
    """Serve a data folder until the block ends or the user presses Ctrl+C."""
    app = create_app(stores.database, stores.series, write_failure=write_failures.current_problem)
    with suppress(KeyboardInterrupt), _running(listener, app) as wait:
        welcome(stores.database, f"http://{HOST}:{listener.getsockname()[1]}")
        yield wait


@contextmanager
def api_loop(
    process: settings.Process,
    database: Callable[[], Engine],
    series: Callable[[], SeriesStore],
    log: Appender,
    welcome: Welcome,
) -> Iterator[Turn]:
    """A live platform's API. Each turn asks it a question, so its health is that of the real thing."""
    app = create_app(database(), series(), inbox=MessageReceiver(log), write_failure=write_failures.current_problem)
    with reserve(process.port, process.host) as listener, _running(listener, app) as wait:
        host, port = listener.getsockname()
        welcome(app.state.context.database, f"http://{host}:{port}")
        REGISTRY.register(FreshnessCollector(app.state.context))

        def turn() -> bool:
            wait(1)
            with closing(HTTPConnection(HOST if host == "0.0.0.0" else host, port)) as connection:
                connection.request("GET", "/healthz")
                if connection.getresponse().status != HTTPStatus.OK:
                    raise OutageError(write_failures.current_problem() or "the database is not answering")
            return True

        yield turn


@contextmanager
def _running(listener: socket.socket, app: FastAPI) -> Iterator[Callable[[float], None]]:
    """Gives a way to wait some seconds, which raises if the server has died."""
    proxies = settings.Process.load().trusted_proxies
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=2,
        forwarded_allow_ips=proxies,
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
        yield wait
    finally:
        server.should_exit = True
        thread.join()
