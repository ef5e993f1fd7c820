"""The table of `tuyere calculate`: the derived and calculated tags of some files. No row depends on a later one."""

from collections.abc import Callable, Collection, Iterator
from datetime import timedelta

import pandas as pd

from tuyere.durations import HOUR
from tuyere.errors import InputError, listing, option
from tuyere.messages.rounding import round_significant_array
from tuyere.plant.blast import BLAST_TAGS, OFF_BLAST_SHARE, BlastGauge
from tuyere.plant.calculator import Calculator
from tuyere.plant.formulas import ASSUMABLE_TAGS, FORMULAS, LEAST_WIND, derivable_tags, formulas_using
from tuyere.plant.states import State
from tuyere.plant.tag_types import Kind
from tuyere.plant.tags import TAGS, known_tag
from tuyere.plant.tapholes import CAST_TEMPERATURE, taphole_tags
from tuyere.reports.calculated_rows import RowCalculator, rows_with, valid_values
from tuyere.tables.file_history import FileHistory

_DAILY_OUTPUT = "utilisation_coefficient"
_DECIMALS = 4
_DIGITS = 10  # of a plant's own formula, whose scale is not known
# A furnace's own levels are known only at the end of its files, so the smallest furnace's stand in.
_SMALLEST_FURNACE = {"blast_volume": LEAST_WIND / OFF_BLAST_SHARE, "blast_pressure": 100, "cold_blast_pressure": 100}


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
        calculators = list(self._row_calculators())
        for piece in self._history.pieces(progress):
            rows = self._copies(piece)
            for names, calculator in calculators:
                rows = rows.join(self._rounded(calculator.calculate(piece)[names]), how="outer")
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

    def _row_calculators(self) -> Iterator[tuple[list[str], RowCalculator]]:
        """Tags that take an analysis go apart, so that no other tag is repeated in the row of each sample."""
        plant = self._history.plant
        whole = self._row_calculator
        analyses = {tag for tag in self._held if plant.tag(tag).kind is Kind.LAB}
        of_readings = [name for name in self._by_row if analyses.isdisjoint(whole.inputs(name))]
        readings = [tag for tag in self._held if tag not in analyses]
        yield of_readings, RowCalculator(whole.select(of_readings), map(plant.tag, readings), self._gauge)
        if others := [name for name in self._by_row if name not in of_readings]:
            calculator = whole.select(others)
            gauges = [] if analyses.issuperset(calculator.sent) else [tag for tag in readings if tag in BLAST_TAGS]
            yield others, RowCalculator(calculator, map(plant.tag, [*calculator.sent, *gauges]), self._gauge)

    def _copies(self, piece: pd.DataFrame) -> pd.DataFrame:
        rows = rows_with(piece, self._copied)
        plant = self._history.plant
        return pd.DataFrame(
            {tag: valid_values(plant.tag(tag), rows[tag].to_numpy()) for tag in self._copied}, rows.index
        )

    def _rounded(self, table: pd.DataFrame) -> pd.DataFrame:
        rounded = table.round(_DECIMALS)
        for name in self._calculator.formulas.keys() & set(table.columns):
            rounded[name] = round_significant_array(table[name].to_numpy(), _DIGITS)
        return rounded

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
                parts.append(self._rounded(pd.DataFrame(figures, ends, self._by_hour))[is_whole].dropna(how="all"))
        return pd.concat(parts)
