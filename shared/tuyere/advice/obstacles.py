"""Finding the hours whose readings allow no advice."""

from math import nan

import numpy as np

from tuyere.advice.hours import AdviceReason
from tuyere.advice.parameters import AdviceParameters
from tuyere.detection.memory import Memory
from tuyere.models.modelfile import Array
from tuyere.plant.levers import LEVER_TAGS
from tuyere.scoring.columns import Columns, or_else, to_columns, to_table
from tuyere.scoring.hourly import MeasuredHours
from tuyere.streams.windows import Windows

# The wind and the resistance are compared with their medians over this long.
_RECENT_H = 48
# Without one of these, a change that is on its way or a limit could be missed.
_NEEDED = (*LEVER_TAGS.values(), "oxygen_flow", "pressure_drop")
# A reading that has been missing for longer is done without.
_MISSED_FOR_H = 24


def find_obstacles(
    memory: Memory, windows: Windows, hours: MeasuredHours, readings: Columns, parameters: AdviceParameters
) -> list[AdviceReason | None]:
    """Return why each hour can have no advice, or None if it can."""
    count = len(windows)
    is_cut, is_hanging = _find_upsets(memory, windows, readings, parameters)
    is_known = ~np.isnan(to_table(readings, _NEEDED, count))
    has_gone_missing = ~is_known & memory.within("since known", is_known, _MISSED_FOR_H)
    # A long gap may hide a stoppage.
    is_long_gap = memory.run_length("gap", hours.is_stale) > parameters.settling_h
    is_doubtful = ~hours.is_whole | has_gone_missing.any(axis=1) | memory.within("since gap", is_long_gap, 1)
    conditions = {
        AdviceReason.OFF_BLAST: hours.is_off_blast,
        AdviceReason.NO_LEVERS: np.full(count, readings.keys().isdisjoint(LEVER_TAGS.values())),
        AdviceReason.STALE_READINGS: hours.is_stale,
        AdviceReason.HANGING: is_hanging,
        AdviceReason.LOW_WIND: memory.within("since upset", is_cut | hours.is_off_blast, parameters.settling_h),
        AdviceReason.DOUBTFUL_DATA: is_doubtful,
        None: np.ones(count, bool),
    }
    reasons = list(conditions)
    return [reasons[first] for first in np.argmax(list(conditions.values()), axis=0).tolist()]


def _find_upsets(
    memory: Memory, windows: Windows, readings: Columns, parameters: AdviceParameters
) -> tuple[Array, Array]:
    """Return whether the wind was cut, and whether the burden hung, in any part of each hour.

    Each hour's extreme is compared with those of other hours, so that a stove change counts as neither.
    """

    def share_of_recent(name: str, values: Array) -> Array:
        return np.asarray(values / memory.rolling_median(f"recent {name}", values, _RECENT_H))

    wind, pressure, drop = to_table(readings, ("blast_volume", "blast_pressure", "pressure_drop"), len(windows)).T
    lowest_wind = to_columns(windows.tags, windows.lows).get("blast_volume", nan)
    highest_pressure = to_columns(windows.tags, windows.highs).get("blast_pressure", nan)
    wind_share = share_of_recent("wind", wind)
    lowest_share = share_of_recent("lowest wind", np.minimum(wind, lowest_wind))
    drop_share = share_of_recent("drop", drop + np.nan_to_num(highest_pressure - pressure))
    is_cut = np.fmin(wind_share, lowest_share) < parameters.low_wind
    # In an hour with a cut, the highest pressure may be from before it.
    resistance = drop_share / np.where(is_cut, 1, or_else(wind_share, 1))
    return is_cut, resistance > parameters.hanging_from
