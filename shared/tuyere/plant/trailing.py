"""Trailing means that are the same, to the last bit, wherever the rows begin or are split."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tuyere.durations import SECOND

Floats = NDArray[np.float64]

# A mean of less of its window would be a mean over another time, and far noisier.
LEAST_COVERED_SHARE = 0.5


def trailing_mean(times: NDArray[np.int64], seconds: ArrayLike, values: Floats | float, window_us: int) -> Floats:
    """Average each row with those of the window before it, weighted by the `seconds` that each stands for.

    `times` are microseconds, in order. A row has no mean if it has no value, or if too little of its window has.

    >>> trailing_mean(np.arange(5) * 1_000_000, 1, np.array([1, 3, 5, np.nan, 7]), 4_000_000).tolist()
    [nan, 2.0, 3.0, nan, 5.0]
    """
    is_known = np.broadcast_to(~np.isnan(values) & np.greater(seconds, 0), times.shape)
    weights = np.where(is_known, seconds, 0.0)
    counts = np.arange(1, len(times) + 1) - times.searchsorted(times - window_us, "right")
    covered_s = _trailing_sums(weights, counts)
    has_mean = is_known & (covered_s >= LEAST_COVERED_SHARE * window_us * SECOND.resolution.total_seconds())
    return _trailing_sums(np.where(is_known, weights * values, 0), counts) / np.where(has_mean, covered_s, np.nan)


def _trailing_sums(values: Floats, counts: NDArray[np.intp]) -> Floats:
    """Sum, for each row, so many rows up to it. Each sum is made of runs of 1, 2, 4… rows.

    A difference of running totals would be quicker, but its rounding would depend on all the rows before.
    """
    sums = np.zeros(len(values))
    ends = np.arange(len(values))
    for bit in range(int(counts.max(initial=0)).bit_length()):
        size = 1 << bit
        taken = counts & size
        sums += np.where(taken, values[ends], 0)
        ends -= taken
        values = np.append(values[:size], values[size:] + values[:-size])
    return sums
