"""The level's course over the next hours.

The course is a weighted sum of signs that each speak for a warmer hearth, so no weight is negative.
"""

from collections.abc import Mapping, Sequence
from math import nan

import numpy as np

from tuyere.advice.heat_balance import LeverHours
from tuyere.advice.hours import COURSE_H
from tuyere.advice.levels import Level
from tuyere.advice.parameters import AdviceParameters
from tuyere.detection.memory import Memory
from tuyere.models.modelfile import Array
from tuyere.plant.levers import Lever
from tuyere.scoring.columns import Columns, or_else

# Each rises before the metal warms: the gas does more of the reduction, and a hot furnace is tighter and has a hotter
# top. The figure is a change that counts like 10 °C in the casts, until the fit has weighed it.
TRENDS = {"gas_utilisation": 1.0, "pressure_drop": 5.0, "top_temperature": 20.0}
_TREND_DEGREES = 10
_MAX_TREND = 3
_CAST_SIGNS = ("newest casts", "level", "level over 6 h", "level over 24 h", "silicon", "silicon's rise")
SIGNS = (*_CAST_SIGNS, *TRENDS, *Lever)
_REMEMBERED_H = 48


def find_signs(
    memory: Memory,
    levels: Sequence[Level | None],
    readings: Columns,
    levers: Mapping[Lever, LeverHours],
    parameters: AdviceParameters,
) -> Array:
    """Return the SIGNS in °C, by hour, hour ahead and sign. One that is not known is 0."""
    rows = [(*each[:4], each.band.target) if each else (nan,) * 5 for each in levels]
    temperature, newest, silicon, newest_silicon, target = np.array(rows).T
    level = temperature - target
    past_levels = memory.recent("levels", level, _REMEMBERED_H)
    past_silicon = memory.recent("silicon", silicon, _REMEMBERED_H)
    casts = newest - target, level, _mean(past_levels, 6), _mean(past_levels, 24)
    columns = [*casts, newest_silicon, newest_silicon - _mean(past_silicon, 6)]
    for tag, unit in TRENDS.items():
        past = memory.recent(f"past {tag}", or_else(readings.get(tag, nan), level * nan), _REMEMBERED_H)
        columns.append(_TREND_DEGREES * np.clip((_mean(past, 2) - _mean(past, 12)) / unit, -_MAX_TREND, _MAX_TREND))

    signs = np.zeros((len(levels), COURSE_H, len(SIGNS)))
    signs[:, :, : len(columns)] = np.nan_to_num(np.transpose(columns))[:, None]
    large = parameters.large_effect
    for lever, hours in levers.items():
        signs[:, :, SIGNS.index(lever)] = large * np.arcsinh(hours.effects[:, :COURSE_H] / large)
    return signs


def weigh(signs: Array, weights: Array) -> Array:
    """Return the course in °C from the target, by hour and hour ahead."""
    return np.asarray((signs * weights).sum(axis=2))


def _mean(past: Array, fading_h: float) -> Array:
    """Average the known values of each row's last hours, with weights that fade with age."""
    weights = np.exp(np.arange(-past.shape[1], 0) / fading_h)
    with np.errstate(invalid="ignore"):
        return np.asarray((np.nan_to_num(past) @ weights) / (~np.isnan(past) @ weights))
