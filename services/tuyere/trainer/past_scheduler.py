"""Queueing the scoring of a furnace's stored past, when a kind with an active model has no results for some of it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Engine

from tuyere.durations import DAY, HOUR, step_start
from tuyere.messages.schemas import EARLIEST
from tuyere.models.kind import Kinds, ModelKind
from tuyere.models.lifecycle.availability import DataAvailability
from tuyere.models.lifecycle.past import submit_scoring, unscored_spans
from tuyere.storage import furnaces, past_spans
from tuyere.storage.models import jobs, registry
from tuyere.storage.schema.models import JobState
from tuyere.storage.spans import Span

PAUSE_AFTER_FAILURE = 6 * HOUR


@dataclass
class PastScheduler:
    database: Engine
    kinds: Kinds
    # A search reads all of a furnace's history. This has when the last one found nothing, and what was so then.
    _searched: dict[tuple[str, str], tuple[datetime, object]] = field(default_factory=dict, init=False)

    def check(self, furnace: str, kind: str, now: datetime) -> None:
        with self.database.connect() as connection:
            if not self._is_due(connection, furnace, self.kinds[kind], now):
                return
        with self.database.begin() as connection:
            furnaces.lock(connection, furnace)
            submit_scoring(connection, self.kinds, furnace, kind, now, jobs.TRAINER)

    def _is_due(self, connection: Connection, furnace: str, kind: ModelKind[Any], now: datetime) -> bool:
        active = registry.active(connection, furnace).get(kind.name)
        if not active or not _may_start(connection, furnace, kind.name, active.id, now):
            return False
        searched_at, then = self._searched.get((furnace, kind.name), (now, None))
        if then and then == _describe_situation(connection, furnace, kind, searched_at, now):
            return False
        spec = kind.window_spec(kind.open(registry.load(connection, active.id)))
        if unscored_spans(connection, furnace, kind, spec, now):
            return True
        self._searched[furnace, kind.name] = now, _describe_situation(connection, furnace, kind, now, now)
        return False


def _may_start(connection: Connection, furnace: str, kind: str, model_id: str, now: datetime) -> bool:
    """Results are final, so a backfill must have ended. A job that was cancelled comes back only with a new model."""
    last = jobs.last_scoring(connection, furnace, kind)
    if last and last.is_open:
        return False
    if last and last.model_id == model_id:
        has_just_failed = last.state is JobState.FAILED and now - last.heard_at < PAUSE_AFTER_FAILURE
        if has_just_failed or last.state is JobState.CANCELLED:
            return False
    return not DataAvailability(connection, furnace).is_loading(now)


def _describe_situation(
    connection: Connection, furnace: str, kind: ModelKind[Any], searched_at: datetime, now: datetime
) -> object:
    """Return something that changes with a backfill, with the first live result, and otherwise once a day."""
    today = step_start(now, DAY)
    feed = furnaces.feed(connection, furnace)
    is_live = feed and feed.clock and feed.clock > today
    # A live feed adds an hour each hour, which is no reason for a search.
    until = step_start(searched_at, HOUR) if is_live else now
    hours = DataAvailability(connection, furnace).count_hours(Span(EARLIEST, until))
    last = kind.last_result(connection, furnace)
    has_live_result = bool(last and not past_spans.find_mark(connection, furnace, kind.name, last.time))
    return today, hours, has_live_result
