"""The last check of each limit."""

from collections import defaultdict

from sqlalchemy import Connection, select

from tuyere.messages.results import LimitAlarm, LimitCheck
from tuyere.plant.states import State
from tuyere.storage.schema.results import alarms, limit_checks


def last_checks(connection: Connection, only: str | None = None) -> dict[str, dict[str, LimitCheck]]:
    """Return those of every furnace, or `only` of one, by furnace and name. A limit that is gone may still have one."""
    query = select(limit_checks) if only is None else select(limit_checks).filter_by(furnace=only)
    found: dict[str, dict[str, LimitCheck]] = defaultdict(dict)
    for row in connection.execute(query):
        found[row.furnace][row.name] = LimitCheck(*row)
    return found


def abandon_alarms(connection: Connection, furnace: str, *, hourly: bool) -> list[LimitAlarm]:
    """Return results that end the open alarms at their last checks. Call this when a saved state is discarded."""
    checks = last_checks(connection, furnace)[furnace]
    query = select(alarms).filter_by(furnace=furnace, ended_at=None).where(alarms.c.limit_name != "")
    return [
        LimitAlarm(furnace, row.raised_at, row.limit, row.peak, checks[row.limit_name].time, State.STALE)
        for row in connection.execute(query)
        if row.limit.is_hourly == hourly
    ]
