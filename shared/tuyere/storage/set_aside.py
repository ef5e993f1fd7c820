"""The furnaces that a service has set aside after an error, and the messages that are kept for them."""

import zlib
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Connection, Row, delete, insert, select, update

from tuyere.messages.blocks import Message, unstack
from tuyere.messages.schemas import JsonMessage, Topic
from tuyere.storage.database import upsert
from tuyere.storage.schema.consumers import RecoveryRequest, kept_messages, set_aside

# For each service and furnace, after compression. This is some days of a furnace that sends every second.
MAX_KEPT_BYTES = 256 * 2**20
# An overflow makes this much room, so that it is recorded now and then, and not with every message.
_SHARE_DROPPED = 0.1
_ROW_BYTES = 100
_MESSAGES_IN_ROW = 500

_MESSAGES: TypeAdapter[list[JsonMessage]] = TypeAdapter(list[JsonMessage])


class SetAside(NamedTuple):
    """A furnace for which `consumer` gives no results, until its kept `messages` have been processed.

    `model_id` is the model that was active at the last error, and `size` the bytes that the messages take.
    """

    consumer: str
    furnace: str
    since: datetime
    reason: str
    model_id: str | None = None
    messages: int = 0
    size: int = 0
    request: RecoveryRequest | None = None


class KeptBatch(NamedTuple):
    """The oldest of a furnace's kept messages, up to the row `last_id`."""

    last_id: int
    payloads: list[bytes]

    def messages(self) -> list[Message]:
        return [message for payload in self.payloads for message in _MESSAGES.validate_json(zlib.decompress(payload))]


def all_entries(connection: Connection) -> dict[tuple[str, str], SetAside]:
    """Return every furnace that is set aside, by consumer and furnace."""
    rows = connection.execute(select(set_aside).order_by(*set_aside.primary_key))
    return {(row.consumer, row.furnace): SetAside(*row) for row in rows}


def find(connection: Connection, consumer: str, furnace: str) -> SetAside | None:
    row = connection.execute(select(set_aside).filter_by(consumer=consumer, furnace=furnace)).first()
    return SetAside(*row) if row else None


def keep_messages(connection: Connection, entry: SetAside, messages: Sequence[Message]) -> dict[Topic, int]:
    """Set a furnace aside, if it is not yet, and store messages for it. Returns the counts dropped to make room."""
    consumer, furnace, *_ = entry
    first = entry._replace(messages=0, size=0, request=None)
    upsert(connection, set_aside, [first._asdict()], keep=SetAside._fields)
    rows = list(_pack_rows(messages))
    connection.execute(insert(kept_messages).values(consumer=consumer, furnace=furnace), rows)
    count = sum(row["readings"] + row["records"] for row in rows)
    _add_to_counts(connection, consumer, furnace, count, sum(row["size"] for row in rows))

    size = connection.execute(select(set_aside.c.size).filter_by(consumer=consumer, furnace=furnace)).scalar_one()
    if size <= MAX_KEPT_BYTES:
        return {}
    for row in _row_sizes(connection, consumer, furnace):
        size -= row.size
        if size <= (1 - _SHARE_DROPPED) * MAX_KEPT_BYTES:
            break
    return delete_messages(connection, consumer, furnace, row.id)


def oldest_messages(connection: Connection, consumer: str, furnace: str, most: int) -> KeptBatch | None:
    """Return about `most` messages, or None if none are kept."""
    if not (rows := _row_sizes(connection, consumer, furnace, most)):
        return None
    for row in rows:
        most -= row.readings + row.records
        if most <= 0:
            break
    query = select(kept_messages.c.payload).filter_by(consumer=consumer, furnace=furnace)
    payloads = connection.scalars(query.where(kept_messages.c.id <= row.id).order_by(kept_messages.c.id))
    return KeptBatch(row.id, list(payloads))


def delete_messages(
    connection: Connection, consumer: str, furnace: str, last_id: int | None = None
) -> dict[Topic, int]:
    """Delete the kept messages up to the row `last_id`, or all. Returns their counts by topic."""
    column = kept_messages.c
    chosen = [column.consumer == consumer, column.furnace == furnace]
    if last_id is not None:
        chosen.append(column.id <= last_id)
    rows = connection.execute(select(column.readings, column.records, column.size).where(*chosen)).all()
    connection.execute(delete(kept_messages).where(*chosen))
    counts = {Topic.READINGS: sum(row.readings for row in rows), Topic.RECORDS: sum(row.records for row in rows)}
    _add_to_counts(connection, consumer, furnace, -sum(counts.values()), -sum(row.size for row in rows))
    return {topic: count for topic, count in counts.items() if count}


def update_entry(connection: Connection, consumer: str, furnace: str, **columns: Any) -> None:
    connection.execute(update(set_aside).filter_by(consumer=consumer, furnace=furnace).values(**columns))


def release(connection: Connection, consumer: str, furnace: str) -> bool:
    """Put a furnace back in service, unless it still has kept messages. Returns whether it did."""
    done = delete(set_aside).filter_by(consumer=consumer, furnace=furnace, messages=0)
    return connection.execute(done).rowcount == 1


def _pack_rows(messages: Sequence[Message]) -> Iterator[dict[str, Any]]:
    """Blocks are taken apart a little at a time, because their rows take far more memory as messages."""
    remaining: Iterator[JsonMessage] = unstack(messages)
    while some := list(islice(remaining, _MESSAGES_IN_ROW)):
        payload = zlib.compress(_MESSAGES.dump_json(some), level=1)
        readings = sum(message.topic is Topic.READINGS for message in some)
        size = len(payload) + _ROW_BYTES
        yield {"readings": readings, "records": len(some) - readings, "size": size, "payload": payload}


def _row_sizes(
    connection: Connection, consumer: str, furnace: str, limit: int | None = None
) -> Sequence[Row[int, int, int, int]]:
    column = kept_messages.c
    query = select(column.id, column.readings, column.records, column.size)
    query = query.filter_by(consumer=consumer, furnace=furnace)
    return connection.execute(query.order_by(column.id).limit(limit)).all()


def _add_to_counts(connection: Connection, consumer: str, furnace: str, messages: int, size: int) -> None:
    update_entry(connection, consumer, furnace, messages=set_aside.c.messages + messages, size=set_aside.c.size + size)
