"""A column of cells as times on a clock, with the offset from UTC where a cell gives one."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tuyere.durations import from_microseconds
from tuyere.errors import InputError
from tuyere.plant.date_order import DateOrder
from tuyere.tables.dates import EXCEL_EPOCH, TIME, days
from tuyere.tables.grid import Floats, Ints, Mask, NoTableError, distinct, mask, quote
from tuyere.tables.shapes import groups, shapes
from tuyere.tables.values import parse_numbers

NEVER = np.iinfo(np.int64).min  # NaT
SECOND, MINUTE, DAY = 10**6, 60 * 10**6, 86_400 * 10**6

# What a row says of its time before the whole table has shown how to read it: a date, by its number among the
# table's dates, or else a count; the microseconds since midnight; and the minutes ahead of UTC.
STAMP = np.dtype([("line", "i8"), ("date", "i4"), ("count", "f8"), ("clock", "i8"), ("offset", "i2")])
Stamps = NDArray[Any]
_NO_DATE, _NO_OFFSET = -1, -(2**15)

_PACKED = re.compile(
    r"(?!\d*$)(?P<date>\d{8})(?:[T _]?(?P<hour>\d\d)(?::?(?P<minute>\d\d)(?::?(?P<second>\d\d))?)?)?(?P<offset>Z)?"
)
_PERIOD = r"^(\d\d?(?::\d\d)?) ?[-–~] ?\d\d?(?::\d\d)?$"  # in 08:00-09:00, the end is no offset
_DRIFT = 90_000  # µs: the last digit of a serial with six decimals, and more than adding 1/24 row by row builds up


@dataclass
class _Seen:
    """How many cells there are of some kind, and the first of them."""

    cells: int = 0
    first: tuple[int, str] | None = None

    def add(self, which: Mask, lines: Ints, cells: pa.StringArray) -> None:
        self.cells += int(which.sum())
        if not self.first and which.any():
            self.first = int(lines[which.argmax()]), cells[int(which.argmax())].as_py()


class Times:
    """`read` each block, then `settle` what only the whole table shows, and then `finish` what was read.

    `serial` says that the times were kept as fractions of a day, however they are now written.
    """

    def __init__(self, order: DateOrder | None, *, serial: bool = False) -> None:
        self._order, self._serial = order, serial
        self._dates: dict[str, int] = {}
        self._first: dict[str, tuple[int, str]] = {}
        self._dated, self._counted, self._foreign, self._wordy = _Seen(), _Seen(), _Seen(), _Seen()
        self._low, self._high, self._packed, self._coarse = np.inf, -np.inf, True, True
        self._clock_drift = self._count_drift = 0
        self._days = np.zeros(0, np.int64)
        self._count_us: float | None = None

    def read(
        self,
        lines: Ints,
        cells: pa.StringArray,
        clocks: pa.StringArray | None = None,
        milliseconds: pa.StringArray | None = None,
    ) -> Stamps:
        """The stamps of some cells, or of cells of dates and cells of clocks."""
        stamps = self._stamps(lines, cells)
        if clocks is not None:
            starts = pc.replace_substring_regex(clocks, _PERIOD, r"\1")
            hours = pc.replace_substring_regex(starts, r"^(\d\d?)$", r"\1:00")
            of_day = Times(None)._stamps(lines, pc.binary_join_element_wise("1970-01-01", hours, " "))
            absent, own_clock = mask(pc.equal(clocks, "")), (stamps["clock"] > 0) | (stamps["count"] % 1 > 0)
            stamps["clock"], stamps["offset"] = of_day["clock"], of_day["offset"]
            stamps[["date", "count"]][absent | own_clock | (of_day["date"] == _NO_DATE)] = _NO_DATE, np.nan
            cells = pc.if_else(absent, "", pc.binary_join_element_wise(cells, clocks, " "))
        if milliseconds is not None:
            extra = np.nan_to_num(parse_numbers(milliseconds)[0])
            lacking = (stamps["clock"] % SECOND == 0) & (extra > 0) & (extra < 1000)
            stamps["clock"][lacking] += (extra[lacking] * 1000).astype(np.int64)
        dated, counted = stamps["date"] != _NO_DATE, ~np.isnan(stamps["count"])
        self._dated.add(dated, lines, cells)
        self._counted.add(counted, lines, cells)
        self._clock_drift = max(self._clock_drift, _drift(stamps["clock"][dated]))
        if len(counts := stamps["count"][counted]):
            self._low, self._high = min(self._low, counts.min()), max(self._high, counts.max())
            # Decades of Unix seconds can pass for packed dates one by one, but hardly all together.
            self._packed = self._packed and bool(_unpacked(counts)[0].all())
            self._coarse = self._coarse and bool((counts.round(5) == counts).all())
            self._count_drift = max(self._count_drift, _drift((counts % 1 * DAY).astype(np.int64)))
        if (unread := ~(dated | counted)).any():
            numeric = mask(pc.match_substring_regex(cells, r"\d.*\d|^\d"))
            self._foreign.add(unread & numeric, lines, cells)
            self._wordy.add(unread & ~numeric, lines, cells)
        return stamps

    def settle(self) -> None:
        """Raises InputError if the cells are not times, or if their dates are impossible or ambiguous."""
        if not self._dated.cells and not self._packed:
            # The size of a count tells what it is: Excel's days, or Unix time in seconds or finer.
            sizes = {DAY: (EXCEL_EPOCH, 110_000)} | {SECOND / n: (1e8 * n, 9e9 * n) for n in (1, 1e3, 1e6, 1e9)}
            fitting = (us for us, (low, high) in sizes.items() if low <= self._low and self._high < high)
            self._count_us = next(fitting, None)
        unread = [self._foreign] if self._packed or self._count_us else [self._foreign, self._counted]
        read = self._dated.cells + self._counted.cells * (len(unread) == 1)
        # Totals and footers are few; anything more is a form that is not understood.
        if not read or sum(each.cells for each in unread) > read:
            first = min((each.first for each in unread if each.first), default=None)
            error = InputError if first else NoTableError
            raise error(f"{quote(*first or self._wordy.first or (1, ''))} is not a time; write it as 2024-03-31 14:05")
        meant = days(self._first, self._order)
        self._days = np.array([*(meant[text] for text in self._dates), 0])

    def finish(self, stamps: Stamps) -> tuple[Ints, Ints]:
        """In microseconds, each row's time on its clock and that clock's offset from UTC; NEVER where it has none."""
        clocks = np.where(stamps["date"] == _NO_DATE, NEVER, self._days[stamps["date"]] * DAY + stamps["clock"])
        offsets = np.where(stamps["offset"] == _NO_OFFSET, NEVER, stamps["offset"].astype(np.int64) * MINUTE)
        counted = np.flatnonzero(~np.isnan(stamps["count"]))
        counts, of_day = stamps["count"][counted], stamps["clock"][counted]
        whole = self._serial and self._clock_drift <= _DRIFT
        if self._packed:
            unpacked = _unpacked(counts)[1]
            clocks[counted] = np.where(unpacked == NEVER, NEVER, unpacked + of_day)
        elif self._count_us == DAY:
            clocks[counted] = ((counts - EXCEL_EPOCH) * (DAY / 1000)).round().astype(np.int64) * 1000 + of_day
            whole = self._coarse or self._count_drift <= _DRIFT
        elif self._count_us:
            clocks[counted], offsets[counted] = (counts * self._count_us).round().astype(np.int64) + of_day, 0
        if whole:  # as a fraction of a day, a whole second comes out a little early or late
            clocks = np.where(clocks == NEVER, NEVER, (clocks + SECOND // 2) // SECOND * SECOND)
        return clocks, offsets

    def _stamps(self, lines: Ints, cells: pa.StringArray) -> Stamps:
        encoded = cells.dictionary_encode()  # a long table gives each time once for every tag
        codes, cells = encoded.indices.to_numpy(), encoded.dictionary
        stamps = np.full(len(cells), np.array((0, _NO_DATE, np.nan, 0, _NO_OFFSET), STAMP))
        first_lines = lines[_firsts(codes)]
        found, shape_codes = shapes(cells)
        other = np.zeros(len(cells), bool)
        for shape, rows in zip(found, groups(shape_codes, len(found)), strict=True):
            form = TIME.fullmatch(shape) or _PACKED.fullmatch(shape)
            if not form or re.search(r"[^\D1]", shape):  # digits of other scripts
                other[rows] = True
                continue
            clocks, offsets, valid = _clocks(form, cells.take(rows))
            rows = rows[valid]
            stamps["clock"][rows], stamps["offset"][rows] = clocks[valid], offsets[valid]
            stamps["date"][rows] = self._number_dates(form, cells.take(rows), first_lines[rows])
        counts = parse_numbers(cells.filter(other))[0]
        stamps["count"][other] = np.where(np.abs(counts) < 1e20, counts, np.nan)
        each: Stamps = stamps.take(codes)
        each["line"] = lines
        return each

    def _number_dates(self, form: re.Match[str], cells: pa.StringArray, lines: Ints) -> Ints:
        dates, codes = distinct(_part(form, "date", cells))
        firsts = _firsts(codes)
        for text, first in zip(
            dates, zip(lines[firsts].tolist(), cells.take(firsts).to_pylist(), strict=True), strict=True
        ):
            self._first[text] = min(self._first.get(text, first), first)
        return np.array([self._dates.setdefault(text, len(self._dates)) for text in dates], np.int64)[codes]


def instant(microseconds: int) -> datetime:
    return from_microseconds(int(microseconds))


def is_stamped(stamps: Stamps) -> Mask:
    """Which rows may turn out to have a time."""
    return np.asarray((stamps["date"] != _NO_DATE) | ~np.isnan(stamps["count"]))


def moments(stamps: Stamps) -> Floats:
    """A number for each row that is the same for the same time, and NaN for none. Days count in order of appearance."""
    ahead = np.where(stamps["offset"] == _NO_OFFSET, 0, stamps["offset"].astype(np.int64) * MINUTE)
    counts = stamps["count"] * np.where(stamps["count"] < 1e8, DAY, SECOND)
    days = np.where(stamps["date"] == _NO_DATE, counts, stamps["date"].astype(np.int64) * DAY)
    return np.asarray(days + stamps["clock"] - ahead, np.float64)


def _firsts(codes: Ints) -> Ints:
    """Where each code first occurs, given that they were handed out in order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def _part(form: re.Match[str], name: str, cells: pa.StringArray) -> pa.StringArray:
    """What cells of one shape hold where the shape has a part. Bytes are much quicker to cut than characters."""
    start, stop = (len(form.string[:at].encode()) for at in form.span(name))
    return pc.binary_slice(cells.view(pa.binary()), start, stop).view(pa.string())


