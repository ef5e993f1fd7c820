"""The results of model kinds that come from other packages."""

import sqlalchemy as sa

from tuyere.migrations.steps import table

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    table(
        "model_outputs",
        sa.Column("furnace", sa.String(32), primary_key=True),
        sa.Column("kind", sa.String(16), primary_key=True),
        sa.Column("time", sa.BigInteger, primary_key=True),
        sa.Column("name", sa.String(32), primary_key=True),
        sa.Column("value", sa.Double, nullable=False),
        sa.Column("model_id", sa.String(64), nullable=False),
        clustered=True,
    )
