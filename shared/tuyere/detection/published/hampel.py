"""The Hampel filter, which takes lone spikes out of training data."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tuyere.models.modelfile import Array

HALF_WIDTH = 10
SIGMAS = 3.0
_MAD_TO_SIGMA = 1.4826


def hampel(series: Array) -> Array:
    """Replace each value that lies over three local deviations from the local median by that median.

    It looks ahead, so it is for training only.

    >>> hampel(np.array([1.0, 2, 1, 2, 90, 2, 1, 2, 1])).tolist()
    [1.0, 2.0, 1.0, 2.0, 2.0, 2.0, 1.0, 2.0, 1.0]
    """
    windows = sliding_window_view(np.pad(series, HALF_WIDTH, mode="reflect"), 2 * HALF_WIDTH + 1)
    median = np.median(windows, axis=1)
    spread = _MAD_TO_SIGMA * np.median(np.abs(windows - median[:, None]), axis=1)
    # A coarse instrument often shows no spread at all, and its smallest move is no spike.
    moves = np.abs(np.diff(series))
    resolution = moves[moves > 0].min(initial=np.inf)
    return np.where(np.abs(series - median) > SIGMAS * np.maximum(spread, resolution), median, series)
