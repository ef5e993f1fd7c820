"""The logbook's entries, and their records that wait for the log."""

import sqlalchemy as sa

from tuyere.migrations.steps import LONG_TEXT, SERIAL, table

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    table(
        "logbook_entries",
        sa.Column("furnace", sa.String(32), primary_key=True),
        sa.Column("id", sa.String(36), primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("start", sa.BigInteger, nullable=False),
        sa.Column("end", sa.BigInteger),
        sa.Column("values", LONG_TEXT, nullable=False),
        sa.Column("condition", sa.String(32)),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("entered_by", sa.String(128), nullable=False),
        sa.Column("entered_at", sa.BigInteger, nullable=False),
        sa.Column("by", sa.String(128), nullable=False),
        sa.Column("at", sa.BigInteger, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("is_withdrawn", sa.Boolean, nullable=False),
        sa.Column("is_latest", sa.Boolean, nullable=False),
        start=["furnace", "start", "id"],
        kind=["furnace", "kind", "start"],
    )
    table(
        "logbook_outbox",
        sa.Column("id", SERIAL, primary_key=True),
        sa.Column("furnace", sa.String(32), nullable=False),
        sa.Column("entry", sa.String(36), nullable=False),
        sa.Column("message", sa.Text, nullable=False),
    )
