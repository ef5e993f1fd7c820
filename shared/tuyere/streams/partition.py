"""The work that a runner has done on one partition since its checkpoint."""

import time
from collections.abc import Sequence
from math import inf
from operator import attrgetter
from typing import Generic, NamedTuple

from tuyere.messages.blocks import Message
from tuyere.messages.results import Result
from tuyere.storage.checkpoints import Checkpoint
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


class PartitionWork(Generic[StateT]):
    """All of it can be thrown away, and done again from `checkpoint`. The dicts are by furnace.

    A furnace is saved by itself when it has results, so that it does not cost the states of all the others.
    """

    def __init__(self, number: int, checkpoint: Checkpoint, set_aside: dict[str, SetAside], max_values: int) -> None:
        self.number = number
        self.checkpoint = checkpoint
        self.set_aside = set_aside
        self.progress = Progress(0, time.monotonic(), checkpoint.position, {})
        self.furnaces: dict[str, FurnaceWork[StateT]] = {}
        self.other_results: list[Result] = []  # losses, and those of the runner's `receive`
        self.kept_messages: dict[str, list[Message]] = {}  # of the furnaces that are set aside
        self.is_backlog = False
        # What is read again after a restart is already in the states of some furnaces, up to these offsets.
        self._skip_to = checkpoint.offsets
        self._saved_at = time.monotonic()
        self._max_values = max_values
        self._kept_size = 0

    @property
    def is_rereading(self) -> bool:
        return bool(self._skip_to)

    def is_saved(self, furnace: str, entry: ReceivedEntry) -> bool:
        return entry.offset <= self._skip_to.get(furnace, {}).get(entry.topic, -1)

    def forget_offsets(self) -> None:
        """Call this when a topic has been replaced, since the new one uses the same offsets for other entries."""
        self._skip_to = {}
        self.progress = self.progress._replace(offsets={})
        self.request_save()

    def advance(self, batch: Batch) -> None:
        offsets = dict(self.progress.offsets)
        offsets.update((entry.topic, entry.offset) for entry in batch.entries)
        self.progress = Progress(self.progress.batches + 1, time.monotonic(), batch.position, offsets)
        self.is_backlog = batch.lag > BACKLOG_MESSAGES
        if not batch.lag:
            self._skip_to = {}

    def keep(self, furnace: str, messages: list[Message]) -> None:
        self.kept_messages.setdefault(furnace, []).extend(messages)
        self._kept_size += size_in_values(messages)

    def request_save(self) -> None:
        self._saved_at = -inf

    @property
    def is_full_save_due(self) -> bool:
        """Other results belong to no furnace's offsets, so they are saved only with all that was read before them."""
        size = self._kept_size + sum(each.held_size for each in self.furnaces.values())
        if self._saved_at == -inf or size >= self._max_values or len(self.other_results) >= MAX_OTHER_RESULTS:
            return True
        if self.is_backlog:
            return time.monotonic() - self._saved_at >= MAX_UNSAVED_S
        # Without a position, the checkpoint would not say which topics its offsets are of.
        is_first = not self.checkpoint.position and (self.is_idle_save_due or self.due_furnaces())
        return bool(self.other_results or is_first)

    @property
    def is_idle_save_due(self) -> bool:
        return time.monotonic() - self._saved_at >= (MAX_UNSAVED_S if self.kept_messages else IDLE_SAVE_S)

    def due_furnaces(self) -> list[FurnaceWork[StateT]]:
        """Return those that have results, or have not been saved for long. An early step gets time to finish."""
        now = time.monotonic()
        return [
            each
            for each in self.furnaces.values()
            if (since := each.unsaved_from) and (each.results or now - since.at >= IDLE_SAVE_S * (1 + each.is_early))
        ]

    def unsaved_furnaces(self) -> list[FurnaceWork[StateT]]:
        return [each for each in self.furnaces.values() if each.unsaved_from]

    def next_checkpoint(self, saving: Sequence[FurnaceWork[StateT]]) -> Checkpoint:
        """Return the checkpoint that goes with the states of these furnaces, and with the kept messages."""
        saved_to = dict.fromkeys(self.kept_messages, self.progress) | {each.furnace: each.stepped_to for each in saving}
        starts = {each.furnace: each.unsaved_from for each in self.furnaces.values()}
        starts |= {each.furnace: each.stepped_to if each.held_size else None for each in saving}
        oldest = min(filter(None, starts.values()), key=attrgetter("batches"), default=None)
        if not (oldest or self._skip_to):
            return Checkpoint(self.progress.position, {})
        offsets = dict(self.checkpoint.offsets)
        for furnace, progress in saved_to.items():
            before = offsets.get(furnace, {})
            now = {topic: max(offset, before.get(topic, offset)) for topic, offset in progress.offsets.items()}
            offsets[furnace] = {**before, **now}
        return Checkpoint((oldest or self.progress).position, offsets)

    def mark_saved(self, checkpoint: Checkpoint, saved: Sequence[FurnaceWork[StateT]]) -> None:
        for each in saved:
            each.mark_saved()
        self.checkpoint = checkpoint
        self.other_results = []
        self.kept_messages = {}
        self._kept_size = 0
        self._saved_at = time.monotonic()


class Save(NamedTuple, Generic[StateT]):
    """One partition's part of a transaction."""

    work: PartitionWork[StateT]
    furnaces: list[FurnaceWork[StateT]]
    checkpoint: Checkpoint
