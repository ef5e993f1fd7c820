"""Reading many rows of plain values."""

import random

from sqlalchemy import insert, select

from support import HOUR, START
from tuyere.storage.bulk import fetch_plain
from tuyere.storage.schema.results import forecast_rollups
from tuyere.storage.spans import microseconds


def test_plain_rows_are_the_same_to_the_last_digit(database):
    rng = random.Random(0)
    totals = [None, 0.0, 1.0, 0.1 + 0.2, *(rng.gauss(0, 1) * 10 ** rng.randint(-9, 9) for _ in range(500))]
    same = {"furnace": "a", "target": '"硅"\\', "due": 1, "scored": 0, "with_trailing_mean": 0, "held": 0}
    rows = [same | {"time": START + hour * HOUR, "total": total} for hour, total in enumerate(totals)]
    column = forecast_rollups.c
    query = select(microseconds(column.time), column.target, column.due, column.total)
    with database.begin() as connection:
        assert fetch_plain(connection, query, {}) == []
        connection.execute(insert(forecast_rollups), rows)
        found = fetch_plain(connection, query, {})
        assert sorted(map(tuple, found)) == sorted(map(tuple, connection.execute(query)))
