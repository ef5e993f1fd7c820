"""Finding the columns that tell a table's series apart, from how its rows behave."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tuyere.plant.tag_types import Kind
from tuyere.plant.tags import TAGS, known_tag, spelling_key
from tuyere.tables import roles
from tuyere.tables.grid import Floats, Ints, Mask
from tuyere.tables.layout import split_unit
from tuyere.tables.quality import MOST_CODES
from tuyere.tables.rhythm import Rhythm, rhythm_of, starts_anew
from tuyere.tables.sample import Sample
from tuyere.tables.times import DAY, MINUTE
from tuyere.tagmapping.name_matching import meanings

# A key multiplies the number of different rows by this much. With two series at the same times it would be 2.
_FIRST_KEY_GAIN = 1.4
_FURTHER_KEY_GAIN = 1.1
_LEAST_FILLED = 0.5
_MOST_LABELS_A_ROW = 0.6  # a series has several rows, whereas a row's own number has one
# A column of whole numbers may be a measurement, so as a key it must fit the table closely.
_LEAST_DENSITY = 0.5  # of the rows there would be if each series had each time
_MOST_REPEATS_LEFT = 0.1
# Series with times of their own take turns, and the value jumps whenever they do.
_LEAST_TURNS = 0.3
_LEAST_TURNS_IF_HEADED = 0.05
_LEAST_JUMP = 5
_FEW_COLUMNS = 5  # among more, an unheaded column of numbers is not suspected of naming such series
_LEAST_CYCLING = 0.9  # of the steps, for labels that follow one another row by row
_LEAST_ROWS_A_NUMBER = 5  # with fewer, the numbers of a measurement may recur regularly by chance
_LEAST_USUAL = 0.9  # of the rows, for one label to be the usual one
_LEAST_RESTARTED = 0.8
_HOUR = 60 * MINUTE


def is_known_tag(heading: str) -> bool:
    return bool(known_tag(spelling_key(split_unit(heading)[0])))


def _combined(first: Ints, second: Ints) -> Ints:
    """A code for each pair of codes."""
    return pd.factorize(first.astype(np.int64) * (int(second.max()) + 1) + second)[0]


def _count(codes: Ints) -> int:
    return int(codes.max()) + 1


class KeyFinder:
    """Looks among `columns`, of which the last has the titles of blocks. `values` are any that are headed so."""

    def __init__(self, headings: Sequence[str], sample: Sample, columns: list[int], values: list[int]) -> None:
        self._headings = headings
        self._sample = sample
        self._columns = columns
        self._values = values
        self._times: Ints = pd.factorize(sample.moments)[0]
        self._has_many_repeats = len(sample) >= _FURTHER_KEY_GAIN * _count(self._times)

    def find(self) -> list[int]:
        """The key columns in the table's order. There are none in a wide table."""
        keys = self._headed_key()
        candidates = self._candidates()
        if candidates and not self._values and self._holds_samples():
            # Two casts may have one time, and are of one series all the same.
            candidates = [at for at in candidates if self._is_headed(at)]
        while (key := self._next_key(keys, [at for at in candidates if at not in keys])) is not None:
            keys.append(key)
        if not self._fits_closely(keys):
            return []
        return sorted(keys or self._lone_label(candidates))

    def measures(self, keys: Sequence[int]) -> list[int]:
        """The columns of numbers that are neither keys nor the numbers of rows."""
        found = self._values or [
            at
            for at in self._columns
            if at not in keys and self._sample[at].is_numeric and not (self._sample[at].is_whole and self._is_id(at))
        ]
        if self._values or len(found) < 2 or found[0] != 0:
            return found
        steps = np.diff(self._sample.unbroken[0].values)
        return found[1:] if len(steps) > 1 and (steps == 1).all() else found

    def mixes_series(self, keys: Sequence[int]) -> bool:
        """Whether rows that these keys do not tell apart are plainly of several series."""
        return self._has_many_repeats and (self._restarts(keys) or (not keys and self._interleaves()))

    def doubtful(self) -> list[int]:
        """The columns of a wide table whose labels come and go beside a few unknown variables, and may name series."""
        measures = self.measures([]) if len(self._columns) <= _FEW_COLUMNS else []
        if not measures or self._knows_any(measures):
            return []
        rhythms = {at: self._rhythm(at, []) for at in self._candidates() if self._sample[at].is_text}
        return [at for at, each in rhythms.items() if each.mingles and (len(measures) == 1 or not each.is_regular)]

    def _knows_any(self, measures: list[int]) -> bool:
        return any(is_known_tag(self._headings[at]) for at in measures) or self._holds_samples()

    def _interleaves(self) -> bool:
        """Whether the first rows of each time are alike, and the second rows too, but unlike the first."""
        measures = self.measures([]) if len(self._columns) <= _FEW_COLUMNS else []
        if len(measures) != 1 or len(self._sample) < _FIRST_KEY_GAIN * _count(self._times) or self._holds_samples():
            return False
        rows = pd.DataFrame({"time": self._sample.moments, "value": self._sample[measures[0]].values})
        rows = rows.sort_values("time", kind="stable")
        within_time = rows.groupby("time")["value"].diff().abs().dropna()
        across_times = rows.groupby(rows.groupby("time").cumcount())["value"].diff().abs().dropna()
        return (
            len(across_times) > 1
            and len(within_time) > 1
            and within_time.median() > _LEAST_JUMP * across_times.median()
        )

    def _restarts(self, keys: Sequence[int]) -> bool:
        """Whether a series goes through its times again with other values, as when several are stacked unnamed."""
        cells = self._groups([*keys, *self.measures(keys)], self._times)
        rows = np.sort(np.unique(cells, return_index=True)[1])  # exports that overlap repeat whole rows
        series = self._groups(keys)[rows]
        rows = rows[np.argsort(series, kind="stable")]
        places = self._groups(keys, self._times)[rows]
        repeated = self._sample.moments[rows][np.bincount(places)[places] > 1]
        if len(repeated) < _LEAST_RESTARTED * len(rows) or len(np.unique(repeated)) < 2:
            return False
        if np.ptp(repeated) <= _HOUR and (repeated.min() + _HOUR) % DAY < 5 * _HOUR:
            return False  # the hour that is repeated when the clocks go back
        steps = np.diff(self._sample.moments[rows])[np.diff(np.sort(series)) == 0]
        turns = min(int((steps > 0).sum()), int((steps < 0).sum()))
        return bool(steps.all() and 3 * turns <= len(rows))

    def _headed_key(self) -> list[int]:
        """The column that is headed as the tag, if the table has one column of values for it to name."""
        ranked = [
            (not self._sample[at].is_text, rank, at)
            for at in self._columns
            if (rank := roles.tag_rank(self._headings[at])) is not None
            and (self._sample[at].may_name_series or rank == 0)
        ]
        if not ranked:
            return self._named_key()
        *_, key = min(ranked)
        if self._values:
            return [key]
        measures = self.measures([key])
        names_one = len(measures) == 1 and not is_known_tag(self._headings[measures[0]])
        column = self._sample[key]
        may_be_value = not column.is_text and not self._is_id(key)
        return [key] if names_one and not may_be_value and len(column.labels) > 1 else []

    def _named_key(self) -> list[int]:
        """A column of recurring names under a heading such as `Probe name`, beside the only column of numbers."""
        for at in self._columns:
            if roles.ends_as_name(self._headings[at]) and self._sample[at].is_text:
                measures = self.measures([at])
                is_one = len(measures) == 1 and not is_known_tag(self._headings[measures[0]])
                recurs = 1 < self._sample[at].count <= _MOST_LABELS_A_ROW * len(self._sample)
                if is_one and recurs and not self._holds_samples():
                    return [at]
        return []

    def _candidates(self) -> list[int]:
        is_close_look = len(self._columns) <= _FEW_COLUMNS or self._values or self._has_many_repeats
        numbers = self._sample.fractions if is_close_look else self._sample.plain_numbers
        return [
            at
            for at in self._columns
            if (at not in numbers or self._is_id(at) or self._is_headed(at))
            and not roles.is_remark(self._headings[at])
            and not is_known_tag(self._headings[at])
            and self._sample[at].count > 1
            and self._sample[at].filled_share >= _LEAST_FILLED
            and self._sample[at].may_name_series
        ]

    def _next_key(self, keys: list[int], candidates: list[int]) -> int | None:
        """The candidate that parts most rows of one time, or else one under which series take turns."""
        rows = self._groups(keys, self._times)
        series = self._groups(keys)
        ranked = []
        for at in candidates:
            column = self._sample[at]
            is_snapshot = _count(self._times) == 1 and (column.is_text or self._is_id(at))
            if column.count > _MOST_LABELS_A_ROW * len(self._sample) and not (is_snapshot or self._names_all(at, keys)):
                continue
            gain = _count(_combined(rows, column.codes)) / _count(rows)
            parts_rows = gain >= (_FURTHER_KEY_GAIN if keys else _FIRST_KEY_GAIN)
            is_plausible = column.is_text or self._is_id(at) or self._is_headed(at) or _count(self._times) > 1
            is_key = (
                (parts_rows and is_plausible) or self._takes_turns(at, keys, series) or self._has_own_times(at, keys)
            )
            if is_key and self.measures([*keys, at]):
                ranked.append((-gain, not column.is_text, not self._is_id(at), column.count, at))
        return min(ranked)[-1] if ranked else None

    def _names_all(self, at: int, keys: list[int]) -> bool:
        """Whether a column may be the key even though few of its cells recur, as in a very short export."""
        column = self._sample[at]
        return not keys and column.is_text and (bool(self._values) or column.count < len(self._sample))

    def _takes_turns(self, at: int, keys: list[int], series: Ints) -> bool:
        order = np.lexsort([self._sample.moments, series])
        same_series = np.diff(series[order]) == 0
        turns = same_series & (np.diff(self._sample[at].codes[order]) != 0)
        share = int(turns.sum()) / max(int(same_series.sum()), 1)
        if share < _LEAST_TURNS_IF_HEADED:
            return False
        if self._is_headed(at) and (
            self._sample[at].is_text or self._is_id(at) or roles.is_furnace(self._headings[at])
        ):
            return bool(self._values) or roles.is_furnace(self._headings[at]) or not self._holds_samples()
        if share < _LEAST_TURNS or (keys and not (self._sample[at].is_text and turns.sum() > 2 * _count(series))):
            return False
        if at == self._columns[-1]:  # the pages of one series do not overlap in time
            return int(turns.sum()) >= self._sample[at].count
        if self._only_marks_rows(at, keys):
            return False
        parted = _combined(series, self._sample[at].codes)
        own_order = np.lexsort([self._sample.moments, parted])
        own_steps = np.diff(parted[own_order]) == 0
        jumps = [
            _usual_step(values[order], turns) > _LEAST_JUMP * _usual_step(values[own_order], own_steps)
            for values in (self._sample[each].values for each in self.measures([*keys, at]))
        ]
        return 2 * sum(jumps) > len(jumps)

    def _has_own_times(self, at: int, keys: list[int]) -> bool:
        """Whether the times alone show several series, as they must where the series' values are alike."""
        if len(self._columns) > _FEW_COLUMNS + 1 and not self._values:
            return False
        column = self._sample[at]
        measures = self.measures([*keys, at])
        is_name = column.is_text or self._is_id(at)
        if self._knows_any(measures):
            return False
        if not is_name and (keys or len(self._sample) < _LEAST_ROWS_A_NUMBER * column.count):
            return False
        if not keys and starts_anew(self._sample.moments, column.codes):
            return True
        rhythm = self._rhythm(at, keys)
        if not rhythm.mingles:
            return False
        if rhythm.is_regular and rhythm.turns >= _LEAST_CYCLING:
            # Labels that only share out one rhythm may as well be those of stoves or of hours.
            return rhythm.is_regular_apart and is_name and len(measures) == 1
        if rhythm.is_regular_apart:
            return rhythm.apart > rhythm.together
        # With no rhythm at all, a few labels beside several variables may be grades or places. They stay `doubtful`.
        is_plain = len(measures) == 1 or column.count > MOST_CODES
        return is_name and is_plain and not keys and rhythm.turns >= _LEAST_TURNS and not rhythm.is_regular

    def _rhythm(self, at: int, keys: list[int]) -> Rhythm:
        rows = self._sample.unbroken
        series = np.zeros(len(rows), np.int64)
        for key in keys:
            series = _combined(series, rows[key].codes)
        return rhythm_of(rows.moments, series, rows[at].codes)

    def _only_marks_rows(self, at: int, keys: list[int]) -> bool:
        """Whether other labels interrupt the usual one now and then, as codes of quality do."""
        column = self._sample[at]
        if self._is_headed(at) or self._is_id(at) or column.count > MOST_CODES:
            return False
        if np.count_nonzero(np.diff(column.codes)) < column.count:
            return False  # each label has its rows together
        rhythm = self._rhythm(at, keys)
        has_usual_label = np.bincount(column.codes).max() >= _LEAST_USUAL * len(self._sample)
        return bool((rhythm.is_regular and rhythm.apart < rhythm.together) or (has_usual_label and not keys))

    def _fits_closely(self, keys: list[int]) -> bool:
        if all(self._sample[at].is_text or self._is_id(at) or self._is_headed(at) for at in keys) or self._values:
            return True
        if not self._has_many_repeats:
            return True
        rows = _count(self._groups(keys, self._times))
        different = _count(self._groups([*keys, *self.measures(keys)], self._times))
        is_dense = rows >= _LEAST_DENSITY * _count(self._times) * _count(self._groups(keys))
        return is_dense and rows >= (1 - _MOST_REPEATS_LEFT) * different

    def _lone_label(self, candidates: list[int]) -> list[int]:
        """Beside a column that is headed only as values, a column of labels can hardly be anything but their names."""
        if not self._values or any(
            self._sample[at].is_numeric and not self._sample[at].is_whole for at in self._columns
        ):
            return []
        title = self._columns[-1]  # which may be no more than a page number
        recurring = [at for at in candidates if self._sample[at].count < len(self._sample) or self._sample[at].is_text]
        names = [at for at in recurring if at != title and (self._sample[at].is_text or self._is_id(at))]
        return [at for at in names if not self._only_marks_rows(at, [])][:1]

    def _holds_samples(self) -> bool:
        """Whether the columns that can be recognised are all of analyses or charges."""
        # A single letter says little: V is as likely to be a value as vanadium.
        headings = [self._headings[at] for at in self.measures([]) if len(roles.letters(self._headings[at])) > 1]
        kinds = [
            {TAGS[tag].kind for tag in each.tags if tag in TAGS} for each in meanings(headings).values() if each.sure
        ]
        return bool(kinds) and all(each - {Kind.READING} for each in kinds)

    def _groups(self, columns: Sequence[int], start: Ints | None = None) -> Ints:
        codes = np.zeros(len(self._sample), np.int64) if start is None else start
        for at in columns:
            codes = _combined(codes, self._sample[at].codes)
        return codes

    def _is_id(self, at: int) -> bool:
        heading = self._headings[at]
        return roles.is_id(heading) or (
            roles.tag_rank(heading) is not None and roles.letters(heading).endswith(("id", "index"))
        )

    def _is_headed(self, at: int) -> bool:
        return roles.tag_rank(self._headings[at]) is not None or roles.is_place(self._headings[at])


def _usual_step(values: Floats, between: Mask) -> float:
    """The median size of the chosen steps from row to row. NaN if there are none."""
    steps = np.abs(np.diff(values))[between]
    steps = steps[~np.isnan(steps)]
    return float(np.median(steps)) if len(steps) else np.nan
