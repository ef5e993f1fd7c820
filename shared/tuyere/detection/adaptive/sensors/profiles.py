"""How each sensor behaves when it is well."""

from functools import cached_property
from typing import Self

import numpy as np
from pydantic import BaseModel, model_validator

from tuyere.detection.adaptive.readings import Readings
from tuyere.detection.inputs import MISSED_SAMPLES_BRIDGED, InputSpec
from tuyere.detection.parameters import Parameters
from tuyere.messages.schemas import MAX_MAGNITUDE
from tuyere.models.modelfile import Array
from tuyere.plant.blast import BLAST_TAGS
from tuyere.plant.tag_types import Kind, Tag, numbered
from tuyere.plant.tags import known_tag

NEVER = 10**9
_RELATED = (
    BLAST_TAGS,
    ("top_co", "top_co2"),
    ("soft_water_flow", "soft_water_return_flow"),
    ("soft_water_inlet_temperature", "soft_water_outlet_temperature"),
)


class Habits(BaseModel):
    """It is valid from `low` to `high`, mostly reads within `spread` of `usual`, moves by less than `jump` in a step,
    and repeats a value fewer than `frozen_steps` times.
    """

    low: float
    high: float
    usual: float
    spread: float
    jump: float
    frozen_steps: int
    sampled: bool
    setting: bool

    @classmethod
    def learn(cls, tag: Tag, values: Array, intake: InputSpec, parameters: Parameters) -> Self:
        """From a tag's fresh values on blast, most of which must be good."""
        low = max(tag.low, -MAX_MAGNITUDE)
        high = min(tag.high, MAX_MAGNITUDE)
        values = values[(values >= low) & (values <= high)]
        usual = float(np.median(values))
        moves = np.abs(np.diff(values))
        moves[moves <= 1e-12 * abs(usual)] = 0  # the means of equal values differ in their last bit
        real = moves[moves > 0] if moves.any() else np.array([abs(usual)])
        spread = max(np.quantile(np.abs(values - usual), parameters.training.ordinary_quantile), real.min())
        large_move = np.quantile(real, parameters.sensors.move_quantile)
        jump = max(
            parameters.sensors.jump_factor * np.median(real), parameters.sensors.wide_factor * large_move, spread
        )
        sampled = tag.kind is Kind.LAB
        return cls(
            low=low,
            high=high,
            usual=usual,
            spread=spread,
            jump=MAX_MAGNITUDE if sampled else jump,
            frozen_steps=NEVER if sampled or not moves.any() else _frozen_steps(tag.name, moves, intake, parameters),
            sampled=sampled,
            setting=tag.setting,
        )


def _frozen_steps(tag: str, moves: Array, intake: InputSpec, parameters: Parameters) -> int:
    limits = parameters.sensors
    repeats = np.diff(np.flatnonzero(np.r_[True, moves > 0, True]))
    longest = np.quantile(repeats, parameters.training.ordinary_quantile)
    steps_a_sample = max(1, intake.hold_steps[intake.tags.index(tag)] / MISSED_SAMPLES_BRIDGED)
    steps = round(steps_a_sample * max(limits.freeze_factor * longest, limits.freeze_steps))
    # A furnace tag may well stand still from one charge to the next.
    shortest = limits.rod_freeze if tag.startswith("stockline") else parameters.signs.charging_cycle
    return int(intake.steps_in(shortest, fewest=steps) if known_tag(tag) else steps)


class Sensors(BaseModel):
    """The tags that a model takes in, and their habits. The arrays have an entry a tag."""

    intake: InputSpec
    habits: list[Habits]

    @model_validator(mode="after")
    def _share_ranges(self) -> Self:
        """Older model files have the valid ranges only among the habits."""
        self.intake.ranges = {tag: (own.low, own.high) for tag, own in zip(self.intake.tags, self.habits, strict=True)}
        return self

    def readings(self, values: Array) -> Readings:
        return Readings(self.intake.tags, values, self._usual)

    @cached_property
    def habit(self) -> dict[str, Array]:
        return {name: np.array([getattr(one, name) for one in self.habits]) for name in Habits.model_fields}

    @cached_property
    def is_blast(self) -> Array:
        return np.isin(self.intake.tags, BLAST_TAGS)

    @cached_property
    def related(self) -> list[Array]:
        """The columns of each group of tags that move together, and whose difference or ratio is a sign."""
        tags = self.intake.tags
        groups = (np.flatnonzero(np.isin(tags, group)) for group in (*_RELATED, numbered("top_temperature", tags)))
        return [columns for columns in groups if len(columns) > 1]

    @cached_property
    def is_generic(self) -> Array:
        return np.array([known_tag(tag) is None for tag in self.intake.tags])

    @cached_property
    def _usual(self) -> dict[str, float]:
        return {tag: habits.usual for tag, habits in zip(self.intake.tags, self.habits, strict=True)}
