"""The wind compared with its recent level: whether operators have cut it, and by how much."""

from math import isnan
from typing import NamedTuple

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.tag_table import TagTable
from tuyere.detection.arithmetic import first_known, or_zero
from tuyere.detection.interface import CautionSignal
from tuyere.detection.parameters import WindParameters
from tuyere.durations import DAY
from tuyere.messages.results import Clue
from tuyere.models.modelfile import Array
from tuyere.plant.states import CautionCause
from tuyere.plant.tags import TAGS

WIND_LEVEL_KEYS = "wind total", "wind filled"
# A prefix of memory keys. A tag follows it.
WIND_CUT_KEY = "cut of "
# The tags that show the wind, best first.
_WIND_TAGS = "blast_volume", "blast_pressure"


class WindState(NamedTuple):
    """The wind in each step. The last day's level follows a cut, so the later fields go by the level before the cut."""

    now: Array  # as a share of the last day's level
    before: Array  # the same, over the minutes before the step
    held_down: Array  # either of those is low, so nothing is learned from the step
    full: Array  # the level before any cut, as a share of that in training
    shortfall: Array  # the share of `full` that has lately been missing
    is_cut: Array
    is_low: Array  # it is far under `full`, so no alarm should end


def track_wind(context: DetectorContext, readings: TagTable, off_blast: Array) -> WindState:
    memory = context.memory
    parameters = context.parameters.wind
    blowing = np.where(off_blast, np.nan, first_known(*map(readings.share, _WIND_TAGS)))
    share = np.where(off_blast, 0, blowing)
    daily, day_filled = memory.ewma_of_known("wind", blowing, context.steps_in(DAY))
    expected = 1 + day_filled * or_zero(daily - 1)
    now = share / expected
    recent, _ = memory.ewma_of_known("wind lately", now, context.steps_in(parameters.quick_cut))
    before = memory.lagged("wind before", recent)

    # The median ignores a stove change, and the average shows sooner that the wind is back.
    sustained = np.maximum(without_stove_changes(context, "wind", blowing), recent * expected)
    sustained[np.isnan(blowing)] = np.nan
    before_cut = _level_before_cut(context, readings, sustained, daily)
    # Training may be months old, so at a cold start only a wind far under its level there counts as cut.
    back_share = parameters.low_share + parameters.release_share * parameters.routine_share
    is_back = sustained > back_share * expected
    far_under = memory.latched("wind far under", sustained < parameters.low_share * expected, is_back)
    full = np.fmax(first_known(before_cut, daily), np.where(far_under, expected, np.nan))
    return WindState(
        now=now,
        before=before,
        held_down=np.fmin(now, before) < parameters.low_share,
        full=full,
        shortfall=np.maximum(1 - sustained / full, 0),
        is_cut=~np.isnan(before_cut) | far_under,
        is_low=share < parameters.low_share * np.fmax(expected, before_cut),
    )


def without_stove_changes(context: DetectorContext, name: str, values: Array) -> Array:
    """The recent median, which a stove change does not move."""
    return context.memory.rolling_median(f"{name} without dips", values, steps_over_stove_change(context))


def steps_over_stove_change(context: DetectorContext) -> int:
    """So many steps that a stove change is less than half of them."""
    return 2 * context.steps_in(context.parameters.wind.stove_change) + 1


def low_wind_caution(wind: WindState, parameters: WindParameters, readings: TagTable) -> CautionSignal:
    def evidence(row: int) -> list[Clue]:
        for tag in _WIND_TAGS:
            if not isnan(readings[tag][row]):
                return [Clue(tag, readings[tag][row], wind.full[row] * readings.usual(tag), TAGS[tag].unit).rounded()]
        return []

    return CautionSignal(CautionCause.LOW_WIND, wind.shortfall / parameters.routine_share, evidence)


def limit_widening(share: Array | float, parameters: WindParameters) -> Array:
    """How much wider the limits are at a share of the usual wind, where less was learned."""
    beyond_routine = np.maximum(np.abs(or_zero(share - 1)) - parameters.routine_share, 0)
    return np.asarray(1 + parameters.stretch * beyond_routine)


def _level_before_cut(context: DetectorContext, readings: TagTable, sustained: Array, daily: Array) -> Array:
    """The level before the cut, or NaN if there is none. A cut ends when the wind is nearly back, or after days."""
    saved = context.memory.carried
    parameters = context.parameters.wind
    tag = next((tag for tag in _WIND_TAGS if tag in readings), None)
    levels = np.full(len(sustained), np.nan)
    begins = sustained < (1 - parameters.routine_share) * daily
    if not tag or not (np.count_nonzero(begins) or WIND_CUT_KEY + tag in saved):
        return levels
    # It is saved in the tag's own unit and in seconds, so that another model can inherit it.
    scale = np.array([readings.usual(tag), context.inputs.step_s])
    level, age = (saved.pop(WIND_CUT_KEY + tag, np.array([np.nan, 0])) / scale).tolist()
    longest = context.steps_in(parameters.longest_cut)
    for row, (share, begun) in enumerate(zip(sustained.tolist(), begins.tolist(), strict=True)):
        age += 1
        if isnan(level) and begun:
            level = daily[row]
            age = 0
        elif share > (1 - parameters.release_share * parameters.routine_share) * level or age > longest:
            level = np.nan
        levels[row] = level
    if not isnan(level):
        saved[WIND_CUT_KEY + tag] = np.array([level, age]) * scale
    return levels
