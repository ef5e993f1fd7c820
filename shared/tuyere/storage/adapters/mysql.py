"""Connecting to the plant's MySQL."""

import ssl
from typing import Any

from pymysql.constants import CR, ER
from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.engine import ExceptionContext

from tuyere import settings
from tuyere.errors import InputError, OutageError
from tuyere.runtime import write_failures
from tuyere.storage.database import migrate

_ACCESS_DENIED = {ER.ACCESS_DENIED_ERROR, ER.DBACCESS_DENIED_ERROR, ER.TABLEACCESS_DENIED_ERROR, ER.HOST_NOT_PRIVILEGED}
_DISK_FULL = {ER.DISK_FULL, ER.RECORD_FILE_FULL, ER.GET_ERRNO, ER.ERROR_DURING_COMMIT}
_TEMPORARY = {
    *(CR.CR_CONN_HOST_ERROR, CR.CR_SERVER_GONE_ERROR, CR.CR_SERVER_LOST, ER.SERVER_SHUTDOWN, ER.QUERY_INTERRUPTED),
    *(ER.CON_COUNT_ERROR, ER.TOO_MANY_USER_CONNECTIONS, ER.LOCK_WAIT_TIMEOUT, ER.LOCK_DEADLOCK),
    *_DISK_FULL,
    ER.OUT_OF_RESOURCES,
    ER.OPTION_PREVENTS_STATEMENT,  # read-only, as in a failover
}
# If a client's machine dies in a transaction, its locks last until the server closes the idle connection.
_IDLE_S = 120
_CONNECTIONS = 15
# By default, GROUP_CONCAT cuts its text short at 1 kB.
_SESSION_VARIABLES = f"wait_timeout = {_IDLE_S}, innodb_lock_wait_timeout = 30, group_concat_max_len = {2**30}"


def open_mysql(server: settings.MySql, *, with_database: bool = True, timeout_s: int = 60) -> Engine:
    """Return an engine that replaces timed-out connections, and raises OutageError while the server is down."""
    database = server.database if with_database else None
    url = URL.create("mysql+pymysql", server.user, None, server.host, server.port, database)
    options: dict[str, Any] = {"connect_timeout": 5, "read_timeout": timeout_s, "write_timeout": timeout_s}
    options |= {"charset": "utf8mb4", "password": server.secret.encode()}  # the driver would take text as Latin-1
    options["init_command"] = f"SET {_SESSION_VARIABLES}"
    options |= {"ssl": server.tls_context()} if server.tls else {}
    # A connection beyond the pool's size would be closed after each use, and opening one costs more than a request.
    pool: dict[str, Any] = {"pool_size": _CONNECTIONS, "max_overflow": 0, "pool_pre_ping": True}
    # A reader's statements must all see the same rows, and some hosted servers have a weaker default.
    engine = create_engine(url, connect_args=options, hide_parameters=True, isolation_level="REPEATABLE READ", **pool)
    where = f"MySQL at {server.host}:{server.port}"

    @event.listens_for(engine, "handle_error")
    def translate(context: ExceptionContext) -> None:
        error = context.original_exception
        if context.is_pre_ping or not error.args:
            return
        code = error.args[0]
        message = error.args[-1]
        untrusted = isinstance(error.__context__, ssl.SSLCertVerificationError) or code == CR.CR_SSL_CONNECTION_ERROR
        if code in _ACCESS_DENIED or untrusted:
            raise InputError(f"{where} cannot be entered: {message}; check the TUYERE_MYSQL_* settings") from error
        if code == ER.BAD_DB_ERROR:
            raise InputError(f"{where}: {message}; run `tuyere init`") from error
        if code in _DISK_FULL:
            write_failures.record(f"MySQL: {message}")
        if code in _TEMPORARY or context.is_disconnect:
            raise OutageError(f"{where}: {message}") from error

    return engine


def set_up_database(server: settings.MySql) -> None:
    """Create and migrate the database, one process at a time. Doing it again changes nothing."""
    without_database = open_mysql(server, with_database=False)
    database = open_mysql(server)
    try:
        with without_database.connect() as connection:
            connection.exec_driver_sql("SET wait_timeout = 86400")  # the lock lasts as long as this connection
            if not connection.exec_driver_sql("SELECT GET_LOCK(%s, 30)", (server.database,)).scalar():
                raise OutageError(f"another `tuyere init` is working on the database {server.database}")
            connection.exec_driver_sql(f"CREATE DATABASE IF NOT EXISTS `{server.database}`")
            migrate(database)
    finally:
        without_database.dispose()
        database.dispose()
