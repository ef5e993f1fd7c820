"""Reduces long series to what a plot can show."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
PLOT_COLUMNS = 900


def downsample(times_s: Floats, values: Floats, step_s: float, columns: int = PLOT_COLUMNS) -> tuple[Floats, Floats]:
    """Keep the first, last, lowest and highest point in each column of a plot, with a NaN at each gap.

    A gap is a NaN, or a step with no row.
    """
    times_s = times_s[~np.isnan(values)]
    values = values[~np.isnan(values)]
    if not len(values):
        return times_s, values
    gaps_before = np.cumsum(np.diff(times_s, prepend=times_s[0]) > 1.5 * step_s)
    column = ((times_s - times_s[0]) * columns // (times_s[-1] - times_s[0] + step_s)).astype(int)
    groups = pd.Series(values).groupby(column)
    kept = np.unique(np.concatenate([groups.head(1).index, groups.tail(1).index, groups.idxmin(), groups.idxmax()]))
    breaks = np.flatnonzero(np.diff(gaps_before[kept])) + 1
    return np.insert(times_s[kept], breaks, times_s[kept][breaks]), np.insert(values[kept], breaks, np.nan)


def find_gaps(times_s: Floats, step_s: float, start_s: float, end_s: float) -> Floats:
    """Return the parts of a span that these steps do not cover, as rows of start and end.

    >>> find_gaps(np.array([20.0, 30, 60]), 10, 0, 60).tolist()
    [[0.0, 10.0], [30.0, 50.0]]
    """
    spans = np.column_stack([np.append(start_s, times_s), np.append(times_s - step_s, end_s)])
    return spans.compress(spans[:, 1] - spans[:, 0] > step_s / 2, axis=0)


def merge_spans(spans: Floats, within_s: float) -> Floats:
    """Join spans that are at most `within_s` apart. They must be sorted by their start.

    >>> merge_spans(np.array([[0, 5], [6, 7], [20, 21]]), 2).tolist()
    [[0, 7], [20, 21]]
    """
    if not len(spans):
        return spans
    latest_end = np.maximum.accumulate(spans[:, 1])
    apart = spans[1:, 0] - latest_end[:-1] > within_s
    return np.column_stack([spans[np.append(True, apart), 0], latest_end[np.append(apart, True)]])
