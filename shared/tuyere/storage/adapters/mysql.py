"""Reaching the plant's MySQL."""

import ssl
from typing import Any

from pymysql.constants import CR, ER
from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.engine import ExceptionContext

from tuyere import settings
from tuyere.errors import InputError, OutageError
from tuyere.runtime import write_failures
from tuyere.storage.database import migrate

_NOT_LET_IN = {ER.ACCESS_DENIED_ERROR, ER.DBACCESS_DENIED_ERROR, ER.TABLEACCESS_DENIED_ERROR, ER.HOST_NOT_PRIVILEGED}
_NO_ROOM = {ER.DISK_FULL, ER.RECORD_FILE_FULL, ER.GET_ERRNO, ER.ERROR_DURING_COMMIT}
_PASSING = {
    *(CR.CR_CONN_HOST_ERROR, CR.CR_SERVER_GONE_ERROR, CR.CR_SERVER_LOST, ER.SERVER_SHUTDOWN, ER.QUERY_INTERRUPTED),
    *(ER.CON_COUNT_ERROR, ER.TOO_MANY_USER_CONNECTIONS, ER.LOCK_WAIT_TIMEOUT, ER.LOCK_DEADLOCK),
    *_NO_ROOM,
    ER.OUT_OF_RESOURCES,
    ER.OPTION_PREVENTS_STATEMENT,  # read-only, as in a failover
}
# A machine that dies in a transaction says no goodbye, and its locks last until the server hangs up.
_IDLE_S = 120
_CONNECTIONS = 15


def open_mysql(server: settings.MySql, *, with_database: bool = True, timeout_s: int = 60) -> Engine:
    """An engine that replaces connections which have timed out, and raises OutageError while the server is away."""
    database = server.database if with_database else None
    url = URL.create("mysql+pymysql", server.user, None, server.host, server.port, database)
    options: dict[str, Any] = {"connect_timeout": 5, "read_timeout": timeout_s, "write_timeout": timeout_s}
    options |= {"charset": "utf8mb4", "password": server.secret.encode()}  # the driver would take text as Latin-1
    options["init_command"] = f"SET wait_timeout = {_IDLE_S}, innodb_lock_wait_timeout = 30"
    options |= {"ssl": server.tls_context()} if server.tls else {}
    # A connection beyond the pool's size would be closed after each use, and opening one costs more than a request.
    pool: dict[str, Any] = {"pool_size": _CONNECTIONS, "max_overflow": 0, "pool_pre_ping": True}
    engine = create_engine(url, connect_args=options, hide_parameters=True, **pool)
    where = f"MySQL at {server.host}:{server.port}"

    @event.listens_for(engine, "handle_error")
    def translate(context: ExceptionContext) -> None:
        error = context.original_exception
        if context.is_pre_ping or not error.args:
            return
        code, said = error.args[0], error.args[-1]
        untrusted = isinstance(error.__context__, ssl.SSLCertVerificationError) or code == CR.CR_SSL_CONNECTION_ERROR
        if code in _NOT_LET_IN or untrusted:
            raise InputError(f"{where} cannot be entered: {said}; check the TUYERE_MYSQL_* settings") from error
        if code == ER.BAD_DB_ERROR:
            raise InputError(f"{where}: {said}; run `tuyere init`") from error
        if code in _NO_ROOM:
            write_failures.record(f"MySQL: {said}")
        if code in _PASSING or context.is_disconnect:
            raise OutageError(f"{where}: {said}") from error

    return engine


def set_up_database(server: settings.MySql) -> None:
    """Create and migrate it, one process at a time. Doing it again changes nothing."""
    outside, database = open_mysql(server, with_database=False), open_mysql(server)
    try:
        with outside.connect() as connection:
            connection.exec_driver_sql("SET wait_timeout = 86400")  # the lock lasts as long as this connection
            if not connection.exec_driver_sql("SELECT GET_LOCK(%s, 30)", (server.database,)).scalar():
                raise OutageError(f"another `tuyere init` is working on the database {server.database}")
            connection.exec_driver_sql(f"CREATE DATABASE IF NOT EXISTS `{server.database}`")
            migrate(database)
    finally:
        outside.dispose()
        database.dispose()
