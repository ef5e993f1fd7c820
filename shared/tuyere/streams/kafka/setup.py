"""Creates the topics, or updates them to match the settings."""

from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any

from confluent_kafka import KafkaError, KafkaException, admin

from tuyere import settings
from tuyere.errors import InputError
from tuyere.messages.codec import MAX_MESSAGE_BYTES
from tuyere.streams.kafka.cluster import TIMEOUT_S, Cluster

_DAY_MS = 86_400_000
_ENVELOPE_BYTES = 10_000
_SAFE_REPLICAS = 3


def set_up_topics(kafka: settings.Kafka) -> None:
    """Create or update the topics. Retention and partitions change only if their settings are given."""
    cluster = Cluster(kafka)
    names = list(cluster.topics.values())
    client = cluster.admin
    with cluster.translate_errors():
        brokers = len(client.list_topics(timeout=TIMEOUT_S).brokers)
        replicas = kafka.replicas or min(brokers, _SAFE_REPLICAS)
        if replicas > brokers:
            raise InputError(f"TUYERE_KAFKA_REPLICAS is {replicas}, but Kafka has only {brokers} running")
        config = _topic_config(kafka, replicas)
        wanted = [admin.NewTopic(name, kafka.partitions, replicas, config=config) for name in names]
        _wait_for(client.create_topics(wanted), KafkaError.TOPIC_ALREADY_EXISTS)

        existing = [client.list_topics(name, timeout=TIMEOUT_S).topics[name] for name in names]
        for topic in existing:
            if topic.error:  # a new topic takes a moment to reach every broker
                raise KafkaException(KafkaError(KafkaError.LEADER_NOT_AVAILABLE))
        count = max(len(topic.partitions) for topic in existing)
        count = max(count, kafka.partitions) if "partitions" in kafka.model_fields_set else count
        grown = [admin.NewPartitions(name, count) for name in names]
        _wait_for(client.create_partitions(grown), KafkaError.INVALID_PARTITIONS)

        config = _topic_config(kafka, len(existing[0].partitions[0].replicas))
        if "retention_days" not in kafka.model_fields_set:
            del config["retention.ms"]
        _wait_for(client.incremental_alter_configs([_config_change(name, config) for name in names]))
        if kafka.producers:
            _wait_for(client.create_acls([_write_permission(user, name) for user in kafka.producers for name in names]))


def _topic_config(kafka: settings.Kafka, replicas: int) -> dict[str, str]:
    config = {
        "cleanup.policy": "delete",
        "retention.ms": round(kafka.retention_days * _DAY_MS),
        "segment.ms": _DAY_MS,
        # Retention and lateness go by the broker's clock, whatever a producer's says.
        "message.timestamp.type": "LogAppendTime",
        "max.message.bytes": MAX_MESSAGE_BYTES + _ENVELOPE_BYTES,
        "min.insync.replicas": max(1, replicas - 1),
    }
    if replicas == 1:  # Kafka counts on other replicas to survive a power cut
        config["flush.messages"] = 1
    return {name: str(value) for name, value in config.items()}


def _config_change(topic: str, config: Mapping[str, str]) -> admin.ConfigResource:
    entries = [admin.ConfigEntry(*pair, incremental_operation=admin.AlterConfigOpType.SET) for pair in config.items()]
    return admin.ConfigResource(admin.ResourceType.TOPIC, topic, incremental_configs=entries)


def _write_permission(user: str, topic: str) -> admin.AclBinding:
    return admin.AclBinding(
        admin.ResourceType.TOPIC,
        topic,
        admin.ResourcePatternType.LITERAL,
        f"User:{user}",
        "*",
        admin.AclOperation.WRITE,
        admin.AclPermissionType.ALLOW,
    )


def _wait_for(requests: Mapping[Any, Future[Any]], ignored_code: int | None = None) -> None:
    for request in requests.values():
        try:
            request.result()
        except KafkaException as failure:
            if failure.args[0].code() == KafkaError.SECURITY_DISABLED:
                raise InputError("this Kafka has no authorizer; leave TUYERE_KAFKA_PRODUCERS unset") from failure
            if failure.args[0].code() != ignored_code:
                raise
