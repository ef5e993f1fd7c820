import sqlite3
from datetime import timedelta
from threading import Thread

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import event, inspect

from support import (
    HOUR,
    START,
    batched,
    go_back_to,
    register_furnace,
    rewind,
    rows_of,
    store_old_verdicts,
    stored_verdicts,
)
from tuyere import settings
from tuyere.bootstrap.data_folder import open_folder, write_to_folder
from tuyere.bootstrap.pipeline import Pipeline
from tuyere.bootstrap.servers import open_database
from tuyere.errors import InputError
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.results import Alarm, Diagnosis, SensorNotice, Verdict
from tuyere.messages.schemas import Record
from tuyere.plant.conditions import Condition
from tuyere.plant.states import State
from tuyere.storage import furnaces
from tuyere.storage.adapters.mysql import set_up_database
from tuyere.storage.adapters.sqlite import open_sqlite
from tuyere.storage.alarms import alarms
from tuyere.storage.database import migrate
from tuyere.storage.models import promotion, registry, versions
from tuyere.storage.paging import Paging
from tuyere.storage.results import store
from tuyere.storage.schema import furnaces as furnace_tables
from tuyere.storage.schema import history as history_tables
from tuyere.storage.schema.columns import metadata
from tuyere.storage.schema.models import activations, models
from tuyere.storage.schema.results import sensor_notices
from tuyere.storage.spans import Span


def test_the_migrations_build_the_schema_that_the_code_uses(database):
    with database.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def empty_but_for_its_version(path):
    """Return a database that has to go through every migration."""
    database = open_sqlite(path)
    with database.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    return database


def describe_tables(database):
    described = {}
    with database.connect() as connection:
        rows = connection.exec_driver_sql
        for kind, name, sql in rows("SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL").all():
            described[name] = {word for word in ("WITHOUT ROWID", "AUTOINCREMENT", "UNIQUE", "CHECK") if word in sql}
            # A default is left out, as it only fills the rows that a table had when the column was added.
            described[name] |= set(rows(f"SELECT name, type, `notnull`, pk FROM pragma_table_info('{name}')"))
            described[name] |= {key[2:] for key in rows(f"PRAGMA foreign_key_list('{name}')")}
            described[name] |= {(place, column) for place, _, column in rows(f"PRAGMA index_info('{name}')")}
            described[name] |= set(rows(f"SELECT * FROM '{name}'")) if kind == "table" else set()
    return described


def test_a_new_data_folder_is_what_the_migrations_would_make(tmp_path):
    created = open_sqlite(tmp_path / "created.db")
    migrated = empty_but_for_its_version(tmp_path / "migrated.db")
    migrate(created)
    migrate(migrated)
    assert describe_tables(created) == describe_tables(migrated)


def test_a_change_that_reads_first_is_not_refused_because_a_service_wrote_meanwhile(database):
    service = Thread(target=register_furnace, args=(database, "other"))
    with database.begin() as connection:
        assert furnaces.registered(connection) == {}
        service.start()
        service.join(0.3)
        furnaces.register(connection, furnaces.FurnaceEntry("own", "own", "UTC", furnaces.DataOrigin.PLANT))
    service.join()
    assert [row["id"] for row in rows_of(database, furnace_tables.furnaces)] == ["other", "own"]


@pytest.mark.parametrize("open_database", [open_sqlite, empty_but_for_its_version])
def test_a_migration_cut_short_leaves_nothing_behind(tmp_path, open_database):
    database = open_database(tmp_path / "tuyere.db")
    before = inspect(database).get_table_names()

    def die(_connection, _cursor, statement, *_):
        if "CREATE TABLE verdict_blocks" in statement.replace("IF NOT EXISTS ", ""):
            raise KeyboardInterrupt

    event.listen(database, "after_cursor_execute", die)
    with pytest.raises(KeyboardInterrupt):
        migrate(database)
    assert inspect(database).get_table_names() == before
    event.remove(database, "after_cursor_execute", die)
    migrate(database)
    assert "verdict_blocks" in inspect(database).get_table_names()


