"""The embedded series store."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import cast

import numpy as np
from sqlalchemy import Engine

from tuyere.durations import to_microseconds
from tuyere.messages.schemas import Readings
from tuyere.storage.series import Points, SeriesStore, stored_values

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

    def write(self, readings: Sequence[Readings]) -> None:
        rows = [(row, stored_values(row)) for row in readings]
        names = {(row.furnace, tag) for row, values in rows for tag in values}
        if not names:
            return
        with self._engine.begin() as connection:
            connection.exec_driver_sql("INSERT OR IGNORE INTO series (furnace, tag) VALUES (?, ?)", sorted(names))
            known = connection.exec_driver_sql("SELECT id, furnace, tag FROM series")
            ids = {(furnace, tag): series for series, furnace, tag in known}
            points = []
            for row, values in rows:
                time = to_microseconds(row.time)
                points += [(ids[row.furnace, tag], time, value) for tag, value in values.items()]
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
                    found[tag] = Points.from_stored(rows["time"].copy(), rows["value"])
        return found

    def delete(self, start: datetime, end: datetime) -> None:
        with self._engine.begin() as connection:
            connection.exec_driver_sql(
                "DELETE FROM points WHERE series IN (SELECT id FROM series) AND time > ? AND time <= ?",
                (to_microseconds(start), to_microseconds(end)),
            )
