"""Bringing a database up to date, and the one statement that differs between SQL dialects."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, Table
from sqlalchemy.dialects import mysql, sqlite

from tuyere.errors import InputError


def migrate(database: Engine) -> None:
    """Apply the migrations a database lacks. Raises InputError if a newer Tuyere has written to it."""
    with database.connect() as connection:
        if _is_current(connection):
            return
    with database.begin() as connection:
        command.upgrade(_config(connection), "head")


def is_set_up(database: Engine) -> bool:
    """Whether any version of Tuyere has made its tables there."""
    with database.connect() as connection:
        return MigrationContext.configure(connection).get_current_revision() is not None


def require_current(database: Engine) -> None:
    """Raise InputError unless the database is up to date. Services may be many, so they leave migrating to `init`."""
    with database.connect() as connection:
        if not _is_current(connection):
            raise InputError(f"the database {database.url.database} is not set up for this version; run `tuyere init`")


def _config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "tuyere.migrations:")
    return config


def _is_current(connection: Connection) -> bool:
    newest_first = [script.revision for script in ScriptDirectory.from_config(_config(connection)).walk_revisions()]
    revision = MigrationContext.configure(connection).get_current_revision()
    if revision not in {None, *newest_first}:
        raise InputError(f"{connection.engine.url.database} was written by a newer Tuyere; upgrade to open it")
    return revision == newest_first[0]


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]], keep: Container[str] = ()) -> None:
    """Insert rows. If a primary key exists already, update that row's columns, except those in `keep`."""
    if not rows:
        return
    replaced = [name for name in rows[0] if not table.c[name].primary_key and name not in keep]
    replaced = replaced or table.primary_key.columns.keys()  # the statement must set something
    if connection.dialect.name == "mysql":
        mysql_insert = mysql.insert(table)
        changes = {name: mysql_insert.inserted[name] for name in replaced}
        connection.execute(mysql_insert.on_duplicate_key_update(changes), rows)
    else:
        sqlite_insert = sqlite.insert(table)
        changes = {name: sqlite_insert.excluded[name] for name in replaced}
        connection.execute(sqlite_insert.on_conflict_do_update(table.primary_key, set_=changes), rows)
