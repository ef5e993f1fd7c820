"""What the step needs from the database: each furnace's limits, and where to go on if its saved state is discarded."""

from sqlalchemy import Connection, Engine

from tuyere.ingest.limits.step import TagLimits
from tuyere.storage.alarms import limit_checks
from tuyere.storage.furnace_cache import FurnaceCache
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.streams.recovery import RestartPoint


class TagLimitsCache:
    def __init__(self, database: Engine) -> None:
        self._furnaces = FurnaceCache(database)
        self._found: dict[str, tuple[FurnaceEntry, TagLimits | None]] = {}

    def find(self, furnace: str) -> TagLimits | None:
        """Return None for a furnace that has no limit on a tag."""
        if not (entry := self._furnaces.find(furnace)):
            return None
        if furnace not in self._found or self._found[furnace][0] is not entry:
            limits = [limit for limit in entry.limits if not limit.kind]
            self._found[furnace] = entry, TagLimits(limits, entry.plant, entry.furnace) if limits else None
        return self._found[furnace][1]


def find_restart_point(connection: Connection, furnace: str) -> RestartPoint | None:
    checks = limit_checks.last_checks(connection, furnace)[furnace].values()
    if not (time := max((check.time for check in checks), default=None)):
        return None
    return RestartPoint(time, list(limit_checks.abandon_alarms(connection, furnace, kind=None)))
