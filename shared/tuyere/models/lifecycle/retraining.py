"""What a furnace should have trained without being asked."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from tuyere.durations import DAY, HOUR
from tuyere.messages.schemas import EARLIEST
from tuyere.models.lifecycle.availability import DataAvailability
from tuyere.models.lifecycle.health import assess_health
from tuyere.models.lifecycle.policy import MOST_HELD_BACK, POLICIES
from tuyere.models.modelfile import ModelKind
from tuyere.storage.furnaces import DataOrigin, FurnaceEntry
from tuyere.storage.models import jobs, labels, promotion, registry, versions
from tuyere.storage.models.jobs import Job
from tuyere.storage.models.requests import Reason, TrainingRequest
from tuyere.storage.schema.models import JobState
from tuyere.storage.spans import Span

# Of new data, before a candidate that was left waiting, dismissed or cancelled is followed by another.
PAUSE = 30 * DAY


class TrainingPlan(NamedTuple):
    order: TrainingRequest
    reason: Reason


def is_automatic(entry: FurnaceEntry) -> bool:
    return entry.source is not DataOrigin.REPLAY


def plan_training(connection: Connection, entry: FurnaceEntry, kind: ModelKind, now: datetime) -> TrainingPlan | None:
    policy, stock = POLICIES[kind], DataAvailability(connection, entry.id)
    end = stock.end
    if not (end and is_automatic(entry)) or stock.hours() < policy.enough // HOUR or stock.is_loading(now):
        return None
    active = registry.active(connection, entry.id).get(kind)
    tried = jobs.trainings_since(
        connection, entry.id, kind, promotion.last_change(connection, entry.id, kind) or EARLIEST
    )
    if tried and not _may_try_again(connection, tried, end, is_first=not active):
        return None
    if not active:
        return TrainingPlan(TrainingRequest(kind=kind), Reason.FIRST)
    if not (concerns := assess_health(connection, entry, active, end).concerns):
        return None
    concern, before = concerns[0], versions.find(connection, entry.id, active.id).order
    if concern.reason is Reason.AGE and stock.hours(Span(active.trained_to, end)) < policy.enough // HOUR:
        return None
    start = concern.since and min(concern.since, end - policy.ample / (1 - MOST_HELD_BACK))
    # The engineer's choices hold for its successors. Tags that were never chosen stay open, so new ones are taken up.
    order = (before or TrainingRequest(kind=kind)).model_copy(update={"start": start, "end": None})
    return TrainingPlan(order, concern.reason)


def _may_try_again(connection: Connection, tried: list[Job], end: datetime, *, is_first: bool) -> bool:
    """What gave no usable model is tried again after a day's data, and then after twice as much each time."""
    last = tried[-1]
    if any(job.is_open for job in tried):
        return False
    if last.model_id and labels.learned_faults(connection, versions.find(connection, last.furnace, last.model_id)):
        pause = HOUR  # the very same data could give the very same model, again and again
    elif is_first or last.state is JobState.FAILED:
        pause = min(2 ** min(len(tried) - 1, 5) * DAY, POLICIES[last.kind].least)
    else:
        pause = PAUSE
    return end - (last.data_end or EARLIEST) >= pause
