"""Helpers for the readings that wait in a `WindowAssembler` for the watermark. Times are microseconds since 1970."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import lru_cache
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from tuyere.messages.blocks import Block
from tuyere.messages.schemas import LONGEST_DELAY

# A backlog without ticks must not pile up. Beyond this size it is scored as far as every tag has come, less a
# margin for readings that are out of order.
SOFT_LIMIT_VALUES = 30_000
DISORDER_READINGS = 120
DISORDER = timedelta(seconds=150)
# Beyond this size, tags that are still behind are given up on.
MAX_WAITING_VALUES = 500_000
# A row takes as much room as this many values do.
ROW_OVERHEAD = 10

Columns = slice | NDArray[np.intp]


def size_of(block: Block) -> int:
    """Return the room that a block takes, in values."""
    return int(np.count_nonzero(np.isfinite(block.values))) + ROW_OVERHEAD * len(block)


def check_points(block: Block, unchecked: int) -> tuple[list[int], int]:
    """Return after how many rows each check of the buffer is due, and the size that is unchecked after the last.

    A check is due whenever the soft limit's size has come in. `unchecked` has come in before this block.
    """
    total = unchecked + size_of(block)
    if total < SOFT_LIMIT_VALUES:
        return [], total
    totals = unchecked + np.cumsum(np.isfinite(block.values).sum(axis=1) + ROW_OVERHEAD)
    stops = []
    checked = 0
    while total - checked >= SOFT_LIMIT_VALUES:
        stops.append(int(totals.searchsorted(checked + SOFT_LIMIT_VALUES)) + 1)
        checked = int(totals[stops[-1] - 1])
    return stops, total - checked


@lru_cache(maxsize=4096)
def matching_columns(source: tuple[str, ...], target: tuple[str, ...]) -> tuple[Columns, Columns]:
    """Return the columns that the shared tags have in two lists of tags, in the order of the second."""
    if source == target:
        return slice(None), slice(None)
    places = {tag: column for column, tag in enumerate(source)}
    columns = [column for column, tag in enumerate(target) if tag in places]
    return np.array([places[target[column]] for column in columns], np.intp), np.array(columns, np.intp)


def select_tags(block: Block, tags: tuple[str, ...]) -> Block:
    """Remove a dead link's zeros, and all but these tags."""
    own, columns = matching_columns(block.tags, tags)
    values = block.values[:, own]
    if (is_dead := block.dead_link_rows()).any():
        values = np.where(is_dead[:, np.newaxis] & (values == 0), np.nan, values)
    if not isinstance(columns, slice) and len(columns) < len(tags):
        tags = tuple(map(tags.__getitem__, columns.tolist()))
    return replace(block, tags=tags, values=values)


def apply_shifts(block: Block, shifts: Mapping[str, float]) -> Iterator[Block]:
    """Add each tag's shift, in seconds, to its times. Yields a block for each distinct shift."""
    by_column = np.array([shifts.get(tag, 0) for tag in block.tags])
    for shift_s in np.unique(by_column).tolist():
        times = block.times + timedelta(seconds=shift_s) // timedelta.resolution
        part = replace(block.select(by_column == shift_s), times=times)
        filled = np.flatnonzero(~np.isnan(part.values).all(axis=1))
        if len(filled):
            yield part.take(filled)


def split_at(blocks: Sequence[Block], time: int) -> tuple[list[Block], list[Block]]:
    """Return the rows up to and including a time, and those after it."""
    before = []
    after = []
    for block in blocks:
        is_before = block.times <= time
        count = np.count_nonzero(is_before)
        if count:
            before.append(block if count == len(block) else block.take(is_before))
        if count < len(block):
            after.append(block.take(~is_before) if count else block)
    return before, after


def newest_values(block: Block) -> Iterator[tuple[str, int, float]]:
    """Yield each tag that has a value, with its latest time and the first value of that time."""
    times = np.where(np.isfinite(block.values), block.times[:, np.newaxis], -1)
    cells = times.argmax(axis=0), np.arange(len(block.tags))
    newest = zip(block.tags, times[cells].tolist(), block.values[cells].tolist(), strict=True)
    return compress(newest, (times[cells] >= 0).tolist())


def forced_watermark(ahead: Sequence[Block], reached: Mapping[str, int], watermark: int) -> int:
    """Return the watermark that keeps the rows that are `ahead` within limits. `reached` has each tag's latest time."""
    size = sum(map(size_of, ahead))
    if size <= SOFT_LIMIT_VALUES or sum(map(len, ahead)) <= DISORDER_READINGS:
        return watermark
    times = np.sort(np.concatenate([block.times for block in ahead]))
    if size > MAX_WAITING_VALUES:
        return int(times[len(times) // 10])
    alive = [time for time in reached.values() if time >= watermark - LONGEST_DELAY // timedelta.resolution]
    slowest = min(alive, default=int(times[-1]))
    return max(watermark, min(slowest - DISORDER // timedelta.resolution, int(times[-DISORDER_READINGS])))


def raise_reached(reached: dict[str, int], block: Block) -> None:
    """Raise each tag's time in `reached` to that of its latest value."""
    times = np.where(np.isfinite(block.values), block.times[:, np.newaxis], -1).max(axis=0)
    for tag, time in zip(block.tags, times.tolist(), strict=True):
        if time > reached.get(tag, -1):
            reached[tag] = time


def cut_times(blocks: Sequence[Block], rows: int) -> list[int]:
    """Return the times that cut the blocks into parts with this many distinct times."""
    if sum(map(len, blocks)) <= rows:
        return []
    times: list[int] = np.unique(np.concatenate([block.times for block in blocks]))[rows::rows].tolist()
    return times
