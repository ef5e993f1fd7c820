"""A model keeps the numbers that it was fitted with, and scores by them."""

from copy import deepcopy

import numpy as np
import pytest

from support import DAY, HOUR, MINUTE, START, alter_tag, run_monitor
from tuyere.detection.fitting import fit_monitor
from tuyere.detection.method import MonitorMethod
from tuyere.detection.model import open_monitor
from tuyere.detection.parameters import Parameters
from tuyere.errors import InputError
from tuyere.models.modelfile import ModelFile
from tuyere.plant.config import Furnace, Plant
from tuyere.simulation import Episode, Simulator
from tuyere.simulation.history import history

FAULT = START + 2 * HOUR


def with_parameter(file, section, name, value):
    settings = deepcopy(file.manifest.settings)
    settings["parameters"][section][name] = value
    return with_settings(file, settings)


def with_settings(file, settings):
    sealed = ModelFile.seal(file.manifest.model_copy(update={"settings": settings}), file.arrays)
    return ModelFile.from_bytes(sealed.to_bytes(), "the model")


@pytest.fixture(scope="module")
def hang_and_dead_sensor():
    rows = history(Simulator(3, [Episode("hanging", FAULT)]), START, START + 4 * HOUR, MINUTE)
    return alter_tag(rows, "heat_load", START + HOUR, FAULT, lambda load: np.nan * load)


def test_a_fit_uses_and_stores_the_parameters_that_it_is_given():
    given = Parameters.model_validate({"signs": {"top_temperature_swing": 40}, "training": {"shortest_history": "P3D"}})
    rows = history(Simulator(3), START, START + 2 * DAY, MINUTE)
    fitted = fit_monitor(rows, Plant(), Furnace(), method=MonitorMethod.LINEAR, parameters=given).file
    model = open_monitor(ModelFile.from_bytes(fitted.to_bytes(), "the model"))
    assert model.parameters == given
    assert {feature.name: feature.swing for feature in model.features}["top_temperature"] == 40
    assert not fitted.manifest.is_fit_to_use


@pytest.mark.parametrize(
    ("section", "name", "value", "outcome"),
    [
        ("sensors", "notice_delay", "PT30M", lambda results: results.notices[0].raised_at),
        ("sensors", "recovery", "PT1S", lambda results: results.is_set_aside("top_co").sum()),
        ("signs", "leak_memory", "PT1M", lambda results: results.verdicts.statistic.sum()),
        ("wind", "stretch", 20, lambda results: results.verdicts.statistic.sum()),
        ("normals", "cold_start_stretch", 5, lambda results: results.verdicts.statistic.sum()),
        ("diagnosis", "clear_swings", 50, lambda results: results.conditions),
        ("alarms", "raise_steps", 1, lambda results: results.alarms[0].raised_at),
    ],
)
def test_a_model_scores_by_its_stored_values(adaptive_file, hang_and_dead_sensor, section, name, value, outcome):
    altered = with_parameter(adaptive_file, section, name, value)
    assert outcome(run_monitor(altered, hang_and_dead_sensor)) != outcome(
        run_monitor(adaptive_file, hang_and_dead_sensor)
    )


def test_a_file_from_before_they_were_stored_gets_the_defaults(adaptive_file):
    settings = {name: value for name, value in adaptive_file.manifest.settings.items() if name != "parameters"}
    assert open_monitor(with_settings(adaptive_file, settings)).parameters == Parameters()


@pytest.mark.parametrize(
    ("section", "name", "value"),
    [
        ("wind", "low_share", 1.5),
        ("sensors", "recovery", "PT0S"),
        ("signs", "charging_cycle", "P300D"),
        ("alarms", "raise_steps", 0),
        ("normals", "settling", "soon"),
        ("diagnosis", "unheard_of", 1),
    ],
)
def test_a_file_with_an_impossible_value_is_refused(adaptive_file, section, name, value):
    with pytest.raises(InputError, match=name):
        open_monitor(with_parameter(adaptive_file, section, name, value))
