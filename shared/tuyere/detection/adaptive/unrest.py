"""Reading the forecast's errors: they show that a furnace is restless, or that a feature has suddenly risen."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from tuyere.detection.adaptive.deviations import Deviations
from tuyere.detection.adaptive.forecast import RESISTANCE, TARGETS, TOP, FeatureForecaster
from tuyere.detection.adaptive.observation import Observation
from tuyere.detection.arithmetic import first_known, median_known, or_zero
from tuyere.detection.interface import CautionSignal
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import CautionParameters
from tuyere.messages.results import Clue
from tuyere.models.modelfile import Array
from tuyere.plant.states import CautionCause

USUAL_ERRORS_KEY = "usual errors"
# Each model's errors have their own size, so the next model inherits only their ratio to the usual size.
ERROR_RATIO_KEY = "errors over usual"
_RECENT_ERRORS_KEY = "recent errors"


class RecentErrors(NamedTuple):
    size: Array  # the typical size of each target's recent errors, in swings
    weight: Array  # how well that is known, from 0 to 1


_NO_ERRORS = RecentErrors(*np.zeros((2, len(TARGETS))))


class SuddenRises(NamedTuple):
    """The rise that was not forecast, with one column per feature. NaN where it is not checked."""

    size: Array  # in swings
    share: Array  # of its limit


@dataclass(frozen=True)
class UnrestDetector:
    """Scores the forecast's errors. Without a trained forecast, it learns their usual size in a day, and no rises."""

    forecaster: FeatureForecaster
    trained_sizes: Array  # quantiles of the errors' size in training, one row for each span that training counts as
    limit: float  # the furnace is restless at this many times the usual size
    tolerances: Array  # a rise by this much that was not forecast is at the alarm's limit

    @classmethod
    def fit(cls, forecaster: FeatureForecaster, errors: Array, scaled: Array) -> Self:
        """Learn from the errors in normal steps, which must be as large as on steps that the forecast never saw."""
        parameters = forecaster.parameters
        caution = parameters.caution
        recent = _recent_errors(Memory(), forecaster, errors)
        sizes = pd.DataFrame(np.where(np.isnan(errors), np.nan, recent.size))
        ratios = pd.Series(_error_ratio(caution, recent, sizes.median().to_numpy()))
        rises = pd.DataFrame(_rise(errors, forecaster.select_targets(scaled)))
        largest_rise = rises.quantile(parameters.prediction.limit_quantile).to_numpy()
        return cls(
            forecaster,
            trained_sizes=sizes.quantile((np.arange(caution.training_spans) + 0.5) / caution.training_spans).to_numpy(),
            limit=float(np.fmax(caution.unrest_limit, ratios.quantile(caution.calm_quantile))),
            tolerances=np.maximum(parameters.forecast.rise_margin * largest_rise, 1),
        )

    @classmethod
    def from_arrays(cls, forecaster: FeatureForecaster, arrays: Mapping[str, Array]) -> Self:
        if not forecaster.weights:
            unknown = np.full((1, len(TARGETS)), np.nan)
            return cls(forecaster, unknown, forecaster.parameters.caution.unrest_limit, unknown[0])
        return cls(forecaster, arrays["unrest.trained"], float(arrays["unrest.limit"][0]), arrays["unrest.tolerances"])

    @property
    def arrays(self) -> dict[str, Array]:
        limit = np.array([self.limit])
        return {"unrest.trained": self.trained_sizes, "unrest.limit": limit, "unrest.tolerances": self.tolerances}

    def score(self, memory: Memory, observation: Observation) -> tuple[CautionSignal, SuddenRises]:
        deviations = observation.deviations
        errors = self.forecaster.errors(memory, deviations.drift)
        # At low wind nothing was learned, and what operators do to the furnace is no unrest.
        errors[observation.wind.held_down] = np.nan
        recent = _recent_errors(memory, self.forecaster, errors, self._inherited_errors(memory))
        usual = self._usual_size(memory, recent)
        memory.carried[ERROR_RATIO_KEY] = np.array([recent.size[-1] / usual[-1], recent.weight[-1]])
        allowance = self._feed_allowance(memory, np.where(np.isnan(errors), np.nan, observation.degradation))
        ratio = _error_ratio(self.forecaster.parameters.caution, recent, usual * allowance)
        level = np.maximum(ratio - 1, 0) / (self.limit - 1)
        # Old errors say nothing of a furnace that is stopped, or whose resistance is unknown.
        level[np.isnan(self.forecaster.select_targets(deviations.drift)[:, RESISTANCE])] = np.nan
        caution = CautionSignal(CautionCause.RESTLESS, level, partial(self._clues, deviations, recent, usual))
        return caution, self._sudden_rises(memory, deviations, errors, recent)

    def _inherited_errors(self, memory: Memory) -> RecentErrors:
        """The recent errors that a model starts with. If the last model had no usual size, they are as usual."""
        if f"{_RECENT_ERRORS_KEY} total" in memory.carried:
            return _NO_ERRORS
        ratio, weight = memory.carried.get(ERROR_RATIO_KEY, _NO_ERRORS)
        size = first_known(ratio, 1) * _medians(memory.carried.get(USUAL_ERRORS_KEY, self.trained_sizes), 1)
        return RecentErrors(or_zero(size), np.where(np.isnan(size), 0, weight))

    def _usual_size(self, memory: Memory, recent: RecentErrors) -> Array:
        """The median size over the last days. Time in which the resistance was unknown does not count."""
        parameters = self.forecaster.parameters.caution
        is_due = memory.run_length("unrest steps", np.ones(len(recent.size), bool)) % _span(self.forecaster) == 0
        is_sample = is_due & (recent.weight[:, RESISTANCE] == 1)
        histories = [memory.carried.get(USUAL_ERRORS_KEY, self.trained_sizes)]
        for sample in np.where(recent.weight == 1, recent.size, np.nan)[is_sample]:
            histories.append(np.concatenate([histories[-1], [sample]])[-parameters.usual_spans :])
        memory.carried[USUAL_ERRORS_KEY] = histories[-1]
        usual = np.array([_medians(sizes, parameters.training_spans) for sizes in histories])
        return np.asarray(usual[np.cumsum(is_sample)])

    def _feed_allowance(self, memory: Memory, degradation: Array) -> Array:
        """How many times the usual errors a degraded feed explains. It fades as the usual size learns that feed."""
        parameters = self.forecaster.parameters.caution
        span = _span(self.forecaster)
        recent, _ = memory.ewma_of_known("recent degradation", degradation, span)
        key = f"{USUAL_ERRORS_KEY} degradation"
        learned = memory.ewma(key, or_zero(degradation), span * parameters.usual_spans)
        return np.asarray(parameters.degraded_feed_factor ** np.fmax(recent - learned, 0))

    def _sudden_rises(self, memory: Memory, deviations: Deviations, errors: Array, recent: RecentErrors) -> SuddenRises:
        forecaster = self.forecaster
        rises = np.full_like(deviations.raw, np.nan)
        limits = rises.copy()
        # In slow data a rise is over before an alarm could confirm it.
        if forecaster.horizon_steps >= forecaster.parameters.alarms.raise_steps:
            # A restless furnace has a caution. Only a rise that is large beside its earlier errors is an alarm.
            size_before = memory.lagged("errors before", recent.size, forecaster.horizon_steps)
            restlessness = np.fmax(size_before / self._trained_size, 1)
            for target, column in forecaster.target_columns.items():
                widening = deviations.swing[:, column] / forecaster.features[column].swing
                rises[:, column] = _rise(errors[:, target] / widening, deviations.scaled[:, column])
                limits[:, column] = self.tolerances[target] * restlessness[:, target]
        return SuddenRises(rises, rises / limits)

    def _clues(self, deviations: Deviations, recent: RecentErrors, usual: Array, row: int) -> list[Clue]:
        clues = []
        for target, column in self.forecaster.target_columns.items():
            feature = self.forecaster.features[column]
            swing = feature.swing * (deviations.actual[row, column] if feature.ratio else 1)
            size = recent.size[row, target] * swing
            usual_size = usual[row, target] * swing
            if size > usual_size:
                clues.append(Clue(feature.name, size, usual_size, feature.unit).rounded())
        return clues

    @cached_property
    def _trained_size(self) -> Array:
        return _medians(self.trained_sizes, 1)


