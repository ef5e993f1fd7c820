"""Times on a local clock as instants, through both clock changes."""

from collections.abc import Callable, Iterable, Iterator
from datetime import tzinfo
from typing import NamedTuple

import numpy as np
import pandas as pd

from tuyere.errors import InputError, option
from tuyere.messages.schemas import EARLIEST, LATEST
from tuyere.plant.ids import MAX_TAGS
from tuyere.tables.grid import Ints, Mask, Tally, line_name
from tuyere.tables.times import DAY, MINUTE, NEVER, SECOND

_EARLIEST, _LATEST = (int(limit.timestamp()) * SECOND for limit in (EARLIEST, LATEST))
_YEARS = LATEST.year - EARLIEST.year + 2
_DOWN, _STILL, _UP = range(3)


class Local(NamedTuple):
    """Consecutive rows. Tags are numbered in order of appearance, and times are as `Times.finish` gives them."""

    lines: Ints
    tags: Ints
    clocks: Ints
    offsets: Ints


def instants(table: Callable[[], Iterable[Local]], zone: tzinfo, notes: list[str]) -> Iterator[Ints]:
    """For each block of a table, which may be gone through twice, its rows' microseconds since 1970 or NEVER.

    Raises InputError for a time that the zone skips or that lies outside the years messages allow.
    """
    nights, unsettled, done = None, Tally(), 0
    for rows in table():
        utc, later = _passes(rows, zone)
        if len(twice := np.flatnonzero(utc != later)):
            nights = nights or _Nights(table(), zone)
            settled, second = nights.passes(rows.tags[twice], rows.clocks[twice], done + twice)
            utc[twice[second]] = later[twice[second]]
            unsettled.add(rows.lines[twice[~settled]])
        _refuse_outside(rows, utc, margin=0)
        done += len(utc)
        yield utc
    notes += unsettled.note("read", "time", f"in the hour that {zone} repeats as its first pass")


def _passes(rows: Local, zone: tzinfo) -> tuple[Ints, Ints]:
    """The earlier and the later instant that each row may mean. They differ only in the hour that is repeated."""
    _refuse_outside(rows, rows.clocks, margin=DAY)  # zone rules cannot be applied near the ends of the calendar
    timed = rows.clocks != NEVER
    local = timed & (rows.offsets == NEVER)
    codes, minutes = pd.factorize(rows.clocks[local] // MINUTE * MINUTE)
    clocks, passes = pd.DatetimeIndex(minutes.view("M8[us]")), []
    for summer in (True, False):
        utc = clocks.tz_localize(zone, ambiguous=np.full(len(clocks), summer), nonexistent="NaT").tz_convert(None)
        offsets = rows.offsets.copy()
        offsets[local] = (clocks - utc).to_numpy().view(np.int64)[codes]
        skipped = local & (offsets == NEVER)
        _refuse(rows, skipped, f"does not exist in {zone}, whose clocks go forward then; check {option('time_zone')}")
        passes.append(np.where(timed, rows.clocks - offsets, NEVER))
    return np.minimum(*passes), np.maximum(*passes)


def _refuse_outside(rows: Local, times: Ints, margin: int) -> None:
    outside = (times != NEVER) & ((times < _EARLIEST - margin) | (times >= _LATEST + margin))
    _refuse(rows, outside, f"is outside the years {EARLIEST.year} to {LATEST.year - 1}; correct or remove it")


def _refuse(rows: Local, wrong: Mask, why: str) -> None:
    if wrong.any():
        time = np.datetime_as_string(rows.clocks.view("M8[us]")[wrong.argmax()], "s").replace("T", " ")
        raise InputError(f"{line_name(rows.lines[wrong.argmax()])}: {time} {why}")


class _Steps:
    """For each of several sequences, how often it steps down, stands still and steps up, and where it last did."""

    def __init__(self, sequences: int = 1) -> None:
        self.counts, self.rows = np.zeros((2, 3, sequences), np.int64)
        self._last = np.full(sequences, NEVER)

    def add(self, sequences: Ints, values: Ints, rows: Ints) -> None:
        order = np.argsort(sequences, kind="stable")
        sequences, values, rows = sequences[order], values[order].astype(np.int64), rows[order]
        before = np.where(np.diff(sequences, prepend=-1), self._last[sequences], np.roll(values, 1))
        known = before != NEVER
        steps = np.sign(values[known] - before[known]) + _STILL, sequences[known]
        np.add.at(self.counts, steps, 1)
        self.rows[steps], self._last[sequences] = rows[known], values


class _Nights:
    """Where a table's rows go back to the start of the repeated hour, taking them to be in order, up or down."""

    def __init__(self, table: Iterable[Local], zone: tzinfo) -> None:
        self._by_tag, self._by_year = _Steps(MAX_TAGS * _YEARS), _Steps(_YEARS)
        each_tag, all_rows, tag_order, done = _Steps(MAX_TAGS), _Steps(), _Steps(), 0
        for rows in table:
            timed, twice = np.flatnonzero(rows.clocks != NEVER), np.flatnonzero(np.not_equal(*_passes(rows, zone)))
            each_tag.add(rows.tags[timed], rows.clocks[timed], timed)
            all_rows.add(np.zeros_like(timed), rows.clocks[timed], timed)
            tag_order.add(np.zeros_like(timed), rows.tags[timed], timed)
            years = _years(rows.clocks[twice])
            self._by_tag.add(years * MAX_TAGS + rows.tags[twice], rows.clocks[twice], done + twice)
            self._by_year.add(years, rows.clocks[twice], done + twice)
            done += len(rows.lines)
        self._back = _UP if each_tag.counts[_DOWN].sum() > each_tag.counts[_UP].sum() else _DOWN
        # Where tags take turns in order of time, the others show the pass of one that seldom reports.
        in_order = all_rows.counts[self._back].sum() == self._by_year.counts[self._back].sum()
        self._together = bool(in_order and tag_order.counts[_DOWN].any())

    def passes(self, tags: Ints, clocks: Ints, rows: Ints) -> tuple[Mask, Mask]:
        """For rows in the repeated hour, whether their order tells the pass, and whether that is the second."""
        years = _years(clocks)
        nights = years * MAX_TAGS + tags
        counts = self._by_tag.counts[:, nights]
        # With one row an hour, the clock stands still instead of going back.
        way = np.where(counts[_DOWN] + counts[_UP], self._back, _STILL)
        shared = self._together & (self._by_year.counts[self._back, years] == 1)
        settled = shared | (self._by_tag.counts[way, nights] == 1)
        turns = np.where(shared, self._by_year.rows[self._back, years], self._by_tag.rows[way, nights])
        return settled, settled & ((rows >= turns) if self._back == _DOWN else (rows < turns))


def _years(clocks: Ints) -> Ints:
    return clocks.view("M8[us]").astype("M8[Y]").astype(np.int64) + 1
