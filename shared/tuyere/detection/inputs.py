"""Windows as arrays, and which tags to take them for. Training and scoring both go through here."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from itertools import chain, islice
from math import nan
from statistics import median
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from tuyere.detection.memory import Memory
from tuyere.errors import InputError, option
from tuyere.messages.recording import to_message_batches
from tuyere.messages.schemas import MAX_MAGNITUDE
from tuyere.models.modelfile import Array
from tuyere.plant.blast import GAUGE_TAGS, BlastGauge
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.ids import DEFAULT_FURNACE
from tuyere.plant.tag_types import Kind
from tuyere.plant.tags import LAB_AGE_LIMIT, known_tag
from tuyere.streams.assembler import assemble_windows
from tuyere.streams.rhythm import PAUSE_RATIO, TagRhythm, find_on_change_tags
from tuyere.streams.windows import Window, WindowSpec

MISSED_SAMPLES_BRIDGED = 2
STOPPED = "stopped"  # in memory
# This share of the gaps between changes is taken to be one scan long.
_SHORTEST_GAPS = 0.02


class StepBatch(NamedTuple):
    """A row a step and a column a tag, with NaN where nothing was read.

    `lows` and `highs` are each step's extremes. `deadbands` is NaN unless a tag is sent only on change. Then it is how
    far the tag may have moved unreported.
    """

    means: Array
    lows: Array
    highs: Array
    deadbands: Array
    logged_off_blast: Array

    def only(self, columns: list[int]) -> "StepBatch":
        means, lows, highs, deadbands = (table[:, columns] for table in self[:-1])
        return StepBatch(means, lows, highs, deadbands, self.logged_off_blast)


class InputSpec(BaseModel):
    """`hold_steps` gives, for each tag, how many steps its value stands in for missing ones.

    A value outside its tag's `ranges` enters no mean.
    """

    step_s: float
    tags: list[str]
    hold_steps: list[int]
    gauge: BlastGauge
    ranges: dict[str, tuple[float, float]] = {}

    @classmethod
    def learn(cls, history: pd.DataFrame, plant: Plant, furnace: Furnace, step: timedelta) -> Self:
        """An intake of every column of the history."""
        tags = [plant.tag(str(name)) for name in history.columns]
        spacing = sample_intervals(history, plant)
        holds = [
            LAB_AGE_LIMIT if tag.kind is Kind.LAB else MISSED_SAMPLES_BRIDGED * spacing.get(tag.name, step)
            for tag in tags
        ]
        return cls(
            step_s=step.total_seconds(),
            tags=list(history.columns),
            hold_steps=[round(hold / step) for hold in holds],
            gauge=BlastGauge.learn(history, furnace.usual_blast_volume),
            ranges={tag.name: (max(tag.low, -MAX_MAGNITUDE), min(tag.high, MAX_MAGNITUDE)) for tag in tags},
        )

    @property
    def step(self) -> timedelta:
        return timedelta(seconds=self.step_s)

    @property
    def window_spec(self) -> WindowSpec:
        return WindowSpec(self.step, tags=frozenset(self.tags), ranges=self.ranges)

    def steps_in(self, duration: timedelta, fewest: int = 1) -> int:
        return max(fewest, round(duration / self.step))

    def only(self, tags: Collection[str]) -> Self:
        kept = {tag: hold for tag, hold in zip(self.tags, self.hold_steps, strict=True) if tag in tags}
        ranges = {tag: limits for tag, limits in self.ranges.items() if tag in kept}
        return self.model_copy(update={"tags": list(kept), "hold_steps": list(kept.values()), "ranges": ranges})

    def batch_of_windows(self, windows: Sequence[Window]) -> StepBatch:
        """An analysis counts as a reading in the step in which it became known. Only the newest sample does, so a
        correction to an earlier cast does not turn the hearth back. A tag with no valid value keeps its invalid one, so
        that the sensor can be blamed.
        """
        column = {tag: number for number, tag in enumerate(self.tags)}
        blanks = [nan] * len(column)
        means = np.array([list(map(window.means.get, column, blanks)) for window in windows])
        lows = means.copy()
        highs = means.copy()
        unknown = [(nan, nan)] * len(column)
        if rows := [row for row, window in enumerate(windows) if window.extremes]:
            pairs = chain.from_iterable(map(windows[row].extremes.get, column, unknown) for row in rows)
            extremes = np.fromiter(chain.from_iterable(pairs), float).reshape(len(rows), -1, 2)
            lows[rows] = np.fmin(lows[rows], extremes[..., 0])
            highs[rows] = np.fmax(highs[rows], extremes[..., 1])
        deadbands = np.full_like(means, nan)
        for row, window in enumerate(windows):
            if window.held:
                deadbands[row] = list(map(window.held.get, column, blanks))
            for tag in window.invalid.keys() & column.keys() if window.invalid else ():
                means[row, column[tag]] = window.invalid[tag]
            for record in sorted(window.records, key=lambda record: (record.time, record.id)):
                if window.end - record.time > LAB_AGE_LIMIT + self.step:  # old news says nothing of the hearth now
                    continue
                for tag in record.values.keys() & column.keys():
                    if record.time >= window.sampled.get(tag, record.time):
                        means[row, column[tag]] = record.values[tag]
        return StepBatch(means, lows, highs, deadbands, np.array([window.logged_off_blast for window in windows]))

    def batch_of_history(self, history: pd.DataFrame, plant: Plant) -> tuple[pd.DatetimeIndex, StepBatch]:
        """A whole history's step ends and steps, cut as the live monitor will cut them."""
        windows = assemble_windows(to_message_batches(history[self.tags], plant, DEFAULT_FURNACE), self.window_spec)
        ends, parts = [], []
        while batch := list(islice(windows, 10_000)):
            ends += [window.end for window in batch]
            parts.append(self.batch_of_windows(batch))
        if not parts:
            raise InputError("the data has no good reading; check the export")
        return pd.DatetimeIndex(ends), StepBatch(*map(np.concatenate, zip(*parts, strict=True)))

    def fill_gaps(self, memory: Memory, means: Array, deadbands: Array | float = nan) -> tuple[Array, Array]:
        """The values in force at each step, and which tags have been silent for too long to have one."""
        silent = np.isnan(means)
        # A tag that is sent on change has been held already, for as long as it may be.
        was_held = memory.ffill("sent on change", np.where(silent, nan, ~np.isnan(deadbands))) == 1
        overdue = memory.run_length("silent", silent) > np.where(was_held, 0, self.hold_steps)
        return np.where(overdue, nan, memory.ffill("in force", means)), overdue

    def off_blast(self, memory: Memory, values: Array, steps: StepBatch) -> Array:
        """A stoppage goes on until a witness shows more than an idling blower."""
        witnesses = self._by_tag(values)
        off, idling = steps.logged_off_blast | self.gauge.off_blast(witnesses), self.gauge.may_be_idling(witnesses)
        heard = ~np.isnan(values[:, np.isin(self.tags, GAUGE_TAGS)]).all(axis=1)
        return np.asarray(off | (idling & memory.latched(STOPPED, off, heard & ~idling)))

    def in_doubt(self, values: Array) -> Array:
        """The steps in which too little is known to say that the furnace is blowing."""
        return np.broadcast_to(self.gauge.in_doubt(self._by_tag(values)), len(values))

    def _by_tag(self, values: Array) -> dict[str, Array]:
        return dict(zip(self.tags, values.T, strict=True))


