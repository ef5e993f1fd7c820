"""What means need to be of valid readings and weighted by time. Upkeep then makes the summaries anew."""

import sqlalchemy as sa

from tuyere.migrations.steps import add_columns, drop_columns, table

revision = "0008"
down_revision = "0007"

EVERY_MINUTE = 2**60 - 1


def upgrade() -> None:
    add_columns(
        "archive_hours",
        sa.Column("heard", sa.BigInteger, nullable=False, server_default=str(EVERY_MINUTE)),
        sa.Column("rolled_until", sa.BigInteger),
    )
    drop_columns("furnaces", "lag_s", "wait_s")
    table(
        "summary_settings",
        sa.Column("furnace", sa.String(32), primary_key=True),
        sa.Column("ranges", sa.String(32), nullable=False),
        sa.Column("constants", sa.String(32), nullable=False),
        sa.Column("redo_until", sa.BigInteger),
    )
