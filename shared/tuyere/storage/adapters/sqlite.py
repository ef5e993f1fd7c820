"""Opening a SQLite file the way every embedded adapter needs it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.engine import ExceptionContext

from tuyere.errors import InputError, OutageError
from tuyere.runtime import write_failures

_TEMPORARY = {sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR}
_DAMAGED = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
_FORBIDDEN = {sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY}
_LOCK_WAIT_S = 30


def open_sqlite(path: Path) -> Engine:
    """Return an engine whose commits survive a power cut, and whose transactions cover schema changes too.

    Its `begin` takes the write lock first. A transaction that has read cannot wait for that lock: it fails at once.
    """
    engine = create_engine(URL.create("sqlite", database=str(path)), connect_args={"timeout": _LOCK_WAIT_S})

    @contextmanager
    def begin_writing() -> Iterator[Connection]:
        with engine.connect().execution_options(writing=True) as connection, connection.begin():
            yield connection

    engine.begin = begin_writing  # type: ignore[method-assign]

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.isolation_level = None  # the driver would begin late, and not at all for DDL
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = FULL")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writing") else "BEGIN")

    _require_same_file(engine, path)
    _translate_errors(engine, path)
    return engine


def _require_same_file(engine: Engine, path: Path) -> None:
    """Refuse to go on once the file is replaced. Open connections would write to the deleted one, and lose data."""
    opened_inode: int | None = None

    @event.listens_for(engine, "do_connect")
    @event.listens_for(engine, "checkout")
    def check(*_: Any) -> None:
        nonlocal opened_inode
        inode = _inode(path)
        if opened_inode not in (None, inode):
            raise InputError(f"{path} was removed or replaced while in use; start Tuyere again")
        opened_inode = inode


def _translate_errors(engine: Engine, path: Path) -> None:
    @event.listens_for(engine, "handle_error")
    def translate(context: ExceptionContext) -> None:
        error = context.original_exception
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _TEMPORARY:
            write_failures.record(f"{path.name}: {error}", path.parent)
            raise OutageError(f"{path}: {error}") from error
        if code in _DAMAGED:
            raise InputError(f"{path} is damaged ({error}); restore the data folder from a backup") from error
        if code in _FORBIDDEN:
            raise InputError(f"{path} cannot be opened for writing; check the folder's permissions") from error


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None
