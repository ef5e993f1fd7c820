"""The gaps in which the monitor lacked some tags, and what the other tags read meanwhile, for a later review."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import compress

import numpy as np
from pydantic import BaseModel, Field

from tuyere.durations import from_microseconds, to_microseconds
from tuyere.messages.results import round_significant
from tuyere.messages.schemas import LONGEST_OUTAGE, Readings
from tuyere.messages.sparse import rows_to_dicts
from tuyere.messages.verdicts import Verdicts
from tuyere.plant.blast import GAUGE_TAGS
from tuyere.plant.states import State
from tuyere.plant.tag_types import Kind
from tuyere.plant.tags import known_tag
from tuyere.streams.state import FloatArray, IntArray
from tuyere.streams.windows import Windows

MAX_GAPS = 100
# A tag's last value stands in for a few steps, so a gap began a little before the tag was set aside.
BRIDGED_TIME = timedelta(minutes=2)
# The rules for a slip and a hang look back this far.
LEAD_IN = timedelta(minutes=10)
# The other tags' values are kept for this much of a gap, and for this long after it.
MAX_KEPT_GAP = timedelta(hours=12)
KEPT_AFTER_GAP = timedelta(minutes=30)


class Gap(BaseModel):
    """A time without some tags. If they are sent only on change, `held` has the values that stood in for them."""

    tags: list[str]
    start: datetime
    end: datetime
    held: dict[str, float] = {}
    corrected: dict[str, float] = {}  # by the late readings so far

    def is_filled_by(self, readings: Readings) -> bool:
        return self.start < readings.time <= self.end and not readings.values.keys().isdisjoint(self.tags)


class GapTracker(BaseModel):
    """Follows one furnace's gaps. `unseen` has the tags that the last step lacked.

    `rows` has the good means of the recent steps that end at `times`, in the order of `columns`. Only furnace tags are
    kept, since only they name a fault.
    """

    gaps: list[Gap] = []
    unseen: list[str] = []
    unseen_at: datetime | None = None
    steady: Gap | None = None  # since the blast last changed, if it is sent only on change
    columns: tuple[str, ...] = ()
    times: IntArray = Field(default_factory=lambda: np.zeros(0, np.int64))
    rows: FloatArray = Field(default_factory=lambda: np.zeros((0, 0)))

    def update(self, windows: Windows, verdicts: Verdicts) -> None:
        """Update the gaps from windows that a model has judged."""
        is_unseen = verdicts.is_bad | verdicts.is_in(State.STALE)[:, np.newaxis]
        is_held = ~np.isnan(windows.held)
        if self.unseen or self.steady or is_unseen.any() or is_held.any():
            held = rows_to_dicts(windows.tags, np.where(is_held, windows.means, np.nan))
            # Of steps that lack the same tags and hold none, only the first and the last can change a gap.
            changes = (is_unseen[1:] != is_unseen[:-1]).any(axis=1) | (is_held[1:] | is_held[:-1]).any(axis=1)
            for row in np.flatnonzero(np.r_[True, changes] | np.r_[changes, True]).tolist():
                self._update_unseen(list(compress(windows.tags, is_unseen[row].tolist())), windows, row)
                self._update_steady(held[row], windows.end(row))
        now = windows.end(-1)
        self.gaps = [gap for gap in self.gaps[-MAX_GAPS:] if now - gap.end <= LONGEST_OUTAGE]
        self._keep_rows(windows, verdicts, now)

    def select_missed(self, late: Iterable[Readings]) -> list[Readings]:
        """Return the readings that fill a gap, in order of time. The others are repeats, or were not missed."""
        found = [readings for readings in late if any(gap.is_filled_by(readings) for gap in self._all_gaps())]
        return sorted(found, key=lambda readings: readings.time)

    def merge(self, late: list[Readings], start: datetime) -> Iterator[Readings]:
        """Merge late readings with what the monitor did see after `start`, in order of time."""
        seen = list(self._seen_between(late[0].furnace, start, late[-1].time))
        late_ids = set(map(id, late))
        steady = [gap for gap in self._all_gaps() if gap.held]
        for readings in sorted([*late, *seen], key=lambda each: each.time):
            for gap in steady:
                if not gap.is_filled_by(readings):
                    continue
                if id(readings) in late_ids:
                    gap.corrected |= {tag: value for tag, value in readings.values.items() if tag in gap.held}
                else:
                    readings.values.update(gap.corrected)
            yield readings

    def _seen_between(self, furnace: str, start: datetime, end: datetime) -> Iterator[Readings]:
        is_within = (to_microseconds(start) < self.times) & (self.times <= to_microseconds(end))
        rows = rows_to_dicts(self.columns, self.rows[is_within])
        for time, row in zip(self.times[is_within].tolist(), rows, strict=True):
            values = {tag: round_significant(value) for tag, value in row.items()}
            yield Readings(furnace=furnace, time=from_microseconds(time), values=values)

    def _all_gaps(self) -> list[Gap]:
        return [*self.gaps, self.steady] if self.steady else self.gaps

    def _update_steady(self, held: dict[str, float], end: datetime) -> None:
        """Count a held blast as a gap. It may be steady, or its link may be down; only late readings show which."""
        wind = [tag for tag in GAUGE_TAGS if tag in held]
        steady = self.steady
        if steady and wind and all(held[tag] == steady.held.get(tag) for tag in wind):
            steady.held = dict(sorted(steady.held.items() & held.items()))
            steady.tags = list(steady.held)
            steady.end = end
            return
        if steady and steady.end - steady.start >= BRIDGED_TIME:
            self.gaps.append(steady)
        self.steady = Gap(tags=list(held), start=end, end=end, held=held) if wind else None

    def _update_unseen(self, unseen: list[str], windows: Windows, row: int) -> None:
        if not (unseen or self.unseen):
            return
        end = windows.end(row)
        still_unseen = set(unseen).intersection(self.unseen)
        for gap in self.gaps:
            if gap.end == self.unseen_at and not still_unseen.isdisjoint(gap.tags):
                gap.end = end
        is_sent = ~(np.isnan(windows.means[row]) & np.isnan(windows.invalid[row]))
        accounted_for = still_unseen.union(compress(windows.tags, is_sent.tolist()))
        lost = [tag for tag in unseen if tag not in accounted_for and _is_reading(tag)]
        if lost:
            self.gaps.append(Gap(tags=lost, start=end - BRIDGED_TIME, end=end))
        self.unseen = unseen
        self.unseen_at = end

    def _keep_rows(self, windows: Windows, verdicts: Verdicts, now: datetime) -> None:
        """Keep the good values of the steps that a review may still need."""
        tags, columns = _furnace_readings(windows.tags)
        if tags != self.columns:
            self.columns = tags
            self.times = np.zeros(0, np.int64)
            self.rows = np.zeros((0, len(tags)))
        if not tags:
            return
        recent = [gap for gap in self._all_gaps() if now - gap.end <= KEPT_AFTER_GAP]
        starts = [gap.start for gap in recent if now - gap.start <= MAX_KEPT_GAP]
        since = to_microseconds(min(starts, default=now - BRIDGED_TIME) - LEAD_IN)
        is_kept = (windows.ends > since) & ~np.isnan(windows.means).all(axis=1)
        good = np.where(verdicts.is_bad[is_kept], np.nan, windows.means[is_kept])[:, columns]
        start = self.times.searchsorted(since, "right")
        self.times = np.concatenate([self.times[start:], windows.ends[is_kept]])
        self.rows = np.concatenate([self.rows[start:], good])


@lru_cache(maxsize=2048)
def _furnace_readings(tags: tuple[str, ...]) -> tuple[tuple[str, ...], list[int]]:
    """Return those tags that are known readings, and their columns."""
    columns = [column for column, tag in enumerate(tags) if known_tag(tag) and _is_reading(tag)]
    return tuple(tags[column] for column in columns), columns


def _is_reading(name: str) -> bool:
    tag = known_tag(name)
    return tag is None or tag.kind is Kind.READING
