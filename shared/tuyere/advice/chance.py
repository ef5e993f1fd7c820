"""The chance that the level ends up under the target band."""

from math import log

import numpy as np
from numpy.typing import ArrayLike, NDArray


def chance_under(edge: ArrayLike, expected: ArrayLike, low: ArrayLike) -> NDArray[np.float64]:
    """Return the chance of a level under `edge`, by the logistic distribution that leaves one in twenty under `low`.

    >>> chance_under(1460, [1460, 1480], [1440, 1460]).round(2).tolist()
    [0.5, 0.05]
    """
    log_odds = log(19) * np.subtract(edge, expected) / np.subtract(expected, low)
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)
