"""Converts local times to UTC, through both changes of the clocks."""

from collections.abc import Callable, Iterable, Iterator
from datetime import tzinfo
from typing import NamedTuple

import numpy as np
import pandas as pd

from tuyere.durations import to_microseconds
from tuyere.errors import InputError, option
from tuyere.messages.schemas import EARLIEST, LATEST
from tuyere.plant.ids import MAX_TAGS
from tuyere.tables.cells.times import DAY_US, MINUTE_US, NO_TIME
from tuyere.tables.grid import Ints, Mask
from tuyere.tables.reporting import SkipCount, line_name

_YEARS = LATEST.year - EARLIEST.year + 2
_DOWN, _STILL, _UP = range(3)


class LocalTimes(NamedTuple):
    """A block of rows. Tags are numbered in order of appearance. The rest is as `TimeReader.finish` returns it."""

    lines: Ints
    tags: Ints
    times: Ints
    offsets: Ints


def to_utc(read_blocks: Callable[[], Iterable[LocalTimes]], zone: tzinfo, notes: list[str]) -> Iterator[Ints]:
    """Yield each block's times as microseconds since 1970, or NO_TIME. `read_blocks` may be called twice.

    Raises InputError for a time that the zone skips, or that lies outside the years that messages allow.
    """
    repeated_hours = None
    unclear = SkipCount()
    done = 0
    for rows in read_blocks():
        utc, later = _both_passes(rows, zone)
        if len(twice := np.flatnonzero(utc != later)):
            repeated_hours = repeated_hours or _RepeatedHours(read_blocks(), zone)
            is_clear, is_second = repeated_hours.find_passes(rows.tags[twice], rows.times[twice], done + twice)
            utc[twice[is_second]] = later[twice[is_second]]
            unclear.add(rows.lines[twice[~is_clear]])
        _check_range(rows, utc, margin=0)
        done += len(utc)
        yield utc
    notes += unclear.notes("read", "time", f"in the hour that {zone} repeats as its first pass")


def _both_passes(rows: LocalTimes, zone: tzinfo) -> tuple[Ints, Ints]:
    """Return the earlier and the later UTC time that each row may mean. They differ only in the repeated hour."""
    _check_range(rows, rows.times, margin=DAY_US)  # zone rules cannot be applied near the ends of the calendar
    timed = rows.times != NO_TIME
    naive = timed & (rows.offsets == NO_TIME)
    codes, minutes = pd.factorize(rows.times[naive] // MINUTE_US * MINUTE_US)
    local = pd.DatetimeIndex(minutes.view("M8[us]"))
    passes = []
    for summer in (True, False):
        utc = local.tz_localize(zone, ambiguous=np.full(len(local), summer), nonexistent="NaT").tz_convert(None)
        offsets = rows.offsets.copy()
        offsets[naive] = (local - utc).to_numpy().view(np.int64)[codes]
        skipped = naive & (offsets == NO_TIME)
        _refuse(rows, skipped, f"does not exist in {zone}, whose clocks go forward then; check {option('time_zone')}")
        passes.append(np.where(timed, rows.times - offsets, NO_TIME))
    return np.minimum(*passes), np.maximum(*passes)


def _check_range(rows: LocalTimes, times: Ints, margin: int) -> None:
    outside = (times < to_microseconds(EARLIEST) - margin) | (times >= to_microseconds(LATEST) + margin)
    problem = f"is outside the years {EARLIEST.year} to {LATEST.year - 1}; correct or remove it"
    _refuse(rows, outside & (times != NO_TIME), problem)


def _refuse(rows: LocalTimes, wrong: Mask, problem: str) -> None:
    if wrong.any():
        time = np.datetime_as_string(rows.times.view("M8[us]")[wrong.argmax()], "s").replace("T", " ")
        raise InputError(f"{line_name(rows.lines[wrong.argmax()])}: {time} {problem}")


class _StepCounts:
    """Counts how often each of several sequences steps down, stays or steps up, and keeps the row where it last did."""

    def __init__(self, sequences: int = 1) -> None:
        self.counts, self.last_rows = np.zeros((2, 3, sequences), np.int64)
        self._last_values = np.full(sequences, NO_TIME)

    def add(self, sequences: Ints, values: Ints, rows: Ints) -> None:
        order = np.argsort(sequences, kind="stable")
        sequences, values, rows = (array[order].astype(np.int64) for array in (sequences, values, rows))
        before = np.where(np.diff(sequences, prepend=-1), self._last_values[sequences], np.roll(values, 1))
        known = before != NO_TIME
        steps = np.sign(values[known] - before[known]) + _STILL, sequences[known]
        np.add.at(self.counts, steps, 1)
        self.last_rows[steps] = rows[known]
        self._last_values[sequences] = values


class _RepeatedHours:
    """Finds where a table's rows go back to the start of a repeated hour. They must be sorted, up or down."""

    def __init__(self, blocks: Iterable[LocalTimes], zone: tzinfo) -> None:
        # These two see only the rows in a repeated hour, of which a year has one.
        self._by_tag = _StepCounts(MAX_TAGS * _YEARS)
        self._by_year = _StepCounts(_YEARS)
        each_tag = _StepCounts(MAX_TAGS)
        all_rows = _StepCounts()
        tag_order = _StepCounts()
        done = 0
        for rows in blocks:
            timed = np.flatnonzero(rows.times != NO_TIME)
            each_tag.add(rows.tags[timed], rows.times[timed], timed)
            all_rows.add(np.zeros_like(timed), rows.times[timed], timed)
            tag_order.add(np.zeros_like(timed), rows.tags[timed], timed)
            twice = np.flatnonzero(np.not_equal(*_both_passes(rows, zone)))
            years = _year_indexes(rows.times[twice])
            self._by_tag.add(years * MAX_TAGS + rows.tags[twice], rows.times[twice], done + twice)
            self._by_year.add(years, rows.times[twice], done + twice)
            done += len(rows.lines)
        self._backward = _UP if each_tag.counts[_DOWN].sum() > each_tag.counts[_UP].sum() else _DOWN
        # If tags are interleaved in order of time, the other tags show the pass of one that seldom reports.
        is_sorted = all_rows.counts[self._backward].sum() == self._by_year.counts[self._backward].sum()
        self._is_interleaved = bool(is_sorted and tag_order.counts[_DOWN].any())

    def find_passes(self, tags: Ints, times: Ints, rows: Ints) -> tuple[Mask, Mask]:
        """For rows in a repeated hour, mark those whose order shows the pass, and those in the second pass."""
        years = _year_indexes(times)
        tag_years = years * MAX_TAGS + tags
        counts = self._by_tag.counts[:, tag_years]
        # With one row an hour, the clock stands still instead of going back.
        step = np.where(counts[_DOWN] + counts[_UP], self._backward, _STILL)
        shared = self._is_interleaved & (self._by_year.counts[self._backward, years] == 1)
        is_clear = shared | (self._by_tag.counts[step, tag_years] == 1)
        turn = np.where(shared, self._by_year.last_rows[self._backward, years], self._by_tag.last_rows[step, tag_years])
        return is_clear, is_clear & ((rows >= turn) if self._backward == _DOWN else (rows < turn))


def _year_indexes(times: Ints) -> Ints:
    return times.view("M8[us]").astype("M8[Y]").astype(np.int64) + 1
