"""The routes to a furnace's history. Their docstrings are the OpenAPI descriptions."""

from typing import Annotated

from fastapi import APIRouter, Query

from tuyere.api.cautions import CautionResponse
from tuyere.api.history import history, report, schemas, tags
from tuyere.api.hourly import Target
from tuyere.api.paging import Page, PagingQuery
from tuyere.api.parameters import Context, MaxPoints, PathFurnace, SpanOrAllTime, SpanOrLastDay
from tuyere.api.problems import Problem
from tuyere.plant.ids import MAX_TAG_LENGTH
from tuyere.storage import cautions

router = APIRouter(
    prefix="/furnaces",
    tags=["furnaces"],
    responses={
        404: {"model": Problem, "description": "No such furnace or tag"},
        422: {"model": Problem, "description": "A bad parameter, or a span that holds too much"},
    },
)


@router.get("/{furnace}/verdicts")
def get_verdicts(
    context: Context, entry: PathFurnace, span: SpanOrLastDay, points: MaxPoints = 1000
) -> schemas.VerdictSeries:
    """D², its limit and the caution level, merged into steps so that peaks, alarms, cautions and gaps survive."""
    with context.database.connect() as connection:
        return history.verdicts(connection, entry.id, span, points)


@router.get("/{furnace}/cautions")
def get_cautions(
    context: Context, entry: PathFurnace, span: SpanOrAllTime, paging: PagingQuery
) -> Page[CautionResponse]:
    """The cautions that stood at any time in the span, which by default is all time."""
    with context.database.connect() as connection:
        found, following = cautions.list_cautions(connection, entry.id, span, paging)
    return Page(items=list(map(CautionResponse.model_validate, found)), next=following)


@router.get("/{furnace}/contributions")
def get_contributions(
    context: Context, entry: PathFurnace, span: SpanOrLastDay, points: MaxPoints = 400
) -> schemas.ContributionSeries:
    """Each signal's contribution, and its actual and expected value, sample by sample."""
    with context.database.connect() as connection:
        return history.contributions(connection, entry.id, span, points)


@router.get("/{furnace}/contributions/accumulated")
def get_accumulated_contributions(
    context: Context, entry: PathFurnace, span: SpanOrLastDay
) -> schemas.AccumulatedContributions:
    """Each signal's contributions summed over every step of the span."""
    with context.database.connect() as connection:
        return history.accumulated(connection, entry.id, span)


@router.get("/{furnace}/index")
def get_index(
    context: Context, entry: PathFurnace, span: SpanOrLastDay, target: Target = "index", points: MaxPoints = 1000
) -> schemas.IndexSeries:
    """What a target did, beside the forecasts that were due then, as issued. The span may reach into the future."""
    with context.database.connect() as connection:
        return history.index(connection, entry.id, target, span, points, context.now())


@router.get("/{furnace}/hours")
def get_hours(context: Context, entry: PathFurnace, span: SpanOrLastDay) -> schemas.HoursResponse:
    """Each hour as it now stands, oldest first: its index and grade, what made them, and what changed."""
    with context.database.connect() as connection:
        return history.hours(connection, entry.id, span)


@router.get("/{furnace}/forecasts")
def get_forecasts(
    context: Context, entry: PathFurnace, span: SpanOrLastDay, target: Target = "index"
) -> schemas.ForecastsResponse:
    """The forecasts of one target that were issued in the span, and how they have done."""
    with context.database.connect() as connection:
        return history.forecasts(connection, entry.id, target, span)


@router.get("/{furnace}/tags")
def list_tags(context: Context, entry: PathFurnace) -> list[schemas.TagResponse]:
    """The tags that have been sent, those derived from them, then the active models' other tags and signals."""
    with context.database.connect() as connection:
        return list(tags.TagCatalogue(connection, entry).tags.values())


@router.get("/{furnace}/trend")
def get_trend(
    context: Context,
    entry: PathFurnace,
    tag: Annotated[str, Query(min_length=1, max_length=MAX_TAG_LENGTH, description="Its exact name")],
    span: SpanOrLastDay,
    points: MaxPoints = 1000,
) -> schemas.TrendResponse:
    """A tag's mean, lowest and highest valid value in each step, and the values that were left out as impossible."""
    with context.database.connect() as connection:
        return tags.trend(connection, context.series, entry, tag, span, points, context.now())


@router.get("/{furnace}/report")
def get_report(context: Context, entry: PathFurnace, span: SpanOrLastDay) -> schemas.PeriodReport:
    """A shift or any other period: its time in each state, every tag's figures, its casts and its log."""
    with context.database.connect() as connection:
        return report.report(connection, context.series, entry, span, context.now())
