"""The routes that speak of the present. Their docstrings are the OpenAPI descriptions."""

import gzip
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from fastapi import APIRouter, Request, Response
from pydantic import Field
from sqlalchemy import Connection

from tuyere.api.alarms.schemas import AlarmResponse, ShelfResponse
from tuyere.api.live import schemas
from tuyere.api.live.snapshot import PlantSnapshot
from tuyere.api.live.source_health import SourceHealth
from tuyere.api.parameters import Context, PathFurnace
from tuyere.api.problems import Problem
from tuyere.api.schemas import ResponseModel
from tuyere.storage import sources
from tuyere.storage.alarms import alarms
from tuyere.storage.furnaces import DataOrigin, registered
from tuyere.storage.heartbeats import Heartbeat, is_alive

MAX_ALARMS = 200

router = APIRouter(tags=["now"])


class ServiceHealth(ResponseModel):
    """`reception` and `archiver` are parts of `ingest`."""

    name: str
    running: bool = Field(description="For every live furnace")
    heard_at: datetime = Field(description="The oldest of its last signs of life")
    lag: int = Field(description="Messages it had yet to read")


class Overview(ResponseModel):
    now: datetime = Field(description="The API's clock, by which all this was judged; up to 2 s ago")
    furnaces: list[schemas.FurnaceResponse]
    alarms: list[AlarmResponse] = Field(
        description=f"Up to {MAX_ALARMS} that stand or await acknowledgement, the standing first"
    )
    shelves: list[ShelfResponse]
    services: list[ServiceHealth]
    sources: list[SourceHealth]


@router.get("/overview", response_model=Overview)
def get_overview(context: Context, request: Request) -> Response:
    """All that a screen shows of the present, in one answer that is cheap to ask for often."""

    def make() -> bytes:
        with context.database.connect() as connection:
            return gzip.compress(_overview(connection, context.now()).model_dump_json().encode(), 1)

    # It is 7 kB a furnace, and every screen asks again and again, so it is packed once for all of them.
    packed = context.glance.get(context.now, make)
    if "gzip" in request.headers.get("Accept-Encoding", "").replace(" ", "").split(","):
        return Response(packed, headers={"Content-Encoding": "gzip"}, media_type="application/json")
    return Response(gzip.decompress(packed), media_type="application/json")


@router.get("/furnaces")
def list_furnaces(context: Context) -> list[schemas.FurnaceResponse]:
    """Every furnace as it stands now."""
    with context.database.connect() as connection:
        return list(map(PlantSnapshot(connection, context.now()).furnace, registered(connection).values()))


@router.get("/furnaces/{furnace}", responses={404: {"model": Problem}, 422: {"model": Problem}})
def get_furnace(context: Context, entry: PathFurnace) -> schemas.FurnaceResponse:
    """One furnace as it stands now."""
    with context.database.connect() as connection:
        return PlantSnapshot(connection, context.now(), entry.id).furnace(entry)


def _overview(connection: Connection, now: datetime) -> Overview:
    survey, entries = PlantSnapshot(connection, now), registered(connection)
    live = {entry.id for entry in entries.values() if entry.source is not DataOrigin.REPLAY}
    return Overview(
        now=now,
        furnaces=list(map(survey.furnace, entries.values())),
        alarms=[AlarmResponse.of(row, survey.shelves) for row in alarms.needing_attention(connection, MAX_ALARMS)],
        shelves=list(map(ShelfResponse.model_validate, survey.shelves.values())),
        services=list(_services([beat for (_, furnace), beat in survey.beats.items() if furnace in live], now)),
        sources=[SourceHealth.of(entry, now) for entry in sources.registered(connection)],
    )


def _services(beats: list[Heartbeat], now: datetime) -> Iterator[ServiceHealth]:
    by_consumer: dict[str, dict[int, Heartbeat]] = defaultdict(dict)
    for beat in beats:
        by_consumer[beat.consumer][beat.partition] = beat
    for name, own in sorted(by_consumer.items()):
        oldest = min(beat.at for beat in own.values())
        yield ServiceHealth(
            name=name, running=is_alive(oldest, now), heard_at=oldest, lag=sum(b.lag for b in own.values())
        )
