"""Tables of what people enter in the logbook."""

from sqlalchemy import Boolean, Column, Index, Integer, String, Text

from tuyere.logbook.entries import MAX_ID_LENGTH, EntryKind
from tuyere.storage.schema.columns import SERIAL, Instant, Json, enum_type, key_column, table

# A row for each version. Only `is_latest` ever changes.
logbook_entries = table(
    "logbook_entries",
    key_column("furnace"),
    key_column("id", MAX_ID_LENGTH),
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("kind", enum_type(EntryKind), nullable=False),
    Column("start", Instant, nullable=False),
    Column("end", Instant),
    Column("values", Json, nullable=False),
    Column("condition", String(32)),
    Column("text", Text, nullable=False),
    Column("entered_by", String(128), nullable=False),
    Column("entered_at", Instant, nullable=False),
    Column("by", String(128), nullable=False),
    Column("at", Instant, nullable=False),
    Column("reason", Text, nullable=False),
    Column("is_withdrawn", Boolean, nullable=False),
    Column("is_latest", Boolean, nullable=False),
    Index("ix_logbook_entries_start", "furnace", "start", "id"),
    Index("ix_logbook_entries_kind", "furnace", "kind", "start"),
)

# The entries' records as JSON messages, until the log has them.
logbook_outbox = table(
    "logbook_outbox",
    Column("id", SERIAL, primary_key=True),
    Column("furnace", String(32), nullable=False),
    Column("entry", String(MAX_ID_LENGTH), nullable=False),
    Column("message", Text, nullable=False),
)
