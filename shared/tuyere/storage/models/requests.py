"""What a model is asked to be trained on, and why."""

from enum import StrEnum
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from tuyere.messages.schemas import EARLIEST, LATEST, Time
from tuyere.models.modelfile import ModelKind
from tuyere.plant.ids import MAX_TAGS, TagName
from tuyere.storage.spans import Span

MAX_EXCLUDED = 200


class Reason(StrEnum):
    """Why a model was made. From `AGE` on, these are what can ail a model in service."""

    ASKED = "asked"
    IMPORTED = "imported"
    FIRST = "first"
    AGE = "age"
    MORE_DATA = "more_data"
    DRIFT = "drift"
    FALSE_ALARMS = "false_alarms"
    MUCH_ALARM = "much_alarm"
    LEARNED_FAULT = "learned_fault"
    FORECAST_ERROR = "forecast_error"
    NARROW_BAND = "narrow_band"
    MISSES_CHILLS = "misses_chills"


class Period(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    start: Time
    end: Time

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.end <= self.start:
            raise ValueError("a span's end is not after its start; give a later end")
        return self

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


class TrainingRequest(BaseModel):
    """Whatever is left out is chosen when the order is placed."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: ModelKind
    start: Time | None = None
    end: Time | None = Field(None, description="By default early enough to leave a later period for the comparison")
    tags: list[TagName] | None = Field(None, min_length=1, max_length=MAX_TAGS, description="By default, all")
    excluded: list[Period] = Field(
        [], max_length=MAX_EXCLUDED, description="Besides confirmed faults, which always are"
    )
    method: str | None = Field(None, max_length=16, description="By default the active model's")
    step_s: int | None = Field(None, ge=1, le=86_400, description="Of a monitor. By default chosen from the data")
    seed: int = Field(0, ge=0, lt=2**32)

    @property
    def period(self) -> Span:
        return Span(self.start or EARLIEST, self.end or LATEST)
