"""Helpers for hourly values that are held as an array for each tag, with NaN for none."""

from collections.abc import Mapping, Sequence
from itertools import chain, repeat

import numpy as np
from numpy.typing import ArrayLike

from tuyere.durations import HOUR
from tuyere.models.modelfile import Array

Columns = Mapping[str, Array]

# Times in arrays are microseconds since 1970. No message is as early as `NEVER`.
HOUR_US = HOUR // HOUR.resolution
NEVER = -1


def or_else(values: ArrayLike, others: ArrayLike) -> Array:
    """Return the values, with the others in place of NaN."""
    return np.where(np.isnan(values), others, values)


def to_table(columns: Columns, tags: Sequence[str], length: int) -> Array:
    """Return a 2-D array with a column for each of `tags`."""
    table = np.full((length, len(tags)), np.nan)
    for place, tag in enumerate(tags):
        if tag in columns:
            table[:, place] = columns[tag]
    return table


def to_columns(tags: Sequence[str], table: Array) -> dict[str, Array]:
    """Return the columns of a 2-D array that have any value."""
    return {tags[place]: table[:, place] for place in np.flatnonzero(~np.isnan(table).all(axis=0)).tolist()}


def from_rows(rows: Sequence[Mapping[str, float]], tags: Sequence[str] | None = None) -> dict[str, Array]:
    """Return a column for each of `tags`, or else for each tag that any row has."""
    tags = sorted(set().union(*rows)) if tags is None else tags
    cells = chain.from_iterable(map(row.get, tags, repeat(np.nan)) for row in rows)
    return dict(zip(tags, np.fromiter(cells, float).reshape(len(rows), len(tags)).T, strict=True))


def last_true_rows(flags: Array) -> Array:
    """Return, for each cell of a 2-D array, the last row up to its own in which its column is true, or else 0."""
    return np.maximum.accumulate(flags * np.arange(len(flags))[:, None])
