"""Deciding when a furnace's clock may move on, so that producers need not send ticks."""

import zlib
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from tuyere.durations import DAY, HOUR, step_start
from tuyere.messages.results import Arrivals, UnscoredCounts
from tuyere.messages.schemas import EARLIEST, HISTORY_AGE, LONGEST_OUTAGE, Message, Readings, Tick, Topic
from tuyere.streams import metrics
from tuyere.streams.feed_summary import first_tags, timing_of
from tuyere.streams.feeds import FeedPolicy, FeedTracker
from tuyere.streams.state import load_state

# Without new readings, the clock moves in strides of the first. After the longest outage, in those of the second.
_IDLE_TICK_S = 5
_SILENT_TICK_S = 60
# Where each tag comes by itself, a furnace has hundreds of feeds. Those are then gone through less often.
_FEEDS_PLANNED_A_SECOND = 40
_LONGEST_PLAN_S = 5


@dataclass
class _Clock:
    """One furnace's. `pending` has watermarks, each with the time at which it may be sent."""

    feeds: FeedTracker = field(default_factory=FeedTracker)
    treatments: list[FeedPolicy] = field(default_factory=list)
    shifts: dict[str, float] = field(default_factory=dict)
    unscored: dict[datetime, UnscoredCounts] = field(default_factory=dict)
    seen_at_s: float = 0
    planned_at_s: float = 0
    is_planned: bool = True
    owes_tick: bool = False
    pending: deque[tuple[float, float]] = field(default_factory=deque)
    ticked: float = 0
    in_log: datetime = EARLIEST

    def hear(self, now_s: float) -> None:
        self.seen_at_s = now_s
        self.is_planned = False
        self.owes_tick = True

    def needs_plan(self, now_s: float) -> bool:
        count = len(self.feeds.feeds)
        is_due = now_s - self.planned_at_s >= min(count // _FEEDS_PLANNED_A_SECOND, _LONGEST_PLAN_S)
        return not self.is_planned and (is_due or count != len(self.treatments))

    def plan(self, now_s: float) -> None:
        self.feeds.forget_old()
        self.treatments = self.feeds.treatments()
        self.shifts = {tag: each.shift_s for each in self.treatments if each.shift_s for tag in each.feed.tags}
        self.planned_at_s = now_s
        self.is_planned = True

    def log_time(self, now_s: float) -> float:
        """The present by the log's clock, which need not agree with this machine's."""
        return self.feeds.heard_at + now_s - self.seen_at_s

    def count_unscored(self, reading: Readings, arrived_at: datetime, in_log: datetime, *, is_new: bool) -> None:
        behind_s = (in_log - (reading.valid_until or reading.time)).total_seconds()
        if not (tags := {tag for tag in reading.values if self.shifts.get(tag, 0) <= behind_s}):
            return
        hour = step_start(arrived_at, HOUR)
        if hour not in self.unscored:
            self.unscored = {old: count for old, count in self.unscored.items() if hour - old < DAY}
        count = self.unscored.get(hour, UnscoredCounts())
        if is_new:
            metrics.LATE.inc()
            self.unscored[hour] = UnscoredCounts(count.late + len(tags), count.repeated, arrived_at, first_tags(tags))
        else:
            self.unscored[hour] = replace(count, repeated=count.repeated + len(tags))


class WatermarkGenerator:
    """Ticks up to the time that a furnace's feeds have reached, once that has stood for the allowed lateness.

    A tick goes to the end of the log, behind all that it vouches for, so it is safe however late it is sent.
    `now_s` is any steady clock.
    """

    def __init__(self, lateness: timedelta) -> None:
        self._lateness_s = lateness.total_seconds()
        self._clocks: dict[str, _Clock] = defaultdict(_Clock)

    def observe(self, messages: Iterable[tuple[datetime, Message]], now_s: float) -> list[Arrivals]:
        """Take in messages from the log, each with its arrival. Gives what there is to save."""
        observed: dict[str, list[tuple[Readings, datetime, datetime, bool]]] = {}
        for arrived_at, message in messages:
            clock = self._clocks[message.furnace]
            own = observed.setdefault(message.furnace, [])
            if isinstance(message, Tick) and message.topic is Topic.READINGS:
                clock.in_log = max(clock.in_log, message.time)
                clock.ticked = max(clock.ticked, message.time.timestamp())
            elif isinstance(message, Readings) and not message.backfill:
                tags = clock.feeds.delivered(message.values.keys(), message.withdrawn)
                is_new = clock.feeds.observe(tags, message.time.timestamp(), arrived_at.timestamp())
                clock.hear(now_s)
                own.append((message, arrived_at, clock.in_log, is_new))

        planned = [furnace for furnace in observed if self._clocks[furnace].needs_plan(now_s)]
        for furnace in planned:
            self._clocks[furnace].plan(now_s)
        for furnace, own in observed.items():
            clock = self._clocks[furnace]
            for reading, arrived_at, in_log, is_new in own:
                if reading.time <= in_log or clock.shifts:
                    clock.count_unscored(reading, arrived_at, in_log, is_new=is_new)
        return list(map(self._arrivals, planned))

    def resume(self, arrivals: Arrivals, ticked: datetime | None, now_s: float) -> None:
        """Go on from where another left a furnace."""
        clock = self._clocks[arrivals.furnace]
        feeds = load_state(FeedTracker, zlib.decompress(arrivals.learned))
        if feeds.heard_at > clock.feeds.heard_at:
            clock.feeds = feeds
            clock.unscored = dict(arrivals.timing.unscored)
            clock.in_log = max(clock.in_log, ticked or EARLIEST)
            clock.ticked = max(clock.ticked, clock.in_log.timestamp())
            clock.hear(now_s)
            clock.plan(now_s)

    def retain(self, is_own: Callable[[str], bool]) -> None:
        for furnace in [furnace for furnace in self._clocks if not is_own(furnace)]:
            del self._clocks[furnace]

    def due_ticks(self, now_s: float) -> Iterator[Tick]:
        for furnace, clock in self._clocks.items():
            watermark = self._watermark_due(clock, now_s)
            if watermark is not None and (watermark or clock.ticked):
                clock.ticked = max(clock.ticked, watermark)
                time = datetime.fromtimestamp(clock.ticked, UTC)
                yield Tick(furnace=furnace, time=time, topic=Topic.READINGS, live=True, shifts=clock.shifts)
                yield Tick(furnace=furnace, time=time, topic=Topic.RECORDS, live=True)

    def _watermark_due(self, clock: _Clock, now_s: float) -> float | None:
        """A reading is followed by a tick even if the clock stands, since only a tick says how to shift it."""
        if not clock.treatments:
            return None
        feeds = clock.feeds
        now = clock.log_time(now_s)
        watermark = feeds.watermark(clock.treatments, now)
        planned = clock.pending[-1][1] if clock.pending else clock.ticked
        if clock.owes_tick or watermark >= planned + _IDLE_TICK_S or watermark >= feeds.lead > planned:
            clock.pending.append((now_s + self._lateness_s, watermark))
            clock.owes_tick = False

        due = None
        while clock.pending and clock.pending[0][0] <= now_s:
            due = min(clock.pending.popleft()[1], watermark)  # a slower feed may have shown itself since

        # Counted from the last reading, so that a feed which always runs behind keeps its delay.
        given_up_to = feeds.lead + now - feeds.heard_at - LONGEST_OUTAGE.total_seconds()
        was_live = feeds.heard_at - feeds.lead < HISTORY_AGE.total_seconds()
        return given_up_to if was_live and given_up_to >= max(watermark, clock.ticked) + _SILENT_TICK_S else due

    def _arrivals(self, furnace: str) -> Arrivals:
        clock = self._clocks[furnace]
        timing = timing_of(clock.feeds, clock.treatments, self._lateness_s, clock.unscored)
        return Arrivals(furnace, timing, zlib.compress(clock.feeds.model_dump_json().encode(), level=1))
