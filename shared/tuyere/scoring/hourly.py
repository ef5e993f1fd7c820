"""Bringing readings, analyses and charges to one value an hour."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from math import isclose, nan
from statistics import fmean, median

from pydantic import BaseModel, ConfigDict, Field

from tuyere.durations import DAY, HOUR
from tuyere.messages.charges import SAME_CHARGE_WINDOW, distinct_charges
from tuyere.messages.schemas import Record
from tuyere.plant.blast import BLAST_TAGS, OFF_BLAST_SHARE, BlastGauge
from tuyere.plant.formulas import Constants, derive, utilisation_coefficient
from tuyere.plant.states import State
from tuyere.plant.tag_types import Better
from tuyere.plant.tags import LAB_AGE_LIMIT, TAGS
from tuyere.plant.unit_changes import (
    NEAR_FACTOR,
    TagStep,
    UnitChange,
    explain_impossible_value,
    is_reference_tag,
    update_unit_changes,
)
from tuyere.scoring.laboratory import LabSamples, LabValue
from tuyere.streams.windows import Window, WindowSpec

_MIN_HOURS_FOR_DAILY_OUTPUT = 20
_COVERAGE_HISTORY_H = 5
# After this, a value that is no longer measured is too old to withhold a grade.
_LOST_VALUE_KEPT = 3 * DAY
_COVERAGE_FOR_MEANS = 0.5
_COVERAGE_FOR_SUMS = 0.9
_FROZEN_FEED_H = 2
_FROZEN_TAG_H = 8
# In blast, these are neither at zero nor held at a set point.
_NEVER_STILL = (
    *("blast_volume", "blast_pressure", "pressure_drop", "permeability", "heat_load"),
    *("top_co", "top_co2", "gas_utilisation"),
)
_NEVER_ZERO = (*_NEVER_STILL, "top_pressure", "blast_velocity", "blast_kinetic_energy")
_GAS = frozenset({"top_co", "top_co2", "gas_utilisation"})


@dataclass(frozen=True)
class AlignedHour:
    """One value for each tag, for the hour that ends at `end`."""

    end: datetime
    measured: dict[str, float]  # and derived
    analyses: dict[str, LabValue]
    blowing_since: datetime | None  # the end of the last hour off blast
    obstacle: State | None  # why the hour can have no index
    lost: dict[str, float] = field(default_factory=dict)  # the last level of each tag that lately went missing

    @property
    def values(self) -> dict[str, float]:
        return self.measured | {tag: analysis.value for tag, analysis in self.analyses.items()}

    @property
    def levels(self) -> dict[str, float]:
        """As `values`, with the level of the last hours' casts in place of the latest cast."""
        return self.values | {tag: each.level for tag, each in self.analyses.items() if each.level is not None}


class AlignmentState(BaseModel):
    """What `Alignment` carries from one hour to the next."""

    laboratory: LabSamples = Field(default_factory=LabSamples)
    iron: list[tuple[datetime, float]] = []  # the tonnes made in each hour of the last day
    minutes: list[int] = []  # how many minutes of each of the last hours had data
    unchanged: dict[str, tuple[float, int]] = {}  # each tag's value, and for how many hours it has repeated
    last_charged: datetime | None = None
    last_means: dict[str, float] = {}
    unit_changes: dict[str, UnitChange] = {}
    analysed_in_another_unit: dict[str, datetime] = {}
    last_charges: list[Record] = []
    last_off_blast: datetime | None = None
    last_values: dict[str, tuple[datetime, float]] = {}


