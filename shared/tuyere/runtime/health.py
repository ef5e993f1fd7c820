"""A service's /healthz, /readyz and /metrics."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server

from prometheus_client import make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from tuyere.errors import InputError


class _SilentHandler(WSGIRequestHandler):
    timeout = 30

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def health_server(host: str, port: int, find_problem: Callable[[bool], str | None]) -> Iterator[int]:
    """Serve the three paths during a block, and yield the port. `find_problem` is called with True for /readyz."""
    metrics: Callable[..., Iterable[bytes]] = make_wsgi_app()

    def app(request: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        def respond(status: str, text: str) -> list[bytes]:
            start_response(status, [("Content-Type", "text/plain")])
            return [f"{text}\n".encode()]

        path = request["PATH_INFO"]
        if path == "/metrics":
            return metrics(request, start_response)
        if path not in ("/healthz", "/readyz"):
            return respond("404 Not Found", "try /healthz, /readyz or /metrics")
        problem = find_problem(path == "/readyz")
        return respond("503 Service Unavailable", problem) if problem else respond("200 OK", "ok")

    try:
        server = make_server(host, port, app, ThreadingWSGIServer, _SilentHandler)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}:{port} ({error.strerror}); check TUYERE_METRICS_PORT and _HOST"
        ) from error
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()
