"""Predicting each step from those before: a linear model, and perhaps a GRU for what that leaves."""

from collections.abc import Mapping

import numpy as np

from tuyere.detection.adaptive.gru import has_gru, run_gru
from tuyere.detection.arithmetic import or_zero
from tuyere.detection.memory import Memory
from tuyere.models.modelfile import Array

LAGS = 2  # the fewest that show a change


def predict_next_step(memory: Memory, weights: Mapping[str, Array], inputs: Array, gru_reach: float) -> Array:
    """Predict each row from the rows before it. An unknown input counts as no deviation."""
    lags = lagged_inputs(memory, inputs)
    predicted: Array = lags @ weights["linear"]
    if has_gru(weights):
        predicted += run_gru(memory, weights, gru_inputs(lags), gru_reach)
    return predicted


def lagged_inputs(memory: Memory, inputs: Array) -> Array:
    """For each step, the inputs of the last LAGS steps side by side, the latest first."""
    rows = or_zero(memory.with_history("lags", inputs, LAGS))
    return np.concatenate([rows[LAGS - lag : len(rows) - lag] for lag in range(1, LAGS + 1)], axis=1)


def is_predictable(memory: Memory, inputs: Array) -> Array:
    """Where a feature is known, and was in the steps that it is predicted from."""
    return np.asarray(memory.run_length("predictable", ~np.isnan(inputs)) > LAGS)


def gru_inputs(lags: Array) -> Array:
    """Each feature's latest value and its latest change, which is too small beside the value to be learned from it."""
    latest, before = np.split(lags, LAGS, axis=1)
    return np.hstack([latest, latest - before])
