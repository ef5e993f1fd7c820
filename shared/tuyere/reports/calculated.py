"""The table of `tuyere calculate`: the derived and calculated tags of some files. No row depends on a later one."""

from collections.abc import Callable, Collection, Iterator
from datetime import timedelta
from math import inf, nan

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tuyere.durations import HOUR
from tuyere.errors import InputError, listing, option
from tuyere.messages.rounding import round_significant_array
from tuyere.plant.blast import BLAST_TAGS, OFF_BLAST_SHARE, BlastGauge
from tuyere.plant.calculator import Calculator
from tuyere.plant.formulas import ASSUMABLE_TAGS, FORMULAS, LEAST_WIND, derivable_tags, formulas_using
from tuyere.plant.states import State
from tuyere.plant.tag_types import Kind
from tuyere.plant.tags import LAB_AGE_LIMIT, TAGS, known_tag
from tuyere.plant.tapholes import CAST_TEMPERATURE, taphole_tags
from tuyere.streams.look_back import LookBack
from tuyere.tables.file_history import FileHistory

_DAILY_OUTPUT = "utilisation_coefficient"
_DECIMALS = 4
_DIGITS = 10  # of a plant's own formula, whose scale is not known
_INTERVALS_COMPARED = 4
_MISSED_SAMPLES_BRIDGED = 2
# A furnace's own levels are known only at the end of its files, so the smallest furnace's stand in.
_SMALLEST_FURNACE = {"blast_volume": LEAST_WIND / OFF_BLAST_SHARE, "blast_pressure": 100, "cold_blast_pressure": 100}

Floats = NDArray[np.float64]


class CalculatedTable:
    """A row for each time at which an input was read. What needs charges is in the rows that end an hour.

    Raises InputError if the files allow no tag.
    """

    def __init__(self, history: FileHistory) -> None:
        self._history = history
        self._constants = history.furnace.constants
        usual_wind = history.furnace.usual_blast_volume
        self._gauge = BlastGauge(usual=_SMALLEST_FURNACE | ({"blast_volume": usual_wind} if usual_wind else {}))
        # An empty column of a derived tag is left to its formula. That of a zone shows that a sum would be partial.
        columns = [tag for tag in history.table.tags if tag in history.table.present or tag not in FORMULAS]
        plant = history.plant
        self._calculator = Calculator.of(plant, self._constants, columns)
        for_built_in = [
            tag for tag in columns if (formulas_using(tag) or tag in BLAST_TAGS) and not plant.redefines(tag)
        ]
        for_own = self._calculator.select(self._calculator.formulas).sent
        self._inputs = list(dict.fromkeys([*for_built_in, *for_own]))
        self._held = [tag for tag in self._inputs if plant.tag(tag).kind is not Kind.CHARGE]
        self._copied = [tag for tag in history.table.present if self._is_copied(tag)]
        derived = {*self._calculator.direct_inputs, *self._derivable(for_built_in) & {_DAILY_OUTPUT}}
        derived.difference_update(self._copied)
        self._row_calculator = Calculator.of(plant, self._constants, self._held).select(derived)
        self._by_row = sorted(derived.intersection(self._row_calculator.direct_inputs))
        self._by_hour = sorted(derived.difference(self._by_row))
        names = {*derived, *self._copied}
        self.tags = [*(tag for tag in TAGS if tag in names), *sorted(names.difference(TAGS))]
        if not self.tags:
            cure = "; ".join(self.notes()) or f"map the columns to tags with {option('config')}"
            raise InputError(f"nothing can be calculated from {listing(history.table.tags)}; {cure}")

    def notes(self) -> list[str]:
        """Say which tags are left out for want of an input to the plant's formula, or of a value that it can assume."""
        absent = self._calculator.lacking.items()
        notes = [f"left out {name}: the files and the config have no {listing(tags)}" for name, tags in absent]
        have = {*self._inputs, *self._derivable(self._inputs), *self._copied, *self._calculator.formulas}
        lacking = {tag for tag in ASSUMABLE_TAGS if tag not in have and self._constants.assumed(tag) is None}
        possible = self._derivable(have | lacking) - lacking
        return notes + [
            f"left out {listing(sorted(lost))}: the files have no {tag}; map it, or set assumed_{tag} in the config"
            for tag in sorted(lacking)
            if (lost := possible - self._derivable(have | lacking - {tag}))
        ]

    def pieces(self, progress: Callable[[float], None]) -> Iterator[pd.DataFrame]:
        """Yield the rows in order, with a column for each of `tags`."""
        hours = self._hours() if self._by_hour else None
        holds = {tag: _Hold(self._history.plant.tag(tag).kind) for tag in self._held}
        intervals = _Intervals()
        look_back = LookBack()
        for piece in self._history.pieces(progress):
            rows = self._rows(piece, holds, intervals, look_back)
            if hours is not None:
                is_due = hours.index <= piece.index[-1]
                rows = rows.join(hours[is_due], how="outer")
                hours = hours[~is_due]
            yield rows[self.tags]

    def _is_copied(self, tag: str) -> bool:
        """The plant's own figure is never filled in by a formula, whose scale may differ."""
        if tag == CAST_TEMPERATURE:
            return bool(taphole_tags(self._history.table.tags))
        plant = self._history.plant
        if plant.tag(tag).formula:
            return False
        is_defined = tag in plant.tags and (not known_tag(tag) or plant.redefines(tag))
        return tag in FORMULAS or tag == _DAILY_OUTPUT or is_defined

    def _derivable(self, tags: Collection[str]) -> set[str]:
        return derivable_tags(tags, self._constants) & {*FORMULAS, _DAILY_OUTPUT}

    def _rows(
        self, piece: pd.DataFrame, holds: dict[str, "_Hold"], intervals: "_Intervals", look_back: LookBack
    ) -> pd.DataFrame:
        rows = piece[list(dict.fromkeys([*self._held, *self._copied]))].dropna(how="all")
        if not rows.index.is_unique:
            rows = rows.groupby(level=0).last()
        times = rows.index.to_numpy("datetime64[us]").view(np.int64)
        measured = {tag: self._valid(tag, hold.fill(times, rows[tag].to_numpy())) for tag, hold in holds.items()}
        off_blast = self._gauge.off_blast(measured)
        derived = look_back.calculate(self._row_calculator, times, measured, intervals.seconds(times), off_blast)
        columns = {tag: self._rounded(tag, derived[tag]) for tag in self._by_row}
        columns |= {tag: self._valid(tag, rows[tag].to_numpy()) for tag in self._copied}
        return pd.DataFrame(columns, rows.index)

    def _valid(self, name: str, values: Floats) -> Floats:
        tag = self._history.plant.tag(name)
        return np.where((tag.low <= values) & (values <= tag.high), values, nan)

    def _rounded(self, name: str, values: Floats) -> Floats:
        return (
            round_significant_array(values, _DIGITS) if name in self._calculator.formulas else values.round(_DECIMALS)
        )

    def _hours(self) -> pd.DataFrame:
        """Return the figures of the whole hours, as the status index would have them."""
        from tuyere.scoring.columns import to_table  # most files have no charges
        from tuyere.scoring.hourly import Alignment, AlignmentState
        from tuyere.streams.assembler import WindowAssembler
        from tuyere.streams.windows import valid_ranges

        history = self._history
        start = pd.Timestamp(history.table.start or 0).tz_convert(history.plant.time_zone)
        calculator = self._calculator.select(self._by_hour)
        alignment = Alignment(
            ranges=valid_ranges(map(history.plant.tag, sorted({*self._inputs, *self._by_hour}))),
            constants=self._constants,
            calculator=calculator if calculator.formulas else None,
            gauge=self._gauge,
            utc_offset_s=(start.utcoffset() or timedelta()).total_seconds(),
        )
        assembler = WindowAssembler()
        state = AlignmentState()
        parts = [pd.DataFrame(None, pd.DatetimeIndex([], tz="UTC").as_unit("us"), self._by_hour, float)]
        for batch in history.batches(lambda _: None):
            if windows := assembler.advance(batch, alignment.window_spec):
                hours, _ = alignment.align(state, windows)
                ends = pd.to_datetime(hours.ends, unit="us", utc=True)
                is_whole = (ends - HOUR >= start) & [obstacle is not State.INCOMPLETE for obstacle in hours.obstacles]
                figures = to_table(hours.measured, self._by_hour, len(hours))
                columns = {
                    tag: self._rounded(tag, column) for tag, column in zip(self._by_hour, figures.T, strict=True)
                }
                parts.append(pd.DataFrame(columns, ends)[is_whole].dropna(how="all"))
        return pd.concat(parts)


