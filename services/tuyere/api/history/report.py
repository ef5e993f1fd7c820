"""The report of a period, for a shift report or to compare with another period."""

from datetime import datetime

from sqlalchemy import Connection

from tuyere.api.history import schemas
from tuyere.plant.states import State
from tuyere.plant.tag_types import Kind
from tuyere.storage import cautions, past_spans
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history import buckets, casts, query_limits, samples, verdict_history
from tuyere.storage.history.buckets import Buckets
from tuyere.storage.history.catalogue import TagCatalogue
from tuyere.storage.history.verdict_figures import CALM, CAUTION
from tuyere.storage.history.verdict_packing import PRECEDENCE
from tuyere.storage.models import registry
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import ALL_TIME, Span

MAX_LINES = 10_000
NOT_SCORED = "not_scored"


def build_report(
    connection: Connection, series: SeriesStore, entry: FurnaceEntry, span: Span, now: datetime, lines: int
) -> schemas.PeriodReport:
    sampled = casts.list_casts(connection, entry.id, span, lines + 1, entry.plant)
    log = samples.read_log(connection, entry.id, span, lines + 1)
    past = Span(span.start, min(span.end, now))
    seconds = _seconds_by_state(connection, entry.id, past)
    # CALM is normal time with a caution level. In the rest of the normal time, no level was measured.
    caution_unknown_s = seconds[State.NORMAL]
    seconds[State.NORMAL] = round(caution_unknown_s + seconds.pop(CALM), 6)
    return schemas.PeriodReport(
        **span._asdict(),
        seconds_in_state=seconds,
        caution_unknown_s=caution_unknown_s,
        cautions=cautions.count(connection, entry.id, past) if past.seconds > 0 else 0,
        found_afterwards=past_spans.read(connection, entry.id, span),
        tags=_tag_figures(TagCatalogue(connection, entry), series, span, now),
        casts=sampled[:lines][::-1],
        log=log[:lines][::-1],
        more=max(len(sampled), len(log)) > lines,
    )


def _seconds_by_state(connection: Connection, furnace: str, past: Span) -> dict[str, float]:
    seconds = dict.fromkeys([*PRECEDENCE, NOT_SCORED, State.NO_MODEL, CAUTION, CALM], 0.0)
    if past.seconds > 0:
        parts = query_limits.plan_verdicts(connection, furnace, past, ALL_TIME, query_limits.MAX_SUMMED)
        seconds |= verdict_history.seconds_in_state(connection, furnace, parts)
        without_verdict = max(0, round(past.seconds - sum(seconds.values()), 6))
        if "monitor" not in registry.active(connection, furnace):
            seconds[State.NO_MODEL] = without_verdict
        elif without_verdict:
            seconds[NOT_SCORED] = min(without_verdict, verdict_history.seconds_not_scored(connection, furnace, past))
            seconds[State.STALE] += round(without_verdict - seconds[NOT_SCORED], 6)
    return seconds


def _tag_figures(catalogue: TagCatalogue, series: SeriesStore, span: Span, now: datetime) -> list[schemas.TagFigures]:
    found = catalogue.read(series, catalogue.stored, span, ALL_TIME)
    return [_figures(name, catalogue.kind(name), found.get(name), span, now) for name in catalogue.stored]


def _figures(name: str, kind: Kind, found: Buckets | None, span: Span, now: datetime) -> schemas.TagFigures:
    if found is None:
        return (
            schemas.TagFigures(tag=name, coverage=0)
            if kind is Kind.READING
            else schemas.TagFigures(tag=name, samples=0)
        )
    [total] = buckets.to_figures(found)
    fields: dict[str, object] = {"tag": name, "invalid": total.invalid}
    if total.invalid:
        fields |= {"invalid_low": total.invalid_low, "invalid_high": total.invalid_high}
    if total.weight:
        fields |= {"mean": total.mean, "low": total.low, "high": total.high}
    if total.weight and kind is Kind.CHARGE:
        fields["total"] = round(total.mean * total.readings, 6)
    if kind is Kind.READING:
        fields["coverage"] = schemas.coverage(total.weight, span, now)
    else:
        fields["samples"] = total.readings
    return schemas.TagFigures.model_validate(fields)
