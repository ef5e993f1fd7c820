"""Tables of the log's consumers: their progress and state, and the messages that they could not use."""

from enum import StrEnum

from sqlalchemy import BigInteger, Column, Index, Integer, String, Text

from tuyere.storage.schema.columns import LONG_BYTES, SERIAL, Instant, Json, enum_type, key_column, now_column, table

checkpoints = table(
    "checkpoints",
    key_column("consumer"),
    Column("partition", Integer, primary_key=True, autoincrement=False),
    Column("position", String(255), nullable=False),
    Column("offsets", Json),
)

step_states = table(
    "step_states", key_column("consumer"), key_column("furnace"), Column("state", LONG_BYTES, nullable=False)
)

rejects = table(
    "rejects",
    Column("id", SERIAL, primary_key=True),
    now_column("rejected_at"),
    Column("topic", String(32), nullable=False),
    Column("arrived_at", Instant),
    Column("origin", String(64), nullable=False),
    Column("size", Integer, nullable=False),
    Column("reason", Text, nullable=False),
    Column("payload", LONG_BYTES, nullable=False),
    Column("furnace", String(32)),
    Index("ix_rejects_size", "id", "size"),
)

losses = table(
    "losses",
    Column("id", Integer, primary_key=True),
    now_column("noticed_at"),
    Column("consumer", String(32), nullable=False),
    Column("topic", String(32), nullable=False),
    Column("partition", Integer, nullable=False),
    Column("messages", BigInteger),
    Column("furnaces", Json, nullable=False),
    Column("reason", String(500), nullable=False),
)

heartbeats = table(
    "heartbeats",
    key_column("consumer"),
    Column("partition", Integer, primary_key=True, autoincrement=False),
    Column("at", Instant, nullable=False),
    Column("lag", BigInteger, nullable=False),
    Column("furnaces", Json, nullable=False),
)


class RecoveryRequest(StrEnum):
    """What a person has asked the service to do about a furnace."""

    RESET = "reset"  # discard the saved state
    DROP = "drop"  # discard the kept messages too


set_aside = table(
    "set_aside",
    key_column("consumer"),
    key_column("furnace"),
    Column("since", Instant, nullable=False),
    Column("reason", Text, nullable=False),
    Column("model_id", String(64)),
    Column("messages", BigInteger, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("request", enum_type(RecoveryRequest)),
)

# A row holds several messages. `readings` and `records` count them by topic.
kept_messages = table(
    "kept_messages",
    Column("id", SERIAL, primary_key=True),
    Column("consumer", String(32), nullable=False),
    Column("furnace", String(32), nullable=False),
    Column("readings", Integer, nullable=False),
    Column("records", Integer, nullable=False),
    Column("size", Integer, nullable=False),
    Column("payload", LONG_BYTES, nullable=False),
    Index("ix_kept_messages_furnace", "consumer", "furnace", "id"),
)
