"""The tag ranges and furnace constants that rollups and digests were made with, and making them anew after a change.

Digests are ignored until that is under way. Rollups go on serving, since their minutes are screened as they are read.
"""

from datetime import datetime
from hashlib import blake2b

from sqlalchemy import Connection, func, select, update

from tuyere.durations import DAY, HOUR, from_microseconds
from tuyere.messages.schemas import Topic
from tuyere.plant.config import Plant
from tuyere.plant.formulas import Constants
from tuyere.plant.tags import TAGS
from tuyere.storage import furnaces
from tuyere.storage.database import upsert
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history import aggregates
from tuyere.storage.schema.columns import step_key
from tuyere.storage.schema.history import archive_hours, records, summary_settings

_HOURS_AT_ONCE = 24
_BUILT_IN = repr([(tag.name, tag.low, tag.high) for tag in TAGS.values()])


_column = summary_settings.c
_hours = archive_hours.c


def in_force(connection: Connection, furnace: str) -> tuple[Plant, Constants]:
    entry = furnaces.find(connection, furnace)
    return from_entry(entry) if entry else (Plant(), Constants())


def from_entry(entry: FurnaceEntry) -> tuple[Plant, Constants]:
    """Without the time zone, which takes long to check and is not needed."""
    return Plant.model_validate({"tags": entry.tags}), entry.furnace.constants


def are_current(connection: Connection, furnace: str, plant: Plant, constants: Constants) -> bool:
    return _stored(connection, furnace) == _checksums(plant, constants)


def adopt(connection: Connection, furnace: str, settled: datetime) -> None:
    """Have all that the furnace's present settings bear on made anew."""
    ranges, constants = _checksums(*in_force(connection, furnace))
    row: dict[str, object] = {"furnace": furnace, "ranges": ranges, "constants": constants}
    if _stored(connection, furnace)[0] != ranges:
        rolled_up = select(func.max(_hours.time)).filter_by(furnace=furnace, expired=False)
        row["redo_until"] = connection.scalar(rolled_up.where(~_hours.pending | _hours.rolled_until.is_not(None)))
    upsert(connection, summary_settings, [row])
    for topic, table in (Topic.READINGS, archive_hours), (Topic.RECORDS, records):
        starts = connection.scalars(select(step_key(table.c.time, DAY)).where(table.c.furnace == furnace).distinct())
        aggregates.mark_days(
            connection, {(furnace, topic, from_microseconds(start) + DAY) for start in starts}, settled
        )


def to_redo(connection: Connection) -> tuple[str, datetime] | None:
    """A furnace that has hours to roll up again, and the last of them."""
    row = connection.execute(select(_column.furnace, _column.redo_until).where(_column.redo_until.is_not(None))).first()
    return row and (row.furnace, row.redo_until)


def redo_some(connection: Connection, furnace: str, until: datetime, settled: datetime) -> None:
    """Make the last few of those hours pending. All at once would make views read weeks of raw readings."""
    start = until - _HOURS_AT_ONCE * HOUR
    raw = _hours.furnace == furnace, ~_hours.expired
    connection.execute(
        update(archive_hours)
        .where(*raw, _hours.time > start, _hours.time <= until)
        .values(pending=True, rolled_until=None)
    )
    aggregates.mark_days(connection, aggregates.days_affected(furnace, Topic.READINGS, [start, until]), settled)
    rest = connection.scalar(select(func.max(_hours.time)).where(*raw, _hours.time <= start))
    connection.execute(update(summary_settings).filter_by(furnace=furnace, redo_until=until).values(redo_until=rest))


def _stored(connection: Connection, furnace: str) -> tuple[str, ...]:
    row = connection.execute(select(_column.ranges, _column.constants).filter_by(furnace=furnace)).first()
    return tuple(row or ("", ""))


def _checksums(plant: Plant, constants: Constants) -> tuple[str, str]:
    own = sorted((name, tag.low, tag.high) for name, tag in plant.tags.items() if (tag.low, tag.high) != (None, None))
    return _checksum(_BUILT_IN + repr(own)), _checksum(constants.model_dump_json())


def _checksum(text: str) -> str:
    return blake2b(text.encode(), digest_size=16).hexdigest()
