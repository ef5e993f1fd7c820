"""The load of alarms on the operators, in ISA-18.2's terms."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from statistics import median
from typing import NamedTuple

from pydantic import BaseModel, Field

from tuyere.alarms.lifecycle import AlarmCondition, priority_of
from tuyere.durations import DAY, HOUR, MINUTE
from tuyere.plant.alarm_terms import Priority
from tuyere.plant.limits import Limit

FLOOD_COUNT = 10
CHATTER_COUNT = 3
LONG_STANDING_TIME = DAY


class AlarmRecord(NamedTuple):
    raised_at: datetime
    ended_at: datetime | None
    furnace: str
    condition: AlarmCondition
    is_real: bool | None
    acknowledged_at: datetime | None  # the first time
    limit: Limit | None = None


class AlarmLoad(BaseModel):
    """Figures of the alarms raised in a span. Shelved alarms count, and suppressed ones do not."""

    start: datetime
    end: datetime
    alarms: int
    per_hour: float = Field(description="Up to now. An operator can handle about 6, from all systems together")
    most_in_10_min: int
    floods: int = Field(description=f"Runs of more than {FLOOD_COUNT} alarms in 10 minutes")
    chattering: int = Field(description="Alarms that were their furnace's third of one condition within a minute")
    long_standing: int = Field(description="Alarms that were active for over 24 hours")
    never_acknowledged: int
    median_acknowledgement_s: float | None = Field(description="From being raised to first being acknowledged")
    real: int
    false: int
    by_priority: dict[Priority, int]
    by_condition: dict[AlarmCondition, int] = Field(description="Most common first")


def measure_load(alarms: Sequence[AlarmRecord], start: datetime, end: datetime, now: datetime) -> AlarmLoad:
    """`alarms` must be in order of time."""
    counts = _trailing_counts([alarm.raised_at for alarm in alarms], minutes=10)
    times_by_condition = defaultdict(list)
    for alarm in alarms:
        times_by_condition[alarm.furnace, alarm.condition].append(alarm.raised_at)
    repeats = [count for times in times_by_condition.values() for count in _trailing_counts(times, minutes=1)]
    waits_s = [(alarm.acknowledged_at - alarm.raised_at).total_seconds() for alarm in alarms if alarm.acknowledged_at]
    conditions = Counter(alarm.condition for alarm in alarms)
    hours = (min(end, now) - start) / HOUR
    priorities = Counter(priority_of(alarm.condition, alarm.limit) for alarm in alarms)
    return AlarmLoad(
        start=start,
        end=end,
        alarms=len(alarms),
        per_hour=len(alarms) / hours if hours > 0 else 0,
        most_in_10_min=max(counts, default=0),
        floods=sum(before <= FLOOD_COUNT < count for before, count in zip([0, *counts], counts, strict=False)),
        chattering=sum(count >= CHATTER_COUNT for count in repeats),
        long_standing=sum((alarm.ended_at or now) - alarm.raised_at > LONG_STANDING_TIME for alarm in alarms),
        never_acknowledged=len(alarms) - len(waits_s),
        median_acknowledgement_s=median(waits_s) if waits_s else None,
        real=sum(alarm.is_real is True for alarm in alarms),
        false=sum(alarm.is_real is False for alarm in alarms),
        by_priority=dict.fromkeys(reversed(Priority), 0) | priorities,
        by_condition=dict(conditions.most_common()),
    )


def _trailing_counts(times: Sequence[datetime], minutes: int) -> list[int]:
    """For each time, count the times in the window that ends with it."""
    window = minutes * MINUTE
    return [index + 1 - bisect_right(times, time - window) for index, time in enumerate(times)]
