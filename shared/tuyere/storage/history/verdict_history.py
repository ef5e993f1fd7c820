"""Reading verdicts over spans of any length. The `parts` of a span come from `verdict_rollups.plan`."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import BigInteger, Connection, Select, Subquery, case, cast, func, literal, select, union_all

from tuyere.durations import SECOND, step_end
from tuyere.messages.results import Verdict
from tuyere.plant.states import State
from tuyere.storage.history import verdict_rollups
from tuyere.storage.history.verdict_rollups import PRECEDENCE, VerdictRollup, sum_by_key
from tuyere.storage.schema import history as history_tables
from tuyere.storage.schema.results import verdicts
from tuyere.storage.spans import Span, SpanPart, in_span, step_key

_column = verdicts.c
# A verdict in the shape of a rollup.
_AS_ROLLUP = {
    "precedence": case(*((_column.state == state, rank) for rank, state in enumerate(PRECEDENCE))),
    "peak_at": _column.time,
    "steps": literal(1),
    "judged": case((_column.statistic.is_(None), 0), else_=1),
    "caution_steps": case((_column.caution, 1), else_=0),
    "caution_known": case((_column.caution | _column.caution_level.is_not(None), 1), else_=0),
}


class VerdictPoint(BaseModel):
    time: datetime
    state: State = Field(description="alarm if any verdict was; normal only if all were")
    statistic: float | None = Field(description="The highest D²")
    limit: float | None = Field(description="The lowest R²")
    exceeded: bool
    alarm: bool
    steps: int = Field(description="Verdicts in this point")
    judged: int = Field(description="The verdicts that have a statistic")
    caution_level: float | None = Field(description="The highest. 0 is calm, and a caution begins at 1")
    caution_share: float | None = Field(
        description="Of the verdicts that have a caution or a level, the share under a caution. Null is not calm"
    )


def read_points(connection: Connection, furnace: str, parts: Sequence[SpanPart], step: timedelta) -> list[VerdictPoint]:
    """Merge verdicts into steps, oldest first, with the highest statistic of each. Empty steps are left out."""
    highest = "precedence", "statistic", "exceeded", "alarm", "caution_level"
    counts = "steps", "judged", "caution_steps", "caution_known"
    column = _rows(furnace, parts, "time", "limit", *highest, *counts).c
    query = select(
        func.min(column.time).label("first"),
        func.min(column.limit).label("limit"),
        *(func.max(column[name]).label(name) for name in highest),
        *(cast(func.sum(column[name]), BigInteger).label(name) for name in counts),
    )
    points = []
    for row in connection.execute(query.group_by(step_key(column.time, step)).order_by("first")):
        figures = row._asdict() | {"state": PRECEDENCE[row.precedence], "exceeded": bool(row.exceeded)}
        share = row.caution_steps / row.caution_known if row.caution_known else None
        points.append(VerdictPoint(time=step_end(row.first, step), caution_share=share, **figures))
    return points


def peaks(connection: Connection, furnace: str, parts: Sequence[SpanPart], step: timedelta) -> dict[datetime, Verdict]:
    """Return each step's earliest verdict with the highest statistic, by the step's end and oldest first."""
    column = _rows(furnace, parts, "peak_at", "statistic").c
    place = func.row_number().over(
        partition_by=step_key(column.peak_at, step), order_by=[column.statistic.desc(), column.peak_at]
    )
    ranked = select(column.peak_at, place.label("place")).where(column.statistic.is_not(None)).subquery()
    times = connection.scalars(select(ranked.c.peak_at).where(ranked.c.place == 1)).all()
    query = select(verdicts).where(_column.furnace == furnace, _column.time.in_(times)).order_by(_column.time)
    return {step_end(row.time, step): Verdict(**row._asdict()) for row in connection.execute(query)}


def total(connection: Connection, furnace: str, parts: Sequence[SpanPart]) -> VerdictRollup | None:
    """Sum up all the verdicts. SQL cannot sum contributions, since its JSON paths do not reach every tag name."""
    rollups = [rollup for part in parts for rollup in verdict_rollups.read(connection, furnace, part)]
    return VerdictRollup.of(parts[-1].span.end, rollups) if rollups else None


def seconds_in_state(connection: Connection, furnace: str, parts: Sequence[SpanPart]) -> dict[str, float]:
    """Return the seconds that verdicts cover, by state. CALM and CAUTION are apart from other normal time.

    A verdict whose step lies across an end of the span counts for the part inside.
    """
    whole = total(connection, furnace, parts)
    early = {state: -seconds for state, seconds in _overhang(connection, furnace, parts[0].span.start).items()}
    late = _overhang(connection, furnace, parts[-1].span.end)
    found = sum_by_key([whole.seconds if whole else {}, early, late])
    return {state: seconds for state, seconds in found.items() if seconds}


def _overhang(connection: Connection, furnace: str, time: datetime) -> dict[str, float]:
    """Return how far the step of the first verdict after a time reaches back before that time, by state."""
    following = connection.scalar(select(func.min(_column.time)).where(_column.furnace == furnace, _column.time > time))
    if not following:
        return {}
    (first,) = verdict_rollups.read(connection, furnace, SpanPart(Span(time, following), None))
    return {state: max(0, seconds - Span(time, following).seconds) for state, seconds in first.seconds.items()}


def _rows(furnace: str, parts: Sequence[SpanPart], *names: str) -> Subquery:
    def select_part(part: SpanPart) -> Select[Any]:
        if part.size:
            table = history_tables.verdict_rollups
            query = select(*(table.c[name] for name in names)).filter_by(size_s=part.size // SECOND)
            return query.where(in_span(table, furnace, part.span))
        shaped = (_AS_ROLLUP[name].label(name) if name in _AS_ROLLUP else _column[name] for name in names)
        return select(*shaped).where(in_span(verdicts, furnace, part.span))

    return union_all(*map(select_part, parts)).subquery()
