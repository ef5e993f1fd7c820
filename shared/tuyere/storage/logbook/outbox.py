"""The records of typed entries, from the transaction that stores an entry until the log has them."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from tuyere.messages.codec import encode
from tuyere.messages.schemas import Record
from tuyere.storage.schema.logbook import logbook_outbox

_column = logbook_outbox.c


class Waiting(NamedTuple):
    id: int
    furnace: str
    message: str


def add(connection: Connection, entry_id: str, records: Sequence[Record]) -> None:
    """The furnace must be locked, so that the order of the rows is the order of the changes."""
    for record in records:
        row = {"furnace": record.furnace, "entry": entry_id, "message": encode(record).decode()}
        connection.execute(insert(logbook_outbox).values(row))


def oldest_ids(connection: Connection, most: int) -> Sequence[int]:
    return connection.scalars(select(_column.id).order_by(_column.id).limit(most)).all()


def take(connection: Connection, ids: Sequence[int]) -> list[Waiting]:
    """Remove those of these records that still wait, and return them in order. A rollback puts them back.

    Another taker waits for this transaction, so that no record overtakes an earlier one.
    """
    taken = []
    for id in ids:  # one by one, because MySQL would also lock the end of a range, where new entries go
        query = select(_column.id, _column.furnace, _column.message).filter_by(id=id).with_for_update()
        if row := connection.execute(query).first():
            taken.append(Waiting(*row))
            connection.execute(delete(logbook_outbox).filter_by(id=id))
    return taken


def waiting_entries(connection: Connection, furnace: str) -> set[str]:
    """Return the ids of the entries that have a record waiting."""
    return set(connection.scalars(select(_column.entry).filter_by(furnace=furnace)))
