"""When each caution began and ended, for the webhooks. Cautions found in history are not entered."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select, update

from tuyere.alarms.lifecycle import OLDEST_ALARM
from tuyere.messages.results import Caution
from tuyere.plant.alarm_terms import CautionEvent
from tuyere.storage import furnaces
from tuyere.storage.database import upsert
from tuyere.storage.schema.alarms import caution_journal


class Entry(NamedTuple):
    furnace: str
    raised_at: datetime
    event: CautionEvent
    at: datetime


def note(connection: Connection, cautions: Iterable[Caution], judged_to: Mapping[str, datetime], now: datetime) -> None:
    """Enter what is new. `judged_to` is how far each furnace has been judged."""
    entries = []
    for caution in cautions:
        last_seen = caution.ended_at or judged_to.get(caution.furnace, caution.raised_at)
        if now - last_seen > OLDEST_ALARM or _is_replayed(connection, caution.furnace):
            continue
        entries.append(Entry(caution.furnace, caution.raised_at, CautionEvent.RAISED, caution.raised_at))
        if caution.ended_at:
            entries.append(Entry(caution.furnace, caution.raised_at, CautionEvent.ENDED, caution.ended_at))
    upsert(connection, caution_journal, [{**entry._asdict(), "posted": False} for entry in entries], keep=["posted"])


def unposted(connection: Connection, most: int) -> list[Entry]:
    """Oldest first."""
    query = select(*(caution_journal.c[name] for name in Entry._fields)).filter_by(posted=False)
    return [
        Entry(*row)
        for row in connection.execute(query.order_by(caution_journal.c.at, caution_journal.c.raised_at).limit(most))
    ]


def claim(connection: Connection, entry: Entry) -> bool:
    """Mark an entry as posted, unless another has. Says whether it did."""
    own = update(caution_journal).filter_by(
        furnace=entry.furnace, raised_at=entry.raised_at, event=entry.event, posted=False
    )
    return connection.execute(own.values(posted=True)).rowcount == 1


def _is_replayed(connection: Connection, furnace: str) -> bool:
    entry = furnaces.find(connection, furnace)
    return entry is not None and entry.source is furnaces.DataOrigin.REPLAY
