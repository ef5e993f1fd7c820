"""The responses for a span of time. Times are UTC, and null means unknown."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict  # pydantic takes no other before Python 3.12

from tuyere.api.hourly import ForecastResponse, HourResponse
from tuyere.api.schemas import FoundAfterwards, ResponseModel
from tuyere.messages.track_record import TrackRecord
from tuyere.plant.states import Grade, State
from tuyere.storage.history.casts import Cast
from tuyere.storage.history.catalogue import TagDescription
from tuyere.storage.history.samples import LogLine
from tuyere.storage.history.verdict_history import VerdictPoint
from tuyere.storage.spans import Span

_COVERAGE = "The share of the span, up to now, that valid readings cover. Null for lab and charge samples"


def coverage(covered_s: float, span: Span, now: datetime) -> float:
    """Return the share of a span that is covered. The future does not count, so a running shift can reach 1."""
    past_s = Span(span.start, min(span.end, now)).seconds
    return round(min(1, covered_s / (past_s if past_s > 0 else span.seconds)), 4) if covered_s else 0


class _SpanResponse(ResponseModel):
    start: datetime = Field(description="Excluded")
    end: datetime = Field(description="Included")


class _ResultsResponse(_SpanResponse):
    found_afterwards: FoundAfterwards


class _SeriesResponse(_SpanResponse):
    step_s: float = Field(description="Each point covers the step ending at its time; empty steps have none")


class VerdictSeries(_SeriesResponse, _ResultsResponse):
    points: list[VerdictPoint]


class ContributionSeries(_SeriesResponse, _ResultsResponse):
    """The verdict with the highest D² in each step. Each signal has one value for each time."""

    times: list[datetime]
    statistics: list[float] = Field(description="That verdict's D²")
    judged_at: list[datetime] = Field(description="That verdict's own time")
    contributions: dict[str, list[float | None]] = Field(
        description="Evidence in normal deviations, never negative; for the published methods, z-scored residuals"
    )
    actual: dict[str, list[float | None]] = Field(description="In the signal's own unit")
    expected: dict[str, list[float | None]] = Field(description="What the model predicted")


class ContributionSums(_ResultsResponse):
    steps: int = Field(description="Verdicts that had contributions")
    contributions: dict[str, float] = Field(description="By signal, summed over every step; largest first")


class HoursResponse(_SpanResponse):
    hours: list[HourResponse]


class ForecastsResponse(_SpanResponse):
    forecasts: list[ForecastResponse] = Field(description="Issued in the span, oldest first")
    track_record: TrackRecord | None = Field(description="Null until one that is not in training has an outcome")


# A series has thousands of points, and a dict is much quicker to make than a model.
class TrendPoint(TypedDict):
    time: datetime
    mean: Annotated[float, Field(description="Of the valid values. Readings are weighted by the time until the next")]
    low: Annotated[float, Field(description="The lowest value. For a derived tag, the lowest from one-minute means")]
    high: float
    covered_s: Annotated[float | None, Field(description="The time that its readings cover. Null for samples")]


class InvalidPoint(ResponseModel):
    time: datetime
    readings: int
    low: float
    high: float


class TrendResponse(_SeriesResponse):
    tag: TagDescription
    max_gap_s: float | None = Field(
        description="A longer time between two points, less the first's covered_s, is a gap. Null for samples"
    )
    coverage: float | None = Field(description=_COVERAGE)
    points: list[TrendPoint]
    invalid: list[InvalidPoint] = Field(description="The values that were left out as impossible, by step")


class LatestReading(ResponseModel):
    tag: str
    point: TrendPoint = Field(description="Its last step that has a valid value. It may be hours old")
    max_gap_s: float | None = Field(description="As in a trend")
    inputs: list[str] = Field(description="The tags that it is calculated from. If the plant sends it, only the gases")


class LatestResponse(ResponseModel):
    readings: list[LatestReading] = Field(description="Up to the end of the data. The casts are in `last_cast`")
    usual: dict[str, tuple[float, float]] = Field(
        description="By tag, its range in the last 7 days, without alarms and stoppages. It needs 12 such hours"
    )
    off_blast: bool = Field(description="By these readings alone, so it needs no model")


class IndexPoint(TypedDict):
    time: datetime
    state: Annotated[State | None, Field(description="graded if any hour was. Null if there are only forecasts")]
    value: Annotated[float | None, Field(description="The mean of its hours as last revised")]
    low: float | None
    high: float | None
    first_value: Annotated[float | None, Field(description="The mean of its hours as first issued")]
    forecast: Annotated[float | None, Field(description="The mean of the forecasts due in it, as issued")]
    forecast_low: Annotated[float | None, Field(description="The lowest that their bands reach")]
    forecast_high: float | None


class IndexSeries(_SeriesResponse, _ResultsResponse):
    points: list[IndexPoint]
    track_record: TrackRecord | None = Field(description="For the forecasts due in the span, but not in training")
    grades: dict[Grade, int] = Field(description="Hours by the index's grade, whatever the target")
    mean: float | None = Field(description="The target's mean over the hours that have a value")
    coverage: float = Field(description="The share of the span, up to now, that those hours cover")


class TagFigures(ResponseModel):
    """Figures of a tag's valid values, or null if it has none. Readings are weighted by the time until the next."""

    tag: str
    mean: float | None = None
    low: float | None = None
    high: float | None = None
    total: float | None = Field(None, description="For a charge")
    coverage: float | None = Field(None, description=_COVERAGE)
    samples: int | None = Field(None, description="How many valid analyses or charges there were")
    invalid: int = Field(0, description="How many values were left out as impossible")
    invalid_low: float | None = None
    invalid_high: float | None = None


class PeriodReport(_ResultsResponse):
    seconds_in_state: dict[State | Literal["caution", "not_scored"], float] = Field(
        description="They sum to the span up to now. Time under a caution and no alarm is caution, and not normal. "
        "Time without a verdict is not_scored if it has readings and stale if not, or no_model if none is active"
    )
    caution_unknown_s: float = Field(description="The part of the normal time in which no caution level was measured")
    cautions: int = Field(description="How many were active at any time in the span")
    tags: list[TagFigures] = Field(description="Every tag that has a trend")
    casts: list[Cast] = Field(description="The last samples, oldest first")
    log: list[LogLine] = Field(description="The last lines of the production log, oldest first")
    more: bool = Field(description="Earlier casts or lines were left out")
