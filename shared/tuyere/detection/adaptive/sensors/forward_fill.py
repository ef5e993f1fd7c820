"""Recognising on-change data that was filled forward before it arrived, as Tuyere's own historian source does.

Every row then has every tag, but the values move in stairs. A frozen sensor stops once, and does not keep moving on.
"""

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.arithmetic import any_in_row
from tuyere.detection.inputs import StepBatch
from tuyere.detection.memory import NEARLY_ZERO
from tuyere.models.modelfile import Array
from tuyere.streams.averaging import ASSUMED_DEADBAND, WIDEST_DEADBAND
from tuyere.streams.rhythm import MIN_ON_CHANGE_TAGS


def infer_deadbands(context: DetectorContext, steps: StepBatch, is_blast: Array) -> Array:
    """The deadband of each tag that was filled forward, or NaN. The blast tags show it, since they are never still."""
    memory = context.memory
    limits = context.parameters.sensors
    values = steps.means
    span = context.steps_in(limits.stair_memory, fewest=limits.freeze_steps)
    last = memory.lagged("before a stair", values)
    size = np.abs(last)
    move = np.fmax(steps.highs - last, last - steps.lows)
    flat = move <= 1e-12 * size
    was_flat = memory.lagged("flat before", memory.run_length("flat", flat)) > 1
    stair = was_flat & (move > limits.least_stair * size) & (move < 2 * WIDEST_DEADBAND * size)
    flat_share, _ = memory.ewma_of_known("flat share", np.where(np.isnan(move), np.nan, flat + NEARLY_ZERO), span)

    seldom_flat = flat_share < limits.seldom_flat
    is_continuous = memory.latched("lively", (move > 0) & ~flat & seldom_flat, stair & ~seldom_flat)
    is_stepping = memory.latched("stepping", stair & (flat_share > limits.mostly_flat), seldom_flat)
    has_stepped = memory.within("blast stair", any_in_row(stair & is_blast), span)
    is_filled = (is_stepping[:, is_blast].sum(axis=1) >= MIN_ON_CHANGE_TAGS) & has_stepped

    widest = WIDEST_DEADBAND * size
    deadbands = memory.ffill("stair", np.where(stair, np.minimum(move, widest), np.nan))
    deadbands = np.where(np.isnan(deadbands), ASSUMED_DEADBAND * np.abs(values), deadbands)
    return np.where(is_filled[:, None] & ~is_continuous, deadbands, np.nan)
