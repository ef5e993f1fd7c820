"""Deciding when to train a model that nobody has asked for."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection

from tuyere.durations import DAY, HOUR
from tuyere.messages.schemas import EARLIEST
from tuyere.models.kind import ModelKind
from tuyere.models.lifecycle.activation import learned_faults
from tuyere.models.lifecycle.availability import DataAvailability
from tuyere.models.lifecycle.health import assess_health
from tuyere.models.policy import MAX_HELD_BACK_SHARE
from tuyere.runtime.retries import backoff_delay
from tuyere.storage.furnaces import DataOrigin, FurnaceEntry
from tuyere.storage.models import jobs, promotion, registry, versions
from tuyere.storage.models.jobs import Job
from tuyere.storage.models.requests import Reason, TrainingRequest
from tuyere.storage.schema.models import JobState
from tuyere.storage.spans import Span

# A candidate that was left waiting, dismissed or cancelled is followed by another only after this much new data.
PAUSE_AFTER_CANDIDATE = 30 * DAY


class TrainingPlan(NamedTuple):
    request: TrainingRequest
    reason: Reason


def is_automatic(entry: FurnaceEntry) -> bool:
    return entry.source is not DataOrigin.REPLAY


def plan_training(
    connection: Connection, entry: FurnaceEntry, kind: ModelKind[Any], now: datetime
) -> TrainingPlan | None:
    """Return the training that a furnace is due for one kind, if any."""
    policy = kind.policy
    data = DataAvailability(connection, entry.id)
    end = data.last_reading_at()
    if not (end and is_automatic(entry)) or data.count_hours() < policy.min_first_data // HOUR:
        return None
    if data.is_loading(now) or kind.missing_tags(data.tags()):
        return None
    active = registry.active(connection, entry.id).get(kind.name)
    if not _may_try_again(connection, entry.id, kind, end, is_first=not active):
        return None
    if not active:
        return TrainingPlan(TrainingRequest(kind=kind.name), Reason.FIRST)

    concerns = assess_health(connection, entry, kind, active, end).concerns
    if not concerns:
        return None
    concern = concerns[0]
    if concern.reason is Reason.AGE and data.count_hours(Span(active.trained_to, end)) < policy.min_first_data // HOUR:
        return None
    start = concern.since and min(concern.since, end - policy.min_retrain_data / (1 - MAX_HELD_BACK_SHARE))
    # A successor keeps the engineer's choices. If no tags were chosen, it takes up any new ones.
    previous = versions.find(connection, entry.id, active.id).order or TrainingRequest(kind=kind.name)
    return TrainingPlan(previous.model_copy(update={"start": start, "end": None}), concern.reason)


def _may_try_again(
    connection: Connection, furnace: str, kind: ModelKind[Any], end: datetime, *, is_first: bool
) -> bool:
    """Return whether enough data has come since the last training that did not lead to an activation."""
    activated_at = promotion.last_activation_time(connection, furnace, kind.name) or EARLIEST
    tried = jobs.trainings_since(connection, furnace, kind.name, activated_at)
    if not tried:
        return True
    if any(job.is_open for job in tried):
        return False
    return end - (tried[-1].data_end or EARLIEST) >= _pause(connection, kind, tried, is_first=is_first)


def _pause(connection: Connection, kind: ModelKind[Any], tried: list[Job], *, is_first: bool) -> timedelta:
    last = tried[-1]
    if last.model_id and learned_faults(connection, kind, versions.find(connection, last.furnace, last.model_id)):
        return HOUR  # with no pause, the same data could give the same model again and again
    if is_first or last.state is JobState.FAILED:
        return backoff_delay(len(tried), DAY, kind.policy.min_normal_data)
    return PAUSE_AFTER_CANDIDATE
