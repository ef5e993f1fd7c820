"""Merges blocks of readings into one table, with a row for each time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tuyere.messages.blocks import WITHDRAWN, Block
from tuyere.streams.buffering import matching_columns


def merge_rows(blocks: Sequence[Block], tags: tuple[str, ...]) -> Block:
    """Return rows with rising times and a column for each of the tags. Of two values for one time, the later counts."""
    times = np.concatenate([block.times for block in blocks])
    values = np.full((len(times), len(tags)), np.nan)
    start = 0
    for block in blocks:
        own, columns = matching_columns(block.tags, tags)
        values[start : start + len(block), columns] = block.values[:, own]
        start += len(block)
    rows = replace(blocks[0], tags=tags, times=times, values=values)
    if (times[1:] > times[:-1]).all():
        return rows

    rows = rows.take(np.argsort(times, kind="stable"))
    times, starts = np.unique(rows.times, return_index=True)
    _blank_placeholders(rows.values, starts)
    row_numbers = np.arange(len(rows))[:, np.newaxis]
    last_sent = np.maximum.reduceat(np.where(np.isnan(rows.values), -1, row_numbers), starts)
    values = np.where(last_sent < 0, np.nan, np.take_along_axis(rows.values, last_sent, axis=0))
    return replace(rows, times=times, values=values)


def _blank_placeholders(values: NDArray[np.float64], starts: NDArray[np.intp]) -> None:
    """Blank the nulls that are not meant to withdraw a value. The rows of one time begin at each of `starts`.

    A producer may send null for another one's tags. It corrects its own row only if the two rows share a tag.
    """
    has_value = np.isfinite(values)
    is_null = values == WITHDRAWN
    for row in np.flatnonzero(is_null.any(axis=1) & has_value.any(axis=1)).tolist():
        earlier = has_value[starts[np.searchsorted(starts, row, "right") - 1] : row]
        own = earlier[(earlier & has_value[row]).any(axis=1)]
        values[row, is_null[row] & earlier.any(axis=0) & ~own.any(axis=0)] = np.nan
