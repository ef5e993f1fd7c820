"""How a baseline goes back to the level from which it settled."""

import numpy as np
import pandas as pd

from support import MINUTE, START
from tuyere.detection.adaptive.baseline import BASELINE_KEY, track_baselines
from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.features import FeatureSet, FittedFeature
from tuyere.detection.adaptive.wind import WindState
from tuyere.detection.inputs import InputSpec
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.plant.config import Furnace, Plant


def test_a_baseline_that_was_held_as_for_a_hang_still_goes_back_to_its_former_level_at_once():
    history = pd.DataFrame({"flow": [1.0, 2.0]}, pd.date_range(START, periods=2, freq="min"))
    inputs = InputSpec.fit(history, Plant(), Furnace(), MINUTE)
    feature = FittedFeature(name="flow", unit="", watched=True, sampled=False, memory_steps=240, settles=True)
    # Holding a baseline in the step in which it would go back keeps its former level of 10, but resets the counts.
    memory = Memory(carried={BASELINE_KEY: np.array([[0.0], [240], [10], [0], [0]])})
    full = np.ones(8)
    never = np.zeros(8, bool)
    wind = WindState(full, full, never, full, 0 * full, never, never)

    context = DetectorContext(memory, inputs, Parameters())
    baselines = track_baselines(context, FeatureSet([feature]), np.full((8, 1), 10.0), wind, full[:, None])

    assert baselines.level[[0, -1], 0].tolist() == [0, 10]
    assert np.isnan(baselines.former[-1, 0])
