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

_HOURS_THAT_MAKE_A_DAY = 20
_HOURS_OF_PRECEDENT = 5
# After this, a value that is no longer measured says too little of the furnace to hold back a grade.
_LOST_FOR = 3 * DAY
_COVERAGE_FOR_MEANS = 0.5
_COVERAGE_FOR_SUMS = 0.9
_FROZEN_FEED_H, _FROZEN_TAG_H = 2, 8
# In blast, these are neither at zero nor held at a set point.
_NEVER_STILL = (
    *("blast_volume", "blast_pressure", "pressure_drop", "permeability", "heat_load"),
    *("top_co", "top_co2", "gas_utilisation"),
)
_NEVER_ZERO = (*_NEVER_STILL, "top_pressure", "blast_velocity", "blast_kinetic_energy")
_GAS = frozenset({"top_co", "top_co2", "gas_utilisation"})


@dataclass(frozen=True)
class AlignedHour:
    """The hour ending at `end`: what was measured and derived, the analyses in force, and any state that rules out
    an index. `blowing_since` is the end of the last hour off blast. `lost` has the last level of each tag that
    this hour lacks, and a working hour of the last days had.
    """

    end: datetime
    measured: dict[str, float]
    analyses: dict[str, LabValue]
    blowing_since: datetime | None
    obstacle: State | None
    lost: dict[str, float] = field(default_factory=dict)

    @property
    def values(self) -> dict[str, float]:
        return self.measured | {tag: analysis.value for tag, analysis in self.analyses.items()}

    @property
    def levels(self) -> dict[str, float]:
        """The same, with the level of the last hours' casts in place of the latest cast."""
        return self.values | {tag: each.level for tag, each in self.analyses.items() if each.level is not None}

    @property
    def blowing_values(self) -> dict[str, float]:
        return {} if self.obstacle else self.values


