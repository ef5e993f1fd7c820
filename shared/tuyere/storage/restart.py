"""What a service must know of a furnace's stored results before it starts again on an empty state."""

from dataclasses import fields, replace
from datetime import datetime
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection, Table, func, select

from tuyere.messages.results import Alarm, Caution, Result, SensorNotice
from tuyere.plant.states import State
from tuyere.storage.schema.results import alarms, cautions, hours, sensor_notices, verdicts

_SCORED = {"monitor": verdicts, "status": hours}

ResultT = TypeVar("ResultT", Alarm, Caution, SensorNotice)


class RestartPoint(NamedTuple):
    """Nothing up to `scored_to` may be scored again. `endings` end what only the lost state could have ended."""

    scored_to: datetime | None
    endings: list[Result]


def find_restart_point(connection: Connection, consumer: str, furnace: str) -> RestartPoint:
    if consumer not in _SCORED:
        return RestartPoint(None, [])
    scored_to = connection.scalar(select(func.max(_SCORED[consumer].c.time)).filter_by(furnace=furnace))
    endings: list[Result] = []
    if consumer == "monitor":
        for alarm in _standing(connection, alarms, Alarm, furnace):
            endings.append(replace(alarm, ended_at=scored_to, ended_by=State.STALE))
        for caution in _standing(connection, cautions, Caution, furnace):
            endings.append(replace(caution, ended_at=scored_to))
        for notice in _standing(connection, sensor_notices, SensorNotice, furnace):
            endings.append(replace(notice, ended_at=scored_to))
    return RestartPoint(scored_to, endings)


def _standing(connection: Connection, table: Table, kind: type[ResultT], furnace: str) -> list[ResultT]:
    query = select(*(table.c[field.name] for field in fields(kind) if field.name in table.c))
    return [kind(**row._asdict()) for row in connection.execute(query.filter_by(furnace=furnace, ended_at=None))]
