"""Working on the rows of several tags in one array, since a short array costs NumPy as much as a longer one.

Beside the rows goes each one's tag number, which is the tag's place in its group.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

# More rows than this would not stay in the processor's cache.
_ROWS_IN_GROUP = 16_000

TagNumbers = NDArray[np.int64]


def group_tags(sizes: Mapping[str, int]) -> Iterator[list[str]]:
    """Group tags, given the rows that each has. A tag that has many is alone in its group."""
    group: list[str] = []
    total = 0
    for tag, size in sizes.items():
        if group and total + size > _ROWS_IN_GROUP:
            yield group
            group = []
            total = 0
        group.append(tag)
        total += size
    if group:
        yield group


def number_rows(sizes: Mapping[str, int], group: Iterable[str]) -> TagNumbers:
    """Return the tag number of each row.

    >>> number_rows({"a": 2, "b": 5, "c": 1}, ["a", "c"]).tolist()
    [0, 0, 1]
    """
    counts = [sizes[tag] for tag in group]
    return np.arange(len(counts)).repeat(counts)


def split_rows(rows: NDArray[np.void], numbers: TagNumbers, group: Sequence[str]) -> dict[str, NDArray[np.void]]:
    """Return each tag's rows, which must be in order of tag number. A tag that has none is left out."""
    bounds = pairwise(numbers.searchsorted(np.arange(len(group) + 1)).tolist())
    return {tag: rows[start:stop] for tag, (start, stop) in zip(group, bounds, strict=True) if start < stop}
