"""What the methods' fits have in common."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd
from pydantic import BaseModel

from tuyere.detection.method import MonitorMethod
from tuyere.detection.parameters import Parameters
from tuyere.errors import InputError, listing
from tuyere.models.modelfile import Manifest
from tuyere.plant.blast import NEVER_BLOWING
from tuyere.plant.config import Furnace, Plant

FEWEST_STEPS = 100
CONSTANT = "it is constant"


@dataclass(frozen=True)
class FitOptions:
    """What a fit was asked for."""

    plant: Plant
    furnace: Furnace
    method: MonitorMethod
    step: timedelta | None
    epochs: int
    seed: int
    progress: Callable[[float], None]
    parameters: Parameters

    def manifest(
        self, tags: list[str], step: timedelta, times: pd.DatetimeIndex, figures: Mapping[str, float], own: BaseModel
    ) -> Manifest:
        return Manifest(
            kind="monitor",
            method=self.method,
            tags=tags,
            units={tag: self.plant.tag(tag).unit for tag in tags},
            step_s=step.total_seconds(),
            trained_from=times[0].to_pydatetime(),
            trained_to=times[-1].to_pydatetime(),
            validation={"training_steps": len(times), **figures},
            seed=self.seed,
            settings=own.model_dump(mode="json"),
        )


def require_steps(count: int, step: timedelta) -> None:
    if not count:
        raise InputError(NEVER_BLOWING)
    if count < FEWEST_STEPS:
        raise InputError(f"too little data: {count} usable steps of {step.total_seconds():g} s; give a longer history")


def unusable(values: pd.DataFrame, most_missing: float) -> dict[str, str]:
    """Why each column that cannot be learned from cannot. Raises InputError if that is all of them."""
    reasons = {}
    for name, column in values.items():
        if (missing := column.isna().mean()) > most_missing:
            reasons[str(name)] = f"it has no good value in {missing:.0%} of steps"
        elif np.ptp(column.dropna()) == 0:
            reasons[str(name)] = CONSTANT
    if len(reasons) == len(values.columns):
        why = listing((f"{name}: {reason}" for name, reason in reasons.items()), 4)
        raise InputError(f"no column can be monitored ({why}); give history in which the readings vary")
    return reasons
