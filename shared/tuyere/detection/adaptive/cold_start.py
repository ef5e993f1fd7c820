"""The caution for a resistance that is high from a cold start, or rises before its baseline has formed.

That may be a hang, or another operating point months after training. Without rods the two look alike. So the baseline
follows it and no alarm lasts, but a `drifting` caution stands until the resistance is back, rods show that the burden
moves, or the furnace has run so for longer than any hang.
"""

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


def start_age(context: DetectorContext) -> None:
    """Call this before the baselines are updated. An older release saved them without an age: that is no cold start."""
    saved = context.memory.carried
    age_s = context.parameters.normals.longest_hang.total_seconds() if BASELINE_KEY in saved else 0.0
    saved.setdefault(_AGE_KEY, np.array([age_s]))


def cold_start_caution(context: DetectorContext, diagnoser: Diagnoser, column: int, at_limit: float) -> CautionSignal:
    """`column` is the pressure feature's, and `at_limit` the rise in swings at which it alarms."""
    memory = context.memory
    parameters = context.parameters
    deviations = diagnoser.observation.deviations
    wind = diagnoser.observation.wind
    # A cut wind has its own caution, and does not show that the furnace can run at this resistance.
    resistance = np.where(wind.is_cut | wind.held_down, np.nan, deviations.drift[:, column])
    age_s = memory.carried[_AGE_KEY] + np.cumsum(~np.isnan(resistance)) * context.inputs.step_s
    memory.carried[_AGE_KEY] = age_s[-1:]
    is_young = age_s <= _YOUNG_SETTLING_TIMES * parameters.normals.settling.total_seconds()
    stove_change_s = parameters.wind.stove_change.total_seconds()

    sustained = np.where(np.isnan(resistance), np.nan, without_stove_changes(context, "since training", resistance))
    # Until the median covers two stove changes, at the start or after a gap, a low level may be the dip of one.
    unbroken_s = memory.run_length("resistance known", ~np.isnan(resistance)) * context.inputs.step_s
    reference = _lowest_so_far(context, np.where(is_young & (unbroken_s > 2 * stove_change_s), sustained, np.nan))
    share = (sustained - reference) / (parameters.caution.drift_share * at_limit)
    # It begins where any drift would. Its level is 1 where a drift would end, so that it comes back after a gap.
    level = share / parameters.caution.release

    rod_travel = deviations.drift[:, diagnoser.features.named("rod_travel")]
    rod_travel = without_stove_changes(context, "rod travel", rod_travel)
    rods_move = (rod_travel > -parameters.diagnosis.noticeable_swings).any(axis=1)
    steps_back = memory.run_length("resistance back", memory.ffill("resistance level", level) < 1)
    is_back = steps_back > context.steps_in(parameters.wind.stove_change)
    begins = is_young & (age_s > stove_change_s) & (share >= 1) & ~rods_move
    ends = is_back | rods_move | (age_s > parameters.normals.longest_hang.total_seconds())
    stands = memory.latched(COLD_START_KEY + "high resistance", begins, ends)

    def evidence(row: int) -> list[Clue]:
        rise = (resistance[row] - reference[row]) * diagnoser.features[column].swing
        return [diagnoser.clue(row, column, usual=deviations.actual[row, column] * np.exp(-rise))]

    return CautionSignal(CautionCause.DRIFTING, np.where(stands, np.maximum(level, 0), np.nan), evidence)


def _lowest_so_far(context: DetectorContext, resistance: Array) -> Array:
    """The running minimum, starting from the level in training, which is 0."""
    lowest = np.fmin(np.fmin.accumulate(resistance), context.memory.carried.get(_LOWEST_KEY, 0))
    context.memory.carried[_LOWEST_KEY] = lowest[-1:]
    return np.asarray(lowest)
