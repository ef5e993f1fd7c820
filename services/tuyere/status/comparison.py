"""Comparing two status models by the indices and forecasts of their back-tests."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from math import isnan

import pandas as pd

from tuyere.messages.results import Forecast, HourStatus, Result, round_significant
from tuyere.messages.track_record import TrackRecord
from tuyere.models.kind import Backtest
from tuyere.models.performance import forecast_lines
from tuyere.plant.states import Grade
from tuyere.reports.formatting import format_percent
from tuyere.storage.models.assessments import IndexShift, StatusBacktest, StatusComparison
from tuyere.storage.spans import Span


def compare_indices(backtest: Backtest) -> StatusComparison:
    indices, forecasts = zip(*(_collect(results, backtest.span) for results in backtest.runs), strict=True)
    table = pd.DataFrame(dict(enumerate(indices))).sort_index()
    candidate, *active = (_summarize(table[number], issued) for number, issued in enumerate(forecasts))
    both = table.dropna()
    return StatusComparison(
        hours=list(table.index),
        candidate=candidate,
        active=active[0] if active else None,
        shift=_measure_shift(both[0], both[1]) if active and len(both) > 1 else None,
    )


def describe(comparison: StatusComparison) -> Iterator[str]:
    for name, run in ("this", comparison.candidate), ("active", comparison.active):
        if run:
            grades = ", ".join(f"{count} {grade}" for grade, count in run.grades.items())
            yield f"{name}: graded {run.graded_h:,} h, {grades}"
            yield from (f"  {line}" for line in forecast_lines(run.forecasts))
    if shift := comparison.shift:
        spread = f", spreads {shift.spread:.2f} times as wide" if shift.spread else ""
        regraded = format_percent(shift.regraded)
        yield f"the index moves {shift.mean:+.1f} points{spread}; {regraded} of hours change grade"


def _collect(results: Iterable[Result], span: Span) -> tuple[pd.Series, dict[str, list[Forecast]]]:
    """Return each hour's index as it was first given, and the forecasts by target."""
    index: dict[datetime, float | None] = {}
    forecasts = defaultdict(list)
    for result in results:
        if isinstance(result, HourStatus) and result.time > span.start:
            index[result.time] = result.first_index
        elif isinstance(result, Forecast) and result.issued_at > span.start:
            forecasts[result.target].append(result)
    return pd.Series(index, dtype=float), forecasts


def _summarize(index: pd.Series, forecasts: dict[str, list[Forecast]]) -> StatusBacktest:
    graded = index.dropna()
    records = {target: TrackRecord.of(issued) for target, issued in forecasts.items()}
    return StatusBacktest(
        graded_h=len(graded),
        mean=_round_or_none(graded.mean()),
        deviation=_round_or_none(graded.std()),
        grades=dict.fromkeys(Grade, 0) | Counter(map(Grade.of, graded)),
        forecasts={target: record for target, record in records.items() if record},
        index=list(map(_round_or_none, index.round(2))),
    )


def _measure_shift(candidate: pd.Series, active: pd.Series) -> IndexShift:
    both_vary = candidate.std() > 0 and active.std() > 0
    return IndexShift(
        mean=round_significant((candidate - active).mean()),
        spread=round_significant(candidate.std() / active.std()) if both_vary else None,
        correlation=round_significant(candidate.corr(active)) if both_vary else None,
        regraded=round_significant((candidate.map(Grade.of) != active.map(Grade.of)).mean()),
    )


def _round_or_none(value: float) -> float | None:
    return None if isnan(value) else round_significant(value)
