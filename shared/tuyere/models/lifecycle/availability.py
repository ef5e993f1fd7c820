"""How much history a furnace has to train on. It is counted in hours with readings, so gaps do not count."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, func, select

from tuyere.durations import DAY, HOUR
from tuyere.messages.schemas import EARLIEST
from tuyere.models.lifecycle.policy import MOST_HELD_BACK, Policy
from tuyere.models.modelfile import Manifest
from tuyere.storage import furnaces
from tuyere.storage.schema.history import archive_hours, stale_hours
from tuyere.storage.spans import Span, in_span

_time = archive_hours.c.time


@dataclass(frozen=True)
class DataAvailability:
    connection: Connection
    furnace: str

    @property
    def end(self) -> datetime | None:
        feed = furnaces.feed(self.connection, self.furnace)
        return feed.last_reading_at if feed else None

    @property
    def tags(self) -> list[str]:
        return sorted({tag for tags in furnaces.tags_by_topic(self.connection, self.furnace).values() for tag in tags})

    def hours(self, span: Span | None = None) -> int:
        own = in_span(archive_hours, self.furnace, _touching(span)) if span else archive_hours.c.furnace == self.furnace
        return self.connection.scalar(select(func.count()).where(own)) or 0

    def hour_ends(self, span: Span, most: int | None = None) -> Sequence[datetime]:
        """Of the last hours in the span that have readings, oldest first."""
        query = select(_time).where(in_span(archive_hours, self.furnace, _touching(span)))
        return self.connection.scalars(query.order_by(_time.desc()).limit(most)).all()[::-1]

    def raw_from(self, span: Span) -> datetime:
        """The time from which every reading in the span is still kept, and not only each minute's summary."""
        query = select(func.max(_time)).where(in_span(archive_hours, self.furnace, _touching(span)))
        return self.connection.scalar(query.where(archive_hours.c.expired)) or span.start

    def is_loading(self, now: datetime) -> bool:
        """Whether history has come in that upkeep has yet to reach, as it has throughout a backfill."""
        query = select(stale_hours.c.time).filter_by(furnace=self.furnace).where(stale_hours.c.time < now - DAY)
        return self.connection.scalar(query.limit(1)) is not None

    def period(
        self, policy: Policy, active: Manifest | None, start: datetime | None = None, end: datetime | None = None
    ) -> Span | None:
        """What to train on, where that is not given: the latest data, less some that the active model has not seen."""
        last, most = self.end, (policy.period + policy.held_back) // HOUR
        if not last or not (ends := self.hour_ends(Span(start or EARLIEST, end or last), most)):
            return None
        if active and not end:
            unseen = len(ends) - bisect_right(ends, active.trained_to + HOUR - HOUR.resolution)
            held_back = min(policy.held_back // HOUR, int(MOST_HELD_BACK * len(ends)), unseen // 2)
            ends = ends[: len(ends) - held_back]
        return Span(start or ends[-(policy.period // HOUR) :][0] - HOUR, min(end or ends[-1], last))


def _touching(span: Span) -> Span:
    """The ends of the hours that have any part in the span lie in this."""
    return Span(span.start, span.end + HOUR - HOUR.resolution)
