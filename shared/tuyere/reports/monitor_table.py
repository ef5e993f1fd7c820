"""The monitor's verdicts as rows, for `tuyere monitor score` and for notebooks."""

from collections.abc import Callable, Iterator
from zoneinfo import ZoneInfo

import pandas as pd

from tuyere.detection.inputs import MISSED_SAMPLES_BRIDGED, median_interval
from tuyere.detection.interface import MonitorModel
from tuyere.messages.results import Verdict, round_significant
from tuyere.reports.formatting import format_duration

COLUMNS = (
    *("time", "state", "statistic", "limit", "exceeded", "alarm", "condition", "top_variable", "bad_tags"),
    *("caution", "caution_level", "caution_cause"),
)
CONTRIBUTION_COLUMNS = ("time", "tag", "contribution", "actual", "expected", "difference", "unit")


def verdict_row(verdict: Verdict) -> tuple[object, ...]:
    judged = verdict.statistic, verdict.limit, verdict.exceeded, verdict.alarm
    named = verdict.condition, verdict.top_variable, ";".join(verdict.bad_tags)
    caution = verdict.caution, verdict.caution_level, verdict.caution_cause
    return verdict.time, verdict.state, *judged, *named, *caution


def spacing_notes(model: MonitorModel, rows: pd.DataFrame) -> list[str]:
    """Why the table will be mostly stale, if these first rows show that it will."""
    spacing = median_interval(rows.notna().any(axis=1).astype(float))
    if spacing and spacing > (MISSED_SAMPLES_BRIDGED + 1) * model.inputs.step:
        return [f"the data has a row every {format_duration(spacing)}, so most steps are stale; refit on such data"]
    return []


def contribution_rows(verdict: Verdict, zone: ZoneInfo, unit: Callable[[str], str]) -> Iterator[tuple[object, ...]]:
    """A row for each signal that was judged. The difference is actual less expected."""
    time = verdict.time.astimezone(zone).isoformat()
    for tag, share in verdict.contributions.items():
        actual, expected = verdict.actual.get(tag), verdict.expected.get(tag)
        difference = None if actual is None or expected is None else round_significant(actual - expected)
        yield time, tag, share, actual, expected, difference, unit(tag)
