"""Skipping the calm steps of a batch, in which a tracker has nothing to do."""

from collections.abc import Callable, Iterator

from tuyere.models.modelfile import Array


def rows_to_visit(marked: Array, is_busy: Callable[[], object]) -> Iterator[int]:
    """Yield the number of each marked row, and of each other row that is reached while `is_busy` gives true.

    >>> import numpy as np
    >>> visited = []
    >>> for row in rows_to_visit(np.array([0, 1, 0, 0, 0, 1]), lambda: visited[-1:] == [1]):
    ...     visited.append(row)
    >>> visited
    [1, 2, 5]
    """
    row = 0
    for next_marked in (*marked.nonzero()[0].tolist(), len(marked)):
        while row < next_marked and is_busy():
            yield row
            row += 1
        if next_marked < len(marked):
            yield next_marked
        row = next_marked + 1
