"""Stored rollups give back the minutes that went in, however they were written. All data is simulated."""

import struct
from contextlib import suppress
from itertools import groupby, pairwise

import numpy as np
import pytest
from sqlalchemy import event

from storage.hourly_rollups import add_hourly_rollups, compress_rollups, migration
from support import DAY, HOUR, MINUTE, START, rows_of
from tuyere.durations import from_microseconds, to_microseconds
from tuyere.messages.blocks import Block
from tuyere.messages.results import SeenTags
from tuyere.simulation import Simulator
from tuyere.storage.history import archive, minutes, summary_settings
from tuyere.storage.history.buckets import HOUR_US, MINUTE_US, step_ends
from tuyere.storage.history.rollups import prepare_change, read_rollups
from tuyere.storage.maintenance import Maintenance
from tuyere.storage.results import store
from tuyere.storage.schema.history import aggregates, rollups
from tuyere.storage.spans import Span

WHOLE = Span(START, START + 3 * DAY)


def random_minutes(rng, count):
    """Minutes with one reading or several, some of them invalid or withdrawn."""
    times = to_microseconds(START) + np.unique(rng.integers(1, 72 * HOUR_US, count))
    values = rng.choice([np.nan, -9999, *rng.normal(50, 9, 20)], len(times))
    return minutes.summarise({"x": minutes.FlaggedReadings(times, values, values > 0, values < 0)})["x"]


def inside(tag_minutes, span):
    return tag_minutes[slice(*tag_minutes["time"].searchsorted(list(map(to_microseconds, span)), "right"))]


def assert_stored(database, by_tag, span=WHOLE):
    with database.connect() as connection:
        found = read_rollups(connection, "a", by_tag, span)
    expected = {tag: inside(own, span) for tag, own in by_tag.items() if len(inside(own, span))}
    assert found.keys() == expected.keys()
    for tag, own in expected.items():
        for name in minutes.LAYOUT.names:
            np.testing.assert_array_equal(found[tag][name], own[name], name)


@pytest.mark.parametrize("in_order", [True, False])
def test_spans_may_be_stored_in_any_lengths_and_order(database, in_order):
    rng = np.random.default_rng(0)
    by_tag = {"x": random_minutes(rng, 6000), "sparse": random_minutes(rng, 30)}
    cuts = sorted({0, 4320, *rng.integers(4320, size=20).tolist(), *(60 * rng.integers(72, size=20)).tolist()})
    spans = [Span(START + start * MINUTE, START + end * MINUTE) for start, end in pairwise(cuts)]
    for number in range(len(spans)) if in_order else rng.permutation(len(spans)):
        fresh = {tag: inside(own, spans[number]) for tag, own in by_tag.items() if len(inside(own, spans[number]))}
        with database.begin() as connection:
            prepare_change(connection, "a", by_tag, fresh, spans[number], has_expired=False).store(connection)
    for span in WHOLE, *spans:
        assert_stored(database, by_tag, span)
    if in_order:
        assert len(rows_of(database, rollups)) == 2 * 3


def test_a_slow_worker_does_not_replace_an_expired_minute_with_one_late_reading(database, series, monkeypatch):
    def write(seconds, now):
        times = to_microseconds(START) + np.array(seconds) * 1_000_000
        with database.begin() as connection:
            archive.write(connection, series, [Block("a", ("x",), times, np.ones((len(times), 1)))], now)

    def overtake(*arguments):
        monkeypatch.undo()
        other = Maintenance(database, series, 1)
        while other.roll_up(now) or other.expire(now):
            pass
        write([15], now)
        return summary_settings.load(*arguments)

    now = START + 5 * DAY
    write([10, 20, 30], START + HOUR)
    with database.begin() as connection:
        summary_settings.adopt(connection, "a", START)
    monkeypatch.setattr(summary_settings, "load", overtake)
    Maintenance(database, series, 1).roll_up(now)
    with database.connect() as connection:
        assert read_rollups(connection, "a", ["x"], WHOLE)["x"]["readings"].tolist() == [3]


def hourly_rows(tag, tag_minutes):
    for end, items in groupby(tag_minutes, lambda minute: int(step_ends(minute["time"], HOUR_US))):
        row = {"furnace": "a", "tag": tag, "time": from_microseconds(end), "minutes": b"", "flaws": b""}
        for one in items:
            figures = one[["last", "mean", "low", "high", "readings"]].item()
            row["minutes"] += struct.pack("<IIddddI", end - one["first_at"], end - one["last_at"], *figures)
            if one["withdrawn"] or one["invalid"]:
                flaws = one[["valid_us", "withdrawn", "invalid", "invalid_low", "invalid_high", "unchecked"]].item()
                row["flaws"] += struct.pack("<IIIIddB", end - one["last_at"], *flaws)
        yield row


def test_hourly_rows_are_migrated_whole_after_any_number_of_crashes(database, monkeypatch):
    rng = np.random.default_rng(1)
    by_tag = {"x": random_minutes(rng, 6000), "sparse": random_minutes(rng, 30)}
    rows = [row for tag, own in by_tag.items() for row in hourly_rows(tag, own)]
    # The first hour is from release 0.1: its last minute has four readings, with a plain mean.
    rows[0] |= {"minutes": struct.pack("<BdddI", 0, 2.5, 1, 4, 4), "flaws": None}
    end = to_microseconds(START + HOUR)
    plain = end, end - 0.75 * MINUTE_US, end, 2.5, 0.75 * MINUTE_US, 2.5, 1, 4, 4, 0, 0, np.nan, np.nan, 1
    by_tag["x"] = np.append(np.array([plain], minutes.LAYOUT), by_tag["x"][by_tag["x"]["time"] > end])
    add_hourly_rollups(database, rows)
    monkeypatch.setattr(migration, "HOURS_AT_ONCE", 31)
    done = set()

    @event.listens_for(database, "after_cursor_execute")
    def crash_after_each_new_change(_connection, _cursor, statement, parameters, *_):
        if statement.split()[0] in ("INSERT", "DROP") and (change := (statement, repr(parameters))) not in done:
            done.add(change)
            raise RuntimeError("crashed")

    for _ in range(7):
        with suppress(RuntimeError):
            compress_rollups(database)
    assert len(done) == 6
    assert_stored(database, by_tag)


@pytest.mark.embedded
def test_a_minute_of_a_tag_is_kept_in_a_few_bytes(database, series):
    table = Simulator(1).readings(START, START + 4 * DAY, MINUTE)
    block = Block("a", tuple(table.columns), np.array(list(map(to_microseconds, table.index))), table.to_numpy())
    with database.begin() as connection:
        store(connection, [SeenTags("a", "readings", list(block.tags))])
        archive.write(connection, series, [block], START + 5 * DAY)
    maintenance = Maintenance(database, series, 0)
    while maintenance.roll_up(START + 6 * DAY):
        pass
    blobs = [row["minutes"] for row in rows_of(database, rollups)]
    blobs += [row["figures"] for row in rows_of(database, aggregates)]
    assert sum(row["size"] for row in rows_of(database, rollups)) == table.size
    assert sum(map(len, blobs)) < 2 * table.size
