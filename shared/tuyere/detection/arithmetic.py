"""Arithmetic on values that may be unknown, which is written as NaN.

NumPy has functions for some of this. Their set-up costs more than the work itself in a live batch of one step.
"""

import numpy as np

from tuyere.models.modelfile import Array


def or_zero(values: Array | float) -> Array:
    """The values, with 0 for each unknown one."""
    return np.where(np.isnan(values), 0.0, values)


def first_known(*choices: Array | float) -> Array:
    """For each element of the first choice, the first choice that is not NaN."""
    known = np.asarray(choices[0])
    for choice in choices[1:]:
        unknown = np.isnan(known)
        if not np.count_nonzero(unknown):
            break
        known = np.where(unknown, choice, known)
    return known


def mean_known(values: Array) -> Array:
    """The mean of the known values along the last axis."""
    values = np.ascontiguousarray(values)  # NumPy then adds in the same order for one step as for many
    unknown = np.isnan(values)
    if not np.count_nonzero(unknown):
        return np.asarray(np.add.reduce(values, axis=-1) / values.shape[-1])
    count = np.add.reduce(~unknown, axis=-1)
    return np.asarray(np.add.reduce(np.where(unknown, 0.0, values), axis=-1) / np.where(count, count, np.nan))


def median_known(values: Array) -> Array:
    """The median of the known values along the last axis.

    >>> median_known(np.array([[1, 9, 2], [np.nan, 4, 3], [np.nan] * 3])).tolist()
    [2.0, 3.5, nan]
    """
    length = values.shape[-1]
    ranked = values.copy().reshape(-1, length)
    ranked.sort()  # NaN goes last
    medians = (ranked[:, (length - 1) // 2] + ranked[:, length // 2]) / 2
    [rows] = np.isnan(ranked[:, -1]).nonzero()
    if len(rows):
        counts = np.add.reduce(~np.isnan(ranked[rows]), axis=1)
        medians[rows] = (ranked[rows, (counts - 1) // 2] + ranked[rows, counts // 2]) / 2
    return np.asarray(medians.reshape(values.shape[:-1]))


def clip(values: Array, low: Array | float, high: Array | float) -> Array:
    return np.asarray(np.minimum(np.maximum(values, low), high))


def log_ratio(a: Array, b: Array | float) -> Array:
    """ln(a/b), kept finite when either is at or under zero."""
    return clip(np.log(np.maximum(a, 1e-9) / np.maximum(b, 1e-9)), -5.0, 5.0)


def any_in_row(marks: Array) -> Array:
    return np.asarray(np.logical_or.reduce(marks, axis=1))


def all_in_row(marks: Array) -> Array:
    return np.asarray(np.logical_and.reduce(marks, axis=1))


def take_columns(table: Array, columns: Array) -> Array:
    """A new table with these columns, each contiguous in memory."""
    return table.T.take(columns, axis=0).T


def side_by_side(*columns: Array) -> Array:
    """A table with these columns."""
    return np.array(columns).T
