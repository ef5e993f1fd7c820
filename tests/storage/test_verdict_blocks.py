"""Verdicts come back exactly as they were given, however they were batched, joined or migrated."""

import math
import random
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import integers, tuples
from sqlalchemy import event, inspect

from support import DAY, HOUR, MINUTE, START, batched, go_back_to, rows_of, store_old_verdicts, stored_verdicts
from tuyere.messages.results import Verdict, round_significant
from tuyere.plant.conditions import UNRECOGNISED, Condition
from tuyere.plant.states import CautionCause, State
from tuyere.storage.database import migrate
from tuyere.storage.history import verdict_history, verdict_rollups
from tuyere.storage.history.verdict_packing import PRECEDENCE, pack_values, unpack_values
from tuyere.storage.history.verdict_writing import RewriteError
from tuyere.storage.results import store
from tuyere.storage.schema.results import signal_lists, verdict_blocks
from tuyere.storage.spans import Span

SIGNALS = ["pressure_drop", "炉顶😀", *(f'tuyere "{number}"' for number in range(13))]


def random_verdicts(count, furnace="a", seed=0):
    """One a minute. The model changes halfway."""
    rng = random.Random(seed)
    for number in range(count):
        verdict = Verdict(
            furnace,
            START + (number + 1) * MINUTE,
            "first" if number < count // 2 else "second",
            rng.choice(PRECEDENCE),
            alarm=rng.random() < 0.1,
            condition=rng.choice([None, Condition.SLIP, UNRECOGNISED]),
            bad_tags=["top_co"] * (rng.random() < 0.1),
            caution=rng.random() < 0.1,
            caution_level=rng.choice([None, rng.random()]),
            caution_cause=rng.choice([None, *CautionCause]),
        )
        if rng.random() < 0.9:
            statistic = rng.uniform(0, 2)
            judged = [signal for signal in SIGNALS if rng.random() < 0.98]
            verdict = replace(
                verdict,
                statistic=statistic,
                limit=1.0,
                exceeded=statistic > 1,
                top_variable=rng.choice(judged),
                contributions={signal: round(rng.gauss(0, 2), 3) for signal in judged},
                actual={signal: round_significant(rng.gauss(150, 3), 6) for signal in judged},
                expected={signal: round_significant(rng.gauss(0, 1e-3), 6) for signal in judged},
            )
        yield verdict


def in_batches(verdicts, sizes):
    """Parts of the same whole batches, so that they have the same signals, as a model's have."""
    rng = random.Random(0)
    for whole in batched(verdicts):
        cuts = np.cumsum([0, *rng.choices(sizes, k=len(whole))])
        yield from (whole.take(slice(start, stop)) for start, stop in pairwise(cuts) if start < len(whole))


def roll_up(database):
    while True:
        with database.connect() as connection:
            span = verdict_rollups.next_due(connection, "a", 100)
        if not span:
            return
        verdict_rollups.roll_up(database, "a", span)


@settings(derandomize=True, deadline=None)
@given(arrays(float, tuples(integers(3, 3), integers(1, 5), integers(0, 4))))
def test_any_value_comes_back_bit_for_bit(values):
    values[np.isnan(values)] = np.nan
    _, steps, signals = values.shape
    assert unpack_values([(pack_values(values), steps)], signals).tobytes() == values.tobytes()


def test_rounded_values_take_under_half_the_bytes_of_floats():
    [batch, _] = batched(random_verdicts(128))
    values = np.array([batch.contributions, batch.actual, batch.expected])
    assert len(pack_values(values)) < values.nbytes / 2.5


@pytest.mark.parametrize("sizes", [[1], [1, 1, 1, 7, 100], [1000]])
def test_verdicts_come_back_the_same_before_and_after_their_blocks_are_joined(database, sizes):
    verdicts = list(random_verdicts(370))
    verdicts[5] = replace(verdicts[5], expected=dict.fromkeys(verdicts[5].actual, math.pi))
    with database.begin() as connection:
        store(connection, list(in_batches(verdicts, sizes)))
    assert stored_verdicts(database) == list(map(asdict, verdicts))
    roll_up(database)
    assert stored_verdicts(database) == list(map(asdict, verdicts))
    assert sum(block["time"] <= START + 6 * HOUR for block in rows_of(database, verdict_blocks)) <= 12
    assert len(rows_of(database, signal_lists)) <= 2