def test_a_migration_that_mysql_has_half_done_is_finished(mysql, set_env):
    set_env(mysql.env)
    set_up_database(settings.MySql.load())
    database = open_database()
    with database.begin() as connection:
        metadata.drop_all(connection)
        connection.exec_driver_sql("DELETE FROM alembic_version")
    done = set()

    @event.listens_for(database, "after_cursor_execute")
    def crash_after_each_new_change(_connection, _cursor, statement, *_):
        if statement.split()[0] in ("CREATE", "DROP", "ALTER") and statement not in done and len(done) < 20:
            done.add(statement)
            raise RuntimeError("crashed")

    for _ in range(20):
        with pytest.raises(RuntimeError, match="crashed"):
            migrate(database)
    with pytest.raises(InputError, match="run `tuyere init`"):
        open_database()
    set_up_database(settings.MySql.load())
    rewind(database, "0001")  # every later revision can be run again too
    set_up_database(settings.MySql.load())
    with open_database().connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_numbers_times_and_names_come_back_exactly(database):
    values = {"z": 1234.56789, "炉顶😀": 0.1 + 0.2, "a": 5e-324, "m": 9088544342.688999}
    time = START + timedelta(microseconds=1)
    records = [Record(type="lab", furnace="a", time=time, id=key, values=values) for key in ("E", "e", "e ", "é")]
    with database.begin() as connection:
        store(connection, batched([*records, Verdict("a", time, "m", State.NORMAL, alarm=False, statistic=0.1 + 0.2)]))
    assert [
        (row["id"], row["time"], [*row["values"].items()]) for row in rows_of(database, history_tables.records)
    ] == [(record.id, time, [*values.items()]) for record in records]
    assert stored_verdicts(database)[0]["statistic"] == 0.1 + 0.2


def test_a_block_of_records_is_stored_in_order_and_a_backfill_keeps_when_each_became_known(database):
    def analysis(furnace, hour, values, delay=0, **others):
        time = START + hour * HOUR
        return Record(type="lab", furnace=furnace, time=time, available_at=time + delay * HOUR, values=values, **others)

    first = [analysis("a", 0, {"si": 1}), analysis("a", 1, {"si": 2}, delay=3), analysis("a", 2, {"si": 3})]
    later = [analysis("a", 0, {}, delay=5), analysis("a", 1, {"si": 4}, backfill=True), analysis("a", 3, {"si": 5})]
    with database.begin() as connection:
        store(connection, [RecordBlock.of(first), analysis("b", 0, {"si": 6}), RecordBlock.of(later)])
    stored = [
        (row["furnace"], (row["time"] - START) / HOUR, (row["available_at"] - START) / HOUR, row["values"])
        for row in rows_of(database, history_tables.records)
    ]
    assert sorted(stored) == [
        ("a", 0, 5, {}),
        ("a", 1, 4, {"si": 4}),
        ("a", 2, 2, {"si": 3}),
        ("a", 3, 3, {"si": 5}),
        ("b", 0, 0, {"si": 6}),
    ]


def test_a_locked_data_folder_pauses_the_work_until_it_is_free(folder_stores, monkeypatch):
    database = folder_stores.database
    register_furnace(database, "a")
    event.listen(database, "checkout", lambda connection, *_: connection.execute("PRAGMA busy_timeout = 0"))
    other = sqlite3.connect(database.url.database, isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    pauses = []
    monkeypatch.setattr("time.sleep", lambda seconds: pauses.append(seconds) or (len(pauses) == 3 and other.close()))
    Pipeline(folder_stores).feed([Record(type="lab", furnace="a", time=START)])
    assert (len(pauses), len(rows_of(database, history_tables.records))) == (3, 1)


def test_a_database_from_a_newer_release_is_refused(database):
    with database.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="written by a newer Tuyere"):
        migrate(database)


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / "tuyere.db").write_text("not a database, but long enough to be taken for one")
    with pytest.raises(InputError, match=r"tuyere\.db is damaged"), open_folder(tmp_path):
        pass


