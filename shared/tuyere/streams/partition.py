"""The work that a runner has done on one partition since its checkpoint."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from operator import attrgetter
from typing import Generic, NamedTuple

from tuyere.durations import to_microseconds
from tuyere.messages.blocks import Message
from tuyere.messages.results import Result
from tuyere.messages.schemas import Topic
from tuyere.storage.checkpoints import Checkpoint, LastEntry
from tuyere.storage.set_aside import SetAside
from tuyere.streams.furnace_work import FurnaceWork, Progress, size_in_values
from tuyere.streams.log import Batch, ReceivedEntry
from tuyere.streams.state import StateT

# State is large, so it is saved when there are results to show, and otherwise only to shorten a restart.
IDLE_SAVE_S = 60
# With more lag than this, messages are collected before they are stepped: for this long, or up to this size.
BACKLOG_MESSAGES = 500
MAX_UNSAVED_S = 30
MAX_HELD_VALUES = 400_000
MAX_HELD_VALUES_FOR_WINDOWS = 2_000_000  # a model is quick only with many windows of each furnace at once
MAX_OTHER_RESULTS = 1000

_NO_ENTRY = LastEntry(-1, 0)

# Given a furnace, a block in which an error counts as that furnace's failure.
IsolateErrors = Callable[[str], AbstractContextManager[None]]


class Save(NamedTuple, Generic[StateT]):
    """One partition's part of a transaction."""

    work: "PartitionWork[StateT]"
    furnaces: list[FurnaceWork[StateT]]
    checkpoint: Checkpoint


