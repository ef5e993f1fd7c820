"""Stored rollups of readings. A row has some of one tag's minutes, compressed. It lies within one day, and overlaps
no other row.

A live feed adds a row each hour. These are merged as the day goes on, and at its end one row is left.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, delete, select

from tuyere.durations import DAY, HOUR, MINUTE, from_microseconds, step_end, step_start, to_microseconds
from tuyere.messages.schemas import EARLIEST, LATEST
from tuyere.storage.compression import compress, decompress_row, join_columns
from tuyere.storage.database import upsert
from tuyere.storage.history import minutes
from tuyere.storage.history.buckets import DAY_US, HOUR_US, MINUTE_US, concatenate, run_starts, step_ends
from tuyere.storage.history.minutes import Minutes
from tuyere.storage.history.tag_groups import group_tags, number_rows, split_rows
from tuyere.storage.history.validity import Mask
from tuyere.storage.schema.history import rollups
from tuyere.storage.spans import Span, in_given_span, microseconds, span_parameters

# The rows of each of these steps are merged when its last hour is rolled up.
_MERGED_STEPS = DAY, 4 * HOUR
_NO_MINUTES = np.empty(0, minutes.LAYOUT)
_EVER = Span(EARLIEST - MINUTE, LATEST + MINUTE)
# A row's columns are the time from each minute's last reading to the row's end, and then these.
_OF_EVERY_MINUTE = "last", "readings", "withdrawn", "invalid", "unchecked"
# The rest leave out each minute whose only reading is valid, since `last` tells all about it. They are the time from
# its first reading to its last, the part of that which is not valid, and then these.
_OF_OTHER_MINUTES = "mean", "low", "high", "invalid_low", "invalid_high"
_NO_FIGURES = {"valid_us": 0, "mean": 0, "invalid_low": np.nan, "invalid_high": np.nan}

_column = rollups.c
_ROWS = select(_column.tag, microseconds(_column.time), _column.size, _column.minutes)
_ROWS = _ROWS.where(_column.tag.in_(bindparam("tags")), in_given_span(rollups)).order_by(_column.tag, _column.time)

_Columns = list[NDArray[Any]]


class _RollupRow(NamedTuple):
    end_us: int
    size: int
    minutes: bytes


@dataclass
class RollupChange:
    """Rows to write, and the older rows that they absorb. `absorbed` has the tags of those, by the rows' end."""

    furnace: str
    rows: list[dict[str, Any]] = field(default_factory=list)
    absorbed: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))

    def replace(self, tag: str, old: Sequence[_RollupRow], new: Sequence[_RollupRow]) -> None:
        for end_us in {row.end_us for row in old}.difference(row.end_us for row in new):
            self.absorbed[end_us].append(tag)
        key: dict[str, Any] = {"furnace": self.furnace, "tag": tag}
        for end_us, size, compressed in new:
            self.rows.append(key | {"time": from_microseconds(end_us), "size": size, "minutes": compressed})

    def store(self, connection: Connection) -> None:
        for end_us, tags in self.absorbed.items():
            rows = delete(rollups).filter_by(furnace=self.furnace, time=from_microseconds(end_us))
            connection.execute(rows.where(_column.tag.in_(tags)))
        upsert(connection, rollups, self.rows)


def read_rollups(connection: Connection, furnace: str, tags: Collection[str], span: Span) -> dict[str, Minutes]:
    """Read a span of whole minutes. A tag that has none is left out."""
    return _to_minutes(_read_rows(connection, furnace, tags, span), span)


def prepare_change(
    connection: Connection,
    furnace: str,
    sent: Collection[str],
    fresh: Mapping[str, Minutes],
    span: Span,
    *,
    has_expired: bool,
) -> RollupChange:
    """Merge the fresh minutes of a span into the stored ones. The result is right only until those next change."""
    finished = next((step for step in _MERGED_STEPS if step_end(span.start + MINUTE, step) <= span.end), HOUR)
    stored = _read_rows(connection, furnace, {*sent, *fresh}, Span(step_start(span.start, finished), span.end))
    change = RollupChange(furnace)
    changed = sorted(fresh.keys() | {tag for tag, rows in stored.items() if len(rows) > 1})
    sizes = {tag: len(fresh.get(tag, ())) + sum(row.size for row in stored.get(tag, [])) for tag in changed}
    for group in group_tags(sizes):
        merged = _to_minutes({tag: stored[tag] for tag in group if tag in stored}, _EVER)
        for tag in fresh.keys() & group:
            merged[tag] = minutes.merge_fresh(merged.get(tag, _NO_MINUTES), fresh[tag], has_expired=has_expired)
        for tag, rows in _pack(merged).items():
            change.replace(tag, stored.get(tag, []), rows)
    return change


