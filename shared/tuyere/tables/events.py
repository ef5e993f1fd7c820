"""A log of what happened to a furnace: a start, and perhaps an end and some words, on each row."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from tuyere.errors import InputError, listing
from tuyere.evaluation.event_kinds import parse_event_kind
from tuyere.evaluation.events import Event
from tuyere.plant.date_order import DateOrder
from tuyere.plant.tags import spelling_key
from tuyere.plant.zones import find_zone
from tuyere.tables.dates import CLOCK, TIME
from tuyere.tables.formats import open_grids
from tuyere.tables.grid import Block, Grid, NoTableError, blaming, body, count, quote
from tuyere.tables.layout import MIDNIGHT, Layout, is_value, split_unit
from tuyere.tables.rows import ByTime
from tuyere.tables.times import NEVER, instant

MAX_EVENTS = 100_000
_NO_START = "no column is headed as the start of an event; use the headings start, end and condition"

_WHEN = r"(date|day|time(_?stamp)?|date[_/]?time|datum|zeit|uhrzeit|时间|日期)"
_OF = r"((event|fault|date|time)_?)?"
_AT = rf"(_?({_WHEN}|at|on))?(_?(utc|local))?"
_HEADINGS = {
    "start": re.compile(rf"{_OF}(start(ed)?|beg[ia]n(ning)?|from|onset|开始){_AT}"),
    "end": re.compile(rf"{_OF}(end(ed)?|to|until|stop|finish(ed)?|结束){_AT}"),
    "time": re.compile(rf"{_OF}({_WHEN}|when){_AT}"),
    "condition": re.compile(r"((event|fault)_?)?(condition|type|kind|category|class|name|label)|event|fault|事件|类型"),
    "description": re.compile(r"((event|fault)_?)?(description|comment|remark|note|detail|text)s?|描述|备注"),
}


@dataclass(frozen=True)
class EventLog:
    """The events in the file's order, and a line on each thing that was skipped."""

    events: list[Event]
    notes: list[str]


def read_events(
    path: Path, *, time_zone: str = "UTC", date_order: DateOrder | None = None, encoding: str | None = None
) -> EventLog:
    """A log's events. A header alone is a log of none. Raises InputError if the file is unusable or ambiguous."""
    zone, notes = ZoneInfo(find_zone(time_zone)), list[str]()
    with blaming(path):
        grids = open_grids(path, encoding)
    events, skipped = list[Event](), []
    for grid in grids:
        where, said = path if grid.sheet is None else f"{path}, sheet {grid.sheet}", list(grid.notes)
        try:
            with blaming(where):
                events += _read(grid, zone, date_order, said, among_others=len(grids) > 1)
        except NoTableError:
            skipped.append(grid.sheet or "")
            if len(skipped) == len(grids):
                raise
        else:
            notes += [f"{where}: {note}" for note in said]
    if skipped:
        notes.append(f"{path}: skipped {count(len(skipped), 'sheet')} hidden or with no events: {listing(skipped)}")
    if repeated := len(events) - len(set(events)):
        notes.append(f"{path}: skipped {count(repeated, 'row')} with the times and words of an earlier one")
    return EventLog(list(dict.fromkeys(events)), notes)


