"""The flame temperature, and how the levers move it."""

from collections.abc import Mapping
from math import nan
from typing import Any

from tuyere.plant.formulas import Constants, flame_temperature
from tuyere.plant.levers import LEVER_TAGS, Lever
from tuyere.scoring.columns import Columns, or_else

# These stand in for what a plant does not send. They shift the flame and its learned limits alike.
_STAND_INS = {"oxygen_flow": 0.0, "blast_moisture": 10.0, "coal_injection": 0.0}
_INPUTS = ("blast_volume", "blast_temperature", *_STAND_INS)


def flame_of(readings: Mapping[str, Any], constants: Constants) -> Any:
    """Return the tag where it is known, and otherwise compute it. That takes the wind and the blast temperature."""
    return or_else(readings.get("flame_temperature", nan), _by_formula(readings, constants))


def with_usual_inputs(readings: Columns, usual: Mapping[str, float]) -> Columns:
    """Fill in the flame's lesser inputs, so that a dead meter does not lift the flame's limits."""
    return {tag: or_else(values, usual[tag]) if tag in _STAND_INS else values for tag, values in readings.items()}


def flame_per_unit(readings: Mapping[str, Any], lever: Lever, constants: Constants) -> Any:
    """Return how far one more unit of a lever moves the flame. That does not depend on the blast temperature."""
    now = {**readings, "blast_temperature": 0.0}
    tag = LEVER_TAGS[lever]
    return _by_formula(now | {tag: now[tag] + 1}, constants) - _by_formula(now, constants)


def _by_formula(readings: Mapping[str, Any], constants: Constants) -> Any:
    inputs = {tag: readings.get(tag, _STAND_INS.get(tag, nan)) for tag in _INPUTS}
    return flame_temperature(**inputs, flame_coefficients=constants.flame_coefficients)
