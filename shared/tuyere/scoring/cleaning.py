"""The status paper's three rules for training data: repeats, gaps and outliers."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from tuyere.models.modelfile import Array

MAX_MISSING_SHARE = 0.05
# A column with one value this often has so small a spread that any move would swamp the other parameters.
NEARLY_CONSTANT_SHARE = 0.95
# Any real sample of thousands fails a significance test, so normality is judged by how straight its plot is.
MIN_STRAIGHTNESS = 0.98
_NEIGHBOURS = 4


@dataclass(frozen=True)
class CleanedTable:
    """A cleaned table, with the reason why each `dropped` column was left out.

    `removed` counts, for each column kept, the values blanked as `repeats`, `filled` in, and blanked as `outliers`.
    """

    table: pd.DataFrame
    dropped: dict[str, str]
    removed: pd.DataFrame

    def notes(self) -> list[str]:
        repeated, filled, outlying = map(int, self.removed.sum())
        totals = f"cleaning blanked {repeated:,} repeats and {outlying:,} outliers, and filled {filled:,} values"
        return [*(f"left out {name}: {why}" for name, why in self.dropped.items()), totals]


def clean_table(
    table: pd.DataFrame,
    carried: Collection[str] = (),
    *,
    held: Collection[str] = (),
    max_missing: float = MAX_MISSING_SHARE,
    max_fill: float = math.inf,
) -> CleanedTable:
    """Apply the rules to hourly rows. A column is dropped if over `max_missing` of it is repeated or missing.

    `carried` columns hold analyses carried forward, whose repeats and extremes are real. So are the repeats of `held`
    columns, which were stored only when they changed. Gaps of more than `max_fill` rows are left open.
    """
    kept = {}
    dropped = {}
    removed = {}
    for name in table.columns:
        repeated = find_repeats(table[name]) & (name not in carried and name not in held)
        values = table[name].mask(repeated)
        if table[name].nunique() == 1:
            dropped[name] = "it is constant"
        elif table[name].value_counts(normalize=True).max() >= NEARLY_CONSTANT_SHARE:
            dropped[name] = "it is nearly constant"
        elif repeated.mean() > max_missing:
            dropped[name] = f"{repeated.mean():.0%} of its hours repeat the one before"
        elif values.isna().mean() > max_missing:
            dropped[name] = f"it has no valid value in {values.isna().mean():.0%} of hours"
        elif values.count() < _NEIGHBOURS:
            dropped[name] = "it has too few values"
        else:
            gap = values.isna().groupby(values.notna().cumsum()).transform("sum")
            filled = values.fillna(fill_by_lagrange(values).where(gap <= max_fill))
            outlying = find_outliers(filled) & (name not in carried)
            kept[name] = filled.mask(outlying)
            removed[name] = repeated.sum(), filled.count() - values.count(), outlying.sum()
    counts = pd.DataFrame(removed, index=["repeats", "filled", "outliers"], dtype=int).T
    return CleanedTable(pd.DataFrame(kept, table.index), dropped, counts)


def find_repeats(values: pd.Series) -> pd.Series:
    """Mark all but the first of three or more equal values in a row. Zero is never a repeat: it means shut off.

    >>> find_repeats(pd.Series([1, 1, 2, 2, 2, 0, 0, 0])).astype(int).tolist()
    [0, 0, 0, 1, 1, 0, 0, 0]
    """
    same = values == values.shift()
    run_length = values.groupby((~same).cumsum()).transform("size")
    return same & (run_length >= 3) & (values != 0)


def fill_by_lagrange(values: pd.Series) -> pd.Series:
    """Fill gaps with the cubic through the four nearest values, kept within their range so it cannot swing."""
    times = (values.index - values.index[0]).to_numpy().astype(float)
    filled = values.to_numpy(copy=True)
    known = np.flatnonzero(values.notna())
    gaps = np.flatnonzero(values.isna())
    first = np.clip(np.searchsorted(known, gaps) - _NEIGHBOURS // 2, 0, len(known) - _NEIGHBOURS)
    near = known[first + np.arange(_NEIGHBOURS)[:, None]]
    x = times[near]
    y = filled[near]
    cubic = sum(
        y[i] * np.prod([(times[gaps] - x[j]) / (x[i] - x[j]) for j in range(_NEIGHBOURS) if j != i], axis=0)
        for i in range(_NEIGHBOURS)
    )
    filled[gaps] = np.clip(cubic, y.min(axis=0), y.max(axis=0))
    return pd.Series(filled, values.index)


def find_outliers(values: pd.Series) -> pd.Series:
    """Mark the values beyond the box plot's whiskers, if the values are close to normal. Zero is never an outlier."""
    lower, upper = values.quantile([0.25, 0.75])
    whisker = 1.5 * (upper - lower)
    beyond = (values < lower - whisker) | (values > upper + whisker)
    return beyond & (values != 0) & (_straightness(values.dropna().to_numpy()) >= MIN_STRAIGHTNESS)


def _straightness(values: Array) -> float:
    """Return Filliben's correlation for the normal probability plot. scipy.stats has it, but is slow to import."""
    if not np.ptp(values):
        return 0.0
    count = len(values)
    levels = (np.arange(1, count + 1) - 0.3175) / (count + 0.365)
    levels[-1] = 0.5 ** (1 / count)
    levels[0] = 1 - levels[-1]
    return float(np.corrcoef(ndtri(levels), np.sort(values))[0, 1])
