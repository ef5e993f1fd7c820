"""Generates each furnace's watermark and sends it as ticks, so that producers need not."""

import zlib
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from tuyere.durations import DAY, HOUR, step_start
from tuyere.messages.blocks import Message, unstack
from tuyere.messages.results import Arrivals, UnscoredCounts
from tuyere.messages.schemas import EARLIEST, HISTORY_AGE, LONGEST_OUTAGE, Readings, Tick, Topic
from tuyere.streams import metrics
from tuyere.streams.feed_summary import main_tags, summarize_timing
from tuyere.streams.feeds import FeedPolicy, FeedTracker
from tuyere.streams.state import load_state

# Without new readings, the watermark moves in steps of the first. After the longest outage, in steps of the second.
_IDLE_TICK_S = 5
_SILENT_TICK_S = 60
# Where each tag comes by itself, a furnace has hundreds of feeds. Their policies are then updated less often.
_FEEDS_PER_SECOND = 40
_MAX_UPDATE_INTERVAL_S = 5


@dataclass
class _FurnaceClock:
    """One furnace's watermark. `pending` has (time to send, watermark) pairs that wait out the allowed lateness."""

    feeds: FeedTracker = field(default_factory=FeedTracker)
    policies: list[FeedPolicy] = field(default_factory=list)
    shifts: dict[str, float] = field(default_factory=dict)
    unscored: dict[datetime, UnscoredCounts] = field(default_factory=dict)
    seen_at_s: float = 0
    updated_at_s: float = 0
    is_up_to_date: bool = True
    needs_tick: bool = False
    pending: deque[tuple[float, float]] = field(default_factory=deque)
    watermark_sent: float = 0
    watermark_read: datetime = EARLIEST  # the last that came back from the log; readings behind it are late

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

    def log_time(self, now_s: float) -> float:
        """Return the present by the log's clock, which need not agree with this machine's."""
        return self.feeds.heard_at + now_s - self.seen_at_s

    def count_unscored(self, reading: Readings, arrived_at: datetime, watermark: datetime, *, is_new: bool) -> None:
        behind_s = (watermark - (reading.valid_until or reading.time)).total_seconds()
        if not (tags := {tag for tag in reading.values if self.shifts.get(tag, 0) <= behind_s}):
            return
        hour = step_start(arrived_at, HOUR)
        if hour not in self.unscored:
            self.unscored = {old: count for old, count in self.unscored.items() if hour - old < DAY}
        count = self.unscored.get(hour, UnscoredCounts())
        if is_new:
            metrics.LATE.inc()
            self.unscored[hour] = UnscoredCounts(count.late + len(tags), count.repeated, arrived_at, main_tags(tags))
        else:
            self.unscored[hour] = replace(count, repeated=count.repeated + len(tags))


