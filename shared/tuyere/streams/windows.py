"""Tumbling windows of event time. A window is one step of a model."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from pydantic import BaseModel, ConfigDict, Field

from tuyere.messages.schemas import EARLIEST, MAX_MAGNITUDE, Observation, Readings, Record
from tuyere.plant.tag_types import Tag
from tuyere.streams.averaging import Averager, RowRun, WindowAverages
from tuyere.streams.state import Obsolete

# A silence yields this many empty windows and then no more, so a gap of months costs nothing.
MAX_SILENT_WINDOWS = 10_000
MAX_RECORDS_IN_WINDOW = 5000


def valid_ranges(tags: Iterable[Tag]) -> dict[str, tuple[float, float]]:
    """Return each tag's range by name, for a `WindowSpec`. The ends are finite, so that a manifest can hold them."""
    return {tag.name: (max(tag.low, -MAX_MAGNITUDE), min(tag.high, MAX_MAGNITUDE)) for tag in tags}


@dataclass(frozen=True)
class WindowSpec:
    """The length of windows, the local clock that they follow and, if given, the only tags and values to read."""

    step: timedelta
    utc_offset: timedelta = timedelta(0)
    tags: Set[str] | None = None
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def end_of(self, time: datetime) -> datetime:
        """Return the end of the window that holds `time`. A window that ends at `t` covers `(t - step, t]`."""
        return time + (EARLIEST - self.utc_offset - time) % self.step

    def reads(self, tag: str) -> bool:
        return self.tags is None or tag in self.tags

    def valid(self, values: dict[str, float]) -> dict[str, float]:
        if not (ranges := self.ranges):
            return values
        return {tag: v for tag, v in values.items() if tag in ranges and ranges[tag][0] <= v <= ranges[tag][1]}

    def invalid(self, values: dict[str, float]) -> dict[str, float]:
        ranges = self.ranges
        return {tag: v for tag, v in values.items() if tag in ranges and not ranges[tag][0] <= v <= ranges[tag][1]}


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


