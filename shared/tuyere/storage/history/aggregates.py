"""Each tag's figures by the hour and by the day, for spans of weeks to years. `staleness` says when they hold."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from enum import StrEnum

from sqlalchemy import Connection, case, delete, func, insert, select

from tuyere.durations import DAY, HOUR, SECOND, step_end
from tuyere.messages.schemas import Topic
from tuyere.storage.history import buckets, staleness
from tuyere.storage.history.buckets import ByTag
from tuyere.storage.schema.history import aggregates
from tuyere.storage.spans import Span, SpanPart, in_span, microseconds, split_span, step_key

SIZES = DAY, HOUR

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


def plan(connection: Connection, furnace: str, topic: Topic, span: Span, step: timedelta) -> list[SpanPart]:
    """Split a span into parts that aggregates can give in these steps, and parts that must be read in detail."""
    sizes = [size for size in SIZES if not step % size]
    if not sizes:
        return [SpanPart(span, None)]
    parts: list[SpanPart] = []
    start = span.start
    for stale in staleness.stale_spans(connection, furnace, topic, span):
        parts += [*split_span(Span(start, stale.start), sizes), SpanPart(stale, None)]
        start = stale.end
    return _join_detail([*parts, *split_span(Span(start, span.end), sizes)])


def _join_detail(parts: list[SpanPart]) -> list[SpanPart]:
    """Join neighbours that are both read in detail, so that they take one read."""
    joined: list[SpanPart] = []
    for span, size in parts:
        start = joined.pop().span.start if joined and not (size or joined[-1].size) else span.start
        joined.append(SpanPart(Span(start, span.end), size))
    return joined


def read(
    connection: Connection, furnace: str, origin: Origin, tags: Collection[str], part: SpanPart, step: timedelta
) -> ByTag:
    assert part.size
    has_valid = _column.weight > 0
    # Counts are summed as floats, because MySQL would sum integers as decimals.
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
    ).filter_by(origin=origin.value, size_s=part.size // SECOND)
    query = query.where(_column.tag.in_(tags), in_span(aggregates, furnace, part.span)).group_by(_column.tag)
    # A single step needs no further grouping, and the key's order then spares a sort.
    if step_end(part.span.end, step) - step > part.span.start:
        query = query.group_by(step_key(_column.time, step))
    return buckets.from_rows(connection.execute(query))


def tags(connection: Connection, furnace: str, origin: Origin) -> set[str]:
    query = select(_column.tag).filter_by(furnace=furnace, origin=origin.value, size_s=DAY // SECOND)
    return set(connection.scalars(query.distinct()))


def replace(
    connection: Connection, furnace: str, origin: Origin, days: Span, hours: Mapping[str, buckets.Buckets]
) -> None:
    """Replace the aggregates of some whole days with those of each tag's `hours`."""
    # With every column of the key named, the database reads only these days.
    old = delete(aggregates).filter_by(origin=origin.value).where(in_span(aggregates, furnace, days))
    known = sorted(tags(connection, furnace, origin))
    connection.execute(old.where(_column.size_s.in_([size // SECOND for size in SIZES]), _column.tag.in_(known)))
    rows = [
        {"furnace": furnace, "origin": origin.value, "size_s": size // SECOND, "tag": tag, **_without_nan(figures)}
        for size in SIZES
        for tag, tag_hours in hours.items()
        for figures in buckets.to_figures(buckets.merge(tag_hours, size))
    ]
    if rows:
        connection.execute(insert(aggregates), rows)


def _without_nan(figures: buckets.Figures) -> dict[str, object]:
    """Return the figures as column values. MySQL cannot store NaN."""
    values = figures._asdict()
    if not figures.weight:
        values.update(mean=0, low=0, high=0)
    if not figures.invalid:
        values.update(invalid_low=None, invalid_high=None)
    return values