def test_a_folder_has_one_writer_and_any_readers(tmp_path):
    with write_to_folder(tmp_path), open_folder(tmp_path):  # noqa: SIM117
        with pytest.raises(InputError, match="another tuyere is writing"), write_to_folder(tmp_path):
            pass


def test_a_folder_is_not_upgraded_while_an_older_version_writes_to_it(tmp_path):
    with write_to_folder(tmp_path) as stores:
        go_back_to(stores.database, "0006")
        with pytest.raises(InputError, match="an older tuyere is writing"), open_folder(tmp_path):
            pass
        assert inspect(stores.database).has_table("rollups")
    with open_folder(tmp_path) as stores:
        assert not inspect(stores.database).has_table("rollups")


def test_each_furnace_has_its_latest_model_of_each_kind(database, gru_file, pca_file, status_file):
    with database.begin() as connection:
        for furnace, model in ("a", gru_file), ("b", gru_file), ("a", status_file), ("a", pca_file), ("a", pca_file):
            promotion.install(connection, furnace, model, START + HOUR)
        active = registry.active_ids(connection, "monitor")
        monitors = {furnace: registry.load(connection, model) for furnace, model in active.items()}
        assert registry.active(connection, "a") == {"monitor": pca_file.manifest, "status": status_file.manifest}
    assert {key: model.to_bytes() for key, model in monitors.items()} == {
        "a": pca_file.to_bytes(),
        "b": gru_file.to_bytes(),
    }
    assert [len(rows_of(database, table)) for table in (models, activations)] == [3, 4]


def test_alarms_from_before_alarm_handling_stay_listed_and_ask_for_no_attention(database):
    named = Alarm("bf1", START, "m", 9, {}, START + HOUR, State.NORMAL, Diagnosis(Condition.SLIP, []))
    with database.begin() as connection:
        store(connection, [named, Alarm("bf1", START + 2 * HOUR, "m", 9, {})])
        connection.exec_driver_sql("DROP TABLE alarm_handling")
    rewind(database, "0002")
    migrate(database)
    with database.connect() as connection:
        found, _ = alarms.list_alarms(connection, None, Span(START - HOUR, START + 3 * HOUR), Paging(9))
        assert [(alarm.condition, alarm.ended) for alarm in found] == [("unrecognised", False), ("slip", True)]
        assert alarms.needing_attention(connection, 9) == []


def test_models_and_notices_from_before_versions_were_kept_are_carried_over(database, pca_file, status_file, gru_file):
    register_furnace(database, "a", pca_file, status_file, gru_file, pca_file)
    model = gru_file.manifest.id
    rewind(database, "0005")
    store_old_verdicts(database, [Verdict("a", START, model, State.NORMAL, alarm=False)])
    with database.begin() as connection:
        store(connection, [SensorNotice("a", "top_co", START, "frozen")])
        for undo in (
            "DROP TABLE model_versions",
            "ALTER TABLE sensor_notices DROP COLUMN model_id",
            "ALTER TABLE activations DROP COLUMN is_rollback",
            "ALTER TABLE furnaces DROP COLUMN settings",
        ):
            connection.exec_driver_sql(undo)
    migrate(database)
    with database.connect() as connection:
        found = {
            each.model_id: (each.number, each.standing)
            for each in versions.list_versions(connection, "a", None, Paging(9))[0]
        }
        assert found == {
            pca_file.manifest.id: (1, "active"),
            status_file.manifest.id: (1, "active"),
            model: (2, "retired"),
        }
        assert promotion.rollback_target(connection, "a", "monitor") == model
        assert furnaces.registered(connection)["a"].furnace.refit_days == 182
    assert [row["model_id"] for row in rows_of(database, sensor_notices)] == [model]


@pytest.mark.parametrize("count", [99, 100, 250])
def test_of_many_rows_with_one_key_the_last_is_stored(stores, count):
    sent = [Record(type="lab", furnace="a", time=START + n % 70 * HOUR, values={"si": n}) for n in range(count)]
    with stores.database.begin() as connection:
        store(connection, sent)
    stored = {row["time"]: row["values"] for row in rows_of(stores.database, history_tables.records)}
    assert stored == {record.time: record.values for record in sent}
