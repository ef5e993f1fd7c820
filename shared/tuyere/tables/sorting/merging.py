"""The rows of several tables in order of time, however many they are.

Each block of rows is sorted and stored as a run. A window of time then takes its slice of every run.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tuyere.errors import InputError
from tuyere.tables.grid import Floats, Ints
from tuyere.tables.long import wide_rows
from tuyere.tables.scratch import Scratch
from tuyere.tables.sheet import Rows
from tuyere.tables.times import instant

PIECE_CELLS = 100_000
WINDOW_CELLS = 1_000_000
PAGE_CELLS = 2048
MAX_INSTANT_CELLS = 2_000_000
_MOST_IN_WINDOW = 12_000_000  # only an instant far over its limit makes a window so large


class Run:
    """Rows sorted by time, on disk. Only the first time of each page of them stays in memory."""

    def __init__(self, scratch: Scratch, rows: Rows) -> None:
        self.long = rows.names is not None
        # A float holds every microsecond up to the year 2255 exactly.
        cells = np.column_stack([rows.times, *([] if rows.names is None else [rows.names]), rows.values])
        if (np.diff(rows.times) < 0).any():
            cells = cells[np.argsort(rows.times, kind="stable")]
        self._stored, self._page = scratch.put(cells), PAGE_CELLS // cells.shape[1] + 1
        self.fences, self.last = cells[:: self._page, 0].copy(), cells[-1, 0]
        self.cells_a_page = cells.size / len(self.fences)

    def between(self, start: float, end: float) -> Floats:
        """The rows from `start` up to but not at `end`."""
        first, last = self.fences.searchsorted([start, end])
        cells = self._stored.get(max(first - 1, 0) * self._page, last * self._page)
        return cells[slice(*cells[:, 0].searchsorted([start, end]))]


@dataclass(frozen=True)
class Source:
    """One table's runs in the file's order, and the column that each of its names goes to."""

    runs: list[Run]
    columns: Ints


class _Slice(NamedTuple):
    """A source's values within a window. Each row of `values` has a time, and a row of the wide table."""

    row_times: Ints
    times: Ints
    rows: Ints
    columns: Ints
    values: Floats


def merged(sources: Sequence[Source], width: int) -> Iterator[tuple[Ints, Floats]]:
    """Pieces of the wide table, with their times. Rows of one instant stay together, in the order they were read.

    Raises InputError if one instant has too many.
    """
    for start, end in _windows([run for source in sources for run in source.runs]):
        if not (slices := list(_slices(sources, start, end))):
            continue
        unsorted = np.concatenate([each.row_times for each in slices])
        order = np.argsort(unsorted, kind="stable")
        times, places = unsorted[order], np.empty_like(order)
        places[order] = np.arange(len(order))
        offsets = np.cumsum([0, *(len(each.row_times) for each in slices)])
        targets = [places[offset + each.rows] for offset, each in zip(offsets, slices, strict=False)]
        for first, stop in _cuts(times, width):
            piece = np.full((stop - first, width), np.nan)
            for each, rows in zip(slices, targets, strict=True):
                within = slice(*each.times.searchsorted([times[first], times[stop - 1] + 1]))
                piece[rows[within, None] - first, each.columns[within]] = each.values[within]
            yield times[first:stop], piece


def _windows(runs: list[Run]) -> Iterator[tuple[float, float]]:
    if runs:
        fences = np.concatenate([run.fences for run in runs])
        order = np.argsort(fences, kind="stable")
        cells = np.concatenate([np.full(len(run.fences), run.cells_a_page) for run in runs])[order].cumsum()
        yield from pairwise([*np.unique(fences[order][np.diff(cells // WINDOW_CELLS, prepend=-1) > 0]), np.inf])


def _slices(sources: Sequence[Source], start: float, end: float) -> Iterator[_Slice]:
    size = 0
    for source in sources:
        parts = []
        for run in source.runs:
            if run.fences[0] < end and run.last >= start:
                parts.append(run.between(start, end).copy())
                if (size := size + parts[-1].size) > _MOST_IN_WINDOW:
                    raise _crowded(int(start))
        if not any(map(len, parts)):
            continue
        cells = np.concatenate(parts)
        if (np.diff(cells[:, 0]) < 0).any():
            cells = cells[np.argsort(cells[:, 0], kind="stable")]
        times = cells[:, 0].astype(np.int64)
        if source.runs[0].long:
            names = cells[:, 1].astype(np.int64)
            row_times, rows = wide_rows(times, names)
            yield _Slice(row_times, times, rows, source.columns[names, None], cells[:, 2:])
        else:
            columns = np.broadcast_to(source.columns, (len(times), len(source.columns)))
            yield _Slice(times, times, np.arange(len(times)), columns, cells[:, 1:])


def _cuts(times: Ints, width: int) -> Iterator[tuple[int, int]]:
    first, most = 0, max(PIECE_CELLS // width, 1)
    while first < len(times):
        stop = int(times.searchsorted(times[first + most])) if first + most < len(times) else len(times)
        stop = max(stop, int(times.searchsorted(times[first], side="right")))
        if (stop - first) * width > MAX_INSTANT_CELLS:
            raise _crowded(int(times[first]))
        yield first, stop
        first = stop


def _crowded(time: int) -> InputError:
    return InputError(
        f"over {MAX_INSTANT_CELLS:,} cells have the one time {instant(time):%Y-%m-%d %H:%M:%S} UTC; "
        "export the times with their hours, minutes and seconds"
    )
