"""Steps of event time, and what each of them holds."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from pydantic import BaseModel, Field

from tuyere.messages.schemas import EARLIEST, Observation, Readings, Record
from tuyere.streams.averaging import Averager, RowRun, WindowAverages
from tuyere.streams.state import Obsolete

# A silence yields this many empty windows and then no more, so a gap of months costs nothing.
MAX_SILENT_WINDOWS = 10_000
MAX_RECORDS_IN_WINDOW = 5000


@dataclass(frozen=True)
class WindowSpec:
    """How to cut windows: their length, the clock they follow and, if given, the only tags and values to read."""

    step: timedelta
    utc_offset: timedelta = timedelta(0)
    tags: Set[str] | None = None
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def end_of(self, time: datetime) -> datetime:
        """The stamp of the step that holds `time`: a step stamped `t` covers `(t - step, t]`."""
        return time + (EARLIEST - self.utc_offset - time) % self.step

    def valid(self, values: dict[str, float]) -> dict[str, float]:
        if not (ranges := self.ranges):
            return values
        return {tag: v for tag, v in values.items() if tag in ranges and ranges[tag][0] <= v <= ranges[tag][1]}

    def invalid(self, values: dict[str, float]) -> dict[str, float]:
        ranges = self.ranges
        return {tag: v for tag, v in values.items() if tag in ranges and not ranges[tag][0] <= v <= ranges[tag][1]}


@dataclass(frozen=True, slots=True)
class Window:
    """One step: its readings, the records that became known in it, and the production log's word.

    `means` are of valid values, weighted by time, and `extremes` has the lowest and highest of each tag that had
    several. `invalid` has the last value of each tag that had no valid one. `held` has the tags that are sent only on
    change, each with how far it may have moved unreported. `minutes` counts the minutes in which anything was read or
    held. If there are records, `sampled` has each analysed tag's newest sample time so far.
    """

    end: datetime
    means: dict[str, float]
    extremes: dict[str, tuple[float, float]]
    minutes: int
    records: list[Record]
    logged_off_blast: bool
    sampled: Mapping[str, datetime] = field(default_factory=dict)
    invalid: Mapping[str, float] = field(default_factory=dict)
    held: Mapping[str, float] = field(default_factory=dict)


class WindowAggregator(BaseModel):
    """Sums up one furnace's observations, which it is given in order of time.

    `sums` and `repeats` are of the rows of `run` that lie in the open step. Most feeds are one long run. Whenever a run
    ends, the `averager` takes it over and weighs it against the rest of the step.
    """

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

    def add(self, time: datetime, simultaneous: Iterable[Observation], cut: WindowSpec) -> None:
        """Take in all that became known at one time, which lies in the open step."""
        if not self.open_end:
            self.open_end = cut.end_of(time)
        values: dict[str, float] = {}
        unusable: dict[str, float | None] = {}
        records = {}
        rows: list[Readings] = []
        for seen in simultaneous:
            if not isinstance(seen, Readings):
                records[seen.type, seen.time, seen.id] = seen
            elif seen.valid_until:
                self.stand_ins |= cut.valid(seen.values)
                self.invalid |= cut.invalid(seen.values)
            else:
                values |= seen.values
                for tag in seen.withdrawn:
                    if (cut.tags is None or tag in cut.tags) and (tag not in values or _corrects(seen, tag, rows)):
                        values.pop(tag, None)
                        unusable[tag] = None
                rows.append(seen)
        valid = cut.valid(values)
        if len(valid) < len(values) or unusable:
            invalid = cut.invalid(values)
            self.invalid.update(invalid)
            unusable = {tag: None for tag in unusable if tag not in values} | invalid
        if valid or unusable:
            self._add_row(time.timestamp(), valid, unusable, self.open_end, cut.step)
        for _, record in sorted(records.items()):
            self._file(record, cut)
            if record.event and (self.blast_event is None or record.time >= self.blast_event.time):
                self.blast_event = record

    def _add_row(
        self, time: float, values: dict[str, float], unusable: dict[str, float | None], end: datetime, step: timedelta
    ) -> None:
        sums = self.sums
        repeats = self.repeats
        run = self.run
        # An older version saved its sums with no times. That one step is averaged by row.
        is_old_state = sums and not run
        if self.averager.is_holding:
            self._end_run()
            self._bridge(end.timestamp() - step.total_seconds(), time)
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
                low = high = sums[tag]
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

    def _bridge(self, start: float, until: float) -> None:
        self.minutes.update(map(_minute, self.averager.bridged(start, until)))

    def _file(self, record: Record, cut: WindowSpec) -> None:
        for tag in record.values if record.type == "lab" else ():
            if cut.tags is None or tag in cut.tags:
                self.sampled[tag] = max(record.time, self.sampled.get(tag, record.time))
        for place, held in enumerate(self.records if record.type == "charge" else ()):
            if (held.time, held.id, held.type) == (record.time, record.id, record.type):
                self.records[place] = record
                return
        if len(self.records) < MAX_RECORDS_IN_WINDOW:
            self.records.append(record)

    def close(self, until: datetime, step: timedelta) -> Iterator[Window]:
        """The steps that end by `until`."""
        while self.open_end and self.open_end <= until:
            found = self._averages(self.open_end, step)
            means = found.means
            extremes = found.extremes
            invalid = {tag: value for tag, value in (found.invalid | self.invalid).items() if tag not in means}
            off_blast = self.blast_event is not None and self.blast_event.event == "off_blast"
            sampled = self.sampled.copy() if self.records else {}
            minutes = len(self.minutes)
            records = self.records.copy()
            yield Window(self.open_end, means, extremes, minutes, records, off_blast, sampled, invalid, found.held)
            self.silent_windows = 0 if means or invalid or records else self.silent_windows + 1
            self.open_end = self.open_end + step if self.silent_windows < MAX_SILENT_WINDOWS else None
            for gathered in self.sums, self.stand_ins, self.invalid, self.repeats, self.minutes, self.records:
                gathered.clear()

    def _averages(self, end: datetime, step: timedelta) -> WindowAverages:
        averager = self.averager
        if not (averager.is_holding or averager.has_runs):
            found = WindowAverages(self.stand_ins | self.sums, {}, {}, {})
            for tag, (count, low, high) in self.repeats.items():
                found.means[tag] /= count
                found.extremes[tag] = low, high
            return found
        self._end_run()
        averager.correct(self.stand_ins)
        found = averager.close(end.timestamp(), step.total_seconds())
        found.means = self.stand_ins | found.means
        if found.held:
            self._bridge((end - step).timestamp(), end.timestamp())
        return found


def _minute(time: float) -> float:
    return -(-time // 60)


def _corrects(row: Readings, tag: str, earlier: Iterable[Readings]) -> bool:
    """Whether a null withdraws a tag's value. Beside only other tags, it fills the place of another producer's."""
    return not row.values or any(tag in one.values and not one.values.keys().isdisjoint(row.values) for one in earlier)
