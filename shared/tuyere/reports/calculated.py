"""The table of `tuyere calculate`: every derived tag that a furnace's files allow. No row depends on a later one."""

from collections.abc import Callable, Collection, Iterator
from datetime import timedelta
from math import inf, nan

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tuyere.durations import HOUR
from tuyere.errors import InputError, listing, option
from tuyere.plant.balances import BALANCE_TAGS, FROZEN_AFTER_US, unchanged_since
from tuyere.plant.blast import BLAST_TAGS, OFF_BLAST_SHARE, BlastGauge
from tuyere.plant.formulas import ASSUMABLE_TAGS, FORMULAS, LEAST_WIND, derivable_tags, derive_columns, formulas_using
from tuyere.plant.states import State
from tuyere.plant.tag_types import Kind
from tuyere.plant.tags import TAGS, known_tag
from tuyere.plant.tapholes import CAST_TEMPERATURE, taphole_tags
from tuyere.tables.file_history import FileHistory

_DAILY_OUTPUT = "utilisation_coefficient"
_DECIMALS = 4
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
        columns = [tag for tag in columns if not history.plant.redefines(tag)]
        self._inputs = [tag for tag in columns if formulas_using(tag) or tag in BLAST_TAGS]
        self._readings = [tag for tag in self._inputs if history.plant.tag(tag).kind is Kind.READING]
        self._copied = [tag for tag in history.table.present if self._is_copied(tag)]
        derived = self._derivable(self._inputs).difference(self._copied)
        self._by_row = sorted(derived & self._derivable(self._readings) - {_DAILY_OUTPUT})
        self._by_hour = sorted(derived.difference(self._by_row))
        names = {*derived, *self._copied}
        self.tags = [*(tag for tag in TAGS if tag in names), *sorted(names.difference(TAGS))]
        if not self.tags:
            cure = "; ".join(self.notes()) or f"map the columns to tags with {option('config')}"
            raise InputError(f"nothing can be calculated from {listing(history.table.tags)}; {cure}")

    def notes(self) -> list[str]:
        """Say which tags are left out only for want of a value that the config can give."""
        have = {*self._inputs, *self._derivable(self._inputs), *self._copied}
        lacking = {tag for tag in ASSUMABLE_TAGS if tag not in have and self._constants.assumed(tag) is None}
        possible = self._derivable(have | lacking) - lacking
        return [
            f"left out {listing(sorted(lost))}: the files have no {tag}; map it, or set assumed_{tag} in the config"
            for tag in sorted(lacking)
            if (lost := possible - self._derivable(have | lacking - {tag}))
        ]

    def pieces(self, progress: Callable[[float], None]) -> Iterator[pd.DataFrame]:
        """Yield the rows in order, with a column for each of `tags`."""
        hours = self._hours() if self._by_hour else None
        holds = {tag: _Hold() for tag in self._readings}
        analyser = _AnalyserWatch()
        for piece in self._history.pieces(progress):
            rows = self._rows(piece, holds, analyser)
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
        is_defined = tag in plant.tags and (not known_tag(tag) or plant.redefines(tag))
        return tag in FORMULAS or tag == _DAILY_OUTPUT or is_defined

    def _derivable(self, tags: Collection[str]) -> set[str]:
        return derivable_tags(tags, self._constants) & {*FORMULAS, _DAILY_OUTPUT}

    def _rows(self, piece: pd.DataFrame, holds: dict[str, "_Hold"], analyser: "_AnalyserWatch") -> pd.DataFrame:
        rows = piece[list(dict.fromkeys([*self._readings, *self._copied]))].dropna(how="all")
        if not rows.index.is_unique:
            rows = rows.groupby(level=0).last()
        times = rows.index.to_numpy("datetime64[us]").view(np.int64).astype(float)
        measured = {tag: self._valid(tag, hold.fill(times, rows[tag].to_numpy())) for tag, hold in holds.items()}
        derived = derive_columns(measured, self._constants, self._gauge.off_blast(measured) | np.zeros(len(rows), bool))
        if balances := BALANCE_TAGS.intersection(self._by_row):
            is_frozen = analyser.is_frozen(times, measured["top_co"], measured["top_co2"])
            derived |= {tag: np.where(is_frozen, nan, derived[tag]) for tag in balances}
        columns = {tag: self._valid(tag, derived[tag]).round(_DECIMALS) for tag in self._by_row}
        columns |= {tag: self._valid(tag, rows[tag].to_numpy()) for tag in self._copied}
        return pd.DataFrame(columns, rows.index)

    def _valid(self, name: str, values: Floats) -> Floats:
        tag = self._history.plant.tag(name)
        return np.where((tag.low <= values) & (values <= tag.high), values, nan)

    def _hours(self) -> pd.DataFrame:
        """Return the figures of the whole hours, as the status index would have them."""
        from tuyere.scoring.columns import to_table  # most files have no charges
        from tuyere.scoring.hourly import Alignment, AlignmentState
        from tuyere.streams.assembler import WindowAssembler
        from tuyere.streams.windows import valid_ranges

        history = self._history
        start = pd.Timestamp(history.table.start or 0).tz_convert(history.plant.time_zone)
        alignment = Alignment(
            ranges=valid_ranges(map(history.plant.tag, sorted({*self._inputs, *self._by_hour}))),
            constants=self._constants,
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
                figures = to_table(hours.measured, self._by_hour, len(hours)).round(_DECIMALS)
                parts.append(pd.DataFrame(figures, ends, self._by_hour)[is_whole].dropna(how="all"))
        return pd.concat(parts)


class _AnalyserWatch:
    """Finds the rows in which the gas analysis is frozen, from piece to piece."""

    def __init__(self) -> None:
        self._last = 0.0, nan, nan  # since when the last CO and CO₂ have stood, and those

    def is_frozen(self, times: Floats, co: Floats, co2: Floats) -> NDArray[np.bool_]:
        times, co, co2 = map(np.append, self._last, (times, co, co2))
        since = unchanged_since(times, co, co2)
        self._last = since[-1], co[-1], co2[-1]
        return np.asarray(times - since >= FROZEN_AFTER_US)[1:]


class _Hold:
    """Carries a tag's last value into the rows of other tags: over two missed samples, and for under an hour."""

    def __init__(self) -> None:
        self._times = np.array([-inf, -inf])  # of the last two samples
        self._values = np.array([nan, nan])

    def fill(self, times: Floats, values: Floats) -> Floats:
        """Take the next rows, with their times in microseconds."""
        is_read = ~np.isnan(values)
        read_at = np.append(self._times, times[is_read])
        read = np.append(self._values, values[is_read])
        self._times = read_at[-2:]
        self._values = read[-2:]
        last = is_read.cumsum() + 1
        age = times - read_at[last]
        with np.errstate(invalid="ignore"):
            is_recent = age <= _MISSED_SAMPLES_BRIDGED * (read_at[last] - read_at[last - 1])
        return np.where(is_recent & (age < HOUR / HOUR.resolution), read[last], nan)
