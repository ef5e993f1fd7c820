"""What the forecast's errors say: that a furnace is restless, or that something has begun to rise."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from tuyere.detection.adaptive.forecast import TARGETS, Forecaster
from tuyere.detection.adaptive.observation import Observation
from tuyere.detection.interface import CautionSignal
from tuyere.detection.memory import Memory
from tuyere.detection.parameters.caution import CautionParameters
from tuyere.messages.results import Clue
from tuyere.models.modelfile import Array
from tuyere.plant.states import CautionCause

# In memory. Each model's errors have their own size, so the next takes over only how many times the usual they were.
TIMES_USUAL = "errors over usual"
USUAL_ERRORS = "usual errors"


class Errors(NamedTuple):
    """The typical size of the forecast's recent errors, in swings, and from 0 to 1, how well that is known."""

    size: Array
    weight: Array


_NO_ERRORS = Errors(*np.zeros((2, len(TARGETS))))


class Rises(NamedTuple):
    """A column a signal: the rise that was not forecast, in swings and as a share of its limit. NaN if not judged."""

    size: Array
    share: Array


@dataclass(frozen=True)
class Unrest:
    """`trained` is the spread of the recent errors' size in training, with a row for each span that it stands in for.

    The furnace is restless at `limit` times the usual size. A rise by `tolerances` that was not forecast is at the
    alarm's limit. A model that has learned none of this takes a day to learn the usual size, and judges no rise.
    """

    forecaster: Forecaster
    trained: Array
    limit: float
    tolerances: Array

    @classmethod
    def learn(cls, forecaster: Forecaster, errors: Array, leans: Array) -> Self:
        """From the errors in normal steps, which must be as large as those of steps that the forecast never saw."""
        parameters = forecaster.parameters
        recent = _recent_errors(Memory(), forecaster, errors)
        sizes = pd.DataFrame(np.where(np.isnan(errors), np.nan, recent.size))
        spans = parameters.caution.training_spans
        unrest = pd.Series(_unrest(parameters.caution, recent, sizes.median().to_numpy()))
        rises = pd.DataFrame(_rise(errors, forecaster.of_targets(leans))).quantile(parameters.prediction.limit_quantile)
        return cls(
            forecaster,
            trained=sizes.quantile((np.arange(spans) + 0.5) / spans).to_numpy(),
            limit=float(np.fmax(parameters.caution.unrest_limit, unrest.quantile(parameters.caution.calm_quantile))),
            tolerances=np.maximum(parameters.forecast.rise_margin * rises.to_numpy(), 1),
        )

    @classmethod
    def of(cls, forecaster: Forecaster, arrays: Mapping[str, Array]) -> Self:
        if not forecaster.weights:
            unknown = np.full((1, len(TARGETS)), np.nan)
            return cls(forecaster, unknown, forecaster.parameters.caution.unrest_limit, unknown[0])
        return cls(forecaster, arrays["unrest.trained"], float(arrays["unrest.limit"][0]), arrays["unrest.tolerances"])

    @property
    def arrays(self) -> dict[str, Array]:
        return {
            "unrest.trained": self.trained,
            "unrest.limit": np.array([self.limit]),
            "unrest.tolerances": self.tolerances,
        }

    def judge(self, memory: Memory, seen: Observation) -> tuple[CautionSignal, Rises]:
        errors = self.forecaster.errors(memory, seen.departures.drift)
        # At low wind nothing was learned, and what is done to the furnace is no unrest of its own.
        errors[seen.wind.held_down] = np.nan
        recent = _recent_errors(memory, self.forecaster, errors, self._inherited(memory))
        usual = self._usual(memory, recent)
        memory.carried[TIMES_USUAL] = np.array([recent.size[-1] / usual[-1], recent.weight[-1]])
        level = np.maximum(_unrest(self.forecaster.parameters.caution, recent, usual) - 1, 0) / (self.limit - 1)
        # Old errors say nothing of a furnace that is stopped or out of sight.
        level[np.isnan(self.forecaster.of_targets(seen.departures.drift)[:, 0])] = np.nan
        caution = CautionSignal(CautionCause.RESTLESS, level, lambda row: self._clues(seen, recent, usual, row))
        return caution, self._rises(memory, seen, errors, recent)

    def _inherited(self, memory: Memory) -> Errors:
        """The recent errors that a model starts with. If the last did not know their usual size, they are as usual."""
        times, weight = memory.carried.get(TIMES_USUAL, _NO_ERRORS)
        size = np.nan_to_num(times, nan=1) * _median(memory.carried.get(USUAL_ERRORS, self.trained), 1)
        return Errors(np.nan_to_num(size), np.where(np.isnan(size), 0, weight))

    def _usual(self, memory: Memory, recent: Errors) -> Array:
        """The median size over the last days. Time in which the resistance was not seen does not count."""
        parameters = self.forecaster.parameters.caution
        is_due = memory.run_length("unrest steps", np.ones(len(recent.size))) % _span(self.forecaster) == 0
        taken = is_due & (recent.weight[:, 0] == 1)
        kept = [memory.carried.get(USUAL_ERRORS, self.trained)]
        for sample in np.where(recent.weight == 1, recent.size, np.nan)[taken]:
            kept.append(np.vstack([kept[-1], sample])[-parameters.usual_spans :])
        memory.carried[USUAL_ERRORS] = kept[-1]
        usual = np.array([_median(sizes, parameters.training_spans) for sizes in kept])
        return np.asarray(usual[np.cumsum(taken)])

    def _rises(self, memory: Memory, seen: Observation, errors: Array, recent: Errors) -> Rises:
        rises = np.full_like(seen.measured, np.nan)
        limits = rises.copy()
        # In slow data a rise is over before an alarm could confirm it.
        if self.forecaster.horizon >= self.forecaster.parameters.alarms.raise_steps:
            # A restless furnace has a caution. Only what is large beside its swings, before this began, is an alarm.
            widening = np.fmax(memory.lagged("errors before", recent.size, self.forecaster.horizon) / self._calm, 1)
            for target, column in self.forecaster.targets.items():
                stretch = seen.departures.swing[:, column] / self.forecaster.signals[column].swing
                rises[:, column] = _rise(errors[:, target] / stretch, seen.departures.leans[:, column])
                limits[:, column] = self.tolerances[target] * widening[:, target]
        return Rises(rises, rises / limits)

    def _clues(self, seen: Observation, recent: Errors, usual: Array, row: int) -> list[Clue]:
        clues = []
        for target, column in self.forecaster.targets.items():
            signal = self.forecaster.signals[column]
            swing = signal.swing * (seen.departures.actual[row, column] if signal.ratio else 1)
            if (size := recent.size[row, target] * swing) > (calm := usual[row, target] * swing):
                clues.append(Clue.rounded(signal.name, size, calm, signal.unit))
        return clues

    @cached_property
    def _calm(self) -> Array:
        return _median(self.trained, 1)