class WindowAggregator(BaseModel):
    """Aggregates one furnace's observations, which must be added in order of time.

    `sums` and `repeats` cover the rows of `run` that lie in the open window. Most feeds are one long run. When a run
    ends, the `averager` takes it over and weights it against the rest of the window.
    """

    model_config = ConfigDict(validate_by_name=True)

    open_end: datetime | None = None
    run: RowRun | None = None
    averager: Averager = Field(default_factory=Averager)
    invalid: dict[str, float] = {}
    sums: dict[str, float] = {}
    stand_ins: dict[str, float] = {}  # late values, for tags that get no other in the open step
    repeats: dict[str, tuple[int, float, float]] = {}  # count, lowest and highest, from a tag's second value on
    minutes: set[float] = set()
    records: list[Record] = []
    sampled: dict[str, datetime] = {}
    blast_event: Record | None = None
    silent_windows: int = 0
    usual_tags: Obsolete = None

    def add(self, time: datetime, simultaneous: Iterable[Observation], spec: WindowSpec) -> None:
        """Add all observations that became known at one time, which must lie in the open window."""
        if not self.open_end:
            self.open_end = spec.end_of(time)
        values: dict[str, float] = {}
        unusable: dict[str, float | None] = {}
        records = {}
        rows: list[Readings] = []
        for message in simultaneous:
            if not isinstance(message, Readings):
                records[message.type, message.time, message.id] = message
            elif message.valid_until:
                self.stand_ins |= spec.valid(message.values)
                self.invalid |= spec.invalid(message.values)
            else:
                values |= message.values
                for tag in message.withdrawn:
                    if spec.reads(tag) and (tag not in values or _withdraws(message, tag, rows)):
                        values.pop(tag, None)
                        unusable[tag] = None
                rows.append(message)
        valid = spec.valid(values)
        if len(valid) < len(values) or unusable:
            invalid = spec.invalid(values)
            self.invalid.update(invalid)
            unusable = {tag: None for tag in unusable if tag not in values} | invalid
        if valid or unusable:
            self._add_row(time.timestamp(), valid, unusable, self.open_end, spec.step)
        for _, record in sorted(records.items()):
            self._add_to_records(record, spec)
            if record.event and (self.blast_event is None or record.time >= self.blast_event.time):
                self.blast_event = record

    def _add_row(
        self, time: float, values: dict[str, float], unusable: dict[str, float | None], end: datetime, step: timedelta
    ) -> None:
        sums = self.sums
        repeats = self.repeats
        run = self.run
        # The first release saved sums without a run. That one window is averaged by row.
        is_old_state = sums and not run
        if self.averager.is_holding:
            self._end_run()
            self._count_held_minutes(end.timestamp() - step.total_seconds(), time)
            self.run = RowRun(time, time, values, unusable)
        elif not (is_old_state or (run and run.extend(time, values, unusable))):
            self._end_run()
            self.run = RowRun(time, time, values, unusable)
        if values:
            self.minutes.add(_minute(time))
        if not sums:
            sums |= values
            return
        for tag, value in values.items():
            if tag in repeats:
                count, low, high = repeats[tag]
            elif tag in sums:
                count = 1
                low = sums[tag]
                high = low
            else:
                sums[tag] = value
                continue
            repeats[tag] = count + 1, value if value < low else low, value if value > high else high
            sums[tag] += value

    def _end_run(self) -> None:
        if self.run:
            self.averager.add(self.run, self.sums, self.repeats)
            self.run = None
            self.sums.clear()
            self.repeats.clear()

    def _count_held_minutes(self, start: float, until: float) -> None:
        self.minutes.update(map(_minute, self.averager.held_times(start, until)))

    def _add_to_records(self, record: Record, spec: WindowSpec) -> None:
        for tag in record.values if record.type == "lab" else ():
            if spec.reads(tag):
                self.sampled[tag] = max(record.time, self.sampled.get(tag, record.time))
        for index, held in enumerate(self.records if record.type == "charge" else ()):
            if (held.time, held.id, held.type) == (record.time, record.id, record.type):
                self.records[index] = record
                return
        if len(self.records) < MAX_RECORDS_IN_WINDOW:
            self.records.append(record)

    def close(self, until: datetime, step: timedelta) -> Iterator[Window]:
        """Close and yield the windows that end by `until`."""
        while self.open_end and self.open_end <= until:
            averages = self._averages(self.open_end, step)
            means = averages.means
            extremes = averages.extremes
            invalid = {tag: value for tag, value in (averages.invalid | self.invalid).items() if tag not in means}
            off_blast = self.blast_event is not None and self.blast_event.event == "off_blast"
            sampled = self.sampled.copy() if self.records else {}
            minutes = len(self.minutes)
            records = self.records.copy()
            yield Window(self.open_end, means, extremes, minutes, records, off_blast, sampled, invalid, averages.held)
            self.silent_windows = 0 if means or invalid or records else self.silent_windows + 1
            self.open_end = self.open_end + step if self.silent_windows < MAX_SILENT_WINDOWS else None
            for per_window in self.sums, self.stand_ins, self.invalid, self.repeats, self.minutes, self.records:
                per_window.clear()

    def _averages(self, end: datetime, step: timedelta) -> WindowAverages:
        averager = self.averager
        if not (averager.is_holding or averager.has_runs):
            averages = WindowAverages(self.stand_ins | self.sums, {}, {}, {})
            for tag, (count, low, high) in self.repeats.items():
                averages.means[tag] /= count
                averages.extremes[tag] = low, high
            return averages
        self._end_run()
        averager.correct(self.stand_ins)
        averages = averager.close(end.timestamp(), step.total_seconds())
        averages.means = self.stand_ins | averages.means
        if averages.held:
            self._count_held_minutes((end - step).timestamp(), end.timestamp())
        return averages


def _minute(time: float) -> float:
    return -(-time // 60)


def _withdraws(row: Readings, tag: str, earlier: Iterable[Readings]) -> bool:
    """Return whether a null withdraws a tag's value. Among another producer's tags it is only a placeholder."""
    return not row.values or any(tag in one.values and not one.values.keys().isdisjoint(row.values) for one in earlier)