def _read(grid: Grid, zone: ZoneInfo, order: DateOrder | None, notes: list[str], *, among_others: bool) -> list[Event]:
    if not grid.head:
        raise NoTableError("the file is empty; a log of no events needs the headings start, end and condition")
    top, headings = _header([cells for _, cells in grid.head])
    roles = [_role(heading) for heading in headings]
    if among_others and set(roles) <= {"time", None}:
        raise NoTableError(_NO_START)  # a sheet of readings has times too
    if top:
        notes.append(f"skipped {count(top, 'line')} above the table (line {grid.head[0][0]})")
    if top + 1 == len(grid.head):
        return []
    lines, columns = list[int](), [list[str]() for _ in headings]
    for block, _ in body(grid, grid.head[top + 1][0], headings, notes):
        lines += block.lines.tolist()
        if len(lines) > MAX_EVENTS:
            raise InputError(f"the log is over {MAX_EVENTS:,} rows; check that it is a log of events")
        for at in filter(roles.__getitem__, range(len(roles))):
            columns[at] += [cell.replace("\n", " ") for cell in block.text(at).to_pylist()]
    if not lines:
        return []
    if unused := [heading for heading, role in zip(headings, roles, strict=True) if heading and not role]:
        notes.append(f"skipped {count(len(unused), 'column')}: {listing(unused)}")

    def cells(*wanted: str) -> list[list[str]]:
        """For each row, what it holds under such headings."""
        chosen = [columns[at] for role in wanted for at in range(len(roles)) if roles[at] == role]
        return [[text for column in chosen if (text := column[row])] for row in range(len(lines))]

    starts = [_moment(parts) for parts in cells("start", "time")]
    ends = [_moment([*parts, _day(start)]) if parts else "" for parts, start in zip(cells("end"), starts, strict=True)]
    if (dated := [found for found in map(TIME.fullmatch, starts) if found]) and not any(f["clock"] for f in dated):
        notes.append("read the starts as midnight, since none gives a time of day")
    # As one column, so that a date among the ends can settle the order of day and month for the starts too.
    both = Block(np.tile(lines, 2), np.ones(2 * len(lines), np.int64), [pa.array(starts + ends)])
    layout = Layout([headings[roles.index("start" if "start" in roles else "time")]], [""], 0, [0])
    filing = ByTime(layout, zone, order, serial=grid.sheet is not None)
    stamps = filing.read(both)
    filing.settle()
    (times,) = filing.keys(lambda: [(stamps, np.repeat([0, 1], len(lines)))], notes)

    def when(row: int, cell: str) -> datetime | None:
        if times[row] == NEVER and cell[:1].isdigit():
            raise InputError(f"{quote(both.lines[row], cell)} is not a time; write it as 2024-03-31 14:05")
        return None if times[row] == NEVER else instant(times[row])

    events, timeless = [], []
    for row, (words, ending) in enumerate(zip(cells("condition", "description"), cells("end"), strict=True)):
        if not (start := when(row, starts[row])):
            timeless.append(lines[row])
            continue
        end = when(len(lines) + row, ends[row])
        if end and end < start and all(map(CLOCK.fullmatch, ending)):  # past midnight
            end = (end.astimezone(zone) + timedelta(days=1)).astimezone(UTC)
        try:
            events.append(Event(start, end, next(filter(None, map(parse_event_kind, words)), None), ": ".join(words)))
        except InputError as error:
            raise InputError(f"line {lines[row]}: {error}") from error
    if timeless:
        notes.append(f"skipped {count(len(timeless), 'row')} with no start (line {timeless[0]})")
    return events


def _header(head: list[list[str]]) -> tuple[int, list[str]]:
    """Which of the first rows is the header, and its headings."""
    # With no value in the file, nothing has shown which separator it uses.
    if not any(is_value(cell.strip()) for cells in head for cell in cells):
        head = [re.split(r"[,;\t|]", ",".join(cells).replace('"', "")) for cells in head]
    roles = [{_role(cell) for cell in cells} - {None} for cells in head]
    headers = [
        at for at, cells in enumerate(head) if roles[at] & {"start", "time"} and not any(map(TIME.fullmatch, cells))
    ]
    if not headers:
        raise NoTableError(_NO_START)
    top = max(headers, key=lambda at: len(roles[at]))
    return top, [" ".join(cell.split()) for cell in head[top]]


def _role(heading: str) -> str | None:
    key = spelling_key(split_unit(heading.strip())[0])
    return next((role for role, form in _HEADINGS.items() if form.fullmatch(key)), None)


def _day(moment: str) -> str:
    return found["date"] if (found := TIME.fullmatch(moment)) else ""


def _moment(parts: list[str]) -> str:
    """One time from a row's cells, in which the date and the clock may stand apart.

    >>> _moment(["14:05", "2024-03-31"]), _moment(["2024-03-31 14:05", "2024-04-02"])
    ('2024-03-31 14:05', '2024-03-31 14:05')
    """
    clock = next((part for part in parts if CLOCK.fullmatch(part) and not TIME.fullmatch(part)), "")
    rest = next((part for part in parts if part != clock), "")
    day = MIDNIGHT.sub("", rest)
    return f"{day} {clock}".strip() if clock and day == _day(day) else rest
