"""A furnace's models as they stand."""

from datetime import datetime

from sqlalchemy import Connection, select

from tuyere.api.models import answers
from tuyere.durations import HOUR
from tuyere.models.lifecycle.health import health
from tuyere.models.lifecycle.planning import is_automatic
from tuyere.models.lifecycle.policy import POLICIES
from tuyere.models.lifecycle.stock import Stock
from tuyere.models.modelfile import ModelKind
from tuyere.storage import heartbeats
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.latest import latest
from tuyere.storage.models import jobs, promotion, registry, tables, versions
from tuyere.storage.models.orders import Period
from tuyere.storage.schema import takeovers
from tuyere.storage.spans import Span, within

MAX_TAKEOVERS = 1000


def survey(connection: Connection, entry: FurnaceEntry, now: datetime) -> answers.Models:
    stock, last = Stock(connection, entry.id), latest(connection, entry.id)[entry.id]
    active, waiting, end = registry.active(connection, entry.id), versions.waiting(connection, entry.id), stock.end

    def version(model_id: str | None) -> answers.Version | None:
        return answers.Version.of(connection, versions.find(connection, entry.id, model_id)) if model_id else None

    def service(kind: ModelKind, judging: str | None) -> answers.InService:
        policy, model = POLICIES[kind], active.get(kind)
        period = stock.period(policy, model)
        return answers.InService(
            active=version(model.id if model else None),
            judging=judging,
            candidate=version(waiting.get((entry.id, kind))),
            fallback=version(promotion.fallback(connection, entry.id, kind)),
            needed_h=policy.enough // HOUR,
            period=Period(start=period.start, end=period.end) if period and period.seconds > 0 else None,
            methods=list(policy.methods),
            health=health(connection, entry, model, end) if model and end else None,
        )

    return answers.Models(
        trainer_running=heartbeats.is_running(connection, jobs.TRAINER, now),
        automatic=is_automatic(entry),
        stored_h=stock.hours(),
        loading=stock.is_loading(now),
        tags=stock.tags,
        monitor=service("monitor", last.verdict.model_id if last.verdict else None),
        status=service("status", last.hour.model_id if last.hour else None),
    )


def takeovers_in(connection: Connection, furnace: str, span: Span) -> list[answers.Takeover]:
    """The latest, if there are too many."""
    own = (tables.versions.c.furnace == takeovers.c.furnace) & (tables.versions.c.model_id == takeovers.c.model_id)
    query = select(takeovers, tables.versions.c.number).join(tables.versions, own)
    query = query.where(within(takeovers, furnace, span)).order_by(takeovers.c.time.desc(), takeovers.c.kind)
    return list(map(answers.Takeover.model_validate, reversed(connection.execute(query.limit(MAX_TAKEOVERS)).all())))
