"""Labels of time: the operators' verdicts on alarms, and the faults that they entered because no alarm came."""

from collections.abc import Iterator
from datetime import datetime
from itertools import starmap
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection, or_

from tuyere.durations import HOUR
from tuyere.logbook.entries import EntryKind
from tuyere.messages.schemas import EARLIEST, LATEST
from tuyere.plant.conditions import UNRECOGNISED, Condition, ConditionName
from tuyere.storage.alarms.alarms import SELECT_MONITOR_ALARMS
from tuyere.storage.logbook import entries
from tuyere.storage.schema.alarms import handling
from tuyere.storage.schema.results import alarms
from tuyere.storage.spans import Span

# A fault begins before its alarm, and the furnace needs time to recover after the alarm ends.
LEAD = HOUR
SLOW_LEAD = 8 * HOUR
RECOVERY = 2 * HOUR
SLOW_CONDITIONS = Condition.COLD_HEARTH, Condition.HOT_HEARTH, Condition.WATER_LEAK


class AlarmLabel(NamedTuple):
    """An alarm that the control room had, with the operators' verdict on it, or one that it should have had."""

    raised_at: datetime
    ended_at: datetime | None
    model_id: str
    is_real: bool | None  # None until somebody gives a verdict
    condition: ConditionName | None  # what the operators found
    diagnosed: ConditionName = UNRECOGNISED  # what the monitor called it
    entry_id: str | None = None  # set for a missed fault in the logbook, which is real and has no model

    @property
    def span(self) -> Span:
        return Span(self.raised_at, self.ended_at or LATEST - RECOVERY - HOUR)

    @property
    def with_margins(self) -> Span:
        """The alarm's span with its lead and its recovery."""
        lead = SLOW_LEAD if self.condition in SLOW_CONDITIONS else LEAD
        return Span(max(EARLIEST, self.raised_at - lead), self.span.end + RECOVERY)


def find_around(connection: Connection, furnace: str, span: Span) -> list[AlarmLabel]:
    """Find the alarms and the missed faults that may touch the span with their lead or recovery, oldest first."""
    near = Span(span.start - RECOVERY, span.end + SLOW_LEAD)
    found = [*_raised(connection, furnace, near), *_missed(connection, furnace, near)]
    return sorted(found, key=attrgetter("raised_at"))


def _missed(connection: Connection, furnace: str, span: Span) -> Iterator[AlarmLabel]:
    for entry in entries.during(connection, furnace, span, [EntryKind.MISSED_FAULT]):
        fault = entry.content
        yield AlarmLabel(fault.start, fault.end, "", is_real=True, condition=fault.condition, entry_id=entry.id)


def _raised(connection: Connection, furnace: str, span: Span) -> Iterator[AlarmLabel]:
    column = alarms.c
    verdict = handling.c.is_real, handling.c.real_condition, handling.c.condition
    query = SELECT_MONITOR_ALARMS.with_only_columns(column.raised_at, column.ended_at, column.model_id, *verdict)
    not_over = or_(column.ended_at.is_(None), column.ended_at > span.start)
    query = query.where(column.furnace == furnace, column.raised_at < span.end, not_over)
    return starmap(AlarmLabel, connection.execute(query))
