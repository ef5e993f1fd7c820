"""Revision 0012 carries over what was out of date, wherever it is cut short."""

from contextlib import suppress
from datetime import datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import event

from support import DAY, HOUR, MINUTE, START, go_back_to, rows_of
from tuyere.durations import to_microseconds
from tuyere.storage.database import migrate
from tuyere.storage.schema.columns import metadata
from tuyere.storage.schema.history import archive_hours, stale_hours

CHANGES = "CREATE", "INSERT", "DROP", "ALTER", "TRUNCATE"
WRITTEN = START + 9 * DAY
NOTHING_ROLLED_UP = START + HOUR
PARTLY_ROLLED_UP = START + DAY
ROLLED_UP = START + 2 * DAY


@pytest.fixture
def old_database(database):
    go_back_to(database, "0011")
    with database.begin() as connection:

        def insert(table, *values):
            values = [to_microseconds(value) if isinstance(value, datetime) else value for value in values]
            connection.exec_driver_sql(f"INSERT INTO {table} VALUES ({', '.join(map(str, values))})")

        hours = "archive_hours (furnace, time, written_at, pending, expired, rolled_until)"
        insert(hours, "'a'", NOTHING_ROLLED_UP, WRITTEN, 1, 0, "NULL")
        insert(hours, "'a'", PARTLY_ROLLED_UP, WRITTEN, 1, 0, PARTLY_ROLLED_UP - 5 * MINUTE)
        insert(hours, "'a'", ROLLED_UP, WRITTEN, 0, 0, ROLLED_UP)
        for topic, day in ("readings", PARTLY_ROLLED_UP), ("readings", ROLLED_UP), ("records", PARTLY_ROLLED_UP):
            insert("undigested_days", "'a'", f"'{topic}'", day, WRITTEN)
    return database


def test_pending_hours_and_undigested_days_become_stale_hours_after_any_number_of_crashes(old_database):
    done = set()

    def crash_after_each_new_change(_connection, _cursor, statement, *_):
        if statement.split()[0] in CHANGES and statement not in done:
            done.add(statement)
            raise RuntimeError("crashed")

    event.listen(old_database, "after_cursor_execute", crash_after_each_new_change)
    for _ in range(200):
        with suppress(RuntimeError):
            migrate(old_database)
            break

    assert len(done) > 9
    assert {(row["topic"], row["time"]): row["raw_from"] for row in rows_of(old_database, stale_hours)} == {
        ("readings", NOTHING_ROLLED_UP): NOTHING_ROLLED_UP - HOUR,
        ("readings", PARTLY_ROLLED_UP): PARTLY_ROLLED_UP - 5 * MINUTE,
        ("readings", ROLLED_UP): None,
        ("records", PARTLY_ROLLED_UP): None,
    }
    assert len(rows_of(old_database, archive_hours)) == 3
    with old_database.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
