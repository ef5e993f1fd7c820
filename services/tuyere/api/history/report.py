"""A period summed up, for a shift report or to set beside another."""

from datetime import datetime

from sqlalchemy import Connection

from tuyere.api.history import limits, schemas
from tuyere.api.history.coverage import coverage
from tuyere.api.history.tags import TagCatalogue
from tuyere.plant.states import State
from tuyere.plant.tag_types import Kind
from tuyere.storage import cautions
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history import buckets, casts, samples, summary_settings, verdict_history
from tuyere.storage.history.aggregates import Origin
from tuyere.storage.history.verdict_rollups import CALM, CAUTION, PRECEDENCE
from tuyere.storage.models import registry
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import ALL_TIME, Span

MAX_LINES = 200


def report(
    connection: Connection, series: SeriesStore, entry: FurnaceEntry, span: Span, now: datetime
) -> schemas.PeriodReport:
    plant, _ = summary_settings.from_entry(entry)
    sampled = casts.list_casts(connection, entry.id, span, MAX_LINES + 1, plant)
    log = samples.read_log(connection, entry.id, span, MAX_LINES + 1)
    past = Span(span.start, min(span.end, now))
    return schemas.PeriodReport.model_validate(
        {
            **span._asdict(),
            **_time_spent(connection, entry.id, past),
            "cautions": cautions.count(connection, entry.id, past) if past.seconds > 0 else 0,
            "tags": _figures(TagCatalogue(connection, entry), series, span, now),
            "casts": sampled[:MAX_LINES][::-1],
            "log": log[:MAX_LINES][::-1],
            "more": max(len(sampled), len(log)) > MAX_LINES,
        }
    )


def _time_spent(connection: Connection, furnace: str, past: Span) -> dict[str, object]:
    seconds = dict.fromkeys([*PRECEDENCE, State.NO_MODEL, CAUTION, CALM], 0.0)
    if past.seconds > 0:
        seconds |= verdict_history.seconds_in_state(
            connection, furnace, limits.verdicts_summed(connection, furnace, past)
        )
        unjudged = State.STALE if "monitor" in registry.active(connection, furnace) else State.NO_MODEL
        seconds[unjudged] += max(0, round(past.seconds - sum(seconds.values()), 6))
    unknown_s = seconds[State.NORMAL]
    seconds[State.NORMAL] = round(unknown_s + seconds.pop(CALM), 6)
    return {"seconds_in_state": seconds, "caution_unknown_s": unknown_s}


def _figures(catalogue: TagCatalogue, series: SeriesStore, span: Span, now: datetime) -> list[schemas.TagFigures]:
    trends = catalogue.trends(series)
    figures: dict[str, schemas.TagFigures] = {}
    for origin in Origin:
        wanted = [name for name in catalogue.stored if name not in figures and origin in catalogue.origins(name)]
        for name, found in trends.read(origin, wanted, span, ALL_TIME).items():
            [own] = buckets.to_figures(found)
            fields: dict[str, object] = {"tag": name, "invalid": own.invalid}
            if own.invalid:
                fields |= {"invalid_low": own.invalid_low, "invalid_high": own.invalid_high}
            if own.weight:
                fields |= {"mean": own.mean, "low": own.low, "high": own.high}
            if own.weight and catalogue.kind(name) is Kind.CHARGE:
                fields["total"] = round(own.mean * own.readings, 6)
            if catalogue.kind(name) is Kind.READING:
                fields["coverage"] = coverage(own.weight, span, now)
            else:
                fields["samples"] = own.readings
            figures[name] = schemas.TagFigures.model_validate(fields)
    return [figures.get(name) or _no_figures(name, catalogue.kind(name)) for name in catalogue.stored]


def _no_figures(name: str, kind: Kind) -> schemas.TagFigures:
    return schemas.TagFigures(tag=name, coverage=0) if kind is Kind.READING else schemas.TagFigures(tag=name, samples=0)
