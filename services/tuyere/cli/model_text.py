"""What the terminal is told of models."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from tuyere.durations import HOUR, SECOND
from tuyere.errors import listing
from tuyere.messages.track_record import TrackRecord
from tuyere.models.lifecycle.availability import DataAvailability
from tuyere.models.lifecycle.health import ModelHealth, assess_health
from tuyere.models.lifecycle.policy import POLICIES
from tuyere.models.lifecycle.retraining import is_automatic
from tuyere.reports.wording import counted, duration, number, percent, words
from tuyere.storage import heartbeats
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.models import jobs, labels, promotion, registry, versions
from tuyere.storage.models.assessments import Comparison, DataQuality, MonitorBacktest
from tuyere.storage.paging import Paging

_WELL_COVERED, _ACTIVATIONS_READ, _DRIFTS_SHOWN = 0.9, 10_000, 5


def version_lines(connection: Connection, entry: FurnaceEntry, model_id: str) -> Iterator[str]:
    version = versions.find(connection, entry.id, model_id)
    model, made = registry.manifest_of(connection, model_id), _at(version.created_at, entry)
    yield f"{version.kind} model {version.number} of {entry.id}, {model_id}: {version.standing}"
    yield f"made {made} by {version.created_by}; reason: {words(version.reason)}"
    period = f"{_at(model.trained_from, entry)} to {_at(model.trained_to, entry)}"
    yield f"method {model.method}, {counted(len(model.tags), 'tag')}, steps of {model.step_s:g} s, trained on {period}"
    yield f"validation: {', '.join(f'{name} {number(value)}' for name, value in model.validation.items())}"
    if version.quality:
        yield from _quality_lines(version.quality)
    for fault in labels.learned_faults(connection, version):
        yield f"it was trained over a fault that has since been confirmed, at {_at(fault.start, entry)}"
    if report := versions.last_comparison(connection, entry.id, model_id):
        beside = f" beside {report.active_id}, then active" if report.active_id else ""
        yield f"back-test from {_at(report.start, entry)} to {_at(report.end, entry)}{beside}:"
        yield from (f"  {line}" for line in _comparison_lines(report))
    for each in reversed(promotion.list_activations(connection, entry.id, Paging(_ACTIVATIONS_READ))[0]):
        if each.model_id == model_id:
            how, note = "rolled back to" if each.is_rollback else "activated", f": {each.note!r}" if each.note else ""
            yield f"{how} {_at(each.activated_at, entry)} by {each.by}{note}"


def health_lines(connection: Connection, entry: FurnaceEntry) -> Iterator[str]:
    stock, active = DataAvailability(connection, entry.id), registry.active(connection, entry.id)
    waiting = versions.pending_candidates(connection, entry.id)
    for kind, policy in POLICIES.items():
        if not (model := active.get(kind)):
            yield f"{kind}: no model; {stock.hours():,} h of data are stored, and {policy.enough // HOUR} are needed"
            if not is_automatic(entry):
                yield "  a replayed furnace gets none by itself"
            elif stock.is_loading(datetime.now(UTC)):
                yield "  history is still being loaded or rolled up"
            elif not heartbeats.is_running(connection, jobs.TRAINER, datetime.now(UTC)):
                yield "  none comes by itself until `tuyere run` or `tuyere trainer` is running"
        else:
            yield f"{kind}: model {versions.find(connection, entry.id, model.id).number}, {model.id}"
            found = _health_lines(assess_health(connection, entry, model, end), entry) if (end := stock.end) else ()
            yield from (f"  {line}" for line in found)
        if candidate := waiting.get((entry.id, kind)):
            yield f"  candidate {candidate} awaits a decision"


def _health_lines(found: ModelHealth, entry: FurnaceEntry) -> Iterator[str]:
    days = (found.end - found.start).days
    refit = f"due a refit on {_at(found.refit_at, entry)}" if found.refit_at else "with no refit scheduled"
    yield f"{found.age_days:.0f} days old, {refit}; judged {found.judged_h:,.0f} h of the last {days} days"
    if found.drift:
        yield f"drift: {', '.join(f'{each.signal} {each.levels[-1]:+.1f}' for each in found.drift[:_DRIFTS_SHOWN])}"
    if alarms := found.alarms:
        rate = "" if alarms.false_a_day is None else f" ({alarms.false_a_day:.2f} a day)"
        yield f"alarms: {alarms.real} real, {alarms.false} false{rate}, {alarms.unjudged} unjudged"
    yield from _forecast_lines(found.forecasts)
    for concern in found.concerns:
        signals = f" of {listing(concern.signals)}" if concern.signals else ""
        yield f"concern: {words(concern.reason)}{signals}" + (
            f" since {_at(concern.since, entry)}" if concern.since else ""
        )


def _quality_lines(quality: DataQuality) -> Iterator[str]:
    faults, unjudged = counted(len(quality.faults), "confirmed fault"), counted(quality.unjudged_alarms, "alarm")
    yield f"{quality.hours_with_data:,} of {quality.hours:,} hours had data; left out {faults}"
    if quality.unjudged_alarms:
        yield f"NOT left out: {unjudged} without a verdict, {quality.unjudged_alarm_h:g} h in all"
    if thin := [f"{tag.tag} {percent(tag.coverage)}" for tag in quality.tags if tag.coverage < _WELL_COVERED]:
        yield f"with a valid value in only some hours: {listing(thin)}"
    yield from quality.notes


def _comparison_lines(report: Comparison) -> Iterator[str]:
    if monitors := report.monitor:
        for name, trial in ("this", monitors.candidate), ("active", monitors.active):
            if trial:
                already = f", in alarm already for {trial.already_in_alarm}" if trial.already_in_alarm else ""
                yield (
                    f"{name}: caught {trial.caught} of {counted(len(monitors.faults), 'confirmed fault')}{already}; "
                    f"{trial.false_alarms} false and {trial.unjudged_alarms} unjudged alarms; "
                    f"judged {trial.judged_h:,.0f} h, in alarm for {percent(trial.alarm_share)} of normal time"
                )
                yield from (f"  {line}" for line in _caution_lines(trial))
    if statuses := report.status:
        for name, own in ("this", statuses.candidate), ("active", statuses.active):
            if own:
                grades = ", ".join(f"{count} {grade}" for grade, count in own.grades.items())
                yield f"{name}: graded {own.graded_h:,} h, {grades}"
                yield from (f"  {line}" for line in _forecast_lines(own.forecasts))
        if shift := statuses.shift:
            spread = f", spreads {shift.spread:.2f} times as wide" if shift.spread else ""
            yield f"the index moves {shift.mean:+.1f} points{spread}; {percent(shift.regraded)} of hours change grade"


def _caution_lines(trial: MonitorBacktest) -> Iterator[str]:
    if trial.cautions is not None:
        yield f"{counted(trial.cautions, 'caution')}, for {percent(trial.caution_share)} of normal time"
    if trial.warnings_s:
        warnings = (duration(None if seconds is None else seconds * SECOND) for seconds in trial.warnings_s)
        yield f"under a caution or an alarm before each fault's alarm for: {', '.join(warnings)}"


def _forecast_lines(records: Mapping[str, TrackRecord]) -> Iterator[str]:
    for target, record in records.items():
        errors = f'error {number(record.rmse)} beside {number(record.no_change_rmse)} for "no change"'
        if record.trailing_mean_rmse is not None:
            errors += f" and {number(record.trailing_mean_rmse)} for the trailing mean"
        yield f"{target}, {counted(record.count, 'forecast')}: {errors}; the band held {percent(record.band_coverage)}"


def _at(time: datetime, entry: FurnaceEntry) -> str:
    return f"{time.astimezone(ZoneInfo(entry.time_zone)):%Y-%m-%d %H:%M}"
