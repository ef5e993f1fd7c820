"""A store that is missing, older than the others or from another folder is noticed, and new data is still kept."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from support import DAY, MINUTE, SECOND, START, register_furnace, rows_of, series_buckets
from tuyere import settings
from tuyere.bootstrap.data_folder import open_folder
from tuyere.bootstrap.pipeline import Pipeline
from tuyere.errors import InputError
from tuyere.ingest import consumers
from tuyere.messages.schemas import EARLIEST, LATEST, Readings
from tuyere.storage.adapters.influx_server import InfluxServer
from tuyere.storage.schema import consumers as consumer_tables
from tuyere.storage.schema.consumers import checkpoints, step_states
from tuyere.storage.schema.history import archive_hours, store_stamps
from tuyere.streams.log import publish


def readings(*minutes):
    return [Readings(furnace="a", time=START + minute * MINUTE, values={"x": minute}) for minute in minutes]


def archived(series):
    return [bucket.high for bucket in series_buckets(series, "a", "x", START, START + DAY, SECOND).get("x", [])]


def feed(folder, *minutes):
    """Feed readings in. Return the readings that the folder then has, and its losses."""
    with open_folder(folder) as stores:
        Pipeline(stores).feed(readings(*minutes))
        return archived(stores.series), rows_of(stores.database, consumer_tables.losses)


def remove_stamps(folder):
    """As the release before the stamps left it."""
    undo = {
        "tuyere.db": "DELETE FROM store_marks",
        "log.db": "PRAGMA user_version = 0",
        "series.db": "DELETE FROM buffer WHERE furnace = '_mark'",
    }
    for name, statement in undo.items():
        with closing(sqlite3.connect(folder / name, isolation_level=None)) as connection:
            connection.execute(statement)


@pytest.fixture
def folder(tmp_path, migrated_folder):
    """It has four readings, and its copy `earlier` has the first two."""
    folder = shutil.copytree(migrated_folder, tmp_path / "data")
    with open_folder(folder) as stores:
        register_furnace(stores.database, "a")
    feed(folder, 1, 2)
    shutil.copytree(folder, tmp_path / "earlier")
    feed(folder, 3, 4)
    return folder


def restore_earlier(folder, name):
    shutil.copy(folder.with_name("earlier") / name, folder)


def remove(folder, name):
    (folder / name).unlink()


def remove_unstamped(folder, name):
    remove_stamps(folder)
    remove(folder, name)


@pytest.mark.parametrize(
    ("damage", "name", "left", "reason"),
    [
        (remove, "log.db", [1, 2, 3, 4], "log.db was missing"),
        (remove_unstamped, "log.db", [1, 2, 3, 4], "log.db was missing"),
        (restore_earlier, "log.db", [1, 2, 3, 4], "log.db is older than tuyere.db"),
        (remove, "series.db", [], "the series store was missing"),
        (remove_unstamped, "series.db", [], "the series store was missing"),
        (restore_earlier, "series.db", [1, 2], "the series store is older"),
    ],
)
def test_a_lost_file_is_recorded_once_and_what_comes_next_is_kept(folder, capsys, damage, name, left, reason):
    damage(folder, name)
    feed(folder, 5)
    found, [loss] = feed(folder, 6)
    assert found == [*left, 5, 6]
    assert loss["reason"].startswith(reason)
    assert loss["furnaces"] == ["a"]
    assert capsys.readouterr().err.count(reason) == 1


def test_a_file_that_is_removed_while_in_use_takes_nothing_more(folder):
    with open_folder(folder) as stores:
        remove(folder, "log.db")
        with pytest.raises(InputError, match="removed or replaced while in use"):
            publish(stores.log, readings(5))
    found, [loss] = feed(folder, 6)
    assert (found[-2:], loss["reason"][:18]) == ([4, 6], "log.db was missing")


def test_an_older_database_counts_the_messages_that_it_has_missed(folder):
    restore_earlier(folder, "tuyere.db")
    found, losses = feed(folder, 5)
    assert found[-1] == 5
    assert {(loss["consumer"], loss["messages"]) for loss in losses} == {
        (consumer, 2) for consumer in ("archiver", "monitor", "status", "hearth", "reception")
    }


def test_a_folder_without_stamps_is_adopted(folder):
    remove_stamps(folder)
    assert feed(folder, 5) == ([1, 2, 3, 4, 5], [])
    remove(folder, "series.db")
    assert len(feed(folder, 6)[1]) == 1


def test_rollups_stand_in_for_lost_raw_readings(folder):
    with open_folder(folder) as stores:
        Pipeline(stores).run_maintenance()
    remove(folder, "series.db")
    with open_folder(folder) as stores:
        assert [hour["expired"] for hour in rows_of(stores.database, archive_hours)] == [True]


@pytest.mark.parametrize("command", ["run", "serve", "backup copy"])
def test_a_folder_without_its_database_is_refused_and_left_as_it_is(folder, tuyere, command):
    remove(folder, "tuyere.db")
    port = [] if "backup" in command else ["--port", 0]
    assert "put it back or restore a backup" in tuyere(*command.split(), *port, "--data-dir", folder, succeed=False).err
    assert not (folder / "tuyere.db").exists()


def test_an_emptied_database_is_refused(folder):
    (folder / "tuyere.db").write_bytes(b"")
    with pytest.raises(InputError, match="missing or empty"):
        feed(folder)


@pytest.mark.parametrize("name", ["log.db", "series.db"])
def test_another_folders_file_is_refused(folder, tmp_path, name):
    feed(tmp_path / "other")
    shutil.copy(tmp_path / "other" / name, folder)
    with pytest.raises(InputError, match=f"{name} belongs to another data folder"):
        feed(folder)


@pytest.mark.parametrize("emptied", ["series", "database"])
def test_the_archiver_records_an_emptied_store_once(stores, mode, emptied):
    def archive(*minutes):
        publish(stores.log, readings(*minutes))
        runner = consumers.archiver(stores.log, stores.database, stores.series)
        with closing(runner.reader):
            runner.catch_up()

    register_furnace(stores.database, "a")
    archive(1)
    if emptied == "series" and mode == "embedded":
        stores.series.delete(EARLIEST, LATEST)
    elif emptied == "series":
        server = InfluxServer(settings.Influx.load())
        server.query(f'DROP DATABASE "{settings.Influx.load().database}"')
        server.set_up()
    else:
        with stores.database.begin() as connection:
            for table in store_stamps, checkpoints, step_states, archive_hours:
                connection.execute(table.delete())
    archive(2)
    [loss] = rows_of(stores.database, consumer_tables.losses)
    assert ("missing or emptied" if emptied == "series" else "another SQL database") in loss["reason"]
    assert archived(stores.series)[-1] == 2
