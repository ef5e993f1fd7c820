"""The step that passes every reading, late or not, to the series store."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
from pydantic import BaseModel, Field

from tuyere.durations import DAY
from tuyere.ingest.tag_registry import TagRegistry, WantedTags
from tuyere.messages.blocks import Block, Message, RowRun, stack_readings
from tuyere.messages.results import Result
from tuyere.messages.schemas import EARLIEST
from tuyere.streams.state import TagSet

_DAY_US = DAY // timedelta.resolution


class ProducerTracker(BaseModel):
    """Distinguishes a null that withdraws a reading from a placeholder for another producer's tag.

    A message does not name its producer. But tags that never have a value in the same message have different
    producers. Which tags share one is learned anew each day, because a plant's producers change.
    """

    day: date = date.min
    number_of: dict[str, int] = {}  # by tag, the same for all the tags of one producer
    filled_in: TagSet = set()  # the tags that some other producer sends as null

    def drop_placeholders(self, block: Block) -> Block:
        """Return the block without the nulls of other producers' tags. Blocks must come in the log's order."""
        if block.backfill:
            return block
        cleaned = block
        for day, start, part in _split_days(block):
            if day > self.day:
                self.day = day
                self.number_of.clear()
                self.filled_in.clear()
            for run in part.runs():
                if foreign := self._foreign_tags(run):
                    if cleaned is block:
                        cleaned = replace(block, values=block.values.copy())
                    cleaned.values[start:][run.rows, [tag in foreign for tag in block.tags]] = np.nan
        return cleaned

    def _foreign_tags(self, run: RowRun) -> set[str]:
        """Learn from some rows, and return which of their withdrawn tags belong to other producers."""
        if not run.tags:
            # A producer that has lost all its own values still fills in the others.
            named = {self.number_of[tag] for tag in run.withdrawn if tag in self.number_of}
            return self.filled_in.intersection(run.withdrawn) if len(named) > 1 else set()
        own = self._learn(run.tags)
        foreign = {tag for tag in run.withdrawn if self.number_of.get(tag, own) != own}
        self.filled_in.update(foreign)
        return foreign

    def _learn(self, tags: Sequence[str]) -> int:
        """Give the tags one number, together with all that share a number with any of them."""
        numbers = set(map(self.number_of.get, tags))
        own = min((number for number in numbers if number is not None), default=len(self.number_of))
        if numbers != {own}:
            joined = [tag for tag, number in self.number_of.items() if number in numbers]
            self.number_of |= dict.fromkeys([*joined, *sorted(tags)], own)
        return own


def _split_days(block: Block) -> Iterator[tuple[date, int, Block]]:
    """Split a block wherever the date changes. Yield each part with its date and the number of its first row."""
    days = block.times // _DAY_US
    changes = (np.flatnonzero(np.diff(days)) + 1).tolist() if len(block) > 1 else []
    for start, stop in pairwise([0, *changes, len(block)]):
        part = block.take(slice(start, stop)) if changes else block
        yield EARLIEST.date() + days.item(start) * DAY, start, part


class ArchiverState(TagRegistry):
    producers: ProducerTracker = Field(default_factory=ProducerTracker)


@dataclass
class Archiver:
    """A consumer of its own, so that nothing else waits for the series store."""

    name = "archiver"
    state_type = ArchiverState
    wanted: WantedTags

    def step(self, state: ArchiverState, messages: Sequence[Message]) -> tuple[ArchiverState, list[Result]]:
        blocks = stack_readings(messages)
        results = state.apply_limit(blocks, self.wanted)
        for index, result in enumerate(results):
            if isinstance(result, Block):
                results[index] = state.producers.drop_placeholders(_drop_unknown_nulls(result, state))
        return state, results


def _drop_unknown_nulls(block: Block, state: TagRegistry) -> Block:
    """A tag that never had a value has none to withdraw, and must not get past the limit on tags that way."""
    if state.tags.issuperset(block.tags):
        return block
    return block.select(np.array([tag in state.tags for tag in block.tags]))
