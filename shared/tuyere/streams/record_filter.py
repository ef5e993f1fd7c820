"""Decides which records count, and from when."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple
from zlib import crc32

from tuyere.messages.schemas import EARLIEST, Record
from tuyere.streams.windows import WindowSpec

RECORDS_REMEMBERED = {"lab": 500, "charge": 200, "log": 50}
# A charge that arrives within this time of its window's end counts in the next window, and so is not lost.
CHARGE_GRACE_PERIOD = timedelta(minutes=10)
# A late record that is older than this can revise nothing. It is history being filled in.
RECORD_GRACE_PERIOD = timedelta(days=4)


class Fingerprint(NamedTuple):
    time: datetime
    checksum: int


@dataclass(slots=True)
class RecordFilter:
    """By type of record: the recent ones, and the newest time that has dropped out of those.

    Most records of a large batch drop out before it ends, so they are kept whole until `shrink` is called.
    """

    recent: dict[str, dict[str, Fingerprint | Record]] = field(default_factory=dict)
    forgotten: dict[str, datetime] = field(default_factory=dict)

    def admit(self, record: Record, watermark: datetime | None, spec: WindowSpec) -> Record | None:
        """Return the record, known from just after the watermark if it is late. None if it is a repeat or too late."""
        if watermark is None or record.known_at > watermark:
            previous = self._remember(record)
            return None if previous and _is_repeat(record, previous) else record
        # A record that is older than those remembered could be a repeat.
        if record.time <= max(self.forgotten.get(record.type, EARLIEST), watermark - RECORD_GRACE_PERIOD):
            return None
        previous = self._remember(record)
        if previous and _is_repeat(record, previous):
            return None
        # Charges are summed, so a correction can count only in the window that holds the original.
        grace_period = CHARGE_GRACE_PERIOD if previous is None else timedelta(0)
        if record.type == "charge" and spec.end_of(record.known_at) + grace_period <= watermark:
            return None
        return record.model_copy(update={"available_at": watermark + timedelta.resolution})

    def shrink(self) -> None:
        """Keep only the fingerprints of the records that were admitted last."""
        for recent in self.recent.values():
            for key, kept in reversed(recent.items()):
                if isinstance(kept, Fingerprint):
                    break
                recent[key] = _fingerprint(kept)

    def _remember(self, record: Record) -> Fingerprint | Record | None:
        """Return the earlier version of the record, if there is one."""
        kind = record.type
        recent = self.recent.setdefault(kind, {})
        key = f"{record.time.timestamp()} {record.id}"
        previous = recent.pop(key, None)
        recent[key] = record
        if len(recent) > RECORDS_REMEMBERED[kind]:
            oldest = recent.pop(next(iter(recent))).time
            if oldest > self.forgotten.get(kind, EARLIEST):
                self.forgotten[kind] = oldest
        return previous


def _is_repeat(record: Record, previous: Fingerprint | Record) -> bool:
    return _fingerprint(previous) == _fingerprint(record)


def _fingerprint(record: Fingerprint | Record) -> Fingerprint:
    if isinstance(record, Fingerprint):
        return record
    return Fingerprint(record.time, crc32(repr((sorted(record.values.items()), record.event, record.text)).encode()))
