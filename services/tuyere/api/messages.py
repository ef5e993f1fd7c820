"""The route that takes the same messages as Kafka. Its docstring is the OpenAPI description."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from datetime import datetime
from typing import get_args

from fastapi import APIRouter, Depends, Request, Response
from pydantic import Field
from pydantic_core import from_json, to_json
from sqlalchemy import Engine

from tuyere.api import bodies
from tuyere.api.executor import BoundedExecutor
from tuyere.api.parameters import AppContext, Context
from tuyere.api.problems import Problem, RefusedError
from tuyere.api.schemas import ResponseModel
from tuyere.api.security import access
from tuyere.errors import InputError
from tuyere.messages.codec import MAX_MESSAGE_BYTES, decode
from tuyere.messages.results import Reject
from tuyere.messages.schemas import HISTORY_AGE, Observation, Readings, Record, Tick, Topic
from tuyere.plant.tag_limit import too_many_tags_message
from tuyere.storage import furnaces, wanted_tags
from tuyere.storage.furnaces import DataOrigin, FurnaceEntry
from tuyere.storage.results import store
from tuyere.streams.log import Appender, LogEntry
from tuyere.streams.validator import require_usable

MAX_BODY_BYTES, MAX_MESSAGES = 8_000_000, 10_000
AT_WORK, MAX_WAITING = 2, 30
_LINES, _LISTED = ("application/x-ndjson", "application/jsonl"), 100
_RECORD_TYPES = get_args(Record.model_fields["type"].annotation)

router = APIRouter(tags=["intake"])


class MessageReceiver:
    def __init__(self, log: Appender) -> None:
        self.log, self.lane = (
            log,
            BoundedExecutor(AT_WORK, MAX_WAITING, "try again shortly, with more messages in each"),
        )
        # By furnace and topic. A tag that is stored stays so, which saves asking the database about the usual ones.
        self._stored_tags: dict[tuple[str, Topic], Set[str]] = {}

    def tags_without_room(self, database: Engine, observed: Sequence[Observation]) -> dict[tuple[str, Topic], set[str]]:
        """By furnace and topic, the tags that will not be stored. All the others are sure to be."""
        unknown: dict[tuple[str, Topic], dict[str, None]] = defaultdict(dict)
        for seen in observed:
            if new := seen.values.keys() - self._stored_tags.get((seen.furnace, seen.topic), set()):
                unknown[seen.furnace, seen.topic] |= dict.fromkeys(sorted(new))
        for (furnace, topic), tags in unknown.items():
            with database.begin() as connection:
                furnaces.lock(connection, furnace)
                stored = wanted_tags.reserve(connection, furnace, topic, list(tags))
            self._stored_tags[furnace, topic] = stored
        return {key: tags.keys() - self._stored_tags[key] for key, tags in unknown.items()}


class Refusal(ResponseModel):
    index: int = Field(description="Its place in the request, from 0")
    reason: str


class Receipt(ResponseModel):
    detail: str
    accepted: int = Field(description="How many messages the log now has")
    refused: list[Refusal] = Field(description=f"The first {_LISTED} that could not be used, in whole or in part")


@router.post(
    "/messages",
    status_code=202,
    dependencies=[Depends(access.require_producer)],
    responses={
        **{status: {"model": Problem} for status in (400, 409, 413, 429)},
        422: {"model": Receipt, "description": "Some could not be used; the others were taken"},
    },
    openapi_extra={"requestBody": {"required": True, "content": {"application/json": {}, _LINES[0]: {}}}},
)
async def post_messages(context: Context, request: Request, response: Response) -> Receipt:
    """Publish a message, a JSON array of them, or one a line. It answers once they are durable. Retrying is safe."""
    inbox: MessageReceiver | None = request.app.state.inbox
    if inbox is None:
        raise RefusedError("this server takes no messages; send them to `tuyere run` or `tuyere api`", 409)
    with inbox.lane.place():
        body = await bodies.read(request, MAX_BODY_BYTES, "send fewer messages in each")
        is_lines = request.headers.get("content-type", "").lower().startswith(_LINES)
        receipt = await inbox.lane.run(lambda: _take(context, inbox, body, is_lines))
    response.status_code = 422 if receipt.refused else 202
    return receipt


def _payloads(body: bytes, is_lines: bool) -> list[bytes]:
    try:
        found = [line for line in body.splitlines() if line.strip()] if is_lines else from_json(body)
    except ValueError as error:
        raise RefusedError(
            f"the body is not JSON ({error}); for a message a line, send it as {_LINES[0]}", 400
        ) from None
    if not isinstance(found, list):
        return [body]
    if len(found) > MAX_MESSAGES:
        raise RefusedError(f"the request has over {MAX_MESSAGES:,} messages; send fewer in each", 413)
    return found if is_lines else list(map(to_json, found))


def _take(context: AppContext, inbox: MessageReceiver, body: bytes, is_lines: bool) -> Receipt:
    payloads = _payloads(body, is_lines)
    now = context.now()
    with context.database.connect() as connection:
        known = furnaces.registered(connection)
    entries: dict[type, list[LogEntry]] = {
        Record: [],
        Readings: [],
        Tick: [],
    }  # the order that keeps all of them on time
    observed: dict[int, Observation] = {}
    flaws: dict[int, str] = {}
    rejects = []
    for index, payload in enumerate(payloads):
        try:
            message, flaw = decode(payload)
            require_usable(message, known, now)
            if not isinstance(message, Tick):
                observed[index] = message
            elif message.live:
                raise InputError("only Tuyere's own ticks are live")
            entries[type(message)].append(LogEntry(message.topic, message.furnace, payload))
        except InputError as error:
            flaw = str(error)
            rejects.append(Reject(_topic_of(payload), flaw, payload[: MAX_MESSAGE_BYTES + 1], "REST", now))
        if flaw:
            flaws[index] = flaw

    without_room = inbox.tags_without_room(context.database, list(observed.values()))
    for index, seen in observed.items() if without_room else ():
        if excess := seen.values.keys() & without_room.get((seen.furnace, seen.topic), ()):
            flaws.setdefault(index, too_many_tags_message(seen.furnace, excess))
    _end_replays(context, known, observed.values(), now)
    for run in filter(None, entries.values()):
        inbox.log.append(run)
    if rejects:
        with context.database.begin() as connection:
            store(connection, rejects)

    refused = [Refusal(index=index, reason=flaws[index]) for index in sorted(flaws)[:_LISTED]]
    accepted = len(payloads) - len(rejects)
    detail = f"took {accepted:,} of {len(payloads):,}"
    if refused:
        detail += f"; message {refused[0].index}: {refused[0].reason}"
    return Receipt(detail=detail, accepted=accepted, refused=refused)


def _end_replays(
    context: AppContext, known: Mapping[str, FurnaceEntry], observed: Iterable[Observation], now: datetime
) -> None:
    """A replayed furnace that gets present readings is a live one, whose alarms must call the operators."""
    replayed = {furnace for furnace, entry in known.items() if entry.source is DataOrigin.REPLAY}
    readings = (seen for seen in observed if seen.furnace in replayed and isinstance(seen, Readings))
    for furnace in {seen.furnace for seen in readings if not seen.backfill and now - seen.time < HISTORY_AGE}:
        with context.begin_change() as connection:
            furnaces.lock(connection, furnace)
            furnaces.register(connection, replace(furnaces.registered(connection)[furnace], source=DataOrigin.PLANT))


def _topic_of(payload: bytes) -> Topic:
    """The topic that an unusable message was meant for, as far as it says."""
    try:
        document = from_json(payload[:MAX_MESSAGE_BYTES], allow_partial=True)
    except ValueError:
        return Topic.READINGS
    if not isinstance(document, dict):
        return Topic.READINGS
    is_record = document.get("type") in _RECORD_TYPES or document.get("topic") == Topic.RECORDS
    return Topic.RECORDS if is_record else Topic.READINGS
