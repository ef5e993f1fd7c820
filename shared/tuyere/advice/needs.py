"""How much more heat, or less, each hour's advice should bring."""

from typing import NamedTuple

import numpy as np

from tuyere.advice.course import SIGNS
from tuyere.advice.evidence import HourEvidence
from tuyere.advice.model import HearthModel
from tuyere.models.modelfile import Array
from tuyere.plant.levers import Lever

_OF_LEVERS = slice(len(SIGNS) - len(Lever), None)
_NEWEST = SIGNS.index("newest casts")


class Need(NamedTuple):
    """In °C, and 0 within the deadband. `unaided` is what would be needed if no change were on its way."""

    degrees: float
    unaided: float


def find_needs(model: HearthModel, evidence: HourEvidence, course: Array) -> list[Need]:
    """Find each hour's need from the course, which is in °C from the target."""
    parameters = model.settings.parameters
    ahead = parameters.aim_h - 1
    margins = evidence.margins
    shortfall = -course[:, ahead]
    counted = evidence.signs[:, ahead, _OF_LEVERS] @ model.weights[ahead, _OF_LEVERS]
    # "What was done is enough" would be untrue beside a course that ends outside the band.
    ends_outside = -np.sign(shortfall) * course[:, -1] > margins
    needed = shortfall - np.where(ends_outside, 0, _still_to_count(model, evidence, shortfall, counted))
    # Heat is not taken from a cool hearth, or added to a hot one, on the word of a forecast.
    is_cool = evidence.heats <= -parameters.steady_within * parameters.near_from
    needed[np.where(needed < 0, is_cool, evidence.heats >= 1)] = 0

    uncertainty = (model.below[ahead] + model.above[ahead]) / 2
    deadband = min(parameters.deadband * uncertainty, parameters.widest_deadband)
    degrees = np.array([needed, shortfall + counted])
    is_beyond = (degrees > deadband) | (degrees < -parameters.hot_deadband_factor * deadband)
    return list(map(Need, *np.where(is_beyond, degrees, 0).round(3).tolist()))


def _still_to_count(model: HearthModel, evidence: HourEvidence, shortfall: Array, counted: Array) -> Array:
    """Return the part of the shortfall that recent changes will make up, beyond what the course has `counted` of them.

    It can reduce the need. It never causes one, or the advice would answer every swing of the coal feed.
    """
    ahead = model.settings.parameters.aim_h - 1
    direction = np.sign(shortfall)
    pending = sum(model.strength(lever) * hours.effects[:, -1] for lever, hours in evidence.levers.items())
    # In training, operators' changes helped the level back to its target. The course expects that much already.
    without_changes = -shortfall - counted
    recovery = np.maximum(direction * (without_changes - evidence.signs[:, ahead, _NEWEST]), 0)
    return np.asarray(direction * np.clip(direction * (pending - counted) - recovery, 0, np.abs(shortfall)))
