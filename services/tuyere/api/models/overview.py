"""A furnace's models as they stand."""

from datetime import datetime

from sqlalchemy import Connection, select

from tuyere.api.models import schemas
from tuyere.durations import HOUR
from tuyere.models.lifecycle.availability import DataAvailability
from tuyere.models.lifecycle.health import assess_health
from tuyere.models.lifecycle.policy import POLICIES
from tuyere.models.lifecycle.retraining import is_automatic
from tuyere.models.modelfile import ModelKind
from tuyere.storage import heartbeats
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.latest import latest_results
from tuyere.storage.models import jobs, promotion, registry, versions
from tuyere.storage.models.requests import Period
from tuyere.storage.schema import models as model_tables
from tuyere.storage.schema.results import takeovers
from tuyere.storage.spans import Span, in_span

MAX_TAKEOVERS = 1000


def models_overview(connection: Connection, entry: FurnaceEntry, now: datetime) -> schemas.ModelsOverview:
    stock, last = DataAvailability(connection, entry.id), latest_results(connection, entry.id)[entry.id]
    active, waiting, end = (
        registry.active(connection, entry.id),
        versions.pending_candidates(connection, entry.id),
        stock.end,
    )

    def version(model_id: str | None) -> schemas.VersionResponse | None:
        return (
            schemas.VersionResponse.of(connection, versions.find(connection, entry.id, model_id)) if model_id else None
        )

    def service(kind: ModelKind, judging: str | None) -> schemas.KindOverview:
        policy, model = POLICIES[kind], active.get(kind)
        period = stock.period(policy, model)
        return schemas.KindOverview(
            active=version(model.id if model else None),
            judging=judging,
            candidate=version(waiting.get((entry.id, kind))),
            fallback=version(promotion.rollback_target(connection, entry.id, kind)),
            needed_h=policy.enough // HOUR,
            period=Period(start=period.start, end=period.end) if period and period.seconds > 0 else None,
            methods=list(policy.methods),
            health=assess_health(connection, entry, model, end) if model and end else None,
        )

    return schemas.ModelsOverview(
        trainer_running=heartbeats.is_running(connection, jobs.TRAINER, now),
        automatic=is_automatic(entry),
        stored_h=stock.hours(),
        loading=stock.is_loading(now),
        tags=stock.tags,
        monitor=service("monitor", last.verdict.model_id if last.verdict else None),
        status=service("status", last.hour.model_id if last.hour else None),
    )


def takeovers_in(connection: Connection, furnace: str, span: Span) -> list[schemas.TakeoverResponse]:
    """The latest, if there are too many."""
    own = (model_tables.versions.c.furnace == takeovers.c.furnace) & (
        model_tables.versions.c.model_id == takeovers.c.model_id
    )
    query = select(takeovers, model_tables.versions.c.number).join(model_tables.versions, own)
    query = query.where(in_span(takeovers, furnace, span)).order_by(takeovers.c.time.desc(), takeovers.c.kind)
    return list(
        map(schemas.TakeoverResponse.model_validate, reversed(connection.execute(query.limit(MAX_TAKEOVERS)).all()))
    )
