"""How an active model is doing, from its own stored results. Time is the data's, so a replay is judged as it ran."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta

from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from tuyere.durations import DAY, HOUR
from tuyere.messages.results import INDEX
from tuyere.messages.track_record import TrackRecord
from tuyere.models.lifecycle.availability import DataAvailability
from tuyere.models.lifecycle.drift import Drift, find_drifts
from tuyere.models.lifecycle.policy import POLICIES
from tuyere.models.modelfile import Manifest
from tuyere.plant.conditions import HEARTH_CONDITIONS
from tuyere.scoring.model import can_miss_cold_hearth
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history import index_history
from tuyere.storage.models import labels, versions
from tuyere.storage.models.labels import AlarmLabel
from tuyere.storage.models.requests import Reason
from tuyere.storage.schema.results import hours, residuals
from tuyere.storage.spans import ALL_TIME, Span, covered_s, in_span

MOST_FALSE_A_DAY, MOST_UNCONFIRMED_A_DAY, MOST_TIME_IN_ALARM = 1, 3, 0.25
# Hourly errors are far from independent, so it takes weeks of them, and a margin, to call a forecast worse.
FEWEST_FORECASTS, MOST_ERROR, LEAST_COVERAGE = 500, 1.05, 0.8


class Concern(BaseModel):
    reason: Reason
    since: datetime | None = Field(None, description="When the furnace changed. A successor learns from then on")
    signals: list[str] = []


class AlarmStatistics(BaseModel):
    real: int
    false: int
    unjudged: int
    false_a_day: float | None = Field(description="Of judged time. Null if there are alarms, and none has a verdict")
    alarm_share: float | None = Field(description="Of judged time, in alarms that nobody has confirmed")


class ModelHealth(BaseModel):
    start: datetime
    end: datetime
    judged_h: float = Field(description="By this model, outside confirmed faults")
    age_days: float = Field(description="From the end of its training period to the end of the data")
    refit_at: datetime | None
    drift: list[Drift] = Field(description="The furthest out first")
    alarms: AlarmStatistics | None = Field(description="Of a monitor")
    forecasts: dict[str, TrackRecord] = Field(description="Of a status model, by target")
    concerns: list[Concern] = Field(description="Each is grounds for a candidate")


def assess_health(connection: Connection, entry: FurnaceEntry, model: Manifest, end: datetime) -> ModelHealth:
    policy, version = POLICIES[model.kind], versions.find(connection, entry.id, model.id)
    span = Span(end - policy.longest_trial, end)
    lately = Span(end - policy.lasting_days * DAY, end)
    raised = labels.alarms_around(connection, entry.id, span)
    faults = [label.around for label in raised if label.is_real]
    samples = [
        (time, values)
        for time, values in _samples(connection, entry.id, model, span)
        if not any(fault.contains(time) for fault in faults)
    ]
    drift, sample = find_drifts(samples, policy.lasting_days), max(HOUR, timedelta(seconds=model.step_s))
    concerns, alarms, forecasts = [], None, {}
    if drifted := {each.signal: each.since for each in drift if each.since}:
        concerns.append(Concern(reason=Reason.DRIFT, since=max(drifted.values()), signals=list(drifted)))
    if model.kind == "monitor":
        own = list(_own_alarms(raised, model, [time for time, _ in samples]))
        alarms = _alarm_record(own, span, len(samples) * sample)
        concerns += _alarm_concerns(own, lately, sum(time > lately.start for time, _ in samples) * sample)
        if labels.learned_faults(connection, version):
            concerns.append(Concern(reason=Reason.LEARNED_FAULT))
    else:
        forecasts = dict(_track_records(connection, entry.id, model, span))
        concerns += _forecast_concerns(forecasts.get(INDEX))
        if can_miss_cold_hearth(model):
            concerns.append(Concern(reason=Reason.MISSES_CHILLS))
    if version.reason is Reason.FIRST and model.trained_to - model.trained_from < policy.ample:
        stored = DataAvailability(connection, entry.id).hours(Span(model.trained_from, end)) * HOUR
        concerns += [Concern(reason=Reason.MORE_DATA)] if stored >= policy.ample + policy.held_back else []
    refit_at = model.trained_to + days * DAY if (days := entry.furnace.refit_days) else None
    if refit_at and refit_at <= end:
        concerns.append(Concern(reason=Reason.AGE))
    return ModelHealth(
        start=span.start,
        end=end,
        judged_h=len(samples) * sample / HOUR,
        age_days=max(0, (end - model.trained_to) / DAY),
        refit_at=refit_at,
        drift=drift,
        alarms=alarms,
        forecasts=forecasts,
        concerns=concerns,
    )


def _samples(
    connection: Connection, furnace: str, model: Manifest, span: Span
) -> Iterable[tuple[datetime, Mapping[str, float]]]:
    table, column = (residuals, "signals") if model.kind == "monitor" else (hours, "values")
    query = select(table.c.time, table.c[column]).where(in_span(table, furnace, span), table.c.model_id == model.id)
    rows = connection.execute(query.order_by(table.c.time))
    if model.kind == "monitor":
        return rows
    learned = model.settings["index"]["parameters"]
    return (
        (time, {tag: (value - learned[tag]["centre"]) / learned[tag]["deviation"] for tag, value in values.items()})
        for time, values in rows
        if values
    )


def _own_alarms(alarms: list[AlarmLabel], model: Manifest, judged_at: list[datetime]) -> Iterator[AlarmLabel]:
    """Those that it raised, and from when it took them over, those that it kept standing."""
    for alarm in alarms:
        if alarm.model_id == model.id:
            yield alarm
        elif taken_at := next(filter(alarm.span.contains, judged_at), None):
            yield alarm._replace(raised_at=taken_at)


def _alarm_record(own: list[AlarmLabel], span: Span, judged: timedelta) -> AlarmStatistics:
    stood = [(label.is_real, part) for label in own if (part := label.span.intersect(span)).seconds > 0]
    real, false, unjudged = (sum(verdict is word for verdict, _ in stood) for word in (True, False, None))
    in_alarm_s = covered_s(part for verdict, part in stood if not verdict)
    return AlarmStatistics(
        real=real,
        false=false,
        unjudged=unjudged,
        false_a_day=false / (judged / DAY) if judged >= DAY and (real or false or not unjudged) else None,
        alarm_share=min(1, in_alarm_s / judged.total_seconds()) if judged >= DAY else None,
    )


def _alarm_concerns(own: list[AlarmLabel], lately: Span, judged: timedelta) -> Iterator[Concern]:
    """Only once the model has judged most of the span, since one bad day is no grounds for a new model.

    Nor are the hearth's alarms, which go by the casts whatever the model.
    """
    own = [label for label in own if label.named not in HEARTH_CONDITIONS]
    length, record = lately.end - lately.start, _alarm_record(own, lately, judged)
    if judged >= 0.75 * length:
        if record.false >= MOST_FALSE_A_DAY * length.days:
            yield Concern(reason=Reason.FALSE_ALARMS, since=lately.start)
        is_often = record.false + record.unjudged >= MOST_UNCONFIRMED_A_DAY * length.days
        if is_often or (record.alarm_share or 0) > MOST_TIME_IN_ALARM:
            yield Concern(reason=Reason.MUCH_ALARM, since=lately.start)


def _track_records(
    connection: Connection, furnace: str, model: Manifest, span: Span
) -> Iterator[tuple[str, TrackRecord]]:
    for question in model.settings["forecasts"]:
        due = index_history.forecast_steps(connection, furnace, question["target"], span, ALL_TIME, model.id)
        if record := index_history.track_record(due.values()):
            yield question["target"], record


def _forecast_concerns(record: TrackRecord | None) -> Iterator[Concern]:
    if record and record.count >= FEWEST_FORECASTS:
        if record.rmse > MOST_ERROR * record.no_change_rmse:
            yield Concern(reason=Reason.FORECAST_ERROR)
        if record.band_coverage < LEAST_COVERAGE:
            yield Concern(reason=Reason.NARROW_BAND)
