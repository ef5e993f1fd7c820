"""The Analysis page's saved views."""

import sqlalchemy as sa

from tuyere.migrations.steps import table

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    table(
        "saved_views",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("furnace", sa.String(32), nullable=False),
        sa.Column("owner", sa.String(64), nullable=False),
        sa.Column("name", sa.String(80), nullable=False),
        sa.Column("shared", sa.Boolean, nullable=False),
        sa.Column("query", sa.Text, nullable=False),
        sa.Column("changed_at", sa.BigInteger, nullable=False),
        fresh_ids=True,
        furnace=["furnace", "owner"],
    )
