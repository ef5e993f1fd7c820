"""Training a GRU on what a linear path leaves."""

from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn

from tuyere.detection.adaptive.regression import root_mean_square
from tuyere.detection.seeded import seeded
from tuyere.detection.training import FitOptions
from tuyere.models.modelfile import Array

MOST_HELD_OUT_STEPS = 20_000

# For a number of windows, the factors to multiply each one's inputs and targets by. A target times NaN is unknown.
Augmentation = Callable[[np.random.Generator, int], tuple[Array, Array]]


class ResidualGru(nn.Module):
    def __init__(self, inputs: int, units: int, outputs: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, units)
        self.dense = nn.Linear(units, outputs)
        # It starts by adding nothing, so it can only be kept for doing better than the linear path alone.
        nn.init.zeros_(self.dense.weight)
        nn.init.zeros_(self.dense.bias)

    def forward(self, inputs: Tensor) -> Tensor:
        states, _ = self.gru(inputs)
        remainder: Tensor = self.dense(states)
        return remainder


def train(
    inputs: Array, remainders: Array, split: int, window: int, training: FitOptions, augment: Augmentation | None = None
) -> dict[str, Array]:
    """Learn `remainders` (NaN where unknown) from the steps before `split`, and keep the best on those after.

    Training runs over windows whose first part only warms the state up. The later steps are judged in long runs
    with the state carried, as scoring carries it.
    """
    parameters = training.parameters.prediction
    input_scale = np.maximum(inputs[:split].std(axis=0), 0.01)
    warm_up = window // parameters.window_memories
    scale = root_mean_square(remainders)

    def loss(
        network: ResidualGru, steps: Array, input_gain: Array | float = 1, target_gain: Array | float = 1
    ) -> Tensor:
        given = np.clip(inputs[steps] * input_gain / input_scale, -parameters.gru_reach, parameters.gru_reach)
        predicted = network(torch.from_numpy(given).float())[warm_up:]
        wanted = torch.from_numpy(remainders[steps] * target_gain / scale).float()[warm_up:]
        return nn.functional.huber_loss(predicted, torch.where(wanted.isnan(), predicted.detach(), wanted))

    held_out = _held_out_runs(split, len(inputs), window)
    starts = np.flatnonzero(~np.isnan(remainders[window - 1 : split]).all(axis=1))
    steps_drawn = parameters.epoch_passes * len(starts)
    batches = min(parameters.most_batches, -(-steps_drawn // (window * parameters.batch_windows)))
    draw = np.random.default_rng(training.seed)
    with seeded(training.seed):
        network = ResidualGru(inputs.shape[1], parameters.gru_units, remainders.shape[1])
        optimiser = torch.optim.AdamW(network.parameters(), lr=parameters.learning_rate)
        best = deepcopy(network)
        least = loss(network, held_out).item()
        best_epoch = 0
        for epoch in range(1, training.epochs + 1):
            for _ in range(batches):
                steps = draw.choice(starts, parameters.batch_windows) + np.arange(window)[:, None]
                gains = augment(draw, parameters.batch_windows) if augment else ()
                optimiser.zero_grad()
                torch.autograd.backward(loss(network, steps, *gains))
                optimiser.step()
            if (error := loss(network, held_out).item()) < least:
                best = deepcopy(network)
                least = error
                best_epoch = epoch
            training.progress(epoch / training.epochs)
            if epoch - best_epoch >= parameters.patience:
                break
    weights = {name: weight.numpy() for name, weight in best.state_dict().items()}
    return weights | {
        "gru.scale": input_scale,
        "dense.weight": weights["dense.weight"] * scale[:, None],
        "dense.bias": weights["dense.bias"] * scale,
    }


def _held_out_runs(start: int, stop: int, window: int) -> Array:
    """Step numbers, with a column for each run of about eight windows."""
    steps = np.arange(start, stop)[-MOST_HELD_OUT_STEPS:]
    runs = max(1, len(steps) // (8 * window))
    return steps[: len(steps) // runs * runs].reshape(runs, -1).T.copy()
