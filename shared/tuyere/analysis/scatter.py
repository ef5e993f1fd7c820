"""The pairs of two tags' values. None is ever left out for the sake of drawing."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tuyere.analysis.correlation import MIN_PAIRS, Correlation, correlate, pearson
from tuyere.analysis.selection import Selection, Values, earlier

_MOST_GROUPS = 10


class Pairs(NamedTuple):
    """`steps` are the positions of the values of y."""

    steps: NDArray[np.intp]
    x: Values
    y: Values

    @classmethod
    def of(cls, x: Values, y: Values) -> Self:
        steps = np.flatnonzero(~np.isnan(x + y))
        return cls(steps, x[steps], y[steps])


@dataclass(frozen=True)
class Scatter:
    """The figures are of the selected pairs. `medians` are those of x and y in groups of about equal size along x."""

    selected: Pairs
    rest: Pairs
    correlation: Correlation
    pearson: float | None
    medians: list[tuple[float, float]]

    @classmethod
    def of(cls, selection: Selection, x: str, y: str, lag: int) -> Self:
        for_x, for_y = selection.for_pairs(x, y)
        x_values = selection.values(x, for_x.selected)
        y_values = selection.values(y, for_y.selected)
        selected = Pairs.of(earlier(x_values, lag), y_values)
        is_rest = for_y.rest | ~np.isnan(earlier(selection.values(x, for_x.rest), lag))
        rest = Pairs.of(earlier(selection.values(x), lag), selection.values(y, is_rest))
        [correlation] = correlate(x_values, y_values, [lag])
        return cls(selected, rest, correlation, pearson(selected.x, selected.y), _medians(selected))


def _medians(pairs: Pairs) -> list[tuple[float, float]]:
    """Equal values of x stay in one group, or the line would show how y drifted with time."""
    count = min(_MOST_GROUPS, len(pairs.x) // MIN_PAIRS)
    if count < 2:
        return []
    numbers = np.quantile(pairs.x, np.arange(1, count) / count).searchsorted(pairs.x)
    groups = [numbers == number for number in range(count)]
    large = [group for group in groups if np.count_nonzero(group) >= MIN_PAIRS]
    return [(float(np.median(pairs.x[group])), float(np.median(pairs.y[group]))) for group in large]
