"""AdaBoost regression, kept as plain arrays so that it outlives any version of scikit-learn."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tuyere.models.modelfile import Array
from tuyere.plant.states import ForecastMethod

N_TREES = 32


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
        from sklearn.ensemble import AdaBoostRegressor
        from sklearn.tree import DecisionTreeRegressor

        if method is ForecastMethod.PAPER:
            boost = AdaBoostRegressor(learning_rate=0.4, loss="square")  # the paper's Table 9
        else:
            # Gentler boosting and larger leaves, since the published settings overfit a few upsets.
            tree = DecisionTreeRegressor(max_depth=4, min_samples_leaf=20, max_features=0.5)
            boost = AdaBoostRegressor(tree, learning_rate=0.1, loss="exponential")
        boost.set_params(n_estimators=N_TREES, random_state=seed).fit(inputs, outcomes)
        trees = [estimator.tree_ for estimator in boost.estimators_]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])

        def joined(part: str) -> Array:
            return np.concatenate([getattr(tree, part) for tree in trees])

        def children(side: str) -> Array:
            return np.where(joined(side) < 0, np.arange(sum(sizes)), joined(side) + np.repeat(roots, sizes))

        return cls(
            roots=roots,
            weights=boost.estimator_weights_[: len(trees)],
            feature=np.maximum(joined("feature"), 0),
            threshold=joined("threshold"),
            left=children("children_left"),
            right=children("children_right"),
            value=joined("value").ravel(),
        )

    def predict(self, inputs: Array) -> Array:
        """Return the weighted median of the trees' outputs for each row, exactly as scikit-learn gives it."""
        inputs = inputs.astype(np.float32)  # the precision its thresholds were chosen in
        row = np.arange(len(inputs))[:, None]
        node = np.broadcast_to(self.roots, (len(inputs), len(self.roots)))
        while (self.left[node] > node).any():
            goes_left = inputs[row, self.feature[node]] <= self.threshold[node]
            node = np.where(goes_left, self.left[node], self.right[node])
        outputs = self.value[node]
        order = outputs.argsort(axis=1)
        below = self.weights[order].cumsum(axis=1)
        middle = (below >= below[:, -1:] / 2).argmax(axis=1)[:, None]
        return np.asarray(outputs[row, order[row, middle]].ravel())
