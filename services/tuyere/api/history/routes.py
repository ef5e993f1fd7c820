"""The routes for a furnace's history. Their docstrings are the OpenAPI descriptions."""

from typing import Annotated, get_args

from fastapi import APIRouter, Query
from pydantic import Field
from sqlalchemy import Connection

from tuyere.api.alarms.schemas import CautionResponse
from tuyere.api.history import schemas
from tuyere.api.history.latest import LatestReader
from tuyere.api.history.report import MAX_LINES, build_report
from tuyere.api.history.trends import read_trends
from tuyere.api.hourly import ForecastResponse, HourResponse, Target
from tuyere.api.parameters import Context, MaxPoints, PagingQuery, PathFurnace, SpanOrAllTime, SpanOrLastDay, data_end
from tuyere.api.problems import Problem, RefusedError
from tuyere.api.schemas import Page
from tuyere.durations import HOUR, SECOND, step_start
from tuyere.messages.result_steps import MONITOR, STATUS
from tuyere.messages.results import round_significant
from tuyere.messages.schemas import LATEST
from tuyere.messages.track_record import TrackRecord
from tuyere.plant.ids import MAX_TAG_LENGTH
from tuyere.plant.states import Afterwards
from tuyere.runtime.turns import take_turn
from tuyere.storage import cautions, past_spans
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history import index_history, query_limits, verdict_history
from tuyere.storage.history.catalogue import TagCatalogue, TagDescription
from tuyere.storage.models import registry
from tuyere.storage.schema import results as result_tables
from tuyere.storage.spans import ALL_TIME, Span

router = APIRouter(
    prefix="/furnaces/{furnace}",
    tags=["furnaces"],
    responses={
        404: {"model": Problem, "description": "No such furnace or tag"},
        422: {"model": Problem, "description": "A bad parameter, or a span that holds too much"},
    },
)

_TagName = Annotated[str, Field(min_length=1, max_length=MAX_TAG_LENGTH)]
_WithForecasts = Annotated[bool, Query(description="False leaves them out of the points, but keeps their track record")]


@router.get("/verdicts")
def get_verdicts(
    context: Context, entry: PathFurnace, span: SpanOrLastDay, points: MaxPoints = 1000
) -> schemas.VerdictSeries:
    """Get D², its limit and the caution level, merged into steps that keep peaks, alarms, cautions and gaps."""
    with context.database.connect() as connection:
        length, step = _verdict_steps(connection, entry, span, points)
        parts = query_limits.plan_verdicts(connection, entry.id, span, step, query_limits.MAX_VERDICTS)
        merged = verdict_history.read_points(connection, entry.id, parts, step)
        past = past_spans.read(connection, entry.id, span, MONITOR)
    return schemas.VerdictSeries(**span._asdict(), step_s=length.total_seconds(), points=merged, found_afterwards=past)


@router.get("/cautions")
def get_cautions(
    context: Context, entry: PathFurnace, span: SpanOrAllTime, paging: PagingQuery
) -> Page[CautionResponse]:
    """List the cautions that were active at any time in the span, which by default is all time."""
    with context.database.connect() as connection:
        return Page[CautionResponse].of(*cautions.list_cautions(connection, entry.id, span, paging))


@router.get("/contributions")
def get_contributions(
    context: Context, entry: PathFurnace, span: SpanOrLastDay, points: MaxPoints = 400
) -> schemas.ContributionSeries:
    """Get each signal's contribution, and its actual and expected value, step by step."""
    with context.database.connect() as connection:
        length, step = _verdict_steps(connection, entry, span, points)
        parts = query_limits.plan_verdicts(connection, entry.id, span, step, query_limits.MAX_VERDICTS)
        peaks = verdict_history.read_peaks(connection, entry.id, parts, step)
        past = past_spans.read(connection, entry.id, span, MONITOR)
    return schemas.ContributionSeries(
        **span._asdict(), step_s=length.total_seconds(), **peaks._asdict(), found_afterwards=past
    )


@router.get("/contributions/accumulated")
def get_accumulated_contributions(
    context: Context, entry: PathFurnace, span: SpanOrLastDay
) -> schemas.ContributionSums:
    """Get each signal's contributions, summed over every step of the span."""
    with context.database.connect() as connection:
        parts = query_limits.plan_verdicts(connection, entry.id, span, ALL_TIME, query_limits.MAX_SUMMED)
        total = verdict_history.sum_contributions(connection, entry.id, parts)
        past = past_spans.read(connection, entry.id, span, MONITOR)
    ranked = sorted(total.amounts.items(), key=lambda item: -item[1])
    sums = {signal: round_significant(value) for signal, value in ranked}
    return schemas.ContributionSums(**span._asdict(), steps=total.steps, contributions=sums, found_afterwards=past)


@router.get("/index")
def get_index(
    context: Context,
    entry: PathFurnace,
    span: SpanOrLastDay,
    target: Target = "index",
    points: MaxPoints = 1000,
    forecasts: _WithForecasts = True,
) -> schemas.IndexSeries:
    """Get a target's values, with the forecasts that were due then, as issued. The span may reach into the future."""
    return get_targets(context, entry, span, [target], points, forecasts)[0]


