"""Finds a table's headings, units and time column in its first rows."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate, chain, pairwise, zip_longest

from tuyere.errors import InputError
from tuyere.plant.date_order import DateOrder
from tuyere.plant.units import is_unit
from tuyere.tables.cells.dates import CLOCK, DATE, MIDNIGHT, TIME, order_from_serial
from tuyere.tables.cells.headings import is_known_tag, is_time_heading
from tuyere.tables.cells.values import NO_VALUE, is_value, possible_numbers
from tuyere.tables.grid import Grid, check_size
from tuyere.tables.reporting import NoTableError, plural

_COUNT_WITH_CLOCK = re.compile(r"\d{5}[.,]0*[1-9]|\d{8}[T _]?\d|\d[.,]\d+e\+?\d\d", re.I)  # not 45382 or 20240331
_UNIX_TIME = re.compile(r"1\d{9}(\d{3}){0,3}(\.\d+)?")
_HOUR_HEADINGS = ("hour", "小时", "时刻")
_MILLISECOND_HEADINGS = ("millitm", "millisecond", "milliseconds", "msec", "ms")
_MAX_UNIT_LENGTH = 14


@dataclass(frozen=True)
class TableLayout:
    headings: list[str]  # all empty if the table has no header
    units: list[str]
    body_start: int  # an index into the grid's head
    time_cols: list[int]  # the time column, or the date and clock columns, or none
    # Set if a date is written once for many clocks: the date above the table, or "" if it is in the date column.
    shared_date: str | None = None
    date_order: DateOrder | None = None  # set if another column shows it
    milliseconds_col: int | None = None

    @property
    def data_cols(self) -> list[int]:
        """The columns that are not a part of the time."""
        return [col for col in range(len(self.headings)) if col not in (*self.time_cols, self.milliseconds_col)]


def find_layout(grid: Grid, notes: list[str]) -> TableLayout:
    """Find the layout from the grid's first rows. Raises NoTableError if they hold no table."""
    if not (head := grid.head):
        raise NoTableError("the file is empty; export it again")
    check_size(len(head), max(len(cells) for _, cells in head))
    rows = [_uncomment([" ".join(cell.splitlines()).strip() for cell in cells]) for _, cells in head]
    if not any(is_value(cell) for row in rows[grid.has_header :] for cell in row):
        raise NoTableError(
            "there are no rows of times or numbers; "
            "check the export, and that commas, semicolons or tabs separate the cells"
        )
    header, start = (0, 1) if grid.has_header else _find_header_and_body(rows)
    headings = _default_headings(rows[start:]) if header is None else rows[header]
    upper = None if header is None else _find_upper_level(rows[:start], header)
    if upper is not None:
        header = upper + 1
        headings = _join_levels(rows[upper], rows[header])
    unit_row = None if header is None else _find_unit_row(rows[:start], header)
    units = [] if unit_row is None else [_strip_unit(cell) for cell in rows[unit_row]]
    units = (units + [""] * len(headings))[: len(headings)]
    if skipped := [head[row][0] for row in range(start) if row not in (upper, header, unit_row)]:
        notes.append(f"skipped {plural(len(skipped), 'line')} above the table (line {skipped[0]})")
    body = [row + [""] * (len(headings) - len(row)) for row in rows[start:]]
    time_cols = _find_time_cols(headings, body)
    date = _find_shared_date(time_cols, body, [grid.sheet or "", *chain(*rows[:start])])
    if date:
        notes.append(f"took the date {date} from above the table or the sheet's name")
    order = _wincc_date_order(headings, time_cols, body)
    after_time = max(time_cols, default=len(headings)) + 1
    has_milliseconds = after_time < len(headings) and headings[after_time].casefold() in _MILLISECOND_HEADINGS
    return TableLayout(headings, units, start, time_cols, date, order, after_time if has_milliseconds else None)


def _uncomment(row: list[str]) -> list[str]:
    """Remove the comment mark from a header that is written as a comment."""
    if row and row[0].startswith(("#", ";")) and is_time_heading(plain := row[0].lstrip("#; ")):
        return [plain, *row[1:]]
    return row


