"""How much history a furnace has to train on. It is counted in hours with readings, so gaps do not count."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from sqlalchemy import ColumnElement, Connection, func, select

from tuyere.durations import DAY, HOUR
from tuyere.messages.schemas import EARLIEST
from tuyere.models.modelfile import Manifest
from tuyere.models.policy import MAX_HELD_BACK_SHARE, Policy
from tuyere.storage import furnaces
from tuyere.storage.bulk import fetch_plain
from tuyere.storage.history.buckets import to_times
from tuyere.storage.schema.history import archive_hours, stale_hours
from tuyere.storage.spans import ALWAYS, Span, in_span, microseconds

_HOUR_END = archive_hours.c.time


@dataclass(frozen=True)
class DataAvailability:
    connection: Connection
    furnace: str

    def last_reading_at(self) -> datetime | None:
        feed = furnaces.feed(self.connection, self.furnace)
        return feed.last_reading_at if feed else None

    def tags(self) -> list[str]:
        by_topic = furnaces.tags_by_topic(self.connection, self.furnace)
        return sorted({tag for tags in by_topic.values() for tag in tags})

    def count_hours(self, span: Span = ALWAYS) -> int:
        return self.connection.scalar(select(func.count()).where(self._overlaps(span))) or 0

    def hour_ends(self, span: Span, limit: int | None = None) -> Sequence[datetime]:
        """Return the ends of the span's last hours that have readings, oldest first."""
        query = select(microseconds(_HOUR_END)).where(self._overlaps(span)).order_by(_HOUR_END.desc()).limit(limit)
        return to_times(np.sort(np.array([end for (end,) in fetch_plain(self.connection, query, {})], np.int64)))

    def raw_from(self, span: Span) -> datetime:
        """Return the time from which every reading in the span is still kept, and not only each minute's rollup."""
        query = select(func.max(_HOUR_END)).where(self._overlaps(span), archive_hours.c.expired)
        return self.connection.scalar(query) or span.start

    def is_loading(self, now: datetime) -> bool:
        """Return whether old readings are still waiting to be rolled up, as they are throughout a backfill."""
        query = select(stale_hours.c.time).filter_by(furnace=self.furnace).where(stale_hours.c.time < now - DAY)
        return self.connection.scalar(query.limit(1)) is not None

    def training_period(
        self, policy: Policy, active: Manifest | None, start: datetime | None = None, end: datetime | None = None
    ) -> Span | None:
        """Fill in a missing start or end: the latest data, less some that is held back for the comparison."""
        last = self.last_reading_at()
        if not last:
            return None
        ends = self.hour_ends(Span(start or EARLIEST, end or last), (policy.training_period + policy.held_back) // HOUR)
        if not ends:
            return None
        if active and not end:
            unseen = len(ends) - bisect_right(ends, active.trained_to + HOUR - HOUR.resolution)
            held_back = min(policy.held_back // HOUR, int(MAX_HELD_BACK_SHARE * len(ends)), unseen // 2)
            ends = ends[: len(ends) - held_back]
        ends = ends[-(policy.training_period // HOUR) :]
        period = Span(start or ends[0] - HOUR, min(end or ends[-1], last))
        return period if period.seconds > 0 else None

    def _overlaps(self, span: Span) -> ColumnElement[bool]:
        """Select the furnace's hours that have any part in the span."""
        return in_span(archive_hours, self.furnace, Span(span.start, span.end + HOUR - HOUR.resolution))
