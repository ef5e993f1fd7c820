"""The maximal information coefficient, as the estimator MICe of Reshef et al. (2016), JMLR 17(212).

A grid is laid over the points. Its finer axis is cut into rows of equal count, and its coarser one into the columns
that tell most about the rows. MICe is the best mutual information, as a share of the most its columns could hold.

The loops are compiled on first use, in about two seconds. They release the GIL, so pairs can be scored in threads.
"""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from tuyere.models.modelfile import Array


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
    return min(max(_score(x, y, cells, clumps), _score(y, x, cells, clumps)), 1.0)


def _score(x: Array, y: Array, cells: int, clumps: int) -> float:
    """The best score of any number of rows of y, with no more columns of x than that."""
    order = np.lexsort((y, x))
    _, x_ties = np.unique(x, return_counts=True)
    _, y_level, y_ties = np.unique(y[order], return_inverse=True, return_counts=True)
    x_edges = np.append(0, x_ties.cumsum())
    y_edges = np.append(0, y_ties.cumsum())
    y_rank = y_edges[y_level]
    counts = np.arange(len(x) + 1)
    n_log_n = counts * np.log(np.maximum(counts, 1))
    best = 0.0
    for asked in range(2, cells // 2 + 1):
        row_edges = _equal_parts(y_edges, asked)
        rows = len(row_edges) - 1
        columns = min(rows, cells // asked)
        if columns < 2:
            continue
        row = _rows_of(y_rank, row_edges)
        edges = _equal_parts(_clump_edges(row, x_edges), clumps * columns)
        cheapest = np.zeros((columns, len(edges)))
        _fill_cheapest(cheapest, _count_before(row, edges, rows).T.copy(), edges, n_log_n)
        gains = cheapest[0, -1] - cheapest[1:, -1]
        best = max(best, (gains / np.log(counts[2 : columns + 1])).max() / len(x))
    return float(best)


@njit(nogil=True)
def _equal_parts(edges: Array, parts: int) -> Array:
    """Pick the `edges`, which rise from 0 to n, that best cut n points into equal parts. If they are few, keep all."""
    if len(edges) <= parts + 1:
        return edges
    kept = edges.copy()
    count = 1
    at = 0
    for part in range(1, parts + 1):
        while at < len(edges) - 1 and (edges[at] + edges[at + 1]) * parts < 2 * part * edges[-1]:
            at += 1
        if edges[at] > kept[count - 1]:
            kept[count] = edges[at]
            count += 1
    return kept[:count]


@njit(nogil=True)
def _rows_of(ranks: Array, row_edges: Array) -> Array:
    by_rank = ranks.copy()
    for row in range(len(row_edges) - 1):
        for rank in range(row_edges[row], row_edges[row + 1]):
            by_rank[rank] = row
    rows = ranks.copy()
    for point in range(len(ranks)):
        rows[point] = by_rank[ranks[point]]
    return rows


@njit(nogil=True)
def _clump_edges(row: Array, edges: Array) -> Array:
    """Drop the `edges` of x that are inside a run of points in one row, since the best cut is never there."""
    kept = edges.copy()
    count = 1
    for at in range(1, len(edges) - 1):
        kept[count] = edges[at]
        # Equal x are sorted by y, so their first and last points have their lowest and highest rows.
        count += (row[edges[at - 1]] != row[edges[at + 1] - 1]) | (row[edges[at] - 1] != row[edges[at]])
    kept[count] = edges[-1]
    return kept[: count + 1]


@njit(nogil=True)
def _count_before(row: Array, edges: Array, rows: int) -> Array:
    """Count the points before each edge, by row."""
    before = np.empty((len(edges), rows), np.uint32)
    before[0] = 0
    for end in range(1, len(edges)):
        for each in range(rows):
            before[end, each] = before[end - 1, each]
        for point in range(edges[end - 1], edges[end]):
            before[end, row[point]] += 1
    return before


@njit(nogil=True, fastmath=True)
def _fill_cheapest(cheapest: Array, before: Array, edges: Array, n_log_n: Array) -> None:
    """At [k, t], put the least cost of up to k + 1 columns that end at edge t. Most of the time goes here.

    A column's cost is its count times its row entropy. Costs add up, so the cheapest k + 1 follow from the cheapest k.
    `before` has the counts by row and edge.
    """
    columns, count = cheapest.shape
    costs = np.empty(count)
    for end in range(1, count):
        # With two columns, only the last edge ends a second one.
        starts = end if columns > 2 or end == count - 1 else 1
        for start in range(starts):
            costs[start] = n_log_n[edges[end] - edges[start]]
        for row in range(len(before)):
            last = before[row, end]
            for start in range(starts):
                costs[start] -= n_log_n[np.uint32(last - before[row, start])]  # an unsigned index is quicker
        cheapest[0, end] = costs[0]
        for k in range(columns - 1):
            least = costs[0]
            for start in range(starts):
                least = min(least, cheapest[k, start] + costs[start])
            cheapest[k + 1, end] = least
