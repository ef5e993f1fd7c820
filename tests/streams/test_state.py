"""Saved state opens whole, or not at all."""

import json

import pytest
from pydantic import ValidationError

from tuyere.monitor.service import MonitorState
from tuyere.streams.state import load_state

ENGINE = {"furnace": "bf1", "model_id": "0" * 16}


@pytest.mark.parametrize(
    "saved",
    [
        {"unknown": 1},
        {"timeline": {"unknown": 1}},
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
    saved = {"timeline": {"usual_tags": 6}, "watch": engine, "understudy": {"timeline": {}, "watch": engine}}
    again = load_state(MonitorState, json.dumps(saved)).model_dump_json()
    assert again.count('"peak":9.5') == 2
    assert "usual_tags" not in again
    assert "steps_other" not in again
