"""Reads a log of furnace events. Each row has a start, and perhaps an end and a description."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from tuyere.durations import DAY, from_microseconds
from tuyere.errors import InputError, listing
from tuyere.plant.date_order import DateOrder
from tuyere.plant.tags import spelling_key
from tuyere.plant.zones import find_zone
from tuyere.tables.cells.dates import CLOCK, MIDNIGHT, TIME
from tuyere.tables.cells.headings import split_unit
from tuyere.tables.cells.times import NO_TIME
from tuyere.tables.cells.values import is_value
from tuyere.tables.formats.opening import open_grids
from tuyere.tables.grid import Block, Grid, body_blocks
from tuyere.tables.layout.header import TableLayout
from tuyere.tables.reporting import NoTableError, messages_about, plural, quote_cell
from tuyere.tables.scanning.indexers import TimeIndexer

if TYPE_CHECKING:
    from tuyere.evaluation.events import Event

MAX_EVENTS = 100_000
_NO_START = "no column is headed as the start of an event; use the headings start, end and condition"

_WHEN = r"(date|day|time(_?stamp)?|date[_/]?time|datum|zeit|uhrzeit|时间|日期)"
_OF = r"((event|fault|date|time)_?)?"
_AT = rf"(_?({_WHEN}|at|on))?(_?(utc|local))?"
_HEADINGS = {
    "start": rf"{_OF}(start(ed)?|beg[ia]n(ning)?|from|onset|开始){_AT}",
    "end": rf"{_OF}(end(ed)?|to|until|stop|finish(ed)?|结束){_AT}",
    "time": rf"{_OF}({_WHEN}|when){_AT}",
    "condition": r"((event|fault)_?)?(condition|type|kind|category|class|name|label)|event|fault|事件|类型",
    "description": r"((event|fault)_?)?(description|comment|remark|note|detail|text)s?|描述|备注",
}


@dataclass(frozen=True)
class EventLog:
    events: list["Event"]  # in the file's order
    notes: list[str]  # a line on each thing that was skipped


class _LogRow(NamedTuple):
    line: int
    start: str
    end: str
    end_is_clock: bool  # the end was written without a date
    words: list[str]


def read_events(
    path: Path, *, time_zone: str = "UTC", date_order: DateOrder | None = None, encoding: str | None = None
) -> EventLog:
    """Read an event log. A header alone is a log of no events. Raises InputError if it is unusable or ambiguous."""
    zone = ZoneInfo(find_zone(time_zone))
    grids = open_grids(path, encoding)
    events: list[Event] = []
    notes = []
    skipped = []
    for grid in grids:
        sheet_notes = list(grid.notes)
        try:
            with messages_about(grid.describe(path)):
                events += _read_sheet(grid, zone, date_order, sheet_notes, is_alone=len(grids) == 1)
        except NoTableError:
            skipped.append(grid.sheet or "")
            if len(skipped) == len(grids):
                raise
        else:
            notes += [f"{grid.describe(path)}: {note}" for note in sheet_notes]
    if skipped:
        notes.append(f"{path}: skipped {plural(len(skipped), 'sheet')} hidden or with no events: {listing(skipped)}")
    if repeated := len(events) - len(set(events)):
        notes.append(f"{path}: skipped {plural(repeated, 'row')} with the times and words of an earlier one")
    return EventLog(list(dict.fromkeys(events)), notes)


def _read_sheet(
    grid: Grid, zone: ZoneInfo, order: DateOrder | None, notes: list[str], *, is_alone: bool
) -> list["Event"]:
    header, headings = _find_header([cells for _, cells in grid.head])
    roles = [_role(heading) for heading in headings]
    if not is_alone and set(roles) <= {"time", None}:
        raise NoTableError(_NO_START)  # a sheet of readings has times too
    if header:
        notes.append(f"skipped {plural(header, 'line')} above the table (line {grid.head[0][0]})")
    if header + 1 == len(grid.head) or not (rows := _read_rows(grid, grid.head[header + 1][0], headings, notes)):
        return []
    if unused := [heading for heading, role in zip(headings, roles, strict=True) if heading and not role]:
        notes.append(f"skipped {plural(len(unused), 'column')}: {listing(unused)}")
    starts = [found for row in rows if (found := TIME.fullmatch(row.start))]
    if starts and not any(start["clock"] for start in starts):
        notes.append("read the starts as midnight, since none gives a time of day")
    layout = TableLayout([headings[roles.index("start" if "start" in roles else "time")]], [""], 0, [0])
    times = _parse_times(rows, TimeIndexer(layout, zone, order, serial=grid.sheet is not None), notes)
    events = [_to_event(row, start, end, zone) for row, (start, end) in zip(rows, times, strict=True)]
    if no_start := [row.line for row, event in zip(rows, events, strict=True) if not event]:
        notes.append(f"skipped {plural(len(no_start), 'row')} with no start (line {no_start[0]})")
    return list(filter(None, events))


def _find_header(head: list[list[str]]) -> tuple[int, list[str]]:
    """Return the header's index among the first rows, and its headings."""
    if not head:
        raise NoTableError("the file is empty; a log of no events needs the headings start, end and condition")
    # With no value in the file, nothing has shown which separator it uses.
    if not any(is_value(cell.strip()) for cells in head for cell in cells):
        head = [re.split(r"[,;\t|]", ",".join(cells).replace('"', "")) for cells in head]
    roles = [{_role(cell) for cell in cells} - {None} for cells in head]
    found = [n for n, cells in enumerate(head) if roles[n] & {"start", "time"} and not any(map(TIME.fullmatch, cells))]
    if not found:
        raise NoTableError(_NO_START)
    header = max(found, key=lambda n: len(roles[n]))
    return header, [" ".join(cell.split()) for cell in head[header]]


