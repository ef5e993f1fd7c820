"""A null withdraws its own producer's reading, and never another's."""

import pytest
from pydantic_core import to_json

from support import DAY, SECOND, START
from tuyere.ingest.archiver import Archiver, ArchiverState
from tuyere.messages.blocks import Block, unstack
from tuyere.messages.codec import decode

BLAST = {"wind": 5000, "co": None}
GAS = {"wind": None, "co": 22}
BOTH = {"wind": 5000, "co": 22}


def archived(*rows):
    """Return the archived values of the last time. The state is saved and loaded between messages."""
    state = ArchiverState.model_validate_json('{"tags": []}')
    stored = {}
    for time, values in rows:
        message = decode(to_json({"type": "readings", "furnace": "a", "time": time, "values": values})).message
        archiver = Archiver(wanted=lambda *_: set())
        state, results = archiver.step(ArchiverState.model_validate_json(state.model_dump_json()), [message])
        [row] = unstack(result for result in results if isinstance(result, Block))
        kept = {tag: value for tag, value in stored.get(time, {}).items() if tag not in row.withdrawn}
        stored[time] = kept | row.values
    return stored[max(stored)]


@pytest.mark.parametrize(
    ("messages", "left"),
    [
        ([BLAST, GAS], BOTH),
        ([BLAST, GAS, BLAST, GAS], BOTH),
        ([{"wind": 5000}, GAS], BOTH),
        ([BOTH, GAS], {"co": 22}),
        ([BLAST, GAS, {"wind": None}], {"co": 22}),
        ([{"wind": 5000}, {"co": 22}, dict.fromkeys(BOTH)], {}),
    ],
    ids=["two producers", "retried", "one fills in", "corrected row", "null alone", "nulls alone"],
)
def test_what_an_instant_is_left_with(messages, left):
    assert archived(*((START, values) for values in messages)) == left


def test_a_producer_that_loses_all_its_values_erases_nothing():
    later = START + SECOND
    assert archived((START, BLAST), (START, GAS), (later, BLAST), (later, dict.fromkeys(BOTH))) == {"wind": 5000}


def test_a_feed_that_is_split_in_two_is_learned_anew():
    assert archived((START, BOTH), (START + DAY, BLAST), (START + DAY, GAS)) == BOTH
