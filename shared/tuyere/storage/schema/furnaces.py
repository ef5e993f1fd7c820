"""Tables of the furnaces, their sources, and what has arrived from them."""

from sqlalchemy import Column, Double, String, Table, Text

from tuyere.messages.results import ArrivalTiming
from tuyere.storage.schema.columns import LONG_BYTES, Document, Instant, Json, key_column, metadata

furnaces = Table(
    "furnaces",
    metadata,
    key_column("id"),
    Column("name", String(100), nullable=False),
    Column("time_zone", String(64), nullable=False),
    Column("source", String(16), nullable=False),
    Column("tags", Json, nullable=False),
    Column("recording", String(64)),
    Column("shifts", String(200), nullable=False),
    Column("settings", Json),
)

sources = Table(
    "sources",
    metadata,
    key_column("name"),
    Column("furnace", String(32), nullable=False),
    Column("kind", String(16), nullable=False),
    Column("every_s", Double, nullable=False),
    Column("answered_at", Instant),
    Column("newest_at", Instant),
    Column("problem", Text),
)

cursors = Table(
    "cursors", metadata, key_column("owner", 128), key_column("key", 64), Column("value", Json, nullable=False)
)

feeds = Table(
    "feeds",
    metadata,
    key_column("furnace"),
    Column("clock", Instant),
    Column("first_reading_at", Instant),
    Column("last_reading_at", Instant),
    Column("interval_s", Double),
)

seen_tags = Table("heard", metadata, key_column("furnace"), key_column("topic"), Column("tags", Json, nullable=False))

# The API answers before the archiver has seen a message, so it notes here the tags that it has accepted.
reserved_tags = Table(
    "promised_tags", metadata, key_column("furnace"), key_column("topic"), Column("tags", Json, nullable=False)
)

arrivals = Table(
    "arrivals",
    metadata,
    key_column("furnace"),
    Column("timing", Document(ArrivalTiming), nullable=False),
    Column("learned", LONG_BYTES, nullable=False),
)
