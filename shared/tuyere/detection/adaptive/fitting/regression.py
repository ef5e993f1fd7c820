"""Ridge regression, and errors measured on steps that a fit did not see."""

import numpy as np

from tuyere.detection.parameters import TrainingParameters
from tuyere.models.modelfile import Array


def ridge(regressors: Array, targets: Array, usable: Array, parts: int) -> tuple[Array, Array]:
    """Coefficients from all usable steps, and each step's residual from a fit without its part of the history."""
    folds = np.array_split(usable, parts)
    grams = np.array([regressors[fold].T @ regressors[fold] for fold in folds])
    moments = np.array([regressors[fold].T @ np.nan_to_num(targets[fold]) for fold in folds])
    gram = grams.sum(axis=0) + np.eye(regressors.shape[1])
    moment = moments.sum(axis=0)
    residuals = np.full_like(targets, np.nan)
    for fold, own_gram, own_moment in zip(folds, grams, moments, strict=True):
        residuals[fold] = targets[fold] - regressors[fold] @ np.linalg.solve(gram - own_gram, moment - own_moment)
    return np.linalg.solve(gram, moment), residuals


def held_out_start(usable: Array, parameters: TrainingParameters) -> int:
    """The first of the latest `usable` rows, which are held out to check a fit."""
    return int(usable[round(len(usable) * (1 - parameters.held_out_share))])


def root_mean_square(residuals: Array) -> Array:
    """The RMS of each column's known values. It is never zero, so that it can be a divisor."""
    known = np.maximum(np.count_nonzero(~np.isnan(residuals), axis=0), 1)
    return np.asarray(np.sqrt(np.nansum(residuals**2, axis=0) / known) + 1e-30)
