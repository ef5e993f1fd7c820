"""The tag ranges, constants, calendar and formulas that a furnace's summaries were made with, and their changes.

After a change, aggregates are ignored until `adopt` has marked them all as stale. Rollups stay in use, because their
minutes are checked against the present ranges as they are read.
"""

from datetime import datetime
from hashlib import blake2b

import numpy as np
from sqlalchemy import Connection, bindparam, func, select, update

from tuyere.durations import DAY, HOUR, from_microseconds
from tuyere.messages.schemas import Topic
from tuyere.plant.formulas import FORMULAS, Constants
from tuyere.plant.tags import TAGS
from tuyere.storage import furnaces
from tuyere.storage.database import upsert
from tuyere.storage.furnaces import DataOrigin, FurnaceEntry
from tuyere.storage.history import staleness
from tuyere.storage.history.buckets import HOUR_US
from tuyere.storage.schema.history import archive_hours, records, stale_hours, summary_settings
from tuyere.storage.spans import Span, in_span, microseconds, step_key

_HOURS_AT_ONCE = 24

_settings = summary_settings.c
_hour = archive_hours.c
_VERSION = select(_settings.version).filter_by(
    **{name: bindparam(name) for name in ("furnace", "ranges", "constants", "formulas")}
)


def _describe_formulas() -> str:
    """Describe each trended formula by its inputs and its value at one point. Mere rewording changes neither."""
    descriptions = []
    for name, formula in FORMULAS.items():
        if formula.trended:
            arguments = list(map(_usual_value, formula.parameters)) or [1.5, 2.5]
            with np.errstate(all="ignore"):
                descriptions.append(f"{name}{formula.parameters}={formula.function(*arguments):.9g}")
    return " ".join(descriptions)


def _usual_value(name: str) -> object:
    """Return a tag's or a constant's value on some furnace. Formulas give nothing for impossible ones."""
    if name in Constants.model_fields:
        return Constants.model_fields[name].default or 1.5
    return np.mean(TAGS[name].usual or 1.5)


_BUILT_IN_RANGES = repr([(tag.name, tag.low, tag.high) for tag in TAGS.values()])
_FORMULAS = _describe_formulas()


def load(connection: Connection, furnace: str) -> FurnaceEntry:
    """Return the furnace's present settings. One that is not registered has the defaults."""
    return furnaces.find(connection, furnace) or FurnaceEntry(furnace, furnace, "UTC", DataOrigin.PLANT)


def current_version(connection: Connection, entry: FurnaceEntry) -> int | None:
    """Return the version of the furnace's summaries, or None if they were not made with these settings."""
    return connection.execute(_VERSION, {"furnace": entry.id, **_checksums(entry)}).scalar_one_or_none()


def find_changed(connection: Connection) -> list[str]:
    """Return the furnaces whose summaries were not made with their present settings."""
    stored = {row["furnace"]: row.items() for row in connection.execute(select(summary_settings)).mappings()}
    entries = furnaces.registered(connection).values()
    return [entry.id for entry in entries if not _checksums(entry).items() <= set(stored.get(entry.id, ()))]


def advance_version(connection: Connection, furnace: str, version: int) -> bool:
    """Count a change to the summaries. Returns False if another worker has changed them since `version` was read."""
    unchanged = update(summary_settings).filter_by(furnace=furnace, version=version)
    return connection.execute(unchanged.values(version=version + 1)).rowcount == 1


def adopt(connection: Connection, furnace: str, settled: datetime) -> None:
    """Record the furnace's present settings, and mark all that depends on them as stale."""
    checksums = _checksums(load(connection, furnace))
    row: dict[str, object] = {"furnace": furnace, **checksums}
    if connection.scalar(select(_settings.ranges).filter_by(furnace=furnace)) != checksums["ranges"]:
        hours = select(func.max(_hour.time)).filter_by(furnace=furnace, expired=False)
        # An hour with nothing rolled up yet will be rolled up with the new ranges anyway.
        has_no_rollup = staleness.AWAITS_ROLLUP & (
            microseconds(_hour.time) - microseconds(stale_hours.c.raw_from) >= HOUR_US
        )
        row["redo_until"] = connection.scalar(hours.where(~select(stale_hours).where(has_no_rollup).exists()))
    upsert(connection, summary_settings, [row])
    connection.execute(update(summary_settings).filter_by(furnace=furnace).values(version=_settings.version + 1))
    for topic, table in (Topic.READINGS, archive_hours), (Topic.RECORDS, records):
        starts = connection.scalars(select(step_key(table.c.time, DAY)).where(table.c.furnace == furnace).distinct())
        last_hours = [from_microseconds(start) + DAY for start in starts]  # one mark covers its whole day
        staleness.mark_aggregates(connection, furnace, topic, last_hours, settled)


def next_redo(connection: Connection) -> tuple[str, datetime] | None:
    """Return a furnace that has hours rolled up with old ranges, and the last of those hours."""
    query = select(_settings.furnace, _settings.redo_until).where(_settings.redo_until.is_not(None))
    row = connection.execute(query).first()
    return (row.furnace, row.redo_until) if row else None


def redo_some(connection: Connection, furnace: str, until: datetime, settled: datetime) -> None:
    """Mark the last few of those hours as stale. Marking all at once would make views read weeks of raw readings."""
    span = Span(until - _HOURS_AT_ONCE * HOUR, until)
    with_raw = select(_hour.time).filter_by(furnace=furnace, expired=False)
    rest = connection.scalar(with_raw.where(_hour.time <= span.start).order_by(_hour.time.desc()).limit(1))
    connection.execute(update(summary_settings).filter_by(furnace=furnace, redo_until=until).values(redo_until=rest))
    hours = connection.scalars(with_raw.where(in_span(archive_hours, furnace, span)))
    staleness.mark_readings(connection, {(furnace, hour): hour - HOUR for hour in hours}, settled)


def _checksums(entry: FurnaceEntry) -> dict[str, str]:
    plant = entry.plant
    sent = {name: tag for name, tag in plant.tags.items() if not tag.formula}
    ranges = [(name, tag.low, tag.high) for name, tag in sent.items() if (tag.low, tag.high) != (None, None)]
    calculated = [(name, tag.formula, tag.low, tag.high) for name, tag in plant.tags.items() if tag.formula]
    texts = {
        "ranges": _BUILT_IN_RANGES + repr(sorted(ranges)),
        "constants": " ".join([entry.furnace.constants.model_dump_json(), entry.time_zone, entry.shifts]),
        "formulas": _FORMULAS + "".join(map(repr, sorted(calculated))),
    }
    return {column: blake2b(text.encode(), digest_size=16).hexdigest() for column, text in texts.items()}
