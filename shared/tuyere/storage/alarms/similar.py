"""The search for earlier alarms that are similar to one alarm. `alarms.similarity` compares them."""

from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy import Connection, case, func

from tuyere.alarms.similarity import AlarmMatcher, AlarmTraits, evidence_directions, verdict_directions
from tuyere.messages.results import Diagnosis
from tuyere.storage.alarms.alarms import SELECT_ALARMS, AlarmRow
from tuyere.storage.furnaces import DataOrigin, registered
from tuyere.storage.history import verdict_blocks
from tuyere.storage.schema.alarms import handling
from tuyere.storage.schema.results import alarms
from tuyere.storage.spans import Span

# This many of the same furnace, and as many of the others, so that a noisy neighbour cannot crowd out its own past.
MAX_SEARCHED = 5000
# Directions are slow to read, so they are read only for the alarms that are most similar without them.
SHORTLIST_SIZE = 100


def find_similar(connection: Connection, alarm: AlarmRow, limit: int) -> list[tuple[AlarmRow, float, list[str]]]:
    """Return alarms with their similarity and shared signals, best first. Simulated and real ones never match."""
    matcher = AlarmMatcher(_read_traits(connection, alarm))
    shortlist = matcher.best_matches(_earlier_alarms(connection, alarm, matcher), SHORTLIST_SIZE)
    keys = {(other.furnace, other.raised_at) for _, other in shortlist}
    query = SELECT_ALARMS.where(handling.c.raised_at.in_({raised_at for _, raised_at in keys}))
    rows = {key: row for row in connection.execute(query) if (key := (row.furnace, row.raised_at)) in keys}
    return [
        (rows[other.furnace, other.raised_at], similarity, matcher.shared_signals(other))
        for similarity, other in matcher.best_matches([_read_traits(connection, row) for row in rows.values()], limit)
    ]


def _earlier_alarms(connection: Connection, alarm: AlarmRow, matcher: AlarmMatcher) -> Iterator[AlarmTraits]:
    """Yield the traits of those that may match. Directions are included only for one that has no contributions."""
    is_simulated = {entry.id: entry.source is DataOrigin.SIMULATED for entry in registered(connection).values()}
    others = [id for id in is_simulated if id != alarm.furnace and is_simulated[id] == is_simulated[alarm.furnace]]
    diagnosis = case((func.length(alarms.c.strongest) == len("{}"), alarms.c.diagnosis))
    columns = handling.c.furnace, handling.c.raised_at, handling.c.condition, handling.c.real_condition
    query = SELECT_ALARMS.with_only_columns(*columns, alarms.c.strongest, diagnosis)
    query = query.where(handling.c.raised_at < alarm.raised_at).order_by(handling.c.raised_at.desc())
    for furnaces in filter(None, ([alarm.furnace], others)):
        for row in connection.execute(query.where(handling.c.furnace.in_(furnaces)).limit(MAX_SEARCHED)).all():
            furnace, raised_at, condition, real_condition, strongest, evidence = row
            if matcher.may_match(strongest):
                yield AlarmTraits(furnace, raised_at, condition, real_condition, strongest, _directions(evidence))


def _directions(diagnosis: Diagnosis | None) -> dict[str, bool]:
    return evidence_directions(diagnosis) if diagnosis else {}


def _to_traits(row: AlarmRow) -> AlarmTraits:
    directions = _directions(row.diagnosis)
    return AlarmTraits(row.furnace, row.raised_at, row.condition, row.real_condition, row.contributions, directions)


def _read_traits(connection: Connection, row: AlarmRow) -> AlarmTraits:
    """The published methods give no evidence, so their directions come from the verdict that raised the alarm."""
    if not row.diagnosis:
        instant = Span(row.raised_at - timedelta.resolution, row.raised_at)
        for verdict in verdict_blocks.read_verdicts(connection, row.furnace, instant):
            if verdict.actual:
                directions = verdict_directions(verdict.contributions, verdict.actual, verdict.expected)
                return _to_traits(row)._replace(directions=directions)
    return _to_traits(row)