@router.get("/targets")
def get_targets(
    context: Context,
    entry: PathFurnace,
    span: SpanOrLastDay,
    target: Annotated[list[Target], Query(max_length=len(get_args(Target)), description="Give it once for each")],
    points: MaxPoints = 1000,
    forecasts: _WithForecasts = True,
) -> list[schemas.IndexSeries]:
    """Get what `/index` gives for each of several targets."""
    length, step = query_limits.choose_steps(entry.calendar.zone, span, points, HOUR)
    with context.database.connect() as connection:
        past = past_spans.read(connection, entry.id, span, STATUS)
        grades = index_history.count_grades(connection, entry.id, span)
        histories = [
            index_history.target_history(connection, entry.id, each, span, step, with_forecasts=forecasts)
            for each in target
        ]
    return [
        schemas.IndexSeries(
            **span._asdict(),
            step_s=length.total_seconds(),
            points=history.points,
            track_record=history.track_record,
            grades=grades,
            found_afterwards=past,
            mean=history.mean,
            coverage=schemas.coverage(history.valued * HOUR.total_seconds(), span, step_start(context.now(), HOUR)),
        )
        for history in histories
    ]


@router.get("/hours")
def get_hours(context: Context, entry: PathFurnace, span: SpanOrLastDay) -> schemas.HoursResponse:
    """List the hours as last revised, oldest first: the index and grade, their parts, and what changed."""
    with context.database.connect() as connection:
        query_limits.require_at_most(connection, result_tables.hours, entry.id, span, query_limits.MAX_HOURS)
        # The first hour's change needs the hour before the span.
        stored = index_history.hours_in(connection, entry.id, Span(span.start - HOUR, span.end))
        past = past_spans.read(connection, entry.id, span, STATUS)
    by_time = {hour.time: hour for hour in stored}
    hours = [
        HourResponse.of(hour, by_time.get(hour.time - HOUR), past_spans.mark_at(past, hour.time))
        for hour in stored
        if hour.time > span.start
    ]
    return schemas.HoursResponse(**span._asdict(), hours=hours)


@router.get("/forecasts")
def get_forecasts(
    context: Context, entry: PathFurnace, span: SpanOrLastDay, target: Target = "index"
) -> schemas.ForecastsResponse:
    """List the forecasts of one target that were issued in the span, with their track record."""
    with context.database.connect() as connection:
        issued = index_history.forecasts_in(connection, entry.id, target, span, query_limits.MAX_FORECASTS + 1)
        past = past_spans.read(connection, entry.id, Span(span.start, LATEST), STATUS)
    if len(issued) > query_limits.MAX_FORECASTS:
        raise RefusedError(f"this span holds over {query_limits.MAX_FORECASTS:,} forecasts; choose a shorter one")
    marked = [ForecastResponse.of(each, past_spans.mark_at(past, each.issued_at)) for each in issued]
    unseen = [each for each in issued if past_spans.mark_at(past, each.due_at) is not Afterwards.IN_TRAINING]
    return schemas.ForecastsResponse(**span._asdict(), forecasts=marked, track_record=TrackRecord.of(unseen))


@router.get("/tags")
def list_tags(context: Context, entry: PathFurnace) -> list[TagDescription]:
    """List the tags that were sent, those derived from them, and then the active models' other tags and signals."""
    with context.database.connect() as connection:
        catalogue = TagCatalogue(connection, entry)
        return [catalogue.describe(name) for name in catalogue.names()]


@router.get("/trend")
def get_trend(
    context: Context,
    entry: PathFurnace,
    tag: Annotated[_TagName, Query(description="Its exact name")],
    span: SpanOrLastDay,
    points: MaxPoints = 1000,
) -> schemas.TrendResponse:
    """Get a tag's mean, lowest and highest valid value in each step, and the values left out as impossible."""
    return get_trends(context, entry, [tag], span, points)[0]


@router.get("/trends")
def get_trends(
    context: Context,
    entry: PathFurnace,
    tag: Annotated[list[_TagName], Query(max_length=query_limits.MAX_TRENDS, description="Give it once for each tag")],
    span: SpanOrLastDay,
    points: MaxPoints = 1000,
) -> list[schemas.TrendResponse]:
    """Get what `/trend` gives for each of several tags. This is much quicker than a request for each."""
    with context.database.connect() as connection:
        return read_trends(connection, context, entry, tag, span, points)


@router.get("/latest")
def get_latest(context: Context, entry: PathFurnace) -> schemas.LatestResponse:
    """Get the latest reading of every tag that Tuyere knows by name, and the furnace's usual ranges."""
    end = data_end(context, entry.id)
    with context.database.connect() as connection:
        return LatestReader(connection, context, entry, end).read()


@router.get("/report")
def get_report(
    context: Context,
    entry: PathFurnace,
    span: SpanOrLastDay,
    lines: Annotated[int, Query(ge=0, le=MAX_LINES, description="The most casts, and lines of the log")] = MAX_LINES,
) -> schemas.PeriodReport:
    """Sum up a shift or any other period: the time in each state, every tag's figures, the casts and the log."""
    with take_turn(), context.database.connect() as connection:
        return build_report(connection, context.series, entry, span, context.now(), lines)


def _verdict_steps(connection: Connection, entry: FurnaceEntry, span: Span, points: int) -> query_limits.ChartSteps:
    monitor = registry.active(connection, entry.id).get("monitor")
    return query_limits.choose_steps(entry.calendar.zone, span, points, (monitor.step_s if monitor else 1) * SECOND)
