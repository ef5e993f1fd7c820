"""The routes for the current state. Their docstrings are the OpenAPI descriptions."""

import gzip
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from tuyere.api.live.limits import LimitResponse
from tuyere.api.live.schemas import BRIEF, FurnaceResponse, Overview
from tuyere.api.live.snapshot import PlantSnapshot
from tuyere.api.parameters import Context, PathFurnace
from tuyere.api.problems import Problem

router = APIRouter(tags=["now"])


@router.get("/overview", response_model=Overview, responses={422: {"model": Problem}})
def get_overview(
    context: Context, request: Request, brief: Annotated[bool, Query(description=BRIEF)] = False
) -> Response:
    """Get all the current state that a screen shows, in one response that is cheap to poll."""

    def build() -> bytes:
        with context.database.connect() as connection:
            overview = PlantSnapshot(connection, context.kinds, context.now(), brief=brief).overview()
        return gzip.compress(overview.model_dump_json().encode(), 1)

    # It is several kB for each furnace, and every screen polls it, so it is compressed once for all of them.
    compressed = context.overview_caches[brief].get(context.now, build)
    if "gzip" in request.headers.get("Accept-Encoding", "").replace(" ", "").split(","):
        return Response(compressed, headers={"Content-Encoding": "gzip"}, media_type="application/json")
    return Response(gzip.decompress(compressed), media_type="application/json")


@router.get("/furnaces")
def list_furnaces(context: Context) -> list[FurnaceResponse]:
    """List the current state of every furnace."""
    with context.database.connect() as connection:
        return PlantSnapshot(connection, context.kinds, context.now()).describe_all()


@router.get("/furnaces/{furnace}", responses={404: {"model": Problem}, 422: {"model": Problem}})
def get_furnace(context: Context, entry: PathFurnace) -> FurnaceResponse:
    """Get the current state of one furnace."""
    with context.database.connect() as connection:
        return PlantSnapshot(connection, context.kinds, context.now(), entry.id).describe(entry)


@router.get("/furnaces/{furnace}/limits", responses={404: {"model": Problem}, 422: {"model": Problem}})
def get_limits(context: Context, entry: PathFurnace) -> list[LimitResponse]:
    """List a furnace's limits, each with its current state. They are set in `plant.toml`."""
    with context.database.connect() as connection:
        return PlantSnapshot(connection, context.kinds, context.now(), entry.id, brief=True).limits(entry)
