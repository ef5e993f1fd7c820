"""Tumbling windows of event time. A window is one step of a model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from math import inf
from typing import Self, overload

import numpy as np
from numpy.typing import NDArray

from tuyere.durations import from_microseconds
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.schemas import EARLIEST, MAX_MAGNITUDE, Record
from tuyere.messages.sparse import rows_to_dicts
from tuyere.plant.tag_types import Tag

# The layers of `Windows.figures`.
MEANS, LOWS, HIGHS, INVALID, HELD = LAYERS = range(5)


def valid_ranges(tags: Iterable[Tag]) -> dict[str, tuple[float, float]]:
    """Return each tag's range by name, for a `WindowSpec`. The ends are finite, so that a manifest can hold them."""
    return {tag.name: (max(tag.low, -MAX_MAGNITUDE), min(tag.high, MAX_MAGNITUDE)) for tag in tags}


@dataclass(frozen=True)
class WindowSpec:
    """The length of windows, the local clock that they follow, the tags to read and the ranges of their values."""

    step: timedelta
    utc_offset: timedelta = timedelta(0)
    tags: tuple[str, ...] = ()
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def end_of(self, time: datetime) -> datetime:
        """Return the end of the window that holds `time`. A window that ends at `t` covers `(t - step, t]`."""
        return time + (EARLIEST - self.utc_offset - time) % self.step

    def start_of(self, time: datetime) -> datetime:
        """Return the end of the last window that has ended by `time`."""
        return time - (time - EARLIEST + self.utc_offset) % self.step

    @cached_property
    def step_us(self) -> int:
        return self.step // timedelta.resolution

    @cached_property
    def columns(self) -> dict[str, int]:
        return {tag: column for column, tag in enumerate(self.tags)}

    @cached_property
    def tag_array(self) -> NDArray[np.object_]:
        return np.array(self.tags, object)

    def is_valid(self, values: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Mark the values that are in range, in rows that have a column for each tag."""
        lows, highs = self._limits
        return np.asarray((lows <= values) & (values <= highs))

    def valid(self, values: Mapping[str, float]) -> dict[str, float]:
        """Return those values that are of its tags and in range."""
        limits = {tag: self.ranges.get(tag, (-inf, inf)) for tag in values if tag in self.columns}
        return {tag: values[tag] for tag, (low, high) in limits.items() if low <= values[tag] <= high}

    @cached_property
    def _limits(self) -> NDArray[np.float64]:
        limits = [self.ranges.get(tag, (-MAX_MAGNITUDE, MAX_MAGNITUDE)) for tag in self.tags]
        return np.array(limits, float).reshape(-1, 2).T.copy()


@dataclass(frozen=True, slots=True)
class Window:
    """The readings of one step, and the records that became known in it. The mappings are by tag."""

    end: datetime
    means: dict[str, float]  # of valid values, weighted by time
    extremes: dict[str, tuple[float, float]]  # lowest and highest, for tags that had several values
    minutes: int  # in which anything was read or held
    records: list[Record]
    logged_off_blast: bool  # according to the production log
    sampled: Mapping[str, datetime] = field(default_factory=dict)  # newest sample time so far, if there are records
    invalid: Mapping[str, float] = field(default_factory=dict)  # the last value, for tags that had no valid one
    held: Mapping[str, float] = field(default_factory=dict)  # for tags sent on change: how far they may have moved


@dataclass(frozen=True, eq=False)
class Windows(Sequence[Window]):
    """Windows in order, as arrays with a row for each. The fields mean what those of `Window` do.

    `means`, `lows`, `highs`, `invalid` and `held` have a column for each tag, with NaN for none. `records` and
    `sampled` are by row number, for the rows that have records. A single `Window` is made when it is asked for.
    """

    tags: tuple[str, ...]
    ends: NDArray[np.int64]  # microseconds since 1970
    figures: NDArray[np.float64]  # by layer, row and tag
    minutes: NDArray[np.int64]
    logged_off_blast: NDArray[np.bool_]
    records: dict[int, RecordBlock] = field(default_factory=dict)
    sampled: dict[int, Mapping[str, datetime]] = field(default_factory=dict)

    @classmethod
    def blank(cls, tags: tuple[str, ...], ends: NDArray[np.int64]) -> Self:
        """Return windows in which nothing was read, to be filled in."""
        figures = np.full((len(LAYERS), len(ends), len(tags)), np.nan)
        return cls(tags, ends, figures, np.zeros(len(ends), np.int64), np.zeros(len(ends), bool))

    @classmethod
    def join(cls, tags: tuple[str, ...], parts: Sequence[Self]) -> Self:
        if len(parts) <= 1:
            return parts[0] if parts else cls.blank(tags, np.zeros(0, np.int64))
        joined = cls(
            tags,
            np.concatenate([part.ends for part in parts]),
            np.concatenate([part.figures for part in parts], axis=1),
            np.concatenate([part.minutes for part in parts]),
            np.concatenate([part.logged_off_blast for part in parts]),
        )
        start = 0
        for part in parts:
            for row, records in part.records.items():
                joined.records[start + row] = records
                joined.sampled[start + row] = part.sampled[row]
            start += len(part)
        return joined

    @property
    def means(self) -> NDArray[np.float64]:
        return np.asarray(self.figures[MEANS])

    @property
    def lows(self) -> NDArray[np.float64]:
        return np.asarray(self.figures[LOWS])

    @property
    def highs(self) -> NDArray[np.float64]:
        return np.asarray(self.figures[HIGHS])

    @property
    def invalid(self) -> NDArray[np.float64]:
        return np.asarray(self.figures[INVALID])

    @property
    def held(self) -> NDArray[np.float64]:
        return np.asarray(self.figures[HELD])

    def end(self, row: int) -> datetime:
        return from_microseconds(int(self.ends[row]))

    def __len__(self) -> int:
        return len(self.ends)

    @overload
    def __getitem__(self, rows: int) -> Window: ...

    @overload
    def __getitem__(self, rows: slice) -> "Windows": ...

    def __getitem__(self, rows: int | slice) -> "Window | Windows":
        if not isinstance(rows, slice):
            row = range(len(self))[rows]
            return next(iter(self[row : row + 1]))
        chosen = range(len(self))[rows]
        with_records = [(place, row) for place, row in enumerate(chosen) if row in self.records]
        return Windows(
            self.tags,
            self.ends[rows],
            self.figures[:, rows],
            self.minutes[rows],
            self.logged_off_blast[rows],
            {place: self.records[row] for place, row in with_records},
            {place: self.sampled[row] for place, row in with_records},
        )

    def __iter__(self) -> Iterator[Window]:
        figures = zip(*(rows_to_dicts(self.tags, layer) for layer in self.figures), strict=True)
        others = zip(self.ends.tolist(), self.minutes.tolist(), self.logged_off_blast.tolist(), strict=True)
        for row, (means, lows, highs, invalid, held) in enumerate(figures):
            end, minutes, off_blast = next(others)
            extremes = {tag: (low, highs[tag]) for tag, low in lows.items()}
            records = list(self.records.get(row, ()))
            sampled = self.sampled.get(row, {})
            yield Window(from_microseconds(end), means, extremes, minutes, records, off_blast, sampled, invalid, held)