def _find_header_and_body(rows: list[list[str]]) -> tuple[int | None, int]:
    """Return the index of the header, if there is one, and of the first row of data."""
    values = [sum(map(is_value, row)) for row in rows]
    dated = [any(map(TIME.fullmatch, row)) for row in rows]
    names_time = cache(lambda n: any(map(is_time_heading, rows[n])))
    half = len(rows) // 2
    # In a table of dates, rows of numbers with no date describe the columns, for example their ranges.
    is_data = dated if 2 * sum(dated[half:]) > sum(map(bool, values[half:])) else values
    last = max(n for n in range(len(rows)) if is_data[n])
    # Details of the export hold a date or a number here and there, but not two each on two consecutive lines.
    body = next((n for n in range(last) if is_data[n] and min(values[n : n + 2]) > 1 and not names_time(n)), last)
    candidates = [
        n
        for n, row in enumerate(rows[:body])
        if (not values[n] or (names_time(n) and not dated[n]))
        and (any(row[1:]) or not any(rows[body][1:]))  # a title fills only the first cell
    ]

    def rank(n: int) -> tuple[bool, int, float, int]:
        return names_time(n), len(set(rows[n]) - {""}), -_unit_share(rows[n]), n

    if len(candidates) > 1:  # it is slow to look for units
        candidates = [max(candidates, key=rank)]
    header = rows.index(rows[candidates[0]]) if candidates else None
    below = 0 if header is None else header + 1
    return header, next(n for n in range(below, len(rows)) if is_data[n])


def _find_upper_level(above: list[list[str]], header: int) -> int | None:
    """Find the first row of a two-row header, in which a heading spans several columns."""
    for row in (header, header - 1):
        if 0 <= row < len(above) - 1 and _unit_share(above[row]) < 0.5:
            upper, lower = above[row : row + 2]
            spans = any(
                top and next_top in ("", top) and bottom and next_bottom and not _is_unit(_strip_unit(next_bottom))
                for (top, bottom), (next_top, next_bottom) in pairwise(zip_longest(upper, lower, fillvalue=""))
            )
            # Over headings that all differ, a row that starts in the first cell is a title or a detail of the export.
            repeats = len(set(lower) - {""}) < sum(map(bool, lower))
            is_title = row < header and upper[0] and not (repeats and any(upper[1:]))
            numbered = not lower[0] and all(cell.isdigit() for cell in lower if is_value(cell))
            has_values = any(map(is_value, upper)) or (any(map(is_value, lower)) and not numbered)
            if spans and not is_title and not has_values:
                return row
    return None


def _join_levels(upper: list[str], lower: list[str]) -> list[str]:
    """Return the lower headings, with the upper heading added where one is not enough alone.

    >>> _join_levels(["Time", "Blast", "", "Gas", "", "Coal"], ["", "Volume", "Oxygen", "1", "2", "t/h"])
    ['Time', 'Blast Volume', 'Oxygen', 'Gas 1', 'Gas 2', 'Coal (t/h)']
    """
    headings = []
    uses = Counter(lower)
    groups: Iterator[str] = accumulate(upper + [""] * len(lower), lambda left, cell: cell or left)
    cells = [*zip_longest(upper, lower, fillvalue=""), ("", "")]
    for group, ((top, name), (next_top, next_name)) in zip(groups, pairwise(cells), strict=False):
        both = f"{group} {name}".strip()
        if not name or name == group:
            headings.append(top or name)
        elif top and (next_top or not next_name) and _is_unit(_strip_unit(name)):
            headings.append(f"{top} ({_strip_unit(name)})")
        else:
            headings.append(both if uses[name] > 1 or is_value(name) or is_known_tag(both) else name)
    return headings


def _default_headings(rows: list[list[str]]) -> list[str]:
    """Return empty headings, unless each row is clearly a time and a tag, then a value and perhaps a quality.

    Raises InputError if the rows are of several tags and have more columns, since any of those may be the value.
    """
    width = max(map(len, rows))
    for time, tag in ((0, 1), (1, 0)):
        if not all(len(row) > 2 and TIME.fullmatch(row[time]) and _may_be_tag(row[tag]) for row in rows):
            continue
        headings = ["tag", "time", "value"] if time else ["time", "tag", "value"]
        if width == 3:
            return headings
        has_codes = all(len(row) == 4 and re.fullmatch("192|[a-z].*|0", row[3], re.I) for row in rows)
        if has_codes and any(re.match("192|good", row[3], re.I) for row in rows):
            return [*headings, "quality"]
        if len({(row[time], row[tag]) for row in rows}) > len({row[time] for row in rows}):
            raise InputError("the rows are of several tags, with no header; add one such as time,tag,value,quality")
    return [""] * width


