"""How an active model is doing, from its own stored results. It goes by event time, so a replay is assessed too."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from tuyere.durations import DAY, HOUR
from tuyere.messages.track_record import TrackRecord
from tuyere.models.kind import ModelKind
from tuyere.models.lifecycle.activation import learned_faults
from tuyere.models.lifecycle.availability import DataAvailability
from tuyere.models.lifecycle.drift import Drift, find_drifts
from tuyere.models.modelfile import Manifest
from tuyere.models.performance import AlarmStatistics, Concern, ServicePeriod
from tuyere.storage import past_spans
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.models import labels, versions
from tuyere.storage.models.requests import Reason
from tuyere.storage.spans import Span


class ModelHealth(BaseModel):
    start: datetime
    end: datetime
    judged_h: float = Field(description="The hours that this model scored, outside confirmed faults")
    age_days: float = Field(description="From the end of its training period to the end of the data")
    refit_at: datetime | None
    drift: list[Drift] = Field(description="The largest first")
    alarms: AlarmStatistics | None = Field(description="Null for a kind that raises none")
    forecasts: dict[str, TrackRecord] = Field(description="By target")
    concerns: list[Concern] = Field(description="Each is a reason to train a candidate")


def assess_health(
    connection: Connection, entry: FurnaceEntry, kind: ModelKind[Any], manifest: Manifest, end: datetime
) -> ModelHealth:
    span = Span(end - kind.policy.max_comparison, end)
    unseen = _after_training(connection, entry.id, manifest, span)
    period = ServicePeriod(connection, entry.id, manifest, unseen, labels.find_around(connection, entry.id, unseen))
    faults = [alarm.with_margins for alarm in period.alarms if alarm.is_real]
    samples = [each for each in kind.signal_samples(period) if not any(fault.contains(each.time) for fault in faults)]
    drift = find_drifts(samples, kind.policy.lasting_days)
    performance = kind.assess(period, samples)
    refit_days = entry.furnace.refit_days
    refit_at = manifest.trained_to + refit_days * DAY if refit_days else None

    concerns = [*_drift_concerns(drift), *performance.concerns, *_training_concerns(kind, period)]
    if refit_at and refit_at <= end:
        concerns.append(Concern(reason=Reason.AGE))
    return ModelHealth(
        start=span.start,
        end=end,
        judged_h=len(samples) * period.sample_length / HOUR,
        age_days=max(0, (end - manifest.trained_to) / DAY),
        refit_at=refit_at,
        drift=drift,
        alarms=performance.alarms,
        forecasts=performance.forecasts,
        concerns=concerns,
    )


def _after_training(connection: Connection, furnace: str, manifest: Manifest, span: Span) -> Span:
    """Results that a model gave afterwards for its own training period would flatter it."""
    own = [each for each in past_spans.read(connection, furnace, span, manifest.kind) if each.model_id == manifest.id]
    return Span(max((each.end for each in past_spans.in_training(own)), default=span.start), span.end)


def _drift_concerns(drift: list[Drift]) -> Iterator[Concern]:
    if lasting := {each.signal: each.since for each in drift if each.since}:
        yield Concern(reason=Reason.DRIFT, since=max(lasting.values()), signals=list(lasting))


def _training_concerns(kind: ModelKind[Any], period: ServicePeriod) -> Iterator[Concern]:
    """Find what was wrong with the training data: a fault in it, or too little of it for a first model."""
    manifest = period.manifest
    policy = kind.policy
    version = versions.find(period.connection, period.furnace, manifest.id)
    if learned_faults(period.connection, kind, version):
        yield Concern(reason=Reason.LEARNED_FAULT)
    if version.reason is Reason.FIRST and manifest.trained_to - manifest.trained_from < policy.min_retrain_data:
        data = DataAvailability(period.connection, period.furnace)
        stored = data.count_hours(Span(manifest.trained_from, period.span.end)) * HOUR
        if stored >= policy.min_retrain_data + policy.held_back:
            yield Concern(reason=Reason.MORE_DATA)
