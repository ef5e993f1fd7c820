"""How much more heat, or less, each hour's advice should bring."""

from math import nan
from typing import NamedTuple

import numpy as np

from tuyere.advice.course import SIGNS
from tuyere.advice.evidence import HourEvidence
from tuyere.advice.model import HearthModel
from tuyere.models.modelfile import Array
from tuyere.plant.levers import Lever

_OF_LEVERS = slice(len(SIGNS) - len(Lever), None)
_NEWEST = SIGNS.index("newest casts")


class Needs(NamedTuple):
    """In °C, and 0 within the deadband. `unaided` is what would be needed if no change were on its way."""

    unaided: list[float]
    needed: list[float]


def find_needs(model: HearthModel, evidence: HourEvidence, course: Array) -> Needs:
    """Find the needs from the course, which is in °C from the target.

    The course may count only a share of a lever's change. The rest may still come, so it can reduce the need. It never
    causes one, or the advice would answer every swing of the coal feed.
    """
    ahead = model.settings.parameters.aim_h - 1
    shortfall = -course[:, ahead]
    counted = evidence.signs[:, ahead, _OF_LEVERS] @ model.weights[ahead, _OF_LEVERS]
    pending = sum(model.strength(lever) * hours.effects[:, -1] for lever, hours in evidence.levers.items())
    unaided = shortfall + counted
    # In training, operators' changes helped the level back to its target. The course expects that much already.
    direction = np.sign(shortfall)
    recovery = np.maximum(direction * (-evidence.signs[:, ahead, _NEWEST] - unaided), 0)
    uncounted = np.clip(direction * (pending - counted) - recovery, 0, np.abs(shortfall))
    deadband = _deadband(model, evidence, ahead)
    hot_deadband = model.settings.parameters.hot_deadband_factor * deadband

    def beyond_deadband(degrees: Array) -> list[float]:
        return list(np.where((degrees > deadband) | (degrees < -hot_deadband), degrees, 0).round(3).tolist())

    return Needs(beyond_deadband(unaided), beyond_deadband(shortfall - direction * uncounted))


def _deadband(model: HearthModel, evidence: HourEvidence, ahead: int) -> Array:
    parameters = model.settings.parameters
    margins = np.array([level.band.target - level.band.low if level else nan for level in evidence.levels])
    uncertainty = (model.below[ahead] + model.above[ahead]) / 2
    return np.asarray(np.minimum(parameters.deadband * uncertainty, parameters.widest_deadband * margins))
