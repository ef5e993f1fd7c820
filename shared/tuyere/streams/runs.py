"""Runs: evenly spaced rows of the same tags. Their plain mean is already weighted by time, so they are only summed."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tuyere.messages.blocks import WITHDRAWN, Block
from tuyere.streams.buffering import matching_columns
from tuyere.streams.state import FloatArray
from tuyere.streams.windows import WindowSpec

# Rows are evenly spaced if their gaps differ by less than this share.
JITTER = 0.2


@dataclass(slots=True)
class RegularRun:
    """`values` has the valid values of the last row. `unusable` has its other values, with None for a withdrawn one.

    Times are in seconds.
    """

    first: float
    last: float
    values: dict[str, float]
    unusable: dict[str, float | None]
    gap: float = 0
    rows: int = 1

    def has_tags_of(self, values: dict[str, float], unusable: dict[str, float | None]) -> bool:
        return values.keys() == self.values.keys() and unusable.keys() == self.unusable.keys()

    def extend(self, times: Sequence[float], start: int, stop: int) -> int:
        """Add the rows from `start` to `stop` for as long as they keep the spacing, and return how many do."""
        last = self.last
        if self.rows == 1 and start < stop:
            self.gap = times[start] - last
        gap = self.gap
        tolerance = JITTER * gap
        row = start
        while row < stop and abs(times[row] - last - gap) <= tolerance:
            last = times[row]
            row += 1
        self.last = last
        self.rows += row - start
        return row - start


@dataclass(slots=True)
class RunSums:
    """The valid values of a run, summed up by window. The arrays have a row for each window, and a column per tag."""

    tags: tuple[str, ...]
    counts: list[int]
    totals: FloatArray
    lows: FloatArray
    highs: FloatArray

    @classmethod
    def of(cls, tags: tuple[str, ...], values: NDArray[np.float64], starts: list[int], earlier: Self | None) -> Self:
        """Sum up rows, of which those at `starts` begin a window. The first window goes on from `earlier`."""
        counts = [stop - start for start, stop in zip(starts, [*starts[1:], len(values)], strict=True)]
        if len(starts) == len(values) and not earlier:
            return cls(tags, counts, values, values, values)
        lows = np.minimum.reduceat(values, starts)
        highs = np.maximum.reduceat(values, starts)
        cells = np.repeat(np.arange(lows.size).reshape(lows.shape), counts, axis=0)
        totals = np.zeros(lows.size)
        if earlier:
            counts[0] += earlier.counts[0]
            columns, _ = matching_columns(earlier.tags, tags)
            totals[: len(tags)] = earlier.totals[0, columns]
            lows[0] = np.minimum(lows[0], earlier.lows[0, columns])
            highs[0] = np.maximum(highs[0], earlier.highs[0, columns])
        # Unlike a reduction this adds strictly in order, so the last digit does not depend on where a batch ends.
        np.add.at(totals, cells.ravel(), values.ravel())
        return cls(tags, counts, totals.reshape(lows.shape), lows, highs)

    def __getitem__(self, windows: slice) -> "RunSums":
        return RunSums(self.tags, self.counts[windows], self.totals[windows], self.lows[windows], self.highs[windows])


class RowIndex:
    """Finds where the runs and windows begin, in rows that have rising times and a column for each tag of `spec`.

    Rows without any value are left out. All rows up to `open_end` are in one window, since a window that was opened
    for another model may be longer than a step.
    """

    def __init__(self, rows: Block, spec: WindowSpec, open_end: int) -> None:
        is_sent = ~np.isnan(rows.values)
        has_any = np.asarray(is_sent.any(axis=1))
        if not has_any.all():
            rows = rows.take(has_any)
            is_sent = is_sent[has_any]
        self._tags = spec.tag_array
        self.values = rows.values
        self.times = rows.times
        self.seconds: list[float] = (rows.times / 1e6).tolist()
        self.is_valid = spec.is_valid(rows.values)
        self._is_unusable = is_sent & ~self.is_valid

        window_steps = np.diff((np.maximum(rows.times - open_end, 0) - 1) // spec.step_us)
        kinds = is_sent.view(np.int8) + self.is_valid + 2 * (rows.values == WITHDRAWN).view(np.int8)
        is_break = (kinds[1:] != kinds[:-1]).any(axis=1) | (window_steps > 1)
        self._window_starts: list[int] = [*(np.flatnonzero(window_steps) + 1).tolist(), len(rows)]
        self._breaks: list[int] = [*(np.flatnonzero(is_break) + 1).tolist(), len(rows)]

    def __len__(self) -> int:
        return len(self.seconds)

    def next_break(self, row: int) -> int:
        """Return the next row that has other tags than this one, or that follows an empty window."""
        return self._breaks[bisect_right(self._breaks, row)]

    def next_window(self, row: int) -> int:
        """Return the first row after this row's window."""
        return self._window_starts[bisect_right(self._window_starts, row)]

    def window_starts(self, start: int, stop: int) -> list[int]:
        """Return where each window begins among some rows, counted from the first of them."""
        rows = self._window_starts
        return [0, *(row - start for row in rows[bisect_right(rows, start) : bisect_right(rows, stop - 1)])]

    def row(self, row: int) -> tuple[dict[str, float], dict[str, float | None]]:
        """Return a row's valid and unusable values, as `RegularRun` holds them."""
        unusable = {tag: None if value == WITHDRAWN else value for tag, value in self._cells(row, self._is_unusable)}
        return dict(self._cells(row, self.is_valid)), unusable

    def _cells(self, row: int, is_wanted: NDArray[np.bool_]) -> Iterator[tuple[str, float]]:
        [columns] = is_wanted[row].nonzero()
        return zip(self._tags[columns].tolist(), self.values[row][columns].tolist(), strict=True)
