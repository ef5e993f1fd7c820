"""An index that finds a furnace's last `off_blast` or `on_blast` without reading its whole production log."""

from tuyere.migrations.steps import add_indexes

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    add_indexes("records", event=["furnace", "type", "event", "time"])