class WatermarkGenerator:
    """Ticks up to the time that a furnace's feeds have reached, once the allowed lateness has passed.

    A tick goes to the end of the log, behind all the messages that it covers, so it is safe however late it is sent.
    `now_s` is the time on any monotonic clock.
    """

    def __init__(self, lateness: timedelta) -> None:
        self._lateness_s = lateness.total_seconds()
        self._clocks: dict[str, _FurnaceClock] = defaultdict(_FurnaceClock)

    def observe(self, messages: Iterable[tuple[datetime, Message]], now_s: float) -> list[Arrivals]:
        """Learn from messages of the log, each with its arrival time. Return what should be saved."""
        observed: dict[str, list[tuple[Readings, datetime, datetime, bool]]] = {}
        for arrived_at, message in ((at, row) for at, each in messages for row in unstack([each])):
            clock = self._clocks[message.furnace]
            readings = observed.setdefault(message.furnace, [])
            if isinstance(message, Tick) and message.topic is Topic.READINGS:
                clock.watermark_read = max(clock.watermark_read, message.time)
                clock.watermark_sent = max(clock.watermark_sent, message.time.timestamp())
            elif isinstance(message, Readings) and not message.backfill:
                tags = clock.feeds.tags_sent(message.values.keys(), message.withdrawn)
                is_new = clock.feeds.observe(tags, message.time.timestamp(), arrived_at.timestamp())
                clock.record_arrival(now_s)
                readings.append((message, arrived_at, clock.watermark_read, is_new))

        updated = [furnace for furnace in observed if self._clocks[furnace].needs_update(now_s)]
        for furnace in updated:
            self._clocks[furnace].update_policies(now_s)
        for furnace, readings in observed.items():  # last, since it needs the updated shifts
            clock = self._clocks[furnace]
            for reading, arrived_at, watermark_read, is_new in readings:
                if reading.time <= watermark_read or clock.shifts:
                    clock.count_unscored(reading, arrived_at, watermark_read, is_new=is_new)
        return list(map(self._snapshot, updated))

    def resume(self, arrivals: Arrivals, watermark_sent: datetime | None, now_s: float) -> None:
        """Continue from what another process saved for a furnace, and the last watermark that it sent."""
        clock = self._clocks[arrivals.furnace]
        feeds = load_state(FeedTracker, zlib.decompress(arrivals.learned))
        if feeds.heard_at > clock.feeds.heard_at:
            clock.feeds = feeds
            clock.unscored = dict(arrivals.timing.unscored)
            clock.watermark_read = max(clock.watermark_read, watermark_sent or EARLIEST)
            clock.watermark_sent = max(clock.watermark_sent, clock.watermark_read.timestamp())
            clock.record_arrival(now_s)
            clock.update_policies(now_s)

    def retain(self, is_own: Callable[[str], bool]) -> None:
        """Forget the furnaces that are no longer assigned to this process."""
        for furnace in [furnace for furnace in self._clocks if not is_own(furnace)]:
            del self._clocks[furnace]

    def due_ticks(self, now_s: float) -> Iterator[Tick]:
        for furnace, clock in self._clocks.items():
            watermark = self._watermark_due(clock, now_s)
            if watermark is not None and (watermark or clock.watermark_sent):
                clock.watermark_sent = max(clock.watermark_sent, watermark)
                time = datetime.fromtimestamp(clock.watermark_sent, UTC)
                yield Tick(furnace=furnace, time=time, topic=Topic.READINGS, live=True, shifts=clock.shifts)
                yield Tick(furnace=furnace, time=time, topic=Topic.RECORDS, live=True)

    def _watermark_due(self, clock: _FurnaceClock, now_s: float) -> float | None:
        """A tick follows every reading even if the watermark has not moved, since it carries the reading's shift."""
        if not clock.policies:
            return None
        feeds = clock.feeds
        now = clock.log_time(now_s)
        watermark = feeds.watermark(clock.policies, now)
        latest = clock.pending[-1][1] if clock.pending else clock.watermark_sent
        if clock.needs_tick or watermark >= latest + _IDLE_TICK_S or watermark >= feeds.newest_time > latest:
            clock.pending.append((now_s + self._lateness_s, watermark))
            clock.needs_tick = False

        due = None
        while clock.pending and clock.pending[0][0] <= now_s:
            due = min(clock.pending.popleft()[1], watermark)  # a slower feed may have shown itself since

        # Give up on a long outage. It is counted from the last reading, so that a slow feed keeps its delay.
        given_up_to = feeds.newest_time + now - feeds.heard_at - LONGEST_OUTAGE.total_seconds()
        was_live = feeds.heard_at - feeds.newest_time < HISTORY_AGE.total_seconds()
        has_given_up = was_live and given_up_to >= max(watermark, clock.watermark_sent) + _SILENT_TICK_S
        return given_up_to if has_given_up else due

    def _snapshot(self, furnace: str) -> Arrivals:
        clock = self._clocks[furnace]
        timing = summarize_timing(clock.feeds, clock.policies, self._lateness_s, clock.unscored)
        return Arrivals(furnace, timing, zlib.compress(clock.feeds.model_dump_json().encode(), level=1))
