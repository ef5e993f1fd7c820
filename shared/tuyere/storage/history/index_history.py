"""The past values of the status index, or of a tag that is forecast, and the forecasts that were due."""

from collections.abc import Collection
from datetime import datetime, timedelta
from math import sqrt
from typing import NamedTuple

from sqlalchemy import Connection, Double, Subquery, case, func, select, type_coerce

from tuyere.durations import DAY, HOUR, step_end
from tuyere.messages.results import INDEX, Forecast, HourStatus
from tuyere.messages.track_record import TrackRecord
from tuyere.plant.states import Grade, State
from tuyere.storage.schema.results import forecasts, hours
from tuyere.storage.spans import ALL_TIME, Span, in_span, step_key

# Merged hours take the last of these that any of them has: a step with a value is graded.
_PRECEDENCE = (State.STALE, State.INCOMPLETE, State.OFF_BLAST, State.GRADED)
# Forecasts are keyed by the time of their issue, and none looks further ahead than this.
_LONGEST_HORIZON = 2 * DAY

_hour = hours.c
_forecast = forecasts.c


class ActualStep(NamedTuple):
    """A step's hours, of which `valued` have a value. `grades` counts them in the order of `Grade`."""

    state: State
    grades: list[int]
    value: float | None
    low: float | None
    high: float | None
    first_value: float | None
    valued: int


class ForecastStep(NamedTuple):
    """The forecasts due in a step.

    The `scored` ones have an outcome and a "no change" forecast. For those, the `squared` fields sum squared errors,
    and `held` counts the outcomes inside the band.
    """

    forecast: float
    forecast_low: float
    forecast_high: float
    scored: int
    squared: float
    squared_if_no_change: float
    squared_if_trailing_mean: float
    with_trailing_mean: int
    held: int


def hours_in(connection: Connection, furnace: str, span: Span) -> list[HourStatus]:
    query = select(hours).where(in_span(hours, furnace, span)).order_by(hours.c.time)
    return [HourStatus(**row._asdict()) for row in connection.execute(query)]


def forecasts_in(connection: Connection, furnace: str, target: str, span: Span, most: int) -> list[Forecast]:
    """Return one target's forecasts that were issued in the span, oldest first."""
    query = select(forecasts).filter_by(furnace=furnace, target=target).order_by(_forecast.issued_at)
    query = query.where(_forecast.issued_at > span.start, _forecast.issued_at <= span.end)
    return [Forecast(**row._asdict()) for row in connection.execute(query.limit(most))]


def actual_steps(
    connection: Connection, furnace: str, target: str, span: Span, step: timedelta
) -> dict[datetime, ActualStep]:
    column = _hourly_values(furnace, target, span).c
    query = select(
        func.min(column.time),
        func.max(case(*((column.state == state, rank) for rank, state in enumerate(_PRECEDENCE)), else_=0)),
        *(func.count(case((column.grade == grade, 1))) for grade in Grade),
        *(how(column.value) for how in (func.avg, func.min, func.max)),
        func.avg(column.first_value),
        func.count(column.value),
    )
    return {
        step_end(first, step): ActualStep(_PRECEDENCE[rank], figures[: len(Grade)], *figures[len(Grade) :])
        for first, rank, *figures in connection.execute(query.group_by(step_key(column.time, step)))
    }


def forecast_steps(
    connection: Connection, furnace: str, target: str, span: Span, step: timedelta, model_id: str | None = None
) -> dict[datetime, ForecastStep]:
    moved = _forecast.outcome - _forecast.latest
    missed = case((moved.is_not(None), _forecast.outcome - _forecast.value))
    from_mean = case((moved.is_not(None), _forecast.outcome - _forecast.trailing_mean))
    query = select(
        func.min(_forecast.due_at),
        func.avg(_forecast.value),
        func.min(_forecast.low),
        func.max(_forecast.high),
        func.count(moved),
        *(func.coalesce(func.sum(error * error), 0) for error in (missed, moved, from_mean)),
        func.count(from_mean),
        func.count(case((_forecast.outcome.between(_forecast.low, _forecast.high), moved))),
    ).where(
        _forecast.furnace == furnace,
        _forecast.issued_at.between(span.start - _LONGEST_HORIZON, span.end),
        _forecast.target == target,
        _forecast.due_at > span.start,
        _forecast.due_at <= span.end,
        *([_forecast.model_id == model_id] if model_id else []),
    )
    rows = connection.execute(query.group_by(step_key(_forecast.due_at, step)))
    return {step_end(first, step): ForecastStep(*figures) for first, *figures in rows}


def track_record(steps: Collection[ForecastStep]) -> TrackRecord | None:
    if not (count := sum(step.scored for step in steps)):
        return None
    all_have_means = sum(step.with_trailing_mean for step in steps) == count
    trailing_mean_rmse = sqrt(sum(step.squared_if_trailing_mean for step in steps) / count)
    return TrackRecord(
        count=count,
        rmse=sqrt(sum(step.squared for step in steps) / count),
        no_change_rmse=sqrt(sum(step.squared_if_no_change for step in steps) / count),
        band_coverage=sum(step.held for step in steps) / count,
        trailing_mean_rmse=trailing_mean_rmse if all_have_means else None,
    )


def _hourly_values(furnace: str, target: str, span: Span) -> Subquery:
    """Select each hour's value. An hour stores only the index's parameters, so other tags come from its forecast."""
    query = select(_hour.time, _hour.state, _hour.grade).where(in_span(hours, furnace, span))
    if target == INDEX:
        return query.add_columns(_hour["index"].label("value"), _hour.first_index.label("first_value")).subquery()
    issued = (_forecast.furnace == _hour.furnace) & (_forecast.issued_at == _hour.time) & (_forecast.target == target)
    revised = type_coerce(func.json_extract(_hour["values"], f"$.{target}") + 0e0, Double)
    query = query.add_columns(func.coalesce(revised, _forecast.latest).label("value"))
    query = query.add_columns(_forecast.latest.label("first_value")).outerjoin_from(hours, forecasts, issued)
    # With any limit a subquery is worked out first, so its JSON is parsed once and not for each aggregate.
    return query.limit(ALL_TIME // HOUR).subquery()
