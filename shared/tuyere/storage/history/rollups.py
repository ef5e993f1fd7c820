"""Stored rollups of readings: a row for each tag and hour, which has the hour's minutes packed inside it."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from tuyere.durations import HOUR, from_microseconds, step_end, to_microseconds
from tuyere.storage.database import upsert
from tuyere.storage.history import minutes
from tuyere.storage.history.buckets import HOUR_US, MINUTE_US, concatenate, run_starts, step_ends
from tuyere.storage.history.minutes import Minutes
from tuyere.storage.schema.history import rollups
from tuyere.storage.spans import Span, in_span, microseconds

_FIGURES = [("mean", "<f8"), ("low", "<f8"), ("high", "<f8"), ("readings", "<u4")]
_FLAW_FIGURES = [
    ("valid_us", "<u4"),
    ("withdrawn", "<u4"),
    ("invalid", "<u4"),
    ("invalid_low", "<f8"),
    ("invalid_high", "<f8"),
    ("unchecked", "u1"),
]
# Times are counted back from the hour's end.
_MINUTE = np.dtype([("first_at", "<u4"), ("last_at", "<u4"), ("last", "<f8"), *_FIGURES])
# Few minutes have these, so they are packed apart.
_FLAW = np.dtype([("last_at", "<u4"), *_FLAW_FIGURES])
# The minutes of a row from release 0.1, whose `flaws` are null. Each is the plain mean of all its readings.
_PLAIN_MINUTE = np.dtype([("minutes_left", "u1"), *_FIGURES])

_column = rollups.c


def store_rollups(connection: Connection, furnace: str, by_tag: Mapping[str, Minutes], hours: set[datetime]) -> None:
    """Replace the rollups of these hours with each tag's minutes."""
    rows = [
        {"furnace": furnace, "tag": tag, **row}
        for tag, tag_minutes in by_tag.items()
        for row in _pack(tag_minutes)
        if row["time"] in hours
    ]
    upsert(connection, rollups, rows)


def read_rollups(connection: Connection, furnace: str, tags: Collection[str], span: Span) -> dict[str, Minutes]:
    """Read the minutes that end in the span. A tag that has none is left out."""
    query = select(_column.tag, microseconds(_column.time), _column.minutes, _column.flaws).where(_column.tag.in_(tags))
    query = query.where(in_span(rollups, furnace, Span(span.start, step_end(span.end, HOUR))))
    found = {}
    for tag, tag_rows in groupby(connection.execute(query.order_by(_column.tag, _column.time)), lambda row: row[0]):
        runs = []
        for is_plain, rows in groupby(tag_rows, lambda row: row[3] is None):
            _, ends, packed, flaws = zip(*rows, strict=True)
            runs.append(_unpack_plain(ends, packed) if is_plain else _unpack(ends, packed, flaws))
        whole = concatenate(runs)
        first, last = whole["time"].searchsorted(list(map(to_microseconds, span)), "right")
        if first < last:
            found[tag] = whole[first:last]
    return found


def _pack(tag_minutes: Minutes) -> list[dict[str, Any]]:
    ends = step_ends(tag_minutes["time"], HOUR_US)
    packed = np.empty(len(tag_minutes), _MINUTE)
    flaws = np.empty(len(tag_minutes), _FLAW)
    packed["first_at"] = ends - tag_minutes["first_at"]
    packed["last_at"] = ends - tag_minutes["last_at"]
    packed["last"] = tag_minutes["last"]
    flaws["last_at"] = packed["last_at"]
    for name, _ in _FIGURES:
        packed[name] = tag_minutes[name]
    for name, _ in _FLAW_FIGURES:
        flaws[name] = tag_minutes[name]
    is_flawed = tag_minutes["withdrawn"] + tag_minutes["invalid"] + tag_minutes["unchecked"] > 0
    first = run_starts(ends)
    return [
        {
            "time": from_microseconds(int(ends[start])),
            "minutes": packed[start:stop].tobytes(),
            "flaws": flaws[start:stop][is_flawed[start:stop]].tobytes(),
        }
        for start, stop in pairwise([*first.tolist(), len(tag_minutes)])
    ]


def _unpack(hour_ends: Sequence[int], hours: Sequence[bytes], flawed: Sequence[bytes]) -> Minutes:
    ends, packed = _read_items(hour_ends, hours, _MINUTE)
    tag_minutes = _to_minutes(packed)
    tag_minutes["first_at"] = ends - packed["first_at"]
    tag_minutes["last_at"] = ends - packed["last_at"]
    tag_minutes["time"] = step_ends(tag_minutes["last_at"], MINUTE_US)
    tag_minutes["last"] = packed["last"]
    tag_minutes["valid_us"] = tag_minutes["last_at"] - tag_minutes["first_at"]
    if any(flawed):
        ends, flaws = _read_items(hour_ends, flawed, _FLAW)
        index = tag_minutes["last_at"].searchsorted(ends - flaws["last_at"])
        for name, _ in _FLAW_FIGURES:
            tag_minutes[name][index] = flaws[name]
    return tag_minutes


def _unpack_plain(hour_ends: Sequence[int], hours: Sequence[bytes]) -> Minutes:
    """Unpack plain minutes. Their readings are taken to be evenly spread, with the last at the minute's end."""
    ends, packed = _read_items(hour_ends, hours, _PLAIN_MINUTE)
    tag_minutes = _to_minutes(packed)
    tag_minutes["time"] = ends - packed["minutes_left"].astype("i8") * MINUTE_US
    tag_minutes["last_at"] = tag_minutes["time"]
    tag_minutes["valid_us"] = MINUTE_US - MINUTE_US // tag_minutes["readings"]
    tag_minutes["first_at"] = tag_minutes["time"] - tag_minutes["valid_us"]
    tag_minutes["last"] = packed["mean"]
    tag_minutes["unchecked"] = 1
    return tag_minutes


def _read_items(
    hour_ends: Sequence[int], hours: Sequence[bytes], layout: np.dtype[np.void]
) -> tuple[NDArray[np.int64], NDArray[np.void]]:
    """Return the end of each packed item's hour, and the items."""
    ends = np.repeat(hour_ends, [len(hour) // layout.itemsize for hour in hours])
    return ends, np.frombuffer(b"".join(hours), layout)


def _to_minutes(packed: NDArray[np.void]) -> Minutes:
    tag_minutes = np.zeros(len(packed), minutes.LAYOUT)
    tag_minutes["invalid_low"] = np.nan
    tag_minutes["invalid_high"] = np.nan
    for name, _ in _FIGURES:
        tag_minutes[name] = packed[name]
    return tag_minutes
