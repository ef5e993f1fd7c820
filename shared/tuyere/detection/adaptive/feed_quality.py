"""Finding where a feed is poorer than in training, which makes the forecast's errors larger in a calm furnace."""

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.sensors.profiles import SensorSet
from tuyere.detection.arithmetic import mean_known, or_zero, side_by_side
from tuyere.detection.inputs import MISSED_SAMPLES_BRIDGED, StepBatch
from tuyere.models.modelfile import Array

# The top pressure is not among these: it is held at a set point, so its recent level replaces it well.
_RESISTANCE_TAGS = "blast_volume", "blast_pressure"


def feed_degradation(context: DetectorContext, sensors: SensorSet, steps: StepBatch, usable: Array) -> Array:
    """For each step and forecast target, from 0 to 1. It is 1 when half of the target's tags are lost or too slow."""
    came_every_step = context.inputs.holds <= MISSED_SAMPLES_BRIDGED
    too_slow = context.memory.within("missed a step", np.isnan(steps.means) & came_every_step, 1)
    degraded = sensors.table((too_slow | np.isnan(usable)).astype(float))
    shares = [mean_known(degraded.stack(tags)) for tags in (_RESISTANCE_TAGS, degraded.members("top_temperature"))]
    return np.asarray(np.minimum(2 * or_zero(side_by_side(*shares)), 1))
