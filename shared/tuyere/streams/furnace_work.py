"""The work that a runner has done for one furnace since its state was saved."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Generic, NamedTuple

from tuyere.durations import from_microseconds
from tuyere.messages.blocks import Block, Message
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.results import Result
from tuyere.messages.schemas import EARLIEST, Readings, Record, Tick, Topic, ticks
from tuyere.storage import checkpoints
from tuyere.streams.service import Service, WindowedService
from tuyere.streams.state import StateT, dump_state, load_state

# A message takes about as much memory as this many values do.
_MESSAGE_OVERHEAD = 100
_RECORD_ROW_SIZE = 20


class Progress(NamedTuple):
    """How far a partition had been read at one moment. `offsets` has the last entry of each topic."""

    batches: int
    at: float  # by the monotonic clock
    position: str
    offsets: Mapping[str, checkpoints.LastEntry]


class EarlyStep(NamedTuple):
    """A step that was run as if the ticks for `time` had come. `taken` counts the held messages that it took."""

    time: datetime
    newest_reading: datetime
    taken: int
    progress: Progress
    packed_before: bytes
    results: list[Result]

    def is_spoiled_by(self, message: Message) -> bool:
        """Whether it makes a difference if the ticks come before this later message or after it."""
        if isinstance(message, Tick):
            return bool(message.shifts) or not message.live
        if isinstance(message, Record):
            return message.known_at <= self.time
        if isinstance(message, RecordBlock):
            return from_microseconds(int(message.known_times().min())) <= self.time
        return _time_range(message)[0] <= self.newest_reading


class FurnaceWork(Generic[StateT]):
    """Holds a furnace's messages until a step can give results, since a step costs little more for many than for one.

    Live furnaces' windows all end together, and their ticks come only after the allowed lateness. So a windowed service
    is stepped early, in that time. The results wait for the ticks, and are thrown away if something late comes first.
    """

    def __init__(self, service: Service[StateT], furnace: str, saved: bytes | None, progress: Progress) -> None:
        self.furnace = furnace
        self.saved = saved
        self.results: list[Result] = []
        self.held_size = 0
        self.has_new_messages = False
        self.stepped_to = progress  # the state has the messages up to here
        self.unsaved_from: Progress | None = None
        self._service = service
        self._windowed: WindowedService[StateT] | None = service if isinstance(service, WindowedService) else None
        self._state = self._unpack(saved)
        self._packed = saved  # None while it is out of date
        self._held: list[Message] = []
        self._early: EarlyStep | None = None
        self._stepped_early_for = EARLIEST
        self._watermarks: dict[Topic, datetime] = {}  # from the ticks that have come since the state was loaded
        self._newest_reading = EARLIEST
        self._is_live = False
        self._has_shifts = False

    @property
    def is_early(self) -> bool:
        """Whether results are waiting for their ticks."""
        return self._early is not None

    @property
    def can_step_early(self) -> bool:
        """Each window gets one attempt, so that a furnace whose readings come out of order costs at most double."""
        if self._early or self._has_shifts or not (self._held and (time := self._next_result_at())):
            return False
        # A reading gets its shift from the next tick on its topic, so that tick must be one that the results wait for.
        return max(self._stepped_early_for, self._watermarks[Topic.READINGS]) < time <= self._newest_reading

    def hold(self, messages: list[Message], progress_before: Progress) -> None:
        self.unsaved_from = self.unsaved_from or progress_before
        self.has_new_messages = True
        self._held += messages
        self.held_size += size_in_values(messages)
        if self._windowed:
            self._follow_times(messages)
        if self._early and any(map(self._early.is_spoiled_by, messages)):
            self._undo_early_step()

    def step_if_due(self, progress: Progress) -> None:
        """Step the held messages, unless they can give no results yet."""
        self.has_new_messages = False
        if self._early:
            if not self._is_ticked(self._early.time):
                return
            self._finish_early_step(self._early)
        if not (time := self._next_result_at()) or self._is_ticked(time):
            self.step(progress)

    def step(self, progress: Progress) -> None:
        """Step all the held messages."""
        self._undo_early_step()
        if self._held:
            self.results += self._run(self._held)
            self._held = []
            self.held_size = 0
        self.stepped_to = progress

    def step_early(self, progress: Progress) -> None:
        time = self._next_result_at()
        assert time
        self._stepped_early_for = time
        before = self.packed()
        results = self._run([*self._held, *ticks(self.furnace, time)])
        self._early = EarlyStep(time, self._newest_reading, len(self._held), progress, before, results)
        self.packed()  # now, and not when the results are due

    def packed(self) -> bytes:
        """Return the state as it is stored."""
        self._packed = self._packed or checkpoints.pack(dump_state(self._state))
        return self._packed

    def mark_saved(self) -> None:
        self.saved = self.packed()
        self.results = []
        self.unsaved_from = self.stepped_to if self._held else None

    def _run(self, messages: list[Message]) -> list[Result]:
        self._packed = None
        self._state, results = self._service.step(self._state, messages)
        return results

    def _unpack(self, packed: bytes | None) -> StateT:
        return load_state(self._service.state_type, checkpoints.unpack(packed))

    def _finish_early_step(self, early: EarlyStep) -> None:
        self.results += early.results
        self.stepped_to = early.progress
        del self._held[: early.taken]
        self.held_size = size_in_values(self._held)
        self._early = None

    def _undo_early_step(self) -> None:
        if self._early:
            self._packed = self._early.packed_before
            self._state = self._unpack(self._packed)
            self._early = None

    def _next_result_at(self) -> datetime | None:
        """Until each topic has had a tick, the state may have a watermark that is not known here."""
        if not (self._windowed and self._is_live and len(self._watermarks) == len(Topic)):
            return None
        return self._windowed.next_result_at(self.furnace, self._state)

    def _is_ticked(self, time: datetime) -> bool:
        return min(self._watermarks.values()) >= time

    def _follow_times(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if isinstance(message, (RecordBlock, Record)):
                continue
            if isinstance(message, Tick):
                self._watermarks[message.topic] = max(self._watermarks.get(message.topic, EARLIEST), message.time)
                if message.topic is Topic.READINGS or not message.live:
                    self._is_live = message.live
                    self._has_shifts = bool(message.shifts)
            else:
                self._newest_reading = max(self._newest_reading, _time_range(message)[1])


def size_in_values(messages: Sequence[Message]) -> int:
    rows = sum(len(each) for each in messages if type(each) is RecordBlock)
    cells = sum(each.values.size for each in messages if type(each) is Block)
    return _MESSAGE_OVERHEAD * len(messages) + _RECORD_ROW_SIZE * rows + cells


def _time_range(readings: Readings | Block) -> tuple[datetime, datetime]:
    if isinstance(readings, Readings):
        return readings.time, readings.time
    times = readings.times.tolist()
    return from_microseconds(min(times)), from_microseconds(max(times))