class _Intervals:
    """Says how long each row stands for: the time since the row before, but not a gap in the files."""

    def __init__(self) -> None:
        self._times = np.full(_INTERVALS_COMPARED + 1, nan)

    def seconds(self, times: NDArray[np.int64]) -> Floats:
        """Take the next rows' times, in microseconds."""
        joined = np.append(self._times, times)
        self._times = joined[-len(self._times) :]
        gaps = np.diff(joined) * timedelta.resolution.total_seconds()
        earlier = [gaps[first : first - _INTERVALS_COMPARED] for first in range(_INTERVALS_COMPARED)]
        return np.asarray(np.fmin(gaps[_INTERVALS_COMPARED:], np.fmax.reduce(earlier)))


class _Hold:
    """Carries a tag's last value into the rows of other tags: over two missed samples, and for under an hour.

    An analysis holds until it is too old to describe the hearth.
    """

    def __init__(self, kind: Kind) -> None:
        self._kind = kind
        self._times = np.array([-inf, -inf])  # of the last two samples
        self._values = np.array([nan, nan])

    def fill(self, times: NDArray[np.int64], values: Floats) -> Floats:
        """Take the next rows, with their times in microseconds."""
        is_read = ~np.isnan(values) & ((values != 0) | (self._kind is not Kind.LAB))  # a lab's 0 is not measured
        read_at = np.append(self._times, times[is_read])
        read = np.append(self._values, values[is_read])
        self._times = read_at[-2:]
        self._values = read[-2:]
        last = is_read.cumsum() + 1
        age = times - read_at[last]
        if self._kind is Kind.LAB:
            return np.where(age <= LAB_AGE_LIMIT / timedelta.resolution, read[last], nan)
        with np.errstate(invalid="ignore"):
            is_recent = age <= _MISSED_SAMPLES_BRIDGED * (read_at[last] - read_at[last - 1])
        return np.where(is_recent & (age < HOUR / HOUR.resolution), read[last], nan)
