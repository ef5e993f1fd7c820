"""The work that a runner has done on one partition since its checkpoint."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Generic

from tuyere.messages.blocks import Block, Message
from tuyere.messages.results import Result
from tuyere.storage import checkpoints
from tuyere.storage.set_aside import SetAside
from tuyere.streams.state import StateT, dump_state

# State is large, so it is saved when there are results to show, and otherwise only to shorten a restart.
IDLE_SAVE_S = 60
# With more lag than this, results are collected before they are saved: for this long, or up to this many.
BACKLOG_MESSAGES = 500
MAX_UNSAVED_S = 10
MAX_UNSAVED_RESULTS = 1000


@dataclass
class PartitionWork(Generic[StateT]):
    """All of it can be thrown away, and done again from `checkpoint`. The dicts are by furnace."""

    number: int
    checkpoint: str  # the position that is saved
    position: str  # the position that has been read
    set_aside: dict[str, SetAside]
    saved_at: float = field(default_factory=time.monotonic)
    lag: int = 0
    states: dict[str, StateT] = field(default_factory=dict)
    saved: dict[str, bytes | None] = field(default_factory=dict)
    results: dict[str, list[Result]] = field(default_factory=dict)  # has every furnace that was stepped
    other_results: list[Result] = field(default_factory=list)  # losses, and those of the runner's `receive`
    kept_messages: dict[str, list[Message]] = field(default_factory=dict)  # of the furnaces that are set aside

    @property
    def is_save_due(self) -> bool:
        results = _count_rows(self.all_results())
        kept = sum(map(_count_rows, self.kept_messages.values()))
        if results + kept >= MAX_UNSAVED_RESULTS or (results and self.lag <= BACKLOG_MESSAGES):
            return True
        return time.monotonic() - self.saved_at >= (MAX_UNSAVED_S if results or kept else IDLE_SAVE_S)

    def request_save(self) -> None:
        self.saved_at = -inf

    def all_results(self) -> list[Result]:
        return self.other_results + [result for results in self.results.values() for result in results]

    def packed_state(self, furnace: str) -> bytes:
        return checkpoints.pack(dump_state(self.states[furnace]))

    def changed_states(self) -> dict[str, bytes]:
        """Return each state that differs from the saved one."""
        states = {furnace: self.packed_state(furnace) for furnace in self.results}
        return {furnace: state for furnace, state in states.items() if state != self.saved[furnace]}

    def mark_saved(self, states: Mapping[str, bytes]) -> None:
        self.saved |= {furnace: states[furnace] for furnace in self.results.keys() & states.keys()}
        self.checkpoint = self.position
        self.saved_at = time.monotonic()
        for unsaved in self.results, self.other_results, self.kept_messages:
            unsaved.clear()


def _count_rows(items: Iterable[object]) -> int:
    return sum(len(item) if isinstance(item, Block) else 1 for item in items)
