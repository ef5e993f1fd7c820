"""Keeping every reading that arrives, late or not."""

from collections.abc import Sequence

from pydantic import Field

from tuyere.ingest.producers import ProducerTracker
from tuyere.ingest.tag_registry import TagRegistry, Wanted, none_wanted
from tuyere.messages.results import Result
from tuyere.messages.schemas import Message, Readings


class ArchiverState(TagRegistry):
    producers: ProducerTracker = Field(default_factory=ProducerTracker)


class Archiver:
    """It is a consumer of its own, so that nothing else waits for the series store."""

    name = "archiver"
    state_type = ArchiverState

    def __init__(self, wanted: Wanted = none_wanted) -> None:
        self._wanted = wanted

    def step(self, state: ArchiverState, messages: Sequence[Message]) -> tuple[ArchiverState, list[Result]]:
        results = state.keep([message for message in messages if isinstance(message, Readings)], self._wanted)
        return state, [
            state.producers.with_own_nulls(_known_only(result, state)) if isinstance(result, Readings) else result
            for result in results
        ]


def _known_only(row: Readings, state: TagRegistry) -> Readings:
    """A tag that never had a value has none to withdraw, and must not get past the limit on tags that way."""
    if state.tags.issuperset(row.withdrawn):
        return row
    return row.model_copy(update={"withdrawn": [tag for tag in row.withdrawn if tag in state.tags]})
