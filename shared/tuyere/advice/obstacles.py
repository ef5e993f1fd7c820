"""Finding the hours whose readings allow no advice."""

from math import nan
from typing import NamedTuple

import numpy as np

from tuyere.advice.heat_balance import HELD_FOR_H
from tuyere.advice.hours import AdviceReason
from tuyere.advice.model import HearthSettings
from tuyere.detection.memory import Memory
from tuyere.models.modelfile import Array
from tuyere.plant.levers import LEVER_TAGS
from tuyere.scoring.columns import Columns, or_else, to_columns, to_table
from tuyere.scoring.hourly import MeasuredHours
from tuyere.streams.windows import Windows

# The wind, the coal and the resistance are compared with their medians over this long.
_RECENT_H = 48
# Without one of these, a change that is on its way or a limit could be missed.
_NEEDED = (*LEVER_TAGS.values(), "oxygen_flow", "pressure_drop")


class _Upsets(NamedTuple):
    is_wind_cut: Array
    is_coal_off: Array
    is_hanging: Array


def find_obstacles(
    memory: Memory, windows: Windows, hours: MeasuredHours, readings: Columns, model: HearthSettings
) -> list[AdviceReason | None]:
    """Return why each hour can have no advice, or None if it can."""
    count = len(windows)
    settling_h = model.parameters.settling_h
    upsets = _find_upsets(memory, windows, hours.is_off_blast, readings, model)
    has_gone_missing, has_begun = _find_breaks(memory, readings, count)
    # A long gap may hide a stoppage.
    is_long_gap = memory.run_length("gap", hours.is_stale) > settling_h
    conditions = {
        AdviceReason.OFF_BLAST: hours.is_off_blast,
        AdviceReason.NO_LEVERS: np.full(count, readings.keys().isdisjoint(LEVER_TAGS.values())),
        AdviceReason.STALE_READINGS: hours.is_stale,
        AdviceReason.HANGING: upsets.is_hanging,
        AdviceReason.LOW_WIND: memory.within("since wind cut", upsets.is_wind_cut | hours.is_off_blast, settling_h),
        AdviceReason.COAL_OFF: memory.within("since coal off", upsets.is_coal_off, settling_h),
        AdviceReason.DOUBTFUL_DATA: ~hours.is_whole | has_gone_missing | memory.within("since gap", is_long_gap, 1),
        AdviceReason.STARTING: memory.within("since start", has_begun, settling_h),
        None: np.ones(count, bool),
    }
    reasons = list(conditions)
    return [reasons[first] for first in np.argmax(list(conditions.values()), axis=0).tolist()]


def _find_breaks(memory: Memory, readings: Columns, count: int) -> tuple[Array, Array]:
    """Return whether a needed reading has lately gone missing, and whether one of a lever has begun."""
    is_known = ~np.isnan(to_table(readings, _NEEDED, count))
    is_recent = memory.within("since known", is_known, HELD_FOR_H)
    was_recent = memory.lagged("was known", is_recent.astype(float)) == 1
    has_begun = (is_known & ~was_recent)[:, : len(LEVER_TAGS)]
    return np.asarray((is_recent & ~is_known).any(axis=1)), np.asarray(has_begun.any(axis=1))


def _find_upsets(
    memory: Memory, windows: Windows, is_off_blast: Array, readings: Columns, model: HearthSettings
) -> _Upsets:
    """A cut of the wind and a hang count in any part of an hour.

    Each hour's extreme is compared with those of other hours, so that a stove change counts as neither.
    """
    tags = "blast_volume", "coal_injection", "pressure_drop", "blast_pressure"
    wind, coal, drop, pressure = to_table(readings, tags, len(windows)).T
    lowest_wind = np.minimum(wind, to_columns(windows.tags, windows.lows).get("blast_volume", nan))
    highest_pressure = to_columns(windows.tags, windows.highs).get("blast_pressure", nan)
    highest_drop = drop + np.nan_to_num(highest_pressure - pressure)
    now = np.column_stack([wind, coal, highest_drop, lowest_wind])
    # An hour off blast counts as a usual one. Otherwise the slow start after a long stop would be its own yardstick.
    usual = [*(model.usual_readings.get(tag, nan) for tag in tags[:3]), nan]
    recent = memory.rolling_median("recent levels", np.where(is_off_blast[:, None], usual, now), _RECENT_H)
    wind_share, coal_share, drop_share, lowest_share = (now / np.where(recent > 0, recent, nan)).T
    is_wind_cut = np.fmin(wind_share, lowest_share) < model.parameters.low_wind
    # In an hour with a cut, the highest pressure may be from before it.
    resistance = drop_share / np.where(is_wind_cut, 1, or_else(wind_share, 1))
    return _Upsets(is_wind_cut, coal_share < model.parameters.low_coal, resistance > model.parameters.hanging_from)
