"""The table of the Analysis page's saved views."""

from sqlalchemy import Boolean, Column, Index, Integer, String, Text

from tuyere.storage.schema.access import MAX_NAME_LENGTH
from tuyere.storage.schema.columns import Instant, table

MAX_VIEW_NAME_LENGTH = 80

# `query` is the part of the page's address after the `?`. An id is never used again, since addresses hold it.
saved_views = table(
    "saved_views",
    Column("id", Integer, primary_key=True),
    Column("furnace", String(32), nullable=False),
    Column("owner", String(MAX_NAME_LENGTH), nullable=False),
    Column("name", String(MAX_VIEW_NAME_LENGTH), nullable=False),
    Column("shared", Boolean, nullable=False),
    Column("query", Text, nullable=False),
    Column("changed_at", Instant, nullable=False),
    Index("ix_saved_views_furnace", "furnace", "owner"),
    sqlite_autoincrement=True,
)
