"""The operators' verdicts on alarms, as labels of time."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, or_

from tuyere.durations import HOUR
from tuyere.messages.schemas import EARLIEST, LATEST
from tuyere.plant.conditions import UNRECOGNISED, Condition, ConditionName
from tuyere.storage.alarms.alarms import SELECT_MONITOR_ALARMS
from tuyere.storage.schema.alarms import handling
from tuyere.storage.schema.results import alarms
from tuyere.storage.spans import Span

# A fault begins before its alarm, and the furnace needs time to recover after the alarm ends.
LEAD = HOUR
SLOW_LEAD = 8 * HOUR
RECOVERY = 2 * HOUR
SLOW_CONDITIONS = Condition.COLD_HEARTH, Condition.HOT_HEARTH, Condition.WATER_LEAK


class AlarmLabel(NamedTuple):
    """An alarm that the control room had, with the operators' verdict on it."""

    raised_at: datetime
    ended_at: datetime | None
    model_id: str
    is_real: bool | None  # None until somebody gives a verdict
    condition: ConditionName | None  # what the operators found
    diagnosed: ConditionName = UNRECOGNISED  # what the monitor called it

    @property
    def span(self) -> Span:
        return Span(self.raised_at, self.ended_at or LATEST - RECOVERY - HOUR)

    @property
    def with_margins(self) -> Span:
        """The alarm's span with its lead and its recovery."""
        lead = SLOW_LEAD if self.condition in SLOW_CONDITIONS else LEAD
        return Span(max(EARLIEST, self.raised_at - lead), self.span.end + RECOVERY)


def alarms_around(connection: Connection, furnace: str, span: Span) -> list[AlarmLabel]:
    """Find the alarms that may touch the span with their lead or recovery, oldest first."""
    column = alarms.c
    verdict = handling.c.is_real, handling.c.real_condition, handling.c.condition
    query = SELECT_MONITOR_ALARMS.with_only_columns(column.raised_at, column.ended_at, column.model_id, *verdict)
    not_over = or_(column.ended_at.is_(None), column.ended_at > span.start - RECOVERY)
    query = query.where(column.furnace == furnace, column.raised_at < span.end + SLOW_LEAD, not_over)
    return list(map(AlarmLabel._make, connection.execute(query.order_by(column.raised_at))))
