"""Rollups and aggregates are compressed, with many hours in a row.

Each tag's rollups are copied in order of time, so a copy that was cut short goes on after its last row. Maintenance
makes the aggregates again from them.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np
import sqlalchemy as sa
from alembic import op
from numpy.typing import NDArray
from pcodec import ChunkConfig, standalone

from tuyere.migrations.steps import LONG_BYTES, column_names, commit_on_mysql, drop_large_table, progress, table

revision = "0014"
down_revision = "0013"

MINUTE_US = 60_000_000
DAY_US = 86_400_000_000
HOURS_AT_ONCE = 2400

# The old rows. Times are counted back from the hour's end.
FIGURES = [("mean", "<f8"), ("low", "<f8"), ("high", "<f8"), ("readings", "<u4")]
MINUTE = np.dtype([("first_at", "<u4"), ("last_at", "<u4"), ("last", "<f8"), *FIGURES])
FLAW_COUNTS = [(name, "<u4") for name in ("last_at", "valid_us", "withdrawn", "invalid")]
FLAW = np.dtype([*FLAW_COUNTS, ("invalid_low", "<f8"), ("invalid_high", "<f8"), ("unchecked", "u1")])
# In release 0.1 a row has no flaws, and each minute is the plain mean of all its readings.
PLAIN_MINUTE = np.dtype([("minutes_left", "u1"), *FIGURES])

# The columns of a new row. The second group leaves out each minute whose only reading is valid.
OF_EVERY_MINUTE = "last_at", "last", "readings", "withdrawn", "invalid", "unchecked"
OF_OTHER_MINUTES = "spread_us", "not_valid_us", "mean", "low", "high", "invalid_low", "invalid_high"
FLOATS = "last", "mean", "low", "high", "invalid_low", "invalid_high"
LAYOUT = np.dtype([(name, "f8" if name in FLOATS else "i8") for name in OF_EVERY_MINUTE + OF_OTHER_MINUTES])

OLD = sa.table("rollups", *map(sa.column, ["furnace", "tag", "time", "minutes", "flaws"]))
NEW = sa.table("reading_rollups", *map(sa.column, ["furnace", "tag", "time", "size", "minutes"]))


def upgrade() -> None:
    table(
        "reading_rollups",
        sa.Column("furnace", sa.String(32), primary_key=True),
        sa.Column("tag", sa.String(128), primary_key=True),
        sa.Column("time", sa.BigInteger, primary_key=True),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("minutes", LONG_BYTES, nullable=False),
    )
    table(
        "aggregates",
        sa.Column("furnace", sa.String(32), primary_key=True),
        sa.Column("origin", sa.String(16), primary_key=True),
        sa.Column("size_s", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("tag", sa.String(128), primary_key=True),
        sa.Column("time", sa.BigInteger, primary_key=True),
        sa.Column("figures", LONG_BYTES, nullable=False),
    )
    # Aggregates that were made with other formulas are not used, and are made again.
    op.execute("UPDATE summary_settings SET formulas = ''")
    drop_large_table("digests")
    if sa.inspect(op.get_bind()).has_table("rollups"):
        copy_rollups()
        drop_large_table("rollups")


def copy_rollups() -> None:
    connection = op.get_bind()
    flaws = OLD.c.flaws if "flaws" in column_names("rollups") else sa.null()
    tags = connection.execute(sa.select(OLD.c.furnace, OLD.c.tag).distinct()).all()
    with progress("Compressing rollups") as show:
        for done, (furnace, tag) in enumerate(tags, 1):
            key = {"furnace": furnace, "tag": tag}
            query = sa.select(OLD.c.time, OLD.c.minutes, flaws).filter_by(**key).order_by(OLD.c.time)
            copied_until = connection.scalar(sa.select(sa.func.max(NEW.c.time)).filter_by(**key)) or -1
            while hours := connection.execute(query.where(OLD.c.time > copied_until).limit(HOURS_AT_ONCE)).all():
                connection.execute(NEW.insert(), [key | row for row in pack_days(hours)])
                commit_on_mysql()
                copied_until = hours[-1].time
            show(done / len(tags))


def pack_days(hours: Sequence[sa.Row[Any, Any, Any]]) -> Iterator[dict[str, Any]]:
    ends, packed, flaws = zip(*hours, strict=True)
    days = (np.array(ends) - 1) // DAY_US
    bounds = [0, *(np.diff(days).nonzero()[0] + 1).tolist(), len(hours)]
    config = ChunkConfig(compression_level=4)
    for start, stop in pairwise(bounds):
        minutes = unpack_day(np.array(ends[start:stop]), packed[start:stop], flaws[start:stop])
        is_other = (minutes["readings"] != 1) | (minutes["withdrawn"] + minutes["invalid"] > 0)
        columns = [minutes[name].copy() for name in OF_EVERY_MINUTE]
        columns += [minutes[name][is_other] for name in OF_OTHER_MINUTES]
        compressed = [standalone.simple_compress(column, config) if len(column) else b"" for column in columns]
        yield {"time": ends[stop - 1], "size": len(minutes), "minutes": msgspec.msgpack.encode(compressed)}


def unpack_day(ends: NDArray[np.int64], packed: Sequence[bytes], flaws: Sequence[bytes | None]) -> NDArray[np.void]:
    """Return the minutes of some hours, with `last_at` counted back from the end of the last."""
    offsets = ends[-1] - ends
    is_plain = np.array([hour is None for hour in flaws])
    parts = []
    for run in np.split(np.arange(len(ends)), np.diff(is_plain).nonzero()[0] + 1):
        hours = slice(run[0], run[-1] + 1)
        if is_plain[run[0]]:
            parts.append(unpack_plain(offsets[hours], packed[hours]))
        else:
            parts.append(unpack(offsets[hours], packed[hours], [hour or b"" for hour in flaws[hours]]))
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def unpack(offsets: NDArray[np.int64], packed: Sequence[bytes], flawed: Sequence[bytes]) -> NDArray[np.void]:
    item_offsets, items = read_items(offsets, packed, MINUTE)
    minutes = to_minutes(items)
    minutes["last_at"] = item_offsets + items["last_at"]
    minutes["last"] = items["last"]
    minutes["spread_us"] = items["first_at"] - items["last_at"]
    item_offsets, flaws = read_items(offsets, flawed, FLAW)
    index = np.searchsorted(-minutes["last_at"], -(item_offsets + flaws["last_at"]))
    minutes["not_valid_us"][index] = minutes["spread_us"][index] - flaws["valid_us"]
    for name in "withdrawn", "invalid", "invalid_low", "invalid_high", "unchecked":
        minutes[name][index] = flaws[name]
    return minutes


def unpack_plain(offsets: NDArray[np.int64], packed: Sequence[bytes]) -> NDArray[np.void]:
    """A plain minute's readings are taken to be evenly spread, with the last at its end."""
    item_offsets, items = read_items(offsets, packed, PLAIN_MINUTE)
    minutes = to_minutes(items)
    minutes["last_at"] = item_offsets + items["minutes_left"].astype("i8") * MINUTE_US
    minutes["last"] = items["mean"]
    minutes["spread_us"] = MINUTE_US - MINUTE_US // minutes["readings"]
    minutes["unchecked"] = 1
    return minutes


def read_items(
    offsets: NDArray[np.int64], hours: Sequence[bytes], layout: np.dtype[np.void]
) -> tuple[NDArray[np.int64], NDArray[np.void]]:
    """Return the offset of each item's hour, and the items."""
    return offsets.repeat([len(hour) // layout.itemsize for hour in hours]), np.frombuffer(b"".join(hours), layout)


def to_minutes(items: NDArray[np.void]) -> NDArray[np.void]:
    minutes = np.zeros(len(items), LAYOUT)
    minutes["invalid_low"] = np.nan
    minutes["invalid_high"] = np.nan
    for name, _ in FIGURES:
        minutes[name] = items[name]
    return minutes
