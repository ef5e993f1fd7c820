"""The gaps in which the monitor lacked some tags, and what the other tags read meanwhile, for a later review."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from pydantic import BaseModel

from tuyere.messages.results import Verdict, round_significant
from tuyere.messages.schemas import LONGEST_OUTAGE, Readings
from tuyere.plant.blast import GAUGE_TAGS
from tuyere.plant.states import State
from tuyere.plant.tag_types import Kind
from tuyere.plant.tags import known_tag
from tuyere.streams.windows import Window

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

    `rows` has recent steps' means, in the order of `columns`. Only furnace tags are kept, since only they name a fault.
    """

    gaps: list[Gap] = []
    unseen: list[str] = []
    unseen_at: datetime | None = None
    steady: Gap | None = None  # since the blast last changed, if it is sent only on change
    columns: list[str] = []
    rows: dict[datetime, list[float | None]] = {}

    def update(self, tags: list[str], steps: Sequence[tuple[Window, Verdict]]) -> None:
        """Update the gaps from steps that a model of these tags has judged."""
        for window, verdict in steps:
            unseen = tags if verdict.state is State.STALE else verdict.bad_tags
            if unseen or self.unseen:
                self._update_unseen(unseen, window)
            if window.held or self.steady:
                self._update_steady(window)
        now = steps[-1][0].end
        self.gaps = [gap for gap in self.gaps[-MAX_GAPS:] if now - gap.end <= LONGEST_OUTAGE]
        self._keep_rows(tags, steps, now)

    def select_missed(self, late: Iterable[Readings]) -> list[Readings]:
        """Return the readings that fill a gap, in order of time. The others are repeats, or were not missed."""
        found = [readings for readings in late if any(gap.is_filled_by(readings) for gap in self._all_gaps())]
        return sorted(found, key=lambda readings: readings.time)

    def merge(self, late: list[Readings], start: datetime) -> Iterator[Readings]:
        """Merge late readings with what the monitor did see after `start`, in order of time."""
        seen = [self._readings_at(late[0].furnace, time) for time in self.rows if start < time <= late[-1].time]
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

    def _readings_at(self, furnace: str, time: datetime) -> Readings:
        values = {tag: value for tag, value in zip(self.columns, self.rows[time], strict=True) if value is not None}
        return Readings(furnace=furnace, time=time, values=values)

    def _all_gaps(self) -> list[Gap]:
        return [*self.gaps, self.steady] if self.steady else self.gaps

    def _update_steady(self, window: Window) -> None:
        """Count a held blast as a gap. It may be steady, or its link may be down; only late readings show which."""
        held = {tag: window.means[tag] for tag in window.held if tag in window.means}
        wind = [tag for tag in GAUGE_TAGS if tag in held]
        steady = self.steady
        if steady and wind and all(held[tag] == steady.held.get(tag) for tag in wind):
            steady.held = dict(sorted(steady.held.items() & held.items()))
            steady.tags = list(steady.held)
            steady.end = window.end
            return
        if steady and steady.end - steady.start >= BRIDGED_TIME:
            self.gaps.append(steady)
        self.steady = Gap(tags=list(held), start=window.end, end=window.end, held=held) if wind else None

    def _update_unseen(self, unseen: list[str], window: Window) -> None:
        still_unseen = set(unseen).intersection(self.unseen)
        for gap in self.gaps:
            if gap.end == self.unseen_at and not still_unseen.isdisjoint(gap.tags):
                gap.end = window.end
        accounted_for = still_unseen.union(window.means, window.invalid)
        lost = [tag for tag in unseen if tag not in accounted_for and _is_reading(tag)]
        if lost:
            self.gaps.append(Gap(tags=lost, start=window.end - BRIDGED_TIME, end=window.end))
        self.unseen = unseen
        self.unseen_at = window.end

    def _keep_rows(self, tags: list[str], steps: Sequence[tuple[Window, Verdict]], now: datetime) -> None:
        """Keep the good values of the steps that a review may still need."""
        columns = [tag for tag in tags if known_tag(tag) and _is_reading(tag)]
        if columns != self.columns:
            self.columns = columns
            self.rows = {}
        recent = [gap for gap in self._all_gaps() if now - gap.end <= KEPT_AFTER_GAP]
        starts = [gap.start for gap in recent if now - gap.start <= MAX_KEPT_GAP]
        since = min(starts, default=now - BRIDGED_TIME) - LEAD_IN
        self.rows = {time: row for time, row in self.rows.items() if time > since}
        for window, verdict in steps:
            if window.end > since and window.means and columns:
                good = window.means.keys() - verdict.bad_tags
                self.rows[window.end] = [
                    round_significant(window.means[tag]) if tag in good else None for tag in columns
                ]


def _is_reading(name: str) -> bool:
    tag = known_tag(name)
    return tag is None or tag.kind is Kind.READING
