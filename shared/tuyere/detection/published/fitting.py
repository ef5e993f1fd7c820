"""The paper's offline stage: filter, scale, train, and draw the limit around the residuals."""

import numpy as np
import pandas as pd

from tuyere.detection.inputs import InputSpec, native_step
from tuyere.detection.memory import Memory
from tuyere.detection.method import MonitorMethod
from tuyere.detection.published.hampel import hampel
from tuyere.detection.published.model import Scale, Settings
from tuyere.detection.published.predictors import WINDOW, Predictor, Projection
from tuyere.detection.svdd import Svdd
from tuyere.detection.training import FitOptions, require_steps, unusable
from tuyere.errors import InputError, option
from tuyere.models.modelfile import FittedModel, ModelFile
from tuyere.plant.tag_types import Kind

SIGMA = 10.0
PENALTY = 0.01
CONFIDENCE = 0.99
FEWEST_RESIDUALS = 120
MOST_RESIDUALS = 5000
# A step is judged only if it has every tag, so one that is often missing would blind the monitor.
MOST_MISSING = 0.2
_TRAINING_SHARE_OF_WORK = 0.9


def fit_published(history: pd.DataFrame, training: FitOptions) -> FittedModel:
    intake, steps, notes = _select(history, training)
    times, method = pd.DatetimeIndex(steps.index), training.method
    if method is MonitorMethod.PCA and len(intake.tags) < 2:
        raise InputError(f"{option('method', 'pca')} needs two varying columns and has only {intake.tags[0]}; add more")

    window = 0 if method is MonitorMethod.PCA else WINDOW
    unbroken = np.split(np.arange(len(times)), np.flatnonzero(times.to_series().diff() > intake.step))
    targets = np.concatenate([stretch[window:] for stretch in unbroken])
    if len(targets) < FEWEST_RESIDUALS:
        raise InputError(
            f"too little data: the longest stretch on blast has {max(map(len, unbroken)):,} steps of "
            f"{intake.step_s:g} s; give at least {window + FEWEST_RESIDUALS} in a row"
        )

    filtered = np.apply_along_axis(hampel, 0, steps.to_numpy())
    # A tag that only ever moves in spikes would be left with no scale.
    filtered = np.where(np.ptp(filtered, axis=0) > 0, filtered, steps)
    readings = Scale.of(filtered)
    rows = readings.z_scores(filtered)
    predictor: Predictor
    if method is MonitorMethod.PCA:
        predictor = Projection.fit(rows)
    else:
        from tuyere.detection.published.network import train

        predictor = train(
            method,
            rows,
            targets,
            epochs=training.epochs,
            seed=training.seed,
            progress=lambda share: training.progress(_TRAINING_SHARE_OF_WORK * share),
        )

    sampled = np.sort(np.random.default_rng(training.seed).permutation(targets)[:MOST_RESIDUALS])
    residuals = np.abs(rows[sampled] - predictor.expect(rows, sampled))
    sphere = Svdd.fit(residuals, SIGMA, PENALTY)
    limit = float(np.quantile(sphere.distance_squared(residuals), CONFIDENCE))

    settings = Settings(intake=intake, readings=readings, residuals=Scale.of(residuals), window=window, limit=limit)
    figures = {"training_rmse": float(np.sqrt(np.mean(residuals**2)))}
    manifest = training.manifest(intake.tags, intake.step, times, figures, settings)
    return FittedModel(ModelFile.seal(manifest, {**predictor.weights, **sphere.arrays}), notes)


def _select(history: pd.DataFrame, training: FitOptions) -> tuple[InputSpec, pd.DataFrame, list[str]]:
    """The tags to watch, the steps on blast that have them all, and notes on what was left out."""
    plant = training.plant
    step = max(native_step(history, plant, training.step), training.step or pd.Timedelta(0))
    history = history[[tag for tag in history.columns if plant.tag(tag).kind is Kind.READING]]
    intake = InputSpec.learn(history, plant, training.furnace, step)
    times, steps = intake.batch_of_history(history, plant)
    values, _ = intake.fill_gaps(Memory(), steps.means, steps.deadbands)
    off_blast = intake.off_blast(Memory(), values, steps)
    blowing = pd.DataFrame(values, times, intake.tags)[~off_blast].dropna(how="all")
    require_steps(len(blowing), step)

    reasons = unusable(blowing, MOST_MISSING)
    whole = blowing.drop(columns=list(reasons)).dropna()
    notes = [f"left out {name}: {reason}" for name, reason in reasons.items()]
    notes += [f"left out {off_blast.sum():,} steps off blast"] if off_blast.any() else []
    notes += [f"left out {len(blowing) - len(whole):,} steps that lack a tag"] if len(whole) < len(blowing) else []
    return intake.only(whole.columns), whole, notes
