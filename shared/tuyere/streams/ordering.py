"""Merges blocks of readings into one table, with a row for each time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuyere.messages.blocks import WITHDRAWN, Block
from tuyere.streams.buffering import matching_columns


class _Cells(NamedTuple):
    """The values and nulls that were sent, in their order. Each has its message's number, and a place in the table."""

    messages: NDArray[np.intp]
    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    values: NDArray[np.float64]


def merge_rows(blocks: Sequence[Block], tags: tuple[str, ...]) -> Block:
    """Return rows with rising times and a column for each of the tags. Of two values for one time, the later counts."""
    times = np.concatenate([block.times for block in blocks])
    starts = list(accumulate(map(len, blocks[:-1]), initial=0))
    if (times[1:] > times[:-1]).all():
        values = np.full((len(times), len(tags)), np.nan)
        for block, start in zip(blocks, starts, strict=True):
            own, columns = matching_columns(block.tags, tags)
            values[start : start + len(block), columns] = block.values[:, own]
    else:
        times, rows = np.unique(times, return_inverse=True)
        parts = (_find_cells(block, start, rows, tags) for block, start in zip(blocks, starts, strict=True))
        cells = _Cells._make(map(np.concatenate, zip(*parts, strict=True)))
        is_kept = np.ones(len(cells.values), bool)
        is_kept[list(_find_placeholders(cells, is_shared=np.bincount(rows) > 1))] = False
        values = np.full((len(times), len(tags)), np.nan)
        values[cells.rows[is_kept], cells.columns[is_kept]] = cells.values[is_kept]
    return replace(blocks[0], tags=tags, times=times, values=values)


def _find_cells(block: Block, start: int, rows: NDArray[np.intp], tags: tuple[str, ...]) -> _Cells:
    """`start` is the number of the block's first message, and `rows` has each message's row in the table."""
    own, columns = matching_columns(block.tags, tags)
    values = block.values[:, own]
    is_sent = ~np.isnan(values)
    messages, places = is_sent.nonzero()
    messages += start
    return _Cells(messages, rows[messages], np.arange(len(tags))[columns][places], values[is_sent])


def _find_placeholders(cells: _Cells, is_shared: NDArray[np.bool_]) -> Iterator[int]:
    """Yield the nulls that are not meant to withdraw a value. `is_shared` marks the rows that have several messages.

    A producer may send null for another one's tags. It corrects its own message only if the two share a tag.
    """
    is_null = cells.values == WITHDRAWN
    doubtful = np.flatnonzero(is_shared[cells.rows] & np.isin(cells.rows, cells.rows[is_null])).tolist()
    # By row and column, the columns of each earlier message that had a value there.
    earlier: dict[tuple[int, int], list[set[int]]] = defaultdict(list)
    for _, group in groupby(doubtful, cells.messages.item):
        indexes = list(group)
        row = cells.rows.item(indexes[0])
        filled = {cells.columns.item(index) for index in indexes if not is_null[index]}
        for index in indexes:
            others = earlier[row, cells.columns.item(index)]
            if not is_null[index]:
                others.append(filled)
            elif filled and others and all(map(filled.isdisjoint, others)):
                yield index
