"""A reject names its furnace, where that can be known. Those that are already stored name none."""

import sqlalchemy as sa

from tuyere.migrations.steps import add_columns

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    add_columns("rejects", sa.Column("furnace", sa.String(32)))
