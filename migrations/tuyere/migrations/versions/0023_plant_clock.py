"""Summaries that can be merged into the days of any plant's clock.

The index's hours and forecasts are packed by the day here. Maintenance makes the verdicts' rollups anew, with figures
by quarter hours. It also makes the aggregates anew, because their checksum now covers the plant's calendar.
"""

from collections import defaultdict

import numpy as np
import sqlalchemy as sa
from alembic import op

from tuyere.migrations.steps import commit_on_mysql, empty_large_table, progress, table

revision = "0023"
down_revision = "0022"

DAY_US = 86_400_000_000
TARGETS = "index", "hot_metal_si", "hot_metal_temperature"

HOURS = """
SELECT h.time,
    CASE h.state WHEN 'graded' THEN 3 WHEN 'off_blast' THEN 2 WHEN 'incomplete' THEN 1 ELSE 0 END,
    CASE h.grade WHEN 'GOOD' THEN 0 WHEN 'NORMAL' THEN 1 WHEN 'POOR' THEN 2 WHEN 'WARNING' THEN 3 END,
    CASE :target WHEN 'index' THEN h.`index` ELSE COALESCE(JSON_EXTRACT(h.`values`, :path) + 0e0, f.latest) END,
    CASE :target WHEN 'index' THEN h.first_index ELSE f.latest END
FROM hours h LEFT JOIN forecasts f ON f.furnace = h.furnace AND f.issued_at = h.time AND f.target = :target
WHERE h.furnace = :furnace
"""
FORECASTS = """
SELECT due_at, value, low, high, latest, outcome, trailing_mean
FROM forecasts WHERE furnace = :furnace AND target = :target
"""
STORE = """
REPLACE INTO index_days (furnace, target, time, hours, forecasts) VALUES (:furnace, :target, :time, :hours, :forecasts)
"""


def upgrade() -> None:
    table(
        "index_days",
        sa.Column("furnace", sa.String(32), primary_key=True),
        sa.Column("target", sa.String(128), primary_key=True),
        sa.Column("time", sa.BigInteger, primary_key=True),
        sa.Column("hours", sa.LargeBinary, nullable=False),
        sa.Column("forecasts", sa.LargeBinary, nullable=False),
    )
    furnaces = op.get_bind().scalars(sa.text("SELECT DISTINCT furnace FROM hours")).all()
    with progress("Packing the status index") as show:
        for done, furnace in enumerate(furnaces, 1):
            for target in TARGETS:
                pack_target({"furnace": furnace, "target": target, "path": f"$.{target}"})
            commit_on_mysql()
            show(done / len(furnaces))
    op.drop_table("hour_rollups", if_exists=True)
    op.drop_table("forecast_rollups", if_exists=True)
    empty_large_table("verdict_rollups")


def pack_target(key: dict[str, str]) -> None:
    hours = pack_days(HOURS, key)
    forecasts = pack_days(FORECASTS, key)
    rows = [
        {**key, "time": end, "hours": hours.get(end, b""), "forecasts": forecasts.get(end, b"")}
        for end in sorted(hours | forecasts)
    ]
    if rows:
        op.get_bind().execute(sa.text(STORE), rows)


def pack_days(query: str, key: dict[str, str]) -> dict[int, bytes]:
    """Return each day's rows by its end. A row is a time and then floats, with NaN for null."""
    result = op.get_bind().execute(sa.text(query), key)
    layout = np.dtype("<i8" + ", <f8" * (len(result.keys()) - 1))
    days = defaultdict(list)
    for row in result:
        days[row[0] + -row[0] % DAY_US].append(tuple(row))
    return {end: np.sort(np.array(rows, layout)).tobytes() for end, rows in days.items()}
