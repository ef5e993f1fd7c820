"""Making the rollups of stale hours from their raw readings."""

import random
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Engine, Row, select, update

from tuyere.durations import MINUTE
from tuyere.messages.schemas import Topic
from tuyere.storage import furnaces
from tuyere.storage.history import minutes, rollups, staleness, summary_settings
from tuyere.storage.history.reader import ArchiveReader
from tuyere.storage.history.staleness import AWAITS_ROLLUP, OLDEST_CONSIDERED
from tuyere.storage.history.validity import ValidityRules
from tuyere.storage.schema.history import archive_hours, stale_hours
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span

_VALUES_AT_ONCE = 500_000
# A feed may suddenly get faster, so a batch is also limited in the minutes that have readings.
_MAX_MINUTES_AT_ONCE = 4 * 1440
# The current hour is rolled up this often, so that views have few raw readings to go through.
_OPEN_HOUR_STEP = 5 * MINUTE
# Beyond 100 furnaces it is done less often, so that the work does not grow.
_OPEN_HOURS_A_MINUTE = 20

_hour = archive_hours.c
_mark = stale_hours.c
_HOURS = select(_hour.furnace, _hour.time, _hour.expired, _hour.heard, _mark.written_at, _mark.raw_from)
_AWAITING_ROLLUP = _HOURS.join(stale_hours, AWAITS_ROLLUP)

_HourRow = Row[*tuple[Any, ...]]


class _Rollup(NamedTuple):
    change: rollups.RollupChange
    version: int  # of the summaries that it was merged with
    raw_from: datetime | None  # where it ends, if that is inside an hour
    values_read: int


class RollupMaker:
    """Any number may work at once. `settled` is the time up to which no more readings are waited for."""

    def __init__(self, database: Engine, series: SeriesStore) -> None:
        self._database = database
        self._series = series
        self._minutes_at_once: dict[str, int] = {}

    def roll_up_finished_hours(self, settled: datetime) -> bool:
        """Roll up some of one furnace's hours. Returns whether any were due."""
        due = _AWAITING_ROLLUP.where(_mark.raw_from < settled, _mark.time <= settled, _mark.written_at <= settled)
        with self._database.connect() as connection:
            oldest = connection.execute(due.order_by(_mark.raw_from).limit(OLDEST_CONSIDERED)).all()
            if not oldest:
                return False
            furnace = random.choice(oldest).furnace
            first = next(hour for hour in oldest if hour.furnace == furnace)
            # The first batch, and the first after a failure, is one hour.
            hours = _take_batch(connection, first, self._minutes_at_once.pop(furnace, 0), settled)
            rollup = self._summarise(connection, hours, hours[-1].time)
        self._store(hours, rollup, settled)
        if rollup and rollup.values_read:
            fitting = sum(hour.heard.bit_count() for hour in hours) * _VALUES_AT_ONCE // rollup.values_read
            self._minutes_at_once[furnace] = min(fitting, _MAX_MINUTES_AT_ONCE)
        return True

    def find_open_hours(self, settled: datetime) -> list[tuple[str, datetime]]:
        """Return the furnace and end of the hours that are still being written to and are furthest behind."""
        behind = _AWAITING_ROLLUP.where(
            ~_hour.expired, _mark.time > settled, _mark.raw_from <= settled - _OPEN_HOUR_STEP
        )
        with self._database.connect() as connection:
            hours = connection.execute(behind.order_by(_mark.raw_from).limit(_OPEN_HOURS_A_MINUTE))
            return [(hour.furnace, hour.time) for hour in hours]

    def roll_up_open_hour(self, furnace: str, end: datetime, settled: datetime) -> None:
        """Add the minutes up to `settled`, which is the end of one, to an hour's rollup."""
        query = _AWAITING_ROLLUP.where(_mark.furnace == furnace, _mark.time == end, _mark.raw_from < settled)
        with self._database.connect() as connection:
            hours = connection.execute(query.where(_mark.time > settled)).all()
            if not hours:
                return
            rollup = self._summarise(connection, hours, settled)
        self._store(hours, rollup, settled)

    def _summarise(self, connection: Connection, hours: Sequence[_HourRow], until: datetime) -> _Rollup | None:
        """Roll up hours that follow each other. Returns None if the furnace's settings have changed.

        The hours must have been read in the same transaction, or the version could hide another worker's change.
        """
        furnace = hours[0].furnace
        entry = summary_settings.load(connection, furnace)
        version = summary_settings.current_version(connection, entry)
        if version is None:
            return None
        span = Span(hours[0].raw_from, until)
        sent = furnaces.tags_by_topic(connection, furnace).get(Topic.READINGS, [])
        raw = ArchiveReader(connection, self._series, furnace, ValidityRules(entry.plant, sent)).raw(None, span)
        fresh = minutes.summarise(raw)
        change = rollups.prepare_change(connection, furnace, sent, fresh, span, has_expired=hours[0].expired)
        raw_from = until if until < hours[-1].time else None
        return _Rollup(change, version, raw_from, sum(len(readings.times) for readings in raw.values()))

    def _store(self, hours: Sequence[_HourRow], rollup: _Rollup | None, settled: datetime) -> None:
        """Store a rollup, unless another worker has changed the furnace's summaries since it was made."""
        furnace = hours[0].furnace
        with self._database.begin() as connection:
            if rollup is None:
                summary_settings.adopt(connection, furnace, settled)
            elif summary_settings.advance_version(connection, furnace, rollup.version):
                # An hour that was written to meanwhile keeps its mark, so it is rolled up again.
                for unchanged in staleness.unchanged_marks(furnace, Topic.READINGS, hours):
                    marks = update(stale_hours).where(unchanged, _mark.raw_from.is_not(None))
                    connection.execute(marks.values(raw_from=rollup.raw_from))
                rollup.change.store(connection)


def _take_batch(connection: Connection, first: _HourRow, most_minutes: int, settled: datetime) -> list[_HourRow]:
    """Return the first hour and the due ones that follow it, with at most `most_minutes` that have readings.

    Either all of them have expired, or none has.
    """
    later = _HOURS.outerjoin(stale_hours, AWAITS_ROLLUP).where(_hour.furnace == first.furnace)
    later = later.where(_hour.time > first.time, _hour.time <= settled).order_by(_hour.time).limit(most_minutes)
    hours = [first]
    minute_count = first.heard.bit_count()
    with connection.execute(later) as rows:
        for hour in rows:
            minute_count += hour.heard.bit_count()
            is_due = hour.raw_from is not None and hour.written_at <= settled
            if not is_due or hour.expired != first.expired or minute_count > most_minutes:
                break
            hours.append(hour)
    return hours
