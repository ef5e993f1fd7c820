"""Ridge regression, with errors that are not flattered by the fit."""

import numpy as np

from tuyere.models.modelfile import Array


def ridge(features: Array, targets: Array, usable: Array, parts: int) -> tuple[Array, Array]:
    """Coefficients from all usable steps, and each step's residual from a fit without its part of the history."""
    folds = np.array_split(usable, parts)
    grams = np.array([features[fold].T @ features[fold] for fold in folds])
    moments = np.array([features[fold].T @ np.nan_to_num(targets[fold]) for fold in folds])
    gram = grams.sum(axis=0) + np.eye(features.shape[1])
    moment = moments.sum(axis=0)
    residuals = np.full_like(targets, np.nan)
    for fold, own_gram, own_moment in zip(folds, grams, moments, strict=True):
        residuals[fold] = targets[fold] - features[fold] @ np.linalg.solve(gram - own_gram, moment - own_moment)
    return np.linalg.solve(gram, moment), residuals


def root_mean_square(residuals: Array) -> Array:
    """Of each column's known values. It is never zero, so that it can divide."""
    known = np.maximum(np.count_nonzero(~np.isnan(residuals), axis=0), 1)
    return np.asarray(np.sqrt(np.nansum(residuals**2, axis=0) / known) + 1e-30)
