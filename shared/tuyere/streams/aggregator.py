"""Aggregates a furnace's readings and records, which come in order of time, into windows."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from math import nan

import numpy as np
from numpy.typing import NDArray

from tuyere.durations import from_microseconds, to_microseconds
from tuyere.messages.blocks import WITHDRAWN, Block
from tuyere.messages.record_blocks import RecordBlock
from tuyere.streams.averaging import Averager
from tuyere.streams.buffering import matching_columns
from tuyere.streams.runs import RegularRun, RowIndex, RunSums
from tuyere.streams.window_records import RecordCollector
from tuyere.streams.windows import HELD, HIGHS, INVALID, LOWS, MEANS, Windows, WindowSpec

# A silence yields this many empty windows and then no more, so a gap of months costs nothing.
MAX_SILENT_WINDOWS = 10_000


@dataclass(slots=True)
class OpenWindow:
    """What has been read in the window that ends at `end`, and what earlier windows have left for it.

    `sums` covers the rows of `run` that lie in this window. Most feeds are one long run. When a run ends, the
    `averager` takes it over and weights it against the rest of the window.
    """

    end: datetime | None = None
    run: RegularRun | None = None
    sums: RunSums | None = None
    averager: Averager = field(default_factory=Averager)
    invalid: dict[str, float] = field(default_factory=dict)
    stand_ins: dict[str, float] = field(default_factory=dict)  # late values, for tags that get no other in this window
    minutes: set[float] = field(default_factory=set)
    collector: RecordCollector = field(default_factory=RecordCollector)
    silent_windows: int = 0  # just before this one


@dataclass
class Aggregator:
    """Adds to the open window, and gathers the windows that close meanwhile. Times are microseconds since 1970."""

    window: OpenWindow
    spec: WindowSpec
    skip_empty: bool = False  # with short windows and a slow feed, the empty ones would take most of the memory

    def __post_init__(self) -> None:
        self._closed: list[Windows] = []
        self._records: list[RecordBlock] = []
        # When the records became known that are in no closed window. Those of the open one come before any end.
        self._record_times = deque([0] if self.window.collector.records else [])
        # The times of the rows and records that are being added. After a long silence, the next one opens a window.
        self._times = np.zeros(0, np.int64)
        if self.window.end:
            self.window.end = self.spec.end_of(self.window.end)  # a new model may bring a new step

    def add(self, rows: Block | None, records: RecordBlock | None, until: int) -> None:
        """Add all that became known by `until`, and close the windows that end by then.

        The rows must have rising times, and a column for each tag of the spec.
        """
        self._times = np.unique(records.known_times()) if records else np.zeros(0, np.int64)
        if records:
            self._records.append(records)
            self._record_times += self._times.tolist()
        if rows is not None:
            self._times = np.sort(np.concatenate([self._times, rows.times]))
        if len(self._times):
            self._open(int(self._times[0]))
        if rows is not None:
            assert self.window.end
            index = RowIndex(rows, self.spec, to_microseconds(self.window.end))
            start = 0
            while start < len(index):
                self._close(int(index.times[start]) - 1)
                start = self._add_run(index, start)
        self._close(until)

    def finish(self) -> Windows:
        """Return the windows that have closed, with their records. Call this once, when all has been added."""
        windows = Windows.join(self.spec.tags, self._closed)
        self.window.collector.fill(windows, self._records, self.spec.columns)
        return windows

    def stand_in(self, time: int, values: Mapping[str, float]) -> None:
        """Add late values that are still valid. They count only for tags that get no other in the window."""
        self._open(time)
        valid = self.spec.valid(values)
        self.window.stand_ins |= valid
        self.window.invalid |= {tag: value for tag, value in values.items() if tag not in valid}

    def correct(self, time: int, values: Mapping[str, float]) -> None:
        """Add late values that only replace the held ones."""
        self._open(time)
        self.window.averager.correct(self.spec.valid(values))

    def _open(self, time: int) -> None:
        self.window.end = self.window.end or self.spec.end_of(from_microseconds(time))

    def _add_run(self, index: RowIndex, start: int) -> int:
        """Add the rows from `start` on that belong to one run, and return the number of the row after them."""
        window = self.window
        averager = window.averager
        time = index.seconds[start]
        values, unusable = index.row(start)
        run = window.run
        stop = start + 1
        is_alike = run and run.has_tags_of(values, unusable) and not averager.is_holding
        if not (run and is_alike and run.extend(index.seconds, start, stop)):
            self._end_run()
            run = RegularRun(time, time, values, unusable)
            window.run = run
        if averager.is_holding:
            self._count_held_minutes(time)
        else:
            # If an earlier run ended in this window, the averager will close it, so this run must stop there too.
            limit = min(index.next_break(start), index.next_window(start) if averager.has_runs else len(index))
            stop += run.extend(index.seconds, stop, limit)
        run.values, run.unusable = (values, unusable) if stop == start + 1 else index.row(stop - 1)
        self._sum(index, start, stop, run)
        return stop

    def _sum(self, index: RowIndex, start: int, stop: int, run: RegularRun) -> None:
        """Sum up some rows of the run, and close all of their windows but the last."""
        window = self.window
        starts = index.window_starts(start, stop)
        rows = index.values[start:stop]
        sums = RunSums.of(tuple(run.values), rows[:, index.is_valid[start]], starts, window.sums)
        invalid = {tag: value for tag, value in run.unusable.items() if value is not None}
        if len(starts) > 1:
            windows = self._plain_windows(len(starts) - 1, sums[:-1])
            if invalid:
                last_rows = rows[np.array(starts[1:]) - 1]
                is_invalid = ~index.is_valid[start] & (last_rows != WITHDRAWN)
                windows.invalid[:] = np.where(is_invalid & ~np.isnan(last_rows), last_rows, windows.invalid)
            if run.values:
                windows.minutes[:] = _count_minutes(index.times[start:stop], starts, window.minutes)
            self._move_on(windows)
            sums = sums[-1:]
        window.sums = sums
        window.invalid.update(invalid)
        if run.values:
            window.minutes.update(map(_minute, index.seconds[start + starts[-1] : stop]))

    def _end_run(self) -> None:
        window = self.window
        if window.run:
            window.averager.add(window.run, window.sums)
            window.run = None
            window.sums = None

    def _count_held_minutes(self, until: float) -> None:
        window = self.window
        assert window.end
        start = (window.end - self.spec.step).timestamp()
        window.minutes.update(map(_minute, window.averager.held_times(start, until)))

    def _close(self, until: int) -> None:
        """Close the windows that end by `until`."""
        window = self.window
        while window.end and (late_by := until - to_microseconds(window.end)) >= 0:
            if window.averager.is_holding or window.averager.has_runs:
                self._move_on(self._weighted_window())
            else:
                count = min(late_by // self.spec.step_us + 1, max(MAX_SILENT_WINDOWS - window.silent_windows, 1))
                self._move_on(self._plain_windows(count, window.sums))

    def _plain_windows(self, count: int, sums: RunSums | None) -> Windows:
        """Return the open window and those after it. All their rows are of one run, and are in `sums`."""
        windows = self._next_windows(count)
        if sums:
            own, columns = matching_columns(sums.tags, self.spec.tags)
            counts = np.array(sums.counts)[:, np.newaxis]
            figures = np.array([sums.totals / counts, sums.lows, sums.highs])
            figures[LOWS:, counts[:, 0] == 1] = nan
            windows.figures[: HIGHS + 1, : len(counts), columns] = figures[..., own]
        return windows

    def _weighted_window(self) -> Windows:
        """Return the open window, as the averager has it."""
        window = self.window
        assert window.end
        self._end_run()
        window.averager.correct(window.stand_ins)
        averages = window.averager.close(window.end.timestamp(), self.spec.step.total_seconds())
        if averages.held:
            self._count_held_minutes(window.end.timestamp())
        window.invalid = averages.invalid | window.invalid
        windows = self._next_windows(1)
        self._put(windows, MEANS, averages.means)
        self._put(windows, LOWS, {tag: low for tag, (low, _) in averages.extremes.items()})
        self._put(windows, HIGHS, {tag: high for tag, (_, high) in averages.extremes.items()})
        self._put(windows, HELD, averages.held)
        return windows

    def _next_windows(self, count: int) -> Windows:
        """Return windows from the open one on, which so far have only its stand-ins, invalid values and minutes."""
        window = self.window
        assert window.end
        windows = Windows.blank(self.spec.tags, to_microseconds(window.end) + self.spec.step_us * np.arange(count))
        self._put(windows, MEANS, window.stand_ins)
        self._put(windows, INVALID, window.invalid)
        windows.minutes[0] = len(window.minutes)
        return windows

    def _put(self, windows: Windows, layer: int, values: Mapping[str, float]) -> None:
        """Set some figures of the first window."""
        columns = self.spec.columns
        row = windows.figures[layer, 0]
        for tag, value in values.items():
            if tag in columns:
                row[columns[tag]] = value

    def _move_on(self, windows: Windows) -> None:
        """Keep some closed windows, and open the next one."""
        window = self.window
        is_blank = np.isnan(windows.means)
        windows.invalid[~is_blank] = nan
        is_heard = np.asarray(~(is_blank & np.isnan(windows.invalid)).all(axis=1))
        is_heard[self._rows_with_records(windows)] = True
        heard = np.flatnonzero(is_heard)
        self._closed.append(_take(windows, heard) if self.skip_empty else windows)

        window.silent_windows = (
            len(windows) - 1 - heard.item(-1) if len(heard) else window.silent_windows + len(windows)
        )
        window.sums = None
        for per_window in window.stand_ins, window.invalid, window.minutes:
            per_window.clear()
        window.end = windows.end(-1) + self.spec.step
        if window.silent_windows >= MAX_SILENT_WINDOWS:
            window.end = None
            if len(later := self._times[np.searchsorted(self._times, windows.ends[-1], "right") :]):
                self._open(int(later[0]))

    def _rows_with_records(self, windows: Windows) -> NDArray[np.intp]:
        known = []
        end = windows.ends.item(-1)
        while self._record_times and self._record_times[0] <= end:
            known.append(self._record_times.popleft())
        return windows.ends.searchsorted(np.array(known, np.int64))


def _take(windows: Windows, rows: NDArray[np.intp]) -> Windows:
    """Return a copy of some windows, which do not have their records yet."""
    arrays = windows.ends[rows], windows.figures[:, rows], windows.minutes[rows], windows.logged_off_blast[rows]
    return Windows(windows.tags, *arrays)


def _minute(seconds: float) -> float:
    return -(-seconds // 60)


def _count_minutes(times: NDArray[np.int64], starts: list[int], earlier: set[float]) -> NDArray[np.int64]:
    """Count the minutes with rows in each window but the last. The first window has also had the `earlier` ones."""
    minutes = -(-times // 60_000_000)
    is_new = np.diff(minutes, prepend=-1) != 0
    is_new[starts] = True
    counts: NDArray[np.int64] = np.add.reduceat(is_new, starts, dtype=np.int64)[:-1]
    counts[0] = len(earlier.union(minutes[: starts[1]].tolist()))
    return counts
