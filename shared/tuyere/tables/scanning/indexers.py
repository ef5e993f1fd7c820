"""What each row is filed under: its instant or, where times are not read, its place."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta, timezone, tzinfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tuyere.errors import InputError
from tuyere.plant.date_order import DateOrder
from tuyere.tables.grid import Block, Ints, distinct, mask, quote
from tuyere.tables.layout import Layout
from tuyere.tables.times import NEVER, STAMP, Stamps, Times, is_stamped
from tuyere.tables.zones import Local, instants

Stamped = Callable[[], Iterable[tuple[Stamps, Ints]]]  # each block's stamps and tags

_SUMMARY = r"(?i)^ *(?:(?:grand |sub)?totals?|sum|average|mean|合计):? *$"


class ByTime:
    """Rows by their UTC instant. A zone in the time column's heading overrides `zone`."""

    def __init__(self, layout: Layout, zone: tzinfo, order: DateOrder | None, *, serial: bool) -> None:
        self._columns, self._times = layout.time, Times(order, serial=serial)
        heading = " ".join(f"{layout.headings[at]} {layout.units[at]}" for at in layout.time).replace(" ", "")
        if stated := re.search(r"(?:utc|gmt)(?:([+-])(1[0-4]|0?\d)(?::?([0-5]\d))?)?", heading, re.I):
            offset = timedelta(hours=int(stated[2] or 0), minutes=int(stated[3] or 0))
            zone = timezone(-offset if stated[1] == "-" else offset)
        self._zone, self._day, self._clock = zone, layout.day, 0
        self._milliseconds = layout.milliseconds

    def read(self, block: Block) -> Stamps:
        if self._day is not None:
            return self._under_dates(block)
        first, *rest = self._columns
        clocks = _clock_cells(block, rest[0]) if rest else None
        milliseconds = None if self._milliseconds is None else block.text(self._milliseconds)
        return self._times.read(block.lines, block.text(first), clocks, milliseconds)

    def settle(self) -> None:
        self._times.settle()

    def keys(self, stamped: Stamped, notes: list[str]) -> Iterator[Ints]:
        def table() -> Iterator[Local]:
            return (Local(stamps["line"], tags, *self._times.finish(stamps)) for stamps, tags in stamped())

        return instants(table, self._zone, notes)

    def _under_dates(self, block: Block) -> Stamps:
        """Clocks that each take the last date written. Raises InputError if they go back with no new date."""
        clocks = _clock_cells(block, self._columns[-1])
        written = block.text(self._columns[0]) if len(self._columns) > 1 else pa.repeat("", len(block))
        own = mask(pc.match_substring_regex(written, r"\d"))
        dates = pc.fill_null_forward(pc.if_else(own, written, None)).fill_null(self._day)
        stamps = self._times.read(block.lines, dates, clocks)
        rows = np.flatnonzero(own | is_stamped(stamps))
        steps = np.diff(of_day := np.append(self._clock, stamps["clock"][rows]))
        if len(back := rows[(steps < 0) & ~own[rows]]):
            raise InputError(
                f"{quote(block.lines[back[0]], clocks[int(back[0])].as_py())} is earlier than the row above "
                "and may be on the next day; write the date in every row"
            )
        self._day, self._clock = dates[-1].as_py(), of_day[-1]
        return stamps


class ByPlace:
    """Rows in the file's order, but for totals. Those with the same cells in the `shared` columns go together."""

    def __init__(self, shared: list[int]) -> None:
        self._shared = shared
        self._places: dict[str, int] = {}

    def read(self, block: Block) -> Stamps:
        stamps = np.zeros(len(block), STAMP)
        stamps["line"] = stamps["count"] = block.lines
        if self._shared:
            labels, codes = distinct(pc.binary_join_element_wise(*map(block.text, self._shared), " "))
            stamps["count"] = np.array([self._places.setdefault(each, len(self._places)) for each in labels])[codes]
        stamps["date"] = -1
        for column in block.columns:
            stamps["count"][mask(pc.match_substring_regex(column, _SUMMARY))] = np.nan
        return stamps

    def settle(self) -> None:
        self._places.clear()

    def keys(self, stamped: Stamped, notes: list[str]) -> Iterator[Ints]:
        return (np.nan_to_num(stamps["count"], nan=NEVER).astype(np.int64) for stamps, _ in stamped())


def _clock_cells(block: Block, at: int) -> pa.StringArray:
    """A column of clocks, among which a workbook may hold fractions of a day that were never formatted."""
    if at not in block.numbers or not (fraction := (block.numbers[at] > 0) & (block.numbers[at] < 1)).any():
        return block.text(at)
    seconds = np.where(fraction, block.numbers[at] * 86_400, 0).round().clip(max=86_399).astype(np.int32)
    return pc.if_else(fraction, pa.array(seconds, pa.time32("s")).cast(pa.string()), block.text(at))
