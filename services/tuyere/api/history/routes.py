"""The routes to a furnace's history. Their docstrings are the OpenAPI descriptions."""

from typing import Annotated

from fastapi import APIRouter, Query

from tuyere.api.cautions import Caution
from tuyere.api.history import answers, history, report, trending
from tuyere.api.hourly import Target
from tuyere.api.paging import Page, Paged
from tuyere.api.parameters import Asked, Entry, Ever, Given, Points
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
def get_verdicts(given: Given, entry: Entry, span: Asked, points: Points = 1000) -> answers.Verdicts:
    """D², its limit and the caution level, merged into steps so that peaks, alarms, cautions and gaps survive."""
    with given.database.connect() as connection:
        return history.verdicts(connection, entry.id, span, points)


@router.get("/{furnace}/cautions")
def get_cautions(given: Given, entry: Entry, span: Ever, paging: Paged) -> Page[Caution]:
    """The cautions that stood at any time in the span, which by default is all time."""
    with given.database.connect() as connection:
        found, following = cautions.list_cautions(connection, entry.id, span, paging)
    return Page(items=list(map(Caution.model_validate, found)), next=following)


@router.get("/{furnace}/contributions")
def get_contributions(given: Given, entry: Entry, span: Asked, points: Points = 400) -> answers.Contributions:
    """Each signal's contribution, and its actual and expected value, sample by sample."""
    with given.database.connect() as connection:
        return history.contributions(connection, entry.id, span, points)


@router.get("/{furnace}/contributions/accumulated")
def get_accumulated_contributions(given: Given, entry: Entry, span: Asked) -> answers.Accumulated:
    """Each signal's contributions summed over every step of the span."""
    with given.database.connect() as connection:
        return history.accumulated(connection, entry.id, span)


@router.get("/{furnace}/index")
def get_index(
    given: Given, entry: Entry, span: Asked, target: Target = "index", points: Points = 1000
) -> answers.Index:
    """What a target did, beside the forecasts that were due then, as issued. The span may reach into the future."""
    with given.database.connect() as connection:
        return history.index(connection, entry.id, target, span, points, given.now())


@router.get("/{furnace}/hours")
def get_hours(given: Given, entry: Entry, span: Asked) -> answers.Hours:
    """Each hour as it now stands, oldest first: its index and grade, what made them, and what changed."""
    with given.database.connect() as connection:
        return history.hours(connection, entry.id, span)


@router.get("/{furnace}/forecasts")
def get_forecasts(given: Given, entry: Entry, span: Asked, target: Target = "index") -> answers.Forecasts:
    """The forecasts of one target that were issued in the span, and how they have done."""
    with given.database.connect() as connection:
        return history.forecasts(connection, entry.id, target, span)


@router.get("/{furnace}/tags")
def list_tags(given: Given, entry: Entry) -> list[answers.Tag]:
    """The tags that have been sent, those derived from them, then the active models' other tags and signals."""
    with given.database.connect() as connection:
        return list(trending.Catalogue(connection, entry).tags.values())


@router.get("/{furnace}/trend")
def get_trend(
    given: Given,
    entry: Entry,
    tag: Annotated[str, Query(min_length=1, max_length=MAX_TAG_LENGTH, description="Its exact name")],
    span: Asked,
    points: Points = 1000,
) -> answers.Trend:
    """A tag's mean, lowest and highest valid value in each step, and the values that were left out as impossible."""
    with given.database.connect() as connection:
        return trending.trend(connection, given.series, entry, tag, span, points, given.now())


@router.get("/{furnace}/report")
def get_report(given: Given, entry: Entry, span: Asked) -> answers.Report:
    """A shift or any other period: its time in each state, every tag's figures, its casts and its log."""
    with given.database.connect() as connection:
        return report.report(connection, given.series, entry, span, given.now())
