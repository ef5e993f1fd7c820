"""Time-weighted means, in which a tag that is sent only on change keeps its value until the next. Times are seconds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated

import msgspec
from pydantic import Field

from tuyere.durations import HOUR
from tuyere.plant.blast import BLAST_TAGS, GAUGE_TAGS, is_shut_off
from tuyere.streams.rhythm import (
    LONGEST_HOLD_S,
    SAMPLES_COVERED,
    FeedRhythm,
    GroupRhythm,
    TagRhythm,
    find_on_change_tags,
)
from tuyere.streams.runs import JITTER, RegularRun, RunSums
from tuyere.streams.state import packed

# A deadband as a share of the value: the one assumed until a change shows it, and the largest.
ASSUMED_DEADBAND = 0.02
WIDEST_DEADBAND = 0.05
CHANGES_AVERAGED = 5
# A rod stands still for as long as the burden hangs.
SHORTEST_ROD_HOLD_S = (2 * HOUR).total_seconds()
# These tags come from one system. Together they change more often, and so show sooner that it has died.
BLAST_GROUPS = (BLAST_TAGS, (*BLAST_TAGS, "pressure_drop", "permeability"))


class TagAccumulator(msgspec.Struct, forbid_unknown_fields=True):
    """One tag's last reading, and its sums for the open window. The time from `since` on is not yet in `total`."""

    time: float
    since: float
    value: float | None = None
    is_valid: bool = False
    is_held: bool = False
    deadband: float | None = None
    rhythm: TagRhythm = msgspec.field(default_factory=TagRhythm)
    count: int = 0
    total: float = 0.0
    weight: float = 0.0
    extremes: tuple[float, float] | None = None

    def add_weight(self, seconds: float) -> None:
        """Count the last value for this many seconds."""
        if seconds > 0 and self.is_valid and self.value is not None:
            self.total += self.value * seconds
            self.weight += seconds
            self.include(self.value, self.value)

    def include(self, low: float, high: float) -> None:
        lowest, highest = self.extremes or (low, high)
        self.extremes = low if low < lowest else lowest, high if high > highest else highest

    def move_to(self, time: float, value: float | None, *, skipped: bool) -> None:
        """End the last value at `time`. `skipped` means that other tags were sent since that value."""
        rhythm = self.rhythm
        gap = time - self.time
        if self.is_held or (self.count and skipped and not rhythm.is_regular):
            self.add_weight(time - self.since)
        elif self.count:
            self.add_weight(min(gap, SAMPLES_COVERED * rhythm.gap or gap))
        if skipped and self.is_valid and self.value and value is not None and value != self.value:
            change = min(abs(value - self.value), WIDEST_DEADBAND * abs(self.value))
            earlier = self.deadband or change
            self.deadband = earlier + (change - earlier) / CHANGES_AVERAGED
        if gap > 0:
            rhythm.add(gap, skipped=skipped)


@dataclass(slots=True)
class WindowAverages:
    """One window's figures, as `Window` describes them."""

    means: dict[str, float]
    extremes: dict[str, tuple[float, float]]
    held: dict[str, float]
    invalid: dict[str, float]


