"""What a source is."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, Protocol, TypeVar

from tuyere.messages.schemas import Observation

# A haul holds about this many values at most, so that memory stays flat and live data is never far behind one.
BATCH_VALUES = 100_000

# What a source remembers, as JSON values under keys of up to 64 characters. It is empty at the very first poll.
Cursor = Mapping[str, Any]

MessageT = TypeVar("MessageT", bound=Observation)


class SourceError(Exception):
    """The plant's system cannot be read for now. The message is one line: the cause, then the cure."""


class SourceSample(NamedTuple):
    """One value, under the plant's name for it and in the plant's unit. None says that there is no good one.

    `row` tells apart analyses or charges of one time.
    """

    time: datetime
    name: str
    value: float | None
    row: str = "0"


@dataclass(frozen=True)
class SourceBatch:
    """Messages, the cursor's keys that change once the log has them, and a line on each thing that was skipped.

    A key that changes to None is removed.
    """

    messages: Sequence[Observation] = ()
    cursor_updates: Mapping[str, Any] = field(default_factory=dict)
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class SourceProbe:
    """A look at a source, all under the plant's names.

    `samples` are some recent ones of the mapped names, oldest first. `unmapped` are other names that it offers, and
    `units` those that it states. `skew_s` is how far its clock is ahead of ours. `notes` say what would be
    skipped, and `refusals` what would not be read at all.
    """

    samples: Sequence[SourceSample]
    unmapped: Sequence[str] = ()
    units: Mapping[str, str] = field(default_factory=dict)
    skew_s: float | None = None
    notes: Sequence[str] = ()
    refusals: Sequence[str] = ()


class Source(Protocol):
    """One of the plant's systems, which is only ever read. It connects when it needs to, and again after a failure.

    Any method may raise SourceError, and none blocks for longer than the source's timeout at a stretch.
    """

    def poll(self, cursor: Cursor, now: datetime) -> Iterator[SourceBatch]:
        """What is new or has changed, oldest first.

        It is resumed only once the log has the haul and `cursor` shows its moves. If it is dropped instead, the next
        poll gives that haul's data again.
        """

    def history(self, start: datetime, end: datetime) -> Iterator[tuple[datetime, SourceBatch]]:
        """All it has from after `start` up to `end`, oldest first, each haul with the time that it reaches."""

    def probe(self, now: datetime) -> SourceProbe: ...

    def close(self) -> None:
        """Disconnect and forget all that is not in the cursor. It may be used again."""


def split_messages(messages: Iterable[MessageT]) -> Iterator[list[MessageT]]:
    """A haul's worth at a time, with those of one instant together. A message costs about as much as ten values."""
    bundle: list[MessageT] = []
    size = 0
    for message in messages:
        if size >= BATCH_VALUES and message.time != bundle[-1].time:
            yield bundle
            bundle, size = [], 0
        bundle.append(message)
        size += len(message.values) + 10
    if bundle:
        yield bundle