def median_interval(values: pd.Series) -> timedelta | None:
    """The usual time between a tag's samples."""
    gaps = values.dropna().index.unique().to_series().diff().dropna()
    return pd.Timedelta(gaps.median()).to_pytimedelta() if len(gaps) else None


def sample_intervals(history: pd.DataFrame, plant: Plant) -> dict[str, timedelta]:
    """How often each reading is sampled. For one that is stored only when it changes, that is not its usual gap."""
    readings = history[[tag for tag in history.columns if plant.tag(tag).kind is Kind.READING]]
    seconds = (pd.DatetimeIndex(readings.index) - readings.index.min()).total_seconds().to_numpy()
    times, row_numbers = np.unique(seconds, return_inverse=True)
    gaps = {}
    rhythms = {}
    for tag, values in readings.items():
        rows = np.unique(row_numbers[values.notna().to_numpy()])
        if len(rows) > 1:
            own = gaps[str(tag)] = np.diff(times[rows])
            pauses = np.count_nonzero((np.diff(rows)[1:] > 1) & (own[1:] >= PAUSE_RATIO * own[:-1]))
            rhythms[str(tag)] = TagRhythm(gaps=len(own), pauses=int(pauses), streak=len(own))
    usual = {tag: float(np.median(own)) for tag, own in gaps.items()}
    if held := find_on_change_tags(rhythms):
        scan = float(np.quantile(np.concatenate(list(gaps.values())), _SHORTEST_GAPS))
        usual |= {tag: scan for tag in held if not rhythms[tag].is_regular}
    return {tag: timedelta(seconds=gap) for tag, gap in usual.items()}


def native_step(history: pd.DataFrame, plant: Plant, asked: timedelta | None) -> timedelta:
    """The spacing of the history's readings. Raises InputError if there is none, or `asked` is shorter."""
    seconds = {tag: gap.total_seconds() for tag, gap in sample_intervals(history, plant).items()}
    if not seconds:
        raise InputError("too little data: no process reading has two values; give a longer stretch of history")
    # Columns of unknown meaning may be analyses, so however many there are, they never slow a furnace's step.
    every, known = list(seconds.values()), [gap for tag, gap in seconds.items() if known_tag(tag)]
    step = timedelta(seconds=max(1, round(min(median(every), median(known or every)))))
    if asked and asked < step:
        raise InputError(
            f"the data has a value every {step.total_seconds():g} s; give a {option('step')} at least that long"
        )
    return step