class PartitionWork(Generic[StateT]):
    """All of it can be thrown away, and done again from `checkpoint`. The dicts are by furnace.

    A furnace is saved by itself when it has results, so that it does not cost the states of all the others.
    """

    def __init__(
        self,
        number: int,
        checkpoint: Checkpoint,
        set_aside: dict[str, SetAside],
        max_values: int,
        isolate_errors: IsolateErrors,
    ) -> None:
        self.number = number
        self.checkpoint = checkpoint
        self.set_aside = set_aside
        self.progress = Progress(0, time.monotonic(), checkpoint.position, {})
        self.furnaces: dict[str, FurnaceWork[StateT]] = {}
        self.other_results: list[Result] = []  # losses, and those of the runner's `receive`
        self.kept_messages: dict[str, list[Message]] = {}  # of the furnaces that are set aside
        self.is_backlog = False
        self.stepped_at = time.monotonic()
        self._saved_at = time.monotonic()
        self._is_save_requested = False
        # What is read again after a restart is already in the states of some furnaces, up to these offsets.
        self._skip_to = checkpoint.offsets
        self._reread_to = _furthest(checkpoint.offsets)
        self._max_values = max_values
        self._kept_size = 0
        self._isolate_errors = isolate_errors

    def is_offset_repeated(self, entry: ReceivedEntry) -> bool:
        """Whether an entry with this offset was read before the restart."""
        return entry.offset <= self._reread_to.get(entry.topic, _NO_ENTRY).offset

    def is_saved(self, furnace: str, entry: ReceivedEntry) -> bool:
        last = self._skip_to.get(furnace, {}).get(entry.topic, _NO_ENTRY)
        return entry.offset <= last.offset and to_microseconds(entry.arrived_at) <= last.arrived_at

    def refilled_topics(self, batch: Batch) -> set[Topic]:
        """Return the topics that have lost entries which were read before the restart, and have new ones instead."""
        repeated = filter(self.is_offset_repeated, batch.entries)
        arrivals = ((entry.topic, to_microseconds(entry.arrived_at)) for entry in repeated)
        return {topic for topic, arrived_at in arrivals if arrived_at > self._reread_to[topic].arrived_at}

    def forget_offsets(self, topic: str) -> None:
        """Call this when a topic has been replaced or has lost its tail, since its offsets are then used again."""
        self._stop_skipping(topic)
        self.progress = self.progress._replace(offsets=_without(self.progress.offsets, topic))
        self.request_save()

    def advance(self, batch: Batch) -> None:
        offsets = dict(self.progress.offsets)
        for topic in Topic:
            if entries := [entry for entry in batch.entries if entry.topic is topic]:
                latest = to_microseconds(max(entry.arrived_at for entry in entries))
                offsets[topic] = LastEntry(entries[-1].offset, max(latest, offsets.get(topic, _NO_ENTRY).arrived_at))
                if topic in self._reread_to and not self.is_offset_repeated(entries[-1]):
                    self._stop_skipping(topic)
        self.progress = Progress(self.progress.batches + 1, time.monotonic(), batch.position, offsets)
        self.is_backlog = batch.lag > BACKLOG_MESSAGES

    def keep(self, furnace: str, messages: list[Message]) -> None:
        self.kept_messages.setdefault(furnace, []).extend(messages)
        self._kept_size += size_in_values(messages)

    def request_save(self) -> None:
        self._is_save_requested = True

    def is_step_due(self, interval_s: float) -> bool:
        waited_s = time.monotonic() - self.stepped_at
        return waited_s >= (MAX_UNSAVED_S if self.is_backlog else interval_s) or self._must_save_all()

    def step_due(self) -> Save[StateT] | None:
        """Step the furnaces that can give results, and return what should be saved now."""
        self.stepped_at = time.monotonic()
        # Other results belong to no furnace's offsets, so they are saved only with all that was read before them.
        if self.is_backlog or self.other_results or self._must_save_all():
            return self.step_all()
        for each in self.furnaces.values():
            if each.has_new_messages:
                with self._isolate_errors(each.furnace):
                    each.step_if_due(self.progress)
        due = [each for each in self.furnaces.values() if each.results or self._is_overdue(each)]
        if not due and self.stepped_at - self._saved_at < (MAX_UNSAVED_S if self.kept_messages else IDLE_SAVE_S):
            return None
        # Without a position, the checkpoint would not say which topics its offsets are of.
        if not self.checkpoint.position:
            return self.step_all()
        self._step([each for each in due if not each.results])
        return self._prepare_save(due)

    def step_all(self) -> Save[StateT]:
        unsaved = [each for each in self.furnaces.values() if each.unsaved_from]
        self._step(unsaved)
        return self._prepare_save(unsaved)

    def mark_saved(self, save: Save[StateT]) -> None:
        for each in save.furnaces:
            each.mark_saved()
        self.checkpoint = save.checkpoint
        self.other_results = []
        self.kept_messages = {}
        self._kept_size = 0
        self._saved_at = time.monotonic()
        self._is_save_requested = False

    def _stop_skipping(self, topic: str) -> None:
        self._skip_to = {furnace: rest for furnace, own in self._skip_to.items() if (rest := _without(own, topic))}
        self._reread_to = _furthest(self._skip_to)

    def _must_save_all(self) -> bool:
        size = self._kept_size + sum(each.held_size for each in self.furnaces.values())
        return self._is_save_requested or size >= self._max_values or len(self.other_results) >= MAX_OTHER_RESULTS

    def _is_overdue(self, furnace: FurnaceWork[StateT]) -> bool:
        """Saving would undo an early step, so a furnace that waits for its ticks gets longer."""
        limit_s = 2 * IDLE_SAVE_S if furnace.is_early else IDLE_SAVE_S
        return furnace.unsaved_from is not None and self.stepped_at - furnace.unsaved_from.at >= limit_s

    def _step(self, furnaces: Sequence[FurnaceWork[StateT]]) -> None:
        for each in furnaces:
            with self._isolate_errors(each.furnace):
                each.step(self.progress)

    def _prepare_save(self, furnaces: list[FurnaceWork[StateT]]) -> Save[StateT]:
        for each in furnaces:
            with self._isolate_errors(each.furnace):
                each.packed()
        return Save(self, furnaces, self._next_checkpoint(furnaces))

    def _next_checkpoint(self, saving: Sequence[FurnaceWork[StateT]]) -> Checkpoint:
        """Return the checkpoint that goes with the states of these furnaces, and with the kept messages."""
        saved_to = dict.fromkeys(self.kept_messages, self.progress) | {each.furnace: each.stepped_to for each in saving}
        starts = {each.furnace: each.unsaved_from for each in self.furnaces.values()}
        starts |= {each.furnace: each.stepped_to if each.held_size else None for each in saving}
        oldest = min(filter(None, starts.values()), key=attrgetter("batches"), default=None)
        if not oldest:
            return Checkpoint(self.progress.position, self._skip_to)
        offsets = dict(self.checkpoint.offsets)
        for furnace, progress in saved_to.items():
            before = offsets.get(furnace, {})
            now = {topic: max(last, before.get(topic, last)) for topic, last in progress.offsets.items()}
            offsets[furnace] = {**before, **now}
        return Checkpoint(oldest.position, offsets)


def _furthest(offsets: Mapping[str, Mapping[str, LastEntry]]) -> dict[str, LastEntry]:
    """Return, by topic, the last entry that any furnace is past."""
    return dict(sorted(pair for own in offsets.values() for pair in own.items()))


def _without(offsets: Mapping[str, LastEntry], topic: str) -> dict[str, LastEntry]:
    return {other: last for other, last in offsets.items() if other != topic}
