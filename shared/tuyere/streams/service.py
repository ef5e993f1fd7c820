"""The interface of a service: a pure step over one furnace's messages."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Protocol, runtime_checkable

from tuyere.messages.blocks import Message
from tuyere.messages.results import Result
from tuyere.streams.state import StateT


class Service(Protocol[StateT]):
    name: str  # the consumer name, under which its checkpoints and states are stored
    state_type: type[StateT]  # one furnace's state; called with no arguments, it gives the state before any message

    def step(self, state: StateT, messages: Sequence[Message]) -> tuple[StateT, list[Result]]:
        """Process some messages of one furnace, and return the new state and the results.

        It does no I/O and reads no clock. It may change `state` in place, since a copy would cost more than the step.
        How messages are split over calls must not change the last state, or the last result under each key.
        """


@runtime_checkable
class WindowedService(Service[StateT], Protocol[StateT]):
    """A service that has results only when a window of a `WindowAssembler` closes. The runner can step it early."""

    def next_result_at(self, furnace: str, state: StateT) -> datetime | None:
        """Return the time that the furnace's ticks must reach for the next result, or None if that is not certain."""


def run_offline(service: Service[StateT], batches: Iterable[Sequence[Message]]) -> Iterator[Result]:
    """Run a service over one furnace's recorded messages, with no log or database."""
    state = service.state_type()
    for batch in batches:
        state, results = service.step(state, batch)
        yield from results
