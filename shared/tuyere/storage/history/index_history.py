"""The past values of the status index, or of a tag that is forecast, and the forecasts that were due."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from math import sqrt
from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from tuyere.durations import HOUR
from tuyere.messages.results import INDEX, Forecast, HourStatus
from tuyere.messages.track_record import TrackRecord
from tuyere.plant.states import Grade
from tuyere.storage.history import index_rollups
from tuyere.storage.history.buckets import Buckets, from_values, to_times
from tuyere.storage.history.index_rollups import RollupColumns
from tuyere.storage.schema.results import forecast_rollups, forecasts, hour_rollups, hours
from tuyere.storage.spans import ALL_TIME, Span, in_span, microseconds

_forecast = forecasts.c
_GRADES = RollupColumns(hour_rollups, tuple(f"graded_{grade.lower()}" for grade in Grade))
_ACTUAL = RollupColumns(hour_rollups, ("state_rank", "valued", "total", "low", "high", "first_valued", "first_total"))
_DUE = RollupColumns(forecast_rollups, ("due", "total", "low", "high"))
_SCORES = RollupColumns(
    forecast_rollups,
    ("scored", "squared", "squared_if_no_change", "squared_if_trailing_mean", "with_trailing_mean", "held"),
)
_NO_POINT: dict[str, Any] = dict.fromkeys(
    ["state", "value", "low", "high", "first_value", "forecast", "forecast_low", "forecast_high"]
)

_Steps = Sequence[Sequence[Any]]


@dataclass(frozen=True)
class TargetHistory:
    """A target's `points`, one for each step, and its figures over the span. `valued` hours have a value."""

    points: list[dict[str, Any]]
    valued: int
    mean: float | None
    track_record: TrackRecord | None


def hours_in(connection: Connection, furnace: str, span: Span) -> list[HourStatus]:
    query = select(hours).where(in_span(hours, furnace, span)).order_by(hours.c.time)
    return [HourStatus(**row._asdict()) for row in connection.execute(query)]


def index_buckets(connection: Connection, furnace: str, span: Span) -> Buckets:
    """Return a bucket for each hour that has an index, as last revised."""
    query = select(microseconds(hours.c.time), hours.c["index"]).where(in_span(hours, furnace, span))
    rows = connection.execute(query.where(hours.c["index"].is_not(None)).order_by(hours.c.time)).all()
    return from_values([time for time, _ in rows], [index for _, index in rows], HOUR.total_seconds())


def forecasts_in(connection: Connection, furnace: str, target: str, span: Span, most: int) -> list[Forecast]:
    """Return one target's forecasts that were issued in the span, oldest first."""
    query = select(forecasts).filter_by(furnace=furnace, target=target).order_by(_forecast.issued_at)
    query = query.where(_forecast.issued_at > span.start, _forecast.issued_at <= span.end)
    return [Forecast(**row._asdict()) for row in connection.execute(query.limit(most))]


def target_history(
    connection: Connection, furnace: str, target: str, span: Span, step: timedelta, *, with_forecasts: bool = True
) -> TargetHistory:
    actual = index_rollups.read(connection, _ACTUAL, furnace, target, span, step)
    due = index_rollups.read(connection, _DUE, furnace, target, span, step) if with_forecasts else []
    scores = index_rollups.read(connection, _SCORES, furnace, target, span, ALL_TIME)
    totals = _totals(_ACTUAL, actual)
    return TargetHistory(
        points=_points(actual, due),
        valued=totals["valued"],
        mean=_mean(totals["total"], totals["valued"]),
        track_record=_track_record(scores),
    )


def count_grades(connection: Connection, furnace: str, span: Span) -> dict[Grade, int]:
    totals = _totals(_GRADES, index_rollups.read(connection, _GRADES, furnace, INDEX, span, ALL_TIME))
    return {grade: totals[name] for grade, name in zip(Grade, _GRADES.names, strict=True)}


def track_record(connection: Connection, furnace: str, target: str, span: Span, model_id: str) -> TrackRecord | None:
    """Score one model's forecasts that were due in the span."""
    return _track_record(index_rollups.read_for_model(connection, _SCORES, furnace, target, span, model_id))


def _points(actual: _Steps, due: _Steps) -> list[dict[str, Any]]:
    ends = sorted({step[0] for step in [*actual, *due]})
    points = {
        end: dict(_NO_POINT, time=time) for end, time in zip(ends, to_times(np.array(ends, np.int64)), strict=True)
    }
    for end, state_rank, valued, total, low, high, first_valued, first_total in actual:
        point = points[end]
        point["state"] = index_rollups.PRECEDENCE[state_rank]
        point["value"] = _mean(total, valued)
        point["low"] = low
        point["high"] = high
        point["first_value"] = _mean(first_total, first_valued)
    for end, count, total, low, high in due:
        points[end].update(forecast=total / count, forecast_low=low, forecast_high=high)
    return list(points.values())


def _track_record(steps: _Steps) -> TrackRecord | None:
    totals = _totals(_SCORES, steps)
    if not (count := totals["scored"]):
        return None
    all_have_means = totals["with_trailing_mean"] == count
    return TrackRecord(
        count=count,
        rmse=sqrt(totals["squared"] / count),
        no_change_rmse=sqrt(totals["squared_if_no_change"] / count),
        band_coverage=totals["held"] / count,
        trailing_mean_rmse=sqrt(totals["squared_if_trailing_mean"] / count) if all_have_means else None,
    )


def _totals(figures: RollupColumns, steps: _Steps) -> Counter[str]:
    """Sum each column after the time."""
    columns = zip(figures.names, list(zip(*steps, strict=True))[1:], strict=False)
    return Counter({name: sum(filter(None, column)) for name, column in columns})


def _mean(total: float, count: int) -> float | None:
    return total / count if count else None
