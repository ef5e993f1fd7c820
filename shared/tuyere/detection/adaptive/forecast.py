"""Forecasting the gas resistance and the top temperature some minutes ahead.

The forecast knows the furnace's routine: charging cycles, stove changes, and its answer to the set points. So its
errors are what the routine does not explain. It sees only changes, and holds at any operating point.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tuyere.detection.adaptive.gru import has_gru, run_gru
from tuyere.detection.adaptive.signals import Signal
from tuyere.detection.adaptive.signs import PRESSURE_SIGNS
from tuyere.detection.inputs import InputSpec
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.models.modelfile import Array

# The signs that are forecast, each by the names that it can have. A hang and a channel show in these first.
TARGETS = PRESSURE_SIGNS, ("top_temperature",)
# The features: each input's latest change, and its distance from three of its averages.
BLOCKS = 4


@dataclass(frozen=True)
class Forecaster:
    """`weights` has `linear`, and the GRU's arrays if there is one. With neither, the forecast is "no change".

    Levels come in swings, with a column a signal. Results have a column for each of TARGETS, and NaN for one that the
    furnace lacks.
    """

    weights: Mapping[str, Array]
    signals: list[Signal]
    intake: InputSpec
    parameters: Parameters

    @cached_property
    def horizon(self) -> int:
        """In steps."""
        return self.intake.steps_in(self.parameters.forecast.horizon)

    @cached_property
    def inputs(self) -> list[int]:
        """The columns of the signs and the settings. A plant's own columns may be hundreds, and would be overfitted."""
        used = ((signal.is_sign or not signal.watched) and not signal.sampled for signal in self.signals)
        return [column for column, is_used in enumerate(used) if is_used]

    @cached_property
    def targets(self) -> dict[int, int]:
        """For each target that the furnace has, its column among the signals."""
        return {
            target: column
            for target, names in enumerate(TARGETS)
            for column, signal in enumerate(self.signals)
            if signal.is_sign and signal.name in names
        }

    def of_targets(self, table: Array) -> Array:
        """The targets' columns, of a table with a column a signal."""
        chosen = np.full((len(table), len(TARGETS)), np.nan)
        chosen[:, list(self.targets)] = table[:, list(self.targets.values())]
        return chosen

    def features(self, memory: Memory, levels: Array) -> Array:
        """The BLOCKS side by side, each with a column an input. What is unknown counts as no change."""
        levels = levels[:, self.inputs]
        factor = self.parameters.forecast.span_factor
        spans = 1 + self.horizon / 2 * factor ** np.arange(BLOCKS - 1)
        averages = [
            memory.ewma_of_known(f"forecast average {number}", levels, span)[0] for number, span in enumerate(spans)
        ]
        pasts = memory.lagged("forecast last", levels), *averages
        return np.asarray(np.nan_to_num(np.hstack([levels - past for past in pasts])))

    def errors(self, memory: Memory, levels: Array) -> Array:
        """How far each step is above what was forecast for it, a horizon earlier."""
        actual = self.of_targets(levels)
        forecast = actual.copy()
        if self.weights:
            features = self.features(memory, levels)
            forecast += features @ self.weights["linear"]
            if has_gru(self.weights):
                forecast += run_gru(memory, self.weights, features, self.parameters.prediction.gru_reach)
        return np.asarray(actual - memory.lagged("forecast", forecast, self.horizon))
