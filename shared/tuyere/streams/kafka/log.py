"""The writing side of the Kafka log."""

from collections.abc import Sequence
from threading import Lock

from confluent_kafka import KafkaError, Message, Producer, murmur2

from tuyere import settings
from tuyere.messages.codec import MAX_MESSAGE_BYTES
from tuyere.streams.kafka.cluster import TIMEOUT_S, Cluster
from tuyere.streams.kafka.reader import KafkaReader
from tuyere.streams.log import LogEntry


class KafkaLog:
    """A MessageLog on two topics with the same partitions. Raises InputError if they are not there."""

    has_one_producer = False

    def __init__(self, kafka: settings.Kafka) -> None:
        self._cluster = Cluster(kafka)
        self._partitions = self._cluster.layout().partitions
        self._lock = Lock()
        self._failures: list[KafkaError] = []
        self._producer = Producer(
            self._cluster.config(on_delivery=self._on_delivery)
            | {
                "enable.idempotence": True,
                "message.timeout.ms": 0,  # one that expired could be overtaken by those behind it
                "message.max.bytes": 2 * MAX_MESSAGE_BYTES,
                "queue.buffering.max.messages": 0,
                "compression.type": "lz4",
            }
        )

    def append(self, entries: Sequence[LogEntry]) -> None:
        with self._lock:
            self._flush()  # what an outage left, so that retries do not pile up behind it
            with self._cluster.translate_errors():
                for topic, furnace, payload in entries:
                    self._producer.produce(self._cluster.topics[topic], payload, furnace, self.partition_of(furnace))
            self._flush()

    def partition_of(self, furnace: str) -> int:
        """Return the partition that Kafka's Java producer would choose for this key."""
        return murmur2(furnace.encode(), self._partitions)

    def reader(self, name: str) -> KafkaReader:
        return KafkaReader(self._cluster, name, self._partitions)

    def _flush(self) -> None:
        waiting = len(self._producer)
        while left := self._producer.flush(TIMEOUT_S):
            if left >= waiting:
                raise self._cluster.translate(KafkaError(KafkaError._TIMED_OUT, "it takes no messages"))
            waiting = left
        if self._failures:
            first = self._failures[0]
            self._failures = []
            raise self._cluster.translate(first)

    def _on_delivery(self, error: KafkaError | None, _: Message) -> None:
        if error:
            self._failures.append(error)
