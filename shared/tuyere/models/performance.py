"""How a model in service is doing: what its kind is asked, and what it answers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from tuyere.durations import HOUR, SECOND
from tuyere.messages.track_record import TrackRecord
from tuyere.models.modelfile import Manifest
from tuyere.reports.formatting import format_count, format_number, format_percent
from tuyere.storage.models.labels import AlarmLabel
from tuyere.storage.models.requests import Reason
from tuyere.storage.spans import Span

MAX_ERROR_RATIO = 1.05  # a forecast is worse than "no change" if its error is over this many times as large


@dataclass(frozen=True)
class ServicePeriod:
    """The time over which a furnace's active model is assessed, with the alarms in it."""

    connection: Connection
    furnace: str
    manifest: Manifest
    span: Span
    alarms: list[AlarmLabel]

    @property
    def sample_length(self) -> timedelta:
        """The time that one `SignalSample` stands for."""
        return max(HOUR, self.manifest.step_s * SECOND)


class SignalSample(NamedTuple):
    time: datetime
    deviations: Mapping[str, float]


class Concern(BaseModel):
    """A reason to train a successor."""

    reason: Reason
    since: datetime | None = Field(None, description="When the furnace changed. A successor learns from then on")
    signals: list[str] = []


class AlarmStatistics(BaseModel):
    real: int
    false: int
    unjudged: int
    missed: int = Field(description="Missed faults in the logbook, since its first result in this period")
    false_a_day: float | None = Field(description="Per day of scored time. Null if no alarm has a verdict yet")
    alarm_share: float | None = Field(description="The share of scored time in alarms that nobody has confirmed")


@dataclass(frozen=True)
class Performance:
    concerns: list[Concern] = field(default_factory=list)
    alarms: AlarmStatistics | None = None
    forecasts: dict[str, TrackRecord] = field(default_factory=dict)  # by target


def forecast_lines(records: Mapping[str, TrackRecord]) -> Iterator[str]:
    """Describe each target's forecasts for the terminal."""
    for target, record in records.items():
        errors = f'error {format_number(record.rmse)} beside {format_number(record.no_change_rmse)} for "no change"'
        if record.trailing_mean_rmse is not None:
            errors += f" and {format_number(record.trailing_mean_rmse)} for the trailing mean"
        coverage = format_percent(record.band_coverage)
        yield f"{target}, {format_count(record.count, 'forecast')}: {errors}; the band held {coverage}"
