"""Verdicts that are stored out of order read the same as those stored in order."""

import random
from dataclasses import asdict, replace

import pytest
from hypothesis import given
from hypothesis.strategies import integers, lists, tuples
from sqlalchemy import event

from storage.test_verdict_blocks import random_verdicts
from support import DAY, HOUR, MINUTE, START, batched, stored_verdicts
from tuyere.storage.history import verdict_blocks, verdict_history, verdict_insertion, verdict_rollups
from tuyere.storage.history.verdict_writing import RewriteError
from tuyere.storage.results import store
from tuyere.storage.spans import Span, merge_spans, subtract_spans

STEP = 10 * MINUTE
WHOLE = Span(START - DAY, START + 4 * DAY)


@pytest.fixture(autouse=True)
def _model_step(monkeypatch):
    monkeypatch.setattr("tuyere.storage.models.registry.monitor_step_s", lambda *_: STEP.total_seconds())


def make_verdicts(furnace, count=400):
    verdicts = enumerate(random_verdicts(count, furnace), 1)
    return [replace(verdict, time=START + number * STEP) for number, verdict in verdicts]


def insert(database, verdicts):
    with database.begin() as connection:
        verdict_insertion.insert(connection, list(batched(verdicts)))


def views(database, furnace):
    with database.connect() as connection:
        found = []
        for step in HOUR, DAY:
            parts = verdict_rollups.plan(connection, furnace, WHOLE, step)
            found += [
                verdict_history.read_points(connection, furnace, parts, step),
                verdict_history.read_peaks(connection, furnace, parts, step),
                verdict_history.sum_contributions(connection, furnace, parts),
                verdict_history.seconds_in_state(connection, furnace, parts),
            ]
        return found


def store_in_order(database, count=400):
    with database.begin() as connection:
        store(connection, list(batched(make_verdicts("in_order", count))))
    verdict_rollups.catch_up(database, "in_order")


@pytest.mark.parametrize("seed", range(2))
def test_pieces_in_any_order_give_the_same_verdicts_and_views(database, seed):
    rng = random.Random(seed)
    verdicts = make_verdicts("a")
    cuts = [0, *sorted(rng.sample(range(1, 400), 11)), 400]
    pieces = list(map(slice, cuts, cuts[1:]))
    rng.shuffle(pieces)
    # Stored together, these leave blocks with gaps in them.
    live = sorted(pieces[:5], key=lambda piece: piece.start)
    with database.begin() as connection:
        store(connection, list(batched([verdict for piece in live for verdict in verdicts[piece]])))
        covered = merge_spans(Span(START + piece.start * STEP, START + piece.stop * STEP) for piece in live)
        assert verdict_blocks.scored_spans(connection, "a", WHOLE) == covered
    for piece in pieces[5:]:
        if rng.random() < 0.7:
            verdict_rollups.catch_up(database, "a")
        insert(database, verdicts[piece])
    store_in_order(database)
    assert stored_verdicts(database, "a") == list(map(asdict, verdicts))
    assert views(database, "a") == views(database, "in_order")


def test_a_verdict_is_never_inserted_over_or_around_another(database):
    verdicts = make_verdicts("a", 80)
    insert(database, verdicts[10:20])
    for rows in slice(5, 11), slice(19, 25), slice(12, 13), slice(0, 30):
        with pytest.raises(RewriteError):
            insert(database, verdicts[rows])
    assert stored_verdicts(database) == list(map(asdict, verdicts[10:20]))


@pytest.mark.parametrize("missing", [slice(0, 20), slice(32, 34)])
def test_verdicts_that_are_inserted_during_maintenance_are_not_lost(database, missing):
    verdicts = make_verdicts("a", 80)
    with database.begin() as connection:
        for verdict in verdicts[: missing.start] + verdicts[missing.stop :]:
            store(connection, list(batched([verdict])))
        span = verdict_rollups.next_due(connection, "a")
    waiting = [verdicts[missing]]

    @event.listens_for(database, "checkin")
    def insert_between_reading_and_writing(*_):
        if waiting:
            insert(database, waiting.pop())

    verdict_rollups.roll_up(database, "a", span)
    verdict_rollups.catch_up(database, "a")
    store_in_order(database, 80)
    assert views(database, "a") == views(database, "in_order")


SPANS = lists(tuples(integers(0, 30), integers(0, 30)), max_size=6)


@given(SPANS, SPANS)
def test_spans_subtract_as_sets_of_minutes_do(kept, removed):
    def to_spans(pairs):
        return [Span(START + start * MINUTE, START + end * MINUTE) for start, end in pairs]

    def minutes(pairs):
        return {minute for start, end in pairs for minute in range(start, end)}

    left = merge_spans(to_spans((minute, minute + 1) for minute in minutes(kept) - minutes(removed)))
    assert subtract_spans(to_spans(kept), to_spans(removed)) == left


@pytest.mark.embedded
def test_catching_up_with_a_span_leaves_the_rest_to_maintenance(database):
    with database.begin() as connection:
        for verdict in make_verdicts("a", 500):
            store(connection, list(batched([verdict])))
    for wanted, first_due_day in (Span(START + 3 * DAY, START + 4 * DAY), 0), (Span(START, START + HOUR), 1):
        verdict_rollups.catch_up(database, "a", wanted)
        with database.connect() as connection:
            assert (verdict_rollups.next_due(connection, "a").start - START).days == first_due_day
