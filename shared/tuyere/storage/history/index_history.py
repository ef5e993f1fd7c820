"""The past values of the status index, or of a tag that is forecast, and the forecasts that were due."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from math import sqrt
from typing import Any

from sqlalchemy import Connection, Row, select

from tuyere.messages.results import Forecast, HourStatus
from tuyere.messages.track_record import TrackRecord
from tuyere.plant.states import Grade
from tuyere.storage.history import index_rollups
from tuyere.storage.schema.results import forecast_rollups, forecasts, hour_rollups, hours
from tuyere.storage.spans import Span, in_span

_forecast = forecasts.c


@dataclass(frozen=True)
class TargetHistory:
    """A target's `points`, one for each step, and its figures over the span. `valued` hours have a value."""

    points: list[dict[str, Any]]
    grades: dict[Grade, int]
    valued: int
    mean: float | None
    track_record: TrackRecord | None


def hours_in(connection: Connection, furnace: str, span: Span) -> list[HourStatus]:
    query = select(hours).where(in_span(hours, furnace, span)).order_by(hours.c.time)
    return [HourStatus(**row._asdict()) for row in connection.execute(query)]


def forecasts_in(connection: Connection, furnace: str, target: str, span: Span, most: int) -> list[Forecast]:
    """Return one target's forecasts that were issued in the span, oldest first."""
    query = select(forecasts).filter_by(furnace=furnace, target=target).order_by(_forecast.issued_at)
    query = query.where(_forecast.issued_at > span.start, _forecast.issued_at <= span.end)
    return [Forecast(**row._asdict()) for row in connection.execute(query.limit(most))]


def target_history(connection: Connection, furnace: str, target: str, span: Span, step: timedelta) -> TargetHistory:
    actual = index_rollups.read(connection, hour_rollups, furnace, target, span, step)
    due = index_rollups.read(connection, forecast_rollups, furnace, target, span, step)
    points = {point["time"]: point for point in map(_actual_point, actual)}
    for point in map(_forecast_point, due):
        points.setdefault(point["time"], {}).update(point)
    totals = _totals(actual)
    return TargetHistory(
        points=[points[time] for time in sorted(points)],
        grades={grade: totals[f"graded_{grade.lower()}"] for grade in Grade},
        valued=totals["valued"],
        mean=_mean(totals["total"], totals["valued"]),
        track_record=_track_record(due),
    )


def track_record(connection: Connection, furnace: str, target: str, span: Span, model_id: str) -> TrackRecord | None:
    """Score one model's forecasts that were due in the span."""
    return _track_record(index_rollups.read_for_model(connection, furnace, target, span, model_id))


def _actual_point(step: Sequence[Any]) -> dict[str, Any]:
    _, time, state_rank, *_, valued, total, low, high, first_valued, first_total = step
    return {
        "time": time,
        "state": index_rollups.PRECEDENCE[state_rank],
        "value": _mean(total, valued),
        "low": low,
        "high": high,
        "first_value": _mean(first_total, first_valued),
    }


def _forecast_point(step: Sequence[Any]) -> dict[str, Any]:
    _, time, due, total, low, high, *_ = step
    return {"time": time, "forecast": total / due, "forecast_low": low, "forecast_high": high}


def _track_record(steps: Sequence[Row[Any]]) -> TrackRecord | None:
    totals = _totals(steps)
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


def _totals(steps: Sequence[Row[Any]]) -> Counter[str]:
    """Sum each column after the furnace and the time."""
    columns = zip(steps[0]._fields, *steps, strict=True) if steps else ()
    return Counter({name: sum(filter(None, figures)) for name, *figures in islice(columns, 2, None)})


def _mean(total: float, count: int) -> float | None:
    return total / count if count else None
