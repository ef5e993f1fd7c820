"""Helpers for migrations. MySQL cannot undo a migration that is cut short, so each step is safe to run again."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

from tuyere.runtime.console import progress_lines

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
LONG_TEXT = sa.Text().with_variant(mysql.LONGTEXT(), "mysql")
LONG_BYTES = sa.LargeBinary().with_variant(mysql.LONGBLOB(), "mysql")


def table(
    name: str, *parts: sa.schema.SchemaItem, clustered: bool = False, fresh_ids: bool = False, **indexes: list[str]
) -> None:
    """Create a table, with a collation that tells apart names which differ in case, accents or trailing spaces.

    A `clustered` table keeps its rows in the order of its key in SQLite too. With `fresh_ids`, SQLite too never
    gives a deleted row's id to another.
    """
    options: dict[str, Any] = {"mysql_charset": "utf8mb4", "mysql_collate": "utf8mb4_0900_bin"}
    options |= {"sqlite_with_rowid": not clustered, "sqlite_autoincrement": fresh_ids}
    op.create_table(name, *parts, if_not_exists=True, **options)
    add_indexes(name, **indexes)


def add_indexes(table: str, **indexes: list[str]) -> None:
    existing = [index["name"] for index in sa.inspect(op.get_bind()).get_indexes(table)]
    for index, columns in indexes.items():
        if f"ix_{table}_{index}" not in existing:
            op.create_index(f"ix_{table}_{index}", table, columns)


def column_names(table: str) -> list[str]:
    return [column["name"] for column in sa.inspect(op.get_bind()).get_columns(table)]


def add_columns(table: str, *columns: sa.Column[Any]) -> None:
    existing = column_names(table)
    for column in columns:
        if column.name not in existing:
            op.add_column(table, column)


def drop_columns(table: str, *names: str) -> None:
    existing = column_names(table)
    for name in names:
        if name in existing:
            op.drop_column(table, name)


def drop_large_table(name: str) -> None:
    """Some builds of SQLite overwrite what is deleted, which would first copy all the table's pages into the WAL."""
    connection = op.get_bind()
    if connection.dialect.name != "sqlite":
        op.drop_table(name, if_exists=True)
        return
    setting = connection.exec_driver_sql("PRAGMA secure_delete").scalar()
    op.execute("PRAGMA secure_delete = OFF")
    op.drop_table(name, if_exists=True)
    op.execute(f"PRAGMA secure_delete = {setting}")


def empty_large_table(name: str) -> None:
    """MySQL would delete row by row, and keep them all for a rollback."""
    op.execute(f"TRUNCATE TABLE {name}" if op.get_bind().dialect.name == "mysql" else f"DELETE FROM {name}")


def commit_on_mysql() -> None:
    """Keep what a long copy has done so far. SQLite does the whole upgrade in one transaction."""
    if op.get_bind().dialect.name == "mysql":
        op.execute("COMMIT")


def progress(title: str) -> AbstractContextManager[Callable[[float], None]]:
    return progress_lines(f"Upgrading the database. {title}")
