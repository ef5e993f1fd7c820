"""Each part of the published methods, checked against an independent implementation."""

import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from tuyere.detection.method import MonitorMethod
from tuyere.detection.published.fitting import hampel
from tuyere.detection.published.network import PaperNetwork, train
from tuyere.detection.published.predictors import WINDOW, PcaPredictor, RecurrentPredictor
from tuyere.detection.svdd import Svdd


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_hampel_removes_spikes_and_keeps_steps_and_noise(random):
    clean = np.repeat([0.0, 50.0], 500) + random.normal(size=1000)
    spiked = clean.copy()
    spiked[[0, 100, 101, 700]] += 40
    filtered = hampel(spiked)
    assert np.abs(filtered - clean).max() < 5
    assert (filtered == clean).mean() > 0.96


def test_hampel_keeps_the_smallest_moves_of_a_coarse_instrument():
    coarse = np.zeros(100)
    coarse[[20, 50]] = 0.1
    coarse[80] = 9
    assert np.flatnonzero(hampel(coarse)).tolist() == [20, 50]


def test_svdd_solves_the_papers_dual_problem(random):
    points = random.normal(size=(40, 3))
    sigma = 3.0
    penalty = 0.1
    kernel = np.exp(-cdist(points, points, "sqeuclidean") / sigma**2)
    alpha = minimize(
        lambda a: a @ kernel @ a - a @ np.diag(kernel),
        np.full(40, 1 / 40),
        bounds=[(0, penalty)] * 40,
        constraints={"type": "eq", "fun": lambda a: a.sum() - 1},
        tol=1e-12,
    ).x
    probes = 2 * random.normal(size=(20, 3))
    expected = 1 - 2 * np.exp(-cdist(probes, points, "sqeuclidean") / sigma**2) @ alpha + alpha @ kernel @ alpha
    np.testing.assert_allclose(Svdd.fit(points, sigma, penalty).distance_squared(probes), expected, atol=1e-4)


@pytest.mark.parametrize("method", [MonitorMethod.PAPER, MonitorMethod.LSTM])
def test_numpy_predicts_what_torch_does(method, random):
    torch.manual_seed(0)
    network = PaperNetwork(method, 4).eval()
    rows = 3 * random.normal(size=(240, 4))
    targets = np.arange(WINDOW, 240)
    windows = torch.tensor(np.stack([rows[target - WINDOW : target] for target in targets], axis=1)).float()
    recurrent = RecurrentPredictor(method, {name: weight.numpy() for name, weight in network.state_dict().items()})
    np.testing.assert_allclose(recurrent.predict(rows, targets), network(windows).detach(), atol=1e-5)


@pytest.mark.parametrize("method", [MonitorMethod.PAPER, MonitorMethod.LSTM])
def test_the_network_learns_dynamics_that_no_change_misses(method):
    phase = np.arange(500) * 0.9
    rows = np.column_stack([np.sin(phase), np.cos(phase)])
    trained = train(method, rows, np.arange(WINDOW, 400), epochs=4, seed=0, progress=lambda _: None)
    unseen = np.arange(400, 500)
    error = rows[unseen] - trained.predict(rows, unseen)
    no_change = rows[unseen] - rows[unseen - 1]
    assert error.std() < 0.5 * no_change.std()


def test_pca_leaves_only_what_three_components_cannot_explain(random):
    rows = random.normal(size=(200, 3)) @ random.normal(size=(3, 7))
    projection = PcaPredictor.fit(rows)
    np.testing.assert_allclose(projection.predict(rows, np.arange(200)), rows, atol=1e-9)
    assert np.abs(projection.predict(rows + np.eye(7)[0], np.arange(200)) - rows - np.eye(7)[0]).max() > 0.1
