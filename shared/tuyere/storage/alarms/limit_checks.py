"""The last check of each limit."""

from collections import defaultdict

from sqlalchemy import Connection, select

from tuyere.messages.results import LimitCheck
from tuyere.storage.schema.results import limit_checks


def last_checks(connection: Connection, only: str | None = None) -> dict[str, dict[str, LimitCheck]]:
    """Return those of every furnace, or `only` of one, by furnace and name. A limit that is gone may still have one."""
    query = select(limit_checks) if only is None else select(limit_checks).filter_by(furnace=only)
    found: dict[str, dict[str, LimitCheck]] = defaultdict(dict)
    for row in connection.execute(query):
        found[row.furnace][row.name] = LimitCheck(*row)
    return found
