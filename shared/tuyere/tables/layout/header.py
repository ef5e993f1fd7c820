"""Finding a table's headings, units and time column among its first rows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, chain, pairwise, zip_longest

from tuyere.errors import InputError
from tuyere.plant.date_order import DateOrder
from tuyere.plant.tags import known_tag, spelling_key
from tuyere.plant.units import is_unit
from tuyere.tables.dates import CLOCK, DATE, TIME, order_shown
from tuyere.tables.grid import Grid, NoTableError, check_size, count
from tuyere.tables.values import NO_VALUE, readings

_TIME_HEADING = re.compile(
    r"(unix_?|utc_?|local_?)?(date|(date[_/]?)?time(_?stamp|string)?|epoch|datum|zeit|uhrzeit|(化验|取样|采样|采集|记录|日期)?时间|日期)"
    r"(_(utc|local|m?s))?|_time(stamp)?|ts|t_stamp|date_?and_?time|zeitstempel|(source|event|sample|ip_trend)_?time(stamp)?"
)
_BRACKETED = re.compile(r"(.+?)\s?[(\[](.+)[)\]]")
MIDNIGHT = re.compile(r"[ T]0?0:00(:00(\.0+)?)?$", re.M)
_COUNT_WITH_CLOCK = re.compile(r"\d{5}[.,]0*[1-9]|\d{8}[T _]?\d|\d[.,]\d+e\+?\d\d", re.I)  # not 45382 or 20240331
_UNIX_TIME = re.compile(r"1\d{9}(\d{3}){0,3}(\.\d+)?")
_HOUR_HEADINGS = ("hour", "小时", "时刻")
_MILLISECOND_HEADINGS = ("millitm", "millisecond", "milliseconds", "msec", "ms")
_LONGEST_UNIT = 14


@dataclass(frozen=True)
class Layout:
    headings: list[str]  # all empty if the table has no header
    units: list[str]
    start: int  # the first row of the body
    time: list[int]  # the time column, or the date and clock columns, or none
    # Where a date is written once for many clocks: the one above the table, or "" if they are in the date column.
    day: str | None = None
    order: DateOrder | None = None  # that of day and month, where another column shows it
    milliseconds: int | None = None  # the column that has those of the time

    @property
    def others(self) -> list[int]:
        """The columns that are no part of the time."""
        return [at for at in range(len(self.headings)) if at not in (*self.time, self.milliseconds)]


def is_value(cell: str) -> bool:
    return bool(TIME.fullmatch(cell) or readings(cell))


def split_unit(heading: str) -> tuple[str, str]:
    """
    >>> split_unit("Blast pressure [bar]"), split_unit("top_co")
    (('Blast pressure', 'bar'), ('top_co', ''))
    """
    found = _BRACKETED.fullmatch(plain := unicodedata.normalize("NFKC", heading[:300]))
    return (found[1], found[2].strip()) if found else (plain, "")


def find_layout(grid: Grid, notes: list[str]) -> Layout:
    """Where things are, judging by the first rows. Raises InputError if they hold no table."""
    if not (head := grid.head):
        raise NoTableError("the file is empty; export it again")
    check_size(len(head), max(len(cells) for _, cells in head))
    rows = [[" ".join(cell.splitlines()).strip() for cell in cells] for _, cells in head]
    rows = [_uncommented(row) for row in rows]
    if not any(is_value(cell) for row in rows[grid.headed :] for cell in row):
        raise NoTableError(
            "there are no rows of times or numbers; "
            "check the export, and that commas, semicolons or tabs separate the cells"
        )
    header, start = (0, 1) if grid.headed else _header_and_start(rows)
    headings = _missing_headings(rows[start:]) if header is None else rows[header]
    upper = None if header is None else _upper_level(rows[:start], header)
    if upper is not None:
        header, headings = upper + 1, _joined(rows[upper], rows[upper + 1])
    unit_row = _unit_row(rows[:start], header)
    units = [] if unit_row is None else [_bare(cell) for cell in rows[unit_row]]
    units += [""] * len(headings)
    if skipped := [head[at][0] for at in range(start) if at not in (upper, header, unit_row)]:
        notes.append(f"skipped {count(len(skipped), 'line')} above the table (line {skipped[0]})")
    body = [row + [""] * (len(headings) - len(row)) for row in rows[start:]]
    time = _time_columns(headings, body)
    day = _standing_day(time, body, [grid.sheet or "", *chain(*rows[:start])])
    if day:
        notes.append(f"took the date {day} from above the table or the sheet's name")
    order = _wincc_order(headings, time, body)
    after_time = max(time, default=len(headings)) + 1
    has_milliseconds = "".join(headings[after_time : after_time + 1]).casefold() in _MILLISECOND_HEADINGS
    return Layout(headings, units[: len(headings)], start, time, day, order, after_time if has_milliseconds else None)


def _uncommented(row: list[str]) -> list[str]:
    """A header may be written as a comment."""
    if row and row[0].startswith(("#", ";")) and names_time([plain := row[0].lstrip("#; ")]):
        return [plain, *row[1:]]
    return row


def _header_and_start(rows: list[list[str]]) -> tuple[int | None, int]:
    values = [sum(map(is_value, row)) for row in rows]
    dated = [any(map(TIME.fullmatch, row)) for row in rows]
    half = len(rows) // 2
    # In a table of dates, undated rows of numbers describe the columns: their spans, for one.
    marked = dated if 2 * sum(dated[half:]) > sum(map(bool, values[half:])) else values
    last = max(at for at, found in enumerate(marked) if found)
    # Export details hold a date or a number here and there, but not two of them on two lines running.
    solid = (at for at in range(last) if marked[at] and min(values[at : at + 2]) > 1 and not names_time(rows[at]))
    body = next(solid, last)
    labels = [
        at
        for at, row in enumerate(rows[:body])
        if (not values[at] or (names_time(row) and not dated[at]))
        and (any(row[1:]) or not any(rows[body][1:]))  # a title fills only the first cell
    ]

    def likeness(at: int) -> tuple[bool, int, float, int]:
        return names_time(rows[at]), len(set(rows[at]) - {""}), -_unit_share(rows[at]), at

    header = rows.index(rows[max(labels, key=likeness)]) if labels else None
    below = 0 if header is None else header + 1
    return header, next(at for at in range(below, len(rows)) if marked[at])


def _upper_level(above: list[list[str]], header: int) -> int | None:
    """The first row of a header of two, in which a heading spans several columns."""
    for at in (header, header - 1):
        if 0 <= at < len(above) - 1 and _unit_share(above[at]) < 0.5:
            upper, lower = above[at : at + 2]
            pairs = list(zip_longest(upper, lower, fillvalue=""))
            spans = any(
                left[0] and right[0] in ("", left[0]) and left[1] and right[1] and not _is_unit(_bare(right[1]))
                for left, right in pairwise(pairs)
            )
            # Over headings that all differ, a row that starts in the first cell is a title or a detail of the export.
            repeats = len(set(lower) - {""}) < sum(map(bool, lower))
            titled = at < header and upper[0] and not (repeats and any(upper[1:]))
            numbered = not lower[0] and all(cell.isdigit() for cell in lower if is_value(cell))
            if spans and not titled and not any(map(is_value, upper)) and (numbered or not any(map(is_value, lower))):
                return at
    return None


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """The lower headings, with the upper where they do not name their columns by themselves.

    >>> _joined(["Time", "Blast", "", "Gas", "", "Coal"], ["", "Volume", "Oxygen", "1", "2", "t/h"])
    ['Time', 'Blast Volume', 'Oxygen', 'Gas 1', 'Gas 2', 'Coal (t/h)']
    """
    headings, uses = [], Counter(lower)
    groups: Iterator[str] = accumulate(upper + [""] * len(lower), lambda left, cell: cell or left)
    cells = [*zip_longest(upper, lower, fillvalue=""), ("", "")]
    for group, ((own, name), (next_own, next_name)) in zip(groups, pairwise(cells), strict=False):
        both = f"{group} {name}".strip()
        if not name or name == group:
            headings.append(own or name)
        elif own and (next_own or not next_name) and _is_unit(_bare(name)):
            headings.append(f"{own} ({_bare(name)})")
        else:
            needed = uses[name] > 1 or is_value(name) or known_tag(spelling_key(split_unit(both)[0]))
            headings.append(both if needed else name)
    return headings


def _missing_headings(rows: list[list[str]]) -> list[str]:
    """None at all, unless the rows are plainly a time and a tag, in either order, a value and perhaps a quality.

    Raises InputError if they are those of several tags with further columns, as any of these may be the value.
    """
    for time, tag in ((0, 1), (1, 0)):
        if all(len(row) > 2 and TIME.fullmatch(row[time]) and row[tag] for row in rows) and not any(
            is_value(row[tag]) or CLOCK.fullmatch(row[tag]) or NO_VALUE.fullmatch(row[tag]) for row in rows
        ):
            if max(map(len, rows)) == 3:
                return ["tag", "time", "value"] if time else ["time", "tag", "value"]
            if all(len(row) == 4 and re.fullmatch("192|[a-z].*|0", row[3], re.I) for row in rows) and any(
                re.match("192|good", row[3], re.I) for row in rows
            ):
                return ["tag", "time", "value", "quality"] if time else ["time", "tag", "value", "quality"]
            if len({(row[time], row[tag]) for row in rows}) > len({row[time] for row in rows}):
                raise InputError("the rows are of several tags, with no header; add one such as time,tag,value,quality")
    return [""] * max(map(len, rows))


def _unit_row(above: list[list[str]], header: int | None) -> int | None:
    if header is None:
        return None
    beneath = range(header + 1, len(above))
    known = (at for at in (*beneath, *range(header)) if _unit_share(above[at]) >= 0.5 and any(above[at][1:]))
    # Beneath the header even unknown units count, so that they are refused rather than ignored.
    short = (
        at
        for at in beneath
        if any(above[at][1:]) and all(len(cell) <= _LONGEST_UNIT and not is_value(cell) for cell in above[at][1:])
    )
    return next(chain(known, short), None)


def names_time(cells: list[str]) -> bool:
    return any(_TIME_HEADING.fullmatch(spelling_key(split_unit(cell)[0])) for cell in cells)


def _bare(unit: str) -> str:
    return unit[1:-1].strip(" -") if unit[:1] + unit[-1:] in ("[]", "()") else unit.strip("-–—")


def _unit_share(cells: list[str]) -> float:
    filled = [_bare(cell) for cell in cells if cell]
    return sum(map(_is_unit, filled)) / max(len(filled), 1)


@lru_cache(1000)
def _is_unit(text: str) -> bool:
    return len(text) <= _LONGEST_UNIT and not readings(text) and is_unit(text)


def _time_columns(headings: list[str], rows: list[list[str]]) -> list[int]:
    columns = [[row[at] for row in rows if any(row[at : at + 1])] for at in range(len(headings))]
    named = [at for at, heading in enumerate(headings) if names_time([heading])]

    def mostly(pattern: re.Pattern[str], at: int) -> bool:
        return 2 * sum(bool(pattern.fullmatch(cell)) for cell in columns[at]) >= max(len(columns[at]), 1)

    def has_clock(at: int) -> bool:
        written = (TIME.fullmatch(MIDNIGHT.sub("", cell)) for cell in columns[at])
        return any(found["clock"] for found in written if found) or any(map(_COUNT_WITH_CLOCK.match, columns[at]))

    # A column with a date in only a few rows is a remark, unless it is headed as the time.
    dated = [
        at for at in range(len(headings)) if mostly(TIME, at) and (at in named or 2 * len(columns[at]) >= len(rows))
    ]
    if not dated and not named:
        timelike = (at for at, heading in enumerate(headings) if re.search("time|clock|date|stamp|^t$", heading, re.I))
        return [at for at in timelike if mostly(_UNIX_TIME, at)][:1]
    # The start and end of the query may stand in every row.
    time = max(
        dated or named, key=lambda at: (at in named, has_clock(at), not mostly(CLOCK, at), len(set(columns[at])) > 1)
    )
    if has_clock(time):
        return [time]
    clocks = [at for at in named if at not in dated and at != time]
    clocks += [at for at, heading in enumerate(headings) if heading.lower() in _HOUR_HEADINGS]
    clocks += [at for at in range(len(headings)) if at != time and mostly(CLOCK, at) and ":" in "".join(columns[at])]
    return [time, *clocks[:1]]


def _standing_day(time: list[int], rows: list[list[str]], titles: list[str]) -> str | None:
    """See `Layout.day`. The `titles` are the sheet's name and the cells above the table."""
    if not time:
        return None
    clocks = [row for row in rows if re.fullmatch(r"\d\d?(:\d\d.*)?", row[time[-1]])]
    if len(time) == 2:
        return "" if 2 * sum(not row[time[0]] for row in clocks) > len(clocks) else None
    if 2 * len(clocks) <= len(rows) or any(int(row[time[0]].split(":")[0]) > 24 for row in clocks):
        return None
    # A date with a clock is when the report was printed.
    dates = {date for title in titles if not re.search(r"\d:\d\d", title) for date in DATE.findall(title[:300])}
    different = {tuple(re.findall(r"[1-9]\d*", date)) for date in dates}
    return min(dates) if len(different) == 1 else None


def _wincc_order(headings: list[str], time: list[int], rows: list[list[str]]) -> DateOrder | None:
    """WinCC repeats each time under Time_ms, as millionths of Excel's days."""
    if time and "Time_ms" in headings:
        for row in rows:
            written, counts = TIME.fullmatch(row[time[0]]), readings(row[headings.index("Time_ms")])
            if written and counts and (order := order_shown(written["date"], min(counts.values()) / 1e6)):
                return order
    return None
