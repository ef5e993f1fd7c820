"""Predicting each step from those before: a linear path, and perhaps a GRU for what that leaves."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tuyere.detection.adaptive.gru import has_gru, run_gru
from tuyere.detection.memory import Memory
from tuyere.detection.parameters.prediction import PredictionParameters
from tuyere.models.modelfile import Array

LAGS = 2  # the fewest that show a change


def lags_of(memory: Memory, inputs: Array) -> Array:
    """For each step, the inputs of the last LAGS steps side by side, the latest first."""
    rows = np.nan_to_num(memory.with_history("lags", inputs, LAGS))
    return np.hstack([rows[LAGS - lag : len(rows) - lag] for lag in range(1, LAGS + 1)])


def predictable(memory: Memory, inputs: Array) -> Array:
    """Where a signal is known, and was in the steps that it is predicted from."""
    known: Array = memory.run_length("predictable", ~np.isnan(inputs)) > LAGS
    return known


def gru_inputs(lags: Array) -> Array:
    """Each signal's latest value and its latest change, which is too small beside the value to be learned from it."""
    latest, before = np.split(lags, LAGS, axis=1)
    return np.hstack([latest, latest - before])


@dataclass(frozen=True)
class Predictor:
    """`weights` has `linear`, and the GRU's arrays if there is one."""

    weights: Mapping[str, Array]
    parameters: PredictionParameters

    def predict(self, memory: Memory, inputs: Array) -> Array:
        """What each row was expected to be. An unknown input counts as normal."""
        lags = lags_of(memory, inputs)
        predicted: Array = lags @ self.weights["linear"]
        if has_gru(self.weights):
            predicted += run_gru(memory, self.weights, gru_inputs(lags), self.parameters.gru_reach)
        return predicted
