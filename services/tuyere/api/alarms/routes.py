"""The routes to alarms and their handling. Their docstrings are the OpenAPI descriptions."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Self

from fastapi import APIRouter, Depends, Path, Query
from pydantic import Field, StringConstraints, model_validator
from sqlalchemy import Connection

from tuyere.alarms.lifecycle import LONGEST_SHELF
from tuyere.api.alarms.alarm_load import AlarmLoad
from tuyere.api.alarms.schemas import (
    MOST_COMMENTS,
    AlarmDetails,
    AlarmResponse,
    JournalEntryResponse,
    SensorNoticeResponse,
    ShelfResponse,
    SimilarAlarmResponse,
)
from tuyere.api.paging import Page, PagingQuery
from tuyere.api.parameters import AppContext, Context, PathFurnace, SpanOrAllTime, find_furnace
from tuyere.api.problems import Problem, RefusedError
from tuyere.api.schemas import RequestModel
from tuyere.api.security.access import Caller, Operator
from tuyere.errors import NotFoundError
from tuyere.messages.schemas import EARLIEST, LATEST
from tuyere.plant.alarm_terms import AlarmEvent
from tuyere.plant.conditions import ConditionName
from tuyere.storage.access import audit
from tuyere.storage.alarms import alarm_journal, alarms, shelving, similar
from tuyere.storage.spans import Span

MAX_TEXT, MAX_JOURNAL, MAX_COUNTED = 2000, 1000, 100_000
DEFAULT_LOAD_SPAN = timedelta(days=7)

router = APIRouter(tags=["alarms"], responses={status: {"model": Problem} for status in (404, 409, 422)})

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT)]


class AcknowledgeRequest(RequestModel):
    condition: ConditionName | None = Field(
        None, description="The one on the screen. If it has changed since, the answer is 409"
    )


class CommentRequest(RequestModel):
    text: Text


class VerdictRequest(RequestModel):
    real: bool
    condition: ConditionName | None = Field(None, description="What it really was. By default, what it was called")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.condition and not self.real:
            raise ValueError("a false alarm has no condition; leave it out")
        return self


class ShelveRequest(RequestModel):
    reason: Text
    minutes: int = Field(ge=1, le=LONGEST_SHELF // timedelta(minutes=1))


def _alarm(
    context: Context,
    entry: PathFurnace,
    alarm: Annotated[int, Path(ge=0, lt=int(LATEST.timestamp()), description="Its id")],
) -> alarms.AlarmRow:
    with context.database.connect() as connection:
        if found := alarms.find(connection, entry.id, datetime.fromtimestamp(alarm, UTC)):
            return found
    raise NotFoundError(f"{entry.id} has no alarm {alarm}; take its id from the list of alarms")


def _chosen(
    context: Context, furnace: Annotated[str | None, Query(description="By default, all")] = None
) -> str | None:
    return furnace and find_furnace(context, furnace).id


Found = Annotated[alarms.AlarmRow, Depends(_alarm)]
Chosen = Annotated[str | None, Depends(_chosen)]
_ALARM = "/furnaces/{furnace}/alarms/{alarm}"
_SHELF = "/furnaces/{furnace}/shelves/{condition}"


@router.get("/alarms")
def list_alarms(context: Context, furnace: Chosen, span: SpanOrAllTime, paging: PagingQuery) -> Page[AlarmResponse]:
    """The alarms that stood at any time in the span, which by default is all time."""
    with context.database.connect() as connection:
        rows, following = alarms.list_alarms(connection, furnace, span, paging)
        shelves = shelving.in_force(connection, context.now())
    return Page(items=[AlarmResponse.of(row, shelves) for row in rows], next=following)


@router.get("/furnaces/{furnace}/alarms")
def get_alarms(context: Context, entry: PathFurnace, span: SpanOrAllTime, paging: PagingQuery) -> Page[AlarmResponse]:
    """Those of one furnace."""
    return list_alarms(context, entry.id, span, paging)


@router.get("/alarm-load")
def get_alarm_load(context: Context, furnace: Chosen, span: SpanOrAllTime) -> AlarmLoad:
    """How many alarms there were, and how they were met. The span is by default the week up to its end or now."""
    end = context.now() if span.end == LATEST else span.end
    span = Span(max(EARLIEST, end - DEFAULT_LOAD_SPAN) if span.start == EARLIEST else span.start, end)
    if span.start >= span.end:
        raise RefusedError("start is not before now; give an earlier one, or an end")
    with context.database.connect() as connection:
        found = alarms.occurrences(connection, furnace, span, MAX_COUNTED + 1)
    if len(found) > MAX_COUNTED:
        raise RefusedError(f"this span holds over {MAX_COUNTED:,} alarms; choose a shorter one")
    return AlarmLoad.of(found, span, context.now())


@router.get(_ALARM)
def get_alarm(context: Context, found: Found) -> AlarmDetails:
    """One alarm, with all that has happened to it."""
    with context.database.connect() as connection:
        current = alarms.find(connection, found.furnace, found.raised_at) or found
        alarm = AlarmResponse.of(current, shelving.in_force(connection, context.now()))
        journal = alarm_journal.list_entries(connection, found.furnace, found.raised_at)
    return AlarmDetails(**dict(alarm), journal=list(map(JournalEntryResponse.model_validate, journal)))


@router.get(f"{_ALARM}/similar")
def get_similar_alarms(
    context: Context, found: Found, limit: Annotated[int, Query(ge=1, le=20)] = 5
) -> list[SimilarAlarmResponse]:
    """Earlier alarms like this one, of any of the plant's furnaces, the most similar first. There may be none."""
    with context.database.connect() as connection:
        shelves = shelving.in_force(connection, context.now())
        return [
            SimilarAlarmResponse(
                alarm=AlarmResponse.of(row, shelves),
                similarity=similarity,
                shared=shared,
                comments=alarm_journal.last_comments(connection, row.furnace, row.raised_at, MOST_COMMENTS),
            )
            for row, similarity, shared in similar.most_similar(connection, found, limit)
        ]


