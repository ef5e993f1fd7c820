"""The embedded series store.

A small write is one row in the table `buffer`, however many tags it has. Once a furnace's buffer is full, its points
move into compressed chunks. A buffered point was written later, so it replaces a chunk's point of the same time.
"""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Engine

from tuyere.durations import to_microseconds
from tuyere.errors import OutageError
from tuyere.messages.blocks import WITHDRAWN, Block
from tuyere.runtime.console import print_note
from tuyere.storage.adapters import sqlite_chunks as chunks
from tuyere.storage.adapters.sqlite_series_migration import migrate_points
from tuyere.storage.series import Points, SeriesStore

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS series"
    " (id INTEGER PRIMARY KEY, furnace TEXT NOT NULL, tag TEXT NOT NULL, UNIQUE (furnace, tag))",
    "CREATE TABLE IF NOT EXISTS buffer (id INTEGER PRIMARY KEY, furnace TEXT NOT NULL,"
    " first INTEGER NOT NULL, last INTEGER NOT NULL, size INTEGER NOT NULL, points BLOB NOT NULL)",
    "CREATE INDEX IF NOT EXISTS buffer_by_furnace ON buffer (furnace, size)",
    *chunks.SCHEMA,
)
_POINT = np.dtype([("series", "<i4"), ("time", "<i8"), ("value", "<f8")])
# A buffer is full with between one and two times this many points for each tag, or with this many writes.
_BUFFERED_POINTS = 128
_BUFFERED_WRITES = 1024
_ALL_TIMES = -(2**63), 2**63 - 1


class SqliteSeries(SeriesStore):
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._ids: dict[str, dict[str, int]] = {}
        with engine.begin() as connection:
            for statement in _SCHEMA:
                connection.exec_driver_sql(statement)
        migrate_points(engine)
        _enable_auto_vacuum(engine)

    def write(self, blocks: Sequence[Block]) -> None:
        self._add_series(blocks)
        with self._engine.begin() as connection:
            for block in blocks:
                _write_block(connection, block, self._ids.get(block.furnace, {}))

    def points(self, furnace: str, tags: Collection[str] | None, start: datetime, end: datetime) -> dict[str, Points]:
        span = to_microseconds(start), to_microseconds(end)
        with self._engine.connect() as connection:
            ids = _read_ids(connection, furnace)
            names = {ids[tag]: tag for tag in (ids if tags is None else tags) if tag in ids}
            by_series = chunks.read(connection, names, *span)
            buffered = _read_buffer(connection, furnace, *span)
        for series, points in _split_by_series(buffered[np.isin(buffered["series"], list(names))]):
            by_series[series] = chunks.merge([by_series[series], points]) if series in by_series else points
        found = {}
        for series, (times, values) in by_series.items():
            first, last = times.searchsorted(span, "right")
            if first < last:
                found[names[series]] = Points(times[first:last], values[first:last])
        return found

    def delete(self, start: datetime, end: datetime) -> None:
        span = to_microseconds(start), to_microseconds(end)
        query = "SELECT DISTINCT furnace FROM buffer WHERE last > ? AND first <= ?"
        with self._engine.begin() as connection:
            for furnace in connection.exec_driver_sql(query, span).scalars().all():
                _flush_buffer(connection, furnace)
            chunks.delete(connection, *span)

    def _add_series(self, blocks: Sequence[Block]) -> None:
        """Give each new tag an id. They are committed on their own, so that a failed write leaves none in the cache."""
        new = {(block.furnace, tag) for block in blocks for tag in block.tags - self._ids.get(block.furnace, {}).keys()}
        if new:
            with self._engine.begin() as connection:
                connection.exec_driver_sql("INSERT OR IGNORE INTO series (furnace, tag) VALUES (?, ?)", sorted(new))
                ids = {furnace: _read_ids(connection, furnace) for furnace in {furnace for furnace, _ in new}}
            self._ids |= ids


def _enable_auto_vacuum(engine: Engine) -> None:
    """Make the file shrink as readings are deleted. Turning that on copies the file, outside any transaction."""
    with engine.connect() as connection:
        if connection.exec_driver_sql("PRAGMA auto_vacuum").scalar():
            return
    try:
        with engine.connect() as connection:
            connection.exec_driver_sql("COMMIT")
            for statement in "PRAGMA auto_vacuum = FULL", "VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)":
                connection.exec_driver_sql(statement).close()
    except OutageError as error:
        print_note(f"warning: the series store keeps its size for now, and will reuse the space: {error}")


def _read_ids(connection: Connection, furnace: str) -> dict[str, int]:
    return dict(connection.exec_driver_sql("SELECT tag, id FROM series WHERE furnace = ?", (furnace,)).all())


def _write_block(connection: Connection, block: Block, ids: dict[str, int]) -> None:
    has_value = ~np.isnan(block.values)
    if not (size := int(np.count_nonzero(has_value))):
        return
    values = np.where(block.values == WITHDRAWN, np.nan, block.values)
    series = [ids[tag] for tag in block.tags]
    # Buffers differ in size, so that furnaces which began together are not all compressed in the same write.
    capacity = len(ids) * (_BUFFERED_POINTS + crc32(block.furnace.encode()) % _BUFFERED_POINTS)
    if size >= capacity:
        _flush_buffer(connection, block.furnace)
        for number, column, rows in zip(series, values.T, has_value.T, strict=True):
            if rows.any():
                chunks.write(connection, number, chunks.merge([Points(block.times[rows], column[rows])]))
        return
    rows, columns = has_value.nonzero()
    points = np.empty(size, _POINT)
    points["series"] = np.array(series)[columns]
    points["time"] = block.times[rows]
    points["value"] = values[has_value]
    _add_to_buffer(connection, block.furnace, points, capacity)


def _add_to_buffer(connection: Connection, furnace: str, points: NDArray[np.void], capacity: int) -> None:
    row = furnace, int(points["time"].min()), int(points["time"].max()), len(points), points.tobytes()
    connection.exec_driver_sql("INSERT INTO buffer (furnace, first, last, size, points) VALUES (?, ?, ?, ?, ?)", row)
    totals = connection.exec_driver_sql("SELECT count(*), sum(size) FROM buffer WHERE furnace = ?", (furnace,))
    writes, size = totals.one()
    if writes >= _BUFFERED_WRITES or size >= capacity:
        _flush_buffer(connection, furnace)


def _flush_buffer(connection: Connection, furnace: str) -> None:
    for series, points in _split_by_series(_read_buffer(connection, furnace, *_ALL_TIMES)):
        chunks.write(connection, series, points)
    connection.exec_driver_sql("DELETE FROM buffer WHERE furnace = ?", (furnace,))


def _read_buffer(connection: Connection, furnace: str, start: int, end: int) -> NDArray[np.void]:
    """Read the writes that overlap a span, whole and in their order."""
    query = "SELECT points FROM buffer WHERE furnace = ? AND last > ? AND first <= ? ORDER BY id"
    return np.frombuffer(b"".join(connection.exec_driver_sql(query, (furnace, start, end)).scalars()), _POINT)


def _split_by_series(points: NDArray[np.void]) -> Iterator[tuple[int, Points]]:
    order = np.argsort(points["series"], kind="stable")
    series, starts = np.unique(points["series"][order], return_index=True)
    for number, rows in zip(series.tolist(), np.split(order, starts)[1:], strict=True):
        yield number, chunks.merge([Points(points["time"][rows], points["value"][rows])])
