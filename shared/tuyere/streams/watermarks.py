"""Generates each furnace's watermark and sends it as ticks, so that producers need not."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from math import gcd

from tuyere.messages.blocks import Block, Message
from tuyere.messages.results import Arrivals
from tuyere.messages.schemas import EARLIEST, HISTORY_AGE, LONGEST_OUTAGE, Readings, Tick, Topic
from tuyere.storage.checkpoints import pack, unpack
from tuyere.streams.feed_summary import summarize_timing
from tuyere.streams.feeds import FeedTracker
from tuyere.streams.furnace_clock import ArrivedBlock, FurnaceClock
from tuyere.streams.state import load_state

# A fast feed gets a tick when its watermark passes a multiple of this, or of less if a model's step calls for that.
_TICK_INTERVAL_US = 10_000_000
# With no new reading and no tick due, a furnace's watermark is worked out this often.
_IDLE_CHECK_S = 0.5
# Without new readings, the watermark moves in steps of the first. After the longest outage, in steps of the second.
_IDLE_TICK_S = 5
_SILENT_TICK_S = 60
# The time that a reading took from the log to here counts towards the allowed lateness, up to this share of it.
_MAX_READ_DELAY_SHARE = 0.1


class WatermarkGenerator:
    """Ticks up to the time that a furnace's feeds have reached, once the allowed lateness has passed.

    A tick goes to the end of the log, behind all the messages that it covers, so it is safe however late it is sent.
    `now_s` is the time on any monotonic clock.
    """

    def __init__(self, lateness: timedelta) -> None:
        self._lateness_s = lateness.total_seconds()
        self._clocks: dict[str, FurnaceClock] = defaultdict(FurnaceClock)
        self._intervals_us: dict[str, int] = defaultdict(lambda: _TICK_INTERVAL_US)

    def add_step(self, furnace: str, step: timedelta) -> None:
        """From now on, send the ticks that close a furnace's windows of this length."""
        self._intervals_us[furnace] = gcd(self._intervals_us[furnace], step // timedelta.resolution)

    def observe(self, messages: Iterable[tuple[datetime, Message]], now_s: float) -> None:
        """Learn from messages of the log, each with its arrival time."""
        arrived: dict[str, list[ArrivedBlock]] = defaultdict(list)
        for arrived_at, message in messages:
            clock = self._clocks[message.furnace]
            if type(message) is Tick:
                if message.topic is Topic.READINGS:
                    clock.read_watermark(message.time)
            elif isinstance(message, (Block, Readings)) and not message.backfill:
                block = message if isinstance(message, Block) else Block.from_readings(message)
                arrived[message.furnace].append(ArrivedBlock(block, arrived_at, clock.watermark_read))

        for furnace, blocks in arrived.items():
            self._learn(self._clocks[furnace], blocks, now_s)

    def take_snapshots(self, furnaces: Iterable[str]) -> list[Arrivals]:
        """Return what has been learned of these furnaces since their last snapshots.

        It must be saved with the checkpoint. Otherwise, after a restart, some readings would seem not to have come.
        """
        clocks = {furnace: self._clocks[furnace] for furnace in furnaces if furnace in self._clocks}
        return [self._snapshot(furnace) for furnace, clock in clocks.items() if not clock.is_saved]

    def _learn(self, clock: FurnaceClock, blocks: list[ArrivedBlock], now_s: float) -> None:
        rows = clock.observe(blocks)
        if rows:
            clock.read_delay.update(clock.feeds.heard_at, now_s, _MAX_READ_DELAY_SHARE * self._lateness_s)
            clock.record_arrival(now_s)
        if clock.needs_update(now_s):
            clock.update_policies(now_s)
        for row in rows:  # last, since it needs the updated shifts
            clock.count_unscored(row)

    def resume(self, arrivals: Arrivals, watermark_sent: datetime | None, now_s: float) -> None:
        """Continue from what another process saved for a furnace, and the last watermark that it sent."""
        clock = self._clocks[arrivals.furnace]
        feeds = load_state(FeedTracker, unpack(arrivals.learned))
        if feeds.heard_at > clock.feeds.heard_at:
            clock.feeds = feeds
            clock.unscored = dict(arrivals.timing.unscored)
            clock.read_watermark(watermark_sent or EARLIEST)
            clock.record_arrival(now_s)
            clock.update_policies(now_s)

    def retain(self, is_own: Callable[[str], bool]) -> None:
        """Forget the furnaces that are no longer assigned to this process."""
        for furnace in [furnace for furnace in self._clocks if not is_own(furnace)]:
            del self._clocks[furnace]

    def due_ticks(self, now_s: float) -> Iterator[Tick]:
        for furnace, clock in self._clocks.items():
            clock.skip_ticks(now_s, self._intervals_us[furnace])
            watermark = self._watermark_due(clock, now_s) if clock.needs_check(now_s) else None
            if watermark is not None and (watermark or clock.watermark_sent):
                clock.record_tick(watermark, now_s)
                time = datetime.fromtimestamp(clock.watermark_sent, UTC)
                yield Tick(furnace=furnace, time=time, topic=Topic.READINGS, live=True, shifts=clock.shifts)
                yield Tick(furnace=furnace, time=time, topic=Topic.RECORDS, live=True)

    def _watermark_due(self, clock: FurnaceClock, now_s: float) -> float | None:
        """A tick is due after every reading even if the watermark has not moved, since it carries the shifts."""
        clock.next_check_at_s = now_s + _IDLE_CHECK_S
        if clock.needs_update(now_s):  # it was put off when the last readings came
            clock.update_policies(now_s)
        if not clock.policies:
            return None
        feeds = clock.feeds
        now = clock.log_time(now_s)
        watermark = feeds.watermark(clock.policies, now)
        newest_time = feeds.newest_time
        latest = clock.pending[-1][1] if clock.pending else clock.watermark_sent
        if clock.needs_tick or watermark >= latest + _IDLE_TICK_S or watermark >= newest_time > latest:
            clock.pending.append((now_s + self._lateness_s - clock.read_delay.seconds, watermark))
            clock.needs_tick = False
            latest = watermark
        if latest >= newest_time:  # only the passing of time can then call for another tick
            clock.next_check_at_s = now_s + max(latest + _IDLE_TICK_S - now, _IDLE_CHECK_S)

        due = None
        while clock.pending and clock.pending[0][0] <= now_s:
            due = min(clock.pending.popleft()[1], watermark)  # a slower feed may have shown itself since

        # Give up on a long outage. It is counted from the last reading, so that a slow feed keeps its delay.
        given_up_to = newest_time + now - feeds.heard_at - LONGEST_OUTAGE.total_seconds()
        was_live = feeds.heard_at - newest_time < HISTORY_AGE.total_seconds()
        has_given_up = was_live and given_up_to >= max(watermark, clock.watermark_sent) + _SILENT_TICK_S
        return given_up_to if has_given_up else due

    def _snapshot(self, furnace: str) -> Arrivals:
        clock = self._clocks[furnace]
        clock.is_saved = True
        timing = summarize_timing(clock.feeds, clock.policies, self._lateness_s, clock.unscored)
        return Arrivals(furnace, timing, pack(clock.feeds.model_dump_json().encode()))
