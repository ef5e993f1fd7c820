"""The monitor's verdicts as rows, for `tuyere monitor score` and for notebooks."""

from collections.abc import Callable, Iterator
from zoneinfo import ZoneInfo

import pandas as pd

from tuyere.detection.inputs import MISSED_SAMPLES_BRIDGED
from tuyere.detection.interface import MonitorModel
from tuyere.messages.results import Verdict, round_significant
from tuyere.reports.formatting import format_duration

COLUMNS = (
    *("time", "state", "statistic", "limit", "exceeded", "alarm", "condition", "top_variable", "bad_tags"),
    *("caution", "caution_level", "caution_cause"),
)
CONTRIBUTION_COLUMNS = ("time", "tag", "contribution", "actual", "expected", "difference", "unit")


def verdict_row(verdict: Verdict) -> tuple[object, ...]:
    """Return the cells of `COLUMNS`, each of which is a field of the verdict."""
    return tuple(";".join(verdict.bad_tags) if name == "bad_tags" else getattr(verdict, name) for name in COLUMNS)


def spacing_notes(model: MonitorModel, rows: pd.DataFrame) -> list[str]:
    """Return a warning if these rows are so far apart that most steps will be stale."""
    spacing = pd.Timedelta(rows.index.unique().to_series().diff().median())
    if spacing > (MISSED_SAMPLES_BRIDGED + 1) * model.inputs.step:
        return [f"the data has a row every {format_duration(spacing)}, so most steps are stale; refit on such data"]
    return []


def contribution_rows(verdict: Verdict, zone: ZoneInfo, unit: Callable[[str], str]) -> Iterator[tuple[object, ...]]:
    """Yield a row for each signal that was judged. The difference is actual minus expected."""
    time = verdict.time.astimezone(zone).isoformat()
    for tag, share in verdict.contributions.items():
        actual = verdict.actual.get(tag)
        expected = verdict.expected.get(tag)
        difference = None if actual is None or expected is None else round_significant(actual - expected)
        yield time, tag, share, actual, expected, difference, unit(tag)