class AlignmentState(BaseModel):
    """What outlives an hour: the analyses, the last day's iron and stoppage, and how data usually comes."""

    laboratory: LabSamples = Field(default_factory=LabSamples)
    iron: list[tuple[datetime, float]] = []
    minutes: list[int] = []
    unchanged: dict[str, tuple[float, int]] = {}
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
    usual: dict[str, float] = {}  # to tell a tag that comes in another unit
    utc_offset_s: int  # so that hours are the plant's own where its zone is not whole hours from UTC

    @property
    def window_spec(self) -> WindowSpec:
        return WindowSpec(HOUR, timedelta(seconds=self.utc_offset_s), frozenset(self.ranges), self.ranges)

    def align(self, carried: AlignmentState, window: Window) -> AlignedHour:
        """The hour of a window, updating `carried`. Windows must come in order, cut by `cut`."""
        # An hour in which the blast went off or came on is no more a working hour than one spent off.
        rescaled = self._in_another_unit(carried, window)
        means = {tag: value for tag, value in window.means.items() if tag not in rescaled}
        lowest = means | {tag: low for tag, (low, _) in window.extremes.items() if tag not in rescaled}
        off_blast = window.logged_off_blast or bool(self.gauge.off_blast(lowest))
        off_blast |= carried.last_off_blast == window.end - HOUR and bool(self.gauge.may_be_idling(lowest))
        readings = self._valid(means)
        readings = readings if off_blast else self._believable(carried, readings, lowest, window.held)
        values = dict(readings)
        charges = [record for record in window.records if record.type == "charge" and self._valid(record.values)]
        for tag, tonnes in self._new_charges(carried, charges, window.end).items():
            values[tag] = values.get(tag, 0.0) + tonnes
        self.receive(carried, window.records)
        carried.laboratory.forget(window.end)

        derived = derive(values, self.constants, off_blast=off_blast)
        iron = derived.get("theoretical_iron", 0.0 if off_blast else None)
        derived = self._daily_output(carried, window.end, iron) | derived

        whole = self._is_whole(carried, window, charged=bool(charges)) and not self.gauge.in_doubt(lowest)
        whole &= not (self._spoils_index(rescaled, window) or self._lacks_analysis(carried, window.end))
        obstacle = (
            State.STALE if not readings else State.OFF_BLAST if off_blast else None if whole else State.INCOMPLETE
        )
        if obstacle is State.OFF_BLAST:
            carried.last_off_blast = window.end
        analyses = carried.laboratory.at(window.end, carried.last_off_blast)
        hour = AlignedHour(window.end, self._valid(derived) | values, analyses, carried.last_off_blast, obstacle)
        return replace(hour, lost=_lost(carried, hour))

    def receive(self, carried: AlignmentState, records: Iterable[Record]) -> None:
        """Take in any analyses among the records. Taking one in twice changes nothing."""
        for record in records:
            if record.type == "lab":
                rescaled = [
                    tag
                    for tag, v in record.values.items()
                    if explain_impossible_value(tag, v, self.usual.get(tag, nan))
                ]
                times = carried.analysed_in_another_unit
                times |= {tag: max(record.time, times.get(tag, record.time)) for tag in rescaled}
                values = {tag: value for tag, value in self._valid(record.values).items() if tag not in rescaled}
                carried.laboratory.receive(record.model_copy(update={"values": values}))

    def _in_another_unit(self, carried: AlignmentState, window: Window) -> Collection[str]:
        values = {**window.invalid, **window.means}
        before = carried.last_means
        blank = [tag for tag in BLAST_TAGS if tag not in values and tag in before]
        step = {tag: TagStep(nan, nan, nan, nan, nan, went_blank=True) for tag in blank}
        for tag, value in values.items():
            low, high = window.extremes.get(tag, (value, value))
            usual = self.usual.get(tag, nan)
            if (
                is_reference_tag(tag)
                or tag in carried.unit_changes
                or not usual / NEAR_FACTOR <= low <= high <= usual * NEAR_FACTOR
            ):
                step[tag] = TagStep(value, low, high, before.get(tag, nan), usual)
        update_unit_changes(carried.unit_changes, step, HOUR)
        # The mean of an hour in which the unit changed is no level to compare the next with.
        mixed = [tag for tag, seen in step.items() if seen.high > NEAR_FACTOR**2 * seen.low and tag in before]
        carried.last_means = values | {tag: before[tag] for tag in mixed}
        return carried.unit_changes.keys()

    def _spoils_index(self, rescaled: Collection[str], window: Window) -> bool:
        """Whether a parameter rests on a tag in another unit. Going on without it would shift the index for days."""
        if not rescaled:
            return False
        # Other invalid values are more often a dead analyser, which the index does without.
        sent = {*window.means, *window.invalid.keys() & BLAST_TAGS}
        gas = _GAS & {*window.means, *window.invalid}
        if gas.issubset(rescaled):
            sent |= gas
        lost = derivable_tags(sent, self.constants) - derivable_tags(sent.difference(rescaled), self.constants)
        return any(map(_is_parameter, lost))

    def _lacks_analysis(self, carried: AlignmentState, end: datetime) -> bool:
        """Whether a parameter is still analysed, but only in another unit. One mistyped value does not count."""
        recent = {tag for tag, time in carried.analysed_in_another_unit.items() if end - time <= LAB_AGE_LIMIT}
        return bool(recent) and any(map(_is_parameter, recent.difference(carried.laboratory.at(end, None))))

    def _new_charges(self, carried: AlignmentState, charges: list[Record], end: datetime) -> dict[str, float]:
        """The tonnes of each tag, less copies that came by another route, in this hour or at the end of the last."""
        counted = Counter(distinct_charges(carried.last_charges))
        every = [*carried.last_charges, *charges]
        carried.last_charges = [record for record in every if end - record.time <= SAME_CHARGE_WINDOW]
        tonnes: dict[str, float] = {}
        for _, tag, weight in (Counter(distinct_charges(every)) - counted).elements():
            if self._valid({tag: weight}):
                tonnes[tag] = tonnes.get(tag, 0.0) + weight
        return tonnes

    def _believable(
        self, carried: AlignmentState, readings: dict[str, float], lowest: dict[str, float], held: Collection[str]
    ) -> dict[str, float]:
        """A blowing hour's readings without those of dead or frozen instruments. None, if the whole feed is frozen."""
        carried.unchanged = {
            tag: (value, hours + 1 if isclose(value, last, rel_tol=1e-12) and tag not in held else 0)
            for tag, value in readings.items()
            for last, hours in [carried.unchanged.get(tag, (nan, 0))]
        }
        repeats = {tag: hours for tag, (_, hours) in carried.unchanged.items()}
        if len(repeats) > 1 and min(repeats.values()) >= _FROZEN_FEED_H:
            return {}
        dead = {tag for tag in _NEVER_ZERO if lowest.get(tag) == 0}
        dead |= {tag for tag, usual in self.gauge.usual.items() if lowest.get(tag, usual) < OFF_BLAST_SHARE * usual}
        dead |= {tag for tag in _NEVER_STILL if repeats.get(tag, 0) >= _FROZEN_TAG_H}
        return {tag: value for tag, value in readings.items() if tag not in dead}

    def _is_whole(self, carried: AlignmentState, window: Window, *, charged: bool) -> bool:
        """Whether the hour's data covers it about as fully as that of the hours before."""
        coverage = window.minutes / median(carried.minutes) if carried.minutes else None
        if window.minutes:
            carried.minutes = [*carried.minutes, window.minutes][-_HOURS_OF_PRECEDENT:]
        if charged:
            carried.last_charged = window.end
        if "theoretical_iron" not in window.means and carried.last_charged and window.end - carried.last_charged < DAY:
            # Production rests on the sum of the charges, which part of an hour understates.
            return charged and coverage is not None and coverage >= _COVERAGE_FOR_SUMS
        return coverage is None or coverage >= _COVERAGE_FOR_MEANS

    def _daily_output(self, carried: AlignmentState, end: datetime, iron: float | None) -> dict[str, float]:
        carried.iron = [(time, tonnes) for time, tonnes in carried.iron if end - time < DAY]
        carried.iron += [] if iron is None else [(end, iron)]
        if not self.constants.volume_m3 or len(carried.iron) < _HOURS_THAT_MAKE_A_DAY:
            return {}
        per_day = DAY / HOUR * fmean(tonnes for _, tonnes in carried.iron)
        return {"utilisation_coefficient": utilisation_coefficient(per_day, self.constants.volume_m3)}

    def _valid(self, values: dict[str, float]) -> dict[str, float]:
        return {
            tag: v
            for tag, v in values.items()
            if tag in self.ranges and self.ranges[tag][0] <= v <= self.ranges[tag][1]
        }


def _lost(carried: AlignmentState, hour: AlignedHour) -> dict[str, float]:
    """Remember an hour's levels, and give the last ones of the tags that it lacks."""
    values = {} if hour.obstacle else hour.levels
    gone = {
        tag: (time, value)
        for tag, (time, value) in carried.last_values.items()
        if tag not in values and hour.end - time <= _LOST_FOR
    }
    carried.last_values = gone | {tag: (hour.end, value) for tag, value in values.items()}
    return {tag: value for tag, (_, value) in gone.items()} if values else {}


def _is_parameter(tag: str) -> bool:
    return tag in TAGS and TAGS[tag].better is not Better.NEITHER


def derivable_tags(columns: Collection[str], constants: Constants) -> set[str]:
    """The hourly values that these columns give, directly or by formula."""
    tags = set(derive({name: float(n) for n, name in enumerate(columns, 1)}, constants))
    return tags | ({"utilisation_coefficient"} if constants.volume_m3 and "theoretical_iron" in tags else set())
