"""Correlating one tag with each of several others, at every lag."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.indexers import BaseIndexer

from tuyere.analysis.correlation import Correlation, correlate
from tuyere.analysis.selection import Selection, Values

MAX_LAG = 24  # steps, each way
DRIFT_STEPS = 7 * MAX_LAG  # long enough to leave all that the lags can show


def correlate_by_lag(
    selection: Selection, xs: Sequence[str], y: str, *, keep_drift: bool
) -> dict[str, list[Correlation]]:
    """The drift is found from all the counted steps, so that it does not depend on the conditions."""
    values = {tag: selection.values(tag) for tag in {*xs, y}}
    if not keep_drift:
        values = {tag: without_drift(own) for tag, own in values.items()}
    found = {}
    for x in xs:
        for_x, for_y = selection.for_pairs(x, y)
        x_values = np.where(for_x.selected, values[x], np.nan)
        y_values = np.where(for_y.selected, values[y], np.nan)
        found[x] = correlate(x_values, y_values, range(-MAX_LAG, MAX_LAG + 1))
    return found


def without_drift(values: Values) -> Values:
    """Subtract the running median, so that two tags do not correlate only because both changed over the months."""
    is_known = ~np.isnan(values)
    if not is_known.any():
        return values
    first, last = np.flatnonzero(is_known)[[0, -1]]
    part = slice(first, last + 1)
    result = values.copy()
    result[part] -= pd.Series(values[part]).rolling(_CentredWindows(), min_periods=1).median().to_numpy()
    return result


class _CentredWindows(BaseIndexer):
    """Windows that shrink on both sides near the ends. One-sided ones would leave some of a trend there."""

    def get_window_bounds(
        self,
        num_values: int = 0,
        min_periods: int | None = None,
        center: bool | None = None,
        closed: str | None = None,
        step: int | None = None,
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        positions = np.arange(num_values, dtype=np.int64)
        half = np.minimum(positions, positions[::-1]).clip(max=DRIFT_STEPS // 2)
        return positions - half, positions + half + 1
