"""Parses a column of cells as local times, with the offset from UTC where a cell gives one."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tuyere.errors import InputError
from tuyere.plant.date_order import DateOrder
from tuyere.tables.cells.dates import EXCEL_EPOCH, TIME, parse_dates
from tuyere.tables.cells.shapes import byte_table, find_shapes, rows_by_code, take_rows
from tuyere.tables.cells.values import parse_numbers
from tuyere.tables.grid import Floats, Ints, Mask, distinct, to_mask
from tuyere.tables.reporting import NoTableError, quote_cell

NO_TIME = np.iinfo(np.int64).min  # NaT
SECOND_US = 10**6
MINUTE_US = 60 * SECOND_US
DAY_US = 1440 * MINUTE_US

# A row's time, before the whole table has shown how to read it. It has either a `date`, which is an index into the
# table's distinct dates, or a `count`, such as Unix time. `clock` is µs since midnight, `offset` minutes ahead of UTC.
RAW_TIME = np.dtype([("line", "i8"), ("date", "i4"), ("count", "f8"), ("clock", "i8"), ("offset", "i2")])
RawTimes = NDArray[Any]
NO_DATE = -1
_NO_OFFSET = -(2**15)
_NO_RAW_TIME = np.array([(0, NO_DATE, np.nan, 0, _NO_OFFSET)], RAW_TIME)

_PACKED = re.compile(
    r"(?!\d*$)(?P<date>\d{8})(?:[T _]?(?P<hour>\d\d)(?::?(?P<minute>\d\d)(?::?(?P<second>\d\d))?)?)?(?P<offset>Z)?"
)
_PERIOD = r"^(\d\d?(?::\d\d)?) ?[-–~] ?\d\d?(?::\d\d)?$"  # in 08:00-09:00, the end is not an offset
# This covers the last digit of a serial with six decimals, and the error from adding 1/24 row by row.
_MAX_DRIFT_US = 90_000
# The size of a count shows its unit, here in µs: Excel's days, or Unix time in seconds or finer.
_COUNT_RANGES = {DAY_US: (EXCEL_EPOCH, 110_000)} | {SECOND_US / n: (1e8 * n, 9e9 * n) for n in (1, 1e3, 1e6, 1e9)}


@dataclass
class _CellCount:
    """Counts the cells of one kind, and keeps the line and text of the first."""

    count: int = 0
    first: tuple[int, str] | None = None

    def add(self, chosen: Mask, lines: Ints, cells: pa.StringArray) -> None:
        self.count += int(chosen.sum())
        if not self.first and chosen.any():
            self.first = int(lines[chosen.argmax()]), cells[int(chosen.argmax())].as_py()


class TimeReader:
    """Reads a time column in three steps: `read` each block, `resolve` once, then `finish` each block.

    `serial` says that the times were stored as fractions of a day, however they are written now.
    """

    def __init__(self, order: DateOrder | None, *, serial: bool = False) -> None:
        self._order = order
        self._serial = serial
        self._date_codes: dict[str, int] = {}
        self._first_cells: dict[str, tuple[int, str]] = {}  # by date
        self._days = np.zeros(0, np.int64)  # by date code, once resolved
        self._dates = _CellCount()
        self._counts = _CellCount()
        self._unknown = _CellCount()  # these have digits, but in no known form
        self._words = _CellCount()
        self._lowest = np.inf
        self._highest = -np.inf
        self._all_packed = True  # every count looks like 20240331
        self._all_coarse = True  # no count has over five decimals
        self._clock_drift = 0
        self._count_drift = 0
        self._count_unit: float | None = None

    def read(
        self,
        lines: Ints,
        cells: pa.StringArray,
        clocks: pa.StringArray | None = None,
        milliseconds: pa.StringArray | None = None,
    ) -> RawTimes:
        """Parse cells of times. The clocks and the milliseconds may have columns of their own."""
        raw = self._parse(lines, cells)
        if clocks is not None:
            starts = pc.replace_substring_regex(clocks, _PERIOD, r"\1")
            hours = pc.replace_substring_regex(starts, r"^(\d\d?)$", r"\1:00")
            of_day = TimeReader(None)._parse(lines, pc.binary_join_element_wise("1970-01-01", hours, " "))
            absent = to_mask(pc.equal(clocks, ""))
            has_own_clock = (raw["clock"] > 0) | (raw["count"] % 1 > 0)
            raw[["clock", "offset"]] = of_day[["clock", "offset"]]
            raw[["date", "count"]][absent | has_own_clock | (of_day["date"] == NO_DATE)] = NO_DATE, np.nan
            cells = pc.if_else(absent, "", pc.binary_join_element_wise(cells, clocks, " "))
        if milliseconds is not None:
            extra = np.nan_to_num(parse_numbers(milliseconds)[0])
            lacking = (raw["clock"] % SECOND_US == 0) & (extra > 0) & (extra < 1000)
            raw["clock"][lacking] += (extra[lacking] * 1000).astype(np.int64)
        self._collect_statistics(raw, lines, cells)
        return raw

    def resolve(self) -> None:
        """Decide how to read the dates and counts. Raises InputError if they are not times, or are ambiguous."""
        if not self._dates.count and not self._all_packed:
            units = (us for us, (low, high) in _COUNT_RANGES.items() if low <= self._lowest and self._highest < high)
            self._count_unit = next(units, None)
        are_counts_times = bool(self._all_packed or self._count_unit)
        unread = [self._unknown] if are_counts_times else [self._unknown, self._counts]
        read = self._dates.count + (self._counts.count if are_counts_times else 0)
        # Totals and footers are few. Anything more is a form that is not understood.
        if not read or sum(cells.count for cells in unread) > read:
            first = min((cells.first for cells in unread if cells.first), default=None)
            error = InputError if first else NoTableError
            line, cell = first or self._words.first or (1, "")
            raise error(f"{quote_cell(line, cell)} is not a time; write it as 2024-03-31 14:05")
        days = parse_dates(self._first_cells, self._order)
        self._days = np.array([*(days[date] for date in self._date_codes), 0])

    def finish(self, raw: RawTimes) -> tuple[Ints, Ints]:
        """Return each row's local time and its offset from UTC, in microseconds. Either may be NO_TIME."""
        local = np.where(raw["date"] == NO_DATE, NO_TIME, self._days[raw["date"]] * DAY_US + raw["clock"])
        offsets = np.where(raw["offset"] == _NO_OFFSET, NO_TIME, raw["offset"].astype(np.int64) * MINUTE_US)
        counted = np.flatnonzero(~np.isnan(raw["count"]))
        counts = raw["count"][counted]
        of_day = raw["clock"][counted]
        whole_seconds = self._serial and self._clock_drift <= _MAX_DRIFT_US
        if self._all_packed:
            _, unpacked = _unpack(counts)
            local[counted] = np.where(unpacked == NO_TIME, NO_TIME, unpacked + of_day)
        elif self._count_unit == DAY_US:
            local[counted] = ((counts - EXCEL_EPOCH) * (DAY_US / 1000)).round().astype(np.int64) * 1000 + of_day
            whole_seconds = self._all_coarse or self._count_drift <= _MAX_DRIFT_US
        elif self._count_unit:
            local[counted] = (counts * self._count_unit).round().astype(np.int64) + of_day
            offsets[counted] = 0
        if whole_seconds:  # as a fraction of a day, a whole second comes out a little early or late
            local = np.where(local == NO_TIME, NO_TIME, (local + SECOND_US // 2) // SECOND_US * SECOND_US)
        return local, offsets

    def _collect_statistics(self, raw: RawTimes, lines: Ints, cells: pa.StringArray) -> None:
        dated = raw["date"] != NO_DATE
        counted = ~np.isnan(raw["count"])
        self._dates.add(dated, lines, cells)
        self._counts.add(counted, lines, cells)
        self._clock_drift = max(self._clock_drift, _drift(raw["clock"][dated]))
        if len(counts := raw["count"][counted]):
            self._lowest = min(self._lowest, counts.min())
            self._highest = max(self._highest, counts.max())
            # A single Unix time can look like a packed date, but a whole column hardly can.
            self._all_packed = self._all_packed and bool(_unpack(counts)[0].all())
            self._all_coarse = self._all_coarse and bool((counts.round(5) == counts).all())
            self._count_drift = max(self._count_drift, _drift((counts % 1 * DAY_US).astype(np.int64)))
        if (unread := ~(dated | counted)).any():
            has_digits = to_mask(pc.match_substring_regex(cells, r"\d.*\d|^\d"))
            self._unknown.add(unread & has_digits, lines, cells)
            self._words.add(unread & ~has_digits, lines, cells)

    def _parse(self, lines: Ints, cells: pa.StringArray) -> RawTimes:
        runs = pc.run_end_encode(cells)  # a long table may repeat each time for every tag
        lengths = np.diff(runs.run_ends.to_numpy(), prepend=0)
        raw = self._parse_each(lines[lengths.cumsum() - lengths], runs.values)
        if len(raw) < len(cells):
            raw = raw.repeat(lengths)
        raw["line"] = lines
        return raw

    def _parse_each(self, lines: Ints, cells: pa.StringArray) -> RawTimes:
        raw = _NO_RAW_TIME.repeat(len(cells))
        shapes, shape_codes = find_shapes(cells)
        undated = np.zeros(len(cells), bool)
        for shape, rows in zip(shapes, rows_by_code(shape_codes, len(shapes)), strict=True):
            form = TIME.fullmatch(shape) or _PACKED.fullmatch(shape)
            if not form or re.search(r"[^\D1]", shape):  # digits of other scripts
                undated[rows] = True
                continue
            alike = take_rows(cells, rows)
            clocks, offsets, valid = _parse_clocks(form, alike)
            rows = rows[valid]
            raw["clock"][rows] = clocks[valid]
            raw["offset"][rows] = offsets[valid]
            raw["date"][rows] = self._encode_dates(form, take_rows(alike, np.flatnonzero(valid)), lines[rows])
        counts, _ = parse_numbers(cells.filter(undated))
        raw["count"][undated] = np.where(np.abs(counts) < 1e20, counts, np.nan)
        return raw

    def _encode_dates(self, form: re.Match[str], cells: pa.StringArray, lines: Ints) -> Ints:
        # Bytes are much quicker to cut than characters.
        dates, codes = distinct(pc.binary_slice(cells.view(pa.binary()), *_byte_span(form, "date")).view(pa.string()))
        firsts = _first_rows(codes)
        for date, line, cell in zip(dates, lines[firsts].tolist(), cells.take(firsts).to_pylist(), strict=True):
            self._first_cells[date] = min(self._first_cells.get(date, (line, cell)), (line, cell))
        return np.array([self._date_codes.setdefault(date, len(self._date_codes)) for date in dates], np.int64)[codes]


def has_time(raw: RawTimes) -> Mask:
    """Mark the rows that have a date or a count."""
    return np.asarray((raw["date"] != NO_DATE) | ~np.isnan(raw["count"]))


def rough_times(raw: RawTimes) -> Floats:
    """Return numbers that are equal for equal times, and NaN for no time. Days count in order of appearance."""
    offsets = np.where(raw["offset"] == _NO_OFFSET, 0, raw["offset"].astype(np.int64) * MINUTE_US)
    counts = raw["count"] * np.where(raw["count"] < 1e8, DAY_US, SECOND_US)
    days = np.where(raw["date"] == NO_DATE, counts, raw["date"].astype(np.int64) * DAY_US)
    return np.asarray(days + raw["clock"] - offsets, np.float64)


def _first_rows(codes: Ints) -> Ints:
    """Find the first row of each code. The codes must be numbered in order of appearance."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def _byte_span(form: re.Match[str], group: str) -> list[int]:
    """Return where a named group starts and stops, in bytes."""
    return [len(form.string[:end].encode()) for end in form.span(group)]


def _parse_clocks(form: re.Match[str], cells: pa.StringArray) -> tuple[Ints, Ints, Mask]:
    """For cells of one shape, return the µs since midnight, the offset in minutes, and where both are valid."""
    parts = form.groupdict("")
    characters = byte_table(cells)

    def number(group: str) -> Ints:
        value: Ints = np.zeros(len(cells), np.int32)
        for place in range(*_byte_span(form, group)) if parts.get(group) else ():
            value = value * 10 + (characters[:, place] - ord("0"))
        return value

    hour, minute, second, offset_h, offset_min = map(number, ("hour", "minute", "second", "hours", "minutes"))
    if half := parts.get("half"):
        hour = np.where(hour <= 12, hour % 12 + 12 * (half in "pP"), hour)
    fraction = number("fraction") * 10 ** (6 - len(parts.get("fraction", "")))
    clocks = ((hour * 60 + minute) * 60 + second).astype(np.int64) * SECOND_US + fraction
    offsets = (offset_h * 60 + offset_min) * (-1 if parts.get("sign") == "-" else 1)
    valid = (clocks <= DAY_US) & (np.maximum.reduce([minute, second, offset_min]) < 60) & (offset_h <= 14)
    return clocks, offsets if parts["offset"] else np.full(len(cells), _NO_OFFSET), valid


def _unpack(counts: Floats) -> tuple[Mask, Ints]:
    """Mark the counts that look like 20240331 with up to six more digits, and return their times or NO_TIME."""
    length = np.searchsorted(10.0 ** np.arange(15), counts, side="right")
    fits = np.isin(length, (8, 10, 12, 14)) & (counts % 1 == 0)
    digits = np.where(fits, counts * 10.0 ** (14 - length), 0).astype(np.int64)
    year = digits // 10**10
    month, day, hour, minute, second = (digits // 100**n % 100 for n in range(4, -1, -1))
    fits &= (year >= 1900) & (year < 2100) & (month >= 1) & (month <= 12) & (day < 40)
    fits &= (hour < 30) & (minute < 60) & (second < 60)
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    dates = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    clocks = ((hour * 60 + minute) * 60 + second) * SECOND_US
    exists = fits & (dates.astype("M8[M]") == months) & (clocks <= DAY_US)
    return fits, np.where(exists, dates.astype(np.int64) * DAY_US + clocks, NO_TIME)


def _drift(clocks: Ints) -> int:
    """Return the largest distance from a whole second."""
    return int(np.abs((clocks + SECOND_US // 2) % SECOND_US - SECOND_US // 2).max(initial=0))
