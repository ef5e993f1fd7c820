"""What any kind of model may report besides numbers: it is stored once, served, and survives a discarded state."""

import json
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy.exc import IntegrityError

from models.rig import Campaign
from support import DAY, HOUR, MINUTE, START
from tuyere.messages.results import OutputDetail
from tuyere.models.simple import SimpleStep
from tuyere.storage import set_aside
from tuyere.storage.models import details
from tuyere.storage.results import store
from tuyere.storage.schema.consumers import RecoveryRequest
from tuyere.storage.spans import Span

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


def detail(value):
    return OutputDetail("bf1", "mine", START, "m", value)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(VALUES)
def test_any_json_comes_back_as_it_was_and_is_never_rewritten(database, value):
    with database.connect() as connection:
        store(connection, [detail(value)])
        [stored] = details.read(connection, "bf1", "mine", Span(START - timedelta.resolution, START))
        assert json.loads(stored.json) == value
        with pytest.raises(IntegrityError):
            store(connection, [detail("another")])


@pytest.mark.embedded
@pytest.mark.parametrize(
    ("value", "said"),
    [({"a": float("nan")}, "None in place of NaN"), ({"a": np.zeros(2)}, "ndarray"), ("x" * 20_000, "at most 16,000")],
    ids=["NaN", "array", "large"],
)
def test_a_bad_detail_is_refused_with_its_cause(database, value, said):
    with database.connect() as connection, pytest.raises(ValueError, match=f"mine gave for 2024-03-01 00:00 .*{said}"):
        store(connection, [detail(value)])


def test_a_bad_detail_sets_aside_only_its_kind_and_a_reset_repeats_no_detail(folder_stores, example_kind, monkeypatch):
    def give_only_details(_, state, furnace, model, window):
        is_hour = window.end.minute == 0
        yield OutputDetail(furnace, "resistance", window.end, model.file.manifest.id, dict(reported), is_hour)

    def times(**query):
        return [each["time"][11:16] for each in furnace.get("/outputs/resistance/details", **query)["items"]][::-1]

    reported = {"note": "calm"}
    monkeypatch.setattr(SimpleStep, "_score", give_only_details)
    with Campaign(folder_stores, step=5 * MINUTE) as furnace:
        furnace.run(DAY, backfill=True)
        furnace.post(f"/versions/{furnace.train('resistance')['id']}/activate")
        furnace.run(HOUR)
        assert furnace.get("/outputs/resistance/details")["items"][0]["detail"] == reported

        reported["note"] = float("inf")
        furnace.clock -= HOUR  # a producer repeats what has been scored
        with pytest.raises(ValueError, match="is not JSON"):
            furnace.run(2 * HOUR)
        assert [(each["consumer"], "is not JSON" in each["reason"]) for each in furnace.get()["set_aside"]] == [
            ("resistance", True)
        ]

        reported["note"] = "calm"
        with furnace.database.begin() as connection:
            set_aside.update_entry(connection, "resistance", "bf1", request=RecoveryRequest.RESET)
        furnace.run(HOUR)
        assert furnace.get()["set_aside"] == []
        assert times(notable=True) == ["01:00", "02:00", "03:00"]
        assert len(times()) == 36
