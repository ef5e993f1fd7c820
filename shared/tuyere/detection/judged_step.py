"""One step of a scored batch, with the questions that the alarm rules ask about it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np

from tuyere.detection.interface import DetectionBatch, MonitorModel, strongest_clues
from tuyere.detection.side_effects import explained_by
from tuyere.messages.results import Diagnosis, round_significant
from tuyere.plant.conditions import UNRECOGNISED, ConditionName


@dataclass
class JudgedStep:
    """One row of a `DetectionBatch`. `contributions` has only the signals that were judged."""

    time: datetime
    statistic: float | None
    contributions: Mapping[str, float]
    batch: DetectionBatch
    row: int
    model: MonitorModel

    def __post_init__(self) -> None:
        batch = self.batch
        self.state = batch.states[self.row]
        self.tripped = bool(batch.tripped[self.row])
        self.low_wind = bool(batch.low_wind[self.row])
        self.high_resistance = bool(batch.high_resistance[self.row])
        self.cutting = bool(batch.cutting[self.row])
        self.is_over = self.tripped or self.exceeds(self.statistic)

    @cached_property
    def diagnoses(self) -> dict[ConditionName, Diagnosis]:
        """The conditions that fit this step, most urgent first. It is empty unless the step is over the limit."""
        fitting = self.batch.diagnoses(self.row) if self.is_over else []
        return {each.condition: each for each in fitting}

    def exceeds(self, statistic: float | None) -> bool:
        return statistic is not None and statistic > round_significant(self.model.rules.limit)

    def trips(self, condition: ConditionName) -> bool:
        """Whether a fast rule has found this condition."""
        return self.tripped and condition == next(iter(self.diagnoses), None)

    def statistic_of(self, signals: Collection[str]) -> float | None:
        """D² from these signals alone."""
        if self.statistic is None or not self.batch.statistic_of:
            return self.statistic
        return round_significant(self.batch.statistic_of(self.row, signals))

    def is_over_by(self, signals: Collection[str]) -> bool:
        """Whether these signals alone put D² over the limit."""
        return self.exceeds(self.statistic_of(signals))

    def unexplained_signals(self, conditions: Iterable[ConditionName]) -> set[str]:
        signals = set(self.contributions)
        return signals.difference(*(explained_by(condition, signals) for condition in conditions))

    def unrecognised_diagnosis(self, signals: Collection[str]) -> Diagnosis:
        """Return an unrecognised diagnosis, whose evidence is the strongest of these signals."""
        names = sorted(signals)
        shares = np.array([self.contributions[name] for name in names])
        places = strongest_clues(shares, self.model.parameters.diagnosis.clue_share)
        clue = self.batch.clue
        return Diagnosis(UNRECOGNISED, [clue(self.row, names[place]) for place in places] if clue else [])
