"""Rolling up readings, records and verdicts, and letting go of what has had its time."""

import random
from datetime import datetime

from sqlalchemy import Connection, Engine, func, select, update

from tuyere.durations import DAY, HOUR, MINUTE, step_end, step_start
from tuyere.messages.schemas import Topic
from tuyere.plant.config import Plant
from tuyere.storage import furnaces, rejects
from tuyere.storage.history import minutes, summary_settings, verdict_rollups
from tuyere.storage.history.aggregation import digest
from tuyere.storage.history.buckets import concatenated
from tuyere.storage.history.minutes import Minutes
from tuyere.storage.history.reader import ArchiveReader
from tuyere.storage.history.rollups import read_rollups, store_rollups
from tuyere.storage.history.validity import ValidityRules
from tuyere.storage.schema.columns import step_key
from tuyere.storage.schema.history import archive_hours
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span

# An hour is left until it has been over, and not written to, for this long. A later reading has it rolled up again.
SETTLE_TIME = 2 * MINUTE
_VALUES_AT_ONCE = 200_000
_MOST_HOURS = 256
_CHOICE = 20
_VERDICTS_AT_ONCE = 5000
# Looking for verdicts to roll up takes a few queries for each furnace, so it is done no oftener than this.
_ROUND = MINUTE
# The hour under way is rolled up this often, so that views have few raw readings to go through.
_OPEN_HOUR_STEP = 5 * MINUTE

_column = archive_hours.c


