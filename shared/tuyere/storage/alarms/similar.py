"""The search for earlier alarms that are similar to one alarm. `alarms.similarity` compares them."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import compress
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import from_json
from sqlalchemy import Connection, Select, Text, bindparam, case, cast, func, select, type_coerce

from tuyere.alarms.similarity import AlarmMatcher, AlarmTraits, Signals, evidence_directions, verdict_directions
from tuyere.durations import from_microseconds
from tuyere.messages.results import Diagnosis
from tuyere.messages.schemas import EARLIEST
from tuyere.storage.alarms.alarms import SELECT_MONITOR_ALARMS, AlarmRow, earlier_of_limit, key_of
from tuyere.storage.bulk import fetch_plain
from tuyere.storage.furnaces import DataOrigin
from tuyere.storage.history import verdict_blocks
from tuyere.storage.schema.alarms import handling
from tuyere.storage.schema.furnaces import furnaces
from tuyere.storage.schema.results import alarms
from tuyere.storage.spans import Span, microseconds

# This many of the same furnace, and as many of the others, so that a noisy neighbour cannot crowd out its own past.
MAX_SEARCHED = 5000
# Directions are slow to read, so they are read only for the alarms that are most similar without them.
SHORTLIST_SIZE = 100

_IS_SIMULATED = select(furnaces.c.id, furnaces.c.source == DataOrigin.SIMULATED.value)
_STRONGEST = type_coerce(alarms.c.strongest, Text)
_RAISED_AT = microseconds(alarms.c.raised_at)
_OF_FURNACES = alarms.c.furnace.in_(bindparam("furnaces"))
# One text for each furnace is much quicker to read than thousands of rows.
_SIGNALS = (
    select(alarms.c.furnace, func.group_concat("[" + cast(_RAISED_AT, Text) + "," + _STRONGEST + "]", type_=Text))
    .where(_OF_FURNACES, alarms.c.raised_at >= bindparam("oldest"), alarms.c.raised_at < bindparam("before"))
    .where(alarms.c.limit_name == "")
    .group_by(alarms.c.furnace)
)
_CONDITIONS = SELECT_MONITOR_ALARMS.with_only_columns(
    handling.c.furnace,
    microseconds(handling.c.raised_at),
    handling.c.condition,
    handling.c.real_condition,
    case((_STRONGEST == "{}", type_coerce(alarms.c.diagnosis, Text))),
).where(_OF_FURNACES, _RAISED_AT.in_(bindparam("times")))
_OLDEST_SEARCHED = (
    select(handling.c.raised_at)
    .where(handling.c.furnace.in_(bindparam("furnaces")), handling.c.raised_at < bindparam("before"))
    .where(handling.c.limit_name == "")
    .order_by(handling.c.raised_at.desc())
    .offset(bindparam("newer"))
    .limit(1)
)
_DIAGNOSES = select(alarms.c.furnace, alarms.c.raised_at, alarms.c.diagnosis).filter_by(limit_name="")
_DIAGNOSIS = TypeAdapter[Diagnosis | None](Diagnosis | None)


def find_similar(connection: Connection, alarm: AlarmRow, limit: int) -> list[tuple[AlarmRow, float, list[str]]]:
    """Return alarms with their similarity and shared signals, best first. Simulated and real ones never match."""
    if alarm.limit:
        return [(other, 1, []) for other in earlier_of_limit(connection, key_of(alarm), limit)]
    traits = AlarmTraits(alarm.furnace, alarm.raised_at, alarm.condition, alarm.real_condition, alarm.contributions, {})
    matcher = AlarmMatcher(_with_directions(connection, traits, alarm.diagnosis))
    shortlist = [
        other for _, other in matcher.best_matches(_earlier_alarms(connection, alarm, matcher), SHORTLIST_SIZE)
    ]
    rows = _read(connection, _DIAGNOSES, shortlist)
    directed = [_with_directions(connection, other, row.diagnosis) for other, row in zip(shortlist, rows, strict=True)]
    best = matcher.best_matches(directed, limit)
    rows = _read(connection, SELECT_MONITOR_ALARMS, [other for _, other in best])
    return [
        (row, similarity, matcher.shared_signals(other)) for row, (similarity, other) in zip(rows, best, strict=True)
    ]


def _read(connection: Connection, query: Select[*tuple[Any, ...]], wanted: list[AlarmTraits]) -> list[AlarmRow]:
    """Return the row of each of some alarms."""
    query = query.where(alarms.c.furnace.in_({each.furnace for each in wanted}))
    query = query.where(alarms.c.raised_at.in_({each.raised_at for each in wanted}))
    rows = {(row.furnace, row.raised_at): row for row in connection.execute(query)}
    return [rows[each.furnace, each.raised_at] for each in wanted]


def _earlier_alarms(connection: Connection, alarm: AlarmRow, matcher: AlarmMatcher) -> Iterator[AlarmTraits]:
    """Yield the traits of those that may match. Directions are included only for one that has no contributions."""
    for ids in filter(None, ([alarm.furnace], _comparable_furnaces(connection, alarm.furnace))):
        signals = _possible_matches(connection, {"furnaces": ids, "before": alarm.raised_at}, matcher)
        key = {"furnaces": ids, "times": list({time for _, time in signals})}
        for furnace, time, condition, real_condition, evidence in fetch_plain(connection, _CONDITIONS, key):
            if (strongest := signals.get((furnace, time))) is not None:
                directions = _directions(evidence and _DIAGNOSIS.validate_json(evidence))
                yield AlarmTraits(furnace, from_microseconds(time), condition, real_condition, strongest, directions)


def _possible_matches(
    connection: Connection, key: dict[str, Any], matcher: AlarmMatcher
) -> dict[tuple[str, int], Signals]:
    """Return the strongest signals of the alarms that these do not rule out, by furnace and time."""
    oldest = connection.scalar(_OLDEST_SEARCHED, key | {"newer": MAX_SEARCHED - 1}) or EARLIEST
    found: dict[tuple[str, int], Signals] = {}
    for furnace, text in connection.execute(_SIGNALS, key | {"oldest": oldest}):
        rows = from_json(f"[{text}]")
        may_match = matcher.may_match([strongest for _, strongest in rows])
        found |= {(furnace, time): strongest for time, strongest in compress(rows, may_match)}
    return found


def _comparable_furnaces(connection: Connection, furnace: str) -> list[str]:
    is_simulated = dict(connection.execute(_IS_SIMULATED).all())
    return [other for other in is_simulated if other != furnace and is_simulated[other] == is_simulated[furnace]]


def _directions(diagnosis: Diagnosis | None) -> dict[str, bool]:
    return evidence_directions(diagnosis) if diagnosis else {}


def _with_directions(connection: Connection, alarm: AlarmTraits, diagnosis: Diagnosis | None) -> AlarmTraits:
    """The published methods give no evidence, so their directions come from the verdict that raised the alarm."""
    if not diagnosis:
        instant = Span(alarm.raised_at - timedelta.resolution, alarm.raised_at)
        for verdict in verdict_blocks.read_verdicts(connection, alarm.furnace, instant):
            if verdict.actual:
                directions = verdict_directions(verdict.contributions, verdict.actual, verdict.expected)
                return alarm._replace(directions=directions)
    return alarm._replace(directions=_directions(diagnosis))
