"""The operators' verdicts on alarms, as labels of time."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, or_

from tuyere.durations import HOUR
from tuyere.messages.schemas import EARLIEST, LATEST
from tuyere.plant.conditions import UNRECOGNISED, Condition, ConditionName
from tuyere.storage.alarms.alarms import SELECT_ALARMS
from tuyere.storage.models import registry
from tuyere.storage.models.requests import Period
from tuyere.storage.models.versions import Version
from tuyere.storage.schema.alarms import handling
from tuyere.storage.schema.results import alarms
from tuyere.storage.spans import Span

# A fault has begun before its alarm, and the furnace is not itself again as soon as that ends.
LEAD, SLOW_LEAD, RECOVERY = HOUR, 8 * HOUR, 2 * HOUR
SLOW = Condition.COLD_HEARTH, Condition.HOT_HEARTH, Condition.WATER_LEAK


class AlarmLabel(NamedTuple):
    """An alarm of the control room. `is_real` is None until somebody has judged it.

    `condition` is what they found it to be, and `named` what the monitor called it.
    """

    raised_at: datetime
    ended_at: datetime | None
    model_id: str
    is_real: bool | None
    condition: ConditionName | None
    named: ConditionName = UNRECOGNISED

    @property
    def span(self) -> Span:
        return Span(self.raised_at, self.ended_at or LATEST - RECOVERY - HOUR)

    @property
    def around(self) -> Span:
        return Span(
            max(EARLIEST, self.span.start - (SLOW_LEAD if self.condition in SLOW else LEAD)), self.span.end + RECOVERY
        )


def alarms_around(connection: Connection, furnace: str, span: Span) -> list[AlarmLabel]:
    """The alarms that touch the span, counting their lead and recovery, oldest first."""
    column = alarms.c
    verdict = handling.c.is_real, handling.c.real_condition, handling.c.condition
    query = SELECT_ALARMS.with_only_columns(column.raised_at, column.ended_at, column.model_id, *verdict)
    not_over = or_(column.ended_at.is_(None), column.ended_at > span.start - RECOVERY)
    query = query.where(column.furnace == furnace, column.raised_at < span.end + SLOW_LEAD, not_over)
    return list(map(AlarmLabel._make, connection.execute(query.order_by(column.raised_at))))


def learned_faults(connection: Connection, version: Version) -> list[Period]:
    """The confirmed faults that a monitor was trained over. Nothing is known to have been left out of an import."""
    if version.kind != "monitor":
        return []
    manifest = registry.manifest_of(connection, version.model_id)
    trained = Span(manifest.trained_from, manifest.trained_to)
    periods = (*version.order.excluded, *version.quality.faults) if version.order and version.quality else ()
    left_out = [each.span for each in periods]
    faults = [
        label.span.intersect(trained) for label in alarms_around(connection, version.furnace, trained) if label.is_real
    ]
    return [
        Period(start=fault.start, end=fault.end)
        for fault in faults
        if fault.seconds > 0 and not fault.is_inside_any(left_out)
    ]
