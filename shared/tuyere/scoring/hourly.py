"""Bringing readings, analyses and charges to one value an hour."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from itertools import compress
from math import isnan, nan
from operator import not_
from statistics import fmean, median
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from tuyere.durations import DAY, HOUR, from_microseconds, to_microseconds
from tuyere.messages.charges import SAME_CHARGE_WINDOW, distinct_charges
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.schemas import Record
from tuyere.models.modelfile import Array
from tuyere.plant.blast import BLAST_TAGS, BlastGauge
from tuyere.plant.calculator import Calculator
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.formulas import Constants, derivable_tags, derive_columns, utilisation_coefficient
from tuyere.plant.states import State
from tuyere.plant.tag_types import Better, Tag, numbered
from tuyere.plant.tags import TAGS
from tuyere.plant.unit_changes import explain_impossible_value
from tuyere.scoring.aligned_hours import AlignedHours, LabColumn
from tuyere.scoring.columns import HOUR_US, NEVER, Columns, last_true_rows, or_else, to_columns, to_table
from tuyere.scoring.instruments import InstrumentState, find_dead, find_rescaled
from tuyere.scoring.laboratory import AGE_LIMIT_US, Laboratory, LabSamples
from tuyere.streams.look_back import LookBack
from tuyere.streams.window_records import records_of_type
from tuyere.streams.windows import Windows, WindowSpec, valid_ranges

if TYPE_CHECKING:
    import pandas as pd

_DAY_US = 24 * HOUR_US
_MIN_HOURS_FOR_DAILY_OUTPUT = 20
_COVERAGE_HISTORY_H = 5
# After this, a value that is no longer measured is too old to withhold a grade.
_LOST_VALUE_KEPT_US = 3 * _DAY_US
_COVERAGE_FOR_MEANS = 0.5
_COVERAGE_FOR_SUMS = 0.9
_GAS = frozenset({"top_co", "top_co2", "gas_utilisation"})


class RefusedValue(NamedTuple):
    """An analysis of a tag that came in another unit, and the row of the batch in which it became known."""

    row: int
    tag: str
    time: datetime


class MeasuredHours(NamedTuple):
    """The hours' readings and charges, with what follows from them. Each array has a row an hour."""

    values: Columns
    is_stale: Array
    is_off_blast: Array
    is_whole: Array
    blowing_since: Array


class AlignmentState(InstrumentState):
    """What `Alignment` carries from one hour to the next."""

    laboratory: LabSamples = Field(default_factory=LabSamples)
    iron: list[tuple[datetime, float]] = Field(default_factory=list)  # tonnes made in each hour of the last day
    minutes: list[int] = Field(default_factory=list)  # how many minutes of each of the last hours had data
    last_charged: datetime | None = None
    analysed_in_another_unit: dict[str, datetime] = Field(default_factory=dict)
    last_charges: list[Record] = Field(default_factory=list)
    last_off_blast: datetime | None = None
    last_values: dict[str, tuple[datetime, float]] = Field(default_factory=dict)
    look_backs: dict[str, LookBack] = Field(default_factory=dict)  # for calculated tags


