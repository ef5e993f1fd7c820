"""Background work on the stores: making rollups and aggregates, and deleting old raw readings."""

import random
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, Engine, func, select, update

from tuyere.durations import DAY, HOUR, MINUTE, step_end, step_start
from tuyere.messages.schemas import Topic
from tuyere.storage import furnaces, rejects
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history import minutes, summary_settings, verdict_rollups
from tuyere.storage.history.aggregation import OLDEST_CONSIDERED, aggregate_some
from tuyere.storage.history.buckets import concatenate
from tuyere.storage.history.minutes import Minutes
from tuyere.storage.history.reader import ArchiveReader
from tuyere.storage.history.rollups import read_rollups, store_rollups
from tuyere.storage.history.staleness import AWAITS_ROLLUP
from tuyere.storage.history.validity import ValidityRules
from tuyere.storage.schema.history import archive_hours, stale_hours
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span, step_key

# An hour is left until it has been over, and not written to, for this long. A later reading marks it again.
SETTLE_TIME = 2 * MINUTE
_VALUES_AT_ONCE = 200_000
_MAX_HOURS_AT_ONCE = 256
_VERDICTS_AT_ONCE = 5000
# The current hour is rolled up this often, so that views have few raw readings to go through.
_OPEN_HOUR_STEP = 5 * MINUTE

_hour = archive_hours.c
_mark = stale_hours.c
_AWAITING_ROLLUP = select(stale_hours, _hour.expired).join(archive_hours, AWAITS_ROLLUP)


@dataclass
class _OnceAMinute:
    """Limits a search for work that takes a few queries for each furnace."""

    last: datetime | None = None

    def is_due(self, now: datetime) -> bool:
        if self.last and abs(now - self.last) < MINUTE:
            return False
        self.last = now
        return True


