"""Sending rejected messages to the log again."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection

from tuyere.errors import InputError, listing
from tuyere.ingest.sources.publisher import Publisher
from tuyere.messages.codec import MAX_MESSAGE_BYTES, decode
from tuyere.messages.results import Reject
from tuyere.storage import furnaces, rejects
from tuyere.storage.access import audit
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.paging import Paging
from tuyere.streams.log import LogEntry
from tuyere.streams.validator import require_usable

_BATCH_SIZE = 200


def require_reject(connection: Connection, number: int) -> Reject:
    reject = rejects.find(connection, number)
    if reject is None:
        raise InputError(f"there is no reject {number}; see `tuyere rejects list`")
    return reject


def resubmit(publisher: Publisher, numbers: Iterable[int] | None, fixed: Path | None) -> tuple[int, list[str]]:
    """Publish these rejects, or else all, and delete them. The file `fixed` replaces the rejected message.

    Returns how many were sent, and a reason for each that would be rejected again. Those stay on the list.
    """
    with publisher.database.connect() as connection:
        known = furnaces.registered(connection)
        if not numbers:
            listed, _ = rejects.list_rejects(connection, Paging(10**6))
            numbers = [reject.id for reject in listed if not reject.is_note]
    oldest_first = sorted(set(numbers))  # so that a correction still follows what it corrects
    refusals = []
    for start in range(0, len(oldest_first), _BATCH_SIZE):
        entries = {}
        for number in oldest_first[start : start + _BATCH_SIZE]:
            try:
                with publisher.database.connect() as connection:
                    reject = require_reject(connection, number)
                entries[number] = _validate(reject, fixed, known)
            except InputError as error:
                refusals.append(f"{number}: {error}")
        publisher.log.append(list(entries.values()))
        with publisher.database.begin() as connection:
            rejects.remove(connection, entries)
            if entries:
                subject = listing(map(str, entries))
                detail = f"replaced by {fixed.name!r}" if fixed else ""
                audit.record(connection, datetime.now(UTC), audit.COMMAND_LINE, "rejects_resubmitted", subject, detail)
    return len(oldest_first) - len(refusals), refusals


def _validate(reject: Reject, fixed: Path | None, known: Mapping[str, FurnaceEntry]) -> LogEntry:
    """Return the entry to publish. Raises InputError if it would be rejected again."""
    if fixed:
        with fixed.open("rb") as stream:
            payload = stream.read(MAX_MESSAGE_BYTES + 1)
        arrived_at = datetime.now(UTC)
    elif reject.arrived_at:
        payload = reject.payload
        arrived_at = reject.arrived_at  # a reading from a wrong clock is still wrong once its time has come
    else:
        raise InputError(reject.reason)
    message, problem = decode(payload)
    require_usable(message, known, arrived_at)
    if problem:
        raise InputError(problem)
    return LogEntry(message.topic, message.furnace, payload)
