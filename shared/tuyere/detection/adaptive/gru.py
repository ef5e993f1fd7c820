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
    # A sigmoid is (1 + tanh(x/2))/2. The halves go into the weights, and the recurrent bias weighs a constant 1.
    from_inputs = clip(inputs / weights["gru.scale"], -reach, reach) @ w_in.T
    from_inputs += b_in
    from_inputs[:, : 2 * size] /= 2
    recurrent = np.concatenate([w_hidden, b_hidden[:, None]], axis=1) / 2
    states = _hidden_states(recurrent, from_inputs, memory.carried.get("gru", np.zeros(size)))
    memory.carried["gru"] = states[-1].copy()
    return np.asarray(states[1:] @ weights["dense.weight"].T + weights["dense.bias"])


def _hidden_states(recurrent: Array, from_inputs: Array, hidden: Array) -> Array:
    """The given state, and the state after each row. The time goes on calling NumPy, so a row makes few calls.

    A gate is held as its tanh t. To scale x by (1 + t) is to add t * x to x, so the candidate's sum is made twice.
    """
    size = len(hidden)
    recurrent = np.concatenate([recurrent, recurrent[2 * size :]]).T.copy()
    states = np.ones((len(from_inputs) + 1, size + 1))
    states[0, :size] = hidden
    sums = np.empty(4 * size)
    with_input = sums[: 3 * size]
    gates = sums[: 2 * size]
    reset, update, candidate, spare = sums.reshape(4, size)
    terms = sums[size:].reshape(3, size)
    shares = np.array([0.5, 1, 0.5])
    for state, from_input, next_hidden in zip(states[:-1], from_inputs, states[1:, :size], strict=True):
        state.dot(recurrent, sums)
        with_input += from_input
        np.tanh(gates, gates)
        spare *= reset
        candidate += spare
        np.tanh(candidate, candidate)
        np.subtract(hidden, candidate, spare)
        update *= spare
        shares.dot(terms, next_hidden)  # candidate + (1 + t)/2 * (hidden - candidate)
        hidden = next_hidden
    return states[:, :size]
