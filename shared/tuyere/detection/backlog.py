"""Finding alarms in late readings, whose time has already been judged without them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Self

from pydantic import AliasChoices, BaseModel, Field

from tuyere.detection.alarm_engine import AlarmEngine
from tuyere.detection.gaps import LEAD_IN, GapTracker
from tuyere.detection.interface import MonitorModel
from tuyere.detection.side_effects import SUDDEN
from tuyere.durations import SECOND, to_microseconds
from tuyere.hearth.band import HearthTargets
from tuyere.messages.blocks import Block
from tuyere.messages.results import Alarm, MonitorResult, Verdicts
from tuyere.messages.schemas import LONGEST_OUTAGE, Readings, ticks
from tuyere.plant.conditions import UNRECOGNISED, Condition, ConditionName
from tuyere.plant.states import State
from tuyere.streams.assembler import WindowAssembler
from tuyere.streams.buffering import MAX_WAITING_VALUES, ROW_OVERHEAD
from tuyere.streams.windows import Windows

# Late readings that follow the last ones within this time continue the same review. After as long with none, it ends.
MAX_REVIEW_BREAK = timedelta(minutes=30)
# With more tags, the review may raise the same alarm this much sooner or later than the live monitor did.
SAME_ALARM_WITHIN = timedelta(minutes=3)


class AlarmSpan(BaseModel):
    """The time and condition of an alarm that operators have already had."""

    start: datetime
    end: datetime
    condition: ConditionName

    @classmethod
    def from_alarm(cls, alarm: Alarm, now: datetime) -> Self:
        condition = alarm.diagnosis.condition if alarm.diagnosis else UNRECOGNISED
        return cls(start=alarm.raised_at, end=alarm.ended_at or now, condition=condition)

    def covers(self, other: "AlarmSpan") -> bool:
        """Whether the other alarm is for the same trouble, and adds nothing."""
        overlaps = self.start <= other.end and other.start <= self.end
        is_same_time = overlaps or abs(self.start - other.start) <= SAME_ALARM_WITHIN
        is_vaguer = other.condition == UNRECOGNISED and self.condition in SUDDEN
        return is_same_time and (self.condition == other.condition or is_vaguer)


class BacklogReview(BaseModel):
    """A second run of the monitor, over a stretch of late readings. It has `reached` the last of them so far."""

    timeline: WindowAssembler
    engine: AlarmEngine = Field(validation_alias=AliasChoices("engine", "watch"))
    reached: datetime
    used_at: datetime

    def can_continue(self, model_id: str, time: datetime) -> bool:
        return self.engine.model_id == model_id and self.reached < time <= self.reached + MAX_REVIEW_BREAK


class Backlog(BaseModel):
    """Reviews late readings. It only adds alarms: the verdicts that were shown for their time stay as they were.

    `late` has the readings that wait for review, each with the event time at which it came. `late_alarms` has the
    alarms that reviews have added, by the time at which each was raised.
    """

    gaps: GapTracker = Field(default_factory=GapTracker)
    late: list[tuple[datetime, Readings]] = []
    late_values: int = 0
    review: BacklogReview | None = None
    live_alarms: list[AlarmSpan] = Field(default=[], validation_alias=AliasChoices("live_alarms", "told_live"))
    late_alarms: dict[datetime, AlarmSpan] = Field(
        default={}, validation_alias=AliasChoices("late_alarms", "told_late")
    )

    def add_late(self, block: Block, clock: datetime) -> None:
        """Queue late readings, unless they are too old or the queue is full."""
        for readings in block.take(block.times >= to_microseconds(clock - LONGEST_OUTAGE)).to_readings():
            if self.late_values >= MAX_WAITING_VALUES:
                return
            if readings.values:
                self.late.append((clock, readings))
                self.late_values += _size_of(readings)

    def record_live(self, windows: Windows, results: Sequence[MonitorResult]) -> None:
        """Remember which tags the live monitor lacked in some windows, and which alarms it raised."""
        [verdicts] = [result for result in results if isinstance(result, Verdicts)]
        self.gaps.update(windows, verdicts)
        now = windows.end(-1)
        by_start = {span.start: span for span in self.live_alarms}
        by_start |= {each.raised_at: AlarmSpan.from_alarm(each, now) for each in results if isinstance(each, Alarm)}
        self.live_alarms = [span for _, span in sorted(by_start.items()) if now - span.end <= LONGEST_OUTAGE]
        self.late_alarms = {time: span for time, span in self.late_alarms.items() if now - span.end <= LONGEST_OUTAGE}
        if self.review and now - self.review.used_at > MAX_REVIEW_BREAK:
            self.review = None

    def review_late(self, model: MonitorModel, live: AlarmEngine, now: datetime, targets: HearthTargets) -> list[Alarm]:
        """Score the late readings that came before `now`, and return the alarms that operators have not had."""
        readings = self.gaps.select_missed(each for clock, each in self.late if clock < now)
        self.late = [(clock, each) for clock, each in self.late if clock >= now]
        self.late_values = sum(_size_of(each) for _, each in self.late)
        if not readings:
            return []
        if not (self.review and self.review.can_continue(live.model_id, readings[0].time)):
            engine = live.create_successor(model, live.memory.subset(model.long_term_keys))
            start = readings[0].time - LEAD_IN
            self.review = BacklogReview(timeline=WindowAssembler(), engine=engine, reached=start, used_at=now)
        review = self.review
        merged = list(self.gaps.merge(readings, review.reached))
        review.reached = readings[-1].time
        review.used_at = now
        windows = review.timeline.advance([*merged, *ticks(live.furnace, review.reached)], model.inputs.window_spec)
        results = review.engine.advance(model, windows, targets) if windows else ()
        alarms = [self._as_past_alarm(result, windows.end(-1)) for result in results if isinstance(result, Alarm)]
        return [alarm for alarm in alarms if self._record_if_new(alarm)]

    def _as_past_alarm(self, alarm: Alarm, reached: datetime) -> Alarm:
        """End a review's alarm, since only live ones stand, and give it a time that no live alarm has."""
        taken = {span.start for span in self.live_alarms}
        raised_at = alarm.raised_at
        # Alarms of one step are a second apart. All of them move on alike, so they stay apart.
        while raised_at in taken:
            raised_at += SECOND * len(Condition)
        ended_at = max(alarm.ended_at or reached, raised_at)
        return replace(alarm, raised_at=raised_at, ended_at=ended_at, ended_by=alarm.ended_by or State.STALE)

    def _record_if_new(self, alarm: Alarm) -> bool:
        """Record an alarm, or an update of one that a review added. Return False if another alarm covers it."""
        span = AlarmSpan.from_alarm(alarm, alarm.raised_at)
        others = *self.live_alarms, *self.late_alarms.values()
        if alarm.raised_at not in self.late_alarms and any(other.covers(span) for other in others):
            return False
        self.late_alarms[alarm.raised_at] = span
        return True


def _size_of(readings: Readings) -> int:
    return len(readings.values) + ROW_OVERHEAD
