"""Finding where a feed is poorer than in training, which makes the forecast's errors larger in a calm furnace."""

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.sensors.profiles import SensorSet
from tuyere.detection.adaptive.tag_table import mean_known
from tuyere.detection.inputs import MISSED_SAMPLES_BRIDGED, StepBatch
from tuyere.models.modelfile import Array

# The top pressure is not among these: it is held at a set point, so its recent level replaces it well.
_RESISTANCE_TAGS = "blast_volume", "blast_pressure"


def feed_degradation(context: DetectorContext, sensors: SensorSet, steps: StepBatch, usable: Array) -> Array:
    """For each step and forecast target, from 0 to 1. It is 1 when half of the target's tags are lost or too slow."""
    came_every_step = np.less_equal(context.inputs.hold_steps, MISSED_SAMPLES_BRIDGED)
    too_slow = context.memory.within("missed a step", np.isnan(steps.means) & came_every_step, 1)
    degraded = sensors.table(too_slow | np.isnan(usable))
    shares = [mean_known(degraded.stack(tags)) for tags in (_RESISTANCE_TAGS, degraded.members("top_temperature"))]
    return np.asarray(np.minimum(2 * np.nan_to_num(np.column_stack(shares)), 1))
