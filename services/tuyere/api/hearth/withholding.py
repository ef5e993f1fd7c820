"""When the hearth's advice is withheld. Its step speaks once an hour, and cannot see the monitor's alarms."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Connection

from tuyere.plant.conditions import Condition
from tuyere.storage.alarms import alarms
from tuyere.storage.spans import Span

# More fuel is no cure for these, and the course that was issued before them no longer holds.
_CONDITIONS = Condition.HANGING, Condition.SLIP, Condition.CHANNELING, Condition.WATER_LEAK


class WithheldReason(StrEnum):
    STALE = "stale"
    OFF_BLAST = "off_blast"
    HANGING = Condition.HANGING
    SLIP = Condition.SLIP
    CHANNELING = Condition.CHANNELING
    WATER_LEAK = Condition.WATER_LEAK


class WithholdingAlarms:
    """The alarms that withhold advice, of some furnaces since a time."""

    def __init__(self, connection: Connection, furnaces: Collection[str], since: datetime) -> None:
        self._alarms: dict[str, list[alarms.AlarmPeriod]] = defaultdict(list)
        for alarm in alarms.list_periods(connection, furnaces, _CONDITIONS, since):
            self._alarms[alarm.furnace].append(alarm)

    def reason(self, furnace: str, span: Span) -> WithheldReason | None:
        """Name the alarm that was active last in a span, if any was."""
        active = [alarm for alarm in self._alarms[furnace] if alarm.span.intersect(span).seconds > 0]
        return WithheldReason(max(active, key=lambda alarm: alarm.span.end).condition) if active else None
