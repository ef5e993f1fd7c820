"""Support vector data description: the smallest sphere, in a Gaussian kernel's space, around the data."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tuyere.models.modelfile import Array

# The kernel of this many points stays in the processor's cache.
_POINTS_AT_ONCE = 256


@dataclass(frozen=True)
class Svdd:
    """The kernel is exp(-|x - y|²/σ²), and the sphere's centre is the `weights`-weighted sum of `vectors`."""

    vectors: Array
    weights: Array
    sigma: float

    @classmethod
    def fit(cls, points: Array, sigma: float, penalty: float) -> Self:
        """Solve the dual with 0 ≤ α ≤ `penalty`. That needs more than 1/`penalty` points."""
        from sklearn.svm import OneClassSVM

        # With K(x, x) = 1 this is the same problem, with its duals scaled up by 1/penalty.
        svm = OneClassSVM(gamma=sigma**-2, nu=1 / (len(points) * penalty), tol=1e-6).fit(points)
        duals = svm.dual_coef_[0]
        return cls(svm.support_vectors_, duals / duals.sum(), sigma)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(arrays["svdd.vectors"], arrays["svdd.weights"], float(arrays["svdd.sigma"][0]))

    @property
    def arrays(self) -> dict[str, Array]:
        return {"svdd.vectors": self.vectors, "svdd.weights": self.weights, "svdd.sigma": np.array([self.sigma])}

    def distance_squared(self, points: Array) -> Array:
        """D², each point's squared distance from the centre."""
        nearness = np.empty(len(points))
        for start in range(0, len(points), _POINTS_AT_ONCE):
            part = slice(start, start + _POINTS_AT_ONCE)
            nearness[part] = self._kernel(points[part]) @ self.weights
        return 1 - 2 * nearness + self._centre_norm

    @cached_property
    def _centre_norm(self) -> float:
        return float(self.weights @ self._kernel(self.vectors) @ self.weights)

    @cached_property
    def _squared_norms(self) -> Array:
        return np.asarray((self.vectors**2).sum(axis=1))

    def _kernel(self, points: Array) -> Array:
        # The matrix is large, so it is changed in place.
        kernel: Array = -2 * points @ self.vectors.T
        kernel += (points**2).sum(axis=1)[:, None]
        kernel += self._squared_norms
        np.maximum(kernel, 0, out=kernel)
        kernel /= -(self.sigma**2)
        return np.asarray(np.exp(kernel, out=kernel))
