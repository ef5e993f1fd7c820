"""Telling a steady hang, which is never normal, from a furnace that has moved to a higher resistance.

A rise may be a hang if the monitor saw it happen and no rods show that the burden moves, or if it stays while the wind
is cut. A level that was there after a long gap becomes the baseline. For one at a cold start, see cold_start.py.
"""

from dataclasses import dataclass
from math import isnan
from typing import Self

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters

_RISE_KEY = "resistance rise"
# The next model inherits this one, since it cannot have seen the rise itself.
OBSERVED_RISE_KEY = "watched rise of resistance"


@dataclass
class ResistanceRise:
    parameters: Parameters
    update_s: float  # the time between updates
    high_s: float  # for how long the resistance has been high
    at_baseline_s: float  # for how long it has been seen at its baseline
    unknown_s: float  # for how long it has been unknown

    @classmethod
    def load(cls, context: DetectorContext, stride: int) -> Self:
        saved = context.memory.carried
        inherited = float(saved.get(OBSERVED_RISE_KEY, 0))
        start = np.array([inherited, context.parameters.normals.settling.total_seconds() if inherited else 0, 0])
        return cls(context.parameters, stride * context.inputs.step_s, *saved.get(_RISE_KEY, start).tolist())

    def save(self, memory: Memory) -> None:
        memory.carried[_RISE_KEY] = np.array([self.high_s, self.at_baseline_s, self.unknown_s], dtype=float)
        memory.carried[OBSERVED_RISE_KEY] = np.array(self.high_s * self._saw_baseline, dtype=float)

    def may_be_hang(self, swings: float, *, is_cut: bool, rods_move: bool) -> bool:
        """Record one update at `swings` over the baseline, and return whether the baseline must stay where it is."""
        limits = self.parameters.normals
        self.unknown_s = self.unknown_s + self.update_s if isnan(swings) else 0
        if swings > limits.away_swings:
            # Time with the wind cut does not show that the furnace can run at this resistance.
            self.high_s = min(self.high_s + self.update_s, limits.settling.total_seconds() if is_cut else np.inf)
        elif not isnan(swings):
            self.high_s = 0
            self.at_baseline_s += 0 if is_cut else self.update_s
        elif self.unknown_s > limits.settling.total_seconds() and not self.high_s:
            self.at_baseline_s = 0
        if self.high_s <= 0:
            return False
        is_suspect = self._saw_baseline and not rods_move and self.high_s < limits.longest_hang.total_seconds()
        return is_cut or is_suspect

    @property
    def _saw_baseline(self) -> bool:
        """Whether it was at its baseline for longer than a stove change, in which a high resistance looks usual."""
        return self.at_baseline_s > self.parameters.wind.stove_change.total_seconds()
