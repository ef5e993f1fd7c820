"""The reading side of the Kafka log."""

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition
from confluent_kafka.admin import OffsetSpec

from tuyere.errors import InputError, OutageError
from tuyere.messages.schemas import Topic
from tuyere.streams.kafka.cluster import Cluster, Stream
from tuyere.streams.log import BATCH_BYTES, BATCH_MESSAGES, Batch, ReceivedEntry, decoded_size

_END_OFFSETS_INTERVAL_S = 2
_COMMIT_INTERVAL_S = 5
# Messages are taken this many at a time, because each may be a large block.
_MESSAGES_AT_ONCE = 16
_CONSUMER_CONFIG = {
    "enable.auto.commit": False,
    "auto.offset.reset": "error",
    "enable.partition.eof": True,  # reports offsets that hold no message, such as a transaction's marker
    "isolation.level": "read_uncommitted",  # or one producer's open transaction would hold up every other
    "session.timeout.ms": 6000,  # a dead copy's furnaces are taken over before a screen calls them stale
    "heartbeat.interval.ms": 1000,
    "max.poll.interval.ms": 60_000,
    "queued.max.messages.kbytes": 16_000,
    # In a backlog a fetch is then mostly of one partition, and a furnace's steps are judged many at a time.
    "fetch.max.bytes": 8_000_000,
    "max.partition.fetch.bytes": 8_000_000,
    "fetch.queue.backoff.ms": 20,
}
# A fetch for each message would cost the broker more than the messages do.
_BULK_FETCH = {"fetch.min.bytes": 500_000, "fetch.wait.max.ms": 100}


class StreamPosition(NamedTuple):
    """The next offset to read, and the latest arrival before it. Version 0.1.0 did not save the arrival."""

    topic_id: str
    offset: int
    arrived_at_ms: int = 0  # 0 if unknown


