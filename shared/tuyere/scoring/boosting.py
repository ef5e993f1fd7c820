"""AdaBoost regression, kept as plain arrays so that it outlives any version of scikit-learn."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tuyere.models.modelfile import Array
from tuyere.plant.states import ForecastMethod
from tuyere.scoring.trees import LEAF, RankedTable, Tree, TreeGrower

N_TREES = 32
LEARNING_RATE = 0.1


@dataclass(frozen=True)
class BoostedTrees:
    """All trees' nodes in one set of arrays. `roots` is where each tree begins; a leaf is its own child."""

    roots: Array
    weights: Array
    feature: Array
    threshold: Array
    left: Array
    right: Array
    value: Array

    @classmethod
    def fit(cls, inputs: Array, outcomes: Array, method: ForecastMethod, seed: int) -> Self:
        boost = _boost_as_published if method is ForecastMethod.PAPER else _boost_gently
        trees, weights = boost(inputs, outcomes, seed)
        sizes = [len(tree.value) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])

        def joined(part: str) -> Array:
            return np.concatenate([getattr(tree, part) for tree in trees])

        def children(side: str) -> Array:
            return np.where(joined(side) == LEAF, np.arange(sum(sizes)), joined(side) + np.repeat(roots, sizes))

        return cls(
            roots=roots,
            weights=np.array(weights),
            feature=np.maximum(joined("feature"), 0),
            threshold=joined("threshold").astype(float),
            left=children("children_left"),
            right=children("children_right"),
            value=joined("value").ravel(),
        )

    def predict(self, inputs: Array) -> Array:
        """Return the weighted median of the trees' outputs for each row, exactly as scikit-learn gives it."""
        cells = inputs.astype(np.float32).ravel()  # the precision its thresholds were chosen in
        row = np.arange(len(inputs))[:, None]
        starts = row * inputs.shape[1]
        node = np.broadcast_to(self.roots, (len(inputs), len(self.roots)))
        while ((left := self.left.take(node)) > node).any():
            goes_left = cells.take(starts + self.feature.take(node)) <= self.threshold.take(node)
            node = np.where(goes_left, left, self.right.take(node))
        outputs = self.value.take(node)
        order = outputs.argsort(axis=1)
        below = self.weights[order].cumsum(axis=1)
        middle = (below >= below[:, -1:] / 2).argmax(axis=1)[:, None]
        return np.asarray(outputs[row, order[row, middle]].ravel())


def _boost_as_published(inputs: Array, outcomes: Array, seed: int) -> tuple[list[Tree], list[float]]:
    """Return the trees and their weights, by the settings of the paper's Table 9."""
    from sklearn.ensemble import AdaBoostRegressor  # it takes most of a second to import

    boost = AdaBoostRegressor(n_estimators=N_TREES, learning_rate=0.4, loss="square", random_state=seed)
    trees = [estimator.tree_ for estimator in boost.fit(inputs, outcomes).estimators_]
    return trees, list(boost.estimator_weights_[: len(trees)])


def _boost_gently(inputs: Array, outcomes: Array, seed: int) -> tuple[list[Tree], list[float]]:
    """Drucker's AdaBoost.R2, with an exponential loss and large leaves: the published settings overfit a few upsets."""
    table = RankedTable(inputs, outcomes)
    random = np.random.RandomState(seed)
    size = len(outcomes)
    chances = np.full(size, 1 / size)
    trees: list[Tree] = []
    weights: list[float] = []
    for _ in range(N_TREES):
        tree_seed = random.randint(np.iinfo(np.int32).max)
        drawn = chances.cumsum()[:-1].searchsorted(np.sort(random.random_sample(size)), side="right")
        counts = np.bincount(drawn, minlength=size)
        grown = TreeGrower(table, counts, tree_seed)
        errors = np.abs(grown.outputs - outcomes)
        losses = 1 - np.exp(-errors / (errors.max() or 1))
        loss = (chances * losses).sum()
        if loss == 0:
            return [*trees, grown.tree], [*weights, 1.0]
        if loss >= 0.5:  # no better than chance
            return trees or [grown.tree], weights or [0.0]
        odds = loss / (1 - loss)
        trees.append(grown.tree)
        weights.append(LEARNING_RATE * np.log(1 / odds))
        chances *= odds ** ((1 - losses) * LEARNING_RATE)
        chances /= chances.sum()
    return trees, weights
