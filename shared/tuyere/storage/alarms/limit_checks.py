"""The last check of each limit."""

from collections import defaultdict
from dataclasses import replace

from sqlalchemy import Connection, select

from tuyere.messages.results import LimitAlarm, LimitCheck
from tuyere.plant.states import State
from tuyere.storage.schema.furnaces import furnaces
from tuyere.storage.schema.results import alarms, limit_checks


def last_checks(connection: Connection, only: str | None = None) -> dict[str, dict[str, LimitCheck]]:
    """Return those of every furnace, or `only` of one, by furnace and name. A limit that is gone may still have one."""
    query = select(limit_checks) if only is None else select(limit_checks).filter_by(furnace=only)
    found: dict[str, dict[str, LimitCheck]] = defaultdict(dict)
    for row in connection.execute(query):
        found[row.furnace][row.name] = LimitCheck(*row)
    return found


def active_alarms(connection: Connection, only: str | None = None) -> list[LimitAlarm]:
    """Return the limits' alarms that have not ended, of every furnace or `only` of one."""
    wanted = alarms.c.furnace.in_(select(furnaces.c.id) if only is None else [only])  # the index begins with it
    query = select(alarms).where(wanted, alarms.c.ended_at.is_(None), alarms.c.limit_name != "")
    return [LimitAlarm(row.furnace, row.raised_at, row.limit, row.peak) for row in connection.execute(query)]


def abandon_alarms(connection: Connection, furnace: str, kind: str | None) -> list[LimitAlarm]:
    """Return results that end the alarms of one `Limit.kind` at their last checks, once its state is discarded."""
    checks = last_checks(connection, furnace)[furnace]
    return [
        replace(alarm, ended_at=checks[alarm.limit.name].time, ended_by=State.STALE)
        for alarm in active_alarms(connection, furnace)
        if alarm.limit.kind == kind
    ]
