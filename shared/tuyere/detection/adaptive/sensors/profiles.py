"""How each sensor behaves when it works."""

from functools import cached_property
from operator import not_
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from tuyere.detection.adaptive.calculated_tags import CalculatedTags
from tuyere.detection.adaptive.tag_table import TagLayout, TagTable
from tuyere.detection.inputs import MISSED_SAMPLES_BRIDGED, InputSpec
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.messages.schemas import MAX_MAGNITUDE
from tuyere.models.modelfile import Array
from tuyere.plant.blast import BLAST_TAGS
from tuyere.plant.tag_types import Kind, Tag, numbered
from tuyere.plant.tags import known_tag
from tuyere.plant.unit_changes import suspect_share

NEVER_FROZEN = 10**9
_RELATED_TAGS = (
    BLAST_TAGS,
    ("top_co", "top_co2"),
    ("soft_water_flow", "soft_water_return_flow"),
    ("soft_water_inlet_temperature", "soft_water_outlet_temperature"),
)


class SensorProfile(BaseModel):
    low: float  # the valid range
    high: float
    usual: float  # the median in training
    spread: float  # it mostly reads within this of `usual`
    jump: float  # it moves by less than this in a step
    frozen_steps: int  # it repeats a value fewer times than this
    sampled: bool  # it is a lab analysis
    setting: bool  # operators set it

    @classmethod
    def fit(cls, tag: Tag, values: Array, inputs: InputSpec, parameters: Parameters) -> Self:
        """Learn from a tag's unfilled values on blast, most of which must be good."""
        limits = parameters.sensors
        low, high = inputs.ranges[tag.name]
        values = values[(values >= low) & (values <= high)]
        usual = float(np.median(values))
        moves = np.abs(np.diff(values))
        moves[moves <= 1e-12 * abs(usual)] = 0  # the means of equal values differ in their last bit
        nonzero = moves[moves > 0] if moves.any() else np.array([abs(usual)])
        spread = max(np.quantile(np.abs(values - usual), parameters.training.ordinary_quantile), nonzero.min())
        large_move = np.quantile(nonzero, limits.move_quantile)
        jump = max(limits.jump_factor * np.median(nonzero), limits.wide_factor * large_move, spread)
        sampled = tag.kind is Kind.LAB
        can_freeze = moves.any() and not sampled
        return cls(
            low=low,
            high=high,
            usual=usual,
            spread=spread,
            jump=MAX_MAGNITUDE if sampled else jump,
            frozen_steps=_frozen_steps(tag.name, moves, inputs, parameters) if can_freeze else NEVER_FROZEN,
            sampled=sampled,
            setting=tag.setting,
        )


def _frozen_steps(tag: str, moves: Array, inputs: InputSpec, parameters: Parameters) -> int:
    limits = parameters.sensors
    repeats = np.diff(np.flatnonzero(np.r_[True, moves > 0, True]))
    longest = np.quantile(repeats, parameters.training.ordinary_quantile)
    steps_per_sample = max(1, inputs.hold_steps[inputs.columns[tag]] / MISSED_SAMPLES_BRIDGED)
    steps = round(steps_per_sample * max(limits.freeze_factor * longest, limits.freeze_steps))
    # A furnace tag may well stand still from one charge to the next.
    shortest = limits.rod_freeze if tag.startswith("stockline") else parameters.signs.charging_cycle
    return int(inputs.steps_in(shortest, fewest=steps) if known_tag(tag) else steps)


class SensorSet(BaseModel):
    """A model's input tags, and the profile of each."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)  # model files have the aliases

    inputs: InputSpec = Field(alias="intake")
    tag_profiles: list[SensorProfile] = Field(alias="habits")
    calculated: CalculatedTags | None = Field(None, exclude_if=not_)

    @model_validator(mode="after")
    def _copy_ranges(self) -> Self:
        """Older model files have the valid ranges only in the profiles."""
        self.inputs.ranges = {tag: (profile.low, profile.high) for tag, profile in self.profiles.items()}
        return self

    def table(self, values: Array) -> TagTable:
        return TagTable(self._layout, values)

    @property
    def formulas(self) -> dict[str, str]:
        return self.calculated.calculator.formulas if self.calculated else {}

    def calculate(self, memory: Memory, values: Array) -> list[Array]:
        """The columns of the calculated tags in the next steps, for `table_with`."""
        if not self.calculated:
            return []
        columns = self.calculated.calculate(memory, self.inputs, values)
        return [columns[name] for name in self.calculated.usual]

    def table_with(self, values: Array, calculated: list[Array]) -> TagTable:
        """A table of the input tags and the calculated ones."""
        return TagTable(self._whole_layout, np.column_stack([values, *calculated]) if calculated else values)

    def is_far_out(self, values: Array | float) -> Array:
        """Where a tag is further from its usual level than the whole width of its ordinary range."""
        return np.asarray(np.abs(values - self.arrays["usual"]) > 2 * self.arrays["spread"])

    @cached_property
    def profiles(self) -> dict[str, SensorProfile]:
        return dict(zip(self.inputs.tags, self.tag_profiles, strict=True))

    @cached_property
    def arrays(self) -> dict[str, Array]:
        """Each field of the profiles, with one entry per tag."""
        return {
            name: np.array([getattr(one, name) for one in self.tag_profiles]) for name in SensorProfile.model_fields
        }

    @cached_property
    def is_blast(self) -> Array:
        return np.isin(self.inputs.tags, BLAST_TAGS)

    @cached_property
    def is_never_zero(self) -> Array:
        """Where a tag is never near zero, and operators cannot turn it off."""
        return self.is_far_out(0) & ~(self.arrays["setting"] | self.is_blast)

    @cached_property
    def suspect_shares(self) -> Array:
        return np.array([suspect_share(tag) for tag in self.inputs.tags])

    @cached_property
    def related_columns(self) -> list[Array]:
        """The columns of each group of tags that move together, and whose difference or ratio is a feature."""
        tags = self.inputs.tags
        groups = (np.flatnonzero(np.isin(tags, group)) for group in (*_RELATED_TAGS, numbered("top_temperature", tags)))
        return [columns for columns in groups if len(columns) > 1]

    @cached_property
    def is_generic(self) -> Array:
        return np.array([known_tag(tag) is None for tag in self.inputs.tags])

    @cached_property
    def _layout(self) -> TagLayout:
        return TagLayout({tag: profile.usual for tag, profile in self.profiles.items()})

    @cached_property
    def _whole_layout(self) -> TagLayout:
        return TagLayout({**self._layout.usual, **self.calculated.usual}) if self.calculated else self._layout