class Alignment(BaseModel):
    """Readings are averaged, charges summed and analyses carried forward. Only tags in `ranges` are kept."""

    model_config = ConfigDict(frozen=True)

    ranges: dict[str, tuple[float, float]]
    constants: Constants
    gauge: BlastGauge
    usual: dict[str, float] = {}  # to notice a tag that comes in another unit
    utc_offset_s: int  # so that hours are the plant's own where its zone is not whole hours from UTC
    calculator: Calculator | None = Field(None, exclude_if=not_)  # of the tags in `ranges` that the plant calculates

    @classmethod
    def learn(cls, history: "pd.DataFrame", tags: Iterable[Tag], plant: Plant, furnace: Furnace) -> Self:
        ranges = valid_ranges(tags)
        calculator = Calculator.of(plant, furnace.constants, ranges.keys() & set(history.columns))
        calculated = calculator.formulas.keys() & ranges
        return cls(
            ranges=ranges,
            calculator=calculator.select(calculated) if calculated else None,
            constants=furnace.constants,
            gauge=BlastGauge.learn(history, furnace.usual_blast_volume),
            usual=history.mask(history == 0).median().dropna().to_dict(),
            utc_offset_s=history.index[-1].tz_convert(plant.time_zone).utcoffset().total_seconds(),
        )

    @cached_property
    def window_spec(self) -> WindowSpec:
        return WindowSpec(HOUR, timedelta(seconds=self.utc_offset_s), tuple(self.ranges), self.ranges)

    @property
    def formulas(self) -> dict[str, str]:
        return self.calculator.formulas if self.calculator else {}

    def derivable_tags(self, columns: Collection[str]) -> set[str]:
        """Return the hourly tags that these columns give, directly or by formula."""
        return self.calculator.derivable_tags(columns) if self.calculator else derivable_tags(columns, self.constants)

    def align(self, state: AlignmentState, windows: Windows) -> tuple[AlignedHours, Laboratory]:
        """Return the next windows' hours and the samples behind them, and update the state. There must be a window."""
        ends = windows.ends
        measured = self.measure(state, windows)
        laboratory, refused = self.add_analyses(state, windows.records, ends)
        analyses = laboratory.at(ends, measured.blowing_since, np.arange(len(ends)))
        whole = measured.is_whole & ~_lacks_analysis(laboratory, refused, ends)
        obstacles = _choose_obstacles(measured.is_stale, measured.is_off_blast, whole)
        hours = AlignedHours(ends, measured.values, analyses, measured.blowing_since, obstacles, {})
        if self.calculator:  # again, now with the analyses
            calculated = self._calculate(state, "with analyses", ends, hours.values, measured.is_off_blast)
            hours = replace(hours, measured={**hours.measured, **calculated})
        return replace(hours, lost=_update_lost(state, hours)), laboratory

    def revise(self, hours: AlignedHours, analyses: dict[str, LabColumn]) -> AlignedHours:
        """Return closed hours with later analyses, and what is calculated from those. Trailing means stay as issued."""
        hours = replace(hours, analyses=analyses)
        if not (calculator := self.calculator):
            return hours
        calculator = calculator.select(name for name in self.formulas if not calculator.select([name]).look_back)
        calculated = calculator.calculate(hours.ends, hours.values, HOUR.total_seconds(), ~hours.usable)
        return replace(hours, measured={**hours.measured, **{name: calculated[name] for name in calculator.formulas}})

    def measure(self, state: AlignmentState, windows: Windows) -> MeasuredHours:
        """As `align`, without the analyses. Dead instruments and tags in another unit are left out."""
        ends = windows.ends
        rescaled = find_rescaled(state, windows, self.usual)
        readings, lows = self._valid_readings(windows, rescaled)
        # By its lowest values, an hour in which the blast went off or came on also counts as off blast.
        lowest = to_columns(windows.tags, lows)
        has_readings = _has_any(readings)
        off_blast = self._is_off_blast(state, windows, lowest, has_readings)
        blowing_since = _update_last_off_blast(state, ends, off_blast & has_readings)
        on = ~off_blast
        dead = find_dead(state, windows.tags, readings[on], lows[on], windows.held[on], self.gauge)
        readings[on] = np.where(dead, nan, readings[on])

        values = to_columns(windows.tags, readings)
        charged = self._add_charges(state, windows, values)
        values |= self._calculate(state, "measured", ends, values, off_blast)
        measured = self._with_derived(state, ends, values, off_blast)

        whole = _is_whole(state, windows, charged) & ~self.gauge.in_doubt(lowest)
        for row, tags in rescaled.items():
            whole[row] &= not self._spoils_index(tags, windows, row)
        return MeasuredHours(measured, ~_has_any(readings), off_blast, whole, blowing_since)

    def add_analyses(
        self, state: AlignmentState, records: Mapping[int, RecordBlock], ends: Array
    ) -> tuple[Laboratory, list[RefusedValue]]:
        """Add any analyses among the records of the hours with these `ends`. Adding one twice changes nothing.

        Also return the values in another unit. Earlier ones count as of the first row.
        """
        samples, rows = records_of_type(records, "lab")
        samples, newly_refused = self._without_unusable_values(samples, rows)
        times = state.analysed_in_another_unit
        refused = [RefusedValue(0, tag, time) for tag, time in times.items()]
        refused += newly_refused
        for _, tag, time in refused:
            times[tag] = max(time, times.get(tag, time))
        laboratory = Laboratory(state.laboratory, samples, rows, ends.item(0))
        state.laboratory = laboratory.to_save(ends.item(-1))
        return laboratory, refused

    def _without_unusable_values(self, samples: RecordBlock, rows: Array) -> tuple[RecordBlock, list[RefusedValue]]:
        """Take the values that are out of range or in another unit out of the samples. Also return the latter."""
        unusable: dict[int, set[str]] = defaultdict(set)
        refused = []
        for tag, (places, values) in samples.by_tag().items():
            usual = self.usual.get(tag, nan)
            distinct, which = np.unique(values, return_inverse=True)
            is_rescaled = np.array([bool(explain_impossible_value(tag, each, usual)) for each in distinct.tolist()])
            for place in places[is_rescaled[which] | np.isnan(self._in_range([tag], values))].tolist():
                unusable[place].add(tag)
            for place in places[is_rescaled[which]].tolist():
                refused.append(RefusedValue(rows.item(place), tag, from_microseconds(samples.times.item(place))))
        changed = np.array(list(unusable), np.int64)
        cleaned = RecordBlock.of(map(_without_tags, samples.take(changed), unusable.values()))
        order = np.arange(len(samples))
        order[changed] = len(samples) + np.arange(len(changed))
        return RecordBlock.join([samples, cleaned]).take(order), refused

    def _valid_readings(self, windows: Windows, rescaled: Mapping[int, Collection[str]]) -> tuple[Array, Array]:
        """Return the means that are in range, and the lowest values, both without the tags in another unit."""
        means = windows.means.copy()
        lows = or_else(windows.lows, means)
        for row, tags in rescaled.items():
            places = [tag in tags for tag in windows.tags]
            means[row, places] = nan
            lows[row, places] = nan
        return self._in_range(windows.tags, means), lows

    def _is_off_blast(self, state: AlignmentState, windows: Windows, lowest: Columns, has_readings: Array) -> Array:
        off_blast = (windows.logged_off_blast & ~self.gauge.is_blowing(lowest)) | self.gauge.off_blast(lowest)
        for row in np.flatnonzero(~off_blast & self.gauge.may_be_idling(lowest)).tolist():
            if row:
                is_next = windows.ends[row] - windows.ends[row - 1] == HOUR_US
                off_blast[row] = is_next and off_blast[row - 1] and has_readings[row - 1]
            else:
                off_blast[row] = state.last_off_blast == windows.end(row) - HOUR
        return off_blast

    def _add_charges(self, state: AlignmentState, windows: Windows, values: dict[str, Array]) -> Array:
        """Add each hour's tonnes to `values`, and return whether each hour had a charge."""
        charged = np.zeros(len(windows), bool)
        tonnes: dict[str, Array] = defaultdict(lambda: np.full(len(windows), nan))
        block, rows = records_of_type(windows.records, "charge")
        by_row = defaultdict(list)
        for row, charge in zip(rows.tolist(), block, strict=True):
            if self._has_valid(charge):
                by_row[row].append(charge)
        for row in range(len(windows)):
            charges = by_row.get(row, [])
            if charges or state.last_charges:
                charged[row] = bool(charges)
                for tag, total in self._sum_new_charges(state, charges, windows.end(row)).items():
                    tonnes[tag][row] = total
        for tag, column in tonnes.items():
            read = values.get(tag, nan)
            values[tag] = or_else(or_else(read, 0) + column, read)
        return charged

    def _sum_new_charges(self, state: AlignmentState, charges: list[Record], end: datetime) -> dict[str, float]:
        """Sum each tag's tonnes, without copies that came by another route, in this hour or at the end of the last."""
        counted = Counter(distinct_charges(state.last_charges))
        every = [*state.last_charges, *charges]
        state.last_charges = [record for record in every if end - record.time <= SAME_CHARGE_WINDOW]
        tonnes: dict[str, float] = {}
        for _, tag, weight in (Counter(distinct_charges(every)) - counted).elements():
            if self._is_in_range(tag, weight):
                tonnes[tag] = tonnes.get(tag, 0.0) + weight
        return tonnes

    def _calculate(
        self, state: AlignmentState, key: str, ends: Array, values: Columns, off_blast: Array
    ) -> dict[str, Array]:
        if not self.calculator:
            return {}
        look_back = state.look_backs.setdefault(key, LookBack())
        calculated = look_back.calculate(self.calculator, ends, values, HOUR.total_seconds(), off_blast)
        return {name: calculated[name] for name in self.formulas}

    def _with_derived(self, state: AlignmentState, ends: Array, values: Columns, off_blast: Array) -> Columns:
        # A zone that has no value in any of these hours is still one of the furnace's.
        zones = {zone: np.full(len(ends), nan) for zone in numbered("heat_load", self.ranges)}
        derived = derive_columns({**zones, **values}, self.constants, off_blast, self.formulas)
        iron = or_else(derived.get("theoretical_iron", nan), np.where(off_blast, 0, nan))
        output = self._daily_output(state, ends, iron)
        if "utilisation_coefficient" not in self.formulas:
            derived["utilisation_coefficient"] = or_else(derived.get("utilisation_coefficient", nan), output)
        tags = list(derived)
        valid = self._in_range(tags, to_table(derived, tags, len(ends)))
        return to_columns(tags, or_else(to_table(values, tags, len(ends)), valid))

    def _daily_output(self, state: AlignmentState, ends: Array, iron: Array) -> Array:
        known = ~np.isnan(iron)
        times = np.array([*(to_microseconds(time) for time, _ in state.iron), *ends[known].tolist()], np.int64)
        tonnes = [*(made for _, made in state.iron), *iron[known].tolist()]
        firsts, stops = times.searchsorted([ends - _DAY_US, ends], side="right").tolist()
        state.iron = [(from_microseconds(times.item(place)), tonnes[place]) for place in range(firsts[-1], stops[-1])]
        if not self.constants.volume_m3:
            return np.full(len(ends), nan)
        days = (tonnes[first:stop] for first, stop in zip(firsts, stops, strict=True))
        per_hour = np.array([fmean(day) if len(day) >= _MIN_HOURS_FOR_DAILY_OUTPUT else nan for day in days])
        return np.asarray(utilisation_coefficient(DAY / HOUR * per_hour, self.constants.volume_m3))

    def _spoils_index(self, rescaled: frozenset[str], windows: Windows, row: int) -> bool:
        """Whether a parameter depends on a tag in another unit. Going on without it would shift the index for days."""
        valid = set(compress(windows.tags, ~np.isnan(windows.means[row])))
        invalid = set(compress(windows.tags, ~np.isnan(windows.invalid[row])))
        # Other invalid values are more often a dead analyser, which the index does without.
        sent = frozenset(valid | invalid.intersection(BLAST_TAGS))
        gas = _GAS & (valid | invalid)
        if gas <= rescaled:
            sent |= gas
        return _loses_parameter(sent, rescaled, self.constants)

    def _in_range(self, tags: Sequence[str], table: Array) -> Array:
        low, high = np.transpose([self.ranges.get(tag, (nan, nan)) for tag in tags])
        return np.where((low <= table) & (table <= high), table, nan)

    def _is_in_range(self, tag: str, value: float) -> bool:
        return tag in self.ranges and self.ranges[tag][0] <= value <= self.ranges[tag][1]

    def _has_valid(self, record: Record) -> bool:
        return any(self._is_in_range(tag, value) for tag, value in record.values.items())


