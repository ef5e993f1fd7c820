"""Which alarm caught which event. An alarm earns credit only by being raised, and for one event at most."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from tuyere.evaluation.events import Allowances, Event
from tuyere.evaluation.trace import Trace
from tuyere.messages.results import Alarm
from tuyere.plant.conditions import HEARTH_CONDITIONS, Condition
from tuyere.plant.states import State

_NOT_SHAFT = {*HEARTH_CONDITIONS, Condition.WATER_LEAK}
_SHAFT = {Condition.HANGING, Condition.SLIP, Condition.CHANNELING, Condition.LOW_STOCKLINE}


class EventFate(StrEnum):
    CAUGHT = "caught"
    ALREADY_IN_ALARM = "already_in_alarm"  # an alarm stood during it, but was not raised for it
    MISSED = "missed"
    NOT_COVERED = "not_covered"  # the files hold no data from its time
    PLANNED = "planned"


class MatchRole(StrEnum):
    CATCH = "catch"
    REPEAT = "repeat"
    LATE = "late"  # the first alarm of a missed event, raised in its recovery time
    FALSE = "false"


@dataclass(frozen=True, slots=True)
class EventOutcome:
    """`alarm` is the one that caught the event, or that already stood. `judged_share` is of the event's time.

    `warning` is how long a caution or an alarm had stood, without a break, when the fault began.
    """

    event: Event
    fate: EventFate
    alarm: Alarm | None
    judged_share: float
    warning: timedelta | None = None

    @property
    def delay(self) -> timedelta | None:
        """From the start to the raise, negative for a warning."""
        return self.alarm.raised_at - self.event.start if self.alarm and self.fate is EventFate.CAUGHT else None

    @property
    def rightly_named(self) -> bool | None:
        """None unless the event was caught, the log names its condition, and the method gives names."""
        if self.fate is EventFate.CAUGHT and self.event.condition and self.alarm and self.alarm.diagnosis:
            return _names(self.alarm, self.event)
        return None


@dataclass(frozen=True, slots=True)
class AlarmOutcome:
    """`event` is the fault that the alarm belongs to or, for a false alarm, any planned stop that it fell in."""

    alarm: Alarm
    role: MatchRole
    event: Event | None


def match(
    trace: Trace, events: Iterable[Event], allowances: Allowances
) -> tuple[list[EventOutcome], list[AlarmOutcome]]:
    """The outcome of every event and of every alarm, each in order of time."""
    ordered = sorted(events, key=lambda event: (event.start, allowances.end_of(event), event.condition or ""))
    ledger = _Ledger(trace, ordered, allowances)
    alarms = [ledger.enter(alarm) for alarm in trace.alarms]
    return [ledger.outcome(number) for number in range(len(ordered))], alarms


class _Ledger:
    """Events go by their position, as a log may hold two that are equal."""

    def __init__(self, trace: Trace, events: list[Event], allowances: Allowances) -> None:
        self._trace, self._events, self._allowances = trace, events, allowances
        self._ends = [allowances.end_of(event) for event in events]
        self._rows = [trace.rows(event.start, end) for event, end in zip(events, self._ends, strict=True)]
        self._covered = [not trace.is_in(State.STALE, rows=rows).all() for rows in self._rows]
        self._catches: dict[int, Alarm] = {}
        self._announced: set[int] = set()

    def enter(self, alarm: Alarm) -> AlarmOutcome:
        """Give the next alarm its role."""
        events, raised = self._events, alarm.raised_at
        # An alarm is stamped with the end of its step, so the step in which an event ends still counts.
        step_began = raised - self._trace.step
        soon, lately = raised + self._allowances.lead, step_began - self._allowances.recovery
        near = [n for n, event in enumerate(events) if event.start <= soon and self._ends[n] > lately]
        if not (faults := [n for n in near if events[n].is_fault]):
            return AlarmOutcome(alarm, MatchRole.FALSE, events[near[-1]] if near else None)

        def likelihood(n: int) -> tuple[bool, bool, bool, timedelta]:
            is_related = not _is_unrelated(alarm, events[n])
            return _names(alarm, events[n]), is_related, events[n].start <= raised, -abs(raised - events[n].start)

        current = [n for n in faults if self._ends[n] > step_began]
        if any(events[n].start <= raised for n in current):
            # In the middle of one fault, an alarm is a warning of the next only if it says so.
            current = [n for n in current if events[n].start <= raised or _names(alarm, events[n])]
        if uncaught := [n for n in current if self._may_catch(alarm, n)]:
            role, number = MatchRole.CATCH, max(uncaught, key=likelihood)
            self._catches[number] = alarm
        else:
            number = max(current or faults, key=likelihood)
            if _is_unrelated(alarm, events[number]):
                return AlarmOutcome(alarm, MatchRole.REPEAT, events[number])
            missed = self.outcome(number).fate is EventFate.MISSED
            role = MatchRole.LATE if missed and number not in self._announced else MatchRole.REPEAT
        self._announced.add(number)
        return AlarmOutcome(alarm, role, events[number])

    def outcome(self, number: int) -> EventOutcome:
        event, end, step = self._events[number], self._ends[number], self._trace.step
        judged = self._trace.is_judged(self._rows[number])
        # Steps before or after the data have no rows, and were not judged either.
        share = int(judged.sum()) / max(len(judged), (end - event.start) // step if step else 0, 1)
        if not event.is_fault:
            return EventOutcome(event, EventFate.PLANNED, None, share)
        if not self._covered[number]:
            return EventOutcome(event, EventFate.NOT_COVERED, None, share)
        warning = self._trace.warning_before(event.start)
        if number in self._catches:
            return EventOutcome(event, EventFate.CAUGHT, self._catches[number], share, warning)
        standing = [
            alarm
            for alarm in self._trace.alarms
            if alarm.raised_at - step < end and (alarm.ended_at is None or alarm.ended_at > event.start)
            if not _is_unrelated(alarm, event)
        ]
        alarm = max(standing, key=lambda alarm: _names(alarm, event), default=None)
        return EventOutcome(event, EventFate.ALREADY_IN_ALARM if alarm else EventFate.MISSED, alarm, share, warning)

    def _may_catch(self, alarm: Alarm, number: int) -> bool:
        return self._covered[number] and number not in self._catches and not _is_unrelated(alarm, self._events[number])


def _is_unrelated(alarm: Alarm, event: Event) -> bool:
    """The hearth and a leak have other signs than the shaft, so an alarm of one says nothing of the other."""
    both = {alarm.diagnosis.condition if alarm.diagnosis else None, event.condition}
    return bool(both & _NOT_SHAFT and both & _SHAFT)


def _names(alarm: Alarm, event: Event) -> bool:
    return alarm.diagnosis is not None and alarm.diagnosis.condition == event.condition
