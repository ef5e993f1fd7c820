"""Recognising changes that were filled forward before they came, as Tuyere's own historian source does.

Every row then has every tag, but the values move in stairs. A frozen sensor stops once, and does not keep moving on.
"""

import numpy as np

from tuyere.detection.inputs import InputSpec, StepBatch
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.models.modelfile import Array
from tuyere.plant.blast import BLAST_TAGS
from tuyere.streams.averaging import ASSUMED_DEADBAND, WIDEST_DEADBAND
from tuyere.streams.rhythm import MIN_ON_CHANGE_TAGS


def filled_deadbands(memory: Memory, intake: InputSpec, parameters: Parameters, steps: StepBatch) -> Array:
    """As `Steps.deadbands`, for tags that were filled forward. The blast tags show it, since they are never still."""
    limits = parameters.sensors
    values = steps.means
    span = intake.steps_in(limits.stair_memory, fewest=limits.freeze_steps)
    last = memory.lagged("before a stair", values)
    move = np.fmax(steps.highs - last, last - steps.lows)
    flat = move <= 1e-12 * np.abs(last)
    was_flat = memory.lagged("flat before", memory.run_length("flat", flat)) > 1
    stair = was_flat & (move > limits.least_stair * np.abs(last)) & (move < 2 * WIDEST_DEADBAND * np.abs(last))
    flat_share, _ = memory.ewma_of_known("flat share", np.where(np.isnan(move), np.nan, flat), span)

    blast = np.isin(intake.tags, BLAST_TAGS)
    seldom_flat = flat_share < limits.seldom_flat
    is_lively = memory.latched("lively", (move > 0) & ~flat & seldom_flat, stair & ~seldom_flat)
    is_stepping = memory.latched("stepping", stair & (flat_share > limits.mostly_flat), seldom_flat)
    has_stepped = memory.within("blast stair", stair[:, blast].any(axis=1), span)
    is_filled = (is_stepping[:, blast].sum(axis=1) >= MIN_ON_CHANGE_TAGS) & has_stepped

    widest = WIDEST_DEADBAND * np.abs(last)
    deadbands = memory.ffill("stair", np.where(stair, np.minimum(move, widest), np.nan))
    deadbands = np.where(np.isnan(deadbands), ASSUMED_DEADBAND * np.abs(values), deadbands)
    return np.where(is_filled[:, None] & ~is_lively, deadbands, np.nan)