class KafkaReader:
    """A LogReader. The consumer group only assigns partitions; the caller's checkpoints say where to read.

    Records have their own consumer, so that they can be read to their end before any readings are returned.
    """

    def __init__(self, cluster: Cluster, name: str, partition_count: int) -> None:
        self.partitions: frozenset[int] | None = None
        self._cluster = cluster
        self._partition_count = partition_count
        config = cluster.config() | _CONSUMER_CONFIG | {"group.id": f"{cluster.settings.prefix}.{name}"}
        self._consumers = {Topic.READINGS: Consumer(config | _BULK_FETCH), Topic.RECORDS: Consumer(config)}
        self._member = self._consumers[Topic.READINGS]
        self._member.subscribe([cluster.topics[Topic.READINGS]], on_assign=self._on_assign, on_revoke=self._on_revoke)
        # The consumers' current positions. None if they must seek.
        self._positions: dict[int, str] | None = None
        self._ids: dict[Topic, str] = {}
        self._next: dict[Stream, int] = {}
        self._arrived_at_ms: dict[Stream, int] = {}
        self._ends: dict[Stream, int] = {}
        self._ends_seen_at = 0.0
        self._held_back: list[Message] = []
        self._uncommitted: dict[int, str] = {}
        self._committed_at = 0.0

    def read(self, positions: Mapping[int, str], wait_s: float) -> list[Batch]:
        positions = {number: at for number, at in positions.items() if number in (self.partitions or ())}
        if time.monotonic() - self._committed_at > _COMMIT_INTERVAL_S:
            self._commit()
        try:
            with self._cluster.translate_errors():
                lost = {} if positions == self._positions else self._seek(positions)
                entries = self._fetch(wait_s)
        except OutageError:
            self._positions = None
            raise
        if self._positions is None:  # the assignment has changed, or the log has
            return []
        self._positions = {number: self._position(number) for number in positions}
        return [
            Batch(
                number,
                entries[number],
                position,
                lag=sum(max(0, self._ends[number, topic] - self._next[number, topic]) for topic in Topic),
                lost={topic: count for (where, topic), count in lost.items() if where == number},
            )
            for number, position in self._positions.items()
        ]

    def acknowledge(self, positions: Mapping[int, str]) -> None:
        self._uncommitted |= positions

    def close(self) -> None:
        self._commit()
        for consumer in self._consumers.values():
            consumer.close()

    def _commit(self) -> None:
        offsets = [
            TopicPartition(self._cluster.topics[topic], number, offset)
            for number, position in self._uncommitted.items()
            for topic, (_, offset, *_) in json.loads(position).items()
        ]
        self._uncommitted = {}
        if offsets:
            self._committed_at = time.monotonic()
            with suppress(KafkaException):
                self._member.commit(offsets=offsets, asynchronous=True)

    def _seek(self, positions: dict[int, str]) -> dict[Stream, int | None]:
        """Seek to the positions, or as near as the log allows. Return the number of entries lost in each stream."""
        layout = self._cluster.layout()
        if layout.partitions != self._partition_count:
            raise InputError(f"the topics now have {layout.partitions} partitions; start this service again")
        self._ids = layout.ids
        self._held_back = []
        wanted = {(number, topic): self._parse(at, topic) for number, at in positions.items() for topic in Topic}
        lost = self._move_to(wanted)
        for topic, consumer in self._consumers.items():
            name = self._cluster.topics[topic]
            consumer.assign([TopicPartition(name, number, self._next[number, topic]) for number in positions])
        self._positions = positions
        return lost

    def _move_to(self, wanted: Mapping[Stream, StreamPosition]) -> dict[Stream, int | None]:
        self._next = self._cluster.offsets(dict.fromkeys(wanted, OffsetSpec.earliest()))
        self._arrived_at_ms = dict.fromkeys(wanted, 0)
        self._refresh_end_offsets()
        same_topic = {stream: at for stream, at in wanted.items() if at.topic_id == self._ids[stream[1]]}
        first_new = self._first_offsets_after({stream: at.arrived_at_ms for stream, at in same_topic.items()})
        lost: dict[Stream, int | None] = {}
        for stream, (_, wanted_offset, arrived_at_ms) in wanted.items():
            # A broker that has lost its tail gives the same offsets to new entries.
            offset = min(wanted_offset, first_new.get(stream, wanted_offset))
            if stream not in same_topic or offset > self._ends[stream]:
                lost[stream] = None
            elif offset < self._next[stream]:
                lost[stream] = self._next[stream] - offset
            else:
                self._next[stream] = offset
                self._arrived_at_ms[stream] = arrived_at_ms
                if offset < wanted_offset:
                    lost[stream] = None
        return lost

    def _first_offsets_after(self, times_ms: Mapping[Stream, int]) -> dict[Stream, int]:
        """Return where the entries that arrived after each time begin, or will. An unknown time is left out."""
        specs = {stream: OffsetSpec.for_timestamp(time_ms + 1) for stream, time_ms in times_ms.items() if time_ms}
        found = self._cluster.offsets(specs)
        return {stream: offset if offset >= 0 else self._ends[stream] for stream, offset in found.items()}

    def _fetch(self, wait_s: float) -> dict[int, list[ReceivedEntry]]:
        entries: dict[int, list[ReceivedEntry]] = defaultdict(list)
        if not self._held_back:
            self._held_back = _consume(self._member, wait_s)
            if self._held_back or time.monotonic() - self._ends_seen_at > _END_OFFSETS_INTERVAL_S:
                self._refresh_end_offsets()
        records = self._consumers[Topic.RECORDS]
        deadline = time.monotonic() + wait_s
        self._collect(Topic.RECORDS, _consume(records, 0), entries)
        while self._positions and any(self._has_unread_records(number) for number in self._positions):
            if time.monotonic() > deadline or _is_full([entry for some in entries.values() for entry in some]):
                return entries
            self._collect(Topic.RECORDS, _consume(records, 0.01), entries)
        readings = self._held_back
        self._held_back = []
        self._collect(Topic.READINGS, readings, entries)
        return entries

    def _collect(self, topic: Topic, messages: Iterable[Message], entries: dict[int, list[ReceivedEntry]]) -> None:
        for message in messages:
            error = message.error()
            number = message.partition() or 0
            offset = message.offset() or 0
            if error and error.code() in (KafkaError._AUTO_OFFSET_RESET, KafkaError._MAX_POLL_EXCEEDED):
                self._positions = None
            elif error and error.code() != KafkaError._PARTITION_EOF:
                raise KafkaException(error)
            elif self._positions is not None and offset >= self._next[number, topic]:
                stream = number, topic
                if not error:
                    _, arrived_at_ms = message.timestamp()
                    arrived_at = datetime.fromtimestamp(arrived_at_ms / 1000, UTC)
                    entries[number].append(ReceivedEntry(topic, message.value() or b"", offset, arrived_at))
                    self._arrived_at_ms[stream] = max(self._arrived_at_ms[stream], arrived_at_ms)
                elif offset > self._next[stream]:  # a transaction's marker has a time that is not shown
                    self._arrived_at_ms[stream] = 0
                self._next[stream] = offset if error else offset + 1

    def _has_unread_records(self, number: int) -> bool:
        return self._next[number, Topic.RECORDS] < self._ends[number, Topic.RECORDS]

    def _refresh_end_offsets(self) -> None:
        self._ends = self._cluster.offsets(dict.fromkeys(self._next, OffsetSpec.latest()))
        self._ends_seen_at = time.monotonic()
        if not self._ends:
            self._cluster.layout()  # a reader with no partitions must notice an outage too

    def _position(self, number: int) -> str:
        return json.dumps({topic: self._stream_position((number, topic)) for topic in Topic})

    def _stream_position(self, stream: Stream) -> StreamPosition:
        return StreamPosition(self._ids[stream[1]], self._next[stream], self._arrived_at_ms[stream])

    def _parse(self, position: str, topic: Topic) -> StreamPosition:
        return StreamPosition(*json.loads(position)[topic]) if position else StreamPosition(self._ids[topic], 0)

    def _on_assign(self, member: Consumer, assignment: list[TopicPartition]) -> None:
        member.assign([])
        self.partitions = frozenset(each.partition for each in assignment)
        self._positions = None

    def _on_revoke(self, _: Consumer, __: list[TopicPartition]) -> None:
        self.partitions = None
        self._positions = None
        self._uncommitted = {}


def _consume(consumer: Consumer, wait_s: float) -> list[Message]:
    """Return the messages that come within `wait_s`, or sooner if they fill a batch."""
    deadline = time.monotonic() + wait_s
    messages: list[Message] = []
    size = 0
    while len(messages) < BATCH_MESSAGES and size < BATCH_BYTES:
        more = consumer.consume(_MESSAGES_AT_ONCE, max(0, deadline - time.monotonic()))
        messages += more
        size += sum(decoded_size(message.value() or b"") for message in more)
        if len(more) < _MESSAGES_AT_ONCE:
            break
    return messages


def _is_full(entries: list[ReceivedEntry]) -> bool:
    return len(entries) >= BATCH_MESSAGES or sum(decoded_size(entry.payload) for entry in entries) >= BATCH_BYTES
