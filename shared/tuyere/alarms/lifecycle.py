"""How alarms are ranked and handled, after ISA-18.2."""

from datetime import datetime, timedelta
from enum import StrEnum

from tuyere.plant.alarm_terms import Priority
from tuyere.plant.conditions import ConditionName, urgency

# A shelf must not outlast the shift that knows why it is there.
LONGEST_SHELF = timedelta(hours=12)
# Operators must hear of trouble that passed during an outage. What ended longer ago than this is history.
OLDEST_ALARM = timedelta(hours=24)
# Longer than an alarm takes to show on a feed that is merely delayed.
FOUND_LATE = timedelta(minutes=3)


def is_found_late(raised_at: datetime, found_at: datetime | None) -> bool:
    return found_at is not None and found_at - raised_at > FOUND_LATE


def priority_of(condition: ConditionName) -> Priority:
    """
    >>> [priority_of(condition).value for condition in ("hanging", "water_leak", "cold_hearth", "unrecognised")]
    ['high', 'medium', 'medium', 'low']
    """
    return (Priority.LOW, Priority.MEDIUM, Priority.MEDIUM, Priority.HIGH)[urgency(condition)]


class AlarmState(StrEnum):
    UNACKNOWLEDGED = "unacknowledged"
    ACKNOWLEDGED = "acknowledged"
    RETURNED = "returned"  # over, but not yet acknowledged
    SHELVED = "shelved"
    SUPPRESSED = "suppressed"  # by design: it was found in history, when nobody could act on it
    CLOSED = "closed"
