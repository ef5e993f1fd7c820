"""The flame temperature, and how the levers move it."""

from collections.abc import Mapping
from math import nan
from typing import Any

from tuyere.plant.formulas import Constants, flame_temperature
from tuyere.plant.levers import LEVER_TAGS, Lever

# These stand in for what a plant does not send. They shift the flame and its learned limits alike.
_STAND_INS = {"oxygen_flow": 0.0, "blast_moisture": 10.0, "coal_injection": 0.0}
_INPUTS = ("blast_volume", "blast_temperature", *_STAND_INS)


def flame_of(readings: Mapping[str, Any], constants: Constants) -> Any:
    """Return the tag if there is one, and otherwise compute it. It is NaN without the wind or the blast temperature."""
    return readings["flame_temperature"] if "flame_temperature" in readings else _by_formula(readings, constants)


def flame_per_unit(readings: Mapping[str, Any], lever: Lever, constants: Constants) -> Any:
    """Return how far one more unit of a lever moves the flame. That does not depend on the blast temperature."""
    now = {**readings, "blast_temperature": 0.0}
    tag = LEVER_TAGS[lever]
    return _by_formula(now | {tag: now[tag] + 1}, constants) - _by_formula(now, constants)


def _by_formula(readings: Mapping[str, Any], constants: Constants) -> Any:
    inputs = {tag: readings.get(tag, _STAND_INS.get(tag, nan)) for tag in _INPUTS}
    return flame_temperature(**inputs, flame_coefficients=constants.flame_coefficients)
