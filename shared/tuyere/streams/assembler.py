"""Puts a furnace's messages in order of event time, and closes windows as the watermark passes them."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import groupby
from operator import attrgetter
from zlib import crc32

from pydantic import Field

from tuyere.messages.blocks import Block, Message
from tuyere.messages.schemas import EARLIEST, LATEST, Observation, Readings, Record, Tick, Topic
from tuyere.streams.buffering import SOFT_LIMIT_VALUES, apply_shifts, buffered_size, forced_watermark, select_tags
from tuyere.streams.windows import Window, WindowAggregator, WindowSpec

RECORDS_REMEMBERED = {"lab": 500, "charge": 200, "log": 50}
# A charge that arrives within this time of its window's end counts in the next window, and so is not lost.
CHARGE_GRACE_PERIOD = timedelta(minutes=10)
# A late record that is older than this can revise nothing. It is history being filled in.
RECORD_GRACE_PERIOD = timedelta(days=4)

_INSTANT = timedelta.resolution
_KNOWN_AT = attrgetter("known_at")

# Called with a late reading, and the watermark that it missed.
OnLate = Callable[[Readings, datetime], None]


class WindowAssembler(WindowAggregator):
    """Turns one furnace's messages into windows. It is part of a service's saved state.

    A tick sets its topic's watermark. Messages wait until both watermarks have passed them, and are then taken in
    order of time. So the windows do not depend on batching, on how the topics interleave, or on disorder and repeats.

    A reading behind the watermark is late, and is left out unless it is still valid. But if its tag is sent only on
    change, its value is held from the watermark on. A late record counts from the watermark on, unless it is a repeat.
    """

    watermarks: dict[Topic, datetime] = Field({}, validation_alias="promised")
    arrived: list[Readings] = []  # since the last tick, which will say how to shift them
    shifts: dict[str, float] = {}
    # Real backfill never gets here, so that flag is reused: it marks late values that only correct the held ones.
    waiting: list[Observation] = []
    reached: dict[str, datetime] = {}  # by tag, the time of its last reading
    unchecked_values: int = 0  # taken in since the size of `waiting` was last checked
    # By record type: the times and checksums of recent records, and the newest time that has dropped out of those.
    recent_records: dict[str, dict[str, tuple[datetime, int]]] = Field({}, validation_alias="told_by_type")
    forgotten_by_type: dict[str, datetime] = {}

    def advance(self, messages: Iterable[Message], spec: WindowSpec, on_late: OnLate | None = None) -> list[Window]:
        """Add messages, and return the windows that they close."""
        for message in messages:
            if isinstance(message, Tick):
                self._add_tick(message, spec, on_late)
            elif message.backfill:
                continue
            elif isinstance(message, Record):
                self._add_record(message, spec)
            else:
                for readings in message.to_readings() if isinstance(message, Block) else [message]:
                    self._add_readings(select_tags(readings, spec), on_late)
        if len(self.watermarks) < len(Topic):
            return []
        watermark = min(self.watermarks.values())
        self.waiting.sort(key=_KNOWN_AT)
        count = bisect_right(self.waiting, watermark, key=_KNOWN_AT)
        due = self.waiting[:count]
        del self.waiting[:count]
        self.open_end = self.open_end and spec.end_of(self.open_end)  # a new model may bring a new step

        windows: list[Window] = []
        for time, simultaneous in groupby(due, key=_KNOWN_AT):
            windows += self.close(time - _INSTANT, spec.step)
            self.add(time, self._apply_late_values(simultaneous, spec), spec)
        return [*windows, *self.close(watermark, spec.step)]

    def _apply_late_values(self, observations: Iterable[Observation], spec: WindowSpec) -> Iterator[Observation]:
        """Pass the late values to the averager, and yield the other observations."""
        for message in observations:
            if message.backfill:
                self.averager.correct(spec.valid(message.values))
            else:
                yield message

    def _add_tick(self, tick: Tick, spec: WindowSpec, on_late: OnLate | None) -> None:
        if tick.topic is Topic.READINGS:
            self.shifts = tick.shifts if tick.live else self.shifts
            self._buffer_arrived(on_late)
        self._raise_watermark(tick.topic, spec.end_of(tick.time) if tick.final else tick.time)

    def _raise_watermark(self, topic: Topic, time: datetime) -> None:
        self.watermarks[topic] = max(time, self.watermarks.get(topic, time))

    def _add_readings(self, readings: Readings, on_late: OnLate | None) -> None:
        """The buffer is checked after a count of values, not once a batch, so that batching makes no difference."""
        self.arrived.append(readings)
        self.unchecked_values += buffered_size(readings)
        if self.unchecked_values < SOFT_LIMIT_VALUES:
            return
        self.unchecked_values = 0
        self._buffer_arrived(on_late)
        watermark = self.watermarks.get(Topic.READINGS, EARLIEST)
        ahead = [message for message in self.waiting if isinstance(message, Readings) and message.time > watermark]
        if (forced := forced_watermark(ahead, self.reached, watermark)) > watermark:
            for topic in Topic:  # the log gives no reading before the records that were ahead of it
                self._raise_watermark(topic, forced)

    def _buffer_arrived(self, on_late: OnLate | None) -> None:
        """Shift the readings that came since the last tick, and separate the late ones."""
        watermark = self.watermarks.get(Topic.READINGS)
        arrived = self.arrived
        self.arrived = []
        if self.shifts:
            arrived = [part for readings in arrived for part in apply_shifts(readings, self.shifts)]
        on_time = []
        late = []
        for readings in arrived:
            if watermark is None or readings.time > watermark:
                on_time.append(readings.model_copy(update={"valid_until": None}) if readings.valid_until else readings)
            elif readings.valid_until and readings.valid_until > watermark:
                on_time.append(readings.model_copy(update={"time": watermark + _INSTANT}))
            else:
                late.append(readings)
                if on_late:
                    on_late(readings, watermark)
        if watermark and late:
            self._keep_newest_values(late, watermark)
        self.waiting += on_time
        self._update_reached(sorted(on_time, key=_KNOWN_AT))

    def _keep_newest_values(self, late: list[Readings], watermark: datetime) -> None:
        values = {}
        for readings in late:
            for tag, value in readings.values.items():
                if readings.time > self.reached.get(tag, LATEST):
                    self.reached[tag] = readings.time
                    values[tag] = value
        if values:
            time = watermark + _INSTANT
            self.waiting.append(Readings(furnace=late[0].furnace, time=time, values=values, backfill=True))

    def _update_reached(self, readings: list[Readings]) -> None:
        # Newest first, since most messages then have nothing to add.
        found: dict[str, datetime] = {}
        for each in reversed(readings):
            if not each.values.keys() <= found.keys():
                found = dict.fromkeys(each.values, each.time) | found
        self.reached |= found

    def _add_record(self, record: Record, spec: WindowSpec) -> None:
        watermark = self.watermarks.get(Topic.RECORDS)
        is_late = watermark is not None and record.known_at <= watermark
        recent = self.recent_records.setdefault(record.type, {})
        forgotten = self.forgotten_by_type.get(record.type, EARLIEST)
        # A record that is older than those remembered could be a repeat.
        if watermark and is_late and record.time <= max(forgotten, watermark - RECORD_GRACE_PERIOD):
            return
        key = f"{record.time.timestamp()} {record.id}"
        checksum = crc32(repr((sorted(record.values.items()), record.event, record.text)).encode())
        previous = recent.pop(key, None)
        recent[key] = record.time, checksum
        if len(recent) > RECORDS_REMEMBERED[record.type]:
            oldest_time, _ = recent.pop(next(iter(recent)))
            self.forgotten_by_type[record.type] = max(forgotten, oldest_time)
        if previous == (record.time, checksum):
            return
        if watermark and is_late:
            # Charges are summed, so a correction can count only in the window that holds the original.
            grace_period = CHARGE_GRACE_PERIOD if previous is None else timedelta(0)
            if record.type == "charge" and spec.end_of(record.known_at) + grace_period <= watermark:
                return
            record = record.model_copy(update={"available_at": watermark + _INSTANT})
        self.waiting.append(record)


def assemble_windows(batches: Iterable[list[Message]], spec: WindowSpec) -> Iterator[Window]:
    """Yield every window of a recording, exactly as a live service would assemble them."""
    assembler = WindowAssembler()
    for batch in batches:
        yield from assembler.advance(batch, spec)
