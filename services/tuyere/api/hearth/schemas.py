"""The requests and responses of the hearth's routes."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, StrictBool, StringConstraints, model_validator

from tuyere.advice.hours import Course, Limit
from tuyere.api.hearth.issued import IssuedHour
from tuyere.api.hearth.movement import LATE_MINUTES, MOVED_MINUTES
from tuyere.api.hearth.summary import HearthSummary
from tuyere.api.live.schemas import ModelSummary
from tuyere.api.schemas import MAX_TEXT_LENGTH, FoundAfterwards, RequestModel, ResponseModel
from tuyere.messages.schemas import Time
from tuyere.plant.levers import Lever
from tuyere.storage.decisions import Decision

_LeverName = Annotated[str, Field(max_length=64)]
_Amount = Annotated[float, Field(strict=True, allow_inf_nan=False)]


class HearthResponse(HearthSummary):
    """`last_hour` may be of any age, and its advice may be withheld. What to do now is in `advice`."""

    last_hour: IssuedHour | None
    advice_id: int | None = Field(description="Of the last hour's advice, if it gave any")
    decision: Decision | None
    moved: dict[Lever, float] | None = Field(
        description=f"Levers whose last {MOVED_MINUTES} min differ clearly from the hour's mean, and by how much. "
        "Null if the readings cannot be read"
    )
    accepted_late_at: datetime | None = Field(
        description=f"When the hour before's advice was accepted, if {LATE_MINUTES} min or more after it was issued. "
        "The last hour counts only a part of a change that was made then"
    )
    model: ModelSummary | None = Field(description="The active one")


class HearthHistory(ResponseModel):
    start: datetime
    end: datetime
    hours: list[IssuedHour] = Field(description="Oldest first")
    found_afterwards: FoundAfterwards


class WhatIfRequest(RequestModel):
    changes: dict[_LeverName, _Amount] = Field(description=f"Amounts to add, by lever: {', '.join(Lever)}")
    time: Time | None = Field(None, description="The end of the hour to try them on. By default, the present one")


class WhatIfResponse(ResponseModel):
    time: datetime
    course: Course
    flame_temperature: float | None
    limits: dict[Lever, Limit] = Field(description="For each change that passes a limit")


class DecisionRequest(RequestModel):
    accepted: StrictBool
    reason: Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_TEXT_LENGTH)] = ""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.accepted or self.reason):
            raise ValueError("advice is declined with a reason; give one")
        return self
