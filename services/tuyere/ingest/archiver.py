"""The step that passes every reading, late or not, to the series store."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from tuyere.ingest.producers import ProducerTracker
from tuyere.ingest.tag_registry import TagRegistry, WantedTags, no_wanted_tags
from tuyere.messages.results import Result
from tuyere.messages.schemas import Message, Readings


class ArchiverState(TagRegistry):
    producers: ProducerTracker = Field(default_factory=ProducerTracker)


@dataclass
class Archiver:
    """A consumer of its own, so that nothing else waits for the series store."""

    name = "archiver"
    state_type = ArchiverState
    wanted: WantedTags = no_wanted_tags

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
