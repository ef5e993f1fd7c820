"""Turns a change in the logbook into the records that a plant's own systems would have sent for it.

They depend only on the versions, so sending them twice changes nothing.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from tuyere.logbook.entries import Entry, EntryKind
from tuyere.messages.schemas import MAX_FRESH_AGE, Record

# The id of each of these records begins with this.
ID_PREFIX = "[logbook] "


def records_for_change(before: Entry | None, after: Entry) -> list[Record]:
    """Return the records that take back what no longer holds of the version `before`, and then those of `after`.

    A record replaces the one with its time and id, and an empty one withdraws it.
    """
    old = list(_records_of(before)) if before else []
    new = list(_records_of(after))
    if list(map(_meaning, old)) == list(map(_meaning, new)):  # as when only the text has changed
        return []
    replaced = {(record.time, record.id) for record in new}
    withdrawn = [
        record.model_copy(update={"values": {}, "event": None, "available_at": _available_at(after, record.time)})
        for record in old
        if (record.time, record.id) not in replaced
    ]
    return [*withdrawn, *new]


def _records_of(entry: Entry) -> Iterator[Record]:
    def record(time: datetime, part: str, **fields: Any) -> Record:
        return Record(furnace=entry.furnace, time=time, id=f"{ID_PREFIX}{entry.id} {part}", **fields)

    if entry.is_withdrawn:
        return
    content = entry.content
    available_at = _available_at(entry, content.start)
    if content.kind is EntryKind.ANALYSIS:
        yield record(content.start, "lab", type="lab", values=content.values, available_at=available_at)
    elif content.is_open:
        yield record(content.start, "open", type="log", event="off_blast", available_at=available_at)
    elif content.kind is EntryKind.STOPPAGE and content.end:
        # A stoppage that is over says nothing about now. If it were scored, a step could close between its two lines.
        yield record(content.start, "start", type="log", event="off_blast", backfill=True)
        yield record(content.end, "end", type="log", event="on_blast", backfill=True)


def _available_at(entry: Entry, time: datetime) -> datetime | None:
    """As for a plant's record, a fresh one is known from when it was typed, and an old one is history.

    The first version decides which it is, so that no correction is known before what it corrects.
    """
    return max(time, entry.at) if entry.entered_at - time < MAX_FRESH_AGE else None


def _meaning(record: Record) -> object:
    return record.time, record.id, record.values
