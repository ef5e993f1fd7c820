"""Gathers all that the hearth model knows about each hour. Fitting and scoring both begin here."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from tuyere.advice.course import find_signs
from tuyere.advice.heat_balance import HeatBalance, LeverHours
from tuyere.advice.hours import AdviceReason
from tuyere.advice.levels import Level, LevelFinder
from tuyere.advice.model import HearthSettings
from tuyere.advice.obstacles import find_obstacles
from tuyere.detection.memory import Memory
from tuyere.hearth.band import HearthTargets
from tuyere.hearth.casts import CastHistory
from tuyere.models.modelfile import Array
from tuyere.plant.levers import AdviceSettings, Lever
from tuyere.scoring.columns import Columns, to_table
from tuyere.scoring.hourly import AlignmentState
from tuyere.streams.windows import Windows


class HearthMemory(BaseModel):
    """What is carried from one hour to the next. It belongs to the furnace, and passes from model to model."""

    alignment: AlignmentState = Field(default_factory=AlignmentState)
    casts: CastHistory = Field(default_factory=CastHistory)
    recent: Memory = Field(default_factory=Memory)


class HourEvidence(NamedTuple):
    """Each part has a row an hour. `readings` has the tags that the model reads, with NaN off blast."""

    levels: list[Level | None]
    readings: Columns
    levers: dict[Lever, LeverHours]
    obstacles: list[AdviceReason | None]
    signs: Array


def gather_evidence(
    memory: HearthMemory, windows: Windows, model: HearthSettings, targets: HearthTargets, advice: AdviceSettings
) -> HourEvidence:
    parameters = model.parameters
    finder = LevelFinder(model.usual_casts, model.training_days, targets, parameters)
    levels = finder.levels(memory.casts, windows, model.alignment.window_spec)
    measured = model.alignment.measure(memory.alignment, windows)
    table = to_table(measured.values, list(model.usual_readings), len(windows))
    table[measured.is_off_blast] = np.nan
    readings = dict(zip(model.usual_readings, table.T, strict=True))
    levers = HeatBalance(model.usual_readings, model.iron, advice).levers(memory.recent, readings, len(windows))
    obstacles = find_obstacles(memory.recent, windows, measured, readings, parameters)
    signs = find_signs(memory.recent, levels, readings, levers, parameters)
    return HourEvidence(levels, readings, levers, obstacles, signs)
