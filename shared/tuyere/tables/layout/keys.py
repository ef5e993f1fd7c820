"""Finds a long table's key columns, which say which series each row is of, from how its rows behave."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd

from tuyere.plant.tag_types import Kind
from tuyere.plant.tags import TAGS
from tuyere.tables.cells import headings
from tuyere.tables.cells.quality_words import MAX_CODES
from tuyere.tables.cells.times import DAY_US, MINUTE_US
from tuyere.tables.grid import Floats, Ints, Mask
from tuyere.tables.layout.sample import RowSample
from tuyere.tables.layout.timing import LabelTiming, measure_timing, restarts_for_each_label

# A key multiplies the number of different rows by this much. With two series at the same times it would be 2.
_FIRST_KEY_GAIN = 1.4
_FURTHER_KEY_GAIN = 1.1
_MIN_FILLED = 0.5
_MAX_LABELS_A_ROW = 0.6  # a series has several rows, whereas a row's own number has one
# A column of whole numbers may be a measurement, so as a key it must fit the table closely.
_MIN_DENSITY = 0.5  # of the rows there would be if each series had each time
_MAX_REPEATS_LEFT = 0.1
# Series with times of their own take turns, and the value jumps whenever they do.
_MIN_TURNS = 0.3
_MIN_TURNS_IF_HEADED = 0.05
_MIN_JUMP = 5
_FEW_COLUMNS = 5  # among more, an unheaded column of numbers is not suspected of naming such series
_MIN_CYCLING = 0.9  # of the steps, for labels that follow one another row by row
_MIN_ROWS_A_NUMBER = 5  # with fewer, the numbers of a measurement may recur regularly by chance
_MIN_USUAL = 0.9  # of the rows, for one label to be the usual one
_MIN_RESTARTED = 0.8
_HOUR_US = 60 * MINUTE_US


def _combine_codes(first: Ints, second: Ints) -> Ints:
    """Return one code for each distinct pair of codes."""
    return pd.factorize(first.astype(np.int64) * (int(second.max()) + 1) + second)[0]


def _code_count(codes: Ints) -> int:
    return int(codes.max()) + 1


class KeyFinder:
    """Searches `columns`, the last of which holds the block titles. `values` are the columns headed as values."""

    def __init__(self, names: Sequence[str], sample: RowSample, columns: list[int], values: list[int]) -> None:
        self._names = names
        self._sample = sample
        self._columns = columns
        self._values = values
        self._time_codes: Ints = pd.factorize(sample.times)[0]
        self._time_count = _code_count(self._time_codes)
        self._has_many_repeats = len(sample) >= _FURTHER_KEY_GAIN * self._time_count

    def find(self) -> list[int]:
        """Return the key columns in the table's order. A wide table has none."""
        keys = self._headed_key()
        candidates = self._candidates()
        if candidates and not self._values and self._is_analyses():
            # Two casts may have the same time, and still belong to one series.
            candidates = [col for col in candidates if self._has_key_heading(col)]
        while (key := self._next_key(keys, [col for col in candidates if col not in keys])) is not None:
            keys.append(key)
        if not self._fits_closely(keys):
            return []
        return sorted(keys or self._label_beside_values(candidates))

    def measures(self, keys: Sequence[int]) -> list[int]:
        """Return the columns of numbers that are not keys, row numbers or block titles."""
        if self._values:
            return self._values
        numeric = (col for col in self._columns[:-1] if col not in keys and self._sample[col].is_numeric)
        found = [col for col in numeric if not (self._sample[col].is_whole and self._is_id(col))]
        if len(found) < 2 or found[0] != 0:
            return found
        steps = np.diff(self._sample.contiguous[0].values)
        return found[1:] if len(steps) > 1 and (steps == 1).all() else found

    def mixes_series(self, keys: Sequence[int]) -> bool:
        """Whether rows that these keys do not tell apart clearly belong to several series."""
        return self._has_many_repeats and (self._restarts(keys) or (not keys and self._interleaves()))

    def possible_keys(self) -> list[int]:
        """Return a wide table's columns whose labels alternate beside a few unknown variables, so may name series."""
        measures = self.measures([]) if len(self._columns) <= _FEW_COLUMNS else []
        if not measures or self._has_known_measure(measures):
            return []
        timings = {col: self._timing(col, []) for col in self._candidates() if self._sample[col].is_text}
        return [col for col, t in timings.items() if t.is_interleaved and (len(measures) == 1 or not t.is_regular)]

    def _has_known_measure(self, measures: list[int]) -> bool:
        return any(self._is_known(col) for col in measures) or self._is_analyses()

    def _interleaves(self) -> bool:
        """Whether the first rows of each time are alike, and the second rows too, but unlike the first."""
        measures = self.measures([]) if len(self._columns) <= _FEW_COLUMNS else []
        if len(measures) != 1 or len(self._sample) < _FIRST_KEY_GAIN * self._time_count or self._is_analyses():
            return False
        rows = pd.DataFrame({"time": self._sample.times, "value": self._sample[measures[0]].values})
        rows = rows.sort_values("time", kind="stable")
        within_time = rows.groupby("time")["value"].diff().abs().dropna()
        across_times = rows.groupby(rows.groupby("time").cumcount())["value"].diff().abs().dropna()
        is_enough = len(across_times) > 1 and len(within_time) > 1
        return is_enough and within_time.median() > _MIN_JUMP * across_times.median()

    def _restarts(self, keys: Sequence[int]) -> bool:
        """Whether a series goes through its times again with other values, as when several are stacked unnamed."""
        cells = self._groups([*keys, *self.measures(keys)], self._time_codes)
        rows = np.sort(np.unique(cells, return_index=True)[1])  # exports that overlap repeat whole rows
        series = self._groups(keys)[rows]
        rows = rows[np.argsort(series, kind="stable")]
        slots = self._groups(keys, self._time_codes)[rows]
        repeated = self._sample.times[rows][np.bincount(slots)[slots] > 1]
        if len(repeated) < _MIN_RESTARTED * len(rows) or len(np.unique(repeated)) < 2:
            return False
        if np.ptp(repeated) <= _HOUR_US and (repeated.min() + _HOUR_US) % DAY_US < 5 * _HOUR_US:
            return False  # the hour that is repeated when the clocks go back
        steps = np.diff(self._sample.times[rows])[np.diff(np.sort(series)) == 0]
        turns = min(int((steps > 0).sum()), int((steps < 0).sum()))
        return bool(steps.all() and 3 * turns <= len(rows))

    def _headed_key(self) -> list[int]:
        """Find the column that is headed as the tag, if the table has one column of values for it to name."""
        ranked = [
            (not self._sample[col].is_text, rank, col)
            for col in self._columns
            if (rank := headings.tag_rank(self._names[col])) is not None
            and (self._sample[col].may_name_series or rank == 0)
        ]
        if not ranked:
            return self._named_key()
        *_, key = min(ranked)
        if self._values:
            return [key]
        has_names = self._is_name(key) and len(self._sample[key].labels) > 1
        return [key] if has_names and self._leaves_one_unknown(key) else []

    def _named_key(self) -> list[int]:
        """Find a column of recurring names under a heading such as `Probe name`, beside the only column of numbers."""
        for col in self._columns:
            if headings.ends_like_name(self._names[col]) and self._sample[col].is_text:
                recurs = 1 < self._sample[col].count <= _MAX_LABELS_A_ROW * len(self._sample)
                if recurs and self._leaves_one_unknown(col) and not self._is_analyses():
                    return [col]
        return []

    def _leaves_one_unknown(self, key: int) -> bool:
        """Whether the table has only one measurement beside this key, and its heading is not a known tag."""
        measures = self.measures([key])
        return len(measures) == 1 and not self._is_known(measures[0])

    def _candidates(self) -> list[int]:
        is_close_look = len(self._columns) <= _FEW_COLUMNS or self._values or self._has_many_repeats
        numbers = self._sample.fractions if is_close_look else self._sample.plain_numbers
        return [
            col
            for col in self._columns
            if (col not in numbers or self._is_id(col) or self._has_key_heading(col))
            and not headings.is_remark(self._names[col])
            and not self._is_known(col)
            and self._sample[col].count > 1
            and self._sample[col].filled_share >= _MIN_FILLED
            and self._sample[col].may_name_series
        ]

    def _next_key(self, keys: list[int], candidates: list[int]) -> int | None:
        """Choose the candidate that separates the most rows of one time, or else one whose series take turns."""
        rows = self._groups(keys, self._time_codes)
        ranked = []
        for col in candidates:
            column = self._sample[col]
            is_snapshot = self._time_count == 1 and self._is_name(col)
            recurs = column.count <= _MAX_LABELS_A_ROW * len(self._sample)
            # In a very short export, few of the key's cells recur.
            may_be_short = not keys and column.is_text and (self._values or column.count < len(self._sample))
            if not (recurs or is_snapshot or may_be_short):
                continue
            gain = _code_count(_combine_codes(rows, column.codes)) / _code_count(rows)
            splits_rows = gain >= (_FURTHER_KEY_GAIN if keys else _FIRST_KEY_GAIN)
            is_plausible = self._is_name(col) or self._has_key_heading(col) or self._time_count > 1
            is_key = (splits_rows and is_plausible) or self._takes_turns(col, keys) or self._has_own_times(col, keys)
            if is_key and self.measures([*keys, col]):
                ranked.append((-gain, not column.is_text, not self._is_id(col), column.count, col))
        return min(ranked)[-1] if ranked else None

    def _takes_turns(self, col: int, keys: list[int]) -> bool:
        """Whether the labels alternate in time, and the values jump whenever the label changes."""
        series = self._groups(keys)
        order = np.lexsort([self._sample.times, series])
        same_series = np.diff(series[order]) == 0
        turns = same_series & (np.diff(self._sample[col].codes[order]) != 0)
        share = int(turns.sum()) / max(int(same_series.sum()), 1)
        if share < _MIN_TURNS_IF_HEADED:
            return False
        if headings.is_furnace(self._names[col]):
            return True
        if self._has_key_heading(col) and self._is_name(col):
            return bool(self._values) or not self._is_analyses()
        if share < _MIN_TURNS or (keys and not (self._sample[col].is_text and turns.sum() > 2 * _code_count(series))):
            return False
        if col == self._columns[-1]:  # the pages of one series do not overlap in time
            return int(turns.sum()) >= self._sample[col].count
        if self._only_marks_rows(col, keys):
            return False
        split = _combine_codes(series, self._sample[col].codes)
        own_order = np.lexsort([self._sample.times, split])
        own_steps = np.diff(split[own_order]) == 0
        jumps = [
            _median_step(values[order], turns) > _MIN_JUMP * _median_step(values[own_order], own_steps)
            for values in (self._sample[measure].values for measure in self.measures([*keys, col]))
        ]
        return 2 * sum(jumps) > len(jumps)

    def _has_own_times(self, col: int, keys: list[int]) -> bool:
        """Whether the times alone show several series, as they must where the series' values are alike."""
        if len(self._columns) > _FEW_COLUMNS + 1 and not self._values:
            return False
        column = self._sample[col]
        measures = self.measures([*keys, col])
        is_name = self._is_name(col)
        if self._has_known_measure(measures):
            return False
        if not is_name and (keys or len(self._sample) < _MIN_ROWS_A_NUMBER * column.count):
            return False
        if not keys and restarts_for_each_label(self._sample.times, column.codes):
            return True
        timing = self._timing(col, keys)
        if not timing.is_interleaved:
            return False
        if timing.is_regular and timing.change_share >= _MIN_CYCLING:
            # Labels that only divide up one regular sequence may just as well be stoves or hours.
            return timing.is_regular_apart and is_name and len(measures) == 1
        if timing.is_regular_apart:
            return timing.regular_apart > timing.regular_together
        # With no regular steps, a few labels beside several variables may be grades or places: see `possible_keys`.
        is_plain = len(measures) == 1 or column.count > MAX_CODES
        return is_name and is_plain and not keys and timing.change_share >= _MIN_TURNS and not timing.is_regular

    def _timing(self, col: int, keys: list[int]) -> LabelTiming:
        rows = self._sample.contiguous
        series = reduce(_combine_codes, (rows[key].codes for key in keys), np.zeros(len(rows), np.int64))
        return measure_timing(rows.times, series, rows[col].codes)

    def _only_marks_rows(self, col: int, keys: list[int]) -> bool:
        """Whether other labels interrupt the usual one now and then, as codes of quality do."""
        column = self._sample[col]
        if self._has_key_heading(col) or self._is_id(col) or column.count > MAX_CODES:
            return False
        if np.count_nonzero(np.diff(column.codes)) < column.count:
            return False  # each label has its rows together
        timing = self._timing(col, keys)
        has_usual_label = np.bincount(column.codes).max() >= _MIN_USUAL * len(self._sample)
        is_one_sequence = timing.is_regular and timing.regular_apart < timing.regular_together
        return bool(is_one_sequence or (has_usual_label and not keys))

    def _fits_closely(self, keys: list[int]) -> bool:
        """Whether keys of plain numbers give about one row for each series and time."""
        if all(self._is_name(col) or self._has_key_heading(col) for col in keys):
            return True
        if self._values or not self._has_many_repeats:
            return True
        rows = _code_count(self._groups(keys, self._time_codes))
        different = _code_count(self._groups([*keys, *self.measures(keys)], self._time_codes))
        is_dense = rows >= _MIN_DENSITY * self._time_count * _code_count(self._groups(keys))
        return is_dense and rows >= (1 - _MAX_REPEATS_LEFT) * different

    def _label_beside_values(self, candidates: list[int]) -> list[int]:
        """Find a column of labels beside a column that is headed only as values. It almost surely holds their names."""
        columns = (self._sample[col] for col in self._columns)
        if not self._values or any(column.is_numeric and not column.is_whole for column in columns):
            return []
        title = self._columns[-1]  # this may be only a page number
        names = [col for col in candidates if col != title and self._is_name(col)]
        recurring = [col for col in names if self._sample[col].is_text or self._sample[col].count < len(self._sample)]
        return [col for col in recurring if not self._only_marks_rows(col, [])][:1]

    def _is_analyses(self) -> bool:
        """Whether the columns that can be recognised are all of analyses or charges."""
        from tuyere.tagmapping.name_matching import match_headings  # few tables need it

        # A single letter says little: V is as likely to be a value as vanadium.
        names = [self._names[col] for col in self.measures([]) if len(headings.letters(self._names[col])) > 1]
        matches = match_headings(names).values()
        kinds = [{TAGS[tag].kind for tag in match.tags if tag in TAGS} for match in matches if match.sure]
        return bool(kinds) and all(kind - {Kind.READING} for kind in kinds)

    def _groups(self, columns: Sequence[int], start: Ints | None = None) -> Ints:
        """Number the rows by their cells in these columns, and by any `start` codes."""
        codes = np.zeros(len(self._sample), np.int64) if start is None else start
        return reduce(_combine_codes, (self._sample[col].codes for col in columns), codes)

    def _is_known(self, col: int) -> bool:
        return headings.is_known_tag(self._names[col])

    def _is_name(self, col: int) -> bool:
        return self._sample[col].is_text or self._is_id(col)

    def _is_id(self, col: int) -> bool:
        heading = self._names[col]
        is_tag_id = headings.tag_rank(heading) is not None and headings.letters(heading).endswith(("id", "index"))
        return is_tag_id or headings.is_id(heading)

    def _has_key_heading(self, col: int) -> bool:
        return headings.tag_rank(self._names[col]) is not None or headings.is_place(self._names[col])


def _median_step(values: Floats, between: Mask) -> float:
    """Return the median size of the chosen steps from row to row, or NaN if there are none."""
    steps = np.abs(np.diff(values))[between]
    steps = steps[~np.isnan(steps)]
    return float(np.median(steps)) if len(steps) else np.nan
