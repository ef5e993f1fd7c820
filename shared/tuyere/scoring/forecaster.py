"""Forecasting one hourly quantity from the hours so far."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import as_strided
from pydantic import BaseModel

from tuyere.models.modelfile import Array, arrays_under
from tuyere.plant.states import BAND_PERCENT, POOR_BELOW, ForecastMethod
from tuyere.scoring.boosting import BoostedTrees
from tuyere.scoring.columns import Columns

HOURS_REMEMBERED = 72
OWN_SPANS_H = (2, 4, 8, 24, HOURS_REMEMBERED)
INPUT_SPANS_H = (2, 6, 24)
# Hourly errors are far from independent, so the ridge penalty is a fixed share of the hours, and a heavy one.
RIDGE_PENALTY = 0.2
MAX_DEVIATIONS = 4
# The paper's trees need this share of their inputs. The rest stand at their usual values.
MIN_INPUT_SHARE = 2 / 3
QUANTILE_LEVELS = np.linspace(0.005, 0.995, 199)


def trailing_mean(values: Array, hours: int) -> Array:
    """Return, for each row, the mean of the known values in the last `hours` rows."""
    padded = np.concatenate([np.full((hours, *values.shape[1:]), np.nan), values])
    is_known = ~np.isnan(padded)
    so_far = is_known.cumsum(axis=0)
    known = so_far[hours:] - so_far[:-hours]
    filled = np.where(is_known, padded, 0)[1:]
    # This is `sliding_window_view` without its checks, which take longer than the sums of a live hour.
    recent = as_strided(filled, (*values.shape, hours), (*filled.strides, filled.strides[0]))
    return np.asarray(recent.sum(axis=-1) / np.where(known, known, np.nan))


class ForecastSpec(BaseModel):
    """What to forecast, from what, how far ahead and by which method, and the span of its trailing mean."""

    target: str
    inputs: list[str]
    horizon_h: int
    method: ForecastMethod
    trailing_span_h: int = 24

    @property
    def baselines(self) -> dict[str, str]:
        """The name of each baseline in messages, by its method."""
        return {
            ForecastMethod.NO_CHANGE: '"no change"',
            ForecastMethod.TRAILING_MEAN: f"the {self.trailing_span_h} h trailing mean",
        }

    def features(self, hours: Columns) -> Array:
        """Return a row an hour. Levels drift for months, so the default takes each input relative to its own past."""
        inputs = self._inputs(hours)
        if self.method is ForecastMethod.PAPER:
            return inputs
        own = hours[self.target][:, None]
        own_moves = [own - trailing_mean(own, span) for span in OWN_SPANS_H]
        return np.hstack([own, *own_moves, *(inputs - trailing_mean(inputs, span) for span in INPUT_SPANS_H)])

    def base(self, hours: Columns) -> Array:
        """Return what the regression's output is added to, or NaN in an hour that allows no forecast."""
        if self.method is ForecastMethod.PAPER:
            return np.where((~np.isnan(self._inputs(hours))).mean(axis=1) >= MIN_INPUT_SHARE, 0, np.nan)
        return hours[self.target]

    def unrest(self, hours: Columns) -> Array:
        """Return how much the target has lately moved from hour to hour."""
        return trailing_mean(np.abs(np.diff(hours[self.target], prepend=np.nan)), HOURS_REMEMBERED // 3)

    def _inputs(self, hours: Columns) -> Array:
        return np.reshape([hours[tag] for tag in self.inputs], (-1, len(hours[self.target]))).T


@dataclass(frozen=True)
class Regression:
    """The paper's AdaBoost; or the mean of a ridge regression and of AdaBoost trees that also get its output."""

    centre: Array
    scale: Array
    ridge: Array
    trees: BoostedTrees

    @classmethod
    def fit(cls, features: Array, outcomes: Array, method: ForecastMethod, seed: int) -> Self:
        import pandas as pd  # the live service does without it

        table = pd.DataFrame(features)
        centre = table.mean().fillna(0).to_numpy()
        scale = table.std().fillna(1).clip(lower=1e-12).to_numpy()
        z = _standardised(features, centre, scale)
        if method is ForecastMethod.PAPER:
            return cls(centre, scale, np.empty(0), BoostedTrees.fit(z, outcomes, method, seed))
        ridge = np.linalg.solve(z.T @ z + RIDGE_PENALTY * len(z) * np.eye(z.shape[1]), z.T @ outcomes)
        return cls(centre, scale, ridge, BoostedTrees.fit(np.column_stack([z, z @ ridge]), outcomes, method, seed))

    def predict(self, features: Array) -> Array:
        z = _standardised(features, self.centre, self.scale)
        if not len(self.ridge):
            return self.trees.predict(z)
        linear = (z * self.ridge).sum(axis=1)
        return np.asarray((linear + self.trees.predict(np.column_stack([z, linear]))) / 2)


def _standardised(features: Array, centre: Array, scale: Array) -> Array:
    return np.asarray(np.clip(np.nan_to_num((features - centre) / scale), -MAX_DEVIATIONS, MAX_DEVIATIONS))


@dataclass(frozen=True)
class ErrorDistribution:
    """The quantiles of held-out errors, in units of `width`, which grows when the furnace is restless."""

    quantiles: Array
    usual_unrest: Array

    @classmethod
    def learn(cls, errors: Array, unrest: Array) -> Self:
        usual = np.array([max(np.nan_to_num(unrest).mean(), 1e-12)])
        scaled = errors / cls(np.empty(0), usual).width(unrest)
        # The sign of the errors is an accident of the period, so only their size is kept.
        return cls(np.quantile(np.concatenate([scaled, -scaled]), QUANTILE_LEVELS), usual)

    def width(self, unrest: Array) -> Array:
        return np.asarray((1 + np.nan_to_num(unrest / self.usual_unrest, nan=1)) / 2)

    def half_band(self, unrest: Array) -> Array:
        """Return half the width of the band."""
        return np.asarray(np.interp((100 + BAND_PERCENT) / 200, QUANTILE_LEVELS, self.quantiles) * self.width(unrest))

    def chance_under(self, gaps: Array, unrest: Array) -> Array:
        """Return the chance that the outcome minus the forecast is under `gaps`."""
        return np.asarray(np.interp(gaps / self.width(unrest), self.quantiles, QUANTILE_LEVELS))


class ForecastSeries(NamedTuple):
    """Forecasts with a row an hour, NaN where there is none. `chance_poor` means something only for the index."""

    value: Array
    half_band: Array
    chance_poor: Array
    trailing_mean: Array


@dataclass(frozen=True)
class HourlyForecaster:
    spec: ForecastSpec
    regression: Regression
    errors: ErrorDistribution

    @classmethod
    def from_arrays(cls, spec: ForecastSpec, arrays: Mapping[str, Array]) -> Self:
        trees = BoostedTrees(**arrays_under(arrays, "trees"))
        regression = Regression(**arrays_under(arrays, "regression"), trees=trees)
        return cls(spec, regression, ErrorDistribution(**arrays_under(arrays, "errors")))

    @property
    def arrays(self) -> dict[str, Array]:
        regression = asdict(self.regression)
        parts = {"trees": regression.pop("trees"), "regression": regression, "errors": asdict(self.errors)}
        return {f"{name}.{key}": array for name, arrays in parts.items() for key, array in arrays.items()}

    def predict(self, hours: Columns, count: int) -> ForecastSeries:
        """Forecast from each of the last `count` of some consecutive hours, using only it and the hours before it."""
        value = self.spec.base(hours)[-count:]
        unrest = self.spec.unrest(hours)[-count:]
        mean = trailing_mean(hours[self.spec.target], self.spec.trailing_span_h)[-count:]
        if self.spec.method is ForecastMethod.TRAILING_MEAN:
            value = np.where(np.isnan(value), np.nan, mean)
        elif self.spec.method is not ForecastMethod.NO_CHANGE:
            value = value + self.regression.predict(self.spec.features(hours)[-count:])
        chance_poor = self.errors.chance_under(POOR_BELOW - value, unrest)
        return ForecastSeries(value, self.errors.half_band(unrest), chance_poor, mean)
