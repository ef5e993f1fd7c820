"""Decides which records count, and from when."""

from datetime import datetime, timedelta
from zlib import crc32

from pydantic import BaseModel

from tuyere.messages.schemas import EARLIEST, Record
from tuyere.streams.windows import WindowSpec

RECORDS_REMEMBERED = {"lab": 500, "charge": 200, "log": 50}
# A charge that arrives within this time of its window's end counts in the next window, and so is not lost.
CHARGE_GRACE_PERIOD = timedelta(minutes=10)
# A late record that is older than this can revise nothing. It is history being filled in.
RECORD_GRACE_PERIOD = timedelta(days=4)


class RecordFilter(BaseModel):
    """By type of record: the times and checksums of recent ones, and the newest time that has dropped out of those."""

    recent: dict[str, dict[str, tuple[datetime, int]]] = {}
    forgotten: dict[str, datetime] = {}

    def admit(self, record: Record, watermark: datetime | None, spec: WindowSpec) -> Record | None:
        """Return the record, known from just after the watermark if it is late. None if it is a repeat or too late."""
        is_late = watermark is not None and record.known_at <= watermark
        forgotten = self.forgotten.get(record.type, EARLIEST)
        # A record that is older than those remembered could be a repeat.
        if watermark and is_late and record.time <= max(forgotten, watermark - RECORD_GRACE_PERIOD):
            return None
        recent = self.recent.setdefault(record.type, {})
        key = f"{record.time.timestamp()} {record.id}"
        checksum = crc32(repr((sorted(record.values.items()), record.event, record.text)).encode())
        previous = recent.pop(key, None)
        recent[key] = record.time, checksum
        if len(recent) > RECORDS_REMEMBERED[record.type]:
            oldest_time, _ = recent.pop(next(iter(recent)))
            self.forgotten[record.type] = max(forgotten, oldest_time)
        if previous == (record.time, checksum):
            return None
        if not (watermark and is_late):
            return record
        # Charges are summed, so a correction can count only in the window that holds the original.
        grace_period = CHARGE_GRACE_PERIOD if previous is None else timedelta(0)
        if record.type == "charge" and spec.end_of(record.known_at) + grace_period <= watermark:
            return None
        return record.model_copy(update={"available_at": watermark + timedelta.resolution})
