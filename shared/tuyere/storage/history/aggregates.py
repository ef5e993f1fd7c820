"""Each tag's figures by days, quarter days and hours, for spans of weeks to years. `staleness` says when they hold.

Days are those of UTC, and serve for totals. Quarter days follow the plant's clock, and hours both clocks. Those two are
also split where a shift begins, and at midnight UTC, so that any day can be made again by itself.
"""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from enum import StrEnum
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, select

from tuyere.durations import DAY, HOUR, SECOND, from_microseconds, step_end, step_start, to_microseconds
from tuyere.messages.schemas import Topic
from tuyere.plant.calendar import Calendar, Period
from tuyere.storage.compression import compress, decompress_row, join_columns
from tuyere.storage.database import upsert
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history import buckets, staleness
from tuyere.storage.history.buckets import Buckets, ByTag, Figures
from tuyere.storage.history.steps import Edges, Step, clock_edges, to_edges
from tuyere.storage.history.tag_groups import number_rows, split_rows
from tuyere.storage.schema.history import aggregates
from tuyere.storage.spans import Span, SpanPart, in_given_span, span_parameters, split_span

# By the size of a step, longest first, the time that one row covers. Each new day rewrites a row of each size.
_ROW_LENGTHS = {DAY: 512 * DAY, 6 * HOUR: 64 * DAY, HOUR: 16 * DAY}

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


def stored_edges(calendar: Calendar, span: Span, size: timedelta) -> Edges:
    """Return the edges of the stored steps of one size, in the rows that cover a span."""
    length = _ROW_LENGTHS[size]
    first = step_start(span.start, length)
    count = (step_end(span.end, length) - first) // length
    rows = [_row_ends(calendar, first + number * length, size) for number in range(count)]
    return np.concatenate([to_edges([first]), *rows])


@lru_cache(maxsize=1024)
def _row_ends(calendar: Calendar, start: datetime, size: timedelta) -> Edges:
    row = Span(start, start + _ROW_LENGTHS[size])
    first, last = map(to_microseconds, row)
    edges = [np.arange(first, last + 1, buckets.HOUR_US if size == HOUR else buckets.DAY_US)]
    if size < DAY:
        edges += [clock_edges(calendar.zone, row, size), to_edges(calendar.edges(Period.SHIFT, *row))]
    ends = np.unique(np.concatenate(edges))
    return ends[(first < ends) & (ends <= last)]


def plan(connection: Connection, entry: FurnaceEntry, topic: Topic, span: Span, step: Step) -> list[SpanPart]:
    """Split a span into parts that aggregates can give in these steps, and parts that must be read in detail."""
    longest = next((size for size in _ROW_LENGTHS if _can_merge(entry.calendar, size, step)), None)
    if not longest:
        return [SpanPart(span, None)]
    sizes = [HOUR] if longest == HOUR else [DAY, HOUR]
    parts: list[SpanPart] = []
    start = span.start
    for stale in staleness.stale_spans(connection, entry.id, topic, span):
        parts += [*split_span(Span(start, stale.start), sizes), SpanPart(stale, None)]
        start = stale.end
    parts += split_span(Span(start, span.end), sizes)
    return _join_detail([SpanPart(part, longest if size == DAY else size) for part, size in parts])


def _can_merge(calendar: Calendar, size: timedelta, step: Step) -> bool:
    """Whether the stored steps of a size can be merged into the wanted ones."""
    if isinstance(step, timedelta):
        return size in (DAY, HOUR) and not step % size
    inner = step[1:-1]
    if not len(inner):
        return True
    span = Span(from_microseconds(int(inner[0]) - 1), from_microseconds(int(inner[-1])))
    stored = stored_edges(calendar, span, size)
    return bool((stored[stored.searchsorted(inner)] == inner).all())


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
    """Read each tag's stored steps of one size that end in a span."""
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
    connection: Connection, entry: FurnaceEntry, origin: Origin, days: Span, hours: Mapping[str, Buckets]
) -> list[dict[str, Any]]:
    """Return rows with each tag's `hours` in place of some whole days. They are right until the next change."""
    none = np.empty(0, buckets.LAYOUT)
    known = tags(connection, entry.id, origin)
    rows = []
    for size, length in _ROW_LENGTHS.items():
        whole_rows = Span(step_start(days.start, length), step_end(days.end, length))
        stored = read(connection, entry.id, {origin: known}, whole_rows, size)[origin]
        key = {"furnace": entry.id, "origin": origin.value, "size_s": size // SECOND}
        edges = stored_edges(entry.calendar, days, size)
        for tag in sorted(stored.keys() | hours.keys()):
            old = stored.get(tag, none)
            fresh = buckets.merge(hours[tag], edges) if tag in hours else none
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
