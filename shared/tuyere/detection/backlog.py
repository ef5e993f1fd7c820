"""Looking for trouble in readings that came after their time had been judged without them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Self

from pydantic import BaseModel, Field

from tuyere.detection.alarm_engine import AlarmEngine
from tuyere.detection.gaps import LEAD_IN, GapTracker
from tuyere.detection.interface import MonitorModel
from tuyere.detection.side_effects import SUDDEN
from tuyere.durations import SECOND
from tuyere.hearth.band import HearthTargets
from tuyere.messages.results import Alarm, MonitorResult, Verdict
from tuyere.messages.schemas import LONGEST_OUTAGE, Readings, ticks
from tuyere.plant.conditions import UNRECOGNISED, Condition, ConditionName
from tuyere.plant.states import State
from tuyere.streams.assembler import WindowAssembler
from tuyere.streams.buffering import MAX_WAITING_VALUES, buffered_size
from tuyere.streams.windows import Window

# Late readings that follow the last within this time continue them. After as long with none, the review is over.
LONGEST_BREAK = timedelta(minutes=30)
# With more tags to go by, the review may see the same trouble this much sooner or later than the live monitor did.
SAME_TROUBLE = timedelta(minutes=3)


class AlarmSpan(BaseModel):
    """A time for which operators have had an alarm."""

    start: datetime
    end: datetime
    condition: ConditionName

    @classmethod
    def of(cls, alarm: Alarm, now: datetime) -> Self:
        condition = alarm.diagnosis.condition if alarm.diagnosis else UNRECOGNISED
        return cls(start=alarm.raised_at, end=alarm.ended_at or now, condition=condition)

    def covers(self, other: "AlarmSpan") -> bool:
        overlaps = self.start <= other.end and other.start <= self.end
        is_same = overlaps or abs(self.start - other.start) <= SAME_TROUBLE
        is_vaguer = other.condition == UNRECOGNISED and self.condition in SUDDEN
        return is_same and (self.condition == other.condition or is_vaguer)


class BacklogReview(BaseModel):
    """The monitor, run a second time on a stretch of late readings."""

    timeline: WindowAssembler
    watch: AlarmEngine
    reached: datetime
    used_at: datetime


class Backlog(BaseModel):
    """It only adds alarms. The verdicts that were shown for that time stay as they were."""

    gaps: GapTracker = Field(default_factory=GapTracker)
    late: list[tuple[datetime, Readings]] = []  # each after the time that the clock had reached when it came
    late_values: int = 0
    review: BacklogReview | None = None
    told_live: list[AlarmSpan] = []
    told_late: dict[datetime, AlarmSpan] = {}  # by when each was raised

    def take(self, readings: Readings, clock: datetime) -> None:
        if readings.values and clock - readings.time <= LONGEST_OUTAGE and self.late_values < MAX_WAITING_VALUES:
            self.late.append((clock, readings))
            self.late_values += buffered_size(readings)

    def note(self, model: MonitorModel, windows: Sequence[Window], results: Sequence[MonitorResult]) -> None:
        """Remember what the live monitor could not see in some steps, and what it told."""
        verdicts = [result for result in results if isinstance(result, Verdict)]
        self.gaps.note(model.inputs.tags, list(zip(windows, verdicts, strict=True)))
        now = windows[-1].end
        by_start = {told.start: told for told in self.told_live}
        by_start |= {result.raised_at: AlarmSpan.of(result, now) for result in results if isinstance(result, Alarm)}
        self.told_live = [told for _, told in sorted(by_start.items()) if now - told.end <= LONGEST_OUTAGE]
        self.told_late = {time: told for time, told in self.told_late.items() if now - told.end <= LONGEST_OUTAGE}
        if self.review and now - self.review.used_at > LONGEST_BREAK:
            self.review = None

    def review_late(self, model: MonitorModel, live: AlarmEngine, now: datetime, targets: HearthTargets) -> list[Alarm]:
        """Score what came before the live step that ends `now`, and give the alarms that nobody has been told of."""
        readings = self.gaps.filling(each for clock, each in self.late if clock < now)
        self.late = [(clock, each) for clock, each in self.late if clock >= now]
        self.late_values = sum(buffered_size(each) for _, each in self.late)
        if not readings:
            return []
        first, last = readings[0].time, readings[-1].time
        review = self.review
        if not (review and review.watch.model_id == live.model_id and _continues(review, first)):
            watch = live.create_successor(model, live.memory.subset(model.long_term_keys))
            review = self.review = BacklogReview(
                timeline=WindowAssembler(), watch=watch, reached=first - LEAD_IN, used_at=now
            )
        merged = list(self.gaps.merged(readings, review.reached))
        review.reached = last
        review.used_at = now
        windows = review.timeline.advance([*merged, *ticks(live.furnace, last)], model.inputs.window_spec)
        results = review.watch.advance(model, windows, targets) if windows else ()
        alarms = [self._ended(result, windows[-1].end) for result in results if isinstance(result, Alarm)]
        return [alarm for alarm in alarms if self._is_news(alarm)]

    def _ended(self, alarm: Alarm, reached: datetime) -> Alarm:
        """Only the live monitor has a standing alarm. No two alarms of a furnace may share their time."""
        taken = {told.start for told in self.told_live}
        raised_at = alarm.raised_at
        # Alarms of one step are a second apart. All of them move on alike, so they stay apart.
        while raised_at in taken:
            raised_at += SECOND * len(Condition)
        ended_at = max(alarm.ended_at or reached, raised_at)
        return replace(alarm, raised_at=raised_at, ended_at=ended_at, ended_by=alarm.ended_by or State.STALE)

    def _is_news(self, alarm: Alarm) -> bool:
        """Whether no alarm for the same trouble has been told. One that it has itself added is kept up to date."""
        own = AlarmSpan.of(alarm, alarm.raised_at)
        others = *self.told_live, *self.told_late.values()
        if alarm.raised_at not in self.told_late and any(told.covers(own) for told in others):
            return False
        self.told_late[alarm.raised_at] = own
        return True


def _continues(review: BacklogReview, time: datetime) -> bool:
    return review.reached < time <= review.reached + LONGEST_BREAK
