"""Decides which records count, and from when."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from tuyere.durations import from_microseconds
from tuyere.messages.record_blocks import RecordBlock, find_versions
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
    """By type of record: the recent ones, and the newest time that has dropped out of those."""

    recent: dict[str, dict[str, Fingerprint]] = field(default_factory=dict)
    forgotten: dict[str, datetime] = field(default_factory=dict)

    def admit(self, block: RecordBlock, watermark: datetime | None, spec: WindowSpec) -> RecordBlock:
        """Return the records that count. Only the versions of one record are sure to keep their order."""
        passed = []
        for kind, count in RECORDS_REMEMBERED.items():
            if len(block) > count and (is_passed := self._pass_over(block, kind, watermark)).any():
                passed.append(block.take(is_passed))
                block = block.take(~is_passed)
        admitted = (self._admit_one(record, watermark, spec) for record in block if not record.backfill)
        return RecordBlock.join([*passed, RecordBlock.of(filter(None, admitted))])

    def _pass_over(self, block: RecordBlock, kind: str, watermark: datetime | None) -> NDArray[np.bool_]:
        """Mark and forget the new records of a type that would be remembered only to drop out before the block ends."""
        is_passed = np.zeros(len(block), bool)
        rows = np.flatnonzero(block.by_row(lambda record: record.type == kind and not record.backfill))
        dropping = rows[: -RECORDS_REMEMBERED[kind]]
        if len(dropping) and self._are_new(block.take(rows), kind, watermark):
            is_passed[dropping] = True
            self._forget(kind, from_microseconds(int(block.times[dropping].max())))
        return is_passed

    def _are_new(self, block: RecordBlock, kind: str, watermark: datetime | None) -> bool:
        """Whether it is certain that none of some records of one type is late or a repeat."""
        newest = max([watermark or EARLIEST, *(each.time for each in self.recent.get(kind, {}).values())])
        distinct, _ = find_versions(block.times, block.ranks("id"))
        return from_microseconds(int(block.times.min())) > newest and len(distinct) == len(block)

    def _admit_one(self, record: Record, watermark: datetime | None, spec: WindowSpec) -> Record | None:
        """Return the record, known from just after the watermark if it is late. None if it is a repeat or too late."""
        fingerprint = _fingerprint(record)
        if watermark is None or record.known_at > watermark:
            return None if self._remember(record, fingerprint) == fingerprint else record
        # A record that is older than those remembered could be a repeat.
        is_too_late = record.time <= max(self.forgotten.get(record.type, EARLIEST), watermark - RECORD_GRACE_PERIOD)
        # A stoppage stays in force however old it is, so it is never too late to take one back.
        if is_too_late and not (record.type == "log" and record.is_withdrawal):
            return None
        previous = self._remember(record, fingerprint)
        if previous == fingerprint:
            return None
        # Charges are summed, so a correction can count only in the window that holds the original.
        grace_period = CHARGE_GRACE_PERIOD if previous is None else timedelta(0)
        if record.type == "charge" and spec.end_of(record.known_at) + grace_period <= watermark:
            return None
        return record.model_copy(update={"available_at": watermark + timedelta.resolution})

    def _remember(self, record: Record, fingerprint: Fingerprint) -> Fingerprint | None:
        """Return the fingerprint of the earlier version of the record, if there is one."""
        recent = self.recent.setdefault(record.type, {})
        key = f"{record.time.timestamp()} {record.id}"
        previous = recent.pop(key, None)
        recent[key] = fingerprint
        if len(recent) > RECORDS_REMEMBERED[record.type]:
            self._forget(record.type, recent.pop(next(iter(recent))).time)
        return previous

    def _forget(self, kind: str, time: datetime) -> None:
        if time > self.forgotten.get(kind, EARLIEST):
            self.forgotten[kind] = time


def _fingerprint(record: Record) -> Fingerprint:
    return Fingerprint(record.time, crc32(repr((sorted(record.values.items()), record.event, record.text)).encode()))
