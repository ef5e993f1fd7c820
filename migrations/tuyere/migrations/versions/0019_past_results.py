"""The spans of the stored past that were scored afterwards, and where that work last stopped."""

import sqlalchemy as sa

from tuyere.migrations.steps import LONG_BYTES, table

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    table(
        "past_spans",
        sa.Column("furnace", sa.String(32), primary_key=True),
        sa.Column("kind", sa.String(16), primary_key=True),
        sa.Column("start", sa.BigInteger, primary_key=True),
        sa.Column("end", sa.BigInteger, nullable=False),
        sa.Column("model_id", sa.String(64), nullable=False),
        sa.Column("afterwards", sa.String(16), nullable=False),
    )
    table(
        "past_checkpoints",
        sa.Column("furnace", sa.String(32), primary_key=True),
        sa.Column("kind", sa.String(16), primary_key=True),
        sa.Column("checkpoint", LONG_BYTES, nullable=False),
    )
