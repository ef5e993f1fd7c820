"""A model's inputs: which tags it reads, at what step, and windows as arrays. Fitting and scoring both use this."""

from collections.abc import Collection
from datetime import timedelta
from functools import cached_property, lru_cache
from math import nan
from statistics import median
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from tuyere.detection.memory import Memory
from tuyere.errors import InputError, option
from tuyere.messages.recording import to_message_batches
from tuyere.models.modelfile import Array
from tuyere.plant.blast import GAUGE_TAGS, LOG_OVERRULED_AFTER, BlastGauge
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.ids import DEFAULT_FURNACE
from tuyere.plant.tag_types import Kind
from tuyere.plant.tags import LAB_AGE_LIMIT, known_tag
from tuyere.streams.assembler import WindowAssembler
from tuyere.streams.rhythm import PAUSE_RATIO, TagRhythm, find_on_change_tags
from tuyere.streams.windows import Windows, WindowSpec, valid_ranges

MISSED_SAMPLES_BRIDGED = 2
STOPPED_KEY = "stopped"
# For tags that are sent on change, this quantile of the gaps is taken as the scan interval.
_SCAN_QUANTILE = 0.02


class StepBatch(NamedTuple):
    """Readings with one row per step and one column per tag, and NaN where nothing was read.

    `lows` and `highs` are each step's extremes. `deadbands` is NaN unless a tag is sent only on change. Then it is how
    far the tag may have moved unreported.
    """

    means: Array
    lows: Array
    highs: Array
    deadbands: Array
    logged_off_blast: Array

    def select(self, columns: list[int]) -> "StepBatch":
        means, lows, highs, deadbands = (table[:, columns] for table in self[:-1])
        return StepBatch(means, lows, highs, deadbands, self.logged_off_blast)


class InputSpec(BaseModel):
    """The tags that a model reads, and the length of its step.

    A tag's last value fills a gap of up to its `hold_steps`. A value outside its `ranges` is left out of the means.
    """

    step_s: float
    tags: list[str]
    hold_steps: list[int]
    gauge: BlastGauge
    ranges: dict[str, tuple[float, float]] = {}

    @classmethod
    def fit(cls, history: pd.DataFrame, plant: Plant, furnace: Furnace, step: timedelta) -> Self:
        """The spec that reads every column of the history."""
        tags = [plant.tag(str(name)) for name in history.columns]
        intervals = sample_intervals(history, plant)
        holds = [
            LAB_AGE_LIMIT if tag.kind is Kind.LAB else MISSED_SAMPLES_BRIDGED * intervals.get(tag.name, step)
            for tag in tags
        ]
        return cls(
            step_s=step.total_seconds(),
            tags=list(history.columns),
            hold_steps=[round(hold / step) for hold in holds],
            gauge=BlastGauge.learn(history, furnace.usual_blast_volume),
            ranges=valid_ranges(tags),
        )

    @cached_property
    def step(self) -> timedelta:
        return timedelta(seconds=self.step_s)

    @cached_property
    def window_spec(self) -> WindowSpec:
        return WindowSpec(self.step, tags=tuple(self.tags), ranges=self.ranges)

    @property
    def columns(self) -> dict[str, int]:
        return self.window_spec.columns

    @property
    def holds(self) -> Array:
        """`hold_steps` as an array. It is not cached, since two specs that hold arrays could not be compared."""
        return np.array(self.hold_steps, float)

    def steps_in(self, duration: timedelta, fewest: int = 1) -> int:
        return max(fewest, _steps_in(duration, self.step_s))

    def select(self, tags: Collection[str]) -> Self:
        holds = {tag: hold for tag, hold in zip(self.tags, self.hold_steps, strict=True) if tag in tags}
        ranges = {tag: limits for tag, limits in self.ranges.items() if tag in holds}
        steps = list(holds.values())
        return type(self)(step_s=self.step_s, tags=list(holds), hold_steps=steps, gauge=self.gauge, ranges=ranges)

    def batch_of_windows(self, windows: Windows) -> StepBatch:
        """Take windows of `window_spec`. A tag with only invalid values keeps one, so its sensor can be reported."""
        lows = np.fmin(windows.means, windows.lows)
        highs = np.fmax(windows.means, windows.highs)
        means = np.where(np.isnan(windows.invalid), windows.means, windows.invalid)
        columns = self.columns
        for row in windows.records:
            for tag, value in self._new_analyses(windows, row).items():
                if tag in columns:
                    means[row, columns[tag]] = value
        # A table has far more steps than tags, and NumPy is quickest along the axis that is contiguous.
        means, lows, highs, deadbands = (np.array(table, order="F") for table in (means, lows, highs, windows.held))
        return StepBatch(means, lows, highs, deadbands, windows.logged_off_blast)

    def batch_of_history(self, history: pd.DataFrame, plant: Plant) -> tuple[pd.DatetimeIndex, StepBatch]:
        """Cut a whole history into steps, as the live monitor would. Also returns the end of each step."""
        assembler = WindowAssembler()
        ends = []
        batches = []
        for messages in to_message_batches(history[self.tags], plant, DEFAULT_FURNACE):
            if windows := assembler.advance(messages, self.window_spec):
                ends.append(windows.ends)
                batches.append(self.batch_of_windows(windows))
        if not batches:
            raise InputError("the data has no good reading; check the export")
        times = pd.DatetimeIndex(np.concatenate(ends).view("datetime64[us]"), tz="UTC")
        return times, StepBatch(*map(np.concatenate, zip(*batches, strict=True)))

    def fill_gaps(self, memory: Memory, means: Array, deadbands: Array | float = nan) -> tuple[Array, Array]:
        """Fill short gaps with the last value. Also returns where a tag has been silent for too long for that."""
        silent = np.isnan(means)
        # The windows have already filled a tag that is sent on change, for as long as is allowed.
        on_change = memory.ffill("sent on change", np.where(silent, nan, ~np.isnan(deadbands))) == 1
        overdue = memory.run_length("silent", silent) > np.where(on_change, 0.0, self.holds)
        return np.where(overdue, nan, memory.ffill("in force", means)), overdue

    def logged_stoppage(self, memory: Memory, values: Array, steps: StepBatch) -> Array:
        """The steps in which the log has a stoppage that the readings have not overruled."""
        logged = steps.logged_off_blast
        is_doubted = logged & self.gauge.is_blowing(self._gauge_tags(values)) if logged.any() else logged
        is_wrong = memory.run_length("blowing in stoppage", is_doubted) > self.steps_in(LOG_OVERRULED_AFTER)
        return np.asarray(logged & ~memory.latched("log overruled", is_wrong, ~logged))

    def off_blast(self, memory: Memory, values: Array, logged: Array) -> Array:
        """The steps in which the furnace is stopped. A stoppage lasts until a tag shows more than an idling blower."""
        by_tag = self._gauge_tags(values)
        off = logged | self.gauge.off_blast(by_tag)
        idling = self.gauge.may_be_idling(by_tag)
        has_reading = ~np.logical_and.reduce([np.isnan(column) for column in by_tag.values()])
        return np.asarray(off | (idling & memory.latched(STOPPED_KEY, off, has_reading & ~idling)))

    def blast_unknown(self, values: Array) -> Array:
        """The steps in which too little is known to say that the furnace is blowing."""
        return self.gauge.in_doubt(self._gauge_tags(values)) | np.zeros(len(values), bool)

    def _gauge_tags(self, values: Array) -> dict[str, Array]:
        return {tag: values[:, self.columns[tag]] for tag in GAUGE_TAGS if tag in self.columns}

    def _new_analyses(self, windows: Windows, row: int) -> dict[str, float]:
        """The lab values that arrived in a window, which count as its readings.

        Only the newest sample counts, and only if it is recent: a correction to an earlier cast says nothing about now.
        """
        values = {}
        sampled = windows.sampled[row]
        oldest = windows.end(row) - LAB_AGE_LIMIT - self.step
        for record in sorted(windows.records[row], key=lambda record: (record.time, record.id)):
            for tag, value in record.values.items():
                if record.time >= max(oldest, sampled.get(tag, oldest)):
                    values[tag] = value
        return values


