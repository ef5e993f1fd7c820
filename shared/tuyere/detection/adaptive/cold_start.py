"""Cautions for a rise in resistance that the monitor did not see: before a cold start, or during a long gap.

That may be a hang, or another operating point. Without rods the two look alike. So the baseline
follows it and no alarm lasts, but a `drifting` caution stands until the resistance is back, rods show that the burden
moves, or the furnace has run so for longer than any hang.
"""

from typing import NamedTuple

import numpy as np

from tuyere.detection.adaptive.baseline import BASELINE_KEY
from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.diagnosis import Diagnoser
from tuyere.detection.adaptive.wind import without_stove_changes
from tuyere.detection.interface import CautionSignal
from tuyere.messages.results import Clue
from tuyere.models.modelfile import Array
from tuyere.plant.states import CautionCause

# A prefix of memory keys. The next model inherits them, since a change of model is no cold start.
COLD_START_KEY = "cold start: "
_AGE_KEY = COLD_START_KEY + "seconds"
_LOWEST_KEY = "lowest resistance at the start"
# For this many settling times, a baseline still moves fast enough to follow a mild hang.
_YOUNG_SETTLING_TIMES = 2


class _Start(NamedTuple):
    """A moment from which the monitor sees the resistance again."""

    key: str  # in memory
    age_s: Array  # for how long the resistance has been known since, or NaN before it
    reference: Array  # the resistance from which a rise is counted


def start_age(context: DetectorContext) -> None:
    """Call this before the baselines are updated. An older release saved them without an age: that is no cold start."""
    saved = context.memory.carried
    age_s = context.parameters.normals.longest_hang.total_seconds() if BASELINE_KEY in saved else 0.0
    saved.setdefault(_AGE_KEY, np.array([age_s]))


def unseen_rise_cautions(
    context: DetectorContext, diagnoser: Diagnoser, column: int, at_limit: float
) -> list[CautionSignal]:
    """`column` is the pressure feature's, and `at_limit` the rise in swings at which it alarms."""
    observation = diagnoser.observation
    drift = observation.deviations.drift
    # A cut wind has its own caution, and does not show that the furnace can run at this resistance.
    resistance = np.where(observation.wind.is_cut | observation.wind.held_down, np.nan, drift[:, column])
    sustained = np.where(np.isnan(resistance), np.nan, without_stove_changes(context, "since training", resistance))
    age_s = context.memory.carried[_AGE_KEY] + np.cumsum(~np.isnan(resistance)) * context.inputs.step_s
    context.memory.carried[_AGE_KEY] = age_s[-1:]
    rod_travel = without_stove_changes(context, "rod travel", drift[:, diagnoser.features.named("rod_travel")])
    rods_move = np.asarray((rod_travel > -context.parameters.diagnosis.noticeable_swings).any(axis=1))

    def caution(start: _Start) -> CautionSignal:
        def evidence(row: int) -> list[Clue]:
            rise = (resistance[row] - start.reference[row]) * diagnoser.features[column].swing
            return [diagnoser.clue(row, column, usual=observation.deviations.actual[row, column] * np.exp(-rise))]

        share = (sustained - start.reference) / (context.parameters.caution.drift_share * at_limit)
        return CautionSignal(CautionCause.DRIFTING, _level(context, start, share, rods_move), evidence)

    is_missing = np.isnan(drift[:, column]) & ~observation.checked.off_blast
    return [caution(_cold_start(context, sustained, age_s)), caution(_after_gap(context, sustained, age_s, is_missing))]


def _cold_start(context: DetectorContext, sustained: Array, age_s: Array) -> _Start:
    """Count a rise from the level in training, or from the lowest level since the start."""
    # Until the median covers two stove changes, at the start or after a gap, a low level may be the dip of one.
    unbroken_s = context.memory.run_length("resistance known", ~np.isnan(sustained)) * context.inputs.step_s
    is_settled = unbroken_s > 2 * context.parameters.wind.stove_change.total_seconds()
    reference = _lowest_so_far(context, np.where(_is_young(context, age_s) & is_settled, sustained, np.nan))
    return _Start("resistance", age_s, reference)


def _after_gap(context: DetectorContext, sustained: Array, age_s: Array, is_missing: Array) -> _Start:
    """Count a rise from the level before the last gap that was long enough for the baseline to be given up."""
    memory = context.memory
    missing_before = memory.lagged("resistance was missing", memory.run_length("resistance missing", is_missing))
    gap_ends = ~is_missing & (missing_before > context.steps_in(context.parameters.normals.settling))
    level_before = memory.lagged("resistance before", memory.ffill("last resistance", sustained))
    reference = memory.ffill("resistance before the gap", np.where(gap_ends, level_before, np.nan))
    age_at_gap_s = memory.ffill("age at the gap", np.where(gap_ends, age_s, np.nan))
    return _Start("resistance after a gap", age_s - age_at_gap_s, reference)


def _level(context: DetectorContext, start: _Start, share: Array, rods_move: Array) -> Array:
    """Return the caution level, or NaN where none stands. `share` is 1 at the rise at which any drift begins one."""
    memory = context.memory
    parameters = context.parameters
    # The level is 1 where a drift's caution would end, so that this one comes back after a gap.
    level = share / parameters.caution.release
    steps_back = memory.run_length(f"{start.key} back", memory.ffill(f"{start.key} level", level) < 1)
    is_back = steps_back > context.steps_in(parameters.wind.stove_change)
    is_past_stove_change = start.age_s > parameters.wind.stove_change.total_seconds()
    begins = _is_young(context, start.age_s) & is_past_stove_change & (share >= 1) & ~rods_move
    ends = is_back | rods_move | (start.age_s > parameters.normals.longest_hang.total_seconds())
    stands = memory.latched(f"{COLD_START_KEY}high {start.key}", begins, ends)
    return np.where(stands, np.maximum(level, 0), np.nan)


def _is_young(context: DetectorContext, age_s: Array) -> Array:
    return age_s <= _YOUNG_SETTLING_TIMES * context.parameters.normals.settling.total_seconds()


def _lowest_so_far(context: DetectorContext, resistance: Array) -> Array:
    """The running minimum, starting from the level in training, which is 0."""
    lowest = np.fmin(np.fmin.accumulate(resistance), context.memory.carried.get(_LOWEST_KEY, 0))
    context.memory.carried[_LOWEST_KEY] = lowest[-1:]
    return np.asarray(lowest)
