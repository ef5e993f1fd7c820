"""Running a trained GRU step by step, in NumPy, so that scoring needs no torch."""

from collections.abc import Mapping

import numpy as np

from tuyere.detection.arithmetic import clip
from tuyere.detection.memory import Memory
from tuyere.models.modelfile import Array


def has_gru(weights: Mapping[str, Array]) -> bool:
    return "dense.weight" in weights


def run_gru(memory: Memory, weights: Mapping[str, Array], inputs: Array, reach: float) -> Array:
    """The output for each row of inputs. The state is saved in `memory`, which has room for one GRU.

    `weights` has torch's arrays for the GRU and for its `dense` output, and the scale of the inputs.
    """
    parts = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    w_in, w_hidden, b_in, b_hidden = (weights[f"gru.{part}_l0"].astype(float) for part in parts)
    size = w_hidden.shape[1]
    # This loop is most of scoring's arithmetic, so as much as possible is done outside it. A sigmoid is
    # (1 + tanh(x/2))/2, the halves go into the weights, and the recurrent bias is the weight of a constant 1.
    from_input = clip(inputs / weights["gru.scale"], -reach, reach) @ w_in.T + b_in
    gates_in = from_input[:, : 2 * size] / 2
    candidates_in = from_input[:, 2 * size :]
    recurrent = np.concatenate([w_hidden, b_hidden[:, None]], axis=1) / 2
    state = np.append(memory.carried.get("gru", np.zeros(size)), 1)
    hidden = state[:size]
    from_state = np.empty(3 * size)
    gates = from_state[: 2 * size]
    reset, update, candidate = from_state.reshape(3, size)
    states = np.empty((len(inputs), size))
    # NumPy takes an array much sooner than a number.
    ones = np.ones(2 * size)
    halves = np.full(size, 0.5)
    for row, (gate_in, candidate_in) in enumerate(zip(gates_in, candidates_in, strict=True)):
        recurrent.dot(state, from_state)
        gates += gate_in
        np.tanh(gates, gates)
        gates += ones
        candidate *= reset
        candidate += candidate_in
        np.tanh(candidate, candidate)
        hidden -= candidate
        hidden *= update
        hidden *= halves
        hidden += candidate
        states[row] = hidden
    memory.carried["gru"] = hidden.copy()
    return np.asarray(states @ weights["dense.weight"].T + weights["dense.bias"])
