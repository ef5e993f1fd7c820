"""Forecasting one hourly quantity from the hours so far."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import BaseModel

from tuyere.models.modelfile import Array, arrays_under
from tuyere.plant.states import ForecastMethod
from tuyere.scoring.boosting import BoostedTrees

HOURS_REMEMBERED = 72
OWN_SPANS_H = (2, 4, 8, 24, HOURS_REMEMBERED)
INPUT_SPANS_H = (2, 6, 24)
# Hourly errors are far from independent, so the ridge penalty is a fixed share of the hours, and a heavy one.
RIDGE = 0.2
REACH = 4
# The paper's trees need this share of their inputs. The rest stand at their usual values.
LEAST_INPUTS = 2 / 3
LEVELS = np.linspace(0.005, 0.995, 199)


def trailing_mean(values: Array, hours: int) -> Array:
    """The mean of the known values among each hour and those just before it."""
    padded = np.concatenate([np.full((hours - 1, *values.shape[1:]), np.nan), values])
    recent = sliding_window_view(padded, hours, axis=0)
    known = np.count_nonzero(~np.isnan(recent), axis=-1)
    mean: Array = np.nansum(recent, axis=-1) / np.where(known, known, np.nan)
    return mean


class ForecastSpec(BaseModel):
    """What to forecast, from what, how far ahead and by which method, and the span of its trailing mean."""

    target: str
    inputs: list[str]
    horizon_h: int
    method: ForecastMethod
    trailing_span_h: int = 24

    @property
    def baselines(self) -> dict[str, str]:
        """What each baseline is called, by its method."""
        return {
            ForecastMethod.NO_CHANGE: '"no change"',
            ForecastMethod.TRAILING_MEAN: f"the {self.trailing_span_h} h trailing mean",
        }

    def features(self, hours: pd.DataFrame) -> Array:
        """A row an hour. Levels drift for months, so the default sees each input only against its own past."""
        inputs = hours[self.inputs].to_numpy(float)
        if self.method is ForecastMethod.PAPER:
            return inputs
        own = hours[[self.target]].to_numpy(float)
        own_moves = [own - trailing_mean(own, span) for span in OWN_SPANS_H]
        return np.hstack([own, *own_moves, *(inputs - trailing_mean(inputs, span) for span in INPUT_SPANS_H)])

    def start(self, hours: pd.DataFrame) -> Array:
        """What the trees' answer is added to, or NaN in an hour that allows no forecast."""
        if self.method is ForecastMethod.PAPER:
            return np.where(hours[self.inputs].notna().mean(axis=1) >= LEAST_INPUTS, 0, np.nan)
        return hours[self.target].to_numpy(float)

    def trailing_mean(self, hours: pd.DataFrame) -> Array:
        """The baseline that a forecast is shown beside, with "no change"."""
        return trailing_mean(hours[self.target].to_numpy(float), self.trailing_span_h)

    def unrest(self, hours: pd.DataFrame) -> Array:
        """How much the target has lately moved from hour to hour."""
        return trailing_mean(hours[self.target].diff().abs().to_numpy(float), HOURS_REMEMBERED // 3)


@dataclass(frozen=True)
class Regression:
    """The paper's AdaBoost; or the mean of a ridge regression and of AdaBoost trees that also see its answer."""

    centre: Array
    scale: Array
    ridge: Array
    trees: BoostedTrees

    @classmethod
    def fit(cls, features: Array, outcomes: Array, method: ForecastMethod, seed: int) -> Self:
        table = pd.DataFrame(features)
        centre, scale = table.mean().fillna(0).to_numpy(), table.std().fillna(1).clip(lower=1e-12).to_numpy()
        z = _standardised(features, centre, scale)
        if method is ForecastMethod.PAPER:
            return cls(centre, scale, np.empty(0), BoostedTrees.as_published(z, outcomes, seed))
        ridge = np.linalg.solve(z.T @ z + RIDGE * len(z) * np.eye(z.shape[1]), z.T @ outcomes)
        return cls(centre, scale, ridge, BoostedTrees.for_noisy_data(np.column_stack([z, z @ ridge]), outcomes, seed))

    def predict(self, features: Array) -> Array:
        z = _standardised(features, self.centre, self.scale)
        if not len(self.ridge):
            return self.trees.predict(z)
        linear = (z * self.ridge).sum(axis=1)
        blend: Array = (linear + self.trees.predict(np.column_stack([z, linear]))) / 2
        return blend


def _standardised(features: Array, centre: Array, scale: Array) -> Array:
    return np.asarray(np.clip(np.nan_to_num((features - centre) / scale), -REACH, REACH))


@dataclass(frozen=True)
class ErrorDistribution:
    """The quantiles, at LEVELS, of held-out errors in units of `width`, which grows when the furnace is restless."""

    quantiles: Array
    usual_unrest: Array

    @classmethod
    def learn(cls, errors: Array, unrest: Array) -> Self:
        usual = np.array([max(np.nan_to_num(unrest).mean(), 1e-12)])
        scaled = errors / cls(np.empty(0), usual).width(unrest)
        # Which way the errors leaned is an accident of the period, so only their size is kept.
        return cls(np.quantile(np.concatenate([scaled, -scaled]), LEVELS), usual)

    def width(self, unrest: Array) -> Array:
        width: Array = (1 + np.nan_to_num(unrest / self.usual_unrest, nan=1)) / 2
        return width

    def reach(self, unrest: Array) -> Array:
        """Half the 90% band."""
        reach: Array = np.interp(0.95, LEVELS, self.quantiles) * self.width(unrest)
        return reach

    def chance_under(self, gaps: Array, unrest: Array) -> Array:
        """The chance that the outcome less the forecast is under `gaps`."""
        return np.asarray(np.interp(gaps / self.width(unrest), self.quantiles, LEVELS))


class ForecastSeries(NamedTuple):
    """A row an hour, NaN where there is no forecast."""

    value: Array
    reach: Array
    unrest: Array
    trailing_mean: Array


@dataclass(frozen=True)
class HourlyForecaster:
    spec: ForecastSpec
    regression: Regression
    errors: ErrorDistribution

    @classmethod
    def of(cls, question: ForecastSpec, arrays: Mapping[str, Array]) -> Self:
        trees = BoostedTrees(**arrays_under(arrays, "trees"))
        return cls(
            question,
            Regression(**arrays_under(arrays, "regression"), trees=trees),
            ErrorDistribution(**arrays_under(arrays, "errors")),
        )

    @property
    def arrays(self) -> dict[str, Array]:
        regression = asdict(self.regression)
        parts = {"trees": regression.pop("trees"), "regression": regression, "errors": asdict(self.errors)}
        return {f"{name}.{key}": array for name, arrays in parts.items() for key, array in arrays.items()}

    def outlook(self, hours: pd.DataFrame) -> ForecastSeries:
        """The forecast from each of some consecutive hours, using only it and those before."""
        value = self.spec.start(hours)
        unrest = self.spec.unrest(hours)
        mean = self.spec.trailing_mean(hours)
        if self.spec.method is ForecastMethod.TRAILING_MEAN:
            value = np.where(np.isnan(value), np.nan, mean)
        elif self.spec.method is not ForecastMethod.NO_CHANGE:
            value = value + self.regression.predict(self.spec.features(hours))
        return ForecastSeries(value, self.errors.reach(unrest), unrest, mean)
