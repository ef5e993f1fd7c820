"""The baseline: Kafka to InfluxDB in one loop, with no checks, state or checkpoint."""

import json
import time
from datetime import datetime

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from tuyere.storage.adapters.influx_server import InfluxServer


def copy(client: dict[str, object], topic: str, influx: InfluxServer, messages: int) -> float:
    """Copy this many messages, and return the seconds that it took."""
    consumer = Consumer(client | {"group.id": "bare", "fetch.queue.backoff.ms": 20})
    partitions = consumer.list_topics(topic).topics[topic].partitions
    consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in partitions])
    began = time.monotonic()
    while messages:
        lines = []
        for fetched in consumer.consume(min(250, messages), 1):
            message = json.loads(fetched.value())
            fields = ",".join([f"{tag}={value}" for tag, value in message["values"].items()])
            microseconds = round(datetime.fromisoformat(message["time"]).timestamp() * 1e6)
            lines.append(f"{message['furnace']} {fields} {microseconds}")
        influx.write("\n".join(lines).encode())
        messages -= len(lines)
    seconds = time.monotonic() - began
    consumer.close()
    return seconds
