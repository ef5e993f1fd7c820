"""Fitting the forecast of a furnace's next minutes, and learning how large its errors usually are."""

from dataclasses import replace
from functools import partial

import numpy as np

from tuyere.detection.adaptive.fitting.regression import held_out_start, ridge, root_mean_square
from tuyere.detection.adaptive.fitting.training_set import TrainingSet
from tuyere.detection.adaptive.forecast import REGRESSORS_PER_INPUT, TARGETS, FeatureForecaster
from tuyere.detection.adaptive.gru import run_gru
from tuyere.detection.adaptive.unrest import UnrestDetector
from tuyere.detection.fit_options import MIN_STEPS, FitOptions
from tuyere.detection.memory import Memory
from tuyere.detection.method import MonitorMethod
from tuyere.models.modelfile import Array


def fit_forecast(data: TrainingSet, window: int, options: FitOptions) -> tuple[dict[str, Array], float]:
    """The forecast's arrays, and the share of the linear model's error that the GRU saves on held-out steps.

    A history with too few steps to learn from gives no arrays.
    """
    parameters = options.parameters
    forecaster = FeatureForecaster({}, data.features, data.sensors.inputs, parameters)
    regressors = forecaster.regressors(Memory(), data.drift)
    # The errors of "no change", moved back to when each forecast is made, are the changes to be forecast.
    changes = np.roll(forecaster.errors(Memory(), data.drift), -forecaster.horizon_steps, axis=0)
    changes[:, np.count_nonzero(~np.isnan(changes), axis=0) < MIN_STEPS] = np.nan
    usable = np.flatnonzero(~np.isnan(changes).all(axis=1))
    if not len(usable):
        return {}, 0

    linear, errors = _fit_linear(forecaster, regressors, changes)
    weights = {"linear": linear}
    gain = np.zeros(len(TARGETS))
    if options.method is MonitorMethod.ADAPTIVE:
        from tuyere.detection.adaptive.fitting.network import train_gru

        weights |= train_gru(regressors, errors, usable, window, options, partial(_augment, forecaster))
        left = errors - run_gru(Memory(), weights, regressors, parameters.prediction.gru_reach)
        split = held_out_start(usable, parameters.training)
        gain = 1 - root_mean_square(left[split:]) / root_mean_square(errors[split:])
        # The GRU does better on the steps that it learned from than it will in service.
        left[:split] *= (1 - gain) * root_mean_square(errors[:split]) / root_mean_square(left[:split])
        errors = left

    errors = np.roll(errors, forecaster.horizon_steps, axis=0)
    unrest = UnrestDetector.fit(replace(forecaster, weights=weights), errors, data.scaled)
    arrays = {f"forecast.{name}": array for name, array in weights.items()}
    return arrays | unrest.arrays, float(gain[~np.isnan(changes).all(axis=0)].mean())


def _fit_linear(forecaster: FeatureForecaster, regressors: Array, changes: Array) -> tuple[Array, Array]:
    """Fit each target to its own past alone. A regression on the other features fails as the furnace changes."""
    parts = forecaster.parameters.training.parts
    linear = np.zeros((regressors.shape[1], len(TARGETS)))
    errors = changes.copy()
    for target, column in forecaster.target_columns.items():
        own = slice(forecaster.input_columns.index(column), None, len(forecaster.input_columns))
        usable = np.flatnonzero(~np.isnan(changes[:, target]))
        linear[own, target], errors[:, target] = ridge(regressors[:, own], changes[:, target], usable, parts)
    return linear, errors


def _augment(forecaster: FeatureForecaster, random: np.random.Generator, windows: int) -> tuple[Array, Array]:
    """Hide some features and scale the rest, as a failed instrument and another month will."""
    parameters = forecaster.parameters.forecast
    shape = windows, len(forecaster.features)
    gains = random.lognormal(0, parameters.amplitude_spread, shape)
    gains[random.random(shape) < parameters.dropout] = np.nan
    input_gains = np.nan_to_num(gains[:, forecaster.input_columns])
    return np.tile(input_gains, REGRESSORS_PER_INPUT), forecaster.select_targets(gains)
