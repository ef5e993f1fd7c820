"""The routes for exports. Their docstrings are the OpenAPI descriptions."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from pydantic import Field

from tuyere.api.export.response import MEDIA_TYPES, ExportResponse
from tuyere.api.parameters import Context, PathFurnace, SpanOrLastDay
from tuyere.api.problems import Problem
from tuyere.api.schemas import MAX_TEXT_LENGTH, ResponseModel
from tuyere.exports.export import Export
from tuyere.exports.formats import Format
from tuyere.plant.ids import MAX_TAGS, TagName
from tuyere.plant.steps import DEFAULT_STEP, parse_step
from tuyere.storage.history.wide import WideTable

router = APIRouter(
    prefix="/furnaces/{furnace}/export",
    tags=["furnaces"],
    responses={
        404: {"model": Problem, "description": "No such furnace or tag"},
        422: {"model": Problem, "description": "A bad parameter, or an export that is too large"},
        429: {"model": Problem, "description": "Too many exports at once"},
    },
)

_TAG = "Give it once for each tag, or for `index` or `grade`. By default all of them"
_STEP = "From 1s to 23h, such as 10s, 5min or 1h; or the plant's shift, day, week or month"
_LABEL = "Give it once for each tag, in place of its own label. A CSV file then has a row of labels above its headings"
_Label = Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]


class ExportSize(ResponseModel):
    file_name: str
    rows: int
    columns: int = Field(description="Without those for the time")


def _plan_export(
    context: Context,
    entry: PathFurnace,
    span: SpanOrLastDay,
    tag: Annotated[list[TagName] | None, Query(max_length=MAX_TAGS, description=_TAG)] = None,
    step: Annotated[str, Query(description=_STEP, examples=["1h"])] = DEFAULT_STEP,
    format: Format = Format.CSV,
    label: Annotated[list[_Label] | None, Query(max_length=MAX_TAGS, description=_LABEL)] = None,
) -> Export:
    return Export(WideTable(context.database, context.series, entry, tag, span, parse_step(step)), format, label)


_PlannedExport = Annotated[Export, Depends(_plan_export)]


@router.get(
    "",
    response_class=ExportResponse,
    status_code=200,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
async def export_tags(request: Request, export: _PlannedExport) -> ExportResponse:
    """Download a table with a row for each step and a column for each tag.

    A cell is the mean of the readings or analyses, or the sum of the charges, in the step that ends at its row's time.
    """
    return ExportResponse(export, request.app.state.exporting)


@router.get("/size")
async def get_export_size(request: Request, export: _PlannedExport) -> ExportSize:
    """Get the size of an export without making it, or else the reason why it would be refused now."""
    with request.app.state.exporting.reserve():
        return ExportSize(file_name=export.file_name, rows=len(export.table), columns=len(export.table.columns))
