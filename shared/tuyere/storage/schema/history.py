"""Tables of past readings and records, and of the summaries that make long spans quick to read."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, String, Table, Text

from tuyere.storage.schema.columns import Instant, Json, key_column, metadata

# `written_at` is when raw readings last came for the hour, and is null while it has none. It is `pending` until they
# are rolled up. Once it has `expired`, its raw readings are never again all there was. `heard` has a bit for each
# minute in which the furnace sent anything, the lowest for the last. While it is pending, its rollup is still right
# up to `rolled_until`.
archive_hours = Table(
    "archive_hours",
    metadata,
    key_column("furnace"),
    Column("time", Instant, primary_key=True),
    Column("written_at", Instant, index=True),
    Column("pending", Boolean, nullable=False),
    Column("expired", Boolean, nullable=False, default=False),
    Column("heard", BigInteger, nullable=False, default=2**60 - 1),
    Column("rolled_until", Instant),
    Index("ix_archive_hours_time", "time"),
    Index("ix_archive_hours_pending", "pending", "time"),
)

rollups = Table(
    "rollups",
    metadata,
    key_column("furnace"),
    key_column("tag", 128),
    Column("time", Instant, primary_key=True),
    Column("readings", BigInteger, nullable=False),
    Column("minutes", LargeBinary, nullable=False),
    Column("flaws", LargeBinary),
)

records = Table(
    "records",
    metadata,
    key_column("furnace"),
    Column("time", Instant, primary_key=True),
    key_column("type", 16),
    key_column("id", 64),
    Column("available_at", Instant),
    Column("values", Json, nullable=False),
    Column("event", String(16)),
    Column("text", Text, nullable=False),
    Index("ix_records_type", "furnace", "type", "time", "id"),
)

# The fields of `Figures`. Where `weight` is 0, so are `mean`, `low` and `high`.
aggregates = Table(
    "digests",
    metadata,
    key_column("furnace"),
    key_column("origin", 16),
    Column("size_s", Integer, primary_key=True, autoincrement=False),
    key_column("tag", 128),
    Column("time", Instant, primary_key=True),
    Column("mean", Double, nullable=False),
    Column("low", Double, nullable=False),
    Column("high", Double, nullable=False),
    Column("readings", BigInteger, nullable=False),
    Column("weight", Double, nullable=False),
    Column("invalid", BigInteger, nullable=False),
    Column("invalid_low", Double),
    Column("invalid_high", Double),
    sqlite_with_rowid=False,
)

# A row for each topic, so that reception never waits for an archiver that is waiting for the series store.
stale_days = Table(
    "undigested_days",
    metadata,
    key_column("furnace"),
    key_column("topic"),
    Column("time", Instant, primary_key=True),
    Column("written_at", Instant, nullable=False),
    Index("ix_undigested_days_time", "time"),
)

# The hours up to `redo_until` were rolled up with other ranges, and still have their raw readings.
summary_settings = Table(
    "summary_settings",
    metadata,
    key_column("furnace"),
    Column("ranges", String(32), nullable=False),
    Column("constants", String(32), nullable=False),
    Column("redo_until", Instant),
)

verdict_rollups = Table(
    "verdict_rollups",
    metadata,
    key_column("furnace"),
    Column("size_s", Integer, primary_key=True, autoincrement=False),
    Column("time", Instant, primary_key=True),
    Column("precedence", Integer, nullable=False),
    Column("statistic", Double),
    Column("peak_at", Instant),
    Column("limit", Double),
    Column("exceeded", Boolean, nullable=False),
    Column("alarm", Boolean, nullable=False),
    Column("steps", Integer, nullable=False),
    Column("judged", Integer, nullable=False),
    Column("contributing", Integer, nullable=False),
    Column("seconds", Json, nullable=False),
    Column("contributions", Json, nullable=False),
    Column("caution_level", Double),
    Column("caution_steps", Integer, nullable=False, default=0),
    Column("caution_known", Integer, nullable=False, default=0),
)

store_stamps = Table("store_marks", metadata, key_column("name"), Column("value", BigInteger, nullable=False))
