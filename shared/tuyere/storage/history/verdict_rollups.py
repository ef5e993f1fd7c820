"""Verdicts summed up by five minutes, hours and days.

A furnace's verdicts are written once and in order of time, so a step is final as soon as a verdict lies at or beyond
its end. Rollups of every size are stored together, oldest first. The last of the shortest size therefore says how far
all of them reach, and making one twice is harmless.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any, NamedTuple, Self

from sqlalchemy import Connection, Row, func, select

from tuyere.durations import DAY, HOUR, MINUTE, SECOND, step_end, step_start
from tuyere.plant.states import State
from tuyere.storage.database import upsert
from tuyere.storage.models import registry
from tuyere.storage.schema.history import verdict_rollups
from tuyere.storage.schema.results import verdicts
from tuyere.storage.spans import Span, SpanPart, in_span, split_span

SIZES = DAY, HOUR, 5 * MINUTE
# Steps that are merged take the last of these that any of them has, so that normal hides no other state.
PRECEDENCE = (State.NORMAL, State.WARMING_UP, State.OFF_BLAST, State.INCOMPLETE, State.STALE, State.ALARM)
# A rollup's seconds divide normal time into these two, and leave it as "normal" where nothing is known of cautions.
CALM = "calm"
CAUTION = "caution"
# Contributions have three decimals and times six, so rounding a sum undoes whatever the order of adding did to it.
_DECIMALS = 6


class VerdictRollup(NamedTuple):
    """Some verdicts, the last at or before `time`. `seconds` is by state, and counts each verdict's whole step.

    `caution_known` of them have a caution or a level, and in `caution_steps` of those a caution was active.
    """

    time: datetime
    precedence: int
    statistic: float | None
    peak_at: datetime | None
    limit: float | None
    exceeded: bool
    alarm: bool
    steps: int
    judged: int
    contributing: int
    seconds: Mapping[str, float]
    contributions: Mapping[str, float]
    caution_level: float | None
    caution_steps: int
    caution_known: int

    @classmethod
    def of(cls, time: datetime, parts: Iterable[Self]) -> Self:
        """Merge one or more rollups that are in order of time."""
        columns = dict(zip(cls._fields, zip(*parts, strict=True), strict=True))
        peak = max(_not_none(columns["statistic"]), default=None)
        return cls(
            time=time,
            precedence=max(columns["precedence"]),
            statistic=peak,
            peak_at=columns["peak_at"][columns["statistic"].index(peak)],
            limit=min(_not_none(columns["limit"]), default=None),
            exceeded=any(columns["exceeded"]),
            alarm=any(columns["alarm"]),
            steps=sum(columns["steps"]),
            judged=sum(columns["judged"]),
            contributing=sum(columns["contributing"]),
            seconds=sum_by_key(columns["seconds"]),
            contributions=sum_by_key(columns["contributions"]),
            caution_level=max(_not_none(columns["caution_level"]), default=None),
            caution_steps=sum(columns["caution_steps"]),
            caution_known=sum(columns["caution_known"]),
        )


def _not_none(values: Iterable[float | None]) -> Iterator[float]:
    return (value for value in values if value is not None)


def sum_by_key(parts: Iterable[Mapping[str, float]]) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for part in parts:
        for name, value in part.items():
            totals[name] += value
    return {name: round(total, _DECIMALS) for name, total in totals.items()}


def plan(connection: Connection, furnace: str, span: Span, step: timedelta) -> list[SpanPart]:
    """Split a span into parts that rollups can give in these steps, and parts that need the verdicts themselves."""
    sizes = [size for size in SIZES if not step % size]
    reach = _rolled_until(connection, furnace) if sizes else None
    reach = min(max(span.start, reach or span.start), span.end)
    parts = list(split_span(Span(span.start, reach), sizes))
    rest = parts.pop().span.start if parts and not parts[-1].size else reach
    return [*parts, *split_span(Span(rest, span.end), [])]


def read(connection: Connection, furnace: str, part: SpanPart) -> Iterator[VerdictRollup]:
    """Read a part's rollups, oldest first. If the part has no size, each verdict gives a rollup of its own."""
    if not part.size:
        return _from_verdicts(connection, furnace, part.span)
    query = select(*(verdict_rollups.c[name] for name in VerdictRollup._fields)).order_by("time")
    query = query.filter_by(size_s=part.size // SECOND).where(in_span(verdict_rollups, furnace, part.span))
    return map(VerdictRollup._make, connection.execute(query))


def next_due(connection: Connection, furnace: str, most: int) -> Span | None:
    """Return the next whole steps to roll up, which hold about `most` verdicts."""
    time = verdicts.c.time
    query = select(time).filter_by(furnace=furnace)
    if reach := _rolled_until(connection, furnace):
        query = query.where(time > reach)
    if not (first := connection.scalar(query.order_by(time).limit(1))):
        return None
    final = step_start(connection.execute(query.order_by(time.desc()).limit(1)).scalar_one(), SIZES[-1])
    enough = connection.scalar(query.order_by(time).offset(most).limit(1)) or final
    start = reach or step_end(first, SIZES[-1]) - SIZES[-1]
    return Span(start, min(final, step_end(enough, SIZES[-1]))) if first <= final else None


def make(connection: Connection, furnace: str, span: Span) -> dict[timedelta, list[VerdictRollup]]:
    """Make the rollups, by size, that a span from `next_due` completes."""
    fresh = _merge(_from_verdicts(connection, furnace, span), SIZES[-1])
    by_size = {SIZES[-1]: fresh}
    reach = fresh[-1].time
    for shorter, size in zip(SIZES[:0:-1], SIZES[-2::-1], strict=True):
        whole = Span(step_start(span.start, size), step_start(reach, size))
        stored = read(connection, furnace, SpanPart(Span(whole.start, min(span.start, whole.end)), shorter))
        by_size[size] = _merge([*stored, *(rollup for rollup in by_size[shorter] if rollup.time <= whole.end)], size)
    return by_size


def store(connection: Connection, furnace: str, by_size: Mapping[timedelta, list[VerdictRollup]]) -> None:
    rows = [
        {"furnace": furnace, "size_s": size // SECOND, **rollup._asdict()}
        for size in by_size
        for rollup in by_size[size]
    ]
    upsert(connection, verdict_rollups, rows)


def _rolled_until(connection: Connection, furnace: str) -> datetime | None:
    query = select(func.max(verdict_rollups.c.time)).filter_by(furnace=furnace, size_s=SIZES[-1] // SECOND)
    return connection.execute(query).scalar_one_or_none()


def _merge(parts: Iterable[VerdictRollup], size: timedelta) -> list[VerdictRollup]:
    return [VerdictRollup.of(end, group) for end, group in groupby(parts, lambda part: step_end(part.time, size))]


def _from_verdicts(connection: Connection, furnace: str, span: Span) -> Iterator[VerdictRollup]:
    column = verdicts.c
    names = ["time", "model_id", "state", "statistic", "limit", "exceeded", "alarm", "contributions"]
    names += ["caution", "caution_level"]
    query = select(*(column[name] for name in names)).where(in_span(verdicts, furnace, span)).order_by(column.time)
    last = select(func.max(column.time)).filter_by(furnace=furnace)
    before = connection.scalar(last.where(column.time <= span.start))
    steps_s: dict[str, float] = {}
    for verdict in connection.execute(query).all():
        time, model = verdict[:2]
        if model not in steps_s:
            steps_s[model] = registry.monitor_step_s(connection, furnace, model)
        # A new model's first step can reach back into the old model's last step.
        covered_s = min(steps_s[model], (time - before).total_seconds()) if before else steps_s[model]
        before = time
        yield _from_verdict(verdict, covered_s)


def _from_verdict(verdict: Row[*tuple[Any, ...]], covered_s: float) -> VerdictRollup:
    time, _, state, statistic, limit, exceeded, alarm, shares, caution, level = verdict
    is_scored = statistic is not None
    is_known = bool(caution) or level is not None
    state_of_time = state.value
    if state is State.NORMAL and is_known:
        state_of_time = CAUTION if caution else CALM
    worst = PRECEDENCE.index(state), statistic, time if is_scored else None, limit, bool(exceeded), alarm
    return VerdictRollup(
        time, *worst, 1, is_scored, bool(shares), {state_of_time: covered_s}, shares, level, bool(caution), is_known
    )