def _may_be_tag(cell: str) -> bool:
    return not (is_value(cell) or CLOCK.fullmatch(cell) or NO_VALUE.fullmatch(cell))


def _find_unit_row(above: list[list[str]], header: int) -> int | None:
    beneath = [n for n in range(header + 1, len(above)) if any(above[n][1:])]
    known = (n for n in (*beneath, *range(header)) if _unit_share(above[n]) >= 0.5 and any(above[n][1:]))
    # Beneath the header even unknown units count, so that they are refused and not ignored.
    short = (n for n in beneath if all(len(cell) <= _MAX_UNIT_LENGTH and not is_value(cell) for cell in above[n][1:]))
    return next(chain(known, short), None)


def _strip_unit(unit: str) -> str:
    return unit[1:-1].strip(" -") if unit[:1] + unit[-1:] in ("[]", "()") else unit.strip("-–—")


def _unit_share(cells: list[str]) -> float:
    filled = [_strip_unit(cell) for cell in cells if cell]
    return sum(map(_is_unit, filled)) / max(len(filled), 1)


@lru_cache(1000)
def _is_unit(text: str) -> bool:
    return len(text) <= _MAX_UNIT_LENGTH and not possible_numbers(text) and is_unit(text)


def _find_time_cols(headings: list[str], rows: list[list[str]]) -> list[int]:
    cols = range(len(headings))
    cells = [[row[col] for row in rows if row[col]] for col in cols]
    named = [col for col in cols if is_time_heading(headings[col])]

    def mostly(pattern: re.Pattern[str], col: int) -> bool:
        return 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells[col]) >= max(len(cells[col]), 1)

    def has_clock(col: int) -> bool:
        times = (TIME.fullmatch(MIDNIGHT.sub("", cell)) for cell in cells[col])
        return any(time["clock"] for time in times if time) or any(map(_COUNT_WITH_CLOCK.match, cells[col]))

    def rank(col: int) -> tuple[bool, ...]:
        varies = len(set(cells[col])) > 1  # the start and end of the query may stand in every row
        return col in named, has_clock(col), not mostly(CLOCK, col), varies

    # A column with a date in only a few rows is a remark, unless it is headed as the time.
    dated = [col for col in cols if mostly(TIME, col) and (col in named or 2 * len(cells[col]) >= len(rows))]
    if not dated and not named:
        timelike = (col for col in cols if re.search("time|clock|date|stamp|^t$", headings[col], re.I))
        return [col for col in timelike if mostly(_UNIX_TIME, col)][:1]
    time = max(dated or named, key=rank)
    if has_clock(time):
        return [time]
    clocks = [col for col in named if col not in dated and col != time]
    clocks += [col for col in cols if headings[col].lower() in _HOUR_HEADINGS]
    clocks += [col for col in cols if col != time and mostly(CLOCK, col) and ":" in "".join(cells[col])]
    return [time, *clocks[:1]]


def _find_shared_date(time_cols: list[int], rows: list[list[str]], titles: list[str]) -> str | None:
    """Find `TableLayout.shared_date`. The `titles` are the sheet's name and the cells above the table."""
    if not time_cols:
        return None
    clock_rows = [row for row in rows if re.fullmatch(r"\d\d?(:\d\d.*)?", row[time_cols[-1]])]
    firsts = [row[time_cols[0]] for row in clock_rows]
    if len(time_cols) == 2:
        return "" if 2 * firsts.count("") > len(firsts) else None
    if 2 * len(firsts) <= len(rows) or any(int(clock.split(":")[0]) > 24 for clock in firsts):
        return None
    # A date with a clock is when the report was printed.
    dates = {date for title in titles if not re.search(r"\d:\d\d", title) for date in DATE.findall(title[:300])}
    different = {tuple(re.findall(r"[1-9]\d*", date)) for date in dates}
    return min(dates) if len(different) == 1 else None


def _wincc_date_order(headings: list[str], time_cols: list[int], rows: list[list[str]]) -> DateOrder | None:
    """Find the date order from WinCC's column Time_ms, which repeats each time in millionths of Excel's days."""
    if time_cols and "Time_ms" in headings:
        for row in rows:
            time = TIME.fullmatch(row[time_cols[0]])
            counts = possible_numbers(row[headings.index("Time_ms")])
            if time and counts and (order := order_from_serial(time["date"], min(counts.values()) / 1e6)):
                return order
    return None
