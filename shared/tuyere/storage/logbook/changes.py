"""Entering, correcting and withdrawing. A version, its audit entry and its records are stored in one transaction.

Each change is safe to repeat, because an answer can be lost on its way to the person who made it.
"""

from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, insert, update

from tuyere.errors import ConflictError, NotFoundError, RequestError
from tuyere.logbook.entries import Content, Entry, EntryKind
from tuyere.logbook.records import records_for_change
from tuyere.messages.schemas import LATEST
from tuyere.storage import furnaces
from tuyere.storage.access import audit
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.logbook import entries, outbox
from tuyere.storage.schema.logbook import logbook_entries
from tuyere.storage.spans import Span


def require_versions(connection: Connection, furnace: str, id: str) -> list[Entry]:
    if not (found := entries.versions(connection, furnace, id)):
        raise NotFoundError(f"{furnace} has no entry {id!r}; take its id from the logbook")
    return found


@dataclass(frozen=True)
class LogbookEditor:
    """One person's change to a furnace's logbook. Each method must be the first thing in its transaction.

    Each returns the entry's latest version, and raises ConflictError if somebody else was quicker.
    """

    connection: Connection
    furnace: FurnaceEntry
    by: str
    now: datetime

    def enter(self, id: str, content: Content) -> Entry:
        furnaces.lock(self.connection, self.furnace.id)
        if versions := entries.versions(self.connection, self.furnace.id, id):
            if (versions[0].content, versions[0].by) != (content, self.by):
                raise ConflictError(
                    "this entry is saved already, with other contents; find it in the list to correct it"
                )
            return versions[-1]
        return self._store(None, Entry(self.furnace.id, id, 1, content, self.by, self.now, self.by, self.now))

    def correct(self, id: str, version: int, content: Content, reason: str = "") -> Entry:
        """Replace the version that the person saw. If that was a withdrawal, the entry counts again."""
        return self._change(id, version, content, reason)

    def withdraw(self, id: str, version: int, reason: str = "") -> Entry:
        return self._change(id, version, None, reason)

    def _change(self, id: str, version: int, content: Content | None, reason: str) -> Entry:
        furnaces.lock(self.connection, self.furnace.id)
        versions = require_versions(self.connection, self.furnace.id, id)
        latest = versions[-1]
        if version > latest.version:
            raise RequestError(f"the entry has no version {version}; its latest is {latest.version}")
        if content and content.kind is not latest.content.kind:
            raise RequestError("an entry keeps its kind; withdraw it, and make a new one")
        is_repeat = any(each.by == self.by and _in_force(each) == content for each in versions[version : version + 1])
        if is_repeat or _in_force(latest) == content:
            return latest
        if version < latest.version:
            verb = "withdrew" if latest.is_withdrawn else "corrected"
            raise ConflictError(f"{latest.by} {verb} this entry meanwhile; look at it again before you change it")
        changed = replace(latest, content=content or latest.content, is_withdrawn=content is None)
        return self._store(latest, replace(changed, version=version + 1, by=self.by, at=self.now, reason=reason))

    def _store(self, before: Entry | None, entry: Entry) -> Entry:
        if entry.content.kind is EntryKind.STOPPAGE and not entry.is_withdrawn:
            self._require_no_overlap(entry)
        row = asdict(entry)
        row |= row.pop("content")
        if before:
            earlier = update(logbook_entries).filter_by(furnace=entry.furnace, id=entry.id, version=before.version)
            self.connection.execute(earlier.values(is_latest=False))
        self.connection.execute(insert(logbook_entries).values(row | {"is_latest": True}))
        outbox.add(self.connection, entry.id, records_for_change(before, entry))
        action = "entry_withdrawn" if entry.is_withdrawn else "entry_corrected" if before else "entry_made"
        subject = f"{entry.furnace} {entry.content.kind} {self._local(entry.content.start)}"
        audit.record(self.connection, self.now, self.by, action, subject, self._describe(entry))
        return entry

    def _require_no_overlap(self, entry: Entry) -> None:
        """Two people may well enter the same stoppage, and one of the two would then be left without its end."""
        span = Span(entry.content.start, (entry.content.end or LATEST) - timedelta.resolution)
        for other in entries.during(self.connection, entry.furnace, span, [EntryKind.STOPPAGE]):
            if other.id != entry.id:
                raise ConflictError(
                    f"it overlaps the stoppage from {self._local(other.content.start)} that {other.entered_by} "
                    "entered; correct that one, or check the times"
                )

    def _describe(self, entry: Entry) -> str:
        content = entry.content
        parts = [
            f"version {entry.version}",
            f"until {self._local(content.end)}" if content.end else "",
            content.condition,
            *(f"{tag} {value:.10g}" for tag, value in content.values.items()),
            content.text,
            entry.reason and f"reason: {entry.reason}",
        ]
        return "; ".join(filter(None, parts))

    def _local(self, time: datetime) -> str:
        return f"{time.astimezone(ZoneInfo(self.furnace.time_zone)):%Y-%m-%d %H:%M}"


def _in_force(entry: Entry) -> Content | None:
    return None if entry.is_withdrawn else entry.content
