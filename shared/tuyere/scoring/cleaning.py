"""The status paper's three rules for training data: repeats, gaps and outliers."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import probplot

MOST_LOST = 0.05
# Its spread would be so small that any move at all swamped the other parameters.
NEARLY_CONSTANT = 0.95
# Any real sample of thousands fails a significance test, so normality is judged by how straight its plot is.
STRAIGHT_ENOUGH = 0.98
_NEIGHBOURS = 4


@dataclass(frozen=True)
class CleanedTable:
    """`removed` counts, for each column kept, the values blanked as `repeats`, `filled` in, and blanked as `outliers`.

    `dropped` says why each other column went.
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
    most_lost: float = MOST_LOST,
    longest_fill: float = math.inf,
) -> CleanedTable:
    """Apply the rules to hourly rows. A column goes if over `most_lost` of it is repeats, or then missing.

    `carried` columns hold analyses carried forward, whose repeats and extremes are real. So are the repeats of `held`
    columns, which were stored only when they changed. Gaps of more than `longest_fill` rows are left open.
    """
    kept, dropped, removed = {}, {}, {}
    for name in table.columns:
        repeated = repeats(table[name]) & (name not in carried and name not in held)
        values = table[name].mask(repeated)
        if table[name].nunique() == 1:
            dropped[name] = "it is constant"
        elif table[name].value_counts(normalize=True).max() >= NEARLY_CONSTANT:
            dropped[name] = "it is nearly constant"
        elif repeated.mean() > most_lost:
            dropped[name] = f"{repeated.mean():.0%} of its hours repeat the one before"
        elif values.isna().mean() > most_lost:
            dropped[name] = f"it has no valid value in {values.isna().mean():.0%} of hours"
        elif values.count() < _NEIGHBOURS:
            dropped[name] = "it has too few values"
        else:
            gap = values.isna().groupby(values.notna().cumsum()).transform("sum")
            filled = values.fillna(fill_by_lagrange(values).where(gap <= longest_fill))
            outlying = outliers(filled) & (name not in carried)
            kept[name] = filled.mask(outlying)
            removed[name] = repeated.sum(), filled.count() - values.count(), outlying.sum()
    counts = pd.DataFrame(removed, index=["repeats", "filled", "outliers"], dtype=int).T
    return CleanedTable(pd.DataFrame(kept, table.index), dropped, counts)


def repeats(values: pd.Series) -> pd.Series:
    """All but the first of three or more equal values in a row. Zero is no repeat: it means shut off.

    >>> repeats(pd.Series([1, 1, 2, 2, 2, 0, 0, 0])).astype(int).tolist()
    [0, 0, 0, 1, 1, 0, 0, 0]
    """
    same = values == values.shift()
    run_length = values.groupby((~same).cumsum()).transform("size")
    return same & (run_length >= 3) & (values != 0)


def fill_by_lagrange(values: pd.Series) -> pd.Series:
    """Fill gaps with the cubic through the four nearest values, kept within their range so it cannot swing."""
    times = (values.index - values.index[0]).to_numpy().astype(float)
    filled = values.to_numpy(copy=True)
    known, gaps = np.flatnonzero(values.notna()), np.flatnonzero(values.isna())
    first = np.clip(np.searchsorted(known, gaps) - _NEIGHBOURS // 2, 0, len(known) - _NEIGHBOURS)
    near = known[first + np.arange(_NEIGHBOURS)[:, None]]
    x, y = times[near], filled[near]
    cubic = sum(
        y[i] * np.prod([(times[gaps] - x[j]) / (x[i] - x[j]) for j in range(_NEIGHBOURS) if j != i], axis=0)
        for i in range(_NEIGHBOURS)
    )
    filled[gaps] = np.clip(cubic, y.min(axis=0), y.max(axis=0))
    return pd.Series(filled, values.index)


def outliers(values: pd.Series) -> pd.Series:
    """The values beyond the box plot's whiskers, if the values are close to normal. Zero is no outlier."""
    _, (_, _, straightness) = probplot(values.dropna().to_numpy())
    lower, upper = values.quantile([0.25, 0.75])
    whisker = 1.5 * (upper - lower)
    beyond = (values < lower - whisker) | (values > upper + whisker)
    return beyond & (values != 0) & bool(straightness >= STRAIGHT_ENOUGH)