class Maintenance:
    """Any number may work at once. Raw readings are deleted `raw_days` after they were written, or with 0, never."""

    def __init__(self, database: Engine, series: SeriesStore, raw_days: int) -> None:
        self._database = database
        self._series = series
        self._raw_days = raw_days
        self._hours_at_once = 1
        self._settings_search = _OnceAMinute()
        self._verdict_search = _OnceAMinute()
        self._furnaces_to_visit: list[str] = []
        self._open_hour_search = _OnceAMinute()
        self._open_hours: list[tuple[str, datetime]] = []

    def pending(self, now: datetime) -> int:
        """Count the finished hours that are waiting to be rolled up."""
        query = select(func.count()).where(_mark.raw_from.is_not(None), _mark.time <= now - SETTLE_TIME)
        with self._database.connect() as connection:
            return connection.execute(query).scalar_one()

    def roll_up(self, now: datetime) -> bool:
        """Do a little of what is due, and return whether anything was. Aggregates follow the rollups that they use."""
        return (
            self._roll_up_finished_hours(now - SETTLE_TIME)
            or self._roll_up_open_hour(now)
            or self._roll_up_verdicts(now)
            or aggregate_some(self._database, self._series, now - SETTLE_TIME)
            or self._apply_new_settings(now)
        )

    def expire(self, now: datetime) -> bool:
        """Delete one day of raw readings that is rolled up and old enough. Returns whether there was one."""
        if not self._raw_days:
            return False
        before = now - self._raw_days * DAY
        days = select(func.min(_hour.time)).outerjoin(stale_hours, AWAITS_ROLLUP).where(_hour.written_at.is_not(None))
        days = days.group_by(step_key(_hour.time, DAY))
        days = days.having(func.max(_hour.written_at) < before, func.count(_mark.raw_from) == 0)
        with self._database.connect() as connection:
            first = connection.scalar(days.limit(1))
        if not first:
            return False
        end = step_end(first, DAY)
        of_day = _hour.time > end - DAY, _hour.time <= end
        with self._database.begin() as connection:
            # The lock holds off any late reading for this day until the day is deleted.
            written = connection.scalars(select(_hour.written_at).where(*of_day).with_for_update()).all()
            is_old = all(time is None or time < before for time in written)
            if is_old and not connection.execute(_AWAITING_ROLLUP.where(*of_day).limit(1)).first():
                connection.execute(update(archive_hours).where(*of_day).values(expired=True, written_at=None))
                self._series.delete(end - DAY, end)
        return True

    def trim_rejects(self) -> None:
        with self._database.begin() as connection:
            rejects.trim(connection)

    def _roll_up_finished_hours(self, settled: datetime) -> bool:
        # Coarse history goes many hours at a time. After a failure it starts again from one.
        hour_count = self._hours_at_once
        self._hours_at_once = 1
        due = _AWAITING_ROLLUP.where(_mark.time <= settled, _mark.written_at <= settled)
        with self._database.connect() as connection:
            oldest = connection.execute(due.order_by(_mark.raw_from).limit(OLDEST_CONSIDERED)).all()
            if not oldest:
                return False
            furnace = random.choice(oldest).furnace
            first = next(hour.time for hour in oldest if hour.furnace == furnace)
            due = due.where(_mark.furnace == furnace, _mark.time.between(first, first + (hour_count - 1) * HOUR))
            hours = connection.execute(due.order_by(_mark.time)).all()
            entry = summary_settings.load(connection, furnace)
            is_current = summary_settings.current_version(connection, entry) is not None
            span = Span(first - HOUR, hours[-1].time)
            by_tag = self._summarise_raw(connection, entry, span) if is_current else {}
            for end in (hour.time for hour in hours if hour.expired):
                for tag, stored in read_rollups(connection, furnace, by_tag, Span(end - HOUR, end)).items():
                    by_tag[tag] = minutes.merge_fresh(stored, by_tag[tag], has_expired=True)

        with self._database.begin() as connection:
            if not is_current:
                summary_settings.adopt(connection, furnace, settled)
                return True
            done = {hour.time for hour in hours if _advance_mark(connection, furnace, hour.time, hour.written_at, None)}
            store_rollups(connection, furnace, by_tag, done)
        if sum(minutes.count_readings(rows).sum() for rows in by_tag.values()) < _VALUES_AT_ONCE:
            self._hours_at_once = min(2 * hour_count, _MAX_HOURS_AT_ONCE)
        else:
            self._hours_at_once = max(1, len(hours) // 2)
        return True

    def _roll_up_open_hour(self, now: datetime) -> bool:
        """Add the latest minutes to the rollup of one hour that is still being written to."""
        settled = step_start(now - SETTLE_TIME, MINUTE)
        hours = _AWAITING_ROLLUP.where(~_hour.expired, _mark.time > settled)
        with self._database.connect() as connection:
            if not self._open_hours and self._open_hour_search.is_due(now):
                behind = connection.execute(hours.where(_mark.raw_from <= settled - _OPEN_HOUR_STEP))
                self._open_hours = [(hour.furnace, hour.time) for hour in behind]
            if not self._open_hours:
                return False
            furnace, end = self._open_hours.pop()
            hour = connection.execute(hours.where(_mark.furnace == furnace, _mark.time == end)).first()
            if not hour:
                return True
            start = min(hour.raw_from, settled)
            by_tag = self._summarise_raw(connection, summary_settings.load(connection, furnace), Span(start, settled))
            for tag, stored in read_rollups(connection, furnace, by_tag, Span(end - HOUR, start)).items():
                by_tag[tag] = concatenate([stored, by_tag[tag]])
        with self._database.begin() as connection:
            if _advance_mark(connection, furnace, end, hour.written_at, settled):
                store_rollups(connection, furnace, by_tag, {end})
        return True

    def _summarise_raw(self, connection: Connection, entry: FurnaceEntry, span: Span) -> dict[str, Minutes]:
        sent = furnaces.tags_by_topic(connection, entry.id).get(Topic.READINGS, [])
        raw = ArchiveReader(connection, self._series, entry.id, ValidityRules(entry.plant, sent)).raw(None, span)
        return {tag: minutes.summarise(readings) for tag, readings in raw.items()}

    def _roll_up_verdicts(self, now: datetime) -> bool:
        with self._database.connect() as connection:
            if not self._furnaces_to_visit and self._verdict_search.is_due(now):
                self._furnaces_to_visit = list(furnaces.registered(connection))
                random.shuffle(self._furnaces_to_visit)
            while self._furnaces_to_visit:
                furnace = self._furnaces_to_visit[-1]
                if span := verdict_rollups.next_due(connection, furnace, _VERDICTS_AT_ONCE):
                    rollups = verdict_rollups.make(connection, furnace, span)
                    break
                self._furnaces_to_visit.pop()
            else:
                return False
        with self._database.begin() as connection:
            verdict_rollups.store(connection, furnace, rollups)
        return True

    def _apply_new_settings(self, now: datetime) -> bool:
        """Mark as stale the summaries that were made with other tag ranges, constants or formulas."""
        with self._database.connect() as connection:
            entries = furnaces.registered(connection) if self._settings_search.is_due(now) else {}
            versions = {key: summary_settings.current_version(connection, entry) for key, entry in entries.items()}
            changed = [furnace for furnace, version in versions.items() if version is None]
            redo = summary_settings.next_redo(connection)
        if not (changed or redo):
            return False
        with self._database.begin() as connection:
            for furnace in changed:
                summary_settings.adopt(connection, furnace, now - SETTLE_TIME)
            if redo and not changed:
                summary_settings.redo_some(connection, *redo, now - SETTLE_TIME)
        return True


def _advance_mark(
    connection: Connection, furnace: str, hour: datetime, written_at: datetime, raw_from: datetime | None
) -> bool:
    """Record how far an hour is now rolled up. Returns False if it was written to meanwhile, or is already done."""
    mark = update(stale_hours).filter_by(furnace=furnace, topic=Topic.READINGS.value, time=hour, written_at=written_at)
    return connection.execute(mark.where(_mark.raw_from.is_not(None)).values(raw_from=raw_from)).rowcount == 1
