"""What model kinds report besides numbers, and operators' decisions on the hearth's advice."""

import sqlalchemy as sa

from tuyere.migrations.steps import table

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    table(
        "output_details",
        sa.Column("furnace", sa.String(32), primary_key=True),
        sa.Column("kind", sa.String(16), primary_key=True),
        sa.Column("time", sa.BigInteger, primary_key=True),
        sa.Column("model_id", sa.String(64), nullable=False),
        sa.Column("is_notable", sa.Boolean, nullable=False),
        sa.Column("detail", sa.LargeBinary, nullable=False),
        clustered=True,
    )
    table(
        "advice_decisions",
        sa.Column("furnace", sa.String(32), primary_key=True),
        sa.Column("time", sa.BigInteger, primary_key=True),
        sa.Column("accepted", sa.Boolean, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("by", sa.String(128), nullable=False),
        sa.Column("at", sa.BigInteger, nullable=False),
    )
