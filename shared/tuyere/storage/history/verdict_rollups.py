"""Verdicts summed up by hours and days.

Both keep their figures by quarter hours, which can be merged into the hours and days of any plant's clock.

A furnace's live verdicts are written in order of time, so a step is rolled up as soon as a verdict lies at or beyond
its end. Rollups of every size are stored together, oldest first, and the last hour says how far all of them reach.
Short blocks are joined in the same transaction and never again, so a rollup can name the block that holds its peak.
Verdicts that are inserted before that reach have their rollups made again, in the transaction that stores them.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    Result,
    Select,
    bindparam,
    false,
    func,
    or_,
    select,
)

from tuyere.durations import DAY, HOUR, SECOND, from_microseconds, step_end, step_start
from tuyere.messages.schemas import EARLIEST
from tuyere.storage.database import upsert
from tuyere.storage.furnaces import lock as lock_furnace
from tuyere.storage.history import verdict_blocks, verdict_figures, verdict_writing
from tuyere.storage.history.buckets import HOUR_US, step_ends
from tuyere.storage.history.steps import QUARTER_HOUR, Step, grain
from tuyere.storage.history.verdict_figures import FIGURES, VerdictFigures, sum_by_key
from tuyere.storage.schema import results as result_tables
from tuyere.storage.schema.furnaces import furnaces
from tuyere.storage.schema.history import verdict_rollups
from tuyere.storage.spans import ALWAYS, Span, SpanPart, split_span

SIZES = DAY, HOUR
BLOCKS_AT_ONCE = 200

_column = verdict_rollups.c
_block = result_tables.verdict_blocks.c
_ROLLED_UNTIL = select(func.max(_column.time)).filter_by(furnace=bindparam("furnace"), size_s=HOUR // SECOND)
_LAST_VERDICT = select(func.max(_block.time)).filter_by(furnace=bindparam("furnace"))


class VerdictRollup(NamedTuple):
    """The verdicts in the step that ends at `time`. `figures` has a row of FIGURES for each quarter hour."""

    time: datetime
    figures: bytes
    seconds: Mapping[str, float]
    contributing: int
    contributions: Mapping[str, float]


def plan(connection: Connection, furnace: str, span: Span, step: Step) -> list[SpanPart]:
    """Split a span into parts that rollups can give in these steps, and parts that need the verdicts themselves."""
    sizes = () if grain(step) % QUARTER_HOUR else SIZES
    reach = _rolled_until(connection, furnace) if sizes else None
    reach = min(max(span.start, reach or span.start), span.end)
    parts = list(split_span(Span(span.start, reach), sizes))
    rest = parts.pop().span.start if parts and not parts[-1].size else reach
    return [*parts, *split_span(Span(rest, span.end), [])]


def read(
    connection: Connection, furnace: str, parts: Sequence[SpanPart], *columns: ColumnElement[Any]
) -> Result[*tuple[Any, ...]]:
    """Read columns of the rollups that make up the parts, oldest first. A part that has no size has none."""
    wanted = [(size // SECOND, *span) for span, size in parts if size]
    parameters: dict[str, object] = {"furnace": furnace}
    for number, (size_s, start, end) in enumerate(wanted):
        parameters |= {f"size_{number}": size_s, f"start_{number}": start, f"end_{number}": end}
    return connection.execute(_select_parts(len(wanted), *columns), parameters)


@cache
def _select_parts(count: int, *columns: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    wanted = [
        (_column.furnace == bindparam("furnace"))
        & (_column.size_s == bindparam(f"size_{number}"))
        & (_column.time > bindparam(f"start_{number}"))
        & (_column.time <= bindparam(f"end_{number}"))
        for number in range(count)
    ]
    return select(*columns).where(or_(false(), *wanted)).order_by(_column.time)


def open_hours(connection: Connection) -> dict[str, datetime]:
    """Return the start of the hour in which each furnace's verdicts end. No more is due until that changes."""
    last = select(func.max(_block.time)).where(_block.furnace == furnaces.c.id).scalar_subquery()
    rows = connection.execute(select(furnaces.c.id, last))
    return {furnace: step_start(time, HOUR) for furnace, time in rows if time}


def next_due(connection: Connection, furnace: str, most_blocks: int = BLOCKS_AT_ONCE) -> Span | None:
    """Return the next whole hours to roll up, which hold about `most_blocks` blocks."""
    reach = _rolled_until(connection, furnace)
    last = connection.scalar(_LAST_VERDICT, {"furnace": furnace})
    if not last or (reach and last < reach + HOUR):
        return None
    final = step_start(last, HOUR)
    after = reach or EARLIEST
    first = _first_verdict_after(connection, furnace, after)
    if not first or first > final:
        return None
    later = select(_block.time).filter_by(furnace=furnace).where(_block.time > after).order_by(_block.time)
    enough = connection.scalar(later.offset(most_blocks).limit(1)) or final
    return Span(reach or step_end(first, HOUR) - HOUR, min(final, step_end(enough, HOUR)))


