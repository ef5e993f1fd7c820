"""Summing up verdicts by step: their worst figures, the time in each state, and their contributions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from tuyere.durations import to_microseconds
from tuyere.messages.sparse import rows_to_dicts
from tuyere.plant.states import State
from tuyere.storage.history import verdict_blocks
from tuyere.storage.history.buckets import SECOND_US, concatenate, ends_of, run_starts
from tuyere.storage.history.steps import Step
from tuyere.storage.history.verdict_blocks import VerdictSummaries
from tuyere.storage.history.verdict_packing import PRECEDENCE, Summaries
from tuyere.storage.models import registry
from tuyere.storage.spans import Span

# Normal time is divided into these two. It is left as "normal" where nothing is known of cautions.
CALM = "calm"
CAUTION = "caution"
_TIME_STATES = (*(state.value for state in PRECEDENCE), CALM, CAUTION)
# Contributions have three decimals and times six, so rounding a sum undoes whatever the order of adding did to it.
_DECIMALS = 6

# Some verdicts, the last at or before `time`. Rollups store these bytes, so a change needs a migration.
# The earliest verdict with the highest `statistic` is at `peak_at`, in the block that ends at `peak_block`.
# `caution_known` of the verdicts have a caution or a level, and in `caution_steps` of those a caution was active.
FIGURES = np.dtype(
    [
        *((name, "<i8") for name in ("time", "peak_at", "peak_block")),
        *((name, "<f8") for name in ("statistic", "limit", "caution_level")),
        *((name, "<i4") for name in ("steps", "judged", "caution_steps", "caution_known")),
        *((name, "i1") for name in ("precedence", "exceeded", "alarm")),
    ]
)
VerdictFigures = NDArray[np.void]


class Sums(NamedTuple):
    """Amounts by name, added up over `steps` verdicts."""

    steps: int
    amounts: Mapping[str, float]

    @classmethod
    def of(cls, parts: Sequence["Sums"]) -> "Sums":
        return cls(sum(part.steps for part in parts), sum_by_key(part.amounts for part in parts))


def sum_by_key(parts: Iterable[Mapping[str, float]]) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for part in parts:
        for name, value in part.items():
            totals[name] += value
    return {name: round(total, _DECIMALS) for name, total in totals.items()}


def read_figures(connection: Connection, furnace: str, span: Span, step: Step) -> VerdictFigures:
    pieces = verdict_blocks.read_summaries(connection, furnace, span)
    return merge([merge([_to_figures(piece)], step) for piece in pieces], step)


def merge(pieces: Sequence[VerdictFigures], step: Step) -> VerdictFigures:
    """Merge figures that are in order of time into longer steps."""
    if not any(map(len, pieces)):
        return np.empty(0, FIGURES)
    figures = concatenate(pieces)
    ends, first = _split(figures["time"], step)
    merged = np.empty(len(first), FIGURES)
    merged["time"] = ends
    for name in "statistic", "caution_level", "precedence", "exceeded", "alarm":
        merged[name] = np.fmax.reduceat(figures[name], first)
    merged["limit"] = np.fmin.reduceat(figures["limit"], first)
    for name in "steps", "judged", "caution_steps", "caution_known":
        merged[name] = np.add.reduceat(figures[name], first)
    # In a step that has no statistic, every row counts as a peak.
    highest = merged["statistic"].repeat(np.diff(first, append=len(figures)))
    peaks = np.flatnonzero((figures["statistic"] == highest) | np.isnan(highest))
    for name in "peak_at", "peak_block":
        merged[name] = figures[name][peaks[peaks.searchsorted(first)]]
    return merged


def read_seconds(connection: Connection, furnace: str, span: Span, step: timedelta) -> dict[int, Sums]:
    """Return the seconds in each state, by the end of each step. A verdict counts for the whole of its own step."""
    parts = []
    for piece in verdict_blocks.read_summaries(connection, furnace, span):
        parts += _sum_rows(piece.summaries["time"], _TIME_STATES, _seconds_by_state(connection, furnace, piece), step)
    return _add_by_step(parts)


def read_overhang(connection: Connection, furnace: str, time: datetime) -> dict[str, float]:
    """Return how far the step of the first verdict after a time reaches back before that time, by state."""
    following = verdict_blocks.first_after(connection, furnace, time)
    if not following:
        return {}
    after_s = (following.summaries["time"] - to_microseconds(time)) / SECOND_US
    return rows_to_dicts(_TIME_STATES, np.maximum(0, _seconds_by_state(connection, furnace, following) - after_s))[0]


def read_contributions(connection: Connection, furnace: str, span: Span, step: timedelta) -> dict[int, Sums]:
    """Return each signal's contributions, by the end of each step."""
    parts = []
    for signals, blocks in verdict_blocks.by_signals(verdict_blocks.read_blocks(connection, furnace, span)):
        summaries = verdict_blocks.unpack_summaries(blocks)
        [contributions] = verdict_blocks.unpack_values(blocks, tables=1)
        inside = verdict_blocks.rows_in(summaries, span)
        parts += _sum_rows(summaries["time"][inside], signals, contributions[inside], step)
    return _add_by_step(parts)


