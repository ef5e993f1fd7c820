"""Trying a forecaster on hours that come after all it has learned from, and keeping it only if it earns its place."""

from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

import numpy as np
import pandas as pd

from tuyere.models.modelfile import Array
from tuyere.plant.states import ForecastMethod
from tuyere.scoring.forecaster import ErrorDistribution, ForecastSpec, HourlyForecaster, Regression, trailing_mean

MIN_TRAINING_HOURS = 100
# The share of the hours at which each trial starts. It learns from all before, and runs to the next.
TRIALS = (0.4, 0.6, 0.8)
# Better than another forecast by less than this, or than 1/√(hours tried), is luck.
LEAST_GAIN = 0.02
TRAILING_SPANS_H = (4, 8, 12, 24, 48)
RANDOM_TEST_SHARE = 0.1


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
    """`held_out` has a row for each hour that a forecast was for: `actual`, the trees' `forecast`, the `low` and
    `high` of the band in service, and the baselines `no_change` and `trailing_mean`. The latter is over
    whichever span did best on these hours. `band_coverage` is of the last trial, by a band from the earlier ones.
    """

    forecaster: HourlyForecaster
    held_out: pd.DataFrame
    band_coverage: float
    random_split: Accuracy

    def accuracy(self, column: str) -> Accuracy:
        return Accuracy.of(self.held_out["actual"], self.held_out[column])

    def ratio(self, baseline: str) -> float:
        """The trees' error as a multiple of a baseline's."""
        return self.accuracy("forecast").rmse / max(self.accuracy(baseline).rmse, 1e-30)

    def beats(self, baseline: str) -> bool:
        """Whether the trees did better than a baseline by more than luck."""
        return self.ratio(baseline) < _clear_ratio(len(self.held_out))


def _clear_ratio(hours_tried: int) -> float:
    return 1 - max(LEAST_GAIN, 1 / sqrt(hours_tried))


def train_forecaster(question: ForecastSpec, hours: pd.DataFrame, seed: int) -> ValidationResult | None:
    """Fit on consecutive hours, or give None if too few have an outcome. The default may fall back on a baseline."""
    horizon, now = question.horizon_h, hours[question.target].to_numpy(float)
    features, start, unrest = question.features(hours), question.start(hours), question.unrest(hours)
    actual = hours[question.target].shift(-horizon).to_numpy(float)
    rows = np.flatnonzero(~np.isnan(actual + start + now))
    if len(rows) < MIN_TRAINING_HOURS:
        return None

    def fitted(learned: Array) -> Regression:
        return Regression.fit(features[learned], (actual - start)[learned], question.method, seed)

    def forecast(learned: Array, tried: Array) -> Array:
        answer: Array = start[tried] + fitted(learned).predict(features[tried])
        return answer

    _, *trials = np.split(rows, [round(share * len(rows)) for share in TRIALS])
    tried = np.concatenate(trials)
    # An hour can be learned from only once its outcome is in.
    forecasts = np.concatenate([forecast(rows[rows <= trial[0] - horizon], trial) for trial in trials])
    means = {span: trailing_mean(now, span)[tried] for span in TRAILING_SPANS_H}
    span = min(means, key=lambda span: Accuracy.of(actual[tried], means[span]).rmse)
    answers = {
        question.method: forecasts,
        ForecastMethod.NO_CHANGE: now[tried],
        ForecastMethod.TRAILING_MEAN: means[span],
    }
    method = question.method if question.method is ForecastMethod.PAPER else _choose(answers, actual[tried])
    in_service = answers[method]
    answered = question.model_copy(update={"method": method, "trailing_span_h": span})

    misses, last = actual[tried] - in_service, len(tried) - len(trials[-1])
    errors, earlier = (
        ErrorDistribution.learn(misses, unrest[tried]),
        ErrorDistribution.learn(misses[:last], unrest[tried[:last]]),
    )
    reach = errors.reach(unrest[tried])
    columns = {"actual": actual[tried], "forecast": forecasts, "low": in_service - reach, "high": in_service + reach}
    test, learn = np.split(np.random.default_rng(seed).permutation(rows), [round(RANDOM_TEST_SHARE * len(rows))])
    return ValidationResult(
        forecaster=HourlyForecaster(answered, fitted(rows), errors),
        held_out=pd.DataFrame(
            columns | {"no_change": now[tried], "trailing_mean": means[span]}, hours.index[tried + horizon]
        ),
        band_coverage=float(np.mean(np.abs(misses[last:]) <= earlier.reach(unrest[tried[last:]]))),
        random_split=Accuracy.of(actual[test], forecast(learn, test)),
    )


def _choose(answers: dict[ForecastMethod, Array], actual: Array) -> ForecastMethod:
    """The trees must clearly beat "no change", and the trailing mean must clearly beat whichever of them is left.

    A tie with the trailing mean goes to the trees, since its span was chosen on these hours, and they were tried
    with only part of what they go on to learn.
    """
    errors = {method: Accuracy.of(actual, answer).rmse for method, answer in answers.items()}
    chosen = ForecastMethod.NO_CHANGE
    for method in ForecastMethod.BOOSTED, ForecastMethod.TRAILING_MEAN:
        if errors[method] < _clear_ratio(len(actual)) * errors[chosen]:
            chosen = method
    return chosen