def roll_up(database: Engine, furnace: str, span: Span) -> None:
    """Join the short blocks of a span from `next_due`, and store the rollups that it completes.

    It does nothing if another worker has been quicker, or if verdicts have been inserted meanwhile.
    """
    with database.connect() as connection:
        if not _is_next(connection, furnace, span):
            return
        blocks = verdict_blocks.last_times(connection, furnace, span)
        joined = verdict_writing.join_short_blocks(connection, furnace, span)
        hours = _make_hours(connection, furnace, span, joined)
    with database.begin() as connection:
        lock_furnace(connection, furnace)
        if _is_next(connection, furnace, span) and verdict_blocks.last_times(connection, furnace, span) == blocks:
            _store(connection, furnace, span, hours, reach=hours[-1].time)
            verdict_writing.replace_blocks(connection, furnace, joined)


def catch_up(database: Engine, furnace: str, wanted: Span = ALWAYS) -> None:
    """Roll up a furnace's hours that are due, for as long as the next ones are in a wanted span."""
    while True:
        with database.connect() as connection:
            span = next_due(connection, furnace)
        if not span or span.intersect(wanted).seconds <= 0:
            return
        roll_up(database, furnace, span)


def remake(connection: Connection, furnace: str, changed: Span) -> None:
    """Make again the rollups of a span in which verdicts were inserted. The furnace must be locked."""
    reach = _rolled_until(connection, furnace)
    if reach and changed.start < reach:
        span = Span(step_start(changed.start, HOUR), min(step_end(changed.end, HOUR), reach))
        _store(connection, furnace, span, _make_hours(connection, furnace, span, []), reach)


def _is_next(connection: Connection, furnace: str, span: Span) -> bool:
    """Return whether all the verdicts before a span are rolled up, and none in it."""
    if reach := _rolled_until(connection, furnace):
        return reach == span.start
    first = _first_verdict_after(connection, furnace, EARLIEST)
    return bool(first and first > span.start)


def _first_verdict_after(connection: Connection, furnace: str, time: datetime) -> datetime | None:
    following = verdict_blocks.first_after(connection, furnace, time)
    return from_microseconds(int(following.summaries["time"][0])) if following else None


def _store(connection: Connection, furnace: str, span: Span, hours: list[VerdictRollup], reach: datetime) -> None:
    """Store the hours of a span, and the days around them that have ended by `reach`."""
    _upsert(connection, furnace, HOUR, hours)
    days = Span(step_start(span.start, DAY), min(step_end(span.end, DAY), step_start(reach, DAY)))
    stored = read(connection, furnace, [SpanPart(days, HOUR)], *(_column[name] for name in VerdictRollup._fields))
    _upsert(connection, furnace, DAY, _make_days(map(VerdictRollup._make, stored)))


def _upsert(connection: Connection, furnace: str, size: timedelta, rollups: list[VerdictRollup]) -> None:
    key = {"furnace": furnace, "size_s": size // SECOND}
    upsert(connection, verdict_rollups, [key | rollup._asdict() for rollup in rollups])


def _make_hours(
    connection: Connection, furnace: str, span: Span, joined: Sequence[verdict_writing.Joined]
) -> list[VerdictRollup]:
    figures = verdict_figures.read_figures(connection, furnace, span, QUARTER_HOUR)
    moved = {part.last_us: each.block.last_us for each in joined for part in each.parts}
    figures["peak_block"] = [moved.get(block, block) for block in figures["peak_block"].tolist()]
    seconds = verdict_figures.read_seconds(connection, furnace, span, HOUR)
    contributions = verdict_figures.read_contributions(connection, furnace, span, HOUR)
    ends, firsts = np.unique(step_ends(figures["time"], HOUR_US), return_index=True)
    return [
        VerdictRollup(from_microseconds(end), quarters.tobytes(), seconds[end].amounts, *contributions[end])
        for end, quarters in zip(ends.tolist(), np.split(figures, firsts)[1:], strict=True)
    ]


def _make_days(hours: Iterable[VerdictRollup]) -> list[VerdictRollup]:
    groups = [(end, list(group)) for end, group in groupby(hours, lambda hour: step_end(hour.time, DAY))]
    return [
        VerdictRollup(
            time=end,
            figures=b"".join(part.figures for part in parts),
            seconds=sum_by_key(part.seconds for part in parts),
            contributing=sum(part.contributing for part in parts),
            contributions=sum_by_key(part.contributions for part in parts),
        )
        for end, parts in groups
    ]


def unpack_figures(packed: Iterable[bytes]) -> VerdictFigures:
    return np.frombuffer(b"".join(packed), FIGURES)


def _rolled_until(connection: Connection, furnace: str) -> datetime | None:
    return connection.execute(_ROLLED_UNTIL, {"furnace": furnace}).scalar_one_or_none()
