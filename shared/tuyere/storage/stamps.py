"""The marks by which the stores know that they belong together, and that none has gone back in time.

The database has a random id, which the other stores repeat. The archiver also notes the time in the series store and
then in the database, so a series store with an earlier time than the database has lost readings.
"""

import secrets
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, exists, select, update

from tuyere.durations import HOUR, SECOND, from_microseconds, to_microseconds
from tuyere.messages.results import Loss
from tuyere.messages.schemas import EARLIEST, LATEST, Readings, Topic
from tuyere.storage import furnaces, rejects
from tuyere.storage.database import upsert
from tuyere.storage.history.staleness import AWAITS_ROLLUP
from tuyere.storage.schema.history import archive_hours, store_stamps
from tuyere.storage.series import SeriesStore

# No furnace can have this id, and no reading this time, so the mark is never shown and never expires.
_FURNACE = "_mark"
_TIME = LATEST
_ID_LIMIT = 2**31 - 1  # it must fit SQLite's `user_version`
_HOURS_PROBED = 24


class StoreStamp(NamedTuple):
    """`written_us` is when readings were last written, in microseconds since 1970. 0 means that there is no value."""

    id: int = 0
    written_us: int = 0


def read_from_database(connection: Connection, *, lock: bool = False) -> StoreStamp:
    query = select(store_stamps.c.name, store_stamps.c.value)
    return StoreStamp(**dict(connection.execute(query.with_for_update() if lock else query).all()))


def read_from_series(series: SeriesStore) -> StoreStamp:
    found = series.read(_FURNACE, None, _TIME - SECOND, _TIME, SECOND)
    return StoreStamp(**{name: int(bucket.high) for name, [bucket] in found.items()})


def ensure_database_id(connection: Connection, known_id: int = 0) -> StoreStamp:
    """Give the database an id if it has none, and lock its mark."""
    first = StoreStamp(known_id or 1 + secrets.randbelow(_ID_LIMIT))
    rows = [{"name": name, "value": value} for name, value in first._asdict().items()]
    upsert(connection, store_stamps, rows, keep=["value"])
    return read_from_database(connection, lock=True)


def check_series(connection: Connection, series: SeriesStore, now: datetime) -> list[tuple[Loss, str]]:
    """Record what the stores have lost since they were last marked, and mark them anew. Gives the losses."""
    own = ensure_database_id(connection)
    found = read_from_series(series)
    reasons = []
    if found.id not in (0, own.id):
        reasons.append(
            "the series store was filled beside another SQL database, whose results, models and accounts are missing "
            "from this one; restore a backup to get them back"
        )
    whole_until = from_microseconds(found.written_us if found.id == own.id else 0)
    is_older = found.id != own.id or found.written_us < own.written_us
    if is_older if own.written_us else _lacks_readings(connection, series):
        reasons.append(_fall_back_on_rollups(connection, whole_until))
    loss = Loss("archiver", Topic.READINGS, 0, None, list(furnaces.registered(connection)) if reasons else [])
    for reason in reasons:
        rejects.record_loss(connection, loss, reason)

    # The mark must rise even if the clock has been set back.
    mark = StoreStamp(own.id, max(to_microseconds(now), own.written_us + 1))
    values = {name: float(value) for name, value in mark._asdict().items()}
    series.write([Readings.model_construct(furnace=_FURNACE, time=_TIME, values=values)])
    connection.execute(update(store_stamps).filter_by(name="written_us").values(value=mark.written_us))
    return [(loss, reason) for reason in reasons]


def _lacks_readings(connection: Connection, series: SeriesStore) -> bool:
    """For stores that have no marks yet: whether none of the hours that were written last is in the series store."""
    column = archive_hours.c
    query = select(column.furnace, column.time).where(column.written_at.is_not(None))
    hours = connection.execute(query.order_by(column.written_at.desc()).limit(_HOURS_PROBED)).all()
    return bool(hours) and not any(series.read(furnace, None, end - HOUR, end, HOUR) for furnace, end in hours)


def _fall_back_on_rollups(connection: Connection, whole_until: datetime) -> str:
    column = archive_hours.c
    lost = update(archive_hours).where(column.written_at > whole_until, ~exists().where(AWAITS_ROLLUP))
    connection.execute(lost.values(expired=True))
    if whole_until > EARLIEST:
        cause = f"is older than the database, and lacks the raw readings written after {whole_until:%F %T} UTC"
    else:
        cause = "was missing or emptied, and has lost its raw readings"
    return f"the series store {cause}; what had been rolled up is still shown, by the minute"
