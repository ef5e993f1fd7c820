"""Trying changes of the levers on an hour's course."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite

import numpy as np

from tuyere.advice.chance import chance_under
from tuyere.advice.hours import COURSE_H, FORECAST_H, Course, HearthHour, Limit
from tuyere.advice.response import step_response
from tuyere.errors import RequestError, listing, suggestion
from tuyere.plant.blast import OFF_BLAST_SHARE
from tuyere.plant.levers import LEVER_TAGS, Lever
from tuyere.plant.tags import TAGS

# The heat balance is linear, which holds only near the present way of running.
MAX_EFFECT = 150


@dataclass(frozen=True)
class Trial:
    """The course and the flame temperature with some changes, and the limits that those changes would pass."""

    course: Course
    flame_temperature: float | None
    limits: dict[Lever, Limit]


def try_changes(hour: HearthHour, changes: Mapping[str, float]) -> Trial:
    """Add amounts to the levers at the end of an hour. Raises RequestError if they, or the hour, make no sense."""
    if not (hour.course and hour.band):
        raise RequestError("this hour has no course: the furnace was off blast, or its casts were old")
    amounts = {_checked_lever(hour, name, amount): amount for name, amount in changes.items()}
    ahead = np.arange(1.0, COURSE_H + 1)
    shift = np.zeros(COURSE_H)
    for lever, amount in amounts.items():
        state = hour.levers[lever]
        shift += amount * state.degrees_per_unit * step_response(ahead, state.acts_after_h)
    expected, low, high = np.add(shift, [hour.course.expected, hour.course.low, hour.course.high]).round(2).tolist()
    chance = chance_under(hour.band[0], expected[FORECAST_H - 1], low[FORECAST_H - 1]).round(5).item()
    flame = hour.flame_after(amounts)
    limits = {lever: limit for lever in amounts if (limit := _passed_limit(hour, amounts, lever, flame))}
    course = Course(expected, low, high, chance if shift.any() else hour.course.chance_cold)
    return Trial(course, flame, limits)


def _checked_lever(hour: HearthHour, name: str, amount: float) -> Lever:
    if name not in LEVER_TAGS:
        raise RequestError(f"{name[:64]!r} is not a lever; {suggestion(name, map(str, Lever))}")
    lever = Lever(name)
    tag = TAGS[LEVER_TAGS[lever]]
    if lever not in hour.levers:
        raise RequestError(f"this hour has no reading of {tag.name}; its levers are {listing(hour.levers)}")
    state = hour.levers[lever]
    if not isfinite(amount):
        raise RequestError(f"the change of {lever} must be a number")
    least = OFF_BLAST_SHARE * state.value if lever is Lever.WIND else max(tag.low, 0)
    if not least <= state.value + amount <= tag.high:
        raise RequestError(
            f"{lever} would go from {state.value:g} to {state.value + amount:g} {tag.unit}; "
            f"give a change from {least - state.value:+.4g} to {tag.high - state.value:+.4g}"
        )
    if abs(amount * state.degrees_per_unit) > MAX_EFFECT:
        most = abs(MAX_EFFECT / state.degrees_per_unit)
        raise RequestError(f"the model cannot judge so large a change of {lever}; give at most {most:.3g} {tag.unit}")
    return lever


def _passed_limit(hour: HearthHour, amounts: Mapping[Lever, float], lever: Lever, flame: float | None) -> Limit | None:
    """A change that brings a value back towards its limits passes none."""
    state = hour.levers[lever]
    if _leads_outside(state.value + amounts[lever], amounts[lever], state.range):
        return Limit.RANGE
    if flame and hour.flame_range and _leads_outside(flame, amounts[lever] * state.flame_per_unit, hour.flame_range):
        return Limit.FLAME_TEMPERATURE
    return None


def _leads_outside(value: float, change: float, limits: tuple[float, float]) -> bool:
    low, high = limits
    return (change > 0 and round(value, 6) > high) or (change < 0 and round(value, 6) < low)
