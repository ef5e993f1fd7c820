"""Training a forecaster, testing it on later hours than it learned from, and comparing it with the baselines."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd

from tuyere.models.modelfile import Array
from tuyere.plant.states import ForecastMethod
from tuyere.scoring.forecaster import ErrorDistribution, ForecastSpec, HourlyForecaster, Regression, trailing_mean

MIN_TRAINING_HOURS = 100
# The share of the hours at which each test fold starts. It is forecast from all before it, and runs to the next.
FOLD_STARTS = (0.4, 0.6, 0.8)
# A gain over another forecast that is under this, or under 1/√(hours tested), may be luck.
MIN_GAIN = 0.02
TRAILING_SPANS_H = (4, 8, 12, 24, 48)
RANDOM_TEST_SHARE = 0.1
MAX_THREADS = 2


class Accuracy(NamedTuple):
    """The figures of the paper's Table 9."""

    mse: float
    rmse: float
    mae: float
    r2: float

    @classmethod
    def of(cls, actual: Array | pd.Series, forecast: Array | pd.Series) -> "Accuracy":
        errors = np.asarray(actual - forecast)
        mse = float(np.mean(errors**2))
        return cls(mse, mse**0.5, float(np.mean(np.abs(errors))), 1 - mse / max(float(np.var(actual)), 1e-30))


@dataclass(frozen=True)
class ValidationResult:
    """A trained forecaster, and how it did on held-out hours.

    `held_out` has a row for each hour that was forecast: `actual`, the trees' `forecast`, the `low` and `high` of the
    chosen method's band, and the baselines `no_change` and `trailing_mean`, the latter over the span that did best.
    `band_coverage` is of the last fold, by a band from the earlier ones.
    """

    forecaster: HourlyForecaster
    held_out: pd.DataFrame
    band_coverage: float
    examples: "Examples"

    @cached_property
    def random_split(self) -> Accuracy:
        """The accuracy on a random tenth, as the paper tests. It is optimistic, since neighbouring hours are alike."""
        examples = self.examples
        shuffled = np.random.default_rng(examples.seed).permutation(examples.rows)
        test, train = np.split(shuffled, [round(RANDOM_TEST_SHARE * len(shuffled))])
        return Accuracy.of(examples.actual[test], examples.forecast(train, test))

    def accuracy(self, column: str) -> Accuracy:
        return Accuracy.of(self.held_out["actual"], self.held_out[column])

    def ratio(self, baseline: str) -> float:
        """The trees' error as a multiple of a baseline's."""
        return self.accuracy("forecast").rmse / max(self.accuracy(baseline).rmse, 1e-30)

    def beats(self, baseline: str) -> bool:
        """Whether the trees did better than a baseline by more than luck."""
        return self.ratio(baseline) < _ratio_to_beat(len(self.held_out))


def _ratio_to_beat(hours_tested: int) -> float:
    return 1 - max(MIN_GAIN, 1 / sqrt(hours_tested))


def train_forecaster(spec: ForecastSpec, hours: pd.DataFrame, seed: int) -> ValidationResult | None:
    """Fit and validate on consecutive hours, or return None if too few have an outcome.

    Except under the paper's method, the forecaster is one of the baselines if the trees do not beat them.
    """
    examples = Examples(spec, hours, seed)
    if len(examples.rows) < MIN_TRAINING_HOURS:
        return None
    _, *folds = np.split(examples.rows, [round(share * len(examples.rows)) for share in FOLD_STARTS])
    tested = np.concatenate(folds)
    actual = examples.actual[tested]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as pool:
        # The longest fits go first, so that the threads end together.
        regression = pool.submit(examples.fit, examples.rows)
        jobs = [pool.submit(examples.forecast, examples.known_before(fold), fold) for fold in reversed(folds)]
    by_trees = np.concatenate([job.result() for job in reversed(jobs)])
    means = {span: trailing_mean(examples.now, span)[tested] for span in TRAILING_SPANS_H}
    span = min(means, key=lambda span: Accuracy.of(actual, means[span]).rmse)
    baselines = {ForecastMethod.NO_CHANGE: examples.now[tested], ForecastMethod.TRAILING_MEAN: means[span]}
    forecasts = {spec.method: by_trees} | baselines
    method = spec.method if spec.method is ForecastMethod.PAPER else _choose_method(forecasts, actual)

    chosen = forecasts[method]
    unrest = examples.unrest[tested]
    errors = ErrorDistribution.learn(actual - chosen, unrest)
    half_band = errors.half_band(unrest)
    columns = {"actual": actual, "forecast": by_trees, "low": chosen - half_band, "high": chosen + half_band}
    columns |= {baseline.value: values for baseline, values in baselines.items()}
    chosen_spec = spec.model_copy(update={"method": method, "trailing_span_h": span})
    return ValidationResult(
        forecaster=HourlyForecaster(chosen_spec, regression.result(), errors),
        held_out=pd.DataFrame(columns, hours.index[tested + spec.horizon_h]),
        band_coverage=_band_coverage(actual - chosen, unrest, len(folds[-1])),
        examples=examples,
    )


class Examples:
    """A forecast's features and outcomes, with a row an hour. `rows` are the hours that can be learned from."""

    def __init__(self, spec: ForecastSpec, hours: pd.DataFrame, seed: int) -> None:
        self.spec = spec
        self.seed = seed
        columns = {tag: hours[tag].to_numpy(float) for tag in hours.columns}
        self.features = spec.features(columns)
        self.base = spec.base(columns)
        self.unrest = spec.unrest(columns)
        self.now = columns[spec.target]
        self.actual = hours[spec.target].shift(-spec.horizon_h).to_numpy(float)
        self.rows = np.flatnonzero(~np.isnan(self.actual + self.base + self.now))

    def known_before(self, fold: Array) -> Array:
        """Return the rows whose outcome is known when the fold begins."""
        return np.asarray(self.rows[self.rows <= fold[0] - self.spec.horizon_h])

    def fit(self, rows: Array) -> Regression:
        return Regression.fit(self.features[rows], (self.actual - self.base)[rows], self.spec.method, self.seed)

    def forecast(self, train: Array, test: Array) -> Array:
        return np.asarray(self.base[test] + self.fit(train).predict(self.features[test]))


def _band_coverage(errors: Array, unrest: Array, count: int) -> float:
    """Return the share of the last `count` errors that are within a band learned from the earlier ones."""
    earlier = ErrorDistribution.learn(errors[:-count], unrest[:-count])
    return float(np.mean(np.abs(errors[-count:]) <= earlier.half_band(unrest[-count:])))


def _choose_method(forecasts: dict[ForecastMethod, Array], actual: Array) -> ForecastMethod:
    """The trees must clearly beat "no change", and the trailing mean must clearly beat whichever of them is left.

    A tie with the trailing mean goes to the trees, since its span was chosen on these hours, and they were tested
    with only part of what they go on to learn.
    """
    errors = {method: Accuracy.of(actual, forecast).rmse for method, forecast in forecasts.items()}
    chosen = ForecastMethod.NO_CHANGE
    for method in ForecastMethod.BOOSTED, ForecastMethod.TRAILING_MEAN:
        if errors[method] < _ratio_to_beat(len(actual)) * errors[chosen]:
            chosen = method
    return chosen
