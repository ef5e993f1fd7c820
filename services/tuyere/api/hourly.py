"""The responses for the status index: its hours, and the forecasts issued from them."""

from dataclasses import fields
from datetime import datetime
from typing import Literal, Self

from pydantic import Field, computed_field

from tuyere.api.schemas import AfterwardsMark, ResponseModel
from tuyere.messages.results import INDEX, Forecast, HourStatus
from tuyere.plant.states import Afterwards, ForecastMethod, Grade, State

Target = Literal["index", "hot_metal_si", "hot_metal_temperature"]

_HOUR_FIELDS = [field.name for field in fields(HourStatus)]
_FORECAST_FIELDS = [field.name for field in fields(Forecast)]


class HourlyChange(ResponseModel):
    """In index points. The factors sum to `index`, and so do the parameters."""

    index: float
    factors: dict[str, float]
    parameters: dict[str, float]


class HourResponse(ResponseModel):
    """The hour ending at `time`, as last revised."""

    time: datetime
    model_id: str
    state: State
    index: float | None
    grade: Grade | None
    first_index: float | None = Field(description="The index as first issued")
    revised_at: datetime | None = Field(description="When a late or corrected analysis changed the index")
    completeness: float | None = Field(description="The share of the index's weight that had a value")
    factors: dict[str, float] = Field(description="In points, which sum to the index")
    parameters: dict[str, float] = Field(description="In points, which sum to the index")
    values: dict[str, float] = Field(description="The parameters in their own units")
    ages_s: dict[str, float] = Field(description="How old each analysis was at `time`")
    missing: list[str] = Field(description="Parameters that had no value")
    change: HourlyChange | None = Field(description="Since the hour before; null unless one model graded both")
    afterwards: AfterwardsMark

    @classmethod
    def of(cls, hour: HourStatus, before: HourStatus | None, afterwards: Afterwards | None = None) -> Self:
        factors, parameters = hour.change_since(before) if before else ({}, {})
        change = {"index": round(sum(factors.values()), 4), "factors": factors, "parameters": parameters}
        values = {name: getattr(hour, name) for name in _HOUR_FIELDS}  # asdict makes a slow deep copy
        return cls(**values, change=change if factors else None, afterwards=afterwards)


class ForecastResponse(ResponseModel):
    """`target` at `due_at`, as issued. Only `outcome` is ever added."""

    target: str
    issued_at: datetime
    due_at: datetime
    model_id: str
    method: ForecastMethod = Field(description="no_change or trailing_mean if no model did better in validation")
    value: float
    low: float = Field(description="The band from `low` to `high` is meant to hold nine outcomes in ten")
    high: float
    latest: float | None = Field(description='The value at issue, which is what "no change" would say')
    trailing_mean: float | None = Field(description="The mean of the hours before its issue, another plain forecast")
    chance_poor: float | None = Field(description="For the index, the chance of POOR or worse, from 0 to 1")
    outcome: float | None = Field(description="The value at `due_at`, as first issued")
    afterwards: AfterwardsMark = None

    @classmethod
    def of(cls, forecast: Forecast, afterwards: Afterwards | None) -> Self:
        return cls(**{name: getattr(forecast, name) for name in _FORECAST_FIELDS}, afterwards=afterwards)

    @computed_field(description="For the index")
    def grade(self) -> Grade | None:
        return Grade.of(self.value) if self.target == INDEX else None