class Alignment(BaseModel):
    """Readings are averaged, charges summed and analyses carried forward. Only tags in `ranges` are kept."""

    model_config = ConfigDict(frozen=True)

    ranges: dict[str, tuple[float, float]]
    constants: Constants
    gauge: BlastGauge
    usual: dict[str, float] = {}  # to notice a tag that comes in another unit
    utc_offset_s: int  # so that hours are the plant's own where its zone is not whole hours from UTC

    @property
    def window_spec(self) -> WindowSpec:
        return WindowSpec(HOUR, timedelta(seconds=self.utc_offset_s), tuple(self.ranges), self.ranges)

    def align(self, state: AlignmentState, window: Window) -> AlignedHour:
        """Return a window's hour, and update the state. Windows must follow `window_spec`, and come in order."""
        rescaled = self._update_unit_changes(state, window)
        means = {tag: value for tag, value in window.means.items() if tag not in rescaled}
        # By its lowest values, an hour in which the blast went off or came on also counts as off blast.
        lowest = means | {tag: low for tag, (low, _) in window.extremes.items() if tag not in rescaled}
        off_blast = window.logged_off_blast or bool(self.gauge.off_blast(lowest))
        off_blast |= state.last_off_blast == window.end - HOUR and bool(self.gauge.may_be_idling(lowest))

        readings = self._in_range(means)
        if not off_blast:
            readings = self._drop_dead_readings(state, readings, lowest, window.held)
        values = dict(readings)
        charges = [record for record in window.records if record.type == "charge" and self._in_range(record.values)]
        for tag, tonnes in self._sum_new_charges(state, charges, window.end).items():
            values[tag] = values.get(tag, 0.0) + tonnes
        self.add_analyses(state, window.records)
        state.laboratory.drop_old(window.end)
        derived = derive(values, self.constants, off_blast=off_blast)
        iron = derived.get("theoretical_iron", 0.0 if off_blast else None)
        derived = self._daily_output(state, window.end, iron) | derived

        whole = self._is_whole(state, window, charged=bool(charges)) and not self.gauge.in_doubt(lowest)
        whole &= not (self._spoils_index(rescaled, window) or self._lacks_analysis(state, window.end))
        obstacle = None if whole else State.INCOMPLETE
        if not readings:
            obstacle = State.STALE
        elif off_blast:
            obstacle = State.OFF_BLAST
            state.last_off_blast = window.end
        analyses = state.laboratory.at(window.end, state.last_off_blast)
        hour = AlignedHour(window.end, self._in_range(derived) | values, analyses, state.last_off_blast, obstacle)
        return replace(hour, lost=_update_lost(state, hour))

    def add_analyses(self, state: AlignmentState, records: Iterable[Record]) -> None:
        """Add any analyses among the records. Adding one twice changes nothing."""
        times = state.analysed_in_another_unit
        for record in records:
            if record.type != "lab":
                continue
            values = self._in_range(record.values)
            for tag, value in record.values.items():
                if explain_impossible_value(tag, value, self.usual.get(tag, nan)):
                    times[tag] = max(record.time, times.get(tag, record.time))
                    values.pop(tag, None)
            state.laboratory.add(record.model_copy(update={"values": values}))

    def _update_unit_changes(self, state: AlignmentState, window: Window) -> Collection[str]:
        """Return the tags that now come in another unit than in training."""
        values = {**window.invalid, **window.means}
        before = state.last_means
        blank = [tag for tag in BLAST_TAGS if tag not in values and tag in before]
        step = {tag: TagStep(nan, nan, nan, nan, nan, went_blank=True) for tag in blank}
        for tag, value in values.items():
            low, high = window.extremes.get(tag, (value, value))
            usual = self.usual.get(tag, nan)
            is_near_usual = usual / NEAR_FACTOR <= low <= high <= usual * NEAR_FACTOR
            if is_reference_tag(tag) or tag in state.unit_changes or not is_near_usual:
                step[tag] = TagStep(value, low, high, before.get(tag, nan), usual)
        update_unit_changes(state.unit_changes, step, HOUR)
        # The mean of an hour in which the unit changed is no level to compare the next with.
        mixed = [tag for tag, seen in step.items() if seen.high > NEAR_FACTOR**2 * seen.low and tag in before]
        state.last_means = values | {tag: before[tag] for tag in mixed}
        return state.unit_changes.keys()

    def _spoils_index(self, rescaled: Collection[str], window: Window) -> bool:
        """Whether a parameter depends on a tag in another unit. Going on without it would shift the index for days."""
        if not rescaled:
            return False
        # Other invalid values are more often a dead analyser, which the index does without.
        sent = {*window.means, *window.invalid.keys() & BLAST_TAGS}
        gas = _GAS & {*window.means, *window.invalid}
        if gas.issubset(rescaled):
            sent |= gas
        lost = derivable_tags(sent, self.constants) - derivable_tags(sent.difference(rescaled), self.constants)
        return any(map(_is_parameter, lost))

    def _lacks_analysis(self, state: AlignmentState, end: datetime) -> bool:
        """Whether a parameter is still analysed, but only in another unit. One mistyped value does not count."""
        recent = {tag for tag, time in state.analysed_in_another_unit.items() if end - time <= LAB_AGE_LIMIT}
        return bool(recent) and any(map(_is_parameter, recent.difference(state.laboratory.at(end, None))))

    def _sum_new_charges(self, state: AlignmentState, charges: list[Record], end: datetime) -> dict[str, float]:
        """Sum each tag's tonnes, without copies that came by another route, in this hour or at the end of the last."""
        counted = Counter(distinct_charges(state.last_charges))
        every = [*state.last_charges, *charges]
        state.last_charges = [record for record in every if end - record.time <= SAME_CHARGE_WINDOW]
        tonnes: dict[str, float] = {}
        for _, tag, weight in (Counter(distinct_charges(every)) - counted).elements():
            if self._in_range({tag: weight}):
                tonnes[tag] = tonnes.get(tag, 0.0) + weight
        return tonnes

    def _drop_dead_readings(
        self, state: AlignmentState, readings: dict[str, float], lowest: dict[str, float], held: Collection[str]
    ) -> dict[str, float]:
        """Drop the readings of dead or frozen instruments in an hour on blast, or all if the whole feed is frozen."""
        repeats = {}
        for tag, value in readings.items():
            last, hours = state.unchanged.get(tag, (nan, 0))
            repeats[tag] = hours + 1 if isclose(value, last, rel_tol=1e-12) and tag not in held else 0
        state.unchanged = {tag: (value, repeats[tag]) for tag, value in readings.items()}
        if len(repeats) > 1 and min(repeats.values()) >= _FROZEN_FEED_H:
            return {}
        dead = {tag for tag in _NEVER_ZERO if lowest.get(tag) == 0}
        dead |= {tag for tag, usual in self.gauge.usual.items() if lowest.get(tag, usual) < OFF_BLAST_SHARE * usual}
        dead |= {tag for tag in _NEVER_STILL if repeats.get(tag, 0) >= _FROZEN_TAG_H}
        return {tag: value for tag, value in readings.items() if tag not in dead}

    def _is_whole(self, state: AlignmentState, window: Window, *, charged: bool) -> bool:
        """Whether the hour's data covers it about as fully as that of the hours before."""
        coverage = window.minutes / median(state.minutes) if state.minutes else None
        if window.minutes:
            state.minutes = [*state.minutes, window.minutes][-_COVERAGE_HISTORY_H:]
        if charged:
            state.last_charged = window.end
        if "theoretical_iron" not in window.means and state.last_charged and window.end - state.last_charged < DAY:
            # Production rests on the sum of the charges, which part of an hour understates.
            return charged and coverage is not None and coverage >= _COVERAGE_FOR_SUMS
        return coverage is None or coverage >= _COVERAGE_FOR_MEANS

    def _daily_output(self, state: AlignmentState, end: datetime, iron: float | None) -> dict[str, float]:
        state.iron = [(time, tonnes) for time, tonnes in state.iron if end - time < DAY]
        state.iron += [] if iron is None else [(end, iron)]
        if not self.constants.volume_m3 or len(state.iron) < _MIN_HOURS_FOR_DAILY_OUTPUT:
            return {}
        per_day = DAY / HOUR * fmean(tonnes for _, tonnes in state.iron)
        return {"utilisation_coefficient": utilisation_coefficient(per_day, self.constants.volume_m3)}

    def _in_range(self, values: dict[str, float]) -> dict[str, float]:
        ranges = self.ranges
        return {tag: v for tag, v in values.items() if tag in ranges and ranges[tag][0] <= v <= ranges[tag][1]}


def _update_lost(state: AlignmentState, hour: AlignedHour) -> dict[str, float]:
    """Remember an hour's levels, and return the last ones of the tags that it lacks."""
    values = {} if hour.obstacle else hour.levels
    gone = {
        tag: (time, value)
        for tag, (time, value) in state.last_values.items()
        if tag not in values and hour.end - time <= _LOST_VALUE_KEPT
    }
    state.last_values = gone | {tag: (hour.end, value) for tag, value in values.items()}
    return {tag: value for tag, (_, value) in gone.items()} if values else {}


def _is_parameter(tag: str) -> bool:
    return tag in TAGS and TAGS[tag].better is not Better.NEITHER


def derivable_tags(columns: Collection[str], constants: Constants) -> set[str]:
    """Return the hourly tags that these columns give, directly or by formula."""
    tags = set(derive({name: float(n) for n, name in enumerate(columns, 1)}, constants))
    return tags | ({"utilisation_coefficient"} if constants.volume_m3 and "theoretical_iron" in tags else set())
