"""Training the paper's recurrent network."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from tuyere.detection.method import MonitorMethod
from tuyere.detection.published.predictors import WINDOW, RecurrentPredictor
from tuyere.detection.seeded import seeded
from tuyere.models.modelfile import Array

HIDDEN = (32, 200)
DROPOUT = 0.2
BATCH = 32
# The size of the paper's training set. Longer histories are sampled afresh for each epoch.
WINDOWS_PER_EPOCH = 2000


class PaperNetwork(nn.Module):
    def __init__(self, method: MonitorMethod, tags: int) -> None:
        super().__init__()
        layer = nn.LSTM if method is MonitorMethod.LSTM else nn.GRU
        self.first = layer(tags, HIDDEN[0])
        self.second = layer(*HIDDEN)
        self.dropout = nn.Dropout(DROPOUT)
        self.dense = nn.Linear(HIDDEN[1], tags)

    def forward(self, windows: Tensor) -> Tensor:
        """The row after each window, for windows shaped (time, window, tag)."""
        states, _ = self.first(windows)
        states, _ = self.second(self.dropout(states))
        predicted: Tensor = self.dense(self.dropout(states[-1]))
        return predicted


def train(
    method: MonitorMethod, rows: Array, targets: Array, *, epochs: int, seed: int, progress: Callable[[float], None]
) -> RecurrentPredictor:
    """Learn to predict the target rows, each from the window before it, by Adam on the squared error."""
    series = torch.from_numpy(rows).float()
    offsets = np.arange(-WINDOW, 0)[:, None]
    random = np.random.default_rng(seed)
    batches = []
    for _ in range(epochs):
        drawn = random.permutation(targets)[:WINDOWS_PER_EPOCH].copy()
        batches += np.split(drawn, range(BATCH, len(drawn), BATCH))
    with seeded(seed):
        network = PaperNetwork(method, rows.shape[1])
        optimiser = torch.optim.Adam(network.parameters())
        for done, batch in enumerate(batches, 1):
            optimiser.zero_grad()
            torch.autograd.backward(nn.functional.mse_loss(network(series[batch + offsets]), series[batch]))
            optimiser.step()
            progress(done / len(batches))
    return RecurrentPredictor(method, {name: weight.numpy() for name, weight in network.state_dict().items()})
