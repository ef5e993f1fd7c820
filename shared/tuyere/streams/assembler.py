"""Putting a furnace's messages in order of event time."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import groupby
from operator import attrgetter
from zlib import crc32

from tuyere.messages.schemas import EARLIEST, LATEST, Message, Observation, Readings, Record, Tick, Topic
from tuyere.streams.buffering import WAITING_VALUES, buffered_size, overflow_time, shifted, wanted
from tuyere.streams.windows import Window, WindowAggregator, WindowSpec

RECORDS_REMEMBERED = {"lab": 500, "charge": 200, "log": 50}
# A charge that is reported within this time of its step's end counts in the next step, and so is not lost.
LATE_CHARGE = timedelta(minutes=10)
# A late record that is older than this can revise nothing. It is history being filled in.
OLDEST_NEWS = timedelta(days=4)

_INSTANT = timedelta(microseconds=1)
_KNOWN_AT = attrgetter("known_at")

# It is given a reading that came too late, and the time that the clock had then reached.
OnLate = Callable[[Readings, datetime], None]


class WindowAssembler(WindowAggregator):
    """One furnace's messages on their way into windows.

    Messages wait until ticks on both topics have passed them, and are then taken in order of time. So the
    windows do not depend on batching, on how the topics interleave, or on disorder and repeats ahead of a
    tick. A reading behind its topic's last tick is late and is left out, unless it is still valid. But if its tag is
    sent only on change, its value is the one to hold from that tick on. A late record is still news, and counts from
    that tick on, unless it only repeats a recent one.
    """

    promised: dict[Topic, datetime] = {}
    arrived: list[Readings] = []  # since the last tick, which will say how to shift them
    shifts: dict[str, float] = {}
    waiting: list[Observation] = []  # here, `backfill` marks the newest of some late values
    reached: dict[str, datetime] = {}  # by tag, the time of its last reading
    unchecked_values: int = 0  # taken in since the size of `waiting` was last checked
    told_by_type: dict[str, dict[str, tuple[datetime, int]]] = {}  # recent records' times and checksums
    forgotten_by_type: dict[str, datetime] = {}

    def advance(self, messages: Iterable[Message], cut: WindowSpec, on_late: OnLate | None = None) -> list[Window]:
        """Take in messages and give the windows they close."""
        for message in messages:
            if isinstance(message, Tick):
                self._admit_tick(message, cut, on_late)
            elif message.backfill:
                continue
            elif isinstance(message, Record):
                self._admit_record(message, self.promised.get(Topic.RECORDS), cut)
            else:
                self._admit_readings(wanted(message, cut), on_late)
        if len(self.promised) < len(Topic):
            return []
        clock = min(self.promised.values())
        self.waiting.sort(key=_KNOWN_AT)
        count = bisect_right(self.waiting, clock, key=_KNOWN_AT)
        due = self.waiting[:count]
        del self.waiting[:count]
        self.open_end = self.open_end and cut.end_of(self.open_end)  # a new model may bring a new step

        windows: list[Window] = []
        for time, simultaneous in groupby(due, key=_KNOWN_AT):
            windows += self.close(time - _INSTANT, cut.step)
            self.add(time, self._apply_late_values(simultaneous, cut), cut)
        return [*windows, *self.close(clock, cut.step)]

    def _apply_late_values(self, observations: Iterable[Observation], cut: WindowSpec) -> Iterator[Observation]:
        """Gives the other observations."""
        for seen in observations:
            if seen.backfill:
                self.averager.correct(cut.valid(seen.values))
            else:
                yield seen

    def _admit_tick(self, tick: Tick, cut: WindowSpec, on_late: OnLate | None) -> None:
        if tick.topic is Topic.READINGS:
            self.shifts = tick.shifts if tick.live else self.shifts
            self._place_arrived(on_late)
        self._promise(tick.topic, cut.end_of(tick.time) if tick.final else tick.time)

    def _promise(self, topic: Topic, time: datetime) -> None:
        self.promised[topic] = max(time, self.promised.get(topic, time))

    def _admit_readings(self, readings: Readings, on_late: OnLate | None) -> None:
        """The size is checked by a count of values, and not once a batch, so that batching makes no difference."""
        self.arrived.append(readings)
        self.unchecked_values += buffered_size(readings)
        if self.unchecked_values < WAITING_VALUES:
            return
        self.unchecked_values = 0
        self._place_arrived(on_late)
        clock = self.promised.get(Topic.READINGS, EARLIEST)
        ahead = [seen for seen in self.waiting if isinstance(seen, Readings) and seen.time > clock]
        if (passed := overflow_time(ahead, self.reached, clock)) > clock:
            for topic in Topic:  # the log gives no reading before the records that were ahead of it
                self._promise(topic, passed)

    def _place_arrived(self, on_late: OnLate | None) -> None:
        clock = self.promised.get(Topic.READINGS)
        arrived = self.arrived
        self.arrived = []
        if self.shifts:
            arrived = [part for readings in arrived for part in shifted(readings, self.shifts)]
        on_time = []
        late = []
        for readings in arrived:
            if clock is None or readings.time > clock:
                on_time.append(readings.model_copy(update={"valid_until": None}) if readings.valid_until else readings)
            elif readings.valid_until and readings.valid_until > clock:
                on_time.append(readings.model_copy(update={"time": clock + _INSTANT}))
            else:
                late.append(readings)
                if on_late:
                    on_late(readings, clock)
        if clock and late:
            self._keep_newest_values(late, clock)
        self.waiting += on_time
        self._note_reached(sorted(on_time, key=_KNOWN_AT))

    def _keep_newest_values(self, late: list[Readings], clock: datetime) -> None:
        values = {}
        for readings in late:
            for tag, value in readings.values.items():
                if readings.time > self.reached.get(tag, LATEST):
                    self.reached[tag] = readings.time
                    values[tag] = value
        if values:
            self.waiting.append(Readings(furnace=late[0].furnace, time=clock + _INSTANT, values=values, backfill=True))

    def _note_reached(self, readings: list[Readings]) -> None:
        # From the last back, since most messages then have nothing to add.
        found: dict[str, datetime] = {}
        for each in reversed(readings):
            if not each.values.keys() <= found.keys():
                found = dict.fromkeys(each.values, each.time) | found
        self.reached |= found

    def _admit_record(self, record: Record, promised: datetime | None, cut: WindowSpec) -> None:
        is_late = promised is not None and record.known_at <= promised
        told = self.told_by_type.setdefault(record.type, {})
        forgotten = self.forgotten_by_type.get(record.type, EARLIEST)
        # What has been forgotten cannot be told from a repeat.
        if promised and is_late and record.time <= max(forgotten, promised - OLDEST_NEWS):
            return
        key = f"{record.time.timestamp()} {record.id}"
        said = record.time, crc32(repr((sorted(record.values.items()), record.event, record.text)).encode())
        said_before = told.pop(key, None)
        told[key] = said
        if len(told) > RECORDS_REMEMBERED[record.type]:
            self.forgotten_by_type[record.type] = max(forgotten, told.pop(next(iter(told)))[0])
        if said == said_before:
            return
        if promised and is_late:
            # Charges are summed, so a correction can count only in the step that holds what it corrects.
            grace = LATE_CHARGE if said_before is None else timedelta(0)
            if record.type == "charge" and cut.end_of(record.known_at) + grace <= promised:
                return
            record = record.model_copy(update={"available_at": promised + _INSTANT})
        self.waiting.append(record)


def assemble_windows(batches: Iterable[list[Message]], cut: WindowSpec) -> Iterator[Window]:
    """Every window of a recording, cut exactly as a live service cuts them."""
    timeline = WindowAssembler()
    for batch in batches:
        yield from timeline.advance(batch, cut)
