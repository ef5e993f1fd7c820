"""The options of a fit, and the checks of its data that all methods share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from tuyere.detection.inputs import InputSpec
from tuyere.detection.method import MonitorMethod
from tuyere.detection.parameters import Parameters
from tuyere.errors import InputError, listing
from tuyere.models.modelfile import Manifest
from tuyere.plant.blast import NEVER_BLOWING
from tuyere.plant.config import Furnace, Plant

MIN_STEPS = 100
REASON_CONSTANT = "it is constant"


@dataclass(frozen=True)
class FitOptions:
    plant: Plant
    furnace: Furnace
    method: MonitorMethod
    step: timedelta | None
    epochs: int
    seed: int
    progress: Callable[[float], None]
    parameters: Parameters

    def for_stage(self, start: float, share: float) -> Self:
        """The options for a stage that begins at `start` of the whole progress, and takes `share` of it."""
        return replace(self, progress=lambda done: self.progress(start + share * done))

    def manifest(
        self,
        inputs: InputSpec,
        times: pd.DatetimeIndex,
        figures: Mapping[str, float],
        settings: BaseModel,
        formulas: Mapping[str, str] = {},
    ) -> Manifest:
        return Manifest(
            kind="monitor",
            method=self.method,
            tags=inputs.tags,
            units={tag: self.plant.tag(tag).unit for tag in inputs.tags},
            step_s=inputs.step_s,
            trained_from=times[0].to_pydatetime(),
            trained_to=times[-1].to_pydatetime(),
            validation={"training_steps": len(times), **figures},
            seed=self.seed,
            settings=settings.model_dump(mode="json"),
            formulas=dict(formulas),
        )


def require_steps(count: int, step: timedelta) -> None:
    if not count:
        raise InputError(NEVER_BLOWING)
    if count < MIN_STEPS:
        raise InputError(f"too little data: {count} usable steps of {step.total_seconds():g} s; give a longer history")


def reason_unusable(column: pd.Series, max_missing_share: float) -> str | None:
    if (missing := column.isna().mean()) > max_missing_share:
        return f"it has no good value in {missing:.0%} of steps"
    return REASON_CONSTANT if np.ptp(column.dropna()) == 0 else None


def unusable_columns(values: pd.DataFrame, max_missing_share: float) -> dict[str, str]:
    """The columns that cannot be learned from, each with the reason. Raises InputError if that is all of them."""
    reasons = {str(name): why for name, column in values.items() if (why := reason_unusable(column, max_missing_share))}
    if len(reasons) == len(values.columns):
        why = listing((f"{name}: {reason}" for name, reason in reasons.items()), 4)
        raise InputError(f"no column can be monitored ({why}); give history in which the readings vary")
    return reasons
