"""The table of what operators decide on the hearth's advice. The advice itself is in `results.output_details`."""

from sqlalchemy import Boolean, Column, String, Text

from tuyere.storage.schema.columns import Instant, key_column, table

# `time` is the end of the hour that gave the advice. A decision is never changed.
advice_decisions = table(
    "advice_decisions",
    key_column("furnace"),
    Column("time", Instant, primary_key=True),
    Column("accepted", Boolean, nullable=False),
    Column("reason", Text, nullable=False),
    Column("by", String(128), nullable=False),
    Column("at", Instant, nullable=False),
)
