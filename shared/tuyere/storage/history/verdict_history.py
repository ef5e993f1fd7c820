"""Reading verdicts over spans of any length. The `parts` of a span come from `verdict_rollups.plan`."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from math import isnan

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, TypeAdapter
from sqlalchemy import Connection

from tuyere.durations import from_microseconds, step_end
from tuyere.messages.verdicts import Verdict
from tuyere.plant.states import State
from tuyere.storage.history import verdict_blocks, verdict_figures, verdict_rollups
from tuyere.storage.history.buckets import concatenate
from tuyere.storage.history.verdict_figures import Sums, VerdictFigures, sum_by_key
from tuyere.storage.history.verdict_packing import PRECEDENCE
from tuyere.storage.schema import history as history_tables
from tuyere.storage.spans import ALL_TIME, Span, SpanPart

_rollup = history_tables.verdict_rollups.c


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


_POINTS = TypeAdapter(list[VerdictPoint])


def read_points(connection: Connection, furnace: str, parts: Sequence[SpanPart], step: timedelta) -> list[VerdictPoint]:
    """Merge verdicts into steps, oldest first, with the highest statistic of each. Empty steps are left out."""
    figures = _read_figures(connection, furnace, parts, step)
    known = figures["caution_known"]
    columns = {name: figures[name].tolist() for name in ("exceeded", "alarm", "steps", "judged")}
    columns |= {name: _with_none(figures[name]) for name in ("statistic", "limit", "caution_level")}
    columns["time"] = map(from_microseconds, figures["time"].tolist())
    columns["state"] = [PRECEDENCE[place] for place in figures["precedence"].tolist()]
    columns["caution_share"] = _with_none(figures["caution_steps"] / np.where(known, known, np.nan))
    rows = zip(*columns.values(), strict=True)
    return _POINTS.validate_python([dict(zip(columns, row, strict=True)) for row in rows])


def peaks(connection: Connection, furnace: str, parts: Sequence[SpanPart], step: timedelta) -> dict[datetime, Verdict]:
    """Return each step's earliest verdict with the highest statistic, by the step's end and oldest first."""
    figures = _read_figures(connection, furnace, parts, step)
    by_block = defaultdict(list)
    for time, block_time in figures[figures["judged"] > 0][["peak_at", "peak_block"]].tolist():
        by_block[block_time].append(time)
    blocks = verdict_blocks.find_blocks(connection, [furnace], list(by_block))
    return {step_end(peak.time, step): peak for block in blocks for peak in block.verdicts(by_block[block.last_us])}


def sum_contributions(connection: Connection, furnace: str, parts: Sequence[SpanPart]) -> Sums:
    """Add up each signal's contributions, over the verdicts that have any."""
    rollups = verdict_rollups.read(connection, furnace, parts, _rollup.contributing, _rollup.contributions)
    sums = list(map(Sums._make, rollups))
    for span in _not_rolled_up(parts):
        sums += verdict_figures.read_contributions(connection, furnace, span, ALL_TIME).values()
    return Sums.of(sums)


def seconds_in_state(connection: Connection, furnace: str, parts: Sequence[SpanPart]) -> dict[str, float]:
    """Return the seconds that verdicts cover, by state. CALM and CAUTION are apart from other normal time.

    A verdict whose step lies across an end of the span counts for the part inside.
    """
    whole = list(verdict_rollups.read(connection, furnace, parts, _rollup.seconds).scalars())
    whole += [_read_seconds(connection, furnace, span) for span in _not_rolled_up(parts)]
    early = {state: -seconds for state, seconds in _overhang(connection, furnace, parts[0].span.start).items()}
    late = _overhang(connection, furnace, parts[-1].span.end)
    return {state: seconds for state, seconds in sum_by_key([*whole, early, late]).items() if seconds}


def _overhang(connection: Connection, furnace: str, time: datetime) -> dict[str, float]:
    """Return how far the step of the first verdict after a time reaches back before that time, by state."""
    following = verdict_blocks.first_after(connection, furnace, time)
    if not following:
        return {}
    span = Span(time, following.time)
    return {state: max(0, whole - span.seconds) for state, whole in _read_seconds(connection, furnace, span).items()}


def _read_seconds(connection: Connection, furnace: str, span: Span) -> dict[str, float]:
    by_step = verdict_figures.read_seconds(connection, furnace, span, ALL_TIME)
    return sum_by_key(sums.amounts for sums in by_step.values())


def _read_figures(connection: Connection, furnace: str, parts: Sequence[SpanPart], step: timedelta) -> VerdictFigures:
    packed = verdict_rollups.read(connection, furnace, parts, _rollup.figures).scalars()
    pieces = [verdict_rollups.unpack_figures(packed)]
    pieces += [verdict_figures.read_figures(connection, furnace, span, step) for span in _not_rolled_up(parts)]
    figures = concatenate(pieces)
    # A raw piece is dated by the end of its step, so it is the peaks that show the order.
    return verdict_figures.merge([figures.take(figures["peak_at"].argsort())], step)


def _not_rolled_up(parts: Sequence[SpanPart]) -> list[Span]:
    return [part.span for part in parts if not part.size]


def _with_none(numbers: NDArray[np.float64]) -> list[float | None]:
    return [None if isnan(number) else number for number in numbers.tolist()]
