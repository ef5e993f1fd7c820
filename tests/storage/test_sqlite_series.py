"""The embedded series store's buffer, chunks and migration. All data is simulated."""

import sqlite3
from contextlib import closing, suppress

import numpy as np
import pytest
from sqlalchemy import event

from support import DAY, HOUR, SECOND, START
from tuyere.durations import from_microseconds, to_microseconds
from tuyere.messages.blocks import WITHDRAWN, Block
from tuyere.messages.schemas import EARLIEST, LATEST
from tuyere.simulation import Simulator
from tuyere.storage.adapters import sqlite_chunks, sqlite_series, sqlite_series_migration
from tuyere.storage.adapters.sqlite import open_sqlite
from tuyere.storage.adapters.sqlite_series import SqliteSeries
from tuyere.storage.compression import compress, decompress


@pytest.fixture
def path(tmp_path):
    return tmp_path / "series.db"


@pytest.fixture
def engine(path):
    engine = open_sqlite(path)
    yield engine
    engine.dispose()


def stored(series, furnace, tags=None, start=EARLIEST, end=LATEST):
    return [
        (tag, time, None if np.isnan(value) else value)
        for tag, points in sorted(series.points(furnace, tags, start, end).items())
        for time, value in zip(points.times.tolist(), points.values.tolist(), strict=True)
    ]


def size_on_disk(engine, path):
    engine.dispose()
    return path.stat().st_size


def test_any_bits_come_back_from_compression():
    rng = np.random.default_rng(0)
    decimals = rng.normal(200, 5, 3000).round(2)
    decimals[rng.integers(3000, size=50)] = rng.choice([np.nan, -0.0, 1e-300, 1e30, np.pi], 50)
    columns = [decimals, np.frombuffer(rng.bytes(8000)), np.frombuffer(rng.bytes(8000), np.int64), np.empty(0)]
    assert [one.tobytes() for one in decompress([compress(columns)])] == [one.tobytes() for one in columns]


@pytest.mark.parametrize("seed", range(4))
def test_any_writes_and_deletes_leave_what_a_dict_would_hold(engine, monkeypatch, seed):
    monkeypatch.setattr(sqlite_series, "_BUFFERED_POINTS", 6)
    monkeypatch.setattr(sqlite_series, "_BUFFERED_WRITES", 5)
    monkeypatch.setattr(sqlite_chunks, "_FULL_SIZE", 8)
    monkeypatch.setattr(sqlite_chunks, "_MAX_SIZE", 16)
    rng = np.random.default_rng(seed)
    series = SqliteSeries(engine)
    expected = {}

    def random_block(now):
        tags = tuple(rng.permutation(["x", "y", "z"])[: rng.integers(1, 4)].tolist())
        times = rng.integers(rng.choice([1, now]), now + 20, rng.choice([1, 3, 60]))
        values = rng.choice([np.nan, WITHDRAWN, *rng.normal(size=8)], (len(times), len(tags)))
        return Block(str(rng.choice(["a", "b"])), tags, times, values)

    for now in range(1, 600, 5):
        blocks = [random_block(now) for _ in range(rng.integers(3))]
        series.write(blocks)
        for block in blocks:
            for (row, column), value in np.ndenumerate(block.values):
                if not np.isnan(value):
                    expected[block.furnace, block.tags[column], block.times[row]] = None if value < -1e99 else value
        start, end = sorted(rng.integers(0, now + 20, 2).tolist())
        if rng.random() < 0.05:
            series.delete(from_microseconds(start), from_microseconds(end))
            expected = {key: value for key, value in expected.items() if not start < key[2] <= end}
        own = [(tag, time, value) for (furnace, tag, time), value in sorted(expected.items()) if furnace == "a"]
        assert stored(series, "a") == own
        part = stored(series, "a", ["y"], from_microseconds(start), from_microseconds(end))
        assert part == [point for point in own if point[0] == "y" and start < point[1] <= end]


@pytest.mark.parametrize("rows_a_write", [10, 10_000])
def test_a_value_takes_a_few_bytes_which_are_given_back(engine, path, rows_a_write):
    table = Simulator(1).readings(START, START + 20 * HOUR, 10 * SECOND)
    times = np.array([to_microseconds(time) for time in table.index])
    block = Block("a", tuple(table.columns), times, table.to_numpy())
    series = SqliteSeries(engine)
    series.write([block.take(slice(row, row + rows_a_write)) for row in range(0, len(block), rows_a_write)])
    assert size_on_disk(engine, path) < 3 * table.size
    series.delete(START, START + DAY)
    assert size_on_disk(engine, path) < 50_000


def test_a_file_with_a_row_for_each_point_is_migrated_after_any_number_of_crashes(engine, path, monkeypatch):
    points = [(tag, time, None if time % 7 == 0 else time / 10) for tag in "xy" for time in range(1, 10_001)]
    with closing(sqlite3.connect(path)) as old, old:
        old.execute("CREATE TABLE series (id INTEGER PRIMARY KEY, furnace TEXT, tag TEXT, UNIQUE (furnace, tag))")
        old.execute("CREATE TABLE points (series, time, value REAL, PRIMARY KEY (series, time)) WITHOUT ROWID")
        old.execute("INSERT INTO series VALUES (1, 'a', 'x'), (2, 'a', 'empty'), (3, 'a', 'y')")
        rows = [({"x": 1, "y": 3}[tag], time, value or -1e31) for tag, time, value in points]
        old.executemany("INSERT INTO points VALUES (?, ?, ?)", rows)
    before = path.stat().st_size
    monkeypatch.setattr(sqlite_series_migration, "_POINTS_AT_ONCE", 2500)
    crashed = set()

    @event.listens_for(engine, "before_cursor_execute")
    def crash_before_each_new_change(_connection, _cursor, statement, parameters, *_):
        if statement.startswith(("DELETE FROM points", "DROP", "VACUUM")) and (statement, parameters) not in crashed:
            crashed.add((statement, parameters))
            raise RuntimeError("crashed")

    for _ in range(11):
        with suppress(RuntimeError):
            series = SqliteSeries(engine)
    assert len(crashed) == 10
    assert stored(series, "a") == points
    assert size_on_disk(engine, path) < before / 4


def test_a_file_that_there_is_no_room_to_shrink_still_opens(engine, capsys):
    @event.listens_for(engine, "do_execute")
    def fill_the_disk(_cursor, statement, *_):
        if statement == "VACUUM":
            error = sqlite3.OperationalError("database or disk is full")
            error.sqlite_errorcode = sqlite3.SQLITE_FULL
            raise error

    series = SqliteSeries(engine)
    series.write([Block("a", ("x",), np.array([1]), np.array([[2.0]]))])
    assert stored(series, "a") == [("x", 1, 2.0)]
    assert "disk is full" in capsys.readouterr().err
