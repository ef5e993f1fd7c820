"""The latest value of each known tag, beside its usual range."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from threading import Lock

from cachetools import TTLCache, cached
from sqlalchemy import Connection

from tuyere.api.history import schemas
from tuyere.api.history.trends import to_trend
from tuyere.api.history.usual import USUAL_PERIOD, UsualLevels, usual_levels
from tuyere.api.parameters import AppContext
from tuyere.durations import HOUR, MINUTE, SECOND, step_end, step_start
from tuyere.plant.tag_types import Kind
from tuyere.plant.tags import LAB_AGE_LIMIT, known_tag
from tuyere.storage.alarms import alarms
from tuyere.storage.alarms.alarms import AlarmSource
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history import archive
from tuyere.storage.history.catalogue import TagCatalogue
from tuyere.storage.paging import Paging
from tuyere.storage.spans import Span

# How far back to look, and in what steps. Only a tag that is slow or has stopped needs the second search.
_SEARCHES = (2 * MINUTE, 10 * SECOND), (LAB_AGE_LIMIT, MINUTE)
_MAX_ALARMS = 1000
_USUAL_KEPT_S = 300


class LatestReader:
    """Reads one furnace, whose data ends at `end`."""

    def __init__(self, connection: Connection, context: AppContext, entry: FurnaceEntry, end: datetime) -> None:
        self._connection = connection
        self._context = context
        self._entry = entry
        self._end = end
        self._catalogue = TagCatalogue(connection, entry)
        known = [name for name in self._catalogue.stored if known_tag(name)]
        self._tags = [name for name in known if self._catalogue.kind(name) is not Kind.CHARGE]

    def read(self) -> schemas.LatestResponse:
        usual = self._usual_levels()
        trends = self._last_steps([tag for tag in self._tags if self._catalogue.has_readings(tag)])
        readings = [
            schemas.LatestReading(
                tag=tag,
                point=trend.points[-1],
                max_gap_s=trend.max_gap_s,
                inputs=self._catalogue.inputs(tag),
            )
            for tag, trend in trends.items()
        ]
        off_blast = usual.gauge.off_blast({reading.tag: reading.point["mean"] for reading in readings})
        return schemas.LatestResponse(readings=readings, usual=usual.ranges, off_blast=bool(off_blast))

    def _last_steps(self, tags: Sequence[str]) -> dict[str, schemas.TrendResponse]:
        found: dict[str, schemas.TrendResponse] = {}
        for length, step in _SEARCHES:
            if missing := [tag for tag in tags if tag not in found]:
                found |= self._search(missing, length, step)
        return found

    def _search(self, tags: Sequence[str], length: timedelta, step: timedelta) -> dict[str, schemas.TrendResponse]:
        """Return the last step that has a valid value, for each tag that has one."""
        span = Span(step_start(self._end - length, MINUTE), step_end(self._end, MINUTE))
        step = max(step, archive.finest_step(self._connection, self._entry.id, span))
        found = self._catalogue.read(self._context.series, tags, span, step)
        last = {tag: steps.compress(steps["weight"] > 0)[-1:] for tag, steps in found.items()}
        now = self._context.now()
        return {
            tag: to_trend(self._catalogue, tag, steps, span, step, now) for tag, steps in last.items() if len(steps)
        }

    def _usual_key(self) -> object:
        return self._connection.engine, self._entry.id, step_start(self._end, HOUR), *self._tags

    # A week takes far longer to read than the present, and every screen asks for the same one.
    @cached(TTLCache(maxsize=1000, ttl=_USUAL_KEPT_S), key=_usual_key, lock=Lock())
    def _usual_levels(self) -> UsualLevels:
        end = step_start(self._end, HOUR)
        span = Span(end - USUAL_PERIOD, end)
        hours = self._catalogue.read(self._context.series, self._tags, span, HOUR)
        rows, _ = alarms.list_alarms(self._connection, self._entry.id, span, Paging(_MAX_ALARMS), AlarmSource.MONITOR)
        in_alarm = [Span(row.raised_at, row.ended_at or end) for row in rows]
        return usual_levels(hours, in_alarm, self._entry.furnace.usual_blast_volume)
