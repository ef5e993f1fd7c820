"""One table of stale hours replaces the pending hours and the undigested days.

Rows are copied inside the database, and each source is dropped only after its copy. No summary has to be made again.
"""

import sqlalchemy as sa
from alembic import op

from tuyere.migrations.steps import add_columns, column_names, drop_columns, table

revision = "0012"
down_revision = "0011"

HOUR_US = 3_600_000_000
# The checksum of the formulas that all existing aggregates were made with.
FORMULAS = "f90258896122db1e68b0b9e80e306cb6"


def upgrade() -> None:
    table(
        "stale_hours",
        sa.Column("furnace", sa.String(32), primary_key=True),
        sa.Column("topic", sa.String(32), primary_key=True),
        sa.Column("time", sa.BigInteger, primary_key=True),
        sa.Column("written_at", sa.BigInteger, nullable=False),
        sa.Column("raw_from", sa.BigInteger),
        due=["raw_from", "time"],
    )
    inspector = sa.inspect(op.get_bind())
    ignore = "IGNORE" if op.get_bind().dialect.name == "mysql" else "OR IGNORE"
    copy = f"INSERT {ignore} INTO stale_hours (furnace, topic, time, written_at, raw_from) SELECT"
    if "pending" in column_names("archive_hours"):
        raw_from = f"COALESCE(rolled_until, time - {HOUR_US})"
        op.execute(
            f"{copy} furnace, 'readings', time, COALESCE(written_at, 0), {raw_from} FROM archive_hours WHERE pending"
        )
    if inspector.has_table("undigested_days"):
        op.execute(f"{copy} furnace, topic, time, written_at, NULL FROM undigested_days")
        op.drop_table("undigested_days")
    if inspector.has_index("archive_hours", "ix_archive_hours_pending"):
        op.drop_index("ix_archive_hours_pending", "archive_hours")
    drop_columns("archive_hours", "pending", "rolled_until")
    add_columns(
        "summary_settings",
        sa.Column("formulas", sa.String(32), nullable=False, server_default=FORMULAS),
        sa.Column("version", sa.BigInteger, nullable=False, server_default="0"),
    )