@dataclass(slots=True)
class Averager:
    """Averages runs of rows, which must be added in order of time."""

    tracks: Annotated[dict[str, TagAccumulator], packed(dict[str, TagAccumulator])] = field(default_factory=dict)
    feed: FeedRhythm = field(default_factory=FeedRhythm)
    blast: list[GroupRhythm] = field(default_factory=lambda: [GroupRhythm() for _ in BLAST_GROUPS])
    last_row_at: Annotated[float | None, Field(validation_alias="heard")] = None
    has_runs: bool = False  # a run has ended in the open window
    is_holding: bool = False

    def add(self, run: RegularRun, sums: RunSums | None) -> None:
        """Add a finished run. `sums` covers its rows that lie in the open window."""
        if self.last_row_at is not None and run.first > self.last_row_at:
            self._add_gap(self.last_row_at, run.first)
        if run.gap:
            self.feed.add(run.gap, run.rows - 1)
        for tags, group in zip(BLAST_GROUPS, self.blast, strict=True):
            if not run.values.keys().isdisjoint(tags):
                group.add(run.first, run.last, run.rows)
        for tag, value in (run.values | run.unusable).items():
            track = self.tracks.get(tag)
            if track:
                track.move_to(run.first, run.values.get(tag), skipped=track.time != self.last_row_at)
            else:
                track = TagAccumulator(run.first, run.first)
                self.tracks[tag] = track
            if run.gap:
                track.rhythm.add(run.gap, run.rows - 1)
            track.time = run.last
            track.since = run.last
            track.value = value
            track.is_valid = tag in run.values
        if sums:
            self._add_sums(run, sums)
        self.last_row_at = run.last
        self.has_runs = True

    def correct(self, late: Mapping[str, float]) -> None:
        """Hold late values of the tags that are sent on change."""
        for tag in late.keys() & self.tracks.keys():
            if (track := self.tracks[tag]).is_held and not track.count:
                track.value = late[tag]
                track.is_valid = True

    def close(self, end: float, step: float) -> WindowAverages:
        """Close the open window, and return its figures."""
        averages = WindowAverages({}, {}, {}, {})
        holds = dict(self._max_holds(step))
        silent_from = (self.last_row_at or 0) + self.feed.longest_quiet
        is_live = end <= silent_from or end - step < (self.last_row_at or 0)
        # The last of evenly spaced rows stands for one scan, as the others do.
        boundary = end + min(self.feed.scan, step)
        for tag, track in self.tracks.items():
            track.is_held = tag in holds and (end - track.time <= holds[tag] or track.count > 0)
            if not track.is_held:
                track.add_weight((track.rhythm.gap or step) if track.count else 0)
            elif is_live:
                track.add_weight((boundary if end <= silent_from else silent_from) - track.since)
                if not track.is_valid and track.value is not None:
                    averages.invalid[tag] = track.value
            if track.extremes:
                low, high = track.extremes
                averages.means[tag] = track.total / track.weight if low < high and track.weight else low
                if track.count > 1 or low < high:
                    averages.extremes[tag] = track.extremes
            if is_live and tag in holds and (track.extremes or track.is_held):
                averages.held[tag] = track.deadband or ASSUMED_DEADBAND * abs(track.value or 0)
            track.since = boundary
            track.count = 0
            track.total = 0.0
            track.weight = 0.0
            track.extremes = None
        self.has_runs = False
        self.is_holding = bool(holds)
        return averages

    def held_times(self, start: float, until: float) -> Iterator[float]:
        """Yield the times after the last row, a scan or a minute apart, at which held values stand in for rows."""
        if self.last_row_at is not None:
            stride = max(self.feed.scan, 60)
            time = self.last_row_at + stride * (max(start - self.last_row_at, 0) // stride + 1)
            while time <= min(until, self.last_row_at + self.feed.longest_quiet):
                yield time
                time += stride

    def _add_sums(self, run: RegularRun, sums: RunSums) -> None:
        """Count the run's rows. The last one gets its weight later, when it is known how long it stood."""
        [count] = sums.counts
        tracks = [self.tracks[tag] for tag in sums.tags]
        for track in tracks:
            track.count += count
        if count > 1:
            figures = sums.totals[0].tolist(), sums.lows[0].tolist(), sums.highs[0].tolist()
            for tag, track, total, low, high in zip(sums.tags, tracks, *figures, strict=True):
                track.total += (total - run.values[tag]) * run.gap
                track.weight += (count - 1) * run.gap
                track.include(low, high)

    def _add_gap(self, start: float, end: float) -> None:
        """Account for the time between two runs. No value is held through an outage of the whole feed."""
        gap = end - start
        for track in self.tracks.values() if self.is_holding and gap > self.feed.longest_quiet else ():
            if track.is_held:
                track.add_weight(start + self.feed.longest_quiet - track.since)
                track.since = max(track.since, end)
        if gap > max(self.feed.longest_quiet, SAMPLES_COVERED * self.feed.scan):
            for group in self.blast:
                group.skip_outage(gap)
        self.feed.add(gap)

    def _is_blast_lost(self) -> bool:
        """Return whether other tags have gone on for too long without any blast tag."""
        values = {tag: track.value for tag in BLAST_TAGS if (track := self.tracks.get(tag)) and track.value is not None}
        is_stopped = any(is_shut_off(tag, values[tag]) for tag in GAUGE_TAGS if tag in values)
        # The wind and the top pressure are controlled, so without a blast pressure a long silence is ordinary.
        if is_stopped or values.keys() <= {"blast_volume", "top_pressure"}:
            return False
        return any(group.is_overdue(self.last_row_at or 0, self.feed.scan) for group in self.blast)

    def _max_holds(self, step: float) -> Iterator[tuple[str, float]]:
        """Yield each tag whose value may be held, with the longest time that it may."""
        is_blast_lost = self._is_blast_lost()
        for tag in find_on_change_tags({tag: track.rhythm for tag, track in self.tracks.items()}):
            track = self.tracks[tag]
            rhythm = track.rhythm
            if rhythm.is_regular:
                # Many historians repeat a steady value every few minutes.
                if rhythm.gap > step * (1 + JITTER):
                    yield tag, SAMPLES_COVERED * rhythm.gap
            elif track.value is not None and is_shut_off(tag, track.value):
                yield tag, LONGEST_HOLD_S
            elif tag.startswith("stockline"):
                yield tag, max(rhythm.max_hold_s, SHORTEST_ROD_HOLD_S)
            else:
                yield tag, 0 if is_blast_lost and tag in BLAST_TAGS else rhythm.max_hold_s
