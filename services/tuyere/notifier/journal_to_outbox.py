"""From the journals of alarms and cautions to the outbox."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from uuid import uuid4

from sqlalchemy import Connection, Engine

from tuyere.alarms.lifecycle import priority_of
from tuyere.notifier import payloads
from tuyere.plant.alarm_terms import AlarmEvent, CautionEvent
from tuyere.plant.webhooks import Webhook
from tuyere.storage import cautions
from tuyere.storage.alarms import alarm_journal, alarms, caution_journal, outbox, shelving

# After this long, news would only mislead, unless it is of trouble that still stands.
LONGEST_DELAY = timedelta(hours=24)
KEPT = timedelta(days=30)
_AT_ONCE = 100


def dispatch(database: Engine, webhooks: Mapping[str, Webhook], now: datetime) -> None:
    """Lift the shelves that have run out, and address each new entry to those that want it. Any number may run this."""
    with database.connect() as connection:
        expired = shelving.expired(connection, now)
    for shelf in expired:
        with database.begin() as connection:
            shelving.lift(connection, shelf, shelf.until, None)
    _dispatch_alarms(database, webhooks, now)
    _dispatch_cautions(database, webhooks, now)


def clean_outbox(database: Engine, now: datetime) -> None:
    with database.begin() as connection:
        outbox.tidy(connection, abandon_before=now - LONGEST_DELAY, forget_before=now - KEPT)


def _dispatch_alarms(database: Engine, webhooks: Mapping[str, Webhook], now: datetime) -> None:
    with database.connect() as connection:
        entries = alarm_journal.unposted(connection, _AT_ONCE)
    for number, entry in entries.items():
        priority = priority_of(entry.condition)
        wanting = [name for name, hook in webhooks.items() if hook.wants(entry.furnace, entry.happening, priority)]
        with database.begin() as connection:
            if alarm_journal.claim(connection, number) and wanting:
                alarm = alarms.find(connection, entry.furnace, entry.raised_at)
                stands = entry.happening is AlarmEvent.RAISED and alarm is not None and alarm.ended_at is None
                if stands or now - entry.at < LONGEST_DELAY:
                    _address(connection, wanting, payloads.of_alarm(connection, entry, alarm), now)


def _dispatch_cautions(database: Engine, webhooks: Mapping[str, Webhook], now: datetime) -> None:
    with database.connect() as connection:
        entries = caution_journal.unposted(connection, _AT_ONCE)
    for entry in entries:
        wanting = [name for name, hook in webhooks.items() if hook.wants(entry.furnace, entry.event)]
        with database.begin() as connection:
            if caution_journal.claim(connection, entry) and wanting:
                caution = cautions.get(connection, entry.furnace, entry.raised_at)
                stands = entry.event is CautionEvent.RAISED and caution.ended_at is None
                if stands or now - entry.at < LONGEST_DELAY:
                    _address(connection, wanting, payloads.of_caution(connection, entry, caution), now)


def _address(connection: Connection, webhooks: Iterable[str], payload: payloads.Payload, now: datetime) -> None:
    for name in webhooks:
        outbox.add(connection, name, f"msg_{uuid4().hex}", payload.type, payload.as_json(), now)
