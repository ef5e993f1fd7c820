"""The value of each tag in each window: its last one, for as long as that holds. Times are microseconds since 1970."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from math import isnan, nan
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from tuyere.durations import HOUR, to_microseconds
from tuyere.messages.schemas import Record
from tuyere.plant.tags import LAB_AGE_LIMIT
from tuyere.streams.rhythm import SAMPLES_COVERED, TagRhythm
from tuyere.streams.state import packed
from tuyere.streams.windows import Windows, WindowSpec

_SECOND_US = 1_000_000
_HOUR_US = HOUR // timedelta.resolution
_LAB_HOLD_US = LAB_AGE_LIMIT // timedelta.resolution
# If the newest analysis is withdrawn, the one before it counts again.
_ANALYSES_KEPT = 3


class HeldColumn(NamedTuple):
    """One tag in some windows. Where it has no value, `values` has NaN."""

    values: NDArray[np.float64]
    measured_at: NDArray[np.int64]
    holds_until: NDArray[np.int64]


class Analysis(NamedTuple):
    sampled_at: int
    id: str
    value: float


class HeldValue(msgspec.Struct, forbid_unknown_fields=True):
    """One tag's last value."""

    value: float = nan
    measured_at: int = 0
    holds_until: int = 0
    rhythm: TagRhythm = msgspec.field(default_factory=TagRhythm)
    analyses: list[Analysis] = []

    def add_reading(self, time: int, value: float, *, skipped: bool) -> None:
        """A tag that has come evenly is dead after a few gaps. Any other may be sent only when it changes.

        `skipped` means that other tags were sent since its last value. An outage of them all says nothing of this one.
        """
        rhythm = self.rhythm
        if self.measured_at:
            rhythm.add((time - self.measured_at) / _SECOND_US, skipped=skipped)
        hold_s = SAMPLES_COVERED * rhythm.gap if rhythm.is_regular else rhythm.max_hold_s
        self.set(value, time, time + int(hold_s * _SECOND_US))

    def add_analysis(self, time: int, record: Record, value: float | None) -> None:
        """Take in a record, which replaces its earlier version. The newest sample counts, whenever it came."""
        sampled_at = to_microseconds(record.time)
        analyses = [each for each in self.analyses if (each.sampled_at, each.id) != (sampled_at, record.id)]
        if value is not None:
            analyses.append(Analysis(sampled_at, record.id, value))
        analyses = sorted(analyses)[-_ANALYSES_KEPT:]
        if analyses[-1:] != self.analyses[-1:]:
            if analyses:
                hold = max(_LAB_HOLD_US, analyses[-1].sampled_at - analyses[0].sampled_at)
                self.set(analyses[-1].value, analyses[-1].sampled_at, time + hold)
            else:
                self.value = nan
        self.analyses = analyses

    def set(self, value: float, measured_at: int, holds_until: int) -> None:
        self.value = value
        self.measured_at = measured_at
        self.holds_until = holds_until


@dataclass(slots=True)
class HeldValues:
    """A charge tag's value is its total in the last whole hour. `charged` has those of the hour that ends at `hour`."""

    tags: Annotated[dict[str, HeldValue], packed(dict[str, HeldValue])] = field(default_factory=dict)
    last_window: int = 0
    hour: int | None = None
    is_hour_whole: bool = False
    charged: dict[str, float] = field(default_factory=dict)

    def advance(self, windows: Windows, spec: WindowSpec) -> dict[str, HeldColumn]:
        """Return a column for each tag of the windows."""
        self.tags = {tag: self.tags.get(tag) or HeldValue() for tag in windows.tags}
        rows = [
            [(each.value, each.measured_at, each.holds_until) for each in self.tags.values()]
            for _ in self._step(windows, spec)
        ]
        # A float holds any of these times exactly.
        values, measured_at, holds_until = np.array(rows, float).reshape(len(windows), -1, 3).T
        values = np.where(windows.ends <= holds_until, values, nan)
        columns = map(HeldColumn, values, measured_at.astype(np.int64), holds_until.astype(np.int64))
        return dict(zip(windows.tags, columns, strict=True))

    def _step(self, windows: Windows, spec: WindowSpec) -> Iterator[None]:
        """Take in one window after another, and yield after each."""
        rows = zip(windows.ends.tolist(), windows.means.tolist(), (~np.isnan(windows.invalid)).tolist(), strict=True)
        for row, (time, means, are_invalid) in enumerate(rows):
            for held, mean, is_invalid in zip(self.tags.values(), means, are_invalid, strict=True):
                if not isnan(mean):
                    held.add_reading(time, mean, skipped=held.measured_at < self.last_window)
                elif is_invalid:
                    held.value = nan
            self._end_hour(time - 1)
            for record in windows.records.get(row, ()):
                self._add_record(time, record, spec)
            self._end_hour(time)
            self.last_window = time
            yield

    def _add_record(self, time: int, record: Record, spec: WindowSpec) -> None:
        valid = spec.valid(record.values)
        if record.type == "charge":
            self.charged |= {tag: self.charged.get(tag, 0) + amount for tag, amount in valid.items()}
            return
        for tag, held in self.tags.items():
            if tag in valid or held.analyses:
                held.add_analysis(time, record, valid.get(tag))

    def _end_hour(self, time: int) -> None:
        """If the hour is over by then, make its totals the charge tags' values."""
        if self.hour is not None and time < self.hour:
            return
        if self.hour is not None and self.is_hour_whole:
            for tag in self.charged.keys() & self.tags.keys():
                self.tags[tag].set(self.charged[tag], self.hour, self.hour + 2 * _HOUR_US)
        next_end = (time // _HOUR_US + 1) * _HOUR_US
        self.is_hour_whole = self.hour == next_end - _HOUR_US
        self.hour = next_end
        self.charged = {}
