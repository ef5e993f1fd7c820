"""Each tag's figures by the hour and by the day, in narrow rows, for spans of weeks to years.

Whoever writes a reading or a record marks the days that it bears on, in the same transaction. A marked day's digests
are not to be believed until they have been made anew.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy import Connection, case, delete, func, insert, select

from tuyere.durations import DAY, HOUR, SECOND, step_end
from tuyere.messages.charges import SAME_CHARGE_WINDOW
from tuyere.messages.schemas import Observation, Topic
from tuyere.storage.database import upsert
from tuyere.storage.history import buckets
from tuyere.storage.history.buckets import ByTag
from tuyere.storage.history.weights import LOOK_AHEAD, LOOK_BACK
from tuyere.storage.schema.columns import microseconds, step_key
from tuyere.storage.schema.history import aggregates, stale_days
from tuyere.storage.spans import Span, SpanPart, in_span, split_span

SIZES = DAY, HOUR

Day = tuple[str, Topic, datetime]  # a furnace, a topic and the end of a day


_column = aggregates.c


class Origin(StrEnum):
    """Where a tag's values come from."""

    READING = "reading"
    DERIVED = "derived"
    LAB = "lab"
    CHARGE = "charge"

    @property
    def topic(self) -> Topic:
        return Topic.RECORDS if self in (Origin.LAB, Origin.CHARGE) else Topic.READINGS


def mark(connection: Connection, observed: Iterable[Observation], now: datetime) -> None:
    times = defaultdict(list)
    for seen in observed:
        times[seen.furnace, seen.topic].append(seen.time)
    mark_days(connection, {day for key, own in times.items() for day in days_affected(*key, own)}, now)


def days_affected(furnace: str, topic: Topic, times: Iterable[datetime]) -> set[Day]:
    """A reading bears on the weights of its neighbours, and a charge on whether a later one is a copy."""
    ends = {step_end(time, HOUR) for time in times}
    shifts = (-LOOK_AHEAD, timedelta(0), LOOK_BACK) if topic is Topic.READINGS else (timedelta(0), SAME_CHARGE_WINDOW)
    return {(furnace, topic, step_end(end + shift, DAY)) for end in ends for shift in shifts}


def mark_days(connection: Connection, days: Iterable[Day], now: datetime) -> None:
    marks = [{"furnace": day[0], "topic": day[1].value, "time": day[2], "written_at": now} for day in sorted(days)]
    upsert(connection, stale_days, marks)


def plan(connection: Connection, furnace: str, topic: Topic, span: Span, step: timedelta) -> list[SpanPart]:
    """Which digests give the span in these steps, and what they leave to be read in detail."""
    if not (sizes := [size for size in SIZES if not step % size]):
        return [SpanPart(span, None)]
    query = select(stale_days.c.time).filter_by(topic=topic.value).order_by("time")
    laid: list[SpanPart] = []
    done = span.start
    for day in connection.scalars(query.where(in_span(stale_days, furnace, Span(done, step_end(span.end, DAY))))):
        marked = Span(max(done, day - DAY), min(day, span.end))
        laid += [*split_span(Span(done, marked.start), sizes), SpanPart(marked, None)]
        done = marked.end
    return list(_run_together([*laid, *split_span(Span(done, span.end), sizes)]))


def read(
    connection: Connection, furnace: str, origin: Origin, tags: Collection[str], tile: SpanPart, step: timedelta
) -> ByTag:
    assert tile.size
    has_valid = _column.weight > 0
    # MySQL would sum integers as decimals.
    query = select(
        _column.tag,
        func.max(microseconds(_column.time)),
        func.sum(_column.mean * _column.weight) / func.sum(case((has_valid, _column.weight))),
        func.min(case((has_valid, _column.low))),
        func.max(case((has_valid, _column.high))),
        func.sum(_column.readings * 1e0),
        func.sum(_column.weight),
        func.sum(_column.invalid * 1e0),
        func.min(_column.invalid_low),
        func.max(_column.invalid_high),
    ).filter_by(origin=origin.value, size_s=tile.size // SECOND)
    query = query.where(_column.tag.in_(tags), in_span(aggregates, furnace, tile.span))
    is_one_step = step_end(tile.span.end, step) - step <= tile.span.start  # which the key's order gives without a sort
    return buckets.of_rows(
        connection.execute(query.group_by(_column.tag, *([] if is_one_step else [step_key(_column.time, step)])))
    )


def tags(connection: Connection, furnace: str, origin: Origin) -> set[str]:
    query = select(_column.tag).filter_by(furnace=furnace, origin=origin.value, size_s=DAY // SECOND)
    return set(connection.scalars(query.distinct()))


def replace(
    connection: Connection, furnace: str, origin: Origin, days: Span, hours: Mapping[str, buckets.Buckets]
) -> None:
    """Put each tag's hours in place of all that some whole days had."""
    # With every column of the key named, only these days are read.
    own = delete(aggregates).filter_by(origin=origin.value).where(in_span(aggregates, furnace, days))
    known = sorted(tags(connection, furnace, origin))
    connection.execute(own.where(_column.size_s.in_([size // SECOND for size in SIZES]), _column.tag.in_(known)))
    rows = [
        {"furnace": furnace, "origin": origin.value, "size_s": size // SECOND, "tag": tag, **_cells(bucket)}
        for size in SIZES
        for tag, found in hours.items()
        for bucket in buckets.to_figures(buckets.merged(found, size))
    ]
    if rows:
        connection.execute(insert(aggregates), rows)


def _cells(bucket: buckets.Figures) -> dict[str, object]:
    """MySQL cannot store NaN."""
    cells = bucket._asdict()
    if not bucket.weight:
        cells.update(mean=0, low=0, high=0)
    if not bucket.invalid:
        cells.update(invalid_low=None, invalid_high=None)
    return cells


def _run_together(laid: list[SpanPart]) -> Iterator[SpanPart]:
    start = laid[0].span.start
    for tile, following in zip(laid, [*laid[1:], None], strict=True):
        if not following or following.size != tile.size:
            yield SpanPart(Span(start, tile.span.end), tile.size)
            start = tile.span.end
