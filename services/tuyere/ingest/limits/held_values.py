"""The value of each tag in each window: its last one, for as long as that holds. Times are microseconds since 1970."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from math import isclose, isnan, nan
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from tuyere.durations import HOUR, to_microseconds
from tuyere.ingest.limits.freezing import Runs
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
    """One tag in some windows. Where it has no value, `values` has NaN. The fields are those of a `Value`."""

    values: NDArray[np.float64]
    measured_at: NDArray[np.int64]
    holds_until: NDArray[np.int64]
    trusted_until: NDArray[np.int64]


class Analysis(NamedTuple):
    sampled_at: int
    id: str
    value: float


class HeldValue(msgspec.Struct, forbid_unknown_fields=True):
    """One tag's last value. `run_value` is its last valid reading, which has been the same since `changed_at`."""

    value: float = nan
    measured_at: int = 0
    holds_until: int = 0
    trusted_until: int = 0
    run_value: float = nan
    changed_at: int = 0
    runs: Runs = msgspec.field(default_factory=Runs)
    rhythm: TagRhythm = msgspec.field(default_factory=TagRhythm)
    analyses: list[Analysis] = []

    def add_reading(self, tag: str, time: int, value: float, *, skipped: bool) -> None:
        """A tag that has come evenly is dead after a few gaps. Any other may be sent only when it changes.

        `skipped` means that other tags were sent since its last value. An outage of them all says nothing of this one.
        """
        rhythm = self.rhythm
        if self.measured_at:
            rhythm.add((time - self.measured_at) / _SECOND_US, skipped=skipped)
        hold_s = SAMPLES_COVERED * rhythm.gap if rhythm.is_regular else rhythm.max_hold_s
        self.set(value, time, time + int(hold_s * _SECOND_US))

        # The mean of equal readings may differ in its last digits.
        if not isclose(value, self.run_value):
            if self.changed_at:
                self.runs.add((time - self.changed_at) / _SECOND_US, rhythm)
            self.run_value = value
            self.changed_at = time
        since = time if self.runs.may_be_steady(tag, value) else self.changed_at
        self.trusted_until = since + int(self.runs.freeze_s(rhythm) * _SECOND_US)

    def at(self, time: int) -> tuple[float, int, int, int]:
        """Return a row of a `HeldColumn`. A frozen value was last measured when it last changed."""
        is_frozen = self.trusted_until < self.measured_at
        value = self.value if time <= self.holds_until else nan
        return value, self.changed_at if is_frozen else self.measured_at, self.holds_until, self.trusted_until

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
        self.trusted_until = holds_until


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
        rows = [[each.at(time) for each in self.tags.values()] for time in self._step(windows, spec)]
        # A float holds any of these times exactly.
        values, *times = np.array(rows, float).reshape(len(windows), -1, len(HeldColumn._fields)).T
        columns = map(HeldColumn, values, *(each.astype(np.int64) for each in times))
        return dict(zip(windows.tags, columns, strict=True))

    def _step(self, windows: Windows, spec: WindowSpec) -> Iterator[int]:
        """Take in one window after another, and yield its end after each."""
        rows = zip(windows.ends.tolist(), windows.means.tolist(), (~np.isnan(windows.invalid)).tolist(), strict=True)
        for row, (time, means, are_invalid) in enumerate(rows):
            for (tag, held), mean, is_invalid in zip(self.tags.items(), means, are_invalid, strict=True):
                if not isnan(mean):
                    held.add_reading(tag, time, mean, skipped=held.measured_at < self.last_window)
                elif is_invalid:
                    held.value = nan
            self._end_hour(time - 1)
            for record in windows.records.get(row, ()):
                self._add_record(time, record, spec)
            self._end_hour(time)
            self.last_window = time
            yield time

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
