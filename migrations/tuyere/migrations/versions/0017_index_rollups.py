"""Sums of the status index's hours and forecasts, for every six hours."""

import sqlalchemy as sa
from alembic import op

from tuyere.migrations.steps import commit_on_mysql, progress, table

revision = "0017"
down_revision = "0016"

STEP_US = 6 * 3600 * 10**6
TARGETS = "index", "hot_metal_si", "hot_metal_temperature"
GRADES = "good", "normal", "poor", "warning"

SUM_HOURS = """
REPLACE INTO hour_rollups (furnace, target, time, state_rank, graded_good, graded_normal, graded_poor, graded_warning,
    valued, total, low, high, first_valued, first_total)
SELECT :furnace, :target, step_end,
    MAX(CASE state WHEN 'graded' THEN 3 WHEN 'off_blast' THEN 2 WHEN 'incomplete' THEN 1 ELSE 0 END),
    COUNT(CASE grade WHEN 'GOOD' THEN 1 END), COUNT(CASE grade WHEN 'NORMAL' THEN 1 END),
    COUNT(CASE grade WHEN 'POOR' THEN 1 END), COUNT(CASE grade WHEN 'WARNING' THEN 1 END),
    COUNT(revised), SUM(revised), MIN(revised), MAX(revised), COUNT(issued), SUM(issued)
FROM (
    SELECT h.time - 1 - (h.time - 1) % :step + :step AS step_end, h.state, h.grade,
        CASE :target WHEN 'index' THEN h.`index` ELSE COALESCE(JSON_EXTRACT(h.`values`, :path) + 0e0, f.latest) END
            AS revised,
        CASE :target WHEN 'index' THEN h.first_index ELSE f.latest END AS issued
    FROM hours h LEFT JOIN forecasts f ON f.furnace = h.furnace AND f.issued_at = h.time AND f.target = :target
    WHERE h.furnace = :furnace
) AS each_hour GROUP BY step_end
"""
SUM_FORECASTS = """
REPLACE INTO forecast_rollups (furnace, target, time, due, total, low, high, scored, squared, squared_if_no_change,
    squared_if_trailing_mean, with_trailing_mean, held)
SELECT :furnace, :target, step_end, COUNT(*), SUM(value), MIN(low), MAX(high), COUNT(actual),
    SUM((actual - value) * (actual - value)), SUM((actual - latest) * (actual - latest)),
    SUM((actual - trailing_mean) * (actual - trailing_mean)), COUNT(actual - trailing_mean),
    COUNT(CASE WHEN actual BETWEEN low AND high THEN 1 END)
FROM (
    SELECT due_at - 1 - (due_at - 1) % :step + :step AS step_end, value, low, high, latest, trailing_mean,
        CASE WHEN latest IS NOT NULL THEN outcome END AS actual
    FROM forecasts WHERE furnace = :furnace AND target = :target
) AS each_forecast GROUP BY step_end
"""


def upgrade() -> None:
    grades = [f"graded_{grade}" for grade in GRADES]
    create("hour_rollups", ["state_rank", *grades, "valued", "first_valued"], ["first_total"])
    squares = ["squared", "squared_if_no_change", "squared_if_trailing_mean"]
    create("forecast_rollups", ["due", "scored", "with_trailing_mean", "held"], squares)
    connection = op.get_bind()
    furnaces = connection.scalars(sa.text("SELECT DISTINCT furnace FROM hours")).all()
    with progress("Summing the status index") as show:
        for done, furnace in enumerate(furnaces, 1):
            for target in TARGETS:
                parameters = {"furnace": furnace, "target": target, "path": f"$.{target}", "step": STEP_US}
                connection.execute(sa.text(SUM_HOURS), parameters)
                connection.execute(sa.text(SUM_FORECASTS), parameters)
            commit_on_mysql()
            show(done / len(furnaces))


def create(name: str, counts: list[str], sums: list[str]) -> None:
    table(
        name,
        sa.Column("furnace", sa.String(32), primary_key=True),
        sa.Column("target", sa.String(128), primary_key=True),
        sa.Column("time", sa.BigInteger, primary_key=True),
        *(sa.Column(column, sa.Integer, nullable=False) for column in counts),
        *(sa.Column(column, sa.Double) for column in ["total", "low", "high", *sums]),
        clustered=True,
    )
