"""Describing models for the terminal."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from tuyere.durations import HOUR
from tuyere.errors import OutageError, listing, one_line
from tuyere.models.kind import Kinds, ModelKind
from tuyere.models.lifecycle.activation import learned_faults
from tuyere.models.lifecycle.availability import DataAvailability
from tuyere.models.lifecycle.health import ModelHealth, assess_health
from tuyere.models.lifecycle.mismatch import find_mismatch
from tuyere.models.lifecycle.retraining import is_automatic
from tuyere.models.modelfile import Manifest
from tuyere.models.performance import forecast_lines
from tuyere.reports.formatting import format_count, format_name, format_number, format_percent
from tuyere.storage import heartbeats, past_spans
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.models import jobs, promotion, registry, versions
from tuyere.storage.models.assessments import DataQuality
from tuyere.storage.paging import Paging

WELL_COVERED = 0.9
MAX_ACTIVATIONS = 10_000
MAX_DRIFTS = 5


def version_lines(connection: Connection, kinds: Kinds, entry: FurnaceEntry, model_id: str) -> Iterator[str]:
    version = versions.find(connection, entry.id, model_id)
    kind = kinds.get(version.kind)  # its package may have been uninstalled
    model = registry.manifest_of(connection, model_id)
    period = f"{_local(model.trained_from, entry)} to {_local(model.trained_to, entry)}"
    yield f"{version.kind} model {version.number} of {entry.id}, {model_id}: {version.standing}"
    yield f"made {_local(version.created_at, entry)} by {version.created_by}; reason: {format_name(version.reason)}"
    tags = format_count(len(model.tags), "tag")
    yield f"method {model.method}, {tags}, steps of {model.step_s:g} s, trained on {period}"
    yield f"validation: {', '.join(f'{name} {format_number(value)}' for name, value in model.validation.items())}"
    if version.quality:
        yield from _quality_lines(version.quality)
    if version.order and (outside := len(version.order.excluded) - len(version.order.left_out)):
        yield f"outside its period, so of no effect: {format_count(outside, 'excluded span')}"
    yield from mismatch_lines(connection, kinds, entry, model)
    for fault in learned_faults(connection, kind, version):
        yield f"it was trained over a fault that has since been confirmed, at {_local(fault.start, entry)}"
    if kind and (report := versions.last_comparison(connection, entry.id, model_id)):
        beside = f" beside {report.active_id}, then active" if report.active_id else ""
        yield f"back-test from {_local(report.start, entry)} to {_local(report.end, entry)}{beside}:"
        yield from (f"  {line}" for line in kind.comparison_lines(report))
    for activation in reversed(promotion.list_activations(connection, entry.id, Paging(MAX_ACTIVATIONS))[0]):
        if activation.model_id == model_id:
            action = "rolled back to" if activation.is_rollback else "activated"
            note = f": {activation.note!r}" if activation.note else ""
            yield f"{action} {_local(activation.activated_at, entry)} by {activation.by}{note}"


def mismatch_lines(connection: Connection, kinds: Kinds, entry: FurnaceEntry, model: Manifest) -> Iterator[str]:
    if mismatch := find_mismatch(connection, entry, kinds.get(model.kind), model):
        yield from (f"warning for {entry.id}: {warning}" for warning in mismatch.warnings(model))


def health_lines(connection: Connection, kinds: Kinds, entry: FurnaceEntry) -> Iterator[str]:
    data = DataAvailability(connection, entry.id)
    active = registry.active(connection, entry.id)
    candidates = versions.pending_candidates(connection, entry.id)
    for name, kind in kinds.items():
        if model := active.get(name):
            yield f"{name}: model {versions.find(connection, entry.id, model.id).number}, {model.id}"
            yield from (f"  {line}" for line in mismatch_lines(connection, kinds, entry, model))
            if end := data.last_reading_at():
                try:
                    health = assess_health(connection, entry, kind, model, end)
                    yield from (f"  {line}" for line in _health_lines(health, entry))
                except OutageError:
                    raise
                except Exception as error:  # the other kinds must still be shown
                    yield f"  its health is unknown, because of a fault in this kind's code: {one_line(error)}"
        else:
            yield from _no_model_lines(data, kind, entry)
        if scored := past_line(connection, entry, name):
            yield f"  {scored}"
        if candidate := candidates.get((entry.id, name)):
            yield f"  candidate {candidate} awaits a decision"


def past_line(connection: Connection, entry: FurnaceEntry, kind: str) -> str | None:
    """Say how much of the stored past a kind has scored, if any."""
    if not (scored := past_spans.summarize(connection, entry.id, kind)):
        return None
    period = f"from {_local(scored.start, entry)} to {_local(scored.end, entry)}"
    return f"{scored.hours:,.0f} h {period} were scored afterwards, {scored.in_training_h:,.0f} h of them in training"


def _no_model_lines(data: DataAvailability, kind: ModelKind[Any], entry: FurnaceEntry) -> Iterator[str]:
    needed_h = kind.policy.min_first_data // HOUR
    now = datetime.now(UTC)
    yield f"{kind.name}: no model; {data.count_hours():,} h of data are stored, and {needed_h} are needed"
    if missing := kind.missing_tags(data.tags()):
        yield f"  it needs {listing(sorted(missing))}, which the furnace has not sent"
    elif not is_automatic(entry):
        yield "  a replayed furnace gets none by itself"
    elif data.is_loading(now):
        yield "  history is still being loaded or rolled up"
    elif not heartbeats.is_running(data.connection, jobs.TRAINER, now):
        yield "  none comes by itself until `tuyere run` or `tuyere trainer` is running"


def _health_lines(health: ModelHealth, entry: FurnaceEntry) -> Iterator[str]:
    days = (health.end - health.start).days
    refit = f"due a refit on {_local(health.refit_at, entry)}" if health.refit_at else "with no refit scheduled"
    yield f"{health.age_days:.0f} days old, {refit}; judged {health.judged_h:,.0f} h of the last {days} days"
    if health.drift:
        yield f"drift: {', '.join(f'{each.signal} {each.levels[-1]:+.1f}' for each in health.drift[:MAX_DRIFTS])}"
    if alarms := health.alarms:
        rate = "" if alarms.false_a_day is None else f" ({alarms.false_a_day:.2f} a day)"
        yield f"alarms: {alarms.real} real, {alarms.false} false{rate}, {alarms.unjudged} unjudged"
        yield f"missed faults in the logbook: {alarms.missed}"
    yield from forecast_lines(health.forecasts)
    for concern in health.concerns:
        signals = f" of {listing(concern.signals)}" if concern.signals else ""
        since = f" since {_local(concern.since, entry)}" if concern.since else ""
        yield f"concern: {format_name(concern.reason)}{signals}{since}"


def _quality_lines(quality: DataQuality) -> Iterator[str]:
    faults = format_count(len(quality.faults), "confirmed fault")
    yield f"{quality.hours_with_data:,} of {quality.hours:,} hours had data; left out {faults}"
    if quality.unjudged_alarms:
        unjudged = format_count(quality.unjudged_alarms, "alarm")
        yield f"NOT left out: {unjudged} without a verdict, {quality.unjudged_alarm_h:g} h in all"
    if sparse := [f"{tag.tag} {format_percent(tag.coverage)}" for tag in quality.tags if tag.coverage < WELL_COVERED]:
        yield f"with a valid value in only some hours: {listing(sparse)}"
    yield from quality.notes


def _local(time: datetime, entry: FurnaceEntry) -> str:
    return f"{time.astimezone(ZoneInfo(entry.time_zone)):%Y-%m-%d %H:%M}"
