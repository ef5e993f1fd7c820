"""Moves the readings of a series store from release 0.1, which has a row for each, into chunks."""

from collections.abc import Iterable
from typing import cast

import numpy as np
from sqlalchemy import Connection, Engine, inspect

from tuyere.runtime.console import progress_lines
from tuyere.storage.adapters import sqlite_chunks as chunks
from tuyere.storage.series import Points

_POINTS_AT_ONCE = 262_144
_POINT = np.dtype([("time", "i8"), ("value", "f8")])
_WITHDRAWN = -1e31


def migrate_points(engine: Engine) -> None:
    """Each transaction moves a few points, so the chunks reuse their space, and a migration cut short can go on."""
    with engine.connect() as connection:
        if not inspect(connection).has_table("points"):
            return
        ids = connection.exec_driver_sql("SELECT id FROM series").scalars().all()
    with progress_lines("Upgrading the series store") as progress:
        for done, series in enumerate(ids, 1):
            moved = _POINTS_AT_ONCE
            while moved == _POINTS_AT_ONCE:
                with engine.begin() as connection:
                    moved = _move_oldest(connection, series)
            progress(done / len(ids))
    with engine.begin() as connection:
        connection.exec_driver_sql("DROP TABLE points")


def _move_oldest(connection: Connection, series: int) -> int:
    """Move a series' oldest points, and return how many."""
    query = "SELECT time, value FROM points WHERE series = ? ORDER BY time LIMIT ?"
    with connection.exec_driver_sql(query, (series, _POINTS_AT_ONCE)) as result:
        # The driver's own cursor takes half the time of SQLAlchemy's rows.
        rows = np.fromiter(cast(Iterable[object], result.cursor), _POINT)
    if len(rows):
        times = rows["time"]
        chunks.write(connection, series, Points(times, np.where(rows["value"] == _WITHDRAWN, np.nan, rows["value"])))
        connection.exec_driver_sql("DELETE FROM points WHERE series = ? AND time <= ?", (series, int(times[-1])))
    return len(rows)
