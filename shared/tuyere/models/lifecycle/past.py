"""Which of a furnace's stored past a kind has no results for, and asking for it to be scored."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from tuyere.alarms.lifecycle import MAX_ALARM_AGE
from tuyere.durations import MINUTE
from tuyere.errors import ConflictError
from tuyere.messages.schemas import EARLIEST, LATEST
from tuyere.models.kind import Kinds, ModelKind, require_kind
from tuyere.models.lifecycle.availability import DataAvailability
from tuyere.storage import furnaces, past_spans
from tuyere.storage.history import archive
from tuyere.storage.models import jobs, promotion, registry
from tuyere.storage.models.jobs import Job
from tuyere.storage.models.requests import Reason
from tuyere.storage.schema.models import Task
from tuyere.storage.spans import ALWAYS, Span, subtract_spans
from tuyere.streams.windows import WindowSpec


def unscored_spans(
    connection: Connection, furnace: str, kind: ModelKind[Any], spec: WindowSpec, now: datetime
) -> list[Span]:
    """Return the time that has readings and no results of a kind, in order and in whole windows of a model."""
    recorded = archive.recorded_spans(connection, furnace, Span(EARLIEST, now))
    scored = kind.scored_spans(connection, furnace, ALWAYS, spec.step)
    past = [each.span for each in past_spans.read(connection, furnace, kind=kind.name)]
    closed = [
        *scored,
        *past,
        *_left_to_live_service(connection, furnace, kind, subtract_spans(scored, past), spec, now),
    ]
    if spec.step % MINUTE:  # where the readings have expired, only whole minutes are left
        closed.append(Span(EARLIEST, DataAvailability(connection, furnace).raw_from(ALWAYS)))
    windows = (Span(spec.start_of(start), spec.end_of(end)) for start, end in recorded)
    whole = (Span(spec.end_of(start), spec.start_of(end)) for start, end in subtract_spans(windows, closed))
    return [span for span in whole if span.seconds > 0]


def _left_to_live_service(
    connection: Connection, furnace: str, kind: ModelKind[Any], live: list[Span], spec: WindowSpec, now: datetime
) -> Iterator[Span]:
    """Yield the time that the live service may yet score. To take it would silence the alarms in it."""
    yield Span(now, LATEST)
    feed = furnaces.feed(connection, furnace)
    if feed and feed.clock:  # a backfill does not move the clock
        activated_at = promotion.last_activation_time(connection, furnace, kind.name) or now
        reached = live[-1].end if live else activated_at - spec.step
        yield Span(reached, feed.clock + spec.step)
        yield Span(max(reached, now - MAX_ALARM_AGE), LATEST)


def submit_scoring(
    connection: Connection, kinds: Kinds, furnace: str, kind: str | None, now: datetime, by: str
) -> list[Job]:
    """Queue the scoring of the past for one kind, or for each that has an active model. The furnace must be locked."""
    names = [require_kind(kinds, kind).name] if kind else list(kinds)
    active = registry.active(connection, furnace)
    if not active.keys() & set(names):
        raise ConflictError(f"{furnace} has no active {kind + ' ' if kind else ''}model; train and activate one first")
    reason = Reason.UNSCORED if by == jobs.TRAINER else Reason.ASKED

    def submit(name: str) -> Job:
        last = jobs.last_scoring(connection, furnace, name)
        if last and last.is_open:
            return last
        return jobs.enqueue(connection, furnace, name, Task.SCORE, now, by, reason=reason, model_id=active[name].id)

    return [submit(name) for name in names if name in active]
