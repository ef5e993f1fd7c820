"""Each alarm gets a copy of its strongest contributions, for the search for similar alarms.

Active alarms and sensor notices get an index.
"""

import sqlalchemy as sa
from alembic import op
from pydantic_core import from_json, to_json

from tuyere.migrations.steps import LONG_TEXT, add_columns, add_indexes, commit_on_mysql, progress

revision = "0016"
down_revision = "0015"

MAX_SIGNALS = 8
ROWS_AT_ONCE = 200
COUNT = sa.text("SELECT furnace, COUNT(*) FROM alarms WHERE strongest IS NULL GROUP BY furnace")
SELECT = sa.text(
    "SELECT raised_at, contributions FROM alarms WHERE furnace = :furnace AND raised_at > :after"
    f" AND strongest IS NULL ORDER BY raised_at LIMIT {ROWS_AT_ONCE}"
)
UPDATE = sa.text("UPDATE alarms SET strongest = :strongest WHERE furnace = :furnace AND raised_at = :raised_at")


def upgrade() -> None:
    for table in "alarms", "sensor_notices":
        add_indexes(table, standing=["furnace", "ended_at"])
    add_columns("alarms", sa.Column("strongest", LONG_TEXT))
    connection = op.get_bind()
    counts = connection.execute(COUNT).all()
    total = sum(count for _, count in counts)
    done = 0
    with progress("Indexing alarms") as show:
        for furnace, _ in counts:
            after = -1
            while rows := connection.execute(SELECT, {"furnace": furnace, "after": after}).all():
                changes = [{"furnace": furnace, "raised_at": at, "strongest": strongest(text)} for at, text in rows]
                connection.execute(UPDATE, changes)
                commit_on_mysql()
                after = rows[-1].raised_at
                done += len(rows)
                show(done / total)


def strongest(text: str) -> str:
    contributions = sorted(from_json(text).items(), key=lambda item: item[1], reverse=True)
    return to_json(dict(contributions[:MAX_SIGNALS])).decode()
