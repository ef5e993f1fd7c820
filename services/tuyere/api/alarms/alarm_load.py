"""How heavily alarms weigh on the operators, in ISA-18.2's terms."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from statistics import median
from typing import Self

from pydantic import Field

from tuyere.alarms.lifecycle import priority_of
from tuyere.api.schemas import ResponseModel
from tuyere.plant.alarm_terms import Priority
from tuyere.plant.conditions import ConditionName
from tuyere.storage.alarms.alarms import AlarmRecord
from tuyere.storage.spans import Span

FLOOD, FLOOD_TIME = 10, timedelta(minutes=10)
CHATTER, CHATTER_TIME = 3, timedelta(minutes=1)
LONG_STANDING = timedelta(hours=24)


class AlarmLoad(ResponseModel):
    """Of the alarms raised in a span, shelved ones included and suppressed ones not."""

    start: datetime
    end: datetime
    alarms: int
    per_hour: float = Field(description="An operator can take about 6 from all systems together")
    most_in_10_min: int
    floods: int = Field(description="Runs of more than 10 in 10 minutes")
    chattering: int = Field(description="Alarms that were their furnace's third of one condition within a minute")
    long_standing: int = Field(description="Those that stood for over 24 hours")
    never_acknowledged: int
    median_acknowledgement_s: float | None = Field(description="From being raised to first being acknowledged")
    real: int
    false: int
    by_priority: dict[Priority, int]
    by_condition: dict[ConditionName, int] = Field(description="Commonest first")

    @classmethod
    def of(cls, alarms: Sequence[AlarmRecord], span: Span, now: datetime) -> Self:
        crowds = _crowds([alarm.raised_at for alarm in alarms], FLOOD_TIME)
        alike = defaultdict(list)
        for alarm in alarms:
            alike[alarm.furnace, alarm.condition].append(alarm.raised_at)
        waits = [(alarm.acknowledged_at - alarm.raised_at).total_seconds() for alarm in alarms if alarm.acknowledged_at]
        conditions = Counter(alarm.condition for alarm in alarms)
        return cls(
            **span._asdict(),
            alarms=len(alarms),
            per_hour=len(alarms) / ((span.end - span.start) / timedelta(hours=1)),
            most_in_10_min=max(crowds, default=0),
            floods=sum(before <= FLOOD < crowd for before, crowd in zip([0, *crowds], crowds, strict=False)),
            chattering=sum(crowd >= CHATTER for times in alike.values() for crowd in _crowds(times, CHATTER_TIME)),
            long_standing=sum((alarm.ended_at or now) - alarm.raised_at > LONG_STANDING for alarm in alarms),
            never_acknowledged=len(alarms) - len(waits),
            median_acknowledgement_s=median(waits) if waits else None,
            real=sum(alarm.is_real is True for alarm in alarms),
            false=sum(alarm.is_real is False for alarm in alarms),
            by_priority=dict.fromkeys(reversed(Priority), 0) | Counter(map(priority_of, conditions.elements())),
            by_condition=dict(conditions.most_common()),
        )


def _crowds(times: Sequence[datetime], window: timedelta) -> list[int]:
    """For each time, how many there are in the window that ends with it."""
    return [at + 1 - bisect_right(times, time - window) for at, time in enumerate(times)]