@router.post(f"{_ALARM}/acknowledge")
def acknowledge(
    context: Context, caller: Operator, found: Found, seen: AcknowledgeRequest | None = None
) -> AlarmDetails:
    """Say that it has been seen. For one that does not await that, nothing changes."""
    condition = (seen and seen.condition) or found.condition
    with context.begin_change() as connection:
        if alarms.acknowledge(connection, found.furnace, found.raised_at, condition, caller.name, context.now()):
            _audit(connection, context, caller, "alarm_acknowledged", found)
    if (alarm := get_alarm(context, found)).condition != condition:
        raise RefusedError(f"it has since become {alarm.condition}; look again, and acknowledge that", 409)
    return alarm


@router.post(f"{_ALARM}/comments", status_code=201)
def add_comment(context: Context, caller: Operator, found: Found, comment: CommentRequest) -> AlarmDetails:
    """Add to its journal. A comment cannot be changed or removed."""
    _require_room(context, found)
    said = AlarmEvent.COMMENTED, found.condition, caller.name, comment.text
    with context.begin_change() as connection:
        entry = alarm_journal.Entry(found.furnace, found.raised_at, context.now(), *said)
        alarm_journal.note(connection, entry, quietly=found.suppressed)
        _audit(connection, context, caller, "alarm_commented", found, comment.text)
    return get_alarm(context, found)


@router.put(f"{_ALARM}/verdict")
def give_verdict(context: Context, caller: Operator, found: Found, verdict: VerdictRequest) -> AlarmDetails:
    """Say whether it was real, and what it was. A later verdict replaces an earlier one."""
    _require_room(context, found)
    was = (verdict.condition or found.condition) if verdict.real else None
    with context.begin_change() as connection:
        alarms.judge(connection, found, was, caller.name, context.now())
        _audit(connection, context, caller, "alarm_judged", found, was or "false")
    return get_alarm(context, found)


@router.put(_SHELF)
def shelve(
    context: Context, caller: Operator, entry: PathFurnace, condition: ConditionName, asked: ShelveRequest
) -> ShelfResponse:
    """Put a furnace's alarms of one condition aside, both the one that stands and any that come before it ends."""
    now = context.now()
    until = now + timedelta(minutes=asked.minutes)
    with context.begin_change() as connection:
        shelf = shelving.shelve(connection, entry.id, condition, caller.name, asked.reason, now, until)
        detail = f"{asked.minutes} min: {asked.reason}"
        audit.record(connection, now, caller.name, "alarms_shelved", f"{entry.id} {condition}", detail)
    return ShelfResponse.model_validate(shelf)


@router.delete(_SHELF, status_code=204)
def unshelve(context: Context, caller: Operator, entry: PathFurnace, condition: ConditionName) -> None:
    """End a shelf now, if there is one."""
    with context.database.connect() as connection:
        shelf = shelving.in_force(connection, context.now()).get((entry.id, condition))
    if shelf:
        with context.begin_change() as connection:
            shelving.lift(connection, shelf, context.now(), caller.name)
            audit.record(connection, context.now(), caller.name, "alarms_unshelved", f"{entry.id} {condition}")


@router.get("/furnaces/{furnace}/sensor-notices")
def get_sensor_notices(
    context: Context, entry: PathFurnace, span: SpanOrAllTime, paging: PagingQuery
) -> Page[SensorNoticeResponse]:
    """The sensor notices that stood at any time in the span, which by default is all time."""
    with context.database.connect() as connection:
        notices, following = alarms.list_notices(connection, entry.id, span, paging)
    return Page(items=list(map(SensorNoticeResponse.model_validate, notices)), next=following)


def _require_room(context: AppContext, alarm: alarms.AlarmRow) -> None:
    with context.database.connect() as connection:
        if alarm_journal.length(connection, alarm.furnace, alarm.raised_at) >= MAX_JOURNAL:
            raise RefusedError(f"its journal is full, with {MAX_JOURNAL:,} entries; use the shift's own log", 409)


def _audit(
    connection: Connection, context: AppContext, caller: Caller, action: str, alarm: alarms.AlarmRow, detail: str = ""
) -> None:
    subject = f"{alarm.furnace} {int(alarm.raised_at.timestamp())}"
    audit.record(connection, context.now(), caller.name, action, subject, detail)
