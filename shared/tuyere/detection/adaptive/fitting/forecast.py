"""Fitting the forecast of a furnace's next minutes, and learning how large its errors ordinarily are."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tuyere.detection.adaptive.forecast import BLOCKS, TARGETS, Forecaster
from tuyere.detection.adaptive.gru import run_gru
from tuyere.detection.adaptive.regression import ridge, root_mean_square
from tuyere.detection.adaptive.selection import Selection
from tuyere.detection.adaptive.unrest import Unrest
from tuyere.detection.memory import Memory
from tuyere.detection.method import MonitorMethod
from tuyere.detection.training import FEWEST_STEPS, FitOptions
from tuyere.models.modelfile import Array


class FittedForecast(NamedTuple):
    """`gru_gain` is the share of the linear path's error that the GRU saves, on held-out steps."""

    arrays: dict[str, Array]
    gru_gain: float


def fit_forecast(chosen: Selection, window: int, training: FitOptions) -> FittedForecast:
    """A history with too few steps to learn from gives no arrays."""
    parameters = training.parameters
    forecaster = Forecaster({}, chosen.signals, chosen.sensors.intake, parameters)
    features = forecaster.features(Memory(), chosen.drift)
    # The errors of "no change", moved back to when each forecast is made, are the changes to be forecast.
    changes = np.roll(forecaster.errors(Memory(), chosen.drift), -forecaster.horizon, axis=0)
    changes[:, np.count_nonzero(~np.isnan(changes), axis=0) < FEWEST_STEPS] = np.nan
    usable = np.flatnonzero(~np.isnan(changes).all(axis=1))
    if not len(usable):
        return FittedForecast({}, 0)

    linear, errors = _fit_linear(forecaster, features, changes, parameters.training.parts)
    weights = {"linear": linear}
    gain = np.zeros(len(TARGETS))
    if training.method is MonitorMethod.ADAPTIVE:
        from tuyere.detection.adaptive.training.network import train

        split = int(usable[round(len(usable) * (1 - parameters.training.held_out_share))])
        end = usable[-1] + 1
        weights |= train(features[:end], errors[:end], split, window, training, partial(_augment, forecaster))
        left = errors - run_gru(Memory(), weights, features, parameters.prediction.gru_reach)
        gain = 1 - root_mean_square(left[split:]) / root_mean_square(errors[split:])
        # The GRU does better on the steps that it learned from than it will in service.
        left[:split] *= (1 - gain) * root_mean_square(errors[:split]) / root_mean_square(left[:split])
        errors = left

    errors = np.roll(errors, forecaster.horizon, axis=0)
    unrest = Unrest.learn(replace(forecaster, weights=weights), errors, chosen.leans)
    arrays = {f"forecast.{name}": array for name, array in weights.items()}
    return FittedForecast(arrays | unrest.arrays, float(gain[~np.isnan(changes).all(axis=0)].mean()))


def _fit_linear(forecaster: Forecaster, features: Array, changes: Array, parts: int) -> tuple[Array, Array]:
    """Each target from its own past alone. A regression on the other signals does not last as the furnace changes."""
    linear = np.zeros((features.shape[1], len(TARGETS)))
    errors = changes.copy()
    for target, column in forecaster.targets.items():
        own = slice(forecaster.inputs.index(column), None, len(forecaster.inputs))
        usable = np.flatnonzero(~np.isnan(changes[:, target]))
        linear[own, target], errors[:, target] = ridge(features[:, own], changes[:, target], usable, parts)
    return linear, errors


def _augment(forecaster: Forecaster, draw: np.random.Generator, windows: int) -> tuple[Array, Array]:
    """Hide some signals and scale the rest, as a failed instrument and another month will."""
    parameters = forecaster.parameters.forecast
    shape = windows, len(forecaster.signals)
    gains = draw.lognormal(0, parameters.amplitude_spread, shape)
    gains[draw.random(shape) < parameters.dropout] = np.nan
    return np.tile(np.nan_to_num(gains[:, forecaster.inputs]), BLOCKS), forecaster.of_targets(gains)