def _read_rows(connection: Connection, furnace: str, tags: Collection[str], span: Span) -> dict[str, list[_RollupRow]]:
    """Read the rows that may have minutes in the span: those that end in it, and the first that reaches its end."""
    parameters = span_parameters(furnace, Span(span.start, step_end(span.end, DAY)), tags=list(tags))
    end_us = to_microseconds(span.end)
    found: dict[str, list[_RollupRow]] = {}
    for tag, row_end_us, size, compressed in connection.execute(_ROWS, parameters).all():
        rows = found.setdefault(tag, [])
        if not rows or rows[-1].end_us < end_us:
            rows.append(_RollupRow(row_end_us, size, compressed))
    return found


def _pack(by_tag: Mapping[str, Minutes]) -> dict[str, list[_RollupRow]]:
    """Return a row for each tag and day."""
    tags = sorted(by_tag)
    joined = concatenate([by_tag[tag] for tag in tags])
    numbers = number_rows({tag: len(own) for tag, own in by_tag.items()}, tags)
    bounds = np.append(run_starts(numbers, step_ends(joined["time"], DAY_US)), len(joined))
    ends = step_ends(joined["time"][bounds[1:] - 1], HOUR_US)
    every = [ends.repeat(np.diff(bounds)) - joined["last_at"], *(joined[name] for name in _OF_EVERY_MINUTE)]
    others = _needs_figures(joined["readings"], joined["withdrawn"], joined["invalid"]).nonzero()[0]
    spread_us = joined["last_at"] - joined["first_at"]
    figures = [spread_us, spread_us - joined["valid_us"], *(joined[name] for name in _OF_OTHER_MINUTES)]
    figures = [column[others] for column in figures]

    rows = defaultdict(list)
    days = zip(ends.tolist(), pairwise(bounds.tolist()), pairwise(others.searchsorted(bounds).tolist()), strict=True)
    for end_us, (start, stop), (first, last) in days:
        columns = [column[start:stop] for column in every] + [column[first:last] for column in figures]
        rows[tags[numbers[start]]].append(_RollupRow(end_us, stop - start, compress(columns)))
    return rows


def _to_minutes(stored: Mapping[str, Sequence[_RollupRow]], span: Span) -> dict[str, Minutes]:
    by_tag = {tag: _decompress(rows, span) for tag, rows in stored.items()}
    sizes = {tag: sum(len(columns[0]) for columns in rows) for tag, rows in by_tag.items()}
    found: dict[str, Minutes] = {}
    for group in group_tags(sizes):
        joined = _unpack([columns for tag in group for columns in by_tag.pop(tag)])
        found |= split_rows(joined, number_rows(sizes, group), group)
    return found


def _decompress(rows: Sequence[_RollupRow], span: Span) -> list[_Columns]:
    """Return each row's columns, cut to a span of whole minutes. The first has the time of each last reading."""
    bounds = list(map(to_microseconds, span))
    found = []
    for end_us, size, compressed in rows:
        before_end_us, *columns = decompress_row(compressed)
        every = [end_us - before_end_us, *columns[: len(_OF_EVERY_MINUTE)]]
        others = columns[len(_OF_EVERY_MINUTE) :]
        start, stop = every[0].searchsorted(bounds, "right").tolist()
        if stop - start < size:
            first, last = _needs_figures(*every[2:5]).nonzero()[0].searchsorted([start, stop]).tolist()
            every = [column[start:stop] for column in every]
            others = [column[first:last] for column in others]
        found.append(every + others)
    return found


def _unpack(rows: Sequence[_Columns]) -> Minutes:
    last_at, *columns = join_columns(rows)
    every = dict(zip(_OF_EVERY_MINUTE, columns, strict=False))
    times = {"time": step_ends(last_at, MINUTE_US), "first_at": last_at, "last_at": last_at}
    found = np.empty(len(last_at), minutes.LAYOUT)
    for name, value in (times | every).items():
        found[name] = value

    spread_us, not_valid_us, *figures = columns[len(_OF_EVERY_MINUTE) :]
    index: slice | NDArray[np.intp] = slice(None)
    if len(spread_us) < len(found):
        index = _needs_figures(every["readings"], every["withdrawn"], every["invalid"]).nonzero()[0]
        for name, default in ({"low": every["last"], "high": every["last"]} | _NO_FIGURES).items():
            found[name] = default
    found["first_at"][index] -= spread_us
    found["valid_us"][index] = spread_us - not_valid_us
    for name, column in zip(_OF_OTHER_MINUTES, figures, strict=True):
        found[name][index] = column
    return found


def _needs_figures(readings: NDArray[np.int64], withdrawn: NDArray[np.int64], invalid: NDArray[np.int64]) -> Mask:
    """Mark the minutes that have anything but one valid reading."""
    mask: Mask = (readings != 1) | (withdrawn + invalid > 0)
    return mask