def _span(forecaster: Forecaster) -> int:
    parameters = forecaster.parameters.caution
    return forecaster.intake.steps_in(parameters.unrest_span, fewest=parameters.fewest_steps)


def _recent_errors(memory: Memory, forecaster: Forecaster, errors: Array, start: Errors = _NO_ERRORS) -> Errors:
    # An average of square roots grows as the errors do, but a few large ones do not decide it.
    root, filled = memory.ewma_of_known(
        "recent errors", np.sqrt(np.abs(errors)), _span(forecaster), np.sqrt(start.size), start.weight
    )
    return Errors(np.maximum(root**2, forecaster.parameters.caution.least_error), np.minimum(2 * filled, 1))


def _unrest(parameters: CautionParameters, recent: Errors, usual: Array) -> Array:
    """How many times the usual the errors are: the targets' geometric mean, and nearer to 1 while little is known.

    The top swings further with any change in the charging. So it counts for too little to keep a caution standing
    beside a calm resistance. Nor can a calm top hide a restless resistance.
    """
    logarithms = np.log(recent.size / usual)
    at_release = 1 + parameters.release * (parameters.unrest_limit - 1)
    logarithms[:, 1] = np.minimum(logarithms[:, 1], len(TARGETS) * np.log(at_release))
    weights = np.where(np.isnan(logarithms), 0, recent.weight)
    mean = np.nansum(weights * logarithms, axis=1) / np.maximum(weights.sum(axis=1), 1e-9)
    worst = np.maximum(mean, parameters.resistance_alone * logarithms[:, 0])
    return np.where(weights[:, 0] > 0, np.exp(weights[:, 0] * worst), np.nan)


def _rise(errors: Array, leans: Array) -> Array:
    """A rise back to normal, as at the end of a stove change, does not count."""
    return np.asarray(np.maximum(np.minimum(errors, leans), 0))


def _median(sizes: Array, fewest: int) -> Array:
    """Of each column that has enough known values."""
    known = [column[~np.isnan(column)] for column in sizes.T]
    return np.array([np.median(column) if len(column) >= fewest else np.nan for column in known])
