"""The paper's offline stage: filter, scale, train, and draw the limit around the residuals."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from tuyere.detection.fit_options import FitOptions, require_steps, unusable_columns
from tuyere.detection.inputs import InputSpec, native_step
from tuyere.detection.memory import Memory
from tuyere.detection.method import MonitorMethod
from tuyere.detection.published.model import PublishedSettings, ZScaler
from tuyere.detection.published.predictors import WINDOW, PcaPredictor, Predictor
from tuyere.detection.svdd import Svdd
from tuyere.errors import InputError, option
from tuyere.models.modelfile import Array, FittedModel, ModelFile
from tuyere.plant.tag_types import Kind

SIGMA = 10.0
PENALTY = 0.01
CONFIDENCE = 0.99
MIN_RESIDUALS = 120
MAX_RESIDUALS = 5000
# A step is scored only if it has every tag, so one that is often missing would stop the monitor.
MAX_MISSING_SHARE = 0.2
HAMPEL_HALF_WIDTH = 10
HAMPEL_SIGMAS = 3.0
_MAD_TO_SIGMA = 1.4826


def fit_published(history: pd.DataFrame, options: FitOptions) -> FittedModel:
    inputs, steps, notes = _select_data(history, options)
    times = pd.DatetimeIndex(steps.index)
    if options.method is MonitorMethod.PCA and len(inputs.tags) < 2:
        raise InputError(f"{option('method', 'pca')} needs two varying columns and has only {inputs.tags[0]}; add more")
    window = 0 if options.method is MonitorMethod.PCA else WINDOW
    targets = _rows_with_full_window(times, inputs, window)

    filtered = np.apply_along_axis(hampel, 0, steps.to_numpy())
    # A tag that only ever moves in spikes would be left with no scale.
    filtered = np.where(np.ptp(filtered, axis=0) > 0, filtered, steps)
    scaler = ZScaler.fit(filtered)
    rows = scaler.z_scores(filtered)
    predictor = _fit_predictor(rows, targets, options)

    sampled = np.sort(np.random.default_rng(options.seed).permutation(targets)[:MAX_RESIDUALS])
    residuals = np.abs(rows[sampled] - predictor.predict(rows, sampled))
    svdd = Svdd.fit(residuals, SIGMA, PENALTY)
    limit = float(np.quantile(svdd.distance_squared(residuals), CONFIDENCE))

    residual_scaler = ZScaler.fit(residuals)
    settings = PublishedSettings(inputs=inputs, readings=scaler, residuals=residual_scaler, window=window, limit=limit)
    figures = {"training_rmse": float(np.sqrt(np.mean(residuals**2)))}
    manifest = options.manifest(inputs, times, figures, settings)
    return FittedModel(ModelFile.seal(manifest, {**predictor.weights, **svdd.arrays}), notes)


def hampel(series: Array) -> Array:
    """Replace each value that lies over three local deviations from the local median by that median.

    This is the Hampel filter, which takes out lone spikes. It looks ahead, so it is for training only.

    >>> hampel(np.array([1.0, 2, 1, 2, 90, 2, 1, 2, 1])).tolist()
    [1.0, 2.0, 1.0, 2.0, 2.0, 2.0, 1.0, 2.0, 1.0]
    """
    windows = sliding_window_view(np.pad(series, HAMPEL_HALF_WIDTH, mode="reflect"), 2 * HAMPEL_HALF_WIDTH + 1)
    median = np.median(windows, axis=1)
    spread = _MAD_TO_SIGMA * np.median(np.abs(windows - median[:, None]), axis=1)
    # A coarse instrument often shows no spread at all, and its smallest move is no spike.
    moves = np.abs(np.diff(series))
    resolution = moves[moves > 0].min(initial=np.inf)
    return np.where(np.abs(series - median) > HAMPEL_SIGMAS * np.maximum(spread, resolution), median, series)


def _select_data(history: pd.DataFrame, options: FitOptions) -> tuple[InputSpec, pd.DataFrame, list[str]]:
    """The tags to watch, the steps on blast that have them all, and notes on what was left out."""
    plant = options.plant
    step = max(native_step(history, plant, options.step), options.step or pd.Timedelta(0))
    history = history[[tag for tag in history.columns if plant.tag(tag).kind is Kind.READING]]
    inputs = InputSpec.fit(history, plant, options.furnace, step)
    times, steps = inputs.batch_of_history(history, plant)
    values, _ = inputs.fill_gaps(Memory(), steps.means, steps.deadbands)
    off_blast = inputs.off_blast(Memory(), values, steps.logged_off_blast)
    blowing = pd.DataFrame(values, times, inputs.tags)[~off_blast].dropna(how="all")
    require_steps(len(blowing), step)

    reasons = unusable_columns(blowing, MAX_MISSING_SHARE)
    complete = blowing.drop(columns=list(reasons)).dropna()
    notes = [f"left out {name}: {reason}" for name, reason in reasons.items()]
    left_out = {"off blast": off_blast.sum(), "that lack a tag": len(blowing) - len(complete)}
    notes += [f"left out {count:,} steps {why}" for why, count in left_out.items() if count]
    return inputs.select(complete.columns), complete, notes


def _rows_with_full_window(times: pd.DatetimeIndex, inputs: InputSpec, window: int) -> Array:
    """The rows that follow `window` steps without a gap. Raises InputError if there are too few."""
    stretches = np.split(np.arange(len(times)), np.flatnonzero(times.to_series().diff() > inputs.step))
    rows = np.concatenate([stretch[window:] for stretch in stretches])
    if len(rows) < MIN_RESIDUALS:
        raise InputError(
            f"too little data: the longest stretch on blast has {max(map(len, stretches)):,} steps of "
            f"{inputs.step_s:g} s; give at least {window + MIN_RESIDUALS} in a row"
        )
    return rows


def _fit_predictor(rows: Array, targets: Array, options: FitOptions) -> Predictor:
    if options.method is MonitorMethod.PCA:
        return PcaPredictor.fit(rows)
    from tuyere.detection.published.network import train

    progress = options.for_stage(0, 0.9).progress
    return train(options.method, rows, targets, epochs=options.epochs, seed=options.seed, progress=progress)
