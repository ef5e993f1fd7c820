"""A client for InfluxDB's /write and /query, which versions 1, 2 and 3 all have."""

import ssl
from base64 import b64encode
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

import urllib3
from pydantic_core import from_json

from tuyere import settings
from tuyere.errors import InputError, OutageError

_NO_ADMIN = "create admin user first"
_TIMEOUT = urllib3.Timeout(connect=5, read=60)


class InfluxServer:
    """Every method raises OutageError if the server is away or overloaded, and InputError if a setting is wrong."""

    def __init__(self, server: settings.Influx) -> None:
        self._settings = server
        self._address = str(server.url).rstrip("/")
        self._where = f"InfluxDB at {server.url.host}:{server.url.port}"
        headers = {}
        if server.token_secret:
            headers["Authorization"] = f"Token {server.token_secret}"
        elif server.user:
            headers["Authorization"] = "Basic " + b64encode(f"{server.user}:{server.secret}".encode()).decode()
        tls = server.tls_context() if server.encrypted else None
        self._pool = urllib3.PoolManager(headers=headers, maxsize=10, retries=False, timeout=_TIMEOUT, ssl_context=tls)

    def write(self, lines: bytes) -> None:
        """Write points in line protocol, with times in microseconds. Blocks until they are durable."""
        self._post("write", lines, "text/plain; charset=utf-8", precision="u")

    def query(self, statement: str) -> list[dict[str, Any]]:
        """Run one InfluxQL statement and return its series, with times in microseconds. A long one comes in parts."""
        form = urlencode({"q": statement}).encode()
        # An answer in chunks is not cut short by the server's max-row-limit.
        response = self._post("query", form, "application/x-www-form-urlencoded", epoch="u", chunked="true")
        results = [result for chunk in response.data.splitlines() for result in from_json(chunk)["results"]]
        if errors := [result["error"] for result in results if "error" in result]:
            raise self._to_error(HTTPStatus.OK, errors[0])
        return [series for result in results for series in result.get("series", [])]

    def set_up(self) -> None:
        """Create the database, and a new server's first user. Doing it again changes nothing."""
        server = self._settings
        try:
            databases = self.query("SHOW DATABASES")
        except InputError as error:
            if _NO_ADMIN not in str(error) or not server.user:
                raise
            user = _quoted(server.user, '"')
            password = _quoted(server.secret, "'")
            self.query(f"CREATE USER {user} WITH PASSWORD {password} WITH ALL PRIVILEGES")
            databases = []
        if not any([server.database] in series.get("values", []) for series in databases):
            # It gets no retention policy, which would refuse history, and drop what has not been rolled up.
            self.query(f'CREATE DATABASE "{server.database}" WITH DURATION INF SHARD DURATION 1d NAME "raw"')

    def _post(self, path: str, body: bytes, content_type: str, **parameters: str) -> urllib3.BaseHTTPResponse:
        address = f"{self._address}/{path}?{urlencode({'db': self._settings.database, **parameters})}"
        try:
            response = self._pool.request(
                "POST", address, body=body, headers={**self._pool.headers, "Content-Type": content_type}
            )
        except urllib3.exceptions.HTTPError as error:
            if isinstance(error.args[0], ssl.SSLCertVerificationError):
                raise InputError(f"{self._where} cannot be trusted: {error}; check TUYERE_INFLUX_CA_FILE") from error
            raise OutageError(f"{self._where}: {error}") from error
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise self._to_error(response.status, response.data[:300].decode(errors="replace").strip())
        return response

    def _to_error(self, status: int, message: str) -> InputError | OutageError:
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return InputError(f"{self._where} cannot be entered: {message}; check the TUYERE_INFLUX_* settings")
        if "database not found" in message:
            return InputError(f"{self._where} has no database {self._settings.database}; run `tuyere init`")
        if status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
            return InputError(f"{self._where} answers {status} {message[:60]!r}; check TUYERE_INFLUX_URL")
        if "beyond retention policy" in message:
            return InputError(f"{self._where} drops old readings; make its retention infinite, and set TUYERE_RAW_DAYS")
        return OutageError(f"{self._where}: {message}")


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, f"\\{mark}").replace("\n", "\\n") + mark
