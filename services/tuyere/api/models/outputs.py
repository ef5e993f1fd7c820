"""The routes to the installed model kinds and what they report. Their docstrings are the OpenAPI descriptions."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query
from pydantic import Field
from pydantic_core import from_json

from tuyere.api.parameters import Context, MaxPoints, PagingQuery, PathFurnace, SpanOrAllTime, SpanOrLastDay
from tuyere.api.problems import Problem
from tuyere.api.schemas import AfterwardsMark, FoundAfterwards, Page, ResponseModel
from tuyere.durations import SECOND
from tuyere.models.kind import Output, require_kind
from tuyere.storage import past_spans
from tuyere.storage.history.query_limits import choose_steps, require_at_most
from tuyere.storage.latest import latest_outputs
from tuyere.storage.models import details, outputs, registry
from tuyere.storage.models.outputs import LastOutputs, OutputStep
from tuyere.storage.schema.results import model_outputs

MAX_VALUES_READ = 4_000_000

router = APIRouter(tags=["models"])


class KindResponse(ResponseModel):
    name: str
    title: str
    description: str
    translations: dict[str, dict[str, str]] = Field(description="Its texts, by language and then by the English")
    methods: list[str] = Field(description="The default first")
    required_tags: list[str]
    one_of_tags: list[str] = Field(description="If there are any, a furnace needs at least one of them too")
    has_fixed_step: bool = Field(description="Otherwise a training request may give a step")
    outputs: list[Output] = Field(description="Empty for a kind that has routes and pages of its own")


class OutputHistory(ResponseModel):
    start: datetime
    end: datetime
    step_s: float
    last: LastOutputs | None = Field(description="The newest step that was scored live, in the span or not")
    series: dict[str, list[OutputStep]] = Field(description="By output, oldest first. Steps with no value are left out")
    found_afterwards: FoundAfterwards


class DetailResponse(ResponseModel):
    time: datetime
    model_id: str
    detail: Any
    afterwards: AfterwardsMark


@router.get("/kinds")
def list_kinds(context: Context) -> list[KindResponse]:
    """The kinds of model that are installed."""
    return [KindResponse.model_validate(kind) for kind in context.kinds.values()]


@router.get("/furnaces/{furnace}/outputs/{kind}", responses={status: {"model": Problem} for status in (404, 422)})
def get_outputs(
    context: Context, entry: PathFurnace, kind: Annotated[str, Path()], span: SpanOrLastDay, points: MaxPoints = 500
) -> OutputHistory:
    """What a furnace's models of one kind have reported, summed up in steps."""
    require_kind(context.kinds, kind)
    with context.database.connect() as connection:
        require_at_most(connection, model_outputs, entry.id, span, MAX_VALUES_READ, kind=kind)
        last = latest_outputs(connection, kind, entry.id).get(entry.id)
        model = (
            registry.manifest_of(connection, last.model_id) if last else registry.active(connection, entry.id).get(kind)
        )
        length, step = choose_steps(entry.calendar.zone, span, points, (model.step_s if model else 1) * SECOND)
        return OutputHistory(
            start=span.start,
            end=span.end,
            step_s=length.total_seconds(),
            last=last,
            series=outputs.read(connection, entry.id, kind, span, step),
            found_afterwards=past_spans.read(connection, entry.id, span, kind),
        )


@router.get(
    "/furnaces/{furnace}/outputs/{kind}/details", responses={status: {"model": Problem} for status in (404, 422)}
)
def list_output_details(
    context: Context,
    entry: PathFurnace,
    kind: Annotated[str, Path()],
    span: SpanOrAllTime,
    paging: PagingQuery,
    notable: Annotated[bool, Query(description="List only those that the kind marked as notable")] = False,
) -> Page[DetailResponse]:
    """What a furnace's models of one kind have reported besides numbers. By default the span is all time."""
    require_kind(context.kinds, kind)
    with context.database.connect() as connection:
        stored, cursor = details.list_details(connection, entry.id, kind, span, paging, only_notable=notable)
    items = [DetailResponse(**each._asdict(), detail=from_json(each.json)) for each in stored]
    return Page(items=items, next=cursor)
