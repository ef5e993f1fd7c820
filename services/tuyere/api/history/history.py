"""The monitor's and the status index's results over a span of time."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from sqlalchemy import Connection

from tuyere.api import hourly
from tuyere.api.history import limits, schemas
from tuyere.api.history.coverage import coverage
from tuyere.api.problems import RefusedError
from tuyere.durations import HOUR, SECOND, step_start
from tuyere.messages.results import round_significant
from tuyere.messages.track_record import TrackRecord
from tuyere.plant.states import Grade
from tuyere.storage.history import index_history, verdict_history
from tuyere.storage.models import registry
from tuyere.storage.schema import results as result_tables
from tuyere.storage.spans import Span


def verdicts(connection: Connection, furnace: str, span: Span, points: int) -> schemas.VerdictSeries:
    step = _verdict_step(connection, furnace, span, points)
    merged = verdict_history.read_buckets(
        connection, furnace, limits.verdicts_merged(connection, furnace, span, step), step
    )
    return schemas.VerdictSeries.model_validate({**span._asdict(), "step_s": step.total_seconds(), "points": merged})


def contributions(connection: Connection, furnace: str, span: Span, points: int) -> schemas.ContributionSeries:
    step = _verdict_step(connection, furnace, span, points)
    peaks = verdict_history.peaks(connection, furnace, limits.verdicts_merged(connection, furnace, span, step), step)
    return schemas.ContributionSeries(
        **span._asdict(),
        step_s=step.total_seconds(),
        times=list(peaks),
        statistics=[peak.statistic or 0 for peak in peaks.values()],
        judged_at=[peak.time for peak in peaks.values()],
        contributions=_by_signal([peak.contributions for peak in peaks.values()]),
        actual=_by_signal([peak.actual for peak in peaks.values()]),
        expected=_by_signal([peak.expected for peak in peaks.values()]),
    )


def accumulated(connection: Connection, furnace: str, span: Span) -> schemas.AccumulatedContributions:
    total = verdict_history.total(connection, furnace, limits.verdicts_summed(connection, furnace, span))
    ranked = sorted(total.contributions.items(), key=lambda item: -item[1]) if total else []
    return schemas.AccumulatedContributions(
        **span._asdict(),
        steps=total.contributing if total else 0,
        contributions={signal: round_significant(value) for signal, value in ranked},
    )


def index(
    connection: Connection, furnace: str, target: str, span: Span, points: int, now: datetime
) -> schemas.IndexSeries:
    step = limits.step_for(span, points, HOUR)
    happened = index_history.actual_steps(connection, furnace, target, span, step)
    foreseen = index_history.forecast_steps(connection, furnace, target, span, step)
    figures = {time: {"time": time} for time in sorted(happened.keys() | foreseen.keys())}
    for found in happened, foreseen:
        for time, one in found.items():
            figures[time] |= one._asdict()
    steps = happened.values()
    valued = sum(one.valued for one in steps)
    return schemas.IndexSeries.model_validate(
        {
            **span._asdict(),
            "step_s": step.total_seconds(),
            "points": list(figures.values()),
            "track_record": index_history.track_record(foreseen.values()),
            "grades": {grade: sum(one.grades[place] for one in steps) for place, grade in enumerate(Grade)},
            "mean": sum((one.value or 0) * one.valued for one in steps) / valued if valued else None,
            "coverage": coverage(valued * HOUR.total_seconds(), span, step_start(now, HOUR)),
        }
    )


def hours(connection: Connection, furnace: str, span: Span) -> schemas.HoursResponse:
    limits.require_at_most(connection, result_tables.hours, furnace, span, limits.MAX_HOURS)
    # The first hour's change needs the one before the span.
    stored = index_history.hours_in(connection, furnace, Span(span.start - HOUR, span.end))
    by_time = {hour.time: hour for hour in stored}
    return schemas.HoursResponse(
        **span._asdict(),
        hours=[
            hourly.HourResponse.of(hour, by_time.get(hour.time - HOUR)) for hour in stored if hour.time > span.start
        ],
    )


def forecasts(connection: Connection, furnace: str, target: str, span: Span) -> schemas.ForecastsResponse:
    issued = index_history.forecasts_in(connection, furnace, target, span, limits.MAX_FORECASTS + 1)
    if len(issued) > limits.MAX_FORECASTS:
        raise RefusedError(f"this span holds over {limits.MAX_FORECASTS:,} forecasts; choose a shorter one")
    return schemas.ForecastsResponse.model_validate(
        {**span._asdict(), "forecasts": issued, "track_record": TrackRecord.of(issued)}
    )


def _by_signal(rows: list[Mapping[str, float]]) -> dict[str, list[float | None]]:
    signals = dict.fromkeys(signal for row in rows for signal in row)
    return {signal: [row.get(signal) for row in rows] for signal in signals}


def _verdict_step(connection: Connection, furnace: str, span: Span, points: int) -> timedelta:
    monitor = registry.active(connection, furnace).get("monitor")
    return limits.step_for(span, points, (monitor.step_s if monitor else 1) * SECOND)
