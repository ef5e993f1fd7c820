"""Puts each record into the window in which it became known."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from datetime import datetime

from tuyere.durations import to_microseconds
from tuyere.messages.schemas import Record
from tuyere.streams.windows import Windows

MAX_RECORDS_IN_WINDOW = 5000

# The records that became known at each time, which is in microseconds, in order.
RecordQueue = deque[tuple[int, list[Record]]]


def queue_records(records: Iterable[Record]) -> RecordQueue:
    """Of two versions of a record that became known together, the later one counts."""
    known: dict[datetime, dict[tuple[str, datetime, str], Record]] = defaultdict(dict)
    for record in records:
        known[record.known_at][record.type, record.time, record.id] = record
    return deque((to_microseconds(time), [own[key] for key in sorted(own)]) for time, own in sorted(known.items()))


@dataclass(slots=True)
class RecordCollector:
    """The records of the open window, each tag's newest sample time, and the log's newest blast event."""

    records: list[Record] = field(default_factory=list)
    sampled: dict[str, datetime] = field(default_factory=dict)
    blast_event: Record | None = None

    def collect(self, queue: RecordQueue, until: int, tags: Container[str]) -> None:
        """Move the records that were known by `until` from the queue to the open window."""
        while queue and queue[0][0] <= until:
            for record in queue.popleft()[1]:
                self._add(record, tags)

    def fill(self, windows: Windows, queue: RecordQueue, tags: Container[str]) -> None:
        """Give windows their records. The first of them is the open one."""
        ends = windows.ends.tolist()
        is_off = self._is_off_blast
        windows.logged_off_blast[:] = is_off
        while self.records or (queue and queue[0][0] <= ends[-1]):
            row = 0 if self.records else bisect_left(ends, queue[0][0])
            self.collect(queue, ends[row], tags)
            windows.records[row] = self.records
            windows.sampled[row] = self.sampled.copy()
            self.records = []
            if is_off != self._is_off_blast:
                is_off = not is_off
                windows.logged_off_blast[row:] = is_off

    @property
    def _is_off_blast(self) -> bool:
        return self.blast_event is not None and self.blast_event.event == "off_blast"

    def _add(self, record: Record, tags: Container[str]) -> None:
        if record.event and (self.blast_event is None or record.time >= self.blast_event.time):
            self.blast_event = record
        if record.type == "lab":
            time = record.time
            for tag in record.values:
                if tag in tags and time >= self.sampled.get(tag, time):
                    self.sampled[tag] = time
        elif record.type == "charge":
            for index, held in enumerate(self.records):
                if held.time == record.time and (held.id, held.type) == (record.id, record.type):
                    self.records[index] = record
                    return
        if len(self.records) < MAX_RECORDS_IN_WINDOW:
            self.records.append(record)
