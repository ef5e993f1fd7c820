"""The blast beside its recent level."""

from math import isnan
from typing import NamedTuple

import numpy as np

from tuyere.detection.adaptive.readings import Readings, first_known
from tuyere.detection.inputs import InputSpec
from tuyere.detection.interface import CautionSignal
from tuyere.detection.memory import Memory
from tuyere.detection.parameters.wind import WindParameters
from tuyere.durations import DAY
from tuyere.messages.results import Clue
from tuyere.models.modelfile import Array
from tuyere.plant.states import CautionCause
from tuyere.plant.tags import TAGS

# In memory. The second has a tag after it.
WIND_LEVEL = "wind total", "wind filled"
WIND_CUT = "cut of "
_WITNESSES = "blast_volume", "blast_pressure"


class Wind(NamedTuple):
    """The blast as a share of its level over the last day: in each step, and over the minutes before it.

    Nothing is learned from a step in which it is `held_down`. The day's level follows a cut, so the rest go by `full`,
    the level before the cut as a share of that in training. `shortfall` is the share of it that has lately been
    missing. In a step that is `restrained`, no alarm should end.
    """

    now: Array
    before: Array
    held_down: Array
    full: Array
    shortfall: Array
    is_cut: Array
    low_wind: Array


def wind_of(
    memory: Memory, intake: InputSpec, parameters: WindParameters, readings: Readings, off_blast: Array
) -> Wind:
    blowing = np.where(off_blast, np.nan, first_known(*map(readings.share, _WITNESSES)))
    share = np.where(off_blast, 0, blowing)
    day, seen = memory.ewma_of_known("wind", blowing, intake.steps_in(DAY))
    expected = 1 + seen * np.nan_to_num(day - 1)
    now = share / expected
    lately, _ = memory.ewma_of_known("wind lately", now, intake.steps_in(parameters.quick_cut))
    before = memory.lagged("wind before", lately)

    # The median outvotes a stove change, and the average shows sooner that the wind is back.
    kept = np.maximum(without_dips(memory, intake, parameters, "wind", blowing), lately * expected)
    kept[np.isnan(blowing)] = np.nan
    before_cut = _level_before_cut(memory, intake, parameters, readings, kept, day)
    # Training may be months old, so at a cold start only a wind far under its level there counts as cut.
    back_share = parameters.low_share + parameters.release_share * parameters.routine_share
    far_under = memory.latched("wind far under", kept < parameters.low_share * expected, kept > back_share * expected)
    full = np.fmax(first_known(before_cut, day), np.where(far_under, expected, np.nan))
    return Wind(
        now=now,
        before=before,
        held_down=np.fmin(now, before) < parameters.low_share,
        full=full,
        shortfall=np.maximum(1 - kept / full, 0),
        is_cut=~np.isnan(before_cut) | far_under,
        low_wind=share < parameters.low_share * np.fmax(expected, before_cut),
    )


def without_dips(memory: Memory, intake: InputSpec, parameters: WindParameters, name: str, values: Array) -> Array:
    """The recent median, over so long that a stove change is less than half of it."""
    return memory.rolling(f"{name} without dips", values, 2 * intake.steps_in(parameters.stove_change) + 1, "median")


def low_wind_caution(wind: Wind, parameters: WindParameters, readings: Readings) -> CautionSignal:
    def evidence(row: int) -> list[Clue]:
        tags = [TAGS[name] for name in _WITNESSES if not np.isnan(readings[name][row])][:1]
        return [
            Clue.rounded(tag.name, readings[tag.name][row], wind.full[row] * readings.usual(tag.name), tag.unit)
            for tag in tags
        ]

    return CautionSignal(CautionCause.LOW_WIND, wind.shortfall / parameters.routine_share, evidence)


def _level_before_cut(
    memory: Memory, intake: InputSpec, parameters: WindParameters, readings: Readings, kept: Array, day: Array
) -> Array:
    """NaN unless the wind is cut. A cut ends when the wind is nearly back, or when it has stood for days."""
    witness = next((tag for tag in _WITNESSES if tag in readings), None)
    levels = np.full(len(kept), np.nan)
    begins = kept < (1 - parameters.routine_share) * day
    if not witness or not (begins.any() or WIND_CUT + witness in memory.carried):
        return levels
    # It is remembered in the tag's own unit and in seconds, so that another model can take it over.
    scale = np.array([readings.usual(witness), intake.step_s])
    level, age = (memory.carried.pop(WIND_CUT + witness, np.array([np.nan, 0])) / scale).tolist()
    longest = intake.steps_in(parameters.longest_cut)
    for row, (share, begun) in enumerate(zip(kept.tolist(), begins.tolist(), strict=True)):
        age += 1
        if isnan(level) and begun:
            level = day[row]
            age = 0
        elif share > (1 - parameters.release_share * parameters.routine_share) * level or age > longest:
            level = np.nan
        levels[row] = level
    if not isnan(level):
        memory.carried[WIND_CUT + witness] = np.array([level, age]) * scale
    return levels


def stretch_at(share: Array | float, parameters: WindParameters) -> Array:
    """How much wider the limits are at a share of the usual wind, where less was learned."""
    beyond_routine = np.maximum(np.abs(np.nan_to_num(share - 1)) - parameters.routine_share, 0)
    return np.asarray(1 + parameters.stretch * beyond_routine)
