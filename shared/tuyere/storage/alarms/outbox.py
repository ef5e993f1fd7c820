"""What each webhook has yet to be told, and how the telling has gone."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import (
    Connection,
    delete,
    insert,
    select,
    update,
)

from tuyere.storage.paging import Paging, fetch_page
from tuyere.storage.schema.alarms import DeliveryStatus, outbox


class OutboxMessage(NamedTuple):
    """`due_at` is when it is next to be tried or, once its fate is settled, when that was."""

    id: int
    webhook: str
    message_id: str
    event: str
    body: str
    made_at: datetime
    fate: DeliveryStatus
    attempts: int
    due_at: datetime
    problem: str | None


def add(connection: Connection, webhook: str, message_id: str, event: str, body: str, now: datetime) -> None:
    letter = {"webhook": webhook, "message_id": message_id, "event": event, "body": body}
    connection.execute(
        insert(outbox).values(**letter, made_at=now, fate=DeliveryStatus.WAITING, attempts=0, due_at=now)
    )


def next_due(connection: Connection, webhook: str, now: datetime) -> OutboxMessage | None:
    """News goes before what has failed already."""
    query = select(outbox).filter_by(fate=DeliveryStatus.WAITING, webhook=webhook).where(outbox.c.due_at <= now)
    return next((OutboxMessage(*row) for row in connection.execute(query.order_by("attempts", "id").limit(1))), None)


def claim(connection: Connection, letter: OutboxMessage, until: datetime) -> bool:
    """Count an attempt, and keep others from making one for a while. False if another got there first."""
    own = update(outbox).filter_by(id=letter.id, attempts=letter.attempts, fate=DeliveryStatus.WAITING)
    return connection.execute(own.values(attempts=letter.attempts + 1, due_at=until)).rowcount == 1


def conclude(
    connection: Connection, letter: OutboxMessage, fate: DeliveryStatus, due_at: datetime, problem: str | None
) -> None:
    connection.execute(update(outbox).filter_by(id=letter.id).values(fate=fate, due_at=due_at, problem=problem))


def tidy(connection: Connection, abandon_before: datetime, forget_before: datetime) -> None:
    overdue = update(outbox).filter_by(fate=DeliveryStatus.WAITING).where(outbox.c.made_at < abandon_before)
    connection.execute(overdue.values(fate=DeliveryStatus.ABANDONED))
    connection.execute(delete(outbox).where(outbox.c.made_at < forget_before))


def list_messages(connection: Connection, paging: Paging) -> tuple[Sequence[OutboxMessage], str | None]:
    rows, following = fetch_page(connection, select(outbox), [outbox.c.id], paging)
    return [OutboxMessage(*row) for row in rows], following
