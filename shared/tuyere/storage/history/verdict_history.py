"""Reading verdicts over spans of any length. The `parts` of a span come from `verdict_rollups.plan`."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from itertools import chain
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter
from pydantic_core import from_json
from sqlalchemy import Connection, Text, func, select

from tuyere.durations import HOUR, SECOND
from tuyere.plant.states import State
from tuyere.storage.history import archive, verdict_blocks, verdict_figures, verdict_rollups
from tuyere.storage.history.buckets import concatenate, to_times, with_none
from tuyere.storage.history.steps import Step
from tuyere.storage.history.verdict_figures import Sums, VerdictFigures, sum_by_key
from tuyere.storage.history.verdict_packing import PRECEDENCE
from tuyere.storage.schema import history as history_tables
from tuyere.storage.spans import ALL_TIME, Span, SpanPart, covered_s, subtract_spans

_rollup = history_tables.verdict_rollups.c
_ALL_SECONDS = func.group_concat(_rollup.seconds, type_=Text)  # one text is quicker to read than hundreds of rows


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


class Peaks(NamedTuple):
    """One verdict for each step, oldest first. `times` are the steps' ends, and `judged_at` the verdicts' own times."""

    times: list[datetime]
    statistics: list[float]
    judged_at: list[datetime]
    contributions: dict[str, list[float | None]]
    actual: dict[str, list[float | None]]
    expected: dict[str, list[float | None]]


_POINTS = TypeAdapter(list[VerdictPoint])


def read_points(connection: Connection, furnace: str, parts: Sequence[SpanPart], step: Step) -> list[VerdictPoint]:
    """Merge verdicts into steps, oldest first, with the highest statistic of each. Empty steps are left out."""
    figures = _read_figures(connection, furnace, parts, step)
    known = figures["caution_known"]
    columns = {name: figures[name].tolist() for name in ("exceeded", "alarm", "steps", "judged")}
    columns |= {name: with_none(figures[name]) for name in ("statistic", "limit", "caution_level")}
    columns["time"] = to_times(figures["time"])
    columns["state"] = [PRECEDENCE[place] for place in figures["precedence"].tolist()]
    columns["caution_share"] = with_none(figures["caution_steps"] / np.where(known, known, np.nan))
    rows = zip(*columns.values(), strict=True)
    return _POINTS.validate_python([dict(zip(columns, row, strict=True)) for row in rows])


def read_peaks(connection: Connection, furnace: str, parts: Sequence[SpanPart], step: Step) -> Peaks:
    """Return each step's earliest verdict with the highest statistic. Steps that have no statistic are left out."""
    figures = _read_figures(connection, furnace, parts, step)
    figures = figures.compress(figures["judged"] > 0)
    blocks = verdict_blocks.find_blocks(connection, furnace, list(set(figures["peak_block"].tolist())))
    signals = list(dict.fromkeys(chain.from_iterable(dict.fromkeys(block.signals for block in blocks))))
    columns = {signal: column for column, signal in enumerate(signals)}
    values = np.full((3, len(figures), len(signals)), np.nan)
    for own_signals, run in verdict_blocks.by_signals(blocks):
        own = slice(*figures["peak_at"].searchsorted([run[0].first_us, run[-1].last_us + 1]))
        own_columns = [columns[signal] for signal in own_signals]
        values[:, own, own_columns] = verdict_blocks.values_at(run, figures["peak_at"][own])
    contributions, actual, expected = (
        {
            signal: with_none(column)
            for signal, column in zip(signals, table.T, strict=True)
            if not np.isnan(column).all()
        }
        for table in values
    )
    return Peaks(
        to_times(figures["time"]),
        figures["statistic"].tolist(),
        to_times(figures["peak_at"]),
        contributions,
        actual,
        expected,
    )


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
    whole = from_json(f"[{verdict_rollups.read(connection, furnace, parts, _ALL_SECONDS).scalar() or ''}]")
    for span in _not_rolled_up(parts):
        whole += [sums.amounts for sums in verdict_figures.read_seconds(connection, furnace, span, ALL_TIME).values()]
    before = verdict_figures.read_overhang(connection, furnace, parts[0].span.start)
    early = {state: -seconds for state, seconds in before.items()}
    late = verdict_figures.read_overhang(connection, furnace, parts[-1].span.end)
    return {state: seconds for state, seconds in sum_by_key([*whole, early, late]).items() if seconds}


def seconds_not_scored(connection: Connection, furnace: str, span: Span) -> float:
    """Return the seconds of a span that have readings but no verdict."""
    recorded = archive.recorded_spans(connection, furnace, span)
    return covered_s(subtract_spans(recorded, verdict_blocks.scored_spans(connection, furnace, span)))


def seconds_by_hour(
    connection: Connection, furnace: str, ends: Collection[datetime]
) -> dict[datetime, Mapping[str, float]]:
    """Return the seconds in each state for some hours, which may lie far apart."""
    query = select(_rollup.time, _rollup.seconds).filter_by(furnace=furnace, size_s=HOUR // SECOND)
    found = {row.time: row.seconds for row in connection.execute(query.where(_rollup.time.in_(ends)))}
    for end in set(ends) - found.keys():
        raw = verdict_figures.read_seconds(connection, furnace, Span(end - HOUR, end), HOUR)
        found[end] = Sums.of(list(raw.values())).amounts
    return found


def _read_figures(connection: Connection, furnace: str, parts: Sequence[SpanPart], step: Step) -> VerdictFigures:
    packed = verdict_rollups.read(connection, furnace, parts, _rollup.figures).scalars()
    pieces = [verdict_figures.merge([verdict_rollups.unpack_figures(packed)], step)]
    pieces += [verdict_figures.read_figures(connection, furnace, span, step) for span in _not_rolled_up(parts)]
    figures = concatenate(pieces)
    # Each piece is dated by the end of its step, so it is the peaks that show the order.
    return verdict_figures.merge([figures.take(figures["peak_at"].argsort())], step)


def _not_rolled_up(parts: Sequence[SpanPart]) -> list[Span]:
    return [part.span for part in parts if not part.size]
