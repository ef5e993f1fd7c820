"""Distinguishes tags that are sent at fixed intervals from those that are sent only when they change.

A historian with a deadband sends nothing for a steady tag, and neither does a dead instrument. The gaps so far show
which it is: even ones, or uneven ones during which other tags were sent. Times are in seconds.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Struct
from pydantic import Field

from tuyere.durations import DAY, HOUR, MINUTE

# A gap this many times the one before, in which other tags were sent, is a pause.
PAUSE_RATIO = 1.8
# A tag is sent on change if this share of its gaps are pauses, and at fixed intervals if next to none are.
FEWEST_PAUSES = 3
ON_CHANGE_SHARE = 0.15
REGULAR_SHARE = 0.02
FEWEST_REGULAR_GAPS = 10
# With this many tags sent on change, so is any other that has not shown itself to be regular.
MIN_ON_CHANGE_TAGS = 2
SPARSE_SHARE = 0.25
GAPS_REMEMBERED = 1000
# After this many gaps without a pause, the earlier ones are forgotten.
REGULAR_STREAK = 200
# A sample of a regular tag stands for itself and for two that are missed.
SAMPLES_COVERED = 3
# A steady value holds for this many of its tag's mean gaps. The mean starts from one long gap.
GAPS_HELD = 100
FIRST_GAP_S = HOUR.total_seconds()
LONGEST_HOLD_S = (7 * DAY).total_seconds()
# A feed may be quiet for three of its longest gaps, but for no more than this many of its mean ones.
QUIET_GAPS = 30
SHORTEST_QUIET_S = (2 * MINUTE).total_seconds()
LONGEST_QUIET_S = (30 * MINUTE).total_seconds()
QUIET_HALF_LIFE_S = (12 * HOUR).total_seconds()
# Some tags of a feed may be quiet for this many scans, however often they were sent.
QUIET_SCANS = 10
_SCAN_GROWTH = 1.01


class TagRhythm(Struct, forbid_unknown_fields=True):
    """The gaps between one tag's values. `gap` is the latest, but at most triples at a time. `span` is their sum."""

    gap: float = 0.0
    gaps: float = 0.0
    span: float = 0.0
    pauses: float = 0.0
    streak: int = 0

    def add(self, gap: float, count: int = 1, *, skipped: bool = False) -> None:
        """Add `count` equal gaps. `skipped` means that other tags were sent in between."""
        if skipped and 0 < PAUSE_RATIO * self.gap <= gap:
            self.pauses += 1
            self.streak = 0
        else:
            self.streak += count
        self.gap = gap if count > 1 or not self.gap else min(gap, SAMPLES_COVERED * self.gap)
        self.gaps += count
        self.span += gap * count
        if self.streak >= REGULAR_STREAK:
            self.pauses = 0.0
        limit = REGULAR_STREAK if self.streak >= REGULAR_STREAK else GAPS_REMEMBERED
        if self.gaps > limit:
            kept = limit / 2 / self.gaps
            self.gaps *= kept
            self.span *= kept
            self.pauses *= kept

    @property
    def is_on_change(self) -> bool:
        return self.pauses >= FEWEST_PAUSES and self.pauses >= ON_CHANGE_SHARE * self.gaps

    @property
    def is_regular(self) -> bool:
        steady = self.gaps >= FEWEST_REGULAR_GAPS and self.streak >= SAMPLES_COVERED
        return steady and self.pauses <= REGULAR_SHARE * self.gaps

    @property
    def max_hold_s(self) -> float:
        """How long the tag may be steady before it is more likely dead."""
        return min(GAPS_HELD * (self.span + FIRST_GAP_S) / (self.gaps + 1), LONGEST_HOLD_S)


def find_on_change_tags(rhythms: Mapping[str, TagRhythm]) -> list[str]:
    """Return the tags whose silence may mean a steady value. A tag that seldom changes is judged by the others."""
    on_change = [tag for tag, rhythm in rhythms.items() if rhythm.is_on_change]
    # Soon after a start, the sign is that some tags have paused and many have hardly been sent.
    paused = sum(rhythm.pauses > 0 for rhythm in rhythms.values())
    sparse = sum(one.gaps < FEWEST_REGULAR_GAPS or one.pauses > ON_CHANGE_SHARE * one.gaps for one in rhythms.values())
    is_likely = paused >= MIN_ON_CHANGE_TAGS and sparse >= max(FEWEST_PAUSES, SPARSE_SHARE * len(rhythms))
    return list(rhythms) if is_likely or len(on_change) >= MIN_ON_CHANGE_TAGS else on_change


@dataclass(slots=True)
class FeedRhythm:
    """The gaps between rows of any tags. `scan` is about the shortest, and `longest_quiet` the most that is usual."""

    scan: float = 0
    mean: float = 0
    longest: float = 0
    gaps: int = 0
    longest_quiet: float = SHORTEST_QUIET_S

    def add(self, gap: float, count: int = 1) -> None:
        # An outage must not make the next one look ordinary.
        usual = min(gap, self.longest_quiet) if self.gaps else gap
        self.scan = min(gap, _SCAN_GROWTH * self.scan) if self.gaps and count == 1 else gap
        self.gaps = min(self.gaps + count, GAPS_REMEMBERED)
        self.mean += (usual - self.mean) * min(count / self.gaps, 1)
        self.longest = max(usual, self.longest * 0.5 ** (usual * count / QUIET_HALF_LIFE_S))
        quiet = min(SAMPLES_COVERED * self.longest, QUIET_GAPS * self.mean, LONGEST_QUIET_S)
        self.longest_quiet = max(quiet, SHORTEST_QUIET_S)


@dataclass(slots=True)
class GroupRhythm:
    """The gaps between rows that have any tag of a group."""

    rows: FeedRhythm = field(default_factory=FeedRhythm)
    last_row_at: Annotated[float | None, Field(validation_alias="heard")] = None

    def add(self, first: float, last: float, count: int) -> None:
        """Add evenly spaced rows."""
        if self.last_row_at is not None and first > self.last_row_at:
            self.rows.add(first - self.last_row_at)
        if last > first:
            self.rows.add((last - first) / (count - 1), count - 1)
        self.last_row_at = last

    def skip_outage(self, seconds: float) -> None:
        """Do not count a time in which the whole feed was silent."""
        if self.last_row_at is not None:
            self.last_row_at += seconds

    def is_overdue(self, now: float, scan: float) -> bool:
        rows = self.rows
        usual = min(SAMPLES_COVERED * rows.longest, QUIET_GAPS * rows.mean)
        # The first few gaps say little about the longest.
        allowed = max(usual + FIRST_GAP_S / (rows.gaps + 1), QUIET_SCANS * scan, SHORTEST_QUIET_S)
        return self.last_row_at is not None and now - self.last_row_at > allowed
