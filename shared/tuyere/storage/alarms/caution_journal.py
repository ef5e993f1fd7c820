"""The journal of when each caution began and ended, for the webhooks."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select, update

from tuyere.messages.results import Caution
from tuyere.plant.alarm_terms import CautionEvent
from tuyere.storage.database import upsert
from tuyere.storage.schema.alarms import caution_journal as journal


class CautionEntry(NamedTuple):
    furnace: str
    raised_at: datetime
    event: CautionEvent
    at: datetime


def add(connection: Connection, cautions: Iterable[Caution]) -> None:
    """Add each caution's start, and its end if it has one. An entry that was dispatched before stays so."""
    entries = []
    for caution in cautions:
        entries.append(CautionEntry(caution.furnace, caution.raised_at, CautionEvent.RAISED, caution.raised_at))
        if caution.ended_at:
            entries.append(CautionEntry(caution.furnace, caution.raised_at, CautionEvent.ENDED, caution.ended_at))
    upsert(connection, journal, [{**entry._asdict(), "posted": False} for entry in entries], keep=["posted"])


def list_undispatched(connection: Connection, limit: int) -> list[CautionEntry]:
    """Return the entries that have not yet gone to the outbox, oldest first."""
    query = select(*(journal.c[name] for name in CautionEntry._fields)).filter_by(posted=False).limit(limit)
    return [CautionEntry(*row) for row in connection.execute(query.order_by(journal.c.at, journal.c.raised_at))]


def claim(connection: Connection, entry: CautionEntry) -> bool:
    """Mark an entry as dispatched. Return False if another process already has."""
    query = update(journal).filter_by(furnace=entry.furnace, raised_at=entry.raised_at, event=entry.event, posted=False)
    return connection.execute(query.values(posted=True)).rowcount == 1
