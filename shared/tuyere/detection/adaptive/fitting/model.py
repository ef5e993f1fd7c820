"""Fitting the default monitor: learn to predict, and set the limit on steps that the prediction never saw."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tuyere.detection.adaptive.evidence import Tolerances, Weighing, Whitened, discounted
from tuyere.detection.adaptive.forecast_fitting import fit_forecast
from tuyere.detection.adaptive.gru import run_gru
from tuyere.detection.adaptive.model import Settings
from tuyere.detection.adaptive.predictor import LAGS, gru_inputs, lags_of, predictable
from tuyere.detection.adaptive.regression import ridge, root_mean_square
from tuyere.detection.adaptive.selection import Selection, select
from tuyere.detection.adaptive.signals import each
from tuyere.detection.memory import Memory
from tuyere.detection.method import MonitorMethod
from tuyere.detection.parameters import Parameters
from tuyere.detection.parameters.prediction import PredictionParameters
from tuyere.detection.parameters.training import TrainingParameters
from tuyere.detection.svdd import Svdd
from tuyere.detection.training import FitOptions, require_steps
from tuyere.durations import HOUR
from tuyere.models.modelfile import Array, FittedModel, ModelFile

MOST_POINTS = 2000


class _Boundary(NamedTuple):
    sphere: Svdd
    limit: float
    release: float


class _Prediction(NamedTuple):
    """`residuals` has a column a signal, from fits that did not see the step. `gru_gain` is on held-out steps."""

    weights: dict[str, Array]
    lags: Array
    residuals: Array
    gru_gain: float


def fit_adaptive(history: pd.DataFrame, training: FitOptions) -> FittedModel:
    parameters = training.parameters
    chosen = select(history, training)
    training.progress(0.3)
    intake = chosen.sensors.intake
    targets = np.where(predictable(Memory(), chosen.leans), chosen.leans, np.nan)
    usable = np.flatnonzero(~np.isnan(targets[:, each(chosen.signals, "watched")]).all(axis=1))
    require_steps(len(usable), intake.step)
    split = int(usable[round(len(usable) * (1 - parameters.training.held_out_share))])
    window = _window(chosen.leans[usable], parameters.prediction)

    # A furnace's limits are wider than any error one step ahead, so its GRU is given the forecast to learn.
    learning = replace(training, progress=lambda share: training.progress(0.3 + 0.6 * share))
    prediction = _fit_linear(chosen, targets, usable, parameters)
    if chosen.is_furnace:
        forecast = fit_forecast(chosen, window, learning)
        prediction = prediction._replace(weights=prediction.weights | forecast.arrays, gru_gain=forecast.gru_gain)
    elif training.method is MonitorMethod.ADAPTIVE:
        prediction = _with_gru(prediction, each(chosen.signals, "watched"), usable[-1] + 1, split, window, learning)

    # A limit cannot fail on the steps that set it. So the check is of one set without the latest steps, on those.
    _, points, trial = _calibrate(chosen, prediction, usable[usable < split], training)
    over_limit = float((trial.sphere.distance_squared(points[usable[usable >= split]]) > trial.limit).mean())
    weighing, _, final = _calibrate(chosen, prediction, usable, training)
    doubts = _doubts(chosen, len(usable), over_limit, parameters.training)
    figures = {
        "held_out_over_limit": over_limit,
        "gru_gain": prediction.gru_gain,
        "upset_share": chosen.upset_share,
        "fit_to_use": float(not doubts),
    }
    settings = Settings(
        is_furnace=chosen.is_furnace,
        sensors=chosen.sensors,
        signals=chosen.signals,
        envelope=(chosen.envelope[0].tolist(), chosen.envelope[1].tolist()),
        slip_m=training.furnace.slip_m,
        window=window,
        limit=final.limit,
        release=final.release,
        parameters=parameters,
    )
    manifest = training.manifest(intake.tags, intake.step, chosen.times[usable], figures, settings)
    verdict = f"NOT fit to use: {'; '.join(doubts)}" if doubts else f"fit to use: {_over(over_limit)}"
    arrays = prediction.weights | weighing.arrays | final.sphere.arrays
    return FittedModel(ModelFile.seal(manifest, arrays), [*chosen.notes, verdict])


def _fit_linear(chosen: Selection, targets: Array, usable: Array, parameters: Parameters) -> _Prediction:
    lags = lags_of(Memory(), np.clip(chosen.leans, *chosen.envelope))
    linear, residuals = ridge(lags, targets, usable, parameters.training.parts)
    return _Prediction({"linear": linear}, lags, residuals, gru_gain=0)


def _with_gru(
    linear: _Prediction, watched: Array, end: int, split: int, window: int, training: FitOptions
) -> _Prediction:
    from tuyere.detection.adaptive.training.network import train

    inputs = gru_inputs(linear.lags)
    gru = train(inputs[:end], np.where(watched, linear.residuals, np.nan)[:end], split, window, training)
    residuals = linear.residuals - run_gru(Memory(), gru, inputs, training.parameters.prediction.gru_reach)
    left = root_mean_square(residuals[split:, watched]) / root_mean_square(linear.residuals[split:, watched])
    return _Prediction(linear.weights | gru, linear.lags, residuals, float(1 - left.mean()))


def _calibrate(
    chosen: Selection, prediction: _Prediction, rows: Array, training: FitOptions
) -> tuple[Weighing, Array, _Boundary]:
    """The weighing and the boundary that some steps give, and with them, the point of every step."""
    parameters = training.parameters.prediction
    watched = each(chosen.signals, "watched")
    residuals = prediction.residuals[:, watched]
    leans = chosen.leans[:, watched]
    weighing: Weighing
    if chosen.is_furnace:
        weighing = Tolerances.learn(residuals[rows], leans[rows], parameters)
    else:
        own = np.tile(watched, LAGS)
        linear = prediction.weights["linear"][own][:, watched]
        weighing = Whitened.learn(residuals[rows], prediction.lags[rows][:, own], linear, parameters)
    points = discounted(weighing.weigh(Memory(), residuals, leans), parameters)
    return weighing, points, _draw(points[rows], parameters, training.seed)


def _window(leans: Array, parameters: PredictionParameters) -> int:
    """Several times the lag at which the typical signal has mostly forgotten itself."""
    centred = np.nan_to_num(leans) - np.nan_to_num(leans).mean(axis=0)
    variance = np.maximum((centred**2).sum(axis=0), 1e-30)
    memories = parameters.window_memories
    lags = range(max(parameters.shortest_window // memories, 1), parameters.longest_window // memories + 1)
    correlations = {lag: np.median((centred[lag:] * centred[:-lag]).sum(axis=0) / variance) for lag in lags}
    forgotten = next((lag for lag in lags if correlations[lag] < parameters.forgotten), lags[-1])
    return min(memories * forgotten, len(leans) // parameters.fewest_windows)


def _draw(points: Array, parameters: PredictionParameters, seed: int) -> _Boundary:
    """Fit the sphere to held-out evidence, and put the limit a margin beyond nearly all of it."""
    draw = np.random.default_rng(seed).permutation(len(points))
    sample = points[draw[:MOST_POINTS]]
    sphere = Svdd.fit(sample, parameters.kernel_width, 1 / (parameters.outside_share * len(sample)))
    # A short history shows less of what is normal, so it gets more room.
    margin = max(parameters.margin, 1 + parameters.margin_steps / len(points))
    points = points[draw[: 25 * MOST_POINTS]]
    alone = discounted(parameters.evidence_at_limit * np.eye(points.shape[1]), parameters)
    learned = np.quantile(sphere.distance_squared(margin * points), parameters.limit_quantile)
    limit = max(learned, np.median(sphere.distance_squared(alone)))
    release = max(
        parameters.release_share * limit, np.quantile(sphere.distance_squared(points), parameters.release_quantile)
    )
    return _Boundary(sphere, float(limit), float(release))


def _over(share: float) -> str:
    return f"{share:.1%} of the latest quarter of the history, held out, is over the limit"


def _doubts(chosen: Selection, steps: int, over_limit: float, limits: TrainingParameters) -> list[str]:
    normal = steps * chosen.sensors.intake.step
    checks = {
        "it cannot see a hang without the blast pressure, so give a history in which that is good": chosen.is_blind,
        f"{_over(over_limit)}, so give a longer or steadier history": over_limit > limits.most_over_limit,
        f"{chosen.upset_share:.0%} of the time on blast is upsets, so give a calmer one": chosen.upset_share
        > limits.most_upset,
        f"{normal / HOUR:.1f} h of normal running cannot show a furnace's routine, so give a day or more": (
            chosen.is_furnace and normal < limits.shortest_history
        ),
    }
    return [doubt for doubt, holds in checks.items() if holds]
