"""The routes for the hearth's heat and advice. Their docstrings are the OpenAPI descriptions."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Path
from sqlalchemy import Connection

from tuyere.advice.hours import KIND, HearthState
from tuyere.advice.what_if import try_changes
from tuyere.api.hearth import schemas
from tuyere.api.hearth.issued import IssuedHour, find_hours, to_hour
from tuyere.api.hearth.movement import accepted_late_at, moved_levers
from tuyere.api.hearth.record import AdviceResponse, describe_advice
from tuyere.api.hearth.summary import HearthSummary
from tuyere.api.live.snapshot import PlantSnapshot
from tuyere.api.parameters import AppContext, Context, PagingQuery, PathFurnace, SpanOrAllTime, SpanOrLastDay
from tuyere.api.problems import Problem
from tuyere.api.schemas import Page
from tuyere.api.security.access import Operator, Viewer
from tuyere.errors import ConflictError, NotFoundError, OutageError
from tuyere.messages.schemas import LATEST
from tuyere.plant.levers import Lever
from tuyere.storage import decisions, furnaces, past_spans
from tuyere.storage.access import audit
from tuyere.storage.decisions import Decision
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history.catalogue import TagCatalogue
from tuyere.storage.history.query_limits import MAX_HEARTH_HOURS, require_at_most
from tuyere.storage.models import details, registry
from tuyere.storage.schema.results import output_details

router = APIRouter(
    prefix="/furnaces/{furnace}/hearth",
    tags=["hearth"],
    responses={status: {"model": Problem} for status in (404, 409, 422)},
)


def _find_advice(
    context: Context,
    entry: PathFurnace,
    advice: Annotated[int, Path(ge=0, lt=int(LATEST.timestamp()), description="Its id")],
) -> IssuedHour:
    time = datetime.fromtimestamp(advice, UTC)
    with context.database.connect() as connection:
        hour = find_hours(connection, entry.id, [time]).get(time)
    if not (hour and hour.advice_id):
        raise NotFoundError(f"{entry.id} has no advice {advice}; take its id from the list of advice")
    return hour


PathAdvice = Annotated[IssuedHour, Depends(_find_advice)]


@router.get("")
def get_hearth(context: Context, entry: PathFurnace) -> schemas.HearthResponse:
    """Get the hearth's present state and advice, or why the advice is withheld. No plant has tried the advice."""
    with context.database.connect() as connection:
        snapshot = PlantSnapshot(connection, context.kinds, context.now(), entry.id)
        furnace = snapshot.describe(entry)
        hour = snapshot.hearths.last_hour(entry.id)
        is_current = not furnace.hearth.stale_because
        return schemas.HearthResponse(
            **dict(furnace.hearth),
            last_hour=hour,
            advice_id=hour.advice_id if hour else None,
            decision=snapshot.hearths.decision(entry.id),
            moved=_moved(connection, context, entry, hour) if hour and is_current else {},
            accepted_late_at=accepted_late_at(connection, entry.id, hour) if hour else None,
            model=registry.active(connection, entry.id).get(KIND),
        )


@router.get("/hours")
def get_hearth_hours(context: Context, entry: PathFurnace, span: SpanOrLastDay) -> schemas.HearthHistory:
    """Get the hours of a span as they were issued. For a long span, use `/outputs/hearth`."""
    with context.database.connect() as connection:
        require_at_most(connection, output_details, entry.id, span, MAX_HEARTH_HOURS, kind=KIND)
        stored = details.read(connection, entry.id, KIND, span)
        past = past_spans.read(connection, entry.id, span, KIND)
    return schemas.HearthHistory(
        start=span.start, end=span.end, hours=list(map(to_hour, stored)), found_afterwards=past
    )


@router.post("/what-if")
def try_what_if(context: Context, _: Viewer, entry: PathFurnace, body: schemas.WhatIfRequest) -> schemas.WhatIfResponse:
    """Work out the course and the flame temperature after some changes. It stores and changes nothing."""
    with context.database.connect() as connection:
        time = body.time or _present_time(_summary(connection, context, entry))
        hour = find_hours(connection, entry.id, [time]).get(time)
    if not hour:
        raise NotFoundError(f"{entry.id} has no hearth hour that ends at {time.isoformat()}; give an hour's `time`")
    trial = try_changes(hour, body.changes)
    return schemas.WhatIfResponse(
        time=hour.time, course=trial.course, flame_temperature=trial.flame_temperature, limits=trial.limits
    )


@router.get("/advice")
def list_advice(context: Context, entry: PathFurnace, span: SpanOrAllTime, paging: PagingQuery) -> Page[AdviceResponse]:
    """List the hours that advised a change, with what was decided, done and seen. By default the span is all time."""
    with context.database.connect() as connection:
        stored, cursor = details.list_details(connection, entry.id, KIND, span, paging, only_notable=True)
        return Page(items=describe_advice(connection, entry.id, list(map(to_hour, stored))), next=cursor)


@router.put("/advice/{advice}/decision")
def decide_on_advice(
    context: Context, caller: Operator, entry: PathFurnace, hour: PathAdvice, body: schemas.DecisionRequest
) -> AdviceResponse:
    """Accept advice while it stands, or decline it at any time. The first decision is kept. This moves no lever."""
    decision = Decision(body.accepted, body.reason, caller.name, context.now())
    key = entry.id, hour.time
    with context.begin_change() as connection:
        furnaces.lock(connection, entry.id)
        if earlier := decisions.find_all(connection, [key]).get(key):
            _require_same(earlier, decision)
        else:
            if decision.accepted:
                _require_standing(_summary(connection, context, entry), hour)
            decisions.add(connection, *key, decision)
            action = f"advice_{_verb(decision)}"
            audit.record(connection, decision.at, caller.name, action, f"{entry.id} {hour.advice_id}", body.reason)
        return describe_advice(connection, entry.id, [hour])[0]


def _summary(connection: Connection, context: AppContext, entry: FurnaceEntry) -> HearthSummary:
    return PlantSnapshot(connection, context.kinds, context.now(), entry.id, brief=True).describe(entry).hearth


def _moved(
    connection: Connection, context: AppContext, entry: FurnaceEntry, hour: IssuedHour
) -> dict[Lever, float] | None:
    """The advice does not need the series store, so it is still shown while that is down."""
    try:
        return moved_levers(TagCatalogue(connection, entry), context.series, hour, context.now())
    except OutageError:
        return None


def _present_time(summary: HearthSummary) -> datetime:
    if summary.time is None or summary.stale_because or summary.state == HearthState.OFF_BLAST:
        raise ConflictError(f"the hearth has no present course ({summary.state}); give an earlier hour's `time`")
    return summary.time


def _require_same(earlier: Decision, decision: Decision) -> None:
    if (earlier.accepted, earlier.reason) != (decision.accepted, decision.reason):
        raise ConflictError(f"{earlier.by} has already {_verb(earlier)} this advice; a decision cannot be changed")


def _require_standing(summary: HearthSummary, hour: IssuedHour) -> None:
    if summary.time != hour.time:
        raise ConflictError("a later hour has replaced this advice; look at the present advice")
    if summary.withheld_because:
        raise ConflictError(f"this advice is withheld ({summary.withheld_because}); wait for the next hour's")


def _verb(decision: Decision) -> str:
    return "accepted" if decision.accepted else "declined"
