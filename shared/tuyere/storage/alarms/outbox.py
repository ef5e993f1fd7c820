"""The outbox: the messages for each webhook, and the status of their delivery."""

from datetime import datetime
from typing import NamedTuple
from uuid import uuid4

from sqlalchemy import Connection, delete, insert, select, update

from tuyere.storage.paging import Paging, fetch_page
from tuyere.storage.schema.alarms import DeliveryStatus, outbox


class OutboxMessage(NamedTuple):
    id: int
    webhook: str
    message_id: str
    event: str
    body: str
    made_at: datetime
    fate: DeliveryStatus
    attempts: int
    due_at: datetime  # the time of the next attempt or, if none will follow, of the last
    problem: str | None


def add(connection: Connection, webhooks: list[str], event: str, body: str, now: datetime) -> None:
    message = insert(outbox).values(event=event, body=body, made_at=now, due_at=now, attempts=0)
    for webhook in webhooks:
        connection.execute(
            message.values(webhook=webhook, message_id=f"msg_{uuid4().hex}", fate=DeliveryStatus.WAITING)
        )


def next_due(connection: Connection, webhook: str, now: datetime) -> OutboxMessage | None:
    """Return the message to send now. New messages go before those that have already failed."""
    query = select(outbox).filter_by(fate=DeliveryStatus.WAITING, webhook=webhook).where(outbox.c.due_at <= now)
    row = connection.execute(query.order_by("attempts", "id").limit(1)).first()
    return OutboxMessage(*row) if row else None


def claim(connection: Connection, message: OutboxMessage, until: datetime) -> bool:
    """Count an attempt, and stop other attempts `until` then. Return False if another process has claimed it."""
    query = update(outbox).filter_by(id=message.id, attempts=message.attempts, fate=DeliveryStatus.WAITING)
    return connection.execute(query.values(attempts=message.attempts + 1, due_at=until)).rowcount == 1


def record_attempt(connection: Connection, message: OutboxMessage, problem: str | None, due_at: datetime) -> None:
    """Mark the message as delivered or, if there was a `problem`, as waiting for another attempt at `due_at`."""
    status = DeliveryStatus.WAITING if problem else DeliveryStatus.DELIVERED
    connection.execute(update(outbox).filter_by(id=message.id).values(fate=status, due_at=due_at, problem=problem))


def expire(connection: Connection, abandon_before: datetime, delete_before: datetime) -> None:
    overdue = update(outbox).filter_by(fate=DeliveryStatus.WAITING).where(outbox.c.made_at < abandon_before)
    connection.execute(overdue.values(fate=DeliveryStatus.ABANDONED))
    connection.execute(delete(outbox).where(outbox.c.made_at < delete_before))


def list_messages(connection: Connection, paging: Paging) -> tuple[list[OutboxMessage], str | None]:
    rows, cursor = fetch_page(connection, select(outbox), [outbox.c.id], paging)
    return [OutboxMessage(*row) for row in rows], cursor