def _to_figures(verdicts: VerdictSummaries) -> VerdictFigures:
    summaries = verdicts.summaries
    figures = np.empty(len(summaries), FIGURES)
    for name in "time", "statistic", "limit", "caution_level", "precedence", "alarm":
        figures[name] = summaries[name]
    figures["peak_at"] = summaries["time"]
    figures["peak_block"] = verdicts.block_times
    figures["steps"] = 1
    figures["judged"] = ~np.isnan(summaries["statistic"])
    figures["exceeded"] = summaries["exceeded"] > 0
    figures["caution_steps"] = summaries["caution"] > 0
    figures["caution_known"] = _is_caution_known(summaries)
    return figures


def _is_caution_known(summaries: Summaries) -> NDArray[np.bool_]:
    return np.asarray((summaries["caution"] > 0) | ~np.isnan(summaries["caution_level"]))


def _time_states(summaries: Summaries) -> NDArray[np.intp]:
    is_divided = (summaries["precedence"] == PRECEDENCE.index(State.NORMAL)) & _is_caution_known(summaries)
    divided = np.where(summaries["caution"] > 0, _TIME_STATES.index(CAUTION), _TIME_STATES.index(CALM))
    return np.where(is_divided, divided, summaries["precedence"])


def _seconds_by_state(connection: Connection, furnace: str, verdicts: VerdictSummaries) -> NDArray[np.float64]:
    """Return a row for each verdict, with the seconds that it covers in its state's column and NaN in the others."""
    models = verdicts.model_ids.tolist()
    steps_s = {model: registry.monitor_step_s(connection, furnace, model) for model in set(models)}
    # A new model's first step can reach back into the old model's last step.
    gaps_s = (verdicts.summaries["time"] - verdicts.times_before) / SECOND_US
    covered_s = np.minimum([steps_s[model] for model in models], gaps_s)
    by_state = np.full((len(models), len(_TIME_STATES)), np.nan)
    by_state[np.arange(len(models)), _time_states(verdicts.summaries)] = covered_s
    return by_state


def _split(times: NDArray[np.int64], step: Step) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """Return the end of each step that holds some of the times, and the index of its first time."""
    ends = ends_of(times, step)
    first = run_starts(ends)
    return ends[first], first


def _sum_rows(
    times: NDArray[np.int64], names: Sequence[str], rows: NDArray[np.float64], step: timedelta
) -> list[tuple[int, Sums]]:
    """Add up the rows in each step. NaN is no amount, and a row of nothing else is not counted."""
    ends, first = _split(times, step)
    is_known = ~np.isnan(rows)
    totals = np.add.reduceat(np.where(is_known, rows, 0), first).round(_DECIMALS)
    totals[~np.logical_or.reduceat(is_known, first)] = np.nan
    counts = np.add.reduceat(is_known.any(axis=1), first, dtype=int)
    return list(zip(ends.tolist(), map(Sums, counts.tolist(), rows_to_dicts(names, totals)), strict=True))


def _add_by_step(parts: list[tuple[int, Sums]]) -> dict[int, Sums]:
    by_end: dict[int, Sums] = {}
    for end, sums in parts:
        by_end[end] = Sums.of([by_end[end], sums]) if end in by_end else sums
    return by_end
