"""Which deliveries the services take in. Every service decides alike, and only reception acts on the rest."""

from collections.abc import Container
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from tuyere.errors import InputError
from tuyere.messages.codec import MAX_MESSAGE_BYTES, decode
from tuyere.messages.results import Reject
from tuyere.messages.schemas import HISTORY_AGE, MAX_CLOCK_SKEW, Message, Record, Tick
from tuyere.streams.log import Batch, LogEntry, MessageLog

# An analysis younger than this that does not say when it became known is taken to have been sent at once.
_NEWS = timedelta(days=1)


@dataclass
class ValidatedBatch:
    """The usable messages, each with its arrival. `strays` are usable too, but belong in another partition."""

    messages: list[tuple[datetime, Message]] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    misrouted: list[LogEntry] = field(default_factory=list)


@dataclass(frozen=True)
class MessageValidator:
    furnaces: Container[str]
    log: MessageLog

    def classify(self, batch: Batch) -> ValidatedBatch:
        admitted = ValidatedBatch()
        for topic, payload, offset, arrived_at in batch.entries:
            try:
                message, flaw = decode(payload)
                require_usable(message, self.furnaces, arrived_at)
            except InputError as error:
                flaw = str(error)
            else:
                if message.topic != topic or self.log.partition_of(message.furnace) != batch.partition:
                    admitted.misrouted.append(LogEntry(message.topic, message.furnace, payload))
                    continue
                if self._counts(message, arrived_at):
                    admitted.messages.append((arrived_at, _dated(message, arrived_at)))
            if flaw:
                # Compression can bring a payload of any size past the broker.
                kept, origin = payload[: MAX_MESSAGE_BYTES + 1], f"partition {batch.partition}, offset {offset}"
                admitted.rejects.append(Reject(topic, flaw, kept, origin, arrived_at))
        return admitted

    def _counts(self, message: Message, arrived_at: datetime) -> bool:
        """One producer cannot speak for the others, so the present is reception's to tick."""
        if not isinstance(message, Tick):
            return True
        return self.log.has_one_producer or arrived_at - message.time >= (timedelta(0) if message.live else HISTORY_AGE)


def require_usable(message: Message, furnaces: Container[str], arrived_at: datetime) -> None:
    """Raises InputError if a well-formed message still cannot be used."""
    if message.furnace not in furnaces:
        raise InputError(
            f"there is no furnace {message.furnace}; add it to the config, then `tuyere init` or restart `tuyere run`"
        )
    time = message.time if isinstance(message, Tick) else message.known_at
    if time > arrived_at + MAX_CLOCK_SKEW:
        raise InputError(
            f"it is dated {time:%Y-%m-%d %H:%M:%S} UTC but arrived at {arrived_at:%Y-%m-%d %H:%M:%S}; "
            "check the producer's clock and time zone"
        )


def _dated(message: Message, arrived_at: datetime) -> Message:
    undated = (
        isinstance(message, Record) and message.type != "charge" and not (message.available_at or message.backfill)
    )
    if undated and message.time < arrived_at < message.time + _NEWS:
        return message.model_copy(update={"available_at": arrived_at})
    return message
