"""The past values of the status index, or of a tag that is forecast, and the forecasts that were due."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from tuyere.durations import HOUR, to_microseconds
from tuyere.messages.result_steps import STATUS
from tuyere.messages.results import INDEX, Forecast, HourStatus
from tuyere.messages.track_record import TrackRecord
from tuyere.plant.states import Grade
from tuyere.storage import past_spans
from tuyere.storage.history import index_rollups
from tuyere.storage.history.buckets import Buckets, ends_of, from_values, run_starts, to_times, with_none
from tuyere.storage.history.index_rollups import GRADES, PRECEDENCE, Rows
from tuyere.storage.history.steps import Step
from tuyere.storage.schema.results import forecasts, hours
from tuyere.storage.spans import Span, in_span

_forecast = forecasts.c
_NO_POINT: dict[str, Any] = dict.fromkeys(
    ["state", "value", "low", "high", "first_value", "forecast", "forecast_low", "forecast_high"]
)

_FiguresByEnd = dict[int, dict[str, Any]]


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
    rows = index_rollups.read(connection, furnace, INDEX, span).hours
    rows = rows.compress(~np.isnan(rows["value"]))
    return from_values(rows["time"], rows["value"], HOUR.total_seconds())


def forecasts_in(connection: Connection, furnace: str, target: str, span: Span, most: int) -> list[Forecast]:
    """Return one target's forecasts that were issued in the span, oldest first."""
    query = select(forecasts).filter_by(furnace=furnace, target=target).order_by(_forecast.issued_at)
    query = query.where(_forecast.issued_at > span.start, _forecast.issued_at <= span.end)
    return [Forecast(**row._asdict()) for row in connection.execute(query.limit(most))]


def target_history(
    connection: Connection, furnace: str, target: str, span: Span, step: Step, *, with_forecasts: bool = True
) -> TargetHistory:
    """An hour belongs to the step in which it ends."""
    actual, due = index_rollups.read(connection, furnace, target, span)
    values = actual["value"][~np.isnan(actual["value"])]
    return TargetHistory(
        points=_points(_actual_by_step(actual, step), _due_by_step(due, step) if with_forecasts else {}),
        valued=len(values),
        mean=float(values.mean()) if len(values) else None,
        track_record=_track_record(due[_is_unseen(connection, furnace, span, due["time"])]),
    )


def count_grades(connection: Connection, furnace: str, span: Span) -> dict[Grade, int]:
    places = index_rollups.read(connection, furnace, INDEX, span).hours["grade"]
    return {grade: int(np.count_nonzero(places == place)) for place, grade in enumerate(GRADES)}


def track_record(connection: Connection, furnace: str, target: str, span: Span, model_id: str) -> TrackRecord | None:
    """Score one model's forecasts that were due in the span."""
    return _track_record(index_rollups.read_for_model(connection, furnace, target, span, model_id))


def _is_unseen(connection: Connection, furnace: str, span: Span, times: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Mark the times that no model scored after it had learned them. The others would flatter its forecasts."""
    is_unseen = np.ones(len(times), bool)
    for learned in past_spans.in_training(past_spans.read(connection, furnace, span, STATUS)):
        is_unseen[slice(*times.searchsorted(list(map(to_microseconds, learned)), "right"))] = False
    return is_unseen


def _points(actual: _FiguresByEnd, due: _FiguresByEnd) -> list[dict[str, Any]]:
    ends = sorted(actual | due)
    return [
        {**_NO_POINT, "time": time, **actual.get(end, {}), **due.get(end, {})}
        for end, time in zip(ends, to_times(np.array(ends, np.int64)), strict=True)
    ]


def _actual_by_step(rows: Rows, step: Step) -> _FiguresByEnd:
    ends = ends_of(rows["time"], step)
    first = run_starts(ends)
    return _by_end(
        ends[first],
        state=[PRECEDENCE[int(place)] for place in np.maximum.reduceat(rows["state"], first).tolist()],
        value=with_none(_means(rows["value"], first)),
        low=with_none(np.fmin.reduceat(rows["value"], first)),
        high=with_none(np.fmax.reduceat(rows["value"], first)),
        first_value=with_none(_means(rows["first_value"], first)),
    )


def _due_by_step(rows: Rows, step: Step) -> _FiguresByEnd:
    ends = ends_of(rows["time"], step)
    first = run_starts(ends)
    return _by_end(
        ends[first],
        forecast=_means(rows["value"], first).tolist(),
        forecast_low=np.minimum.reduceat(rows["low"], first).tolist(),
        forecast_high=np.maximum.reduceat(rows["high"], first).tolist(),
    )


def _by_end(ends: NDArray[np.int64], **columns: list[Any]) -> _FiguresByEnd:
    rows = zip(ends.tolist(), *columns.values(), strict=True)
    return {end: dict(zip(columns, figures, strict=True)) for end, *figures in rows}


def _means(values: NDArray[np.float64], first: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return the mean of the known values in each run."""
    is_known = ~np.isnan(values)
    counts = np.add.reduceat(is_known, first, dtype=int)
    return np.add.reduceat(np.where(is_known, values, 0), first) / np.where(counts, counts, np.nan)


def _track_record(due: Rows) -> TrackRecord | None:
    scored = due.compress(~np.isnan(due["outcome"] - due["latest"]))
    if not len(scored):
        return None
    outcomes = scored["outcome"]
    rmse, no_change_rmse, trailing_mean_rmse = (
        float(np.sqrt(np.mean((outcomes - scored[name]) ** 2))) for name in ("value", "latest", "trailing_mean")
    )
    return TrackRecord(
        count=len(scored),
        rmse=rmse,
        no_change_rmse=no_change_rmse,
        band_coverage=float(np.mean((scored["low"] <= outcomes) & (outcomes <= scored["high"]))),
        trailing_mean_rmse=None if np.isnan(trailing_mean_rmse) else trailing_mean_rmse,
    )
