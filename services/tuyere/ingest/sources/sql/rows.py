"""A table's rows as samples and lines of the production log."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, Self

from tuyere.ingest.sources.source import SourceSample
from tuyere.ingest.sources.sql.timestamps import TimestampCodec
from tuyere.ingest.sources.tagmap import TagMap
from tuyere.messages.recording import record_id
from tuyere.messages.schemas import EARLIEST, LATEST, MAX_TEXT_LENGTH, Record
from tuyere.plant.tags import spelling_key
from tuyere.tables import parse_number

# By role, and a wide table's values as v0, v1 and so on.
Cells = Mapping[str, Any]

_EVENTS: dict[str, Literal["off_blast", "on_blast"]] = {"off_blast": "off_blast", "on_blast": "on_blast"}


@dataclass
class QueryResult:
    """`samples` are oldest first. `changed` says when each row was last changed, by its id, if the table does.

    `restarts` has the time and name of each value that the table marks as the first after a restart.
    """

    samples: list[SourceSample] = field(default_factory=list)
    lines: list[Record] = field(default_factory=list)
    changed: dict[tuple[datetime, str], datetime] = field(default_factory=dict)
    notes: set[str] = field(default_factory=set)
    restarts: set[tuple[datetime, str]] = field(default_factory=set)

    @property
    def times(self) -> Iterable[datetime]:
        """Those by which the rows are polled."""
        return self.changed.values() or [*(seen.time for seen in self.samples), *(line.time for line in self.lines)]

    def within(self, start: datetime, end: datetime) -> Self:
        samples = [sample for sample in self.samples if start <= sample.time <= end]
        return replace(self, samples=samples, lines=[line for line in self.lines if start <= line.time <= end])


def interpret(
    rows: list[dict[str, Any]],
    tags: TagMap,
    wide: Sequence[str],
    clocks: Mapping[str, TimestampCodec],
    is_good: Callable[[Cells], bool],
) -> QueryResult:
    """`wide` names the value columns. Notes do not name a row, so that reading it again gives the same ones."""
    found = QueryResult()
    if rows and "id" in rows[0]:
        rows.sort(key=lambda cells: (type(cells["id"]).__name__, cells["id"]))  # SQLite's columns mix types
    lines: Counter[datetime] = Counter()
    for time, cells in _timed(rows, clocks["time"], tags, found.notes):
        row, good = str(cells["id"]).strip() if "changed" in cells else "", is_good(cells)
        if "tag" in cells:
            values = [(name, cells["value"])] if (name := tags.named(cells["tag"])) else []
        else:
            values = [(name, cells[f"v{n}"]) for n, name in enumerate(wide)]
        for name, cell in values:
            found.samples.append(SourceSample(time, name, _number(cell, name, found.notes) if good else None, row))
        if "changed" in cells:
            found.changed[time, row] = _changed(cells["changed"], clocks["changed"], time)
        if good and (cells.get("event") or cells.get("text")):
            found.lines.append(_line(tags.furnace, time, row or str(lines[time]), cells, found.notes))
            lines[time] += 1
    found.samples = _numbered(found.samples, tags)
    return found


def _timed(
    rows: Sequence[Cells], clock: TimestampCodec, tags: TagMap, notes: set[str]
) -> Iterator[tuple[datetime, Cells]]:
    times, kept = [], []
    for cells in rows:
        if time := _local(cells["time"], clock):
            times.append(time)
            kept.append(cells)
        else:
            notes.add(f"skipped rows whose time is {str(cells['time'])[:40]!r}, which is none from 1970 to 2199")
    once = any(map(tags.is_reading, tags))
    instants = clock.instants(times, [cells.get("tag") for cells in kept], once)
    for time, instant, cells in zip(times, instants, kept, strict=True):
        if instant:
            yield instant, cells
        else:
            notes.add(
                f"skipped rows of {time:%Y-%m-%d} from {time:%H}:00, which do not exist in {clock.zone}, "
                "whose clocks go forward then; check time_zone"
            )


def _local(cell: object, clock: TimestampCodec) -> datetime | None:
    try:
        time = clock.read(cell)
        return time if EARLIEST.year < time.year < LATEST.year - 1 else None
    except (AttributeError, OverflowError, TypeError, ValueError):  # SQLite, and MySQL's zero date, give any type
        return None


def _changed(cell: object, clock: TimestampCodec, time: datetime) -> datetime:
    local = _local(cell, clock)
    return max(time, local.replace(tzinfo=clock.zone).astimezone(time.tzinfo)) if local else time


def _number(cell: Any, name: str, notes: set[str]) -> float | None:
    if isinstance(cell, bytes) and len(cell) == 1:  # BIT
        cell = cell[0]
    if cell is None or cell == "":
        return None
    if (number := float(cell) if hasattr(cell, "__float__") else parse_number(str(cell))) is None:
        notes.add(f"skipped values of {name} that are {str(cell)[:40]!r}, which is no number")
    return number if number is not None and math.isfinite(number) else None


def _line(furnace: str, time: datetime, row: str, cells: Cells, notes: set[str]) -> Record:
    said = str(cells.get("event") or "").strip()
    if said and spelling_key(said) not in _EVENTS:
        notes.add(f"kept the event {said[:40]!r} as text only; a query can turn it into off_blast or on_blast")
    text = str(cells.get("text") or said)[:MAX_TEXT_LENGTH]
    return Record(
        type="log", furnace=furnace, time=time, id=record_id(row), event=_EVENTS.get(spelling_key(said)), text=text
    )


def _numbered(samples: list[SourceSample], tags: TagMap) -> list[SourceSample]:
    """In order of time. Analyses and charges are counted as in a file, with the empty ones last.

    So a table and its exports agree. Only rows that are polled by their change go by their id: they come one by one.
    """
    seen: Counter[tuple[datetime, str]] = Counter()
    for at in sorted(range(len(samples)), key=lambda at: samples[at].value is None):
        time, name, _, row = samples[at]
        if not row and not tags.is_reading(name):
            samples[at] = samples[at]._replace(row=str(seen[time, name]))
            seen[time, name] += 1
    return sorted(samples, key=lambda sample: sample.time)
