"""The step that passes every reading, late or not, to the series store."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from pydantic import BaseModel, Field

from tuyere.ingest.tag_registry import TagRegistry, WantedTags
from tuyere.messages.results import Result
from tuyere.messages.schemas import Message, Readings
from tuyere.streams.state import TagSet


class ProducerTracker(BaseModel):
    """Distinguishes a null that withdraws a reading from a placeholder for another producer's tag.

    A message does not name its producer. But tags that never have a value in the same message have different
    producers. Which tags share one is learned anew each day, because a plant's producers change.
    """

    day: date = date.min
    number_of: dict[str, int] = {}  # by tag, the same for all the tags of one producer
    filled_in: TagSet = set()  # the tags that some other producer sends as null

    def drop_placeholders(self, row: Readings) -> Readings:
        """Remove other producers' tags from the row's `withdrawn`. Rows must come in the log's order."""
        if row.backfill:
            return row
        if row.time.date() > self.day:
            self.day = row.time.date()
            self.number_of.clear()
            self.filled_in.clear()
        if row.values:
            own = self._learn(row)
            foreign = {tag for tag in row.withdrawn if self.number_of.get(tag, own) != own}
            self.filled_in.update(foreign)
        else:
            # A producer that has lost all its own values still fills in the others.
            named = {self.number_of[tag] for tag in row.withdrawn if tag in self.number_of}
            foreign = self.filled_in.intersection(row.withdrawn) if len(named) > 1 else set()
        if not foreign:
            return row
        return row.model_copy(update={"withdrawn": [tag for tag in row.withdrawn if tag not in foreign]})

    def _learn(self, row: Readings) -> int:
        """Give the row's tags one number, together with all that share a number with any of them."""
        numbers = set(map(self.number_of.get, row.values))
        own = min((number for number in numbers if number is not None), default=len(self.number_of))
        if numbers != {own}:
            joined = [tag for tag, number in self.number_of.items() if number in numbers]
            self.number_of |= dict.fromkeys([*joined, *row.values], own)
        return own


class ArchiverState(TagRegistry):
    producers: ProducerTracker = Field(default_factory=ProducerTracker)


@dataclass
class Archiver:
    """A consumer of its own, so that nothing else waits for the series store."""

    name = "archiver"
    state_type = ArchiverState
    wanted: WantedTags

    def step(self, state: ArchiverState, messages: Sequence[Message]) -> tuple[ArchiverState, list[Result]]:
        results = state.apply_limit([message for message in messages if isinstance(message, Readings)], self.wanted)
        for index, result in enumerate(results):
            if isinstance(result, Readings):
                results[index] = state.producers.drop_placeholders(_drop_unknown_nulls(result, state))
        return state, results


def _drop_unknown_nulls(row: Readings, state: TagRegistry) -> Readings:
    """A tag that never had a value has none to withdraw, and must not get past the limit on tags that way."""
    if state.tags.issuperset(row.withdrawn):
        return row
    return row.model_copy(update={"withdrawn": [tag for tag in row.withdrawn if tag in state.tags]})
