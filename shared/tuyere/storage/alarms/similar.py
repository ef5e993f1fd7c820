"""Has this happened before? The earlier alarms that are most like one."""

from collections.abc import Iterator
from datetime import datetime
from heapq import nlargest
from typing import NamedTuple

from sqlalchemy import Connection, case, func, select, tuple_

from tuyere.alarms.similarity import LEADING, LEAST_ALIKE, AlarmMatcher, AlarmTraits, pattern_of
from tuyere.messages.results import Diagnosis
from tuyere.storage import furnaces
from tuyere.storage.alarms.alarms import SELECT_ALARMS, AlarmRow
from tuyere.storage.schema.alarms import handling
from tuyere.storage.schema.results import alarms, verdicts

# Of the furnace itself, and as many again of the others, so that a noisy neighbour cannot crowd out its own past.
MOST_SEARCHED = 5000
# Directions are slow to read, so they are read only for those that are most alike without them.
SHORTLIST = 100


class SimilarAlarm(NamedTuple):
    alarm: AlarmRow
    similarity: float
    shared: list[str]


class _Rank(NamedTuple):
    """Of two that are equally alike, the furnace's own comes first, and then the later."""

    similarity: float
    is_own: bool
    raised_at: datetime
    furnace: str


def most_similar(connection: Connection, alarm: AlarmRow, most: int) -> list[SimilarAlarm]:
    """The most similar first. Simulated furnaces and real ones are never compared."""
    likeness = AlarmMatcher(_traits(connection, alarm))

    def rank(furnace: str, raised_at: datetime, traits: AlarmTraits) -> _Rank:
        return _Rank(round(likeness.to(traits), 2), furnace == alarm.furnace, raised_at, furnace)

    shortlist = nlargest(SHORTLIST, (rank(*each) for each in _earlier(connection, alarm)))
    keys = [(each.furnace, each.raised_at) for each in shortlist if each.similarity >= LEAST_ALIKE]
    rows = connection.execute(SELECT_ALARMS.where(tuple_(alarms.c.furnace, alarms.c.raised_at).in_(keys))).all()
    found = {}
    for row in rows:
        traits = _traits(connection, row)
        if (place := rank(row.furnace, row.raised_at, traits)).similarity >= LEAST_ALIKE:
            found[place] = SimilarAlarm(row, place.similarity, likeness.shared(traits))
    return [found[place] for place in nlargest(most, found)]


def _earlier(connection: Connection, alarm: AlarmRow) -> Iterator[tuple[str, datetime, AlarmTraits]]:
    """Each one's furnace, time and traits, with directions only if it has no contributions."""
    simulated = {
        id: entry.source is furnaces.DataOrigin.SIMULATED for id, entry in furnaces.registered(connection).items()
    }
    others = [id for id in simulated if id != alarm.furnace and simulated[id] == simulated[alarm.furnace]]
    evidence = case((func.length(alarms.c.contributions) == len("{}"), alarms.c.diagnosis))
    columns = handling.c.furnace, handling.c.raised_at, handling.c.condition, handling.c.real_condition
    query = SELECT_ALARMS.with_only_columns(*columns, alarms.c.contributions, evidence)
    latest = query.where(handling.c.raised_at < alarm.raised_at).order_by(handling.c.raised_at.desc())
    for ids in filter(None, ([alarm.furnace], others)):
        chosen = latest.where(handling.c.furnace.in_(ids)).limit(MOST_SEARCHED).execution_options(yield_per=500)
        for furnace, raised_at, called, corrected, contributions, diagnosis in connection.execute(chosen):
            yield (
                furnace,
                raised_at,
                AlarmTraits(contributions, called, corrected, _shown(diagnosis) if diagnosis else {}),
            )


def _traits(connection: Connection, alarm: AlarmRow) -> AlarmTraits:
    rose = _shown(alarm.diagnosis) if alarm.diagnosis else _when_raised(connection, alarm)
    return AlarmTraits(alarm.contributions, alarm.condition, alarm.real_condition, rose)


def _shown(diagnosis: Diagnosis) -> dict[str, bool]:
    return {clue.tag: clue.actual > clue.usual for clue in diagnosis.evidence if clue.actual != clue.usual}


def _when_raised(connection: Connection, alarm: AlarmRow) -> dict[str, bool]:
    """The published methods give no evidence, but the step that raised the alarm shows which way its leaders were."""
    query = select(verdicts.c.contributions, verdicts.c.actual, verdicts.c.expected)
    step = connection.execute(query.filter_by(furnace=alarm.furnace, time=alarm.raised_at)).first()
    if not (step and step.actual):
        return {}
    leaders = [signal for signal, size in pattern_of(step.contributions).items() if size >= LEADING]
    return {signal: step.actual[signal] > step.expected[signal] for signal in leaders if signal in step.actual}
