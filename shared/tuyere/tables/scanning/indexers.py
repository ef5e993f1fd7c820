"""Gives each row the index that it is sorted by: its UTC time, or its position where times are not wanted."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tuyere.errors import InputError
from tuyere.plant.date_order import DateOrder
from tuyere.tables.cells.times import NO_DATE, NO_TIME, RAW_TIME, RawTimes, TimeReader, has_time
from tuyere.tables.cells.zones import LocalTimes, to_utc
from tuyere.tables.grid import Block, Ints, distinct, to_mask
from tuyere.tables.layout.header import TableLayout
from tuyere.tables.reporting import quote_cell

RawBlocks = Callable[[], Iterable[tuple[RawTimes, Ints]]]  # yields each block's raw times and series numbers

_SUMMARY = r"(?i)^ *(?:(?:grand |sub)?totals?|sum|average|mean|合计):? *$"


class TimeIndexer:
    """Indexes rows by UTC time: `read` each block, then call `finish`. A zone in the heading overrides `zone`."""

    def __init__(self, layout: TableLayout, zone: tzinfo, order: DateOrder | None, *, serial: bool) -> None:
        self._layout = layout
        self._reader = TimeReader(order, serial=serial)
        self._zone = _heading_zone(layout) or zone
        self._last_date = layout.shared_date
        self._last_clock = 0

    def read(self, block: Block) -> RawTimes:
        if self._last_date is not None:
            return self._read_under_dates(block)
        first, *rest = self._layout.time_cols
        clocks = _clock_cells(block, rest[0]) if rest else None
        milliseconds = None if self._layout.milliseconds_col is None else block.text(self._layout.milliseconds_col)
        return self._reader.read(block.lines, block.text(first), clocks, milliseconds)

    def finish(self, raw_blocks: RawBlocks, notes: list[str]) -> Iterator[Ints]:
        """Return an iterator of each block's UTC times. Raises InputError at once if the column is unusable."""
        self._reader.resolve()

        def local_blocks() -> Iterator[LocalTimes]:
            return (LocalTimes(raw["line"], tags, *self._reader.finish(raw)) for raw, tags in raw_blocks())

        return to_utc(local_blocks, self._zone, notes)

    def _read_under_dates(self, block: Block) -> RawTimes:
        """Give each clock the last date written. Raises InputError if the clocks go back with no new date."""
        cols = self._layout.time_cols
        clocks = _clock_cells(block, cols[-1])
        written = block.text(cols[0]) if len(cols) > 1 else pa.repeat("", len(block))
        has_date = to_mask(pc.match_substring_regex(written, r"\d"))
        dates = pc.fill_null_forward(pc.if_else(has_date, written, None)).fill_null(self._last_date)
        raw = self._reader.read(block.lines, dates, clocks)
        rows = np.flatnonzero(has_date | has_time(raw))
        of_day = np.append(self._last_clock, raw["clock"][rows])
        if len(back := rows[(np.diff(of_day) < 0) & ~has_date[rows]]):
            raise InputError(
                f"{quote_cell(block.lines[back[0]], clocks[int(back[0])].as_py())} is earlier than the row above "
                "and may be on the next day; write the date in every row"
            )
        self._last_date = dates[-1].as_py()
        self._last_clock = of_day[-1]
        return raw


class PositionIndexer:
    """Indexes rows in the file's order, without totals. Rows with the same cells in `shared_cols` get one index."""

    def __init__(self, shared_cols: list[int]) -> None:
        self._shared_cols = shared_cols
        self._positions: dict[str, int] = {}

    def read(self, block: Block) -> RawTimes:
        raw = np.zeros(len(block), RAW_TIME)
        raw["line"] = block.lines
        raw["date"] = NO_DATE
        raw["count"] = block.lines
        if self._shared_cols:
            labels, codes = distinct(pc.binary_join_element_wise(*map(block.text, self._shared_cols), " "))
            positions = [self._positions.setdefault(label, len(self._positions)) for label in labels]
            raw["count"] = np.array(positions)[codes]
        for column in block.columns:
            raw["count"][to_mask(pc.match_substring_regex(column, _SUMMARY))] = np.nan
        return raw

    def finish(self, raw_blocks: RawBlocks, notes: list[str]) -> Iterator[Ints]:
        self._positions.clear()
        return (np.nan_to_num(raw["count"], nan=NO_TIME).astype(np.int64) for raw, _ in raw_blocks())


def _heading_zone(layout: TableLayout) -> tzinfo | None:
    heading = "".join(layout.headings[col] + layout.units[col] for col in layout.time_cols).replace(" ", "")
    if named := re.search(r"\((\w+/[\w/+-]+)\)|,([\w/+-]+)\)", heading):  # (Europe/Berlin), or after a remark
        with suppress(ZoneInfoNotFoundError, ValueError, OSError):
            return ZoneInfo(named[1] or named[2])
    if not (stated := re.search(r"(?:utc|gmt)(?:([+-])(1[0-4]|0?\d)(?::?([0-5]\d))?)?", heading, re.I)):
        return None
    offset = timedelta(hours=int(stated[2] or 0), minutes=int(stated[3] or 0))
    return timezone(-offset if stated[1] == "-" else offset)


def _clock_cells(block: Block, col: int) -> pa.StringArray:
    """Return a column of clocks as text. A workbook may hold some as unformatted fractions of a day."""
    if col not in block.numbers:
        return block.text(col)
    is_fraction = (block.numbers[col] > 0) & (block.numbers[col] < 1)
    seconds = np.where(is_fraction, block.numbers[col] * 86_400, 0).round().clip(max=86_399).astype(np.int32)
    return pc.if_else(is_fraction, pa.array(seconds, pa.time32("s")).cast(pa.string()), block.text(col))
