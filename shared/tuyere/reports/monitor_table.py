"""The monitor's verdicts as tables, for `tuyere monitor score` and for notebooks."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from tuyere.detection.inputs import MISSED_SAMPLES_BRIDGED
from tuyere.detection.interface import MonitorModel
from tuyere.messages.results import Verdicts
from tuyere.messages.rounding import round_significant_array
from tuyere.models.modelfile import Array
from tuyere.plant.states import State
from tuyere.reports.formatting import format_duration

COLUMNS = (
    *("time", "state", "statistic", "limit", "exceeded", "alarm", "condition", "top_variable", "bad_tags"),
    *("caution", "caution_level", "caution_cause"),
)
CONTRIBUTION_COLUMNS = ("time", "tag", "contribution", "actual", "expected", "difference", "unit")


def verdict_columns(verdicts: Verdicts) -> list[Array]:
    """Return an array for each of `COLUMNS`. An empty cell is NaN among numbers, and otherwise None."""
    is_judged = ~np.isnan(verdicts.statistic)
    bad_tags = np.full(len(verdicts), "", object)
    for row in np.flatnonzero(verdicts.is_bad.any(axis=1)).tolist():
        bad_tags[row] = ";".join(verdicts.bad_tags(row))
    return [
        verdicts.times.astype("datetime64[us]"),
        verdicts.states,
        verdicts.statistic,
        np.where(is_judged, verdicts.limit, np.nan),
        np.where(is_judged, verdicts.exceeded, np.array(None)),
        verdicts.alarm,
        verdicts.conditions,
        verdicts.top_variables,
        bad_tags,
        verdicts.caution,
        verdicts.caution_level,
        verdicts.caution_causes,
    ]


def count_states(verdicts: Verdicts) -> Counter[str]:
    """Count the steps in each state. A normal step under a caution counts as "caution"."""
    return Counter(np.where(verdicts.caution & verdicts.is_in(State.NORMAL), "caution", verdicts.states).tolist())


def spacing_notes(model: MonitorModel, rows: pd.DataFrame) -> list[str]:
    """Return a warning if these rows are so far apart that most steps will be stale."""
    spacing = pd.Timedelta(rows.index.unique().to_series().diff().median())
    if spacing > (MISSED_SAMPLES_BRIDGED + 1) * model.inputs.step:
        return [f"the data has a row every {format_duration(spacing)}, so most steps are stale; refit on such data"]
    return []


def contribution_columns(verdicts: Verdicts, unit: Callable[[str], str]) -> list[Array]:
    """Return an array for each of `CONTRIBUTION_COLUMNS`, with a row for each step and signal that was judged."""
    judged = np.nonzero(~np.isnan(verdicts.contributions))
    rows, columns = judged
    actual = verdicts.actual[judged]
    expected = verdicts.expected[judged]
    return [
        verdicts.times[rows].astype("datetime64[us]"),
        np.array(verdicts.signals, object)[columns],
        verdicts.contributions[judged],
        actual,
        expected,
        round_significant_array(actual - expected),
        np.array([unit(signal) for signal in verdicts.signals], object)[columns],
    ]
