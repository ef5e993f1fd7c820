"""Limit alarms. They share the monitor's tables, so an alarm's key gains the limit's name, which is empty for those."""

import sqlalchemy as sa
from alembic import op

from tuyere.migrations.steps import LONG_TEXT, add_columns, table

revision = "0022"
down_revision = "0021"

_KEY = ["furnace", "raised_at", "limit_name"]


def upgrade() -> None:
    for name in "alarms", "alarm_handling", "alarm_journal":
        add_columns(name, sa.Column("limit_name", sa.String(48), nullable=False, server_default=""))
    add_columns("alarms", sa.Column("limit", LONG_TEXT))
    for name in "alarms", "alarm_handling":
        _extend_key(name)
    for name in "alarm_handling", "alarm_journal", "shelves":
        with op.batch_alter_table(name) as batch:
            batch.alter_column("condition", type_=sa.String(64), existing_nullable=False)
    with op.batch_alter_table("alarm_handling") as batch:
        batch.alter_column("real_condition", type_=sa.String(64), existing_nullable=True)
    table(
        "limit_checks",
        sa.Column("furnace", sa.String(32), primary_key=True),
        sa.Column("name", sa.String(48), primary_key=True),
        sa.Column("time", sa.BigInteger, nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("value", sa.Double),
        sa.Column("value_at", sa.BigInteger),
    )


def _extend_key(name: str) -> None:
    connection = op.get_bind()
    if sa.inspect(connection).get_pk_constraint(name)["constrained_columns"] == _KEY:
        return
    if connection.dialect.name == "mysql":
        op.execute(f"ALTER TABLE {name} DROP PRIMARY KEY, ADD PRIMARY KEY ({', '.join(_KEY)})")
        return
    key_column = sa.Column("limit_name", sa.String(48), primary_key=True)
    with op.batch_alter_table(name, reflect_args=(key_column,), recreate="always") as batch:
        batch.create_primary_key(f"pk_{name}", _KEY)
