"""Naming what is wrong in a step, with the values that show it."""

from dataclasses import dataclass
from functools import cached_property
from math import isnan

import numpy as np

from tuyere.detection.adaptive.measures import has_coal
from tuyere.detection.adaptive.observation import Observation
from tuyere.detection.adaptive.signals import Signal, each
from tuyere.detection.adaptive.signatures import diagnose
from tuyere.detection.adaptive.signs import PRESSURE_TAGS
from tuyere.detection.interface import strongest_clues
from tuyere.detection.parameters import Parameters
from tuyere.messages.results import Clue, Diagnosis
from tuyere.models.modelfile import Array
from tuyere.plant.conditions import UNRECOGNISED, Condition


@dataclass(frozen=True)
class Diagnoser:
    """A batch of steps, any of which may need explaining.

    `ordinary` is each signal's range on an ordinary day, and `at_limit` how far it leans when it alone is at the limit.
    Both are in swings, with a row for falling and a row for rising.
    """

    parameters: Parameters
    signals: list[Signal]
    seen: Observation
    evidence: Array
    ordinary: Array
    at_limit: Array

    def diagnoses(self, row: int) -> list[Diagnosis]:
        """As `Findings.diagnoses`."""
        if self.seen.stop.fired[row]:
            return [Diagnosis(UNRECOGNISED, self.seen.stop.evidence(row))]
        slips = [Diagnosis(Condition.SLIP, self.seen.slip.evidence(row))] if self.seen.slip.fired[row] else []
        return [*slips, *self._named(row)] or [self._unrecognised(row)]

    def clue(self, row: int, column: int) -> Clue:
        """A signal's measured value beside its usual one."""
        seen = self.seen
        signal = self.signals[column]
        tag = signal.name
        actual = seen.measured[row, column]
        usual = self._usual[row, column]
        top = 0
        if isnan(actual):
            # The sign rests on an assumed pressure, so the one that was measured is shown.
            tag = next(tag for tag in PRESSURE_TAGS if not isnan(seen.readings[tag][row]))
            actual = seen.readings[tag][row]
            top = actual - seen.departures.actual[row, column]
        elif (actual - usual) * (middle := seen.middle[row, column] - usual) < middle**2 / 2:
            # The sign is judged by its last few readings, and this one is already more than half way back.
            actual = seen.middle[row, column]
        at_full_wind = usual * np.exp(-seen.by_wind[row, column]) if signal.ratio else usual - seen.by_wind[row, column]
        if abs(at_full_wind - usual) > self.parameters.sensors.blast_still * abs(usual):
            return Clue.rounded(tag, actual, usual + top, signal.unit, usual_at_full_wind=at_full_wind + top)
        return Clue.rounded(tag, actual, usual + top, signal.unit)

    def _named(self, row: int) -> list[Diagnosis]:
        columns = {signal.name: column for column, signal in enumerate(self.signals) if signal.is_sign}
        leans = {name: self._leans[row, column] for name, column in columns.items()}
        fits = diagnose(leans, self.parameters.diagnosis, coal_known=has_coal(self.seen.readings))
        return [Diagnosis(named, [self.clue(row, columns[sign]) for sign in signs]) for named, signs in fits.items()]

    def _unrecognised(self, row: int) -> Diagnosis:
        """The signals that are furthest out."""
        columns = strongest_clues(np.nan_to_num(self.evidence[row]), self.parameters.diagnosis.clue_share)
        return Diagnosis(UNRECOGNISED, [self.clue(row, column) for column in columns])

    @cached_property
    def _leans(self) -> Array:
        """The leans that conditions are named by. A routine dip is no evidence."""
        leans = self.seen.departures.leans
        ordinary_fall = -self.ordinary[0]
        undipped = self._scaled(self.seen.dips.disregarded(leans, ordinary_fall))
        routine_wind = (each(self.signals, "name") == "blast_volume") & (leans >= -ordinary_fall)
        # A rise that a dip hides can still rule a channel out, but only one that is seen can name a hang.
        believed = np.maximum(self._scaled(leans), np.minimum(undipped, self.parameters.diagnosis.noticeable_swings))
        return np.where(routine_wind, 0, believed)

    def _scaled(self, leans: Array) -> Array:
        """A noisy sign must lean further than a quiet one to mean as much."""
        return np.asarray(leans * self.parameters.diagnosis.limit_swings / np.where(leans < 0, *self.at_limit))

    @cached_property
    def _usual(self) -> Array:
        return self.seen.departures.value_at(0)
