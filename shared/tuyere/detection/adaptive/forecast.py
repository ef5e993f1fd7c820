"""Forecasting the gas resistance and the top temperature some minutes ahead.

The forecast learns the furnace's routine: charging cycles, stove changes, and its response to the set points. So its
errors are what the routine does not explain. It uses only changes, and so works at any operating point.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tuyere.detection.adaptive.feature_specs import PRESSURE_FEATURES
from tuyere.detection.adaptive.features import FeatureSet
from tuyere.detection.adaptive.gru import has_gru, run_gru
from tuyere.detection.arithmetic import or_zero
from tuyere.detection.inputs import InputSpec
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.models.modelfile import Array

# The features that are forecast, each by the names that it can have. A hang and a channel show in these first.
TARGETS = PRESSURE_FEATURES, ("top_temperature",)
RESISTANCE, TOP = range(len(TARGETS))
# Each input's latest change, and its distance from three of its averages.
REGRESSORS_PER_INPUT = 4


@dataclass(frozen=True)
class FeatureForecaster:
    """Takes levels in swings with a column per feature, and gives a column per target: NaN if the furnace lacks it.

    `weights` has `linear`, and the GRU's arrays if there is one. With neither, the forecast is "no change".
    """

    weights: Mapping[str, Array]
    features: FeatureSet
    inputs: InputSpec
    parameters: Parameters

    @cached_property
    def horizon_steps(self) -> int:
        return self.inputs.steps_in(self.parameters.forecast.horizon)

    @cached_property
    def input_columns(self) -> list[int]:
        """The built-in features and the settings. A plant's own tags may be hundreds, and would be overfitted."""
        used = (self.features.array("is_built_in") | ~self.features.array("watched")) & ~self.features.array("sampled")
        return [int(column) for column in np.flatnonzero(used)]

    @cached_property
    def target_columns(self) -> dict[int, int]:
        """For each target that the furnace has, its column among the features."""
        columns = self.features.furnace_columns
        return {target: columns[name] for target, names in enumerate(TARGETS) for name in names if name in columns}

    @cached_property
    def _spans(self) -> list[float]:
        """The span of each average among the regressors."""
        factors = self.parameters.forecast.span_factor ** np.arange(REGRESSORS_PER_INPUT - 1)
        return [1 + self.horizon_steps / 2 * factor for factor in factors.tolist()]

    def select_targets(self, table: Array) -> Array:
        selected = np.full((len(table), len(TARGETS)), np.nan, order="F")
        for target, column in self.target_columns.items():
            selected[:, target] = table[:, column]
        return selected

    def regressors(self, memory: Memory, levels: Array) -> Array:
        """Blocks of regressors side by side, each with a column per input. What is unknown counts as no change."""
        levels = levels[:, self.input_columns]
        pasts = [memory.lagged("forecast last", levels)]
        for block, span in enumerate(self._spans):
            pasts.append(memory.ewma_of_known(f"forecast average {block}", levels, span)[0])
        return or_zero(np.concatenate([levels - past for past in pasts], axis=1))

    def errors(self, memory: Memory, levels: Array) -> Array:
        """How far each step is above what was forecast for it, a horizon earlier."""
        actual = self.select_targets(levels)
        forecast = actual.copy()
        if self.weights:
            regressors = self.regressors(memory, levels)
            forecast += regressors @ self.weights["linear"]
            if has_gru(self.weights):
                forecast += run_gru(memory, self.weights, regressors, self.parameters.prediction.gru_reach)
        return np.asarray(actual - memory.lagged("forecast", forecast, self.horizon_steps))
