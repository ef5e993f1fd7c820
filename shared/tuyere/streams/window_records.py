"""Puts each record into the window in which it became known. Times that are numbers are in microseconds."""

from bisect import insort
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from itertools import pairwise
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from tuyere.durations import from_microseconds, to_microseconds
from tuyere.messages.record_blocks import RecordBlock, find_versions
from tuyere.messages.schemas import Record
from tuyere.streams.windows import Windows

MAX_RECORDS_IN_WINDOW = 5000
# A table's analysis is a record for each value, and many exports repeat it in every row. So this many count as one.
LAB_CELLS_PER_RECORD = 20
_EARLIER_BLAST_EVENTS_KEPT = 4
_NEVER = -1

_Rows = NDArray[np.int64]


def order_records(blocks: Sequence[RecordBlock]) -> RecordBlock:
    """Sort records by when they became known. Of two versions that became known together, the later one counts."""
    block = RecordBlock.join(blocks)
    if len(block) == 1:  # as most live records come
        return block
    _, lasts = find_versions(block.known_times(), block.ranks("type"), block.times, block.ranks("id"))
    return block.take(lasts)


def records_of_type(by_window: Mapping[int, RecordBlock], kind: str) -> tuple[RecordBlock, _Rows]:
    """Return some windows' records of one type, and the row of each one's window."""
    block = RecordBlock.join(list(by_window.values()))
    rows = np.repeat(np.array(list(by_window), np.int64), np.array(list(map(len, by_window.values())), np.int64))
    is_chosen = block.has_type(kind)
    return block.take(is_chosen), rows[is_chosen]


@dataclass(slots=True)
class RecordCollector:
    """The records of the open window, each tag's newest sample time, and the log's newest blast event."""

    records: list[Record] = field(default_factory=list)
    sampled: dict[str, datetime] = field(default_factory=dict)
    blast_event: Record | None = None
    earlier_blast_events: list[Record] = field(default_factory=list)  # in order; one counts again if the newest goes

    def fill(self, windows: Windows, due: Sequence[RecordBlock], tags: Container[str]) -> None:
        """Give some windows that have just closed their records, and keep the rest for the one that is open now.

        The `due` records must be in the order in which they became known.
        """
        windows.logged_off_blast[:] = self._is_off_blast
        if not (due or (self.records and windows)):
            return
        new = RecordBlock.join(due)
        new_rows = windows.ends.searchsorted(new.known_times())
        self._follow_blast_events(windows, new, new_rows)
        rows = np.append(np.zeros(len(self.records), np.int64), new_rows)
        by_window = _split_by_window(RecordBlock.join([RecordBlock.of(self.records), new]), rows)
        sampled = self._update_sampled(new, new_rows, list(by_window), tags)
        self.records = list(by_window.pop(len(windows), ()))
        windows.records.update(by_window)
        windows.sampled.update(zip(by_window, sampled, strict=False))

    @property
    def _is_off_blast(self) -> bool:
        return self.blast_event is not None and self.blast_event.event == "off_blast"

    def _follow_blast_events(self, windows: Windows, new: RecordBlock, rows: _Rows) -> None:
        may_matter = new.by_row(lambda record: record.event is not None or record.type == "log")
        for row, record in zip(rows[may_matter].tolist(), new.take(may_matter), strict=True):
            was_off_blast = self._is_off_blast
            self._add_log_line(record)
            if self._is_off_blast != was_off_blast:
                windows.logged_off_blast[row:] = self._is_off_blast

    def _add_log_line(self, line: Record) -> None:
        """A line replaces its earlier version, so one without an event takes that version's event back."""
        known = filter(None, [*self.earlier_blast_events, self.blast_event])
        events = [each for each in known if (each.time, each.id) != (line.time, line.id)]
        if line.event:
            insort(events, line, key=attrgetter("time"))
        self.blast_event = events.pop() if events else None
        self.earlier_blast_events = events[-_EARLIER_BLAST_EVENTS_KEPT:]

    def _update_sampled(
        self, new: RecordBlock, rows: _Rows, wanted_rows: list[int], tags: Container[str]
    ) -> list[dict[str, datetime]]:
        """Return each tag's newest sample time by the end of each wanted row. They include all the records' `rows`."""
        is_lab = new.has_type("lab")
        places = {tag: own.rows[is_lab[own.rows]] for tag, own in new.by_tag().items() if tag in tags}
        names = sorted({*self.sampled, *places})
        newest = np.full((len(names), len(wanted_rows)), _NEVER)
        newest[:, 0] = [to_microseconds(self.sampled[tag]) if tag in self.sampled else _NEVER for tag in names]
        columns = np.searchsorted(wanted_rows, rows)
        for tag, own in places.items():
            np.maximum.at(newest[names.index(tag)], columns[own], new.times[own])
        to_time = cache(from_microseconds)
        sampled = [
            {tag: to_time(time) for tag, time in zip(names, times, strict=True) if time != _NEVER}
            for times in np.maximum.accumulate(newest, axis=1).T.tolist()
        ]
        self.sampled = sampled[-1]
        return sampled


def _split_by_window(block: RecordBlock, rows: _Rows) -> dict[int, RecordBlock]:
    """Charges are summed, so a later version of one takes the place of an earlier one in its window."""
    unless_charge = np.where(block.has_type("charge"), -1, np.arange(len(block)))
    firsts, lasts = find_versions(rows, unless_charge, block.times, block.ranks("id"))
    kept = lasts[firsts.argsort()]
    if len(kept) > MAX_RECORDS_IN_WINDOW:
        kept = kept[_has_room(block.take(kept), rows[kept])]
    block = block.take(kept)
    filled, starts = np.unique(rows[kept], return_index=True)
    spans = pairwise([*starts.tolist(), len(kept)])
    return {row: block.view(*span) for row, span in zip(filled.tolist(), spans, strict=True)}


def _has_room(block: RecordBlock, rows: _Rows) -> NDArray[np.bool_]:
    """Mark the records that came before their window was full."""
    sizes = np.where(block.has_type("lab") & ~np.isnan(block.values), 1, LAB_CELLS_PER_RECORD)
    before = sizes.cumsum() - sizes
    return np.asarray(before - before[rows.searchsorted(rows)] < MAX_RECORDS_IN_WINDOW * LAB_CELLS_PER_RECORD)
