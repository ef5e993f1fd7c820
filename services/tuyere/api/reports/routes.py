"""The routes for reports, rankings and comparisons. Their docstrings are the OpenAPI descriptions."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Query

from tuyere.api.parameters import Context, PathFurnace, SpanOrAllTime, SpanOrLastDay, data_end, make_span
from tuyere.api.problems import Problem, RefusedError
from tuyere.api.reports import schemas
from tuyere.api.reports.ranking import rank_periods
from tuyere.api.reports.report import build_report
from tuyere.durations import DAY
from tuyere.errors import listing
from tuyere.messages.schemas import EARLIEST, LATEST, Time
from tuyere.periods.differences import DifferenceReader
from tuyere.periods.figures import BETTER, FigureName
from tuyere.periods.index_cost import IndexCost, index_cost
from tuyere.plant.calendar import Period
from tuyere.runtime.turns import take_turn
from tuyere.storage import furnaces
from tuyere.storage.furnaces import DataOrigin
from tuyere.storage.history.catalogue import TagCatalogue

MAX_YEARS = 10
_YEAR = 365.25 * DAY

router = APIRouter(
    prefix="/furnaces/{furnace}",
    tags=["reports"],
    responses={
        404: {"model": Problem, "description": "No such furnace"},
        422: {"model": Problem, "description": "A bad parameter, or a span that holds too much"},
    },
)


@router.get("/reports/{period}")
def get_period_report(
    context: Context,
    entry: PathFurnace,
    period: Period,
    at: Annotated[Time | None, Query(description="Any time in it. By default now, or the end of a replay")] = None,
) -> schemas.ReportResponse:
    """Get the figures of a shift, day, week or month against their targets, and its set-point changes."""
    now = context.now()
    if at is None:
        at = data_end(context, entry.id) - timedelta.resolution if entry.source is DataOrigin.REPLAY else now
    with take_turn(), context.database.connect() as connection:
        return build_report(connection, context.series, entry, period, at, now)


@router.get("/rankings/{period}")
def get_ranking(
    context: Context, entry: PathFurnace, period: Period, span: SpanOrAllTime, by: FigureName = FigureName.INDEX
) -> schemas.RankingResponse:
    """List the best and worst periods that overlap a span. By default that is the last year of the data."""
    if by not in BETTER:
        raise RefusedError(f"by: {by} grows with a period's length; choose from {listing(BETTER, len(BETTER))}")
    end = data_end(context, entry.id) if span.end == LATEST else span.end
    with take_turn(), context.database.connect() as connection:
        start = span.start
        if start == EARLIEST:
            feed = furnaces.feed(connection, entry.id)
            first = feed.first_reading_at if feed and feed.first_reading_at else EARLIEST
            start = max(end - _YEAR, min(first, end - DAY))
        span = make_span(start, end)
        if end - start > MAX_YEARS * _YEAR:
            raise RefusedError(f"this span is over {MAX_YEARS} years long; choose a shorter one")
        return rank_periods(connection, context.series, entry, span, context.now(), period=period, by=by)


@router.get("/comparison")
def get_comparison(
    context: Context, entry: PathFurnace, span: SpanOrLastDay, compared_start: Time, compared_end: Time
) -> schemas.ComparisonResponse:
    """Rank what differed between a span and another, and say what each parameter cost the status index."""
    compared = make_span(compared_start, compared_end)
    with take_turn(), context.database.connect() as connection:
        reader = DifferenceReader(connection, TagCatalogue(connection, entry), context.series, entry, context.now())
        cost = index_cost(connection, entry.id, span, compared)
        return schemas.ComparisonResponse(
            shown=span,
            compared=compared,
            differences=reader.rank(span, compared),
            index=cost if isinstance(cost, IndexCost) else None,
            no_index_because=None if isinstance(cost, IndexCost) else cost,
        )
