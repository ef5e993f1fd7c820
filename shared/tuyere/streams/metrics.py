"""The consumers' Prometheus metrics."""

from datetime import UTC, datetime

from prometheus_client import Counter, Gauge, Histogram

from tuyere.streams.log import Batch

LAG = Gauge("tuyere_lag_messages", "Messages not yet read", ["consumer", "partition"])
MESSAGES = Counter("tuyere_messages", "Messages read", ["consumer"])
LATENCY = Histogram(
    "tuyere_latency_seconds",
    "From arrival in the log to being read, for the oldest message of each batch",
    ["consumer"],
    buckets=(0.25, 0.5, 1, 2, 5, 15, 60, 600),
)
LOST = Counter("tuyere_lost", "Times that the log no longer had what came next", ["consumer"])
REJECTS = Counter("tuyere_rejects", "Messages that could not be used, in whole or in part")
REROUTED = Counter("tuyere_rerouted", "Messages moved to the topic and partition where they belong")
LATE = Counter("tuyere_late", "Readings that came after their tick: archived, but not scored")


def record_batch(consumer: str, batch: Batch) -> None:
    LAG.labels(consumer, batch.partition).set(batch.lag)
    if batch.entries:
        oldest = min(entry.arrived_at for entry in batch.entries)
        MESSAGES.labels(consumer).inc(len(batch.entries))
        LATENCY.labels(consumer).observe((datetime.now(UTC) - oldest).total_seconds())
