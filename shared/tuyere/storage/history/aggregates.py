"""Each tag's figures by the hour and by the day, for spans of weeks to years. `staleness` says when they hold."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from datetime import timedelta
from enum import StrEnum
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, select

from tuyere.durations import DAY, HOUR, SECOND, from_microseconds, step_end, step_start, to_microseconds
from tuyere.messages.schemas import Topic
from tuyere.storage.compression import compress, decompress_row, join_columns
from tuyere.storage.database import upsert
from tuyere.storage.history import buckets, staleness
from tuyere.storage.history.buckets import Buckets, ByTag, Figures
from tuyere.storage.history.tag_groups import number_rows, split_rows
from tuyere.storage.schema.history import aggregates
from tuyere.storage.spans import Span, SpanPart, in_given_span, span_parameters, split_span

# By the size of a step, longest first, the time that one row covers. Each new day rewrites a row of each size.
_ROW_LENGTHS = {DAY: 512 * DAY, HOUR: 16 * DAY}

_column = aggregates.c
_ROWS = (
    select(_column.origin, _column.tag, _column.figures)
    .filter_by(size_s=bindparam("size_s"))
    .where(_column.origin.in_(bindparam("origins")), _column.tag.in_(bindparam("tags")), in_given_span(aggregates))
    .order_by(_column.origin, _column.tag, _column.time)
)


class Origin(StrEnum):
    """Where a tag's values come from."""

    READING = "reading"
    DERIVED = "derived"
    LAB = "lab"
    CHARGE = "charge"

    @property
    def topic(self) -> Topic:
        return Topic.RECORDS if self in (Origin.LAB, Origin.CHARGE) else Topic.READINGS


TagsByOrigin = Mapping[Origin, Collection[str]]


def plan(connection: Connection, furnace: str, topic: Topic, span: Span, step: timedelta) -> list[SpanPart]:
    """Split a span into parts that aggregates can give in these steps, and parts that must be read in detail."""
    sizes = [size for size in _ROW_LENGTHS if not step % size]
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
    connection: Connection, furnace: str, wanted: TagsByOrigin, span: Span, size: timedelta
) -> dict[Origin, ByTag]:
    """Read each tag's hours or days, whichever the size is, that end in a span."""
    parameters = span_parameters(furnace, Span(span.start, step_end(span.end, _ROW_LENGTHS[size])))
    parameters |= {
        "origins": list(map(str, wanted)),
        "size_s": size // SECOND,
        "tags": list({*chain(*wanted.values())}),
    }
    stored: dict[str, list[tuple[str, bytes]]] = defaultdict(list)
    for origin, tag, compressed in connection.execute(_ROWS, parameters).all():
        stored[origin].append((tag, compressed))
    return {origin: _unpack(stored[origin], set(own), span) for origin, own in wanted.items()}


def tags(connection: Connection, furnace: str, origin: Origin) -> set[str]:
    query = select(_column.tag).filter_by(furnace=furnace, origin=origin.value, size_s=DAY // SECOND)
    return set(connection.scalars(query.distinct()))


def make_rows(
    connection: Connection, furnace: str, origin: Origin, days: Span, hours: Mapping[str, Buckets]
) -> list[dict[str, Any]]:
    """Return rows with each tag's `hours` in place of some whole days. They are right until the next change."""
    none = np.empty(0, buckets.LAYOUT)
    known = tags(connection, furnace, origin)
    rows = []
    for size, length in _ROW_LENGTHS.items():
        whole_rows = Span(step_start(days.start, length), step_end(days.end, length))
        stored = read(connection, furnace, {origin: known}, whole_rows, size)[origin]
        key = {"furnace": furnace, "origin": origin.value, "size_s": size // SECOND}
        for tag in sorted(stored.keys() | hours.keys()):
            old = stored.get(tag, none)
            fresh = buckets.merge(hours[tag], size) if tag in hours else none
            first, last = old["time"].searchsorted(list(map(to_microseconds, days)), "right")
            steps = buckets.concatenate([old[:first], fresh, old[last:]])
            changed = np.append(old["time"][first:last], fresh["time"])
            rows += [key | {"tag": tag} | row for row in _pack(steps, changed, length // length.resolution)]
    return rows


def store(connection: Connection, rows: list[dict[str, Any]]) -> None:
    upsert(connection, aggregates, rows)


def _pack(steps: Buckets, changed: NDArray[np.int64], length_us: int) -> Iterator[dict[str, Any]]:
    """Yield each row that has any of the `changed` times."""
    for end in np.unique(buckets.step_ends(changed, length_us)).tolist():
        first, last = steps["time"].searchsorted([end - length_us, end], "right")
        yield {"time": from_microseconds(end), "figures": compress(steps[name][first:last] for name in Figures._fields)}


def _unpack(rows: Iterable[tuple[str, bytes]], wanted: Container[str], span: Span) -> ByTag:
    bounds = list(map(to_microseconds, span))
    sizes: dict[str, int] = defaultdict(int)
    parts = []
    for tag, compressed in rows:
        if tag in wanted:
            columns = decompress_row(compressed)
            start, stop = columns[0].searchsorted(bounds, "right").tolist()
            parts.append([column[start:stop] for column in columns])
            sizes[tag] += stop - start
    if not parts:
        return {}
    return split_rows(buckets.from_columns(join_columns(parts)), number_rows(sizes, sizes), list(sizes))