@lru_cache(1000)
def _steps_in(duration: timedelta, step_s: float) -> int:
    return round(duration / timedelta(seconds=step_s))


def sample_intervals(history: pd.DataFrame, plant: Plant) -> dict[str, timedelta]:
    """How often each reading is sampled: its median gap, or the scan interval if it is stored only on change."""
    readings = history[[tag for tag in history.columns if plant.tag(tag).kind is Kind.READING]]
    seconds = (pd.DatetimeIndex(readings.index) - readings.index.min()).total_seconds().to_numpy()
    times, row_numbers = np.unique(seconds, return_inverse=True)
    gaps_by_tag = {}
    rhythms = {}
    for tag, values in readings.items():
        rows = np.flatnonzero(np.bincount(row_numbers[~np.isnan(values.to_numpy(float))]))
        if len(rows) > 1:
            gaps = np.diff(times[rows])
            pauses = np.count_nonzero((np.diff(rows)[1:] > 1) & (gaps[1:] >= PAUSE_RATIO * gaps[:-1]))
            gaps_by_tag[str(tag)] = gaps
            rhythms[str(tag)] = TagRhythm(gaps=len(gaps), pauses=int(pauses), streak=len(gaps))
    intervals = {tag: float(np.median(gaps)) for tag, gaps in gaps_by_tag.items()}
    if on_change := find_on_change_tags(rhythms):
        scan = float(np.quantile(np.concatenate(list(gaps_by_tag.values())), _SCAN_QUANTILE))
        intervals |= {tag: scan for tag in on_change if not rhythms[tag].is_regular}
    return {tag: timedelta(seconds=interval) for tag, interval in intervals.items()}


def native_step(history: pd.DataFrame, plant: Plant, requested: timedelta | None) -> timedelta:
    """The spacing of the history's readings. Raises InputError if there is none, or `requested` is shorter."""
    seconds = {tag: gap.total_seconds() for tag, gap in sample_intervals(history, plant).items()}
    if not seconds:
        raise InputError("too little data: no process reading has two values; give a longer stretch of history")
    # Columns of unknown meaning may be analyses, so however many there are, they never slow a furnace's step.
    of_all = median(seconds.values())
    of_known = median([gap for tag, gap in seconds.items() if known_tag(tag)] or [of_all])
    step_s = max(1, round(min(of_all, of_known)))
    if requested and requested.total_seconds() < step_s:
        raise InputError(f"the data has a value every {step_s} s; give a {option('step')} at least that long")
    return timedelta(seconds=step_s)
