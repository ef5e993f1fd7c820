"""Turning the causes for caution into cautions. One restless period gives one caution, whatever its causes."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from math import isnan
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from tuyere.detection.interface import CautionSignal
from tuyere.detection.parameters import CautionParameters
from tuyere.messages.results import Caution, CautionReason
from tuyere.plant.states import CAUTION_LIMIT, CautionCause


class CautionSteps(NamedTuple):
    """The first three lists have an item for each step. `changed` has each caution that stands or has ended."""

    levels: list[float | None]
    standing: list[bool]
    causes: list[CautionCause | None]
    changed: list[Caution]


class CautionTracker(BaseModel):
    """Raises and ends one furnace's caution. `held_at` has its current causes, and when each last showed."""

    standing: Caution | None = None
    held_at: dict[CautionCause, datetime] = {}

    def update(
        self,
        furnace: str,
        model_id: str,
        times: Sequence[datetime],
        signals: Sequence[CautionSignal],
        parameters: CautionParameters,
    ) -> CautionSteps:
        levels = np.array([signal.level for signal in signals]).reshape(len(signals), len(times)).round(2)
        highest = np.fmax.reduce(levels, axis=0, initial=np.nan).tolist()
        steps = CautionSteps([None if isnan(level) else level for level in highest], [], [], [])
        for row, time in enumerate(times):
            if self.standing or highest[row] >= CAUTION_LIMIT:
                current = list(zip(signals, levels[:, row].tolist(), strict=True))
                self._update_causes(time, current, parameters)
                caution = self.standing or Caution(furnace, time, model_id, 0, [])
                self.standing = self._with_reasons(caution, current, row)
                if not self.held_at:
                    steps.changed.append(replace(self.standing, ended_at=time))
                    self.standing = None
            steps.standing.append(self.standing is not None)
            steps.causes.append(self.standing.reasons[0].cause if self.standing else None)
        if self.standing:
            steps.changed.append(self.standing)
        return steps

    def _update_causes(
        self, time: datetime, current: list[tuple[CautionSignal, float]], parameters: CautionParameters
    ) -> None:
        for signal, level in current:
            if level >= (parameters.release if signal.cause in self.held_at else 1):
                self.held_at[signal.cause] = time
        self.held_at = {cause: at for cause, at in self.held_at.items() if time - at < parameters.clear_after}

    def _with_reasons(self, caution: Caution, current: list[tuple[CautionSignal, float]], row: int) -> Caution:
        """Keep each cause's highest level, with its evidence. The current causes come first."""
        reasons = {reason.cause: reason for reason in caution.reasons}
        for signal, level in current:
            known = reasons.get(signal.cause)
            if level >= CAUTION_LIMIT and not (known and known.level >= level):
                reasons[signal.cause] = CautionReason(signal.cause, level, signal.evidence(row))
        ranked = sorted(reasons.values(), key=lambda reason: (reason.cause in self.held_at, reason.level), reverse=True)
        return replace(caution, peak=max(reason.level for reason in ranked), reasons=ranked)
