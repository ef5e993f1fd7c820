"""The time that each hour spent in each of the monitor's states."""

from collections.abc import Mapping

import msgspec
from sqlalchemy import Connection, Text, select, type_coerce

from tuyere.durations import HOUR, SECOND
from tuyere.storage.bulk import fetch_plain
from tuyere.storage.history import query_limits, verdict_figures
from tuyere.storage.schema.history import verdict_rollups
from tuyere.storage.spans import Span, in_given_span, microseconds, span_parameters

_column = verdict_rollups.c
_HOURS = select(microseconds(_column.time).label("time"), type_coerce(_column.seconds, Text).label("seconds"))
_HOURS = _HOURS.where(_column.size_s == HOUR // SECOND, in_given_span(verdict_rollups))


def read_seconds(connection: Connection, furnace: str, span: Span) -> dict[int, Mapping[str, float]]:
    """Return the seconds by state for a span of whole hours, by each hour's end in microseconds."""
    found: dict[int, Mapping[str, float]] = {}
    for part, size in query_limits.plan_verdicts(connection, furnace, span, HOUR, query_limits.MAX_VERDICTS):
        if size:
            rows = fetch_plain(connection, _HOURS, span_parameters(furnace, part))
            found |= {end: msgspec.json.decode(seconds) for end, seconds in rows}
        else:
            raw = verdict_figures.read_seconds(connection, furnace, part, HOUR)
            found |= {end: sums.amounts for end, sums in raw.items()}
    return found
