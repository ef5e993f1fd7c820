"""The compressed part of the embedded series store. A chunk is a run of one tag's points, and no two overlap."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np
from sqlalchemy import Connection

from tuyere.storage.compression import compress, decompress
from tuyere.storage.series import Points

SCHEMA = (
    "CREATE TABLE IF NOT EXISTS chunks (id INTEGER PRIMARY KEY, series INTEGER NOT NULL,"
    " first INTEGER NOT NULL, last INTEGER NOT NULL, size INTEGER NOT NULL, points BLOB NOT NULL)",
    "CREATE UNIQUE INDEX IF NOT EXISTS chunks_by_time ON chunks (series, last)",
)

# Later points are added to a chunk until it has this many. A longer one would compress little better.
_FULL_SIZE = 1024
_MAX_SIZE = 4096
# Joins series to their chunks that overlap (:start, :end]. The subquery keeps later chunks from being scanned.
_OVERLAPPING = (
    "series CROSS JOIN chunks ON series = series.id AND last > :start AND first <= :end AND last <="
    " coalesce((SELECT min(last) FROM chunks WHERE series = series.id AND last >= :end), :end)"
)
# One series' chunks that overlap [:first, :last], and the one before them, which may have room for more.
_NEARBY = (
    "SELECT id, first, last, size FROM chunks WHERE series = :series AND first <= :last AND last BETWEEN"
    " coalesce((SELECT max(last) FROM chunks WHERE series = :series AND last < :first), :first) AND"
    " coalesce((SELECT min(last) FROM chunks WHERE series = :series AND last >= :last), :last) ORDER BY last"
)


def write(connection: Connection, series: int, points: Points) -> None:
    """Store points, which are in order of time. Only the chunks that they fall in or extend are written again."""
    times = points.times
    bounds = {"series": series, "first": int(times[0]), "last": int(times[-1])}
    chunks = connection.exec_driver_sql(_NEARBY, bounds).all()
    # Each chunk takes the points from its start to the next one's. Any before the first make a chunk of their own.
    cuts = [0, *times.searchsorted([chunk.first for chunk in chunks]).tolist(), len(times)]
    for chunk, (start, stop) in zip([None, *chunks], pairwise(cuts), strict=True):
        if start == stop:
            continue
        part = Points(times[start:stop], points.values[start:stop])
        if chunk and (chunk.size < _FULL_SIZE or times[start] <= chunk.last):
            part = merge([_remove(connection, chunk.id), part])
        _insert(connection, series, part)


def read(connection: Connection, series: Collection[int], start: int, end: int) -> dict[int, Points]:
    """Read the chunks that overlap a span, whole."""
    ids = ", ".join(map(str, series))
    query = f"SELECT series, points FROM {_OVERLAPPING} WHERE series.id IN ({ids}) ORDER BY series.id, last"
    by_series = defaultdict(list)
    for number, compressed in connection.exec_driver_sql(query, {"start": start, "end": end}):
        by_series[number].append(compressed)
    return {number: Points(*decompress(rows)) for number, rows in by_series.items()}


def delete(connection: Connection, start: int, end: int) -> None:
    """Delete every series' points in a span."""
    span = {"start": start, "end": end}
    inside = f"SELECT chunks.id FROM {_OVERLAPPING} WHERE first > :start AND last <= :end"
    connection.exec_driver_sql(f"DELETE FROM chunks WHERE id IN ({inside})", span)
    for chunk, series in connection.exec_driver_sql(f"SELECT chunks.id, series FROM {_OVERLAPPING}", span).all():
        times, values = _remove(connection, chunk)
        is_kept = (times <= start) | (times > end)
        _insert(connection, series, Points(times[is_kept], values[is_kept]))


def merge(parts: Sequence[Points]) -> Points:
    """Join points and put them in order of time. Of those that have the same time, the last is kept."""
    times, values = map(np.concatenate, zip(*parts, strict=True))
    if (times[1:] > times[:-1]).all():
        return Points(times, values)
    times, newest = np.unique(times[::-1], return_index=True)
    return Points(times, values[::-1][newest])


def _remove(connection: Connection, chunk: int) -> Points:
    compressed = connection.exec_driver_sql("SELECT points FROM chunks WHERE id = ?", (chunk,)).scalar_one()
    connection.exec_driver_sql("DELETE FROM chunks WHERE id = ?", (chunk,))
    return Points(*decompress([compressed]))


def _insert(connection: Connection, series: int, points: Points) -> None:
    # The parts are equal, so that late points which overfill a chunk do not each leave a tiny one.
    count = -(-len(points.times) // _MAX_SIZE)
    rows = [
        (series, int(times[0]), int(times[-1]), len(times), compress([times, values]))
        for times, values in zip(np.array_split(points.times, count), np.array_split(points.values, count), strict=True)
    ]
    connection.exec_driver_sql("INSERT INTO chunks (series, first, last, size, points) VALUES (?, ?, ?, ?, ?)", rows)
