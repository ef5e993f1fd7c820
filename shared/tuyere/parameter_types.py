"""The base class and the field types of tuned parameters."""

from datetime import timedelta
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from tuyere.durations import DAY, SECOND

Share = Annotated[float, Field(gt=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]
Factor = Annotated[float, Field(ge=1)]
Count = Annotated[int, Field(ge=1, le=1_000_000)]
Duration = Annotated[timedelta, Field(ge=SECOND, le=366 * DAY)]
# Every step of a window is kept in memory, so its length has a lower cap than other durations.
WindowLength = Annotated[timedelta, Field(ge=SECOND, le=DAY)]


class ParameterSection(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