def _clocks(form: re.Match[str], cells: pa.StringArray) -> tuple[Ints, Ints, Mask]:
    """For cells of one shape: the microseconds since midnight, the offset in minutes, and whether both can be."""
    parts = form.groupdict("")

    def number(part: str) -> Ints:
        if not parts.get(part):
            return np.zeros(len(cells), np.int64)
        return np.asarray(_part(form, part, cells).cast(pa.int64()))

    hour, minute, second, hours, minutes = map(number, ("hour", "minute", "second", "hours", "minutes"))
    if half := parts.get("half"):
        hour = np.where(hour <= 12, hour % 12 + 12 * (half in "pP"), hour)
    fraction = number("fraction") * 10 ** (6 - len(parts.get("fraction", "")))
    clocks = ((hour * 60 + minute) * 60 + second) * SECOND + fraction
    ahead = (hours * 60 + minutes) * (-1 if parts.get("sign") == "-" else 1)
    valid = (clocks <= DAY) & (np.maximum.reduce([minute, second, minutes]) < 60) & (hours <= 14)
    return clocks, ahead if parts["offset"] else np.full(len(cells), _NO_OFFSET), valid


def _unpacked(counts: Floats) -> tuple[Mask, Ints]:
    """Which counts look like 20240331 with up to six more digits, and the time that each means or NEVER."""
    length = np.searchsorted(10.0 ** np.arange(15), counts, side="right")
    fits = np.isin(length, (8, 10, 12, 14)) & (counts % 1 == 0)
    digits = np.where(fits, counts * 10.0 ** (14 - length), 0).astype(np.int64)
    year, (month, day, hour, minute, second) = digits // 10**10, (digits // 100**n % 100 for n in range(4, -1, -1))
    fits &= (year >= 1900) & (year < 2100) & (month >= 1) & (month <= 12) & (day < 40)
    fits &= (hour < 30) & (minute < 60) & (second < 60)
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    dates, clocks = months.astype("M8[D]") + (day - 1).astype("m8[D]"), ((hour * 60 + minute) * 60 + second) * SECOND
    real = fits & (dates.astype("M8[M]") == months) & (clocks <= DAY)
    return fits, np.where(real, dates.astype(np.int64) * DAY + clocks, NEVER)


def _drift(clocks: Ints) -> int:
    """The farthest that any of them lies from a whole second."""
    return int(np.abs((clocks + SECOND // 2) % SECOND - SECOND // 2).max(initial=0))
