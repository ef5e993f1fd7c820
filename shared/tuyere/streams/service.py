"""What a service is: a pure step over one furnace's messages."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from tuyere.messages.results import Result
from tuyere.messages.schemas import Message
from tuyere.streams.state import StateT


class Service(Protocol[StateT]):
    @property
    def name(self) -> str:
        """What its checkpoint is stored under."""

    @property
    def state_type(self) -> type[StateT]:
        """All it remembers of one furnace. Built with no arguments, this is the state before any message."""

    def step(self, state: StateT, messages: Sequence[Message]) -> tuple[StateT, list[Result]]:
        """The state after some messages, all of one furnace, and what follows from them.

        It does no I/O and reads no clock. `state` is handed over: copying it would cost more than the step. How
        messages are split over calls makes no difference to the last state, or to the last result under each key.
        """


def run_offline(service: Service[StateT], batches: Iterable[Sequence[Message]]) -> Iterator[Result]:
    """What the service would have concluded from one furnace's recording."""
    state = service.state_type()
    for batch in batches:
        state, results = service.step(state, batch)
        yield from results