def _without_tags(sample: Record, tags: Collection[str]) -> Record:
    values = {tag: value for tag, value in sample.values.items() if tag not in tags}
    return sample.model_copy(update={"values": values})


def _has_any(table: Array) -> Array:
    return np.asarray(~np.isnan(table).all(axis=1))


def _update_last_off_blast(state: AlignmentState, ends: Array, off_blast: Array) -> Array:
    """Return, for each hour, the end of the last one off blast."""
    earlier = to_microseconds(state.last_off_blast) if state.last_off_blast else NEVER
    last = np.maximum.accumulate(np.where(off_blast, ends, earlier))
    if off_blast.any():
        state.last_off_blast = from_microseconds(last.item(-1))
    return last


def _is_whole(state: AlignmentState, windows: Windows, charged: Array) -> Array:
    """Whether each hour's data covers it about as fully as that of the hours before."""
    recent = state.minutes
    coverage = np.full(len(windows), nan)
    for row, minutes in enumerate(windows.minutes.tolist()):
        if recent:
            coverage[row] = minutes / median(recent)
        if minutes:
            recent = [*recent, minutes][-_COVERAGE_HISTORY_H:]
    state.minutes = recent
    earlier = to_microseconds(state.last_charged) if state.last_charged else -_DAY_US
    last_charged = np.maximum.accumulate(np.where(charged, windows.ends, earlier))
    if charged.any():
        state.last_charged = from_microseconds(last_charged.item(-1))
    # Without a reading of it, production rests on the sum of the charges, which part of an hour understates.
    iron = to_columns(windows.tags, windows.means).get("theoretical_iron", nan)
    is_summed = np.isnan(iron) & (windows.ends - last_charged < _DAY_US)
    return np.where(is_summed, charged & (coverage >= _COVERAGE_FOR_SUMS), ~(coverage < _COVERAGE_FOR_MEANS))


