"""How far beyond its partition's checkpoint each furnace has been saved."""

import sqlalchemy as sa
from alembic import op

from tuyere.migrations.steps import LONG_TEXT, add_columns

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    add_columns("checkpoints", sa.Column("offsets", LONG_TEXT))
    op.execute("UPDATE checkpoints SET offsets = '{}' WHERE offsets IS NULL")
