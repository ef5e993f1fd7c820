"""Running a trained GRU step by step, in NumPy, so that scoring needs no torch."""

from collections.abc import Mapping

import numpy as np

from tuyere.detection.memory import Memory
from tuyere.models.modelfile import Array


def has_gru(weights: Mapping[str, Array]) -> bool:
    return "dense.weight" in weights


def run_gru(memory: Memory, weights: Mapping[str, Array], inputs: Array, reach: float) -> Array:
    """The output for each row of inputs. The state is carried on in `memory`, which holds one GRU's.

    `weights` has torch's arrays for the GRU and for its `dense` output, and the scale of the inputs.
    """
    parts = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    w_in, w_hidden, b_in, b_hidden = (weights[f"gru.{part}_l0"].astype(float) for part in parts)
    size = w_hidden.shape[1]
    # This loop is most of scoring's arithmetic, so all that can be is done outside it. A sigmoid is
    # (1 + tanh(x/2))/2, the halves go into the weights, and the recurrent bias rides on a constant 1 in the state.
    fresh = np.clip(inputs / weights["gru.scale"], -reach, reach) @ w_in.T + b_in
    gates_in = fresh[:, : 2 * size] / 2
    candidates_in = fresh[:, 2 * size :]
    recurrent = np.column_stack([w_hidden, b_hidden]) / 2
    state = np.append(memory.carried.get("gru", np.zeros(size)), 1)
    hidden = state[:size]
    recalled = np.empty(3 * size)
    gates = recalled[: 2 * size]
    reset, keep, candidate = np.split(recalled, 3)
    states = np.empty((len(inputs), size))
    for row, (gate_in, candidate_in) in enumerate(zip(gates_in, candidates_in, strict=True)):
        np.dot(recurrent, state, out=recalled)
        gates += gate_in
        np.tanh(gates, out=gates)
        gates += 1
        candidate *= reset
        candidate += candidate_in
        np.tanh(candidate, out=candidate)
        hidden -= candidate
        hidden *= keep
        hidden *= 0.5
        hidden += candidate
        states[row] = hidden
    memory.carried["gru"] = hidden.copy()
    return np.asarray(states @ weights["dense.weight"].T + weights["dense.bias"])
