"""Predicting a row of z-scores by each published method. Only NumPy is used, so that scoring needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from tuyere.detection.method import MonitorMethod
from tuyere.models.modelfile import Array

WINDOW = 99
COMPONENTS = 3
_WINDOWS_AT_ONCE = 128


@dataclass(frozen=True)
class RecurrentPredictor:
    """Two GRU or LSTM layers and a dense one, run from a blank state over the rows before the predicted one.

    `weights` has torch's names and layout.
    """

    method: MonitorMethod
    weights: Mapping[str, Array]
    window: int = WINDOW

    def predict(self, rows: Array, targets: Array) -> Array:
        """The prediction of each target row. Every target needs `window` rows before it."""
        predicted = np.empty((len(targets), rows.shape[1]))
        # On a busy machine, threads that wait for each other over such small matrices cost several times over.
        with threadpool_limits(1):
            for start in range(0, len(targets), _WINDOWS_AT_ONCE):
                batch = slice(start, start + _WINDOWS_AT_ONCE)
                sequence = rows[targets[batch] + np.arange(-self.window, 0)[:, None]]
                last = self._layer("second", self._layer("first", sequence))[-1]
                predicted[batch] = last @ self.weights["dense.weight"].T + self.weights["dense.bias"]
        return predicted

    def _layer(self, name: str, sequence: Array) -> Array:
        """The hidden states for a sequence shaped (time, window, feature)."""
        w_in, w_hidden, b_in, b_hidden = (
            self.weights[f"{name}.{part}_l0"].T.astype(float)
            for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        size = len(w_hidden)
        states = np.empty((*sequence.shape[:2], size))
        hidden = np.zeros(states.shape[1:])
        cell = np.zeros_like(hidden)
        for time, inputs in enumerate(sequence):
            from_input = inputs @ w_in + b_in
            from_state = hidden @ w_hidden + b_hidden
            if self.method is MonitorMethod.LSTM:
                input_gate, forget_gate, candidate, output_gate = np.split(from_input + from_state, 4, axis=1)
                cell = _sigmoid(forget_gate) * cell + _sigmoid(input_gate) * np.tanh(candidate)
                hidden = _sigmoid(output_gate) * np.tanh(cell)
            else:
                gates = _sigmoid(from_input[:, : 2 * size] + from_state[:, : 2 * size])
                candidate = np.tanh(from_input[:, 2 * size :] + gates[:, :size] * from_state[:, 2 * size :])
                hidden = candidate + gates[:, size:] * (hidden - candidate)
            states[time] = hidden
        return states


@dataclass(frozen=True)
class PcaPredictor:
    """A row's projection on the leading principal components. It needs no earlier rows."""

    weights: Mapping[str, Array]

    @classmethod
    def fit(cls, rows: Array) -> Self:
        """Keep three components, or fewer where three would leave no residual."""
        _, directions = np.linalg.eigh(np.cov(rows, rowvar=False))
        return cls({"components": directions[:, -min(COMPONENTS, rows.shape[1] - 1) :]})

    def predict(self, rows: Array, targets: Array) -> Array:
        return np.asarray(rows[targets] @ self.weights["components"] @ self.weights["components"].T)


Predictor = RecurrentPredictor | PcaPredictor


def _sigmoid(x: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * x))  # unlike exp, tanh cannot overflow
