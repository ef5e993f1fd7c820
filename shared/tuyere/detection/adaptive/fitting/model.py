"""Fitting the default monitor: learn to predict, and set the limit on steps that the prediction never saw."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tuyere.detection.adaptive.evidence import ResidualScaler, ToleranceScaler, WhiteningScaler, soft_threshold
from tuyere.detection.adaptive.fitting.forecast import fit_forecast
from tuyere.detection.adaptive.fitting.regression import held_out_start, ridge, root_mean_square
from tuyere.detection.adaptive.fitting.training_set import TrainingSet, build_training_set
from tuyere.detection.adaptive.gru import run_gru
from tuyere.detection.adaptive.model import AdaptiveSettings
from tuyere.detection.adaptive.predictor import (
    LAGS,
    empty_linear,
    feature_groups,
    group_lags,
    group_weights,
    gru_inputs,
    is_predictable,
    lagged_inputs,
    select_features,
)
from tuyere.detection.fit_options import FitOptions, require_steps
from tuyere.detection.memory import Memory
from tuyere.detection.method import MonitorMethod
from tuyere.detection.parameters import PredictionParameters, TrainingParameters
from tuyere.detection.svdd import Svdd
from tuyere.durations import HOUR
from tuyere.models.modelfile import Array, FittedModel, ModelFile

MAX_SVDD_POINTS = 2000
MAX_LIMIT_POINTS = 50_000


class _Boundary(NamedTuple):
    svdd: Svdd
    limit: float
    release: float


class _PredictorFit(NamedTuple):
    weights: dict[str, Array]
    lags: Array
    residuals: Array  # a column per feature, from fits that did not see the step
    gru_gain: float  # on held-out steps


def fit_adaptive(history: pd.DataFrame, options: FitOptions) -> FittedModel:
    parameters = options.parameters
    data = build_training_set(history, options)
    options.progress(0.3)
    targets = np.where(is_predictable(Memory(), data.scaled), data.scaled, np.nan)
    usable = np.flatnonzero(~np.isnan(targets[:, data.features.array("watched")]).all(axis=1))
    require_steps(len(usable), data.sensors.inputs.step)
    window = _choose_window(data.scaled[usable], parameters.prediction)
    predictor = _fit_predictor(data, targets, usable, window, options.for_stage(0.3, 0.6))

    over_limit = _held_out_share_over_limit(data, predictor, usable, options)
    scaler, _, boundary = _calibrate(data, predictor, usable, options)
    is_fit_to_use, note = _assess_fitness(data, len(usable), over_limit, parameters.training)
    figures = {
        "held_out_over_limit": over_limit,
        "gru_gain": predictor.gru_gain,
        "upset_share": data.upset_share,
        "fit_to_use": float(is_fit_to_use),
    }
    settings = AdaptiveSettings(
        is_furnace=data.is_furnace,
        sensors=data.sensors,
        signals=data.features,
        envelope=(data.envelope[0].tolist(), data.envelope[1].tolist()),
        slip_m=options.furnace.slip_m,
        window=window,
        limit=boundary.limit,
        release=boundary.release,
        parameters=parameters,
    )
    manifest = options.manifest(data.sensors.inputs, data.times[usable], figures, settings, data.sensors.formulas)
    arrays = predictor.weights | scaler.arrays | boundary.svdd.arrays
    return FittedModel(ModelFile.seal(manifest, arrays), [*data.notes, note])


def _choose_window(scaled: Array, parameters: PredictionParameters) -> int:
    """The GRU's training window: several times the lag at which the typical feature's autocorrelation has faded."""
    centred = np.nan_to_num(scaled) - np.nan_to_num(scaled).mean(axis=0)
    variance = np.maximum((centred**2).sum(axis=0), 1e-30)
    multiple = parameters.window_memories
    lags = range(max(parameters.shortest_window // multiple, 1), parameters.longest_window // multiple + 1)
    correlations = {lag: np.median((centred[lag:] * centred[:-lag]).sum(axis=0) / variance) for lag in lags}
    faded = next((lag for lag in lags if correlations[lag] < parameters.forgotten), lags[-1])
    return min(multiple * faded, len(scaled) // parameters.fewest_windows)


def _fit_predictor(data: TrainingSet, targets: Array, usable: Array, window: int, options: FitOptions) -> _PredictorFit:
    parameters = options.parameters
    lags = lagged_inputs(Memory(), np.clip(data.scaled, *data.envelope))
    linear, residuals = _fit_linear(lags, targets, usable, parameters.training.parts)
    weights = {"linear": linear}
    if data.is_furnace:
        # A furnace's limits are wider than any error one step ahead, so its GRU learns the forecast instead.
        arrays, gru_gain = fit_forecast(data, window, options)
        return _PredictorFit(weights | arrays, lags, residuals, gru_gain)
    if options.method is not MonitorMethod.ADAPTIVE:
        return _PredictorFit(weights, lags, residuals, gru_gain=0)
    from tuyere.detection.adaptive.fitting.network import train_gru

    watched = data.features.array("watched")
    inputs = gru_inputs(lags)
    gru = train_gru(inputs, np.where(watched, residuals, np.nan), usable, window, options)
    left = residuals - run_gru(Memory(), gru, inputs, parameters.prediction.gru_reach)
    split = held_out_start(usable, parameters.training)
    share_left = root_mean_square(left[split:, watched]) / root_mean_square(residuals[split:, watched])
    return _PredictorFit(weights | gru, lags, left, float(1 - share_left.mean()))


def _fit_linear(lags: Array, targets: Array, usable: Array, parts: int) -> tuple[Array, Array]:
    linear = empty_linear(targets.shape[1])
    residuals = np.empty_like(targets)
    for group in feature_groups(linear):
        weights = group_weights(linear, group)
        weights[:], residuals[:, group] = ridge(group_lags(lags, group), targets[:, group], usable, parts)
    return linear, residuals


def _held_out_share_over_limit(data: TrainingSet, fit: _PredictorFit, usable: Array, options: FitOptions) -> float:
    """Set a limit without the latest steps, and test it on those. A limit cannot fail on the steps that set it."""
    split = held_out_start(usable, options.parameters.training)
    _, points, boundary = _calibrate(data, fit, usable[usable < split], options)
    return float((boundary.svdd.distance_squared(points[usable[usable >= split]]) > boundary.limit).mean())


def _calibrate(
    data: TrainingSet, fit: _PredictorFit, rows: Array, options: FitOptions
) -> tuple[ResidualScaler, Array, _Boundary]:
    """Fit the scaler and the boundary to some rows. Between them, it returns the SVDD point of every row."""
    parameters = options.parameters.prediction
    watched = data.features.array("watched")
    residuals = fit.residuals[:, watched]
    scaled = data.scaled[:, watched]
    scaler: ResidualScaler
    if data.is_furnace:
        scaler = ToleranceScaler.fit(residuals[rows], scaled[rows], parameters)
    else:
        watched_lags = np.tile(watched, LAGS)
        linear = select_features(fit.weights["linear"], np.flatnonzero(watched))
        scaler = WhiteningScaler.fit(residuals[rows], fit.lags[rows][:, watched_lags], linear, parameters)
    points = data.features.count_once(soft_threshold(scaler.evidence(Memory(), residuals, scaled), parameters))
    return scaler, points, _fit_boundary(points[rows], parameters, options.seed)


def _fit_boundary(points: Array, parameters: PredictionParameters, seed: int) -> _Boundary:
    """Fit the sphere to held-out evidence, and put the limit a margin beyond nearly all of it."""
    # A short history shows less of what is normal, so it gets more room.
    margin = max(parameters.margin, 1 + parameters.margin_steps / len(points))
    points = points[np.random.default_rng(seed).permutation(len(points))[:MAX_LIMIT_POINTS]]
    sample = points[:MAX_SVDD_POINTS]
    svdd = Svdd.fit(sample, parameters.kernel_width, 1 / (parameters.outside_share * len(sample)))
    one_feature_alone = soft_threshold(parameters.evidence_at_limit * np.eye(points.shape[1]), parameters)
    learned = np.quantile(svdd.distance_squared(margin * points), parameters.limit_quantile)
    limit = max(learned, np.median(svdd.distance_squared(one_feature_alone)))
    ordinary = np.quantile(svdd.distance_squared(points), parameters.release_quantile)
    return _Boundary(svdd, float(limit), float(max(parameters.release_share * limit, ordinary)))


def _assess_fitness(data: TrainingSet, steps: int, over_limit: float, limits: TrainingParameters) -> tuple[bool, str]:
    """Whether the model is fit to use, and a note that says so and why."""
    hours = steps * data.sensors.inputs.step / HOUR
    held_out = f"{over_limit:.1%} of the latest quarter of the history, held out, is over the limit"
    problems = []
    if data.pressures_unusable:
        problems.append("it cannot see a hang without the blast pressure, so give a history in which that is good")
    if over_limit > limits.most_over_limit:
        problems.append(f"{held_out}, so give a longer or steadier history")
    if data.upset_share > limits.most_upset:
        problems.append(f"{data.upset_share:.0%} of the time on blast is upsets, so give a calmer one")
    if data.is_furnace and hours < limits.shortest_history / HOUR:
        problems.append(f"{hours:.1f} h of normal running cannot show a furnace's routine, so give a day or more")
    return not problems, f"NOT fit to use: {'; '.join(problems)}" if problems else f"fit to use: {held_out}"
