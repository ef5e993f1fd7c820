"""Bringing a database up to date, and the one statement that differs between SQL dialects."""

import sqlite3
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import closing
from functools import cache, lru_cache
from importlib import resources
from itertools import chain
from operator import itemgetter
from typing import Any

from sqlalchemy import (
    Column,
    ColumnDefault,
    Connection,
    Dialect,
    Engine,
    Enum,
    Insert,
    MetaData,
    String,
    Table,
    inspect,
)
from sqlalchemy.dialects import mysql, sqlite
from sqlalchemy.sql.compiler import SQLCompiler

from tuyere.errors import InputError
from tuyere.runtime.console import print_note
from tuyere.storage.schema.columns import Instant, metadata

_VERSION = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))
_FEW_PAGES = 256
_ROWS_A_STATEMENT = 100


def migrate(database: Engine) -> None:
    """Apply the migrations a database lacks. Raises InputError if a newer Tuyere has written to it."""
    with database.connect() as connection:
        is_current = _is_current(connection)
    if not is_current:
        with database.begin() as connection:
            # MySQL cannot roll back, so only the migrations can go on from where it was cut short.
            if connection.dialect.name == "sqlite" and not inspect(connection).get_table_names():
                _create_tables(connection)
            else:
                _upgrade(connection)
    release_free_space(database)


def release_free_space(database: Engine) -> None:
    """Shrink a SQLite file that an upgrade has left largely empty. If that is cut short, the next call does it."""
    if database.dialect.name != "sqlite":
        return
    # VACUUM cannot run in a transaction, which SQLAlchemy would begin.
    with closing(database.raw_connection()) as connection:
        cursor = connection.cursor()
        cursor.execute("SELECT freelist_count, page_count FROM pragma_freelist_count, pragma_page_count")
        [(free, pages)] = cursor.fetchall()
        if free > max(pages // 4, _FEW_PAGES):
            print_note(f"Shrinking {database.url.database}")
            try:
                cursor.execute("VACUUM")
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            except sqlite3.OperationalError as error:
                print_note(f"warning: it keeps its size for now, and will reuse the space: {error}")


def is_set_up(database: Engine) -> bool:
    """Whether any version of Tuyere has made its tables there."""
    with database.connect() as connection:
        return _revision(connection) is not None


def needs_upgrade(database: Engine) -> bool:
    """Whether an older Tuyere has made its tables."""
    with database.connect() as connection:
        return _revision(connection) is not None and not _is_current(connection)


def require_current(database: Engine) -> None:
    """Raise InputError unless the database is up to date. Services may be many, so they leave migrating to `init`."""
    with database.connect() as connection:
        if not _is_current(connection):
            raise InputError(f"the database {database.url.database} is not set up for this version; run `tuyere init`")


def _create_tables(connection: Connection) -> None:
    """Make the tables as they are now, which is much quicker than going through every migration."""
    metadata.create_all(connection, checkfirst=False)
    _VERSION.create(connection)
    connection.execute(_VERSION.insert().values(version_num=_known_revisions()[-1]))


def _upgrade(connection: Connection) -> None:
    from alembic import command  # slow to load, and seldom needed
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "tuyere.migrations:")
    command.upgrade(config, "head")


def _known_revisions() -> list[str]:
    """Return the revisions, oldest first. A migration's file name starts with its revision."""
    names = [file.name for file in (resources.files("tuyere.migrations") / "versions").iterdir()]
    return sorted(name.partition("_")[0] for name in names if name[0].isdigit())


def _revision(connection: Connection) -> str | None:
    return connection.scalar(_VERSION.select()) if inspect(connection).has_table(_VERSION.name) else None


def _is_current(connection: Connection) -> bool:
    known = _known_revisions()
    revision = _revision(connection)
    if revision not in {None, *known}:
        raise InputError(f"{connection.engine.url.database} was written by a newer Tuyere; upgrade to open it")
    return revision == known[-1]


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]], keep: Container[str] = ()) -> None:
    """Insert rows. If a primary key exists already, update that row's columns, except those in `keep`."""
    if rows:
        upsert_columns(connection, table, {name: list(map(itemgetter(name), rows)) for name in rows[0]}, keep)


def upsert_columns(
    connection: Connection, table: Table, columns: Mapping[str, Sequence[Any]], keep: Container[str] = ()
) -> None:
    """Do what `upsert` does, with at least one row's values by column name."""
    replaced = tuple(name for name in columns if not table.c[name].primary_key and name not in keep)
    statement = _compile_upsert(connection.dialect, table, tuple(columns), replaced)
    # SQLAlchemy would convert row by row, which takes longer than the database does.
    order = statement.positiontup or list(statement.params)
    values = zip(*(_column_values(connection.dialect, table.c[name], columns) for name in order), strict=True)
    if connection.dialect.name == "sqlite":
        _insert_in_groups(connection, statement.string, list(values))
    elif statement.positional:
        connection.exec_driver_sql(statement.string, list(values))
    else:
        connection.exec_driver_sql(statement.string, [dict(zip(order, row, strict=True)) for row in values])


def _insert_in_groups(connection: Connection, statement: str, rows: list[tuple[Any, ...]]) -> None:
    """SQLite is a third quicker with many rows in each statement. MySQL's driver joins them by itself."""
    grouped = len(rows) - len(rows) % _ROWS_A_STATEMENT
    if grouped:
        marks = f"({', '.join('?' * len(rows[0]))})"
        groups = (rows[start : start + _ROWS_A_STATEMENT] for start in range(0, grouped, _ROWS_A_STATEMENT))
        longer = statement.replace(marks, ", ".join([marks] * _ROWS_A_STATEMENT))
        connection.exec_driver_sql(longer, [tuple(chain.from_iterable(group)) for group in groups])
    if rest := rows[grouped:]:
        connection.exec_driver_sql(statement, rest)


@lru_cache(256)
def _compile_upsert(dialect: Dialect, table: Table, names: tuple[str, ...], replaced: tuple[str, ...]) -> SQLCompiler:
    replaced = replaced or tuple(table.primary_key.columns.keys())  # the statement must set something
    statement: Insert
    if dialect.name == "mysql":
        statement = mysql.insert(table)
        statement = statement.on_duplicate_key_update({name: statement.inserted[name] for name in replaced})
    else:
        statement = sqlite.insert(table)
        changes = {name: statement.excluded[name] for name in replaced}
        statement = statement.on_conflict_do_update(table.primary_key, set_=changes)
    return statement.compile(dialect=dialect, column_keys=list(names), for_executemany=True)


def _column_values(dialect: Dialect, column: Column[Any], columns: Mapping[str, Sequence[Any]]) -> Iterable[Any]:
    """Return a column's values, or else its default for each row, as the driver takes them."""
    if column.name in columns or not isinstance(default := column.default, ColumnDefault):
        values = columns[column.name]
    else:
        values = [default.arg(None) if default.is_callable else default.arg] * len(next(iter(columns.values())))
    if not (convert := column.type.dialect_impl(dialect).bind_processor(dialect)):
        return values
    return map(cache(convert) if isinstance(column.type, Instant | Enum) else convert, values)  # these mostly repeat
