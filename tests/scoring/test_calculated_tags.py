"""The status index and the hearth model with calculated tags. The data is simulated."""

import pytest

from support import DAY, HOUR, MINUTE, START
from tuyere.advice.fitting import fit_hearth
from tuyere.advice.model import HearthModel
from tuyere.messages.recording import to_message_batches
from tuyere.messages.results import HourStatus
from tuyere.messages.schemas import Record, ticks
from tuyere.plant.config import Furnace, Plant
from tuyere.scoring.fitting import fit_status
from tuyere.scoring.model import StatusModel
from tuyere.simulation import Simulator
from tuyere.simulation.history import history
from tuyere.status.service import StatusStep
from tuyere.streams.service import run_offline

TAGS = {
    "loss": {"formula": "trailing_mean(cold_blast_pressure - blast_pressure, '4h')", "better": "lower"},
    "impurity": {"formula": "hot_metal_s + hot_metal_ti / 10", "better": "lower"},
    "absent": {"formula": "q9", "better": "lower"},
    "ungraded": {"formula": "2 * blast_volume", "target": 9000},
}


@pytest.fixture(scope="module")
def fitted(normal_month):
    return fit_status(normal_month[: START - 16 * DAY], Plant.model_validate({"tags": TAGS}), Furnace())


@pytest.fixture(scope="module")
def rows():
    return history(Simulator(3), START, START + 20 * HOUR, 20 * MINUTE)


def hours(fitted, rows, size=10_000, more=()):
    pieces = (rows[first : first + size] for first in range(0, len(rows), size))
    step = StatusStep({"a": StatusModel.from_file(fitted.file)})
    results = run_offline(step, [*to_message_batches(pieces, Plant(), "a"), *more])
    return list({each.time: each for each in results if isinstance(each, HourStatus)}.values())


def test_those_with_a_better_direction_are_graded_by_the_formula_that_the_model_keeps(fitted, rows):
    assert fitted.index.parameters.keys() & TAGS == fitted.file.manifest.formulas.keys() == {"loss", "impurity"}
    assert "left out absent: there is no q9" in fitted.notes
    assert any("would count again in impurity" in note for note in fitted.notes)
    usual = hours(fitted, rows)[-1]
    worse = hours(fitted, rows.assign(cold_blast_pressure=rows.cold_blast_pressure + 3))[-1]
    assert worse.parameters["loss"] < usual.parameters["loss"]
    assert worse.index < usual.index


def test_a_missing_input_is_said_and_batching_changes_nothing(fitted, rows):
    assert hours(fitted, rows, 2) == hours(fitted, rows)
    without = rows.drop(columns="cold_blast_pressure")
    assert "loss" in hours(fitted, without)[-1].missing
    model = StatusModel.from_file(fitted.file)
    assert model.require(list(rows)) == []
    assert "has no loss" in model.require(list(without))[0]


def test_a_late_analysis_revises_what_is_calculated_from_it(fitted, rows):
    end = rows.index[-1]
    late = Record(type="lab", furnace="a", time=end - MINUTE, available_at=end + MINUTE, values={"hot_metal_s": 0.09})
    revised = hours(fitted, rows, more=[[late, *ticks("a", end + 2 * MINUTE)]])[-1]
    assert revised.parameters["impurity"] < hours(fitted, rows)[-1].parameters["impurity"]


def test_the_hearth_model_takes_a_known_tag_from_its_formula(normal_month):
    plant = Plant.model_validate({"tags": {"production": {"formula": "60 * tonnes_a_minute"}}})
    rows = normal_month[: START - 16 * DAY]
    rows = rows.assign(tonnes_a_minute=rows.blast_volume / 1000)
    model = HearthModel.from_file(fit_hearth(rows, plant, Furnace()).file)
    assert model.settings.iron == pytest.approx(60 * rows.tonnes_a_minute.median(), rel=0.02)
