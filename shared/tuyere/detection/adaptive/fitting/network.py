"""Training a GRU on the residuals of a linear model."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from math import ceil

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from tuyere.detection.adaptive.fitting.regression import held_out_start, root_mean_square
from tuyere.detection.fit_options import FitOptions
from tuyere.detection.seeded import seeded
from tuyere.models.modelfile import Array

MAX_HELD_OUT_STEPS = 20_000

# For a number of windows, the factors to multiply each one's inputs and targets by. A target times NaN is unknown.
Augmentation = Callable[[np.random.Generator, int], tuple[Array, Array]]
_Loss = Callable[[], Tensor]


class ResidualGru(nn.Module):
    def __init__(self, inputs: int, units: int, outputs: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, units)
        self.dense = nn.Linear(units, outputs)
        # Its output starts at zero, so it is only kept for doing better than the linear model alone.
        nn.init.zeros_(self.dense.weight)
        nn.init.zeros_(self.dense.bias)

    def forward(self, inputs: Tensor) -> Tensor:
        states, _ = self.gru(inputs)
        predicted: Tensor = self.dense(states)
        return predicted


class _AdamW:
    """torch's AdamW with its default settings. torch's own class imports its compiler, which takes over a second."""

    def __init__(self, network: nn.Module, learning_rate: float) -> None:
        self._weights: list[Tensor] = list(network.parameters())
        self._means = [torch.zeros_like(weight) for weight in self._weights]
        self._squares = [torch.zeros_like(weight) for weight in self._weights]
        self._steps = [torch.tensor(0.0) for _ in self._weights]
        self._update = partial(
            adamw, lr=learning_rate, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0.01, amsgrad=False, maximize=False
        )

    def step(self) -> None:
        gradients = [weight.grad for weight in self._weights if weight.grad is not None]
        with torch.no_grad():
            self._update(self._weights, gradients, self._means, self._squares, [], self._steps)


def train_gru(
    inputs: Array, targets: Array, usable: Array, window: int, options: FitOptions, augment: Augmentation | None = None
) -> dict[str, Array]:
    """Learn `targets` (NaN where unknown) from the earlier `usable` rows. Returns the best weights on the later ones.

    Training runs over windows whose first part only warms the state up. The later rows are scored in long runs with
    the state carried, as in service.
    """
    parameters = options.parameters.prediction
    split = held_out_start(usable, options.parameters.training)
    end = usable[-1] + 1
    input_scale = np.maximum(inputs[:split].std(axis=0), 0.01)
    target_scale = root_mean_square(targets[:end])
    warm_up = window // parameters.window_memories
    held_out = _held_out_runs(split, end, window)
    starts = np.flatnonzero(~np.isnan(targets[window - 1 : split]).all(axis=1))
    batches = ceil(parameters.epoch_passes * len(starts) / (window * parameters.batch_windows))
    random = np.random.default_rng(options.seed)

    def loss(steps: Array, input_gain: Array | float = 1, target_gain: Array | float = 1) -> Tensor:
        given = np.clip(inputs[steps] * input_gain / input_scale, -parameters.gru_reach, parameters.gru_reach)
        predicted = network(torch.from_numpy(given).float())[warm_up:]
        wanted = torch.from_numpy(targets[steps] * target_gain / target_scale).float()[warm_up:]
        return nn.functional.huber_loss(predicted, torch.where(wanted.isnan(), predicted.detach(), wanted))

    def batch_loss() -> Tensor:
        steps = random.choice(starts, parameters.batch_windows) + np.arange(window)[:, None]
        return loss(steps, *augment(random, parameters.batch_windows)) if augment else loss(steps)

    def held_out_loss() -> Tensor:
        with torch.no_grad():
            return loss(held_out)

    with seeded(options.seed):
        network = ResidualGru(inputs.shape[1], parameters.gru_units, targets.shape[1])
        weights = _optimise(network, batch_loss, held_out_loss, batches, options)
    weights["dense.weight"] = weights["dense.weight"] * target_scale[:, None]
    weights["dense.bias"] = weights["dense.bias"] * target_scale
    return weights | {"gru.scale": input_scale}


def _optimise(
    network: nn.Module, batch_loss: _Loss, held_out_loss: _Loss, batches: int, options: FitOptions
) -> dict[str, Array]:
    """Train with early stopping, and return the weights of the epoch with the lowest held-out loss."""
    parameters = options.parameters.prediction
    optimiser = _AdamW(network, parameters.learning_rate)
    best_weights = deepcopy(network.state_dict())
    best_loss = held_out_loss().item()
    best_epoch = 0
    for epoch in range(1, options.epochs + 1):
        for _ in range(min(batches, parameters.most_batches)):
            network.zero_grad()
            torch.autograd.backward(batch_loss())
            optimiser.step()
        if (loss := held_out_loss().item()) < best_loss:
            best_weights = deepcopy(network.state_dict())
            best_loss = loss
            best_epoch = epoch
        options.progress(epoch / options.epochs)
        if epoch - best_epoch >= parameters.patience:
            break
    return {name: weight.numpy() for name, weight in best_weights.items()}


def _held_out_runs(start: int, stop: int, window: int) -> Array:
    """Row numbers, with a column for each run of about eight windows."""
    steps = np.arange(start, stop)[-MAX_HELD_OUT_STEPS:]
    runs = max(1, len(steps) // (8 * window))
    return steps[: len(steps) // runs * runs].reshape(runs, -1).T.copy()