def _span(forecaster: FeatureForecaster) -> int:
    parameters = forecaster.parameters.caution
    return forecaster.inputs.steps_in(parameters.unrest_span, fewest=parameters.fewest_steps)


def _recent_errors(
    memory: Memory, forecaster: FeatureForecaster, errors: Array, start: RecentErrors = _NO_ERRORS
) -> RecentErrors:
    # An average of square roots grows as the errors do, but a few large ones do not decide it.
    roots = np.sqrt(np.abs(errors))
    root, filled = memory.ewma_of_known(_RECENT_ERRORS_KEY, roots, _span(forecaster), np.sqrt(start.size), start.weight)
    return RecentErrors(np.maximum(root**2, forecaster.parameters.caution.least_error), np.minimum(2 * filled, 1))


def _error_ratio(parameters: CautionParameters, recent: RecentErrors, usual: Array) -> Array:
    """How many times the usual the errors are: the targets' geometric mean, and nearer to 1 while little is known.

    The top swings further with any change in the charging. So it counts for too little to keep a caution standing
    beside a calm resistance. Nor can a calm top hide a restless resistance.
    """
    logarithms = np.log(recent.size / usual)
    at_release = 1 + parameters.release * (parameters.unrest_limit - 1)
    logarithms[:, TOP] = np.minimum(logarithms[:, TOP], len(TARGETS) * np.log(at_release))
    weights = np.where(np.isnan(logarithms), 0, recent.weight)
    mean = or_zero(weights * logarithms).sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-9)
    worst = np.maximum(mean, parameters.resistance_alone * logarithms[:, RESISTANCE])
    return np.where(weights[:, RESISTANCE] > 0, np.exp(weights[:, RESISTANCE] * worst), np.nan)


def _rise(errors: Array, scaled: Array) -> Array:
    """The part of an error that is above the baseline. A rise back to it, as after a stove change, does not count."""
    return np.asarray(np.maximum(np.minimum(errors, scaled), 0))


def _medians(sizes: Array, fewest: int) -> Array:
    """The median of each column, or NaN for one with too few known values."""
    return np.where((~np.isnan(sizes)).sum(axis=0) >= fewest, median_known(sizes.T), np.nan)
