"""The embedded series store."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import cast

import numpy as np
from sqlalchemy import Engine

from tuyere.durations import to_microseconds
from tuyere.messages.blocks import Block
from tuyere.storage.series import Points, SeriesStore

_WITHDRAWN = -1e31
_POINT = np.dtype([("time", "i8"), ("value", "f8")])


class SqliteSeries(SeriesStore):
    """A SeriesStore that keeps each tag's points together, in order of time."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        with engine.begin() as connection:
            connection.exec_driver_sql(
                "CREATE TABLE IF NOT EXISTS series"
                " (id INTEGER PRIMARY KEY, furnace TEXT NOT NULL, tag TEXT NOT NULL, UNIQUE (furnace, tag))"
            )
            connection.exec_driver_sql(
                "CREATE TABLE IF NOT EXISTS points"
                " (series INTEGER, time INTEGER, value REAL NOT NULL, PRIMARY KEY (series, time))"
                " WITHOUT ROWID"
            )

    def write(self, blocks: Sequence[Block]) -> None:
        names = {(block.furnace, tag) for block in blocks for tag in block.tags}
        if not names:
            return
        with self._engine.begin() as connection:
            connection.exec_driver_sql("INSERT OR IGNORE INTO series (furnace, tag) VALUES (?, ?)", sorted(names))
            known = connection.exec_driver_sql("SELECT id, furnace, tag FROM series")
            ids = {(furnace, tag): series for series, furnace, tag in known}
            points: list[tuple[int, int, float]] = []
            for block in blocks:
                rows, columns = np.nonzero(~np.isnan(block.values))
                series_ids = np.array([ids[block.furnace, tag] for tag in block.tags], int)[columns]
                values = np.maximum(block.values[rows, columns], _WITHDRAWN)
                points += zip(series_ids.tolist(), block.times[rows].tolist(), values.tolist(), strict=True)
            connection.exec_driver_sql("INSERT OR REPLACE INTO points VALUES (?, ?, ?)", points)

    def points(self, furnace: str, tags: Collection[str] | None, start: datetime, end: datetime) -> dict[str, Points]:
        found = {}
        with self._engine.connect() as connection:
            listed = connection.exec_driver_sql("SELECT tag, id FROM series WHERE furnace = ?", (furnace,))
            known = {row.tag: row.id for row in listed}
            for tag in known.keys() if tags is None else known.keys() & set(tags):
                with connection.exec_driver_sql(
                    "SELECT time, value FROM points WHERE series = ? AND time > ? AND time <= ? ORDER BY time",
                    (known[tag], to_microseconds(start), to_microseconds(end)),
                ) as result:
                    # The driver's own cursor takes half the time of SQLAlchemy's rows.
                    rows = np.fromiter(cast(Iterable[object], result.cursor), _POINT)
                if len(rows):
                    found[tag] = Points(
                        rows["time"].copy(), np.where(rows["value"] == _WITHDRAWN, np.nan, rows["value"])
                    )
        return found

    def delete(self, start: datetime, end: datetime) -> None:
        with self._engine.begin() as connection:
            connection.exec_driver_sql(
                "DELETE FROM points WHERE series IN (SELECT id FROM series) AND time > ? AND time <= ?",
                (to_microseconds(start), to_microseconds(end)),
            )
