"""Writing the services' results."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Table, insert

from tuyere.alarms.similarity import strongest_of
from tuyere.messages import results as kinds
from tuyere.messages.results import Result
from tuyere.messages.schemas import Record
from tuyere.storage.alarms.results_to_journal import update_journals
from tuyere.storage.database import upsert
from tuyere.storage.history import index_rollups, staleness, verdict_writing
from tuyere.storage.schema import furnaces as furnace_tables
from tuyere.storage.schema import results as result_tables
from tuyere.storage.schema.consumers import losses, rejects
from tuyere.storage.schema.history import records

# What an operator has seen is never rewritten, so a second result under the same key is an error.
_WRITTEN_ONCE: dict[type, Table] = {
    kinds.Reject: rejects,
    kinds.Loss: losses,
    kinds.Residuals: result_tables.residuals,
    kinds.Takeover: result_tables.takeovers,
    kinds.OutputValue: result_tables.model_outputs,
}
_REPLACED: dict[type, Table] = {
    kinds.Alarm: result_tables.alarms,
    kinds.Arrivals: furnace_tables.arrivals,
    kinds.Caution: result_tables.cautions,
    kinds.FeedStatus: furnace_tables.feeds,
    kinds.Forecast: result_tables.forecasts,
    kinds.SeenTags: furnace_tables.seen_tags,
    kinds.HourStatus: result_tables.hours,
    kinds.SensorNotice: result_tables.sensor_notices,
    Record: records,
}
# The database fills in the other columns.
_COLUMN_NAMES = {
    kind: [column.name for column in table.c if column is not table.autoincrement_column and not column.default]
    for kind, table in (_WRITTEN_ONCE | _REPLACED).items()
}
_COLUMN_NAMES[kinds.Alarm].remove("strongest")


def store(connection: Connection, results: Sequence[Result], now: datetime | None = None) -> None:
    """Write results, other than readings, within the caller's transaction."""
    rows: dict[tuple[type, bool], list[dict[str, Any]]] = defaultdict(list)
    for result in results:
        if isinstance(result, kinds.Verdicts):
            continue
        is_backfill = isinstance(result, Record) and result.backfill
        rows[type(result), is_backfill].append(_to_row(result))
    for (kind, is_backfill), batch in rows.items():
        if kind in _WRITTEN_ONCE:
            connection.execute(insert(_WRITTEN_ONCE[kind]), batch)
        else:
            # A backfill can only guess when a record became known.
            upsert(connection, _REPLACED[kind], batch, keep=["available_at"] if is_backfill else [])
    verdict_writing.add(connection, [result for result in results if isinstance(result, kinds.Verdicts)])
    index_rollups.refresh(connection, results)
    now = now or datetime.now(UTC)
    staleness.mark_records(connection, [result for result in results if isinstance(result, Record)], now)
    update_journals(connection, results, now)


def _to_row(result: Result) -> dict[str, Any]:
    row = {name: getattr(result, name) for name in _COLUMN_NAMES[type(result)]}
    if isinstance(result, kinds.Alarm):
        row["strongest"] = strongest_of(result.contributions)
    return row
