"""Publish ten seconds of one furnace's readings, and one analysis, to Kafka.

pip install confluent-kafka
KAFKA_PASSWORD=$(cat deploy/secrets/kafka_plant_password) python examples/publish.py
"""

import json
import os
import sys
from datetime import UTC, datetime, timedelta

from confluent_kafka import KafkaError, Message, Producer

PREFIX = os.environ.get("KAFKA_PREFIX", "tuyere")
FURNACE = "bf1"
CA_FILE = os.environ.get("KAFKA_CA_FILE")  # if the listener has TLS

failures: list[KafkaError] = []


def on_delivery(error: KafkaError | None, _: Message) -> None:
    if error:
        failures.append(error)


producer = Producer(
    {
        "bootstrap.servers": os.environ.get("KAFKA_SERVERS", "127.0.0.1:9094"),
        "security.protocol": "sasl_ssl" if CA_FILE else "sasl_plaintext",
        "ssl.ca.location": CA_FILE,
        "sasl.mechanism": "SCRAM-SHA-512",
        "sasl.username": "plant",
        "sasl.password": os.environ["KAFKA_PASSWORD"],
        "enable.idempotence": True,  # waits for the broker's acknowledgement, and keeps the order through retries
        "partitioner": "murmur2_random",  # the same as Java's default
        "on_delivery": on_delivery,
    }
)


def send(topic: str, kind: str, time: datetime, values: dict[str, float | None]) -> None:
    message = {"version": 1, "type": kind, "furnace": FURNACE, "time": time.isoformat(), "values": values}
    producer.produce(f"{PREFIX}.{topic}", key=FURNACE, value=json.dumps(message))
    producer.poll(0)


now = datetime.now(UTC).replace(microsecond=0)
send("records", "lab", now - timedelta(minutes=25), {"hot_metal_si": 0.42, "hot_metal_s": 0.028})
for seconds_ago in range(9, -1, -1):
    readings = {"blast_volume": 5600 + seconds_ago, "blast_pressure": 405.2, "top_pressure": 228.4, "top_co": None}
    send("readings", "readings", now - timedelta(seconds=seconds_ago), readings)

if producer.flush(30) or failures:
    sys.exit(f"not everything was delivered: {failures[0] if failures else 'Kafka did not answer'}")
print("sent")