def _lacks_analysis(laboratory: Laboratory, refused: Sequence[RefusedValue], ends: Array) -> Array:
    """Whether a parameter is still analysed, but only in another unit. One mistyped value does not count."""
    is_recent: dict[str, Array] = defaultdict(lambda: np.zeros(len(ends), bool))
    for row, tag, time in refused:
        is_recent[tag][row : ends.searchsorted(to_microseconds(time) + AGE_LIMIT_US, side="right")] = True
    lacks = np.zeros(len(ends), bool)
    for tag in filter(_is_parameter, is_recent):
        rows = np.flatnonzero(is_recent[tag])
        lacks[rows] |= ~laboratory.has(tag, ends[rows], rows)
    return lacks


def _choose_obstacles(stale: Array, off_blast: Array, whole: Array) -> list[State | None]:
    choices = State.STALE, State.OFF_BLAST, State.INCOMPLETE, None
    return [choices[first] for first in np.argmax([stale, off_blast, ~whole, whole], axis=0).tolist()]


def _update_lost(state: AlignmentState, hours: AlignedHours) -> Columns:
    """Remember the hours' levels, and return the last ones of the tags that each lacks."""
    tags = sorted({*hours.levels, *state.last_values})
    earlier = [state.last_values.get(tag) for tag in tags]
    levels = np.where(hours.usable[:, None], to_table(hours.levels, tags, len(hours)), nan)
    values = np.vstack([[last[1] if last else nan for last in earlier], levels])
    rows = last_true_rows(~np.isnan(values))[1:]
    times = np.where(rows, hours.ends[rows - 1], [to_microseconds(last[0]) if last else NEVER for last in earlier])
    kept = np.where(hours.ends[:, None] - times <= _LOST_VALUE_KEPT_US, np.take_along_axis(values, rows, axis=0), nan)
    newest = zip(tags, times[-1].tolist(), kept[-1].tolist(), strict=True)
    state.last_values = {tag: (from_microseconds(time), value) for tag, time, value in newest if not isnan(value)}
    return to_columns(tags, np.where(hours.usable[:, None] & np.isnan(levels), kept, nan))


@lru_cache(100)
def _loses_parameter(sent: frozenset[str], rescaled: frozenset[str], constants: Constants) -> bool:
    return any(map(_is_parameter, derivable_tags(sent, constants) - derivable_tags(sent - rescaled, constants)))


def _is_parameter(tag: str) -> bool:
    return tag in TAGS and TAGS[tag].better is not Better.NEITHER
