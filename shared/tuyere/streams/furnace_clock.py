"""What the watermark generator keeps for one furnace."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from math import inf
from typing import NamedTuple

from tuyere.durations import DAY, HOUR, step_start
from tuyere.messages.blocks import Block
from tuyere.messages.results import UnscoredCounts
from tuyere.streams import metrics
from tuyere.streams.feed_summary import main_tags
from tuyere.streams.feeds import FeedPolicy, FeedTracker

# Where each tag comes by itself, a furnace has hundreds of feeds. Their policies are then updated less often.
# What is learned is saved only after an update, so the interval must be well short of the silence that stops a feed.
_FEEDS_PER_SECOND = 40
_MAX_UPDATE_INTERVAL_S = 3
# A reading gets its shift from the next tick, so ticks are not skipped for longer than this.
_LONGEST_SKIP_S = 15
# The log's clock may lose this much on this machine's, in seconds a second.
_MAX_CLOCK_DRIFT = 0.01


class ArrivedBlock(NamedTuple):
    block: Block
    arrived_at: datetime
    watermark: float  # the last that was ahead of it in the log


class ArrivedRow(NamedTuple):
    """A row of a block. `tags` are those with a value, and `time` is in Unix seconds."""

    tags: Sequence[str]
    time: float
    is_new: bool
    source: ArrivedBlock


@dataclass
class ReadDelay:
    """Estimates how long a furnace's newest reading was in the log before it was read.

    The log's clock need not agree with this machine's, nor one broker's with another's. So the furnace's reading that
    was lately read most promptly counts as having had no delay, and the estimate errs on the low side.
    """

    seconds: float = 0
    clock_offset_s: float = inf
    updated_at_s: float = 0

    def update(self, arrived_at: float, now_s: float, longest_s: float) -> None:
        offset_s = now_s - arrived_at
        drift_s = _MAX_CLOCK_DRIFT * abs(now_s - self.updated_at_s)
        # The limit also makes it forget an offset from before the log's clock was set back.
        self.seconds = min(max(0, offset_s - self.clock_offset_s - drift_s), longest_s)
        self.clock_offset_s = offset_s - self.seconds
        self.updated_at_s = now_s


@dataclass
class FurnaceClock:
    """One furnace's watermark. `pending` has (time to send, watermark) pairs that wait out the allowed lateness."""

    feeds: FeedTracker = field(default_factory=FeedTracker)
    policies: list[FeedPolicy] = field(default_factory=list)
    shifts: dict[str, float] = field(default_factory=dict)
    unscored: dict[datetime, UnscoredCounts] = field(default_factory=dict)
    seen_at_s: float = 0
    read_delay: ReadDelay = field(default_factory=ReadDelay)
    updated_at_s: float = 0
    next_check_at_s: float = -inf
    is_saved: bool = True
    is_up_to_date: bool = True
    needs_tick: bool = False
    pending: deque[tuple[float, float]] = field(default_factory=deque)
    watermark_sent: float = 0
    may_skip_until_s: float = -inf  # the first tick must end any shifts that the process before this one sent
    watermark_read: float = 0  # the last that came back from the log; readings behind it are late
    # Most messages have the same tags as the one before, and a set of them takes long to make.
    _last_tags: Sequence[str] = ()
    _last_tag_set: frozenset[str] = frozenset()

    def observe(self, arrived: Sequence[ArrivedBlock]) -> list[ArrivedRow]:
        """Let the feeds learn from each row of some blocks, and return the rows."""
        feeds = self.feeds
        rows = []
        for source in arrived:
            block = source.block
            arrived_at = source.arrived_at.timestamp()
            for run in block.runs():
                if run.tags != self._last_tags:
                    self._last_tags = run.tags
                    self._last_tag_set = frozenset(run.tags)
                for time_us in block.times[run.rows].tolist():
                    time = time_us / 1e6
                    is_new = feeds.observe(feeds.tags_sent(self._last_tag_set, run.withdrawn), time, arrived_at)
                    rows.append(ArrivedRow(run.tags, time, is_new, source))
        return rows

    def read_watermark(self, time: datetime) -> None:
        self.watermark_read = max(self.watermark_read, time.timestamp())
        self.watermark_sent = max(self.watermark_sent, self.watermark_read)

    def record_arrival(self, now_s: float) -> None:
        self.seen_at_s = now_s
        self.is_up_to_date = False
        self.needs_tick = True

    def needs_update(self, now_s: float) -> bool:
        count = len(self.feeds.feeds)
        is_due = now_s - self.updated_at_s >= min(count // _FEEDS_PER_SECOND, _MAX_UPDATE_INTERVAL_S)
        return not self.is_up_to_date and (is_due or count != len(self.policies))

    def update_policies(self, now_s: float) -> None:
        self.feeds.forget_old()
        self.policies = self.feeds.policies()
        self.shifts = {tag: each.shift_s for each in self.policies if each.shift_s for tag in each.feed.tags}
        self.updated_at_s = now_s
        self.is_up_to_date = True
        self.is_saved = False

    def record_tick(self, watermark: float, now_s: float) -> None:
        self.watermark_sent = max(self.watermark_sent, watermark)
        self.may_skip_until_s = -inf if self.shifts else now_s + _LONGEST_SKIP_S

    def skip_ticks(self, now_s: float, interval_us: int) -> None:
        """Drop the due ticks that pass no multiple of the interval, and so close no window.

        The last is kept, so that the watermark reaches the end of a feed that stops. So are all that bear on shifts.
        """
        pending = self.pending
        while len(pending) > 1 and pending[0][0] <= now_s < self.may_skip_until_s and not self.shifts:
            if round(pending[0][1] * 1e6) // interval_us > round(self.watermark_sent * 1e6) // interval_us:
                return
            pending.popleft()

    def needs_check(self, now_s: float) -> bool:
        is_tick_due = bool(self.pending) and self.pending[0][0] <= now_s
        return is_tick_due or self.needs_tick or now_s >= self.next_check_at_s

    def log_time(self, now_s: float) -> float:
        """Return the present by the log's clock, which need not agree with this machine's."""
        return self.feeds.heard_at + now_s - self.seen_at_s

    def count_unscored(self, row: ArrivedRow) -> None:
        block, arrived_at, watermark = row.source
        if row.time <= watermark or self.shifts:
            behind_s = round(watermark - (block.valid_until.timestamp() if block.valid_until else row.time), 6)
            if tags := {tag for tag in row.tags if self.shifts.get(tag, 0) <= behind_s}:
                self._add_unscored(tags, arrived_at, is_new=row.is_new)

    def _add_unscored(self, tags: set[str], arrived_at: datetime, *, is_new: bool) -> None:
        hour = step_start(arrived_at, HOUR)
        if hour not in self.unscored:
            self.unscored = {old: count for old, count in self.unscored.items() if hour - old < DAY}
        count = self.unscored.get(hour, UnscoredCounts())
        if is_new:
            metrics.LATE.inc()
            self.unscored[hour] = UnscoredCounts(count.late + len(tags), count.repeated, arrived_at, main_tags(tags))
        else:
            self.unscored[hour] = replace(count, repeated=count.repeated + len(tags))
