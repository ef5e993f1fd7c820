"""Saved state opens whole, or not at all."""

import json

import numpy as np
import pytest
from pydantic import BaseModel, ValidationError

from tuyere.monitor.service import MonitorState
from tuyere.streams.state import BoolArray, FloatArray, FloatArrays, IntArray, dump_state, load_state

ENGINE = {"furnace": "bf1", "model_id": "0" * 16}


@pytest.mark.parametrize(
    "saved",
    [
        {"unknown": 1},
        {"timeline": {"unknown": 1}},
        {"timeline": {"open_window": {"averager": {"tracks": {"a": {"time": 0, "since": 0, "unknown": 1}}}}}},
        {"watch": ENGINE | {"memory": {"unknown": 1}}},
        {"watch": ENGINE | {"episode": {"unknown": 1}}},
    ],
)
def test_a_field_that_the_code_does_not_know_is_an_error_at_any_depth(saved):
    with pytest.raises(ValidationError, match="unknown"):
        load_state(MonitorState, json.dumps(saved))


def test_fields_that_only_the_first_release_saved_are_read_and_not_saved_again():
    episode = {"raised_at": "2024-01-01T00:00:00Z", "peak": 9.5, "steps_other": 2}
    engine = ENGINE | {"episode": episode}
    saved = {
        "timeline": {"promised": {}, "usual_tags": 6},
        "watch": engine,
        "understudy": {"timeline": {}, "watch": engine},
    }
    again = load_state(MonitorState, json.dumps(saved)).model_dump_json()
    assert again.count('"peak":9.5') == 2
    assert "usual_tags" not in again
    assert "steps_other" not in again


class Arrays(BaseModel):
    floats: FloatArrays
    table: FloatArray
    times: IntArray
    marks: BoolArray


def test_arrays_come_back_exactly_and_can_be_changed():
    table = np.random.default_rng(0).normal(size=(3, 4))
    floats = {"\0": np.array([np.nan, np.inf, -np.inf, -0.0]), "turned": table.T, "part": table[:, ::2]}
    floats |= {"empty": table[:0], "single": np.array(1.5)}
    state = Arrays(floats=floats, table=table.T, times=np.array([2**62 + 1]), marks=table[0, :3] > 0)
    again = load_state(Arrays, dump_state(state))
    pairs = [(again.table, state.table), (again.times, state.times), (again.marks, state.marks)]
    for found, expected in [*pairs, *((again.floats[key], floats[key]) for key in floats)]:
        assert (found.shape, found.dtype, found.tobytes()) == (expected.shape, expected.dtype, expected.tobytes())
        assert found.flags.writeable


def test_a_state_that_is_cut_short_is_an_error():
    state = Arrays(floats={}, table=np.ones(1), times=np.arange(3), marks=np.ones(2, bool))
    with pytest.raises(ValidationError, match="marks"):
        load_state(Arrays, dump_state(state)[:-1])
