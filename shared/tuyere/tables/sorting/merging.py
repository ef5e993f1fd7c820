"""An external merge sort by time, for any number of rows.

Each block of rows is sorted and stored as a run. Each window of time then takes its slice of every run.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tuyere.durations import from_microseconds
from tuyere.errors import InputError
from tuyere.tables.grid import Floats, Ints
from tuyere.tables.scanning.sheet import ParsedRows
from tuyere.tables.spill import SpillFile

PIECE_CELLS = 500_000
WINDOW_CELLS = 1_000_000
PAGE_CELLS = 2048
MAX_INSTANT_CELLS = 2_000_000
_MAX_WINDOW_CELLS = 12_000_000  # only an instant far over its limit makes a window this large


class SortedRun:
    """Rows sorted by time, on disk. The time is their first cell. Only each page's first time stays in memory."""

    def __init__(self, spill: SpillFile, rows: ParsedRows) -> None:
        self.is_long = rows.name_indexes is not None
        names = [] if rows.name_indexes is None else [rows.name_indexes]
        # A float holds every microsecond up to the year 2255 exactly.
        cells = _sort_by_time(np.column_stack([rows.times, *names, rows.values]))
        self._stored = spill.write(cells)
        self._page_rows = PAGE_CELLS // cells.shape[1] + 1
        self.page_starts = cells[:: self._page_rows, 0].copy()
        self.last_time = cells[-1, 0]
        self.cells_per_page = cells.size / len(self.page_starts)

    def between(self, start: float, end: float) -> Floats:
        """Read the rows from `start` up to, but not including, `end`."""
        first, last = self.page_starts.searchsorted([start, end])
        cells = self._stored.read(max(first - 1, 0) * self._page_rows, last * self._page_rows)
        return cells[slice(*cells[:, 0].searchsorted([start, end]))]


class SheetRuns(NamedTuple):
    runs: list[SortedRun]  # in the file's order
    columns: Ints  # for each of the sheet's names, its column in the merged table


class _SheetSlice(NamedTuple):
    """One sheet's values within a window. `times`, `rows` and `columns` say where each row of `values` goes."""

    wide_times: Ints  # of the rows that the slice has once it is wide
    times: Ints
    rows: Ints
    columns: Ints
    values: Floats


def merge_runs(sheets: Sequence[SheetRuns], width: int) -> Iterator[tuple[Ints, Floats]]:
    """Yield the times and values of the wide table, piece by piece.

    Rows of one instant stay together, in the order they were read. Raises InputError if one instant has too many.
    """
    for start, end in _windows([run for sheet in sheets for run in sheet.runs]):
        if not (slices := list(_read_slices(sheets, start, end))):
            continue
        unsorted = np.concatenate([part.wide_times for part in slices])
        order = np.argsort(unsorted, kind="stable")
        times = unsorted[order]
        positions = np.empty_like(order)
        positions[order] = np.arange(len(order))
        offsets = np.cumsum([0, *(len(part.wide_times) for part in slices)])
        targets = [positions[offset + part.rows] for offset, part in zip(offsets, slices, strict=False)]
        for first, stop in _piece_bounds(times, width):
            piece = np.full((stop - first, width), np.nan)
            for part, rows in zip(slices, targets, strict=True):
                within = slice(*part.times.searchsorted([times[first], times[stop - 1] + 1]))
                cells = (rows[within, None] - first) * width + part.columns[within]
                piece.reshape(-1)[cells] = part.values[within]  # one index is much quicker than a row and a column
            yield times[first:stop], piece


def _sort_by_time(cells: Floats) -> Floats:
    times = cells[:, 0]
    return cells.take(np.argsort(times, kind="stable"), axis=0) if (times[1:] < times[:-1]).any() else cells


def _windows(runs: list[SortedRun]) -> Iterator[tuple[float, float]]:
    """Split time into windows of about WINDOW_CELLS cells."""
    if runs:
        starts = np.concatenate([run.page_starts for run in runs])
        order = np.argsort(starts, kind="stable")
        cells = np.concatenate([np.full(len(run.page_starts), run.cells_per_page) for run in runs])[order].cumsum()
        yield from pairwise([*np.unique(starts[order][np.diff(cells // WINDOW_CELLS, prepend=-1) > 0]), np.inf])


def _read_slices(sheets: Sequence[SheetRuns], start: float, end: float) -> Iterator[_SheetSlice]:
    size = 0
    for sheet in sheets:
        parts = []
        for run in sheet.runs:
            if run.page_starts[0] < end and run.last_time >= start:
                parts.append(run.between(start, end).copy())
                size += parts[-1].size
                if size > _MAX_WINDOW_CELLS:
                    raise _crowded_instant_error(int(start))
        if not any(map(len, parts)):
            continue
        cells = _sort_by_time(np.concatenate(parts))
        times = cells[:, 0].astype(np.int64)
        if sheet.runs[0].is_long:
            names = cells[:, 1].astype(np.int64)
            wide_times, rows = _pivot(times, names)
            yield _SheetSlice(wide_times, times, rows, sheet.columns[names][:, None], cells[:, 2:])
        else:
            columns = np.broadcast_to(sheet.columns, (len(times), len(sheet.columns)))
            yield _SheetSlice(times, times, np.arange(len(times)), columns, cells[:, 1:])


def _pivot(times: Ints, tags: Ints) -> tuple[Ints, Ints]:
    """For a long table sorted by time, return the time of each wide row, and the wide row of each value.

    A tag's second value at one time goes in a second row.

    >>> _pivot(np.array([5, 5, 5, 8]), np.array([0, 1, 0, 1]))
    (array([5, 5, 8]), array([0, 0, 1, 2]))
    """
    is_new = np.diff(times, prepend=times[0] - 1) != 0
    instants = is_new.cumsum() - 1
    starts = np.flatnonzero(is_new)
    cells = instants * (tags.max() + 1) + tags
    if (cells[1:] > cells[:-1]).all():  # as in most exports, so no tag has a second value
        return times[starts], instants
    order = np.argsort(cells, kind="stable")
    positions = np.arange(len(times))
    repeats = np.empty_like(positions)  # how many earlier values have the same time and tag
    repeats[order] = positions - np.maximum.accumulate(np.where(np.diff(cells[order], prepend=-1), positions, 0))
    depths = np.maximum.reduceat(repeats, starts) + 1
    return np.repeat(times[starts], depths), (depths.cumsum() - depths)[instants] + repeats


def _piece_bounds(times: Ints, width: int) -> Iterator[tuple[int, int]]:
    rows = max(PIECE_CELLS // width, 1)
    first = 0
    while first < len(times):
        stop = int(times.searchsorted(times[first + rows])) if first + rows < len(times) else len(times)
        stop = max(stop, int(times.searchsorted(times[first], side="right")))
        if (stop - first) * width > MAX_INSTANT_CELLS:
            raise _crowded_instant_error(int(times[first]))
        yield first, stop
        first = stop


def _crowded_instant_error(time: int) -> InputError:
    return InputError(
        f"over {MAX_INSTANT_CELLS:,} cells have the one time {from_microseconds(time):%Y-%m-%d %H:%M:%S} UTC; "
        "export the times with their hours, minutes and seconds"
    )
