"""Naming what is wrong in a step, with the values that show it."""

from dataclasses import dataclass
from functools import cached_property
from math import isnan

import numpy as np

from tuyere.detection.adaptive.feature_specs import PRESSURE_TAGS
from tuyere.detection.adaptive.features import FeatureSet
from tuyere.detection.adaptive.furnace_features import has_coal
from tuyere.detection.adaptive.observation import Observation
from tuyere.detection.adaptive.signatures import match_conditions
from tuyere.detection.arithmetic import or_zero
from tuyere.detection.interface import strongest_clues
from tuyere.detection.parameters import Parameters
from tuyere.messages.results import Clue, Diagnosis
from tuyere.models.modelfile import Array
from tuyere.plant.conditions import UNRECOGNISED, Condition


@dataclass(frozen=True)
class Diagnoser:
    """Explains any step of a batch, on request."""

    parameters: Parameters
    features: FeatureSet
    observation: Observation
    evidence: Array
    ordinary_fall: Array  # how far each feature falls on an ordinary day, in swings
    at_limit: Array  # the scaled deviation (falling, rising) at which each reaches the limit by itself
    sudden_share: Array  # each rise that was not forecast, as a share of its limit

    def diagnoses(self, row: int) -> list[Diagnosis]:
        """See `DetectionBatch.diagnoses`."""
        stop = self.observation.emergency_stop
        slip = self.observation.slip
        if stop.fired[row]:
            return [Diagnosis(UNRECOGNISED, stop.evidence(row))]
        slips = [Diagnosis(Condition.SLIP, slip.evidence(row))] if slip.fired[row] else []
        return [*slips, *self._named(row)] or [self._unrecognised(row)]

    def clue(self, row: int, column: int, usual: float | None = None) -> Clue:
        """A feature's measured value beside its usual one, which is its baseline unless given."""
        observation = self.observation
        feature = self.features[column]
        tag = feature.name
        actual = observation.measured[row, column]
        median = observation.recent_measured.median(row, column)
        usual = self._usual[row, column] if usual is None else usual
        offset = 0
        if isnan(actual):
            # The feature rests on an estimated pressure, so the one that was measured is shown.
            tag = next(tag for tag in PRESSURE_TAGS if not isnan(observation.readings[tag][row]))
            actual = observation.readings[tag][row]
            offset = actual - observation.deviations.actual[row, column]
        elif (actual - usual) * (median - usual) < (median - usual) ** 2 / 2:
            # The feature is scored by its last few readings, and this one is already more than half way back.
            actual = median
        wind_effect = observation.wind_effect[row, column]
        at_full_wind = usual * np.exp(-wind_effect) if feature.ratio else usual - wind_effect
        if abs(at_full_wind - usual) > self.parameters.sensors.blast_still * abs(usual):
            return Clue(tag, actual, usual + offset, feature.unit, usual_at_full_wind=at_full_wind + offset).rounded()
        return Clue(tag, actual, usual + offset, feature.unit).rounded()

    def _named(self, row: int) -> list[Diagnosis]:
        columns = self.features.furnace_columns
        deviations = self._scaled_for_naming(row).tolist()
        scaled = {name: deviations[column] for name, column in columns.items()}
        matches = match_conditions(scaled, self.parameters.diagnosis, coal_known=has_coal(self.observation.readings))
        return [
            Diagnosis(condition, [self.clue(row, columns[name]) for name in names])
            for condition, names in matches.items()
        ]

    def _unrecognised(self, row: int) -> Diagnosis:
        columns = strongest_clues(or_zero(self.evidence[row]), self.parameters.diagnosis.clue_share)
        return Diagnosis(UNRECOGNISED, [self.clue(row, column) for column in columns])

    def _scaled_for_naming(self, row: int) -> Array:
        """The scaled deviations that conditions are named by. A routine dip is no evidence."""
        scaled = self.observation.deviations.scaled[row]
        without_dips = self._allow_for_noise(row, self.observation.dips.remove_from(row, scaled, self.ordinary_fall))
        routine_wind = self.features.named("blast_volume") & (scaled >= -self.ordinary_fall)
        # A rise that a dip hides can still rule a channel out, but only one that is seen can name a hang.
        hidden = np.minimum(without_dips, self.parameters.diagnosis.noticeable_swings)
        return np.where(routine_wind, 0, np.maximum(self._allow_for_noise(row, scaled), hidden))

    def _allow_for_noise(self, row: int, scaled: Array) -> Array:
        """Rescale by each feature's limit, since a noisy one must deviate further than a quiet one to mean as much."""
        falling, rising = self.at_limit
        # A rise that was not forecast reaches the limit sooner.
        share = self.sudden_share[row]
        sudden = self.observation.deviations.scaled[row] / np.where(share > 0, share, np.nan)
        at_limit = np.where(scaled < 0, falling, np.fmin(rising, sudden))
        return np.asarray(scaled * self.parameters.diagnosis.limit_swings / at_limit)

    @cached_property
    def _usual(self) -> Array:
        return self.observation.deviations.value_at(0)
