"""What the API answers of cautions."""

from datetime import datetime

from pydantic import Field, computed_field

from tuyere.api.alarms.schemas import Clue
from tuyere.api.schemas import ResponseModel
from tuyere.plant.states import CautionCause


class CautionReason(ResponseModel):
    """A cause, as it was at its highest level so far."""

    cause: CautionCause
    level: float
    evidence: list[Clue] = Field(description="For restless, `actual` and `usual` are the size of the signal's swings")


class CautionResponse(ResponseModel):
    """The furnace is restless or heading for trouble, short of an alarm. It needs no acknowledgement."""

    furnace: str
    raised_at: datetime
    ended_at: datetime | None
    model_id: str
    peak: float = Field(description="Its highest level. A caution begins at 1")
    reasons: list[CautionReason] = Field(description="Every cause that has reached 1; those that still hold come first")

    @computed_field(description="When it was raised, in Unix seconds")
    def id(self) -> int:
        return int(self.raised_at.timestamp())