def test_a_worker_that_was_overtaken_changes_nothing(database):
    verdicts = list(random_verdicts(200))
    with database.begin() as connection:
        store(connection, list(in_batches(verdicts, [1])))
    overtaken = []

    @event.listens_for(database, "checkin")
    def overtake_between_reading_and_writing(*_):
        if not overtaken:
            overtaken.append(True)
            verdict_rollups.roll_up(database, "a", Span(START, START + 3 * HOUR))

    verdict_rollups.roll_up(database, "a", Span(START, START + HOUR))
    assert stored_verdicts(database) == list(map(asdict, verdicts))
    with database.connect() as connection:
        parts = verdict_rollups.plan(connection, "a", Span(START, START + 3 * HOUR), HOUR)
        assert [part.size for part in parts] == [HOUR]
        assert verdict_history.read_peaks(connection, "a", parts, HOUR).actual[SIGNALS[0]] == [
            max(verdicts[first : first + 60], key=lambda verdict: verdict.statistic or 0).actual[SIGNALS[0]]
            for first in (0, 60, 120)
        ]


def test_a_reader_is_not_disturbed_when_blocks_are_joined_between_its_statements(database, mode, request):
    if mode == "plant":  # some hosted servers have this default
        mysql = request.getfixturevalue("mysql")
        mysql.sql("SET GLOBAL transaction_isolation = 'READ-COMMITTED'")
        request.addfinalizer(lambda: mysql.sql("SET GLOBAL transaction_isolation = DEFAULT"))
        database.dispose()
    with database.begin() as connection:
        store(connection, list(in_batches(random_verdicts(130), [1])))
    span = Span(START, START + 2 * HOUR)

    def read_peaks(connection):
        return verdict_history.read_peaks(connection, "a", verdict_rollups.plan(connection, "a", span, HOUR), HOUR)

    with database.connect() as connection:
        expected = read_peaks(connection)

        @event.listens_for(connection, "before_cursor_execute")
        def join_before_the_values_are_read(_connection, _cursor, statement, *_):
            if "signal_values" in statement:
                roll_up(database)

        assert read_peaks(connection) == expected
    assert len(rows_of(database, verdict_blocks)) < 20


@pytest.mark.parametrize("minutes", [[1], [30], [100], [100, 101], [101, 101], [102, 101]])
def test_a_verdict_cannot_be_rewritten(database, minutes):
    verdicts = list(random_verdicts(100))
    again = [Verdict("a", START + minute * MINUTE, "m", State.NORMAL, alarm=False) for minute in minutes]
    with database.begin() as connection:
        store(connection, batched(verdicts))
        for batches in batched(again), list(in_batches(again, [1])):
            with pytest.raises(RewriteError, match="a already has a verdict"):
                store(connection, [*batched(random_verdicts(1, "b")), *batches])
    assert stored_verdicts(database) == list(map(asdict, verdicts))


def test_a_migration_that_is_cut_short_goes_on_and_keeps_every_verdict(database):
    verdicts = [*random_verdicts(450), *random_verdicts(200, "b", seed=1)]
    verdicts[5] = replace(verdicts[5], actual={"x": math.pi, "y": -0.0, "z": 1e300})
    verdicts.append(Verdict("c", START + DAY, "m", State.STALE, alarm=False, caution=None))
    go_back_to(database, "0012")
    store_old_verdicts(database, verdicts)
    inserts = []

    @event.listens_for(database, "after_cursor_execute")
    def crash_once(_connection, _cursor, statement, *_):
        if statement.startswith("INSERT INTO verdict_blocks"):
            inserts.append(statement)
            if len(inserts) == 2:
                raise RuntimeError("crashed")

    with pytest.raises(RuntimeError, match="crashed"):
        migrate(database)
    migrate(database)
    assert stored_verdicts(database) == list(map(asdict, verdicts))
    assert "verdicts" not in inspect(database).get_table_names()


@pytest.mark.embedded
def test_a_migrated_file_gives_the_space_back(database):
    go_back_to(database, "0012")
    store_old_verdicts(database, random_verdicts(2000))

    def size():
        path = Path(database.url.database)
        return sum(file.stat().st_size for file in path.parent.glob(f"{path.name}*"))

    before = size()
    migrate(database)
    assert size() < before / 3