class Maintenance:
    """Any number may work at once. Raw readings go `raw_days` after they were written, or with 0, never."""

    def __init__(self, database: Engine, series: SeriesStore, raw_days: int) -> None:
        self._database, self._series, self._raw_days = database, series, raw_days
        self._hours_at_once = 1
        self._unvisited: list[str] = []
        self._round_began: datetime | None = None
        self._settings_seen_at: datetime | None = None
        self._open_seen_at: datetime | None = None
        self._open: list[tuple[str, datetime]] = []

    def pending(self, now: datetime) -> int:
        """How many hours await their rollup."""
        with self._database.connect() as connection:
            return (
                connection.scalar(select(func.count()).where(_column.pending, _column.time <= now - SETTLE_TIME)) or 0
            )

    def roll_up(self, now: datetime) -> bool:
        """Do a little of what is due. Says whether there was any. Digests come last, being made of the hours."""
        return (
            self._roll_up_hours(now)
            or self._roll_up_open_hours(now)
            or self._roll_up_verdicts(now)
            or digest(self._database, self._series, now - SETTLE_TIME)
            or self._follow_settings(now)
        )

    def _follow_settings(self, now: datetime) -> bool:
        """Have the summaries made anew that a furnace's tag ranges or constants have left behind."""
        changed = []
        with self._database.connect() as connection:
            if _is_due(self._settings_seen_at, now):
                self._settings_seen_at = now
                changed = [
                    furnace
                    for furnace, entry in furnaces.registered(connection).items()
                    if not summary_settings.are_current(connection, furnace, *summary_settings.from_entry(entry))
                ]
            redo = summary_settings.to_redo(connection)
        if not (changed or redo):
            return False
        with self._database.begin() as connection:
            for furnace in changed:
                summary_settings.adopt(connection, furnace, now - SETTLE_TIME)
            if redo and not changed:
                summary_settings.redo_some(connection, *redo, now - SETTLE_TIME)
        return True

    def _roll_up_verdicts(self, now: datetime) -> bool:
        with self._database.connect() as connection:
            if not self._unvisited and _is_due(self._round_began, now):
                self._unvisited, self._round_began = list(furnaces.registered(connection)), now
                random.shuffle(self._unvisited)
            while self._unvisited:
                if span := verdict_rollups.due(connection, furnace := self._unvisited[-1], _VERDICTS_AT_ONCE):
                    made = verdict_rollups.make(connection, furnace, span)
                    break
                self._unvisited.pop()
            else:
                return False
        with self._database.begin() as connection:
            verdict_rollups.store(connection, furnace, made)
        return True

    def _roll_up_hours(self, now: datetime) -> bool:
        """Do some of one furnace's pending hours. Says whether there were any."""
        settled = now - SETTLE_TIME
        due = select(archive_hours).where(_column.pending, _column.time <= settled, _column.written_at <= settled)
        # Coarse history goes many hours at a time. After a failure it starts again from one.
        hours, self._hours_at_once = self._hours_at_once, 1
        with self._database.connect() as connection:
            if not (oldest := connection.execute(due.order_by(_column.time).limit(_CHOICE)).all()):
                return False
            furnace = random.choice(oldest).furnace  # so that two at work seldom pick the same
            first = next(hour.time for hour in oldest if hour.furnace == furnace)
            due = due.where(_column.furnace == furnace, _column.time.between(first, first + (hours - 1) * HOUR))
            taken = connection.execute(due.order_by(_column.time)).all()
            plant, constants = summary_settings.in_force(connection, furnace)
            is_current = summary_settings.are_current(connection, furnace, plant, constants)
            found = self._minutes(connection, furnace, plant, Span(first - HOUR, taken[-1].time)) if is_current else {}
            for end in (hour.time for hour in taken if hour.expired):
                for tag, stored in read_rollups(connection, furnace, found, Span(end - HOUR, end)).items():
                    found[tag] = minutes.updated(stored, found[tag], has_expired=True)

        with self._database.begin() as connection:
            if not is_current:
                summary_settings.adopt(connection, furnace, settled)
                return True
            # An hour that was written to meanwhile stays pending, and what was read of it is dropped.
            done = (
                update(archive_hours)
                .values(pending=False, rolled_until=_column.time)
                .filter_by(furnace=furnace, pending=True)
            )
            kept = {
                hour.time
                for hour in taken
                if connection.execute(done.filter_by(time=hour.time, written_at=hour.written_at)).rowcount
            }
            store_rollups(connection, furnace, found, kept)
        values = sum(int(minutes.count(own).sum()) for own in found.values())
        self._hours_at_once = min(2 * hours, _MOST_HOURS) if values < _VALUES_AT_ONCE else max(1, len(taken) // 2)
        return True

    def _roll_up_open_hours(self, now: datetime) -> bool:
        """Add its latest minutes to the rollup of one hour that is still being written to."""
        settled = step_start(now - SETTLE_TIME, MINUTE)
        hours = select(archive_hours).where(_column.pending, ~_column.expired, _column.time > settled)
        with self._database.connect() as connection:
            if not self._open and _is_due(self._open_seen_at, now):
                self._open_seen_at = now
                self._open = [
                    (hour.furnace, hour.time)
                    for hour in connection.execute(hours)
                    if (hour.rolled_until or hour.time - HOUR) <= settled - _OPEN_HOUR_STEP
                ]
            if not self._open:
                return False
            furnace, time = self._open.pop()
            if not (hour := connection.execute(hours.filter_by(furnace=furnace, time=time)).first()):
                return True
            plant, _ = summary_settings.in_force(connection, furnace)
            start = min(hour.rolled_until or time - HOUR, settled)
            found = self._minutes(connection, furnace, plant, Span(start, settled))
            for tag, stored in read_rollups(connection, furnace, found, Span(time - HOUR, start)).items():
                found[tag] = concatenated([stored, found[tag]])
        with self._database.begin() as connection:
            unchanged = update(archive_hours).filter_by(furnace=furnace, time=time, written_at=hour.written_at)
            if connection.execute(unchanged.where(_column.pending).values(rolled_until=settled)).rowcount:
                store_rollups(connection, furnace, found, {time})
        return True

    def _minutes(self, connection: Connection, furnace: str, plant: Plant, span: Span) -> dict[str, Minutes]:
        sent = furnaces.tags_by_topic(connection, furnace).get(Topic.READINGS, [])
        raw = ArchiveReader(connection, self._series, furnace, ValidityRules(plant, sent)).raw(None, span)
        return {tag: minutes.summarise(readings) for tag, readings in raw.items()}

    def expire(self, now: datetime) -> bool:
        """Delete one day of raw readings that is all rolled up and has long not been written to, if there is one."""
        if not self._raw_days:
            return False
        before = now - self._raw_days * DAY
        days = select(func.min(_column.time)).where(_column.written_at.is_not(None))
        days = days.group_by(step_key(_column.time, DAY))
        days = days.having(func.max(_column.written_at) < before, ~func.max(_column.pending))
        with self._database.connect() as connection:
            if not (first := connection.scalar(days.limit(1))):
                return False
        end = step_end(first, DAY)
        of_day = _column.time > end - DAY, _column.time <= end
        with self._database.begin() as connection:
            # The lock holds off any late reading for this day until it has gone.
            hours = connection.execute(select(archive_hours).where(*of_day).with_for_update())
            if not any(hour.pending or (hour.written_at and hour.written_at >= before) for hour in hours.all()):
                connection.execute(update(archive_hours).where(*of_day).values(expired=True, written_at=None))
                self._series.delete(end - DAY, end)
        return True

    def trim_rejects(self) -> None:
        with self._database.begin() as connection:
            rejects.trim(connection)


def _is_due(last_round: datetime | None, now: datetime) -> bool:
    return not last_round or abs(now - last_round) >= _ROUND
