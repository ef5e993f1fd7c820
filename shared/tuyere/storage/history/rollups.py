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
from tuyere.storage.history.buckets import concatenated, run_starts
from tuyere.storage.history.minutes import HOUR_US, MINUTE_US, Minutes
from tuyere.storage.schema.columns import microseconds
from tuyere.storage.schema.history import rollups
from tuyere.storage.spans import Span, in_span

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
# The minutes of a row whose `flaws` are null. Each is the plain mean of all that was read in it.
_PLAIN_MINUTE = np.dtype([("minutes_left", "u1"), *_FIGURES])

_column = rollups.c


def store_rollups(connection: Connection, furnace: str, found: Mapping[str, Minutes], hours: set[datetime]) -> None:
    """Put each tag's minutes in place of what these hours had."""
    rows = [
        {"furnace": furnace, "tag": tag, **row}
        for tag, own in found.items()
        for row in _rows(own)
        if row["time"] in hours
    ]
    upsert(connection, rollups, rows)


def read_rollups(connection: Connection, furnace: str, tags: Collection[str], span: Span) -> dict[str, Minutes]:
    """The minutes that end in the span. Nothing empty is given."""
    query = select(_column.tag, microseconds(_column.time), _column.minutes, _column.flaws).where(_column.tag.in_(tags))
    query = query.where(in_span(rollups, furnace, Span(span.start, step_end(span.end, HOUR))))
    found = {}
    for tag, own in groupby(connection.execute(query.order_by(_column.tag, _column.time)), lambda row: row[0]):
        runs = []
        for is_plain, rows in groupby(own, lambda row: row[3] is None):
            _, ends, packed, flaws = zip(*rows, strict=True)
            runs.append(_unpack_plain(ends, packed) if is_plain else _unpack(ends, packed, flaws))
        whole = concatenated(runs)
        first, last = whole["time"].searchsorted(list(map(to_microseconds, span)), "right")
        if first < last:
            found[tag] = whole[first:last]
    return found


def _rows(own: Minutes) -> list[dict[str, Any]]:
    ends = own["time"] + -own["time"] % HOUR_US
    packed = np.empty(len(own), _MINUTE)
    flaws = np.empty(len(own), _FLAW)
    packed["first_at"] = ends - own["first_at"]
    packed["last_at"] = flaws["last_at"] = ends - own["last_at"]
    for name, _ in [("last", ""), *_FIGURES]:
        packed[name] = own[name]
    for name, _ in _FLAW_FIGURES:
        flaws[name] = own[name]
    is_flawed = own["withdrawn"] + own["invalid"] + own["unchecked"] > 0
    first = run_starts(ends)
    return [
        {
            "time": from_microseconds(int(ends[start])),
            "minutes": packed[start:stop].tobytes(),
            "flaws": flaws[start:stop][is_flawed[start:stop]].tobytes(),
        }
        for start, stop in pairwise([*first.tolist(), len(own)])
    ]


def _unpack(hour_ends: Sequence[int], hours: Sequence[bytes], flawed: Sequence[bytes]) -> Minutes:
    ends, packed = _joined(hour_ends, hours, _MINUTE)
    own = _figures(packed)
    own["first_at"] = ends - packed["first_at"]
    own["last_at"] = ends - packed["last_at"]
    own["time"] = own["last_at"] + -own["last_at"] % MINUTE_US
    own["last"] = packed["last"]
    own["valid_us"] = own["last_at"] - own["first_at"]
    if any(flawed):
        ends, flaws = _joined(hour_ends, flawed, _FLAW)
        index = own["last_at"].searchsorted(ends - flaws["last_at"])
        for name, _ in _FLAW_FIGURES:
            own[name][index] = flaws[name]
    return own


def _unpack_plain(hour_ends: Sequence[int], hours: Sequence[bytes]) -> Minutes:
    """The readings are taken to be evenly spread, with the last at the minute's end."""
    ends, packed = _joined(hour_ends, hours, _PLAIN_MINUTE)
    own = _figures(packed)
    own["time"] = own["last_at"] = ends - packed["minutes_left"].astype("i8") * MINUTE_US
    own["valid_us"] = MINUTE_US - MINUTE_US // own["readings"]
    own["first_at"] = own["time"] - own["valid_us"]
    own["last"] = packed["mean"]
    own["unchecked"] = 1
    return own


def _joined(
    hour_ends: Sequence[int], hours: Sequence[bytes], layout: np.dtype[np.void]
) -> tuple[NDArray[np.int64], NDArray[np.void]]:
    """What some hours have packed, and the end of each item's hour."""
    ends = np.repeat(hour_ends, [len(hour) // layout.itemsize for hour in hours])
    return ends, np.frombuffer(b"".join(hours), layout)


def _figures(packed: NDArray[np.void]) -> Minutes:
    own = np.zeros(len(packed), minutes.LAYOUT)
    own["invalid_low"] = own["invalid_high"] = np.nan
    for name, _ in _FIGURES:
        own[name] = packed[name]
    return own
