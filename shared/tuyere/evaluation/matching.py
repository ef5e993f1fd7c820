"""Matching alarms to events. An alarm can catch an event only when it is raised, and catches one at most."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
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
    NOT_COVERED = "not_covered"  # there is no data from its time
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
            return _same_condition(self.alarm, self.event)
        return None


@dataclass(frozen=True, slots=True)
class AlarmOutcome:
    """`event` is the fault that the alarm belongs to or, for a false alarm, any planned stop that it fell in."""

    alarm: Alarm
    role: MatchRole
    event: Event | None


def match_alarms(
    trace: Trace, events: Iterable[Event], allowances: Allowances
) -> tuple[list[EventOutcome], list[AlarmOutcome]]:
    """Return the outcome of every event and of every alarm, each in order of time."""
    ordered = sorted(events, key=lambda event: (event.start, allowances.end_of(event), event.condition or ""))
    entries = []
    for event in ordered:
        end = allowances.end_of(event)
        rows = trace.rows(event.start, end)
        entries.append(_EventEntry(event, end, rows, has_data=not trace.is_in(State.STALE, rows=rows).all()))
    alarms = [_match_alarm(alarm, entries, trace, allowances) for alarm in trace.alarms]
    return [_event_outcome(entry, trace) for entry in entries], alarms


@dataclass
class _EventEntry:
    """An event, its `rows` in the trace, and what the alarms so far have done for it."""

    event: Event
    end: datetime
    rows: slice
    has_data: bool
    caught_by: Alarm | None = None
    has_alarm: bool = False


def _match_alarm(alarm: Alarm, entries: list[_EventEntry], trace: Trace, allowances: Allowances) -> AlarmOutcome:
    """Give the next alarm its role, and record it in its event's entry."""
    raised = alarm.raised_at
    # An alarm is stamped with the end of its step, so the step in which an event ends still counts.
    step_start = raised - trace.step
    started = [entry for entry in entries if entry.event.start <= raised + allowances.lead]
    near = [entry for entry in started if entry.end > step_start - allowances.recovery]
    faults = [entry for entry in near if entry.event.is_fault]
    if not faults:
        return AlarmOutcome(alarm, MatchRole.FALSE, near[-1].event if near else None)

    def likelihood(entry: _EventEntry) -> tuple[bool, bool, bool, timedelta]:
        event = entry.event
        is_related = not _is_unrelated(alarm, event)
        return _same_condition(alarm, event), is_related, event.start <= raised, -abs(raised - event.start)

    current = [entry for entry in faults if entry.end > step_start]
    if any(entry.event.start <= raised for entry in current):
        # In the middle of one fault, an alarm is a warning of the next only if it names it.
        current = [entry for entry in current if entry.event.start <= raised or _same_condition(alarm, entry.event)]
    uncaught = [each for each in current if each.has_data and not (each.caught_by or _is_unrelated(alarm, each.event))]
    best = max(uncaught or current or faults, key=likelihood)
    if _is_unrelated(alarm, best.event):
        return AlarmOutcome(alarm, MatchRole.REPEAT, best.event)
    role = MatchRole.REPEAT
    if uncaught:
        role = MatchRole.CATCH
        best.caught_by = alarm
    elif not best.has_alarm and _event_outcome(best, trace).fate is EventFate.MISSED:
        role = MatchRole.LATE
    best.has_alarm = True
    return AlarmOutcome(alarm, role, best.event)


def _event_outcome(entry: _EventEntry, trace: Trace) -> EventOutcome:
    event = entry.event
    judged = trace.is_judged(entry.rows)
    # Steps before or after the data have no rows, and were not judged either.
    steps = (entry.end - event.start) // trace.step if trace.step else 0
    share = int(judged.sum()) / max(len(judged), steps, 1)
    if not event.is_fault:
        return EventOutcome(event, EventFate.PLANNED, None, share)
    if not entry.has_data:
        return EventOutcome(event, EventFate.NOT_COVERED, None, share)
    warning = trace.warning_before(event.start)
    if entry.caught_by:
        return EventOutcome(event, EventFate.CAUGHT, entry.caught_by, share, warning)
    raised = [each for each in trace.alarms if each.raised_at - trace.step < entry.end]
    overlapping = [each for each in raised if each.ended_at is None or each.ended_at > event.start]
    standing = [each for each in overlapping if not _is_unrelated(each, event)]
    alarm = max(standing, key=lambda each: _same_condition(each, event), default=None)
    return EventOutcome(event, EventFate.ALREADY_IN_ALARM if alarm else EventFate.MISSED, alarm, share, warning)


def _is_unrelated(alarm: Alarm, event: Event) -> bool:
    """The hearth and a leak have other signs than the shaft, so an alarm of one says nothing of the other."""
    both = {alarm.diagnosis.condition if alarm.diagnosis else None, event.condition}
    return bool(both & _NOT_SHAFT and both & _SHAFT)


def _same_condition(alarm: Alarm, event: Event) -> bool:
    return alarm.diagnosis is not None and alarm.diagnosis.condition == event.condition
