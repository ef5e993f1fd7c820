"""Who acknowledged an alarm is kept when it must be acknowledged again, and a repeated request is recognised."""

import sqlalchemy as sa
from alembic import op

from tuyere.migrations.steps import add_columns, table

revision = "0021"
down_revision = "0020"

_ACKNOWLEDGEMENTS = """
    FROM alarm_journal AS entry WHERE entry.happening = 'acknowledged'
    AND entry.furnace = alarm_handling.furnace AND entry.raised_at = alarm_handling.raised_at
"""


def upgrade() -> None:
    table("idempotency_keys", sa.Column("digest", sa.String(64), primary_key=True), clustered=True)
    add_columns("alarm_handling", sa.Column("acknowledge_again", sa.Boolean, nullable=False, server_default="0"))
    # The journal still has the acknowledgements that a shelf erased.
    op.execute(f"""
        UPDATE alarm_handling SET acknowledge_again = TRUE,
            acknowledged_at = (SELECT entry.at {_ACKNOWLEDGEMENTS} ORDER BY entry.id DESC LIMIT 1),
            acknowledged_by = (SELECT entry.`by` {_ACKNOWLEDGEMENTS} ORDER BY entry.id DESC LIMIT 1)
        WHERE acknowledged_at IS NULL AND EXISTS (SELECT 1 {_ACKNOWLEDGEMENTS})
    """)