def _role(heading: str) -> str | None:
    key = spelling_key(split_unit(heading.strip())[0])
    return next((role for role, pattern in _HEADINGS.items() if re.fullmatch(pattern, key)), None)


def _read_rows(grid: Grid, first_line: int, headings: list[str], notes: list[str]) -> list[_LogRow]:
    roles = [_role(heading) for heading in headings]

    def filled_cells(block: Block, *wanted: str) -> list[list[str]]:
        columns = [block.text(col).to_pylist() for role in wanted for col in range(len(roles)) if roles[col] == role]
        return [[cells[row].replace("\n", " ") for cells in columns if cells[row]] for row in range(len(block))]

    rows: list[_LogRow] = []
    for block, _ in body_blocks(grid, first_line, headings, notes):
        if len(rows) + len(block) > MAX_EVENTS:
            raise InputError(f"the log is over {MAX_EVENTS:,} rows; check that it is a log of events")
        groups = (filled_cells(block, *wanted) for wanted in (["start", "time"], ["end"], ["condition", "description"]))
        for line, start_cells, end_cells, words in zip(block.lines.tolist(), *groups, strict=True):
            start = _join_time(start_cells)
            end = _join_time([*end_cells, _date_part(start)]) if end_cells else ""
            rows.append(_LogRow(line, start, end, all(map(CLOCK.fullmatch, end_cells)), words))
    return rows


def _parse_times(rows: list[_LogRow], indexer: TimeIndexer, notes: list[str]) -> list[list[int]]:
    """Return each row's start and end in microseconds since 1970, or NO_TIME."""
    # They are read as one column, so that a date among the ends can show the date order of the starts too.
    lines = np.tile([row.line for row in rows], 2)
    cells = pa.array([row.start for row in rows] + [row.end for row in rows])
    raw = indexer.read(Block(lines, np.ones_like(lines), [cells]))
    (times,) = indexer.finish(lambda: [(raw, np.repeat([0, 1], len(rows)))], notes)
    return list(times.reshape(2, -1).T.tolist())


def _to_event(row: _LogRow, start_us: int, end_us: int, zone: ZoneInfo) -> "Event | None":
    """Return the row's event, or None if it has no start."""
    from tuyere.evaluation.events import Event, parse_event_kind  # slow to load, and other tables do not need it

    def checked(time: int, cell: str) -> datetime | None:
        if time == NO_TIME and cell[:1].isdigit():
            raise InputError(f"{quote_cell(row.line, cell)} is not a time; write it as 2024-03-31 14:05")
        return None if time == NO_TIME else from_microseconds(time)

    if not (start := checked(start_us, row.start)):
        return None
    end = checked(end_us, row.end)
    if end and end < start and row.end_is_clock:  # past midnight
        end = (end.astimezone(zone) + DAY).astimezone(UTC)
    with messages_about(f"line {row.line}"):
        return Event(start, end, next(filter(None, map(parse_event_kind, row.words)), None), ": ".join(row.words))


def _date_part(time: str) -> str:
    return found["date"] if (found := TIME.fullmatch(time)) else ""


def _join_time(cells: list[str]) -> str:
    """Make one time from a row's cells, where the date and the clock may be separate.

    >>> _join_time(["14:05", "2024-03-31"]), _join_time(["2024-03-31 14:05", "2024-04-02"])
    ('2024-03-31 14:05', '2024-03-31 14:05')
    """
    clock = next((cell for cell in cells if CLOCK.fullmatch(cell) and not TIME.fullmatch(cell)), "")
    rest = next((cell for cell in cells if cell != clock), "")
    date = MIDNIGHT.sub("", rest)
    return f"{date} {clock}".strip() if clock and date == _date_part(date) else rest
