"""Model files and a data folder as each release wrote them, of simulated data. `record.py` makes one."""

import json
import re
import tarfile
from unittest.mock import ANY

import pytest

from released.reading import FIXTURES, answers, go_on, scores
from released.states import STATE_TYPES
from tuyere.models.modelfile import ModelFile
from tuyere.notebook import DataWarning
from tuyere.streams.state import load_state

# In what is scored anew, the casts have left D², and a gas that moves alone is set aside. In a few steps that moves D²
# by less than its limit, or changes which signal leads. States, alarms and conditions are as they were.
GONE = re.compile(r"/contributions/hot_metal_\w+$")
MAY_MOVE = {
    re.compile(r"/statistic\b"): lambda expected: pytest.approx(expected, abs=0.06),
    re.compile(r"/contributions/"): lambda expected: pytest.approx(expected, rel=0.01),
    re.compile(r"/(top_variable|bad_tags)/\d+$"): lambda _: ANY,
}
MOST_MOVED = 8


@pytest.fixture(params=["0.1.0", "0.2.0"])
def kept(request, tmp_path):
    with tarfile.open(FIXTURES / f"{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def differences(found, expected, where=""):
    """What was there and is not there still. A later version may add fields, and a processor may round otherwise."""
    if isinstance(expected, dict) and isinstance(found, dict):
        for key, value in expected.items():
            yield from differences(found.get(key, KeyError), value, f"{where}/{key}")
    elif isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        for number, pair in enumerate(zip(found, expected, strict=True)):
            yield from differences(*pair, f"{where}/{number}")
    elif found != (pytest.approx(expected, rel=1e-4, abs=2e-3) if isinstance(expected, float) else expected):
        yield where, found, expected


def assert_scored_alike(found, expected):
    moved = [(where, now, was) for where, now, was in differences(found, expected) if not GONE.search(where)]
    for where, now, was in moved:
        assert now is not KeyError, where
        assert any(place.search(where) and now == near(was) for place, near in MAY_MOVE.items()), (where, now, was)
    assert len(moved) <= MOST_MOVED, moved


def expected(kept, part):
    return json.loads((kept / "expected.json").read_text())[part]


@pytest.mark.filterwarnings("ignore:.*can miss a cold hearth")
def test_the_model_files_score_as_they_did_and_are_written_back_unchanged(kept):
    assert_scored_alike(found := scores(kept), expected(kept, "scores"))
    assert "hanging" in found["monitor"]["condition"].values()
    for file in kept.glob("*.model"):
        assert ModelFile.read(file).to_bytes() == file.read_bytes()


@pytest.mark.parametrize("kept", ["0.1.0"], indirect=True)
def test_an_engineer_is_told_that_an_old_status_model_can_miss_a_cold_hearth(kept):
    with pytest.warns(DataWarning, match="can miss a cold hearth"):
        scores(kept)
    concerns = answers(kept, ["models"])["models"]["status"]["health"]["concerns"]
    assert "misses_chills" in [concern["reason"] for concern in concerns]


def test_the_database_opens_whole_and_the_services_go_on_from_where_they_were(kept):
    assert list(differences(before := answers(kept), expected(kept, "answers"))) == []
    assert_scored_alike(after := go_on(kept), expected(kept, "later"))
    assert [len(found["alarms"]["items"]) for found in (before, after)] == [1, 2]
    assert (len(before["versions"]["items"]), len(before["takeovers"])) == (len(list(kept.glob("*.model"))) + 1, 1)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_every_field_that_a_release_could_save_still_loads(release):
    """Loading refuses a field that it does not know."""
    saved = json.loads((FIXTURES / f"{release}-states.json").read_text())
    states = {name: load_state(STATE_TYPES[name], json.dumps(state)) for name, state in saved.items()}
    shadow = states["monitor"].shadow
    assert (shadow.steps_judged, len(shadow.engine.episodes.standing)) == (1, 1)
    assert (len(shadow.timeline.waiting_stand_ins), len(shadow.timeline.waiting_records)) == (1, 1)
