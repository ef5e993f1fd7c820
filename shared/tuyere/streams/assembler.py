"""Puts a furnace's messages in order of event time, and closes windows as the watermark passes them."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from operator import itemgetter
from typing import Any

from pydantic import BaseModel, Field, model_validator

from tuyere.durations import from_microseconds, step_start, to_microseconds
from tuyere.messages.blocks import Block, Message, stack
from tuyere.messages.record_blocks import RecordBlock, stack_records
from tuyere.messages.schemas import EARLIEST, Tick, Topic
from tuyere.streams import buffering
from tuyere.streams.aggregator import Aggregator, OpenWindow
from tuyere.streams.assembler_state import SavedBlocks, SavedRecords, upgrade_first_release
from tuyere.streams.cast_filter import CastFilter
from tuyere.streams.ordering import merge_rows
from tuyere.streams.record_filter import RecordFilter
from tuyere.streams.window_records import order_records
from tuyere.streams.windows import Windows, WindowSpec

# Rows are aggregated when the watermark passes a window's end or a multiple of this.
# Aggregating ten rows costs little more than aggregating one.
_AGGREGATION_INTERVAL_US = 10_000_000
# Rows get a column for every tag when they are merged, so only this many cells are merged at a time.
_MAX_MERGED_CELLS = 1_000_000
_TIME = itemgetter(0)

# Called with late readings, and the watermark that they missed.
OnLate = Callable[[Block, datetime], None]
_AddLate = Callable[[int, dict[str, float]], None]


class WindowAssembler(BaseModel):
    """Turns one furnace's messages into windows. It is part of a service's saved state.

    A tick sets its topic's watermark. Messages wait until both watermarks have passed them, and are then taken in
    order of time. So the windows do not depend on batching, on how the topics interleave, or on disorder and repeats.

    A reading behind the watermark is late, and is left out unless it is still valid. But if its tag is sent only on
    change, its value is held from the watermark on. A late record counts from the watermark on, unless it is a repeat.
    """

    watermarks: dict[Topic, datetime] = {}
    arrived: SavedBlocks = []  # since the last tick, which will say how to shift them
    shifts: dict[str, float] = {}
    waiting: SavedBlocks = []
    # Late values, each dated just after the watermark that it missed.
    waiting_stand_ins: list[tuple[int, dict[str, float]]] = []
    waiting_corrections: list[tuple[int, dict[str, float]]] = []
    waiting_records: SavedRecords = []  # each block is in order
    reached: dict[str, int] = {}  # by tag, the time of its last reading. Times that are numbers are in microseconds.
    unchecked_values: int = 0  # taken in since the size of `waiting` was last checked
    record_filter: RecordFilter = Field(default_factory=RecordFilter)
    cast_filter: CastFilter = Field(default_factory=CastFilter)
    open_window: OpenWindow = Field(default_factory=OpenWindow)

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, saved: Any) -> Any:
        return upgrade_first_release(saved)

    @property
    def open_end(self) -> datetime | None:
        """The end of the next window to close. None before the first reading, and after a very long silence."""
        return self.open_window.end

    def complete_until(self, step: timedelta) -> int:
        """Return the last multiple of a step that both watermarks have passed, in microseconds. At first it is 0."""
        watermark = min(self.watermarks.get(topic, EARLIEST) for topic in Topic)
        return to_microseconds(step_start(watermark, step))

    def advance(
        self, messages: Iterable[Message], spec: WindowSpec, on_late: OnLate | None = None, *, skip_empty: bool = False
    ) -> Windows:
        """Add messages, and return the windows that they close. An empty one has no values and no records."""
        aggregator = Aggregator(self.open_window, spec, skip_empty)
        for message in stack_records(stack(messages)):
            if isinstance(message, RecordBlock):
                if admitted := self.record_filter.admit(message, self.watermarks.get(Topic.RECORDS), spec):
                    self.waiting_records.append(order_records([admitted]))
            elif isinstance(message, Tick):
                self._add_tick(message, spec, on_late)
            elif not message.backfill:
                self.cast_filter.notice_probes(message)
                self._add_block(buffering.select_tags(message, spec.tags), aggregator, on_late)
        self._aggregate(aggregator)
        return aggregator.finish()

    def _add_tick(self, tick: Tick, spec: WindowSpec, on_late: OnLate | None) -> None:
        if tick.topic is Topic.READINGS:
            self.shifts = tick.shifts if tick.live else self.shifts
            self._buffer_arrived(on_late)
        self._raise_watermark(tick.topic, spec.end_of(tick.time) if tick.final else tick.time)

    def _raise_watermark(self, topic: Topic, time: datetime) -> None:
        self.watermarks[topic] = max(time, self.watermarks.get(topic, time))

    def _add_block(self, block: Block, aggregator: Aggregator, on_late: OnLate | None) -> None:
        """The buffer is checked after a count of values, not once a batch, so that batching makes no difference."""
        stops, self.unchecked_values = buffering.check_points(block, self.unchecked_values)
        start = 0
        for stop in stops:
            self.arrived.append(block.take(slice(start, stop)))
            self._limit_buffer(aggregator, on_late)
            start = stop
        if start < len(block):
            self.arrived.append(block.take(slice(start, None)) if start else block)

    def _limit_buffer(self, aggregator: Aggregator, on_late: OnLate | None) -> None:
        self._buffer_arrived(on_late)
        self._aggregate(aggregator)
        watermark = to_microseconds(self.watermarks.get(Topic.READINGS, EARLIEST))
        _, ahead = buffering.split_at(self.waiting, watermark)
        if (forced := buffering.forced_watermark(ahead, self.reached, watermark)) > watermark:
            for topic in Topic:  # the log gives no reading before the records that were ahead of it
                self._raise_watermark(topic, from_microseconds(forced))

    def _buffer_arrived(self, on_late: OnLate | None) -> None:
        """Shift the readings that came since the last tick, and separate the late ones."""
        arrived = self.arrived
        self.arrived = []
        if self.shifts:
            arrived = [part for block in arrived for part in buffering.apply_shifts(block, self.shifts)]
        if watermark := self.watermarks.get(Topic.READINGS):
            late, arrived = buffering.split_at(arrived, to_microseconds(watermark))
            if late:
                self._take_late(late, watermark, on_late)
        for block in arrived:
            buffering.raise_reached(self.reached, block)
            self.waiting.append(replace(block, valid_until=None) if block.valid_until else block)

    def _take_late(self, late: list[Block], watermark: datetime, on_late: OnLate | None) -> None:
        """Keep the late values that are still valid, and those that are newer than their tag's last."""
        time = to_microseconds(watermark) + 1
        stand_ins = []
        corrections = {}
        for block in late:
            if block.valid_until and block.valid_until > watermark:
                stand_ins += [readings.values for readings in block.to_readings()]
                continue
            if on_late:
                on_late(block, watermark)
            for tag, newest, value in buffering.newest_values(block):
                if newest > self.reached.get(tag, newest):
                    self.reached[tag] = newest
                    corrections[tag] = value
        if corrections:
            self.waiting_corrections.append((time, corrections))
        for values in stand_ins:
            self.waiting_stand_ins.append((time, values))
            self.reached |= {tag: max(time, self.reached.get(tag, time)) for tag in values}

    def _aggregate(self, aggregator: Aggregator) -> None:
        """Give the aggregator what both watermarks have passed, in order of time."""
        if len(self.watermarks) < len(Topic):
            return
        watermark = min(self.watermarks.values())
        if len(self.waiting_records) > 1:
            self.waiting_records = [order_records(self.waiting_records)]
        late = self._pop_late(aggregator, to_microseconds(watermark))
        until = max([self._due_until(watermark, aggregator.spec), *(time - 1 for time, _, _ in late)])
        due, self.waiting = buffering.split_at(self.waiting, until)
        if late:
            due = list(stack(due))  # each late value splits them again
        for time, values, add in late:
            before, due = buffering.split_at(due, time - 1)
            self._add_due(aggregator, before, time - 1)
            add(time, values)
        self._add_due(aggregator, due, until)

    def _due_until(self, watermark: datetime, spec: WindowSpec) -> int:
        """Return the last time behind the watermark that is a window's end, a record's time or a round interval."""
        now = to_microseconds(watermark)
        last_end = to_microseconds(spec.end_of(watermark + timedelta.resolution)) - spec.step_us
        known = (block.known_times() for block in self.waiting_records)
        last_known = max((int(times.max(initial=0, where=times <= now)) for times in known), default=0)
        return max(last_end, last_known, now - now % _AGGREGATION_INTERVAL_US)

    def _add_due(self, aggregator: Aggregator, due: list[Block], until: int) -> None:
        """Give the aggregator some rows, and the records that were known by `until`. No row may be later than that."""
        tags = aggregator.spec.tags
        for end in [*buffering.cut_times(due, _MAX_MERGED_CELLS // max(len(tags), 1) + 1), until]:
            blocks, due = buffering.split_at(due, end)
            rows = merge_rows(blocks, tags) if blocks else None
            aggregator.add(*self.cast_filter.apply(rows, self._pop_records(end)), end)

    def _pop_late(self, aggregator: Aggregator, until: int) -> list[tuple[int, dict[str, float], _AddLate]]:
        """Return the late values that are due, in order of time, each with the aggregator's method for them."""
        late: list[tuple[int, dict[str, float], _AddLate]] = []
        queues = (self.waiting_corrections, aggregator.correct), (self.waiting_stand_ins, aggregator.stand_in)
        for queue, add in queues:
            count = bisect_right(queue, until, key=_TIME)
            late += [(time, values, add) for time, values in queue[:count]]
            del queue[:count]
        return sorted(late, key=_TIME)

    def _pop_records(self, until: int) -> RecordBlock | None:
        if not self.waiting_records:
            return None
        [block] = self.waiting_records
        if not (count := int(block.known_times().searchsorted(until, "right"))):
            return None
        self.waiting_records = [block.take(slice(count, None))] if count < len(block) else []
        return block.view(0, count)


def assemble_windows(batches: Iterable[Iterable[Message]], spec: WindowSpec) -> Windows:
    """Return every window of a recording, exactly as a live service would assemble them."""
    assembler = WindowAssembler()
    return Windows.join(spec.tags, [assembler.advance(batch, spec) for batch in batches])
