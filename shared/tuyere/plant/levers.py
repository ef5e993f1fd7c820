"""What operators change to keep the hearth's heat, and the settings of `[furnaces.ID.advice]`.

The defaults are ironmakers' rules of thumb. They are not fitted, because in operating data more coal appears to cool
the furnace: operators add it when the hearth is already cooling.
"""

from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from tuyere.errors import InputError
from tuyere.plant.section import Section, require_pair
from tuyere.plant.tag_types import Tag
from tuyere.plant.tags import TAGS

MAX_DELAY_H = 12


class Lever(StrEnum):
    """In the order in which they are advised."""

    COAL = "coal"
    BLAST_TEMPERATURE = "blast_temperature"
    MOISTURE = "moisture"
    WIND = "wind"
    COKE = "coke"


# A lever's amounts are in the unit of its tag.
LEVER_TAGS = {
    Lever.COAL: "coal_injection",
    Lever.BLAST_TEMPERATURE: "blast_temperature",
    Lever.MOISTURE: "blast_moisture",
    Lever.WIND: "blast_volume",
    Lever.COKE: "coke_rate",
}
# Advice is in multiples of these.
RESOLUTION = {Lever.COAL: 0.1, Lever.BLAST_TEMPERATURE: 5, Lever.MOISTURE: 0.5, Lever.WIND: 10, Lever.COKE: 1}


def _require_order(pair: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= pair[0] < pair[1]:
        raise InputError("give the low end and then the high, neither under 0")
    return pair


def _require_possible(name: str, limits: tuple[float, float] | None, tag: Tag) -> None:
    """Refuse limits that leave out every value that a furnace may have, as those in another unit do."""
    low, high = tag.usual or (tag.low, tag.high)
    if limits and (limits[1] < low or limits[0] > high):
        raise InputError(f"{name} is in {tag.unit}, and furnaces run between {low:g} and {high:g}; check its unit")


_Range = Annotated[tuple[float, float], BeforeValidator(require_pair), AfterValidator(_require_order)]


class LeverSettings(Section):
    allowed: bool = Field(description="Whether it is advised. Its changes are counted either way.")
    worth: float = Field(gt=0, le=10, description="What one unit of it is worth in coke")
    acts_after_h: _Range
    max_step: float | None = Field(None, gt=0, description="The most that is advised at once; by the furnace's size")
    range: _Range | None = Field(None, description="Advice stays within this; learned if unset")

    @model_validator(mode="after")
    def _check_delay(self) -> Self:
        if self.acts_after_h[1] > MAX_DELAY_H:
            raise InputError(f"acts_after_h must be at most {MAX_DELAY_H}")
        return self


_DEFAULTS = {
    Lever.COAL: LeverSettings(allowed=True, worth=0.85, acts_after_h=(3, 4)),  # kg of coke for each kg
    Lever.BLAST_TEMPERATURE: LeverSettings(allowed=True, worth=0.12, acts_after_h=(1, 2)),  # kg/t for each °C
    # Only a plant that injects steam can set it.
    Lever.MOISTURE: LeverSettings(allowed=False, worth=0.7, acts_after_h=(1, 2)),  # kg/t for each g/Nm³ less
    Lever.WIND: LeverSettings(allowed=True, worth=0.85, acts_after_h=(1, 3)),  # for each kg/t of coal that it adds
    Lever.COKE: LeverSettings(allowed=True, worth=1, acts_after_h=(6, 8)),
}


class AdviceSettings(Section):
    degrees_per_kg: float = Field(2.2, gt=0, le=20, description="°C of metal temperature for each kg/t of coke")
    flame_temperature: _Range | None = Field(None, description="°C; advice keeps the flame within this")
    max_pressure_drop: float | None = Field(None, gt=0, description="kPa; over it, no more coal is advised")
    coal: LeverSettings = _DEFAULTS[Lever.COAL]
    blast_temperature: LeverSettings = _DEFAULTS[Lever.BLAST_TEMPERATURE]
    moisture: LeverSettings = _DEFAULTS[Lever.MOISTURE]
    wind: LeverSettings = _DEFAULTS[Lever.WIND]
    coke: LeverSettings = _DEFAULTS[Lever.COKE]

    def lever(self, lever: Lever) -> LeverSettings:
        settings: LeverSettings = getattr(self, lever)
        return settings

    @model_validator(mode="after")
    def _check_amounts(self) -> Self:
        _require_possible("flame_temperature", self.flame_temperature, TAGS["flame_temperature"])
        for lever, name in LEVER_TAGS.items():
            own = self.lever(lever)
            tag = TAGS[name]
            _require_possible(f"the range of {lever}", own.range, tag)
            if own.max_step and own.max_step < RESOLUTION[lever]:
                raise InputError(
                    f"the max_step of {lever} must be at least {RESOLUTION[lever]} {tag.unit}, the least that is "
                    "advised; for none, set allowed = false"
                )
        return self

    @model_validator(mode="before")
    @classmethod
    def _fill_in_levers(cls, section: Any) -> Any:
        if not isinstance(section, dict):
            return section
        for lever in Lever:
            if not isinstance(section.get(lever, {}), dict | LeverSettings):
                raise InputError(f"{lever} takes a table, such as {lever} = {{ allowed = false }}")
        given = [lever for lever in Lever if isinstance(section.get(lever), dict)]
        return section | {str(lever): _DEFAULTS[lever].model_dump() | section[lever] for lever in given}
