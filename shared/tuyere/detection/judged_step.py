"""One step's findings, as the alarms ask about them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np

from tuyere.detection.interface import DetectionBatch, MonitorModel, strongest_clues
from tuyere.detection.side_effects import explained_by
from tuyere.messages.results import Diagnosis, round_significant
from tuyere.plant.conditions import UNRECOGNISED, ConditionName
from tuyere.plant.states import State


@dataclass
class JudgedStep:
    """One row of the findings. `shares` has the contribution of each signal that was judged."""

    time: datetime
    statistic: float | None
    shares: Mapping[str, float]
    found: DetectionBatch
    row: int
    model: MonitorModel

    @property
    def tripped(self) -> bool:
        return bool(self.found.tripped[self.row])

    @property
    def state(self) -> State:
        return self.found.states[self.row]

    @property
    def low_wind(self) -> bool:
        return bool(self.found.low_wind[self.row])

    @property
    def high_resistance(self) -> bool:
        return self.found.high_resistance is not None and bool(self.found.high_resistance[self.row])

    @cached_property
    def is_over(self) -> bool:
        return self.tripped or self.exceeds(self.statistic)

    @cached_property
    def diagnoses(self) -> dict[ConditionName, Diagnosis]:
        """Gravest first."""
        fitting = self.found.diagnoses(self.row) if self.is_over else []
        return {each.condition: each for each in fitting}

    def exceeds(self, statistic: float | None) -> bool:
        return statistic is not None and statistic > round_significant(self.model.rules.limit)

    def trips(self, condition: ConditionName) -> bool:
        """Whether a fast rule has found this condition."""
        return self.tripped and condition == next(iter(self.diagnoses), None)

    def statistic_of(self, signals: Collection[str]) -> float | None:
        """D² from these signals alone."""
        if self.statistic is None or not self.found.statistic_of:
            return self.statistic
        return round_significant(self.found.statistic_of(self.row, signals))

    def unexplained(self, conditions: Iterable[ConditionName]) -> set[str]:
        return set(self.shares).difference(*(explained_by(condition, self.shares) for condition in conditions))

    def unrecognised(self, signals: Collection[str]) -> Diagnosis:
        """With the furthest out of these signals as its evidence."""
        names = sorted(signals)
        shares = np.array([self.shares[name] for name in names])
        places = strongest_clues(shares, self.model.parameters.diagnosis.clue_share)
        clue = self.found.clue
        return Diagnosis(UNRECOGNISED, [clue(self.row, names[place]) for place in places] if clue else [])
