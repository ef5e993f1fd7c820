"""The hearth model's hours as a table."""

from collections.abc import Sequence

import numpy as np

from tuyere.advice.hours import FORECAST_H, HearthHour
from tuyere.durations import to_microseconds
from tuyere.models.modelfile import Array
from tuyere.plant.levers import Lever


def hearth_columns(hours: Sequence[HearthHour]) -> dict[str, Array]:
    """Return the columns of `tuyere hearth score`. A change is 0 where none is advised."""

    def numbers(values: Sequence[float | None]) -> Array:
        return np.array(values, float)

    courses = [hour.course for hour in hours]
    changes = {f"{lever}_change": numbers([hour.advice.get(lever, 0) for hour in hours]) for lever in Lever}
    coal = [hour.levers.get(Lever.COAL) for hour in hours]
    return {
        "time": np.array([to_microseconds(hour.time) for hour in hours], "datetime64[us]"),
        "state": np.array([hour.state for hour in hours], object),
        "heat": numbers([hour.heat for hour in hours]),
        "forecast": numbers([course.forecast if course else None for course in courses]),
        "chance_cold": numbers([course.chance_cold if course else None for course in courses]),
        **changes,
        "reason": np.array([hour.reason for hour in hours], object),
        "limit": np.array([next(iter(hour.limits.values()), None) for hour in hours], object),
        "coal_pending": numbers([state.pending if state else None for state in coal]),
        "target": numbers([hour.band and hour.band[1] for hour in hours]),
        "forecast_low": numbers([course.low[FORECAST_H - 1] if course else None for course in courses]),
        "forecast_high": numbers([course.high[FORECAST_H - 1] if course else None for course in courses]),
        "flame_temperature": numbers([hour.flame_temperature for hour in hours]),
    }
