"""The table `rollups` as earlier versions had it, with a row for each tag and hour."""

from importlib import import_module

from alembic.operations import Operations
from alembic.runtime.migration import MigrationContext
from sqlalchemy import Column, LargeBinary, MetaData, Table

from tuyere.storage.schema.columns import Instant, key_column

migration = import_module("tuyere.migrations.versions.0014_compressed_rollups")


def add_hourly_rollups(database, rows):
    keys = key_column("furnace"), key_column("tag", 128), Column("time", Instant, primary_key=True)
    blobs = [Column(name, LargeBinary) for name in ("minutes", "flaws") if name in rows[0]]
    table = Table("rollups", MetaData(), *keys, *blobs)
    with database.begin() as connection:
        table.create(connection)
        connection.execute(table.insert(), rows)


def compress_rollups(database):
    with database.begin() as connection, Operations.context(MigrationContext.configure(connection)):
        migration.upgrade()
