"""The maximal information coefficient, as the estimator MICe of Reshef et al. (2016), JMLR 17(212).

A grid is laid over the points. Its finer axis is cut into rows of equal count, and its coarser one into the columns
that tell most about the rows. MICe is the best mutual information, as a share of the most its columns could hold.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from tuyere.models.modelfile import Array

BLOCK_CELLS = 1 << 17  # at once: enough to be worth a call, few enough to stay in the processor's cache


def mic(x: ArrayLike, y: ArrayLike, alpha: float = 0.7, clumps: int = 15) -> float:
    """How strongly paired values depend on each other, in any shape: from 0 for not at all to 1 for without noise.

    Grids have at most n ** `alpha` cells, and try `clumps` places for each column's edge. Pairs with a NaN are left
    out. Equal values are never split, so a constant gives 0, as do fewer than two pairs. Only order counts: a
    rising transform changes nothing, and a falling one only the side taken by values exactly on a grid line.

    >>> round(mic(range(100), [(i - 49.5) ** 2 for i in range(100)]), 4)
    1.0
    """
    x = np.asarray(x, dtype=float)
    y = np.asarray(y, dtype=float)
    if x.ndim != 1 or x.shape != y.shape:
        raise ValueError("x and y must be flat and equally long")
    if not 0 < alpha <= 1 or clumps < 1:
        raise ValueError("alpha must be above 0 and at most 1, and clumps at least 1")
    known = ~(np.isnan(x) | np.isnan(y))
    x = x[known]
    y = y[known]
    if len(x) < 2:
        return 0.0
    cells = max(int(len(x) ** alpha), 4)
    return min(max([0.0, *_scores(x, y, cells, clumps), *_scores(y, x, cells, clumps)]), 1.0)


def _scores(x: Array, y: Array, cells: int, clumps: int) -> Iterator[float]:
    """For each number of rows of y, the best score of no more columns of x than that."""
    order = np.lexsort((y, x))
    _, x_ties = np.unique(x, return_counts=True)
    _, y_level, y_ties = np.unique(y[order], return_inverse=True, return_counts=True)
    x_edges = np.append(0, x_ties.cumsum())
    y_edges = np.append(0, y_ties.cumsum())
    for asked in range(2, cells // 2 + 1):
        row_sizes = np.diff(_equal_parts(y_edges, asked))
        rows = len(row_sizes)
        columns = min(rows, cells // asked)
        if columns < 2:
            continue
        row = np.repeat(np.arange(rows), row_sizes)[y_edges[y_level]]
        edges = _equal_parts(_clump_edges(row, x_edges), clumps * columns)
        clump = np.repeat(np.arange(1, len(edges)), np.diff(edges))
        before = np.bincount(clump * rows + row, minlength=len(edges) * rows).reshape(-1, rows).cumsum(axis=0)
        yield _best_score(_column_costs(before), columns) / len(x)


def _equal_parts(edges: Array, parts: int) -> Array:
    """Pick the `edges`, which rise from 0 to n, that best cut n points into equal parts. If they are few, keep all."""
    if len(edges) <= parts + 1:
        return edges
    ideal = np.arange(parts + 1) * edges[-1] / parts
    return np.unique(edges[np.searchsorted((edges[:-1] + edges[1:]) / 2, ideal)])


def _clump_edges(row: Array, edges: Array) -> Array:
    """Drop the `edges` of x that are inside a run of points in one row, since the best cut is never there."""
    lowest = row[edges[:-1]]  # equal x are sorted by y
    highest = row[edges[1:] - 1]
    differ = (lowest[:-1] != highest[1:]) | (highest[:-1] != lowest[1:])
    return edges[np.concatenate(([True], differ, [True]))]


def _column_costs(before: Array) -> Array:
    """At [s, t], the count times the row entropy of a column from edge s to edge t. Infinite unless s is before t.

    `before` counts the points before each edge, by row.
    """
    # Most of the time goes here. Single precision cuts it by a third, and moves MIC by about 1e-6.
    before = before.astype(np.float32)
    totals = before.sum(axis=1)
    sizes = totals - totals[:, None]
    costs = np.where(sizes > 0, sizes * np.log(np.maximum(sizes, 1)), np.inf)
    step = max(BLOCK_CELLS // before.size, 1)
    for start in range(0, len(before), step):
        counts = before[start:] - before[start : start + step, None]
        np.maximum(counts, 1, out=counts)  # 1 log 1 is the 0 that an empty cell adds
        costs[start : start + step, start:] -= np.vecdot(counts, np.log(counts))
    return costs


def _best_score(costs: Array, columns: int) -> float:
    """Costs add up over columns, so the cheapest k up to each edge follow from the cheapest k - 1."""
    cheapest = costs[0]
    best = 0.0
    for count in range(2, columns + 1):
        cheapest = (cheapest[:, None] + costs).min(axis=0)
        best = max(best, (costs[0, -1] - cheapest[-1]) / np.log(count))
    return float(best)
