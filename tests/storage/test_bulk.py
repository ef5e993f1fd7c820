"""Reading many rows of plain values."""

import random

from sqlalchemy import insert, select

from support import HOUR, START
from tuyere.storage.bulk import fetch_plain
from tuyere.storage.schema.results import forecasts
from tuyere.storage.spans import microseconds


def test_plain_rows_are_the_same_to_the_last_digit(database):
    rng = random.Random(0)
    totals = [None, 0.0, 1.0, 0.1 + 0.2, *(rng.gauss(0, 1) * 10 ** rng.randint(-9, 9) for _ in range(500))]
    same = {"furnace": "a", "target": '"硅"\\', "due_at": START, "model_id": "m", "method": "boosted"}
    same |= {"value": 1, "low": 0, "high": 2}
    rows = [same | {"issued_at": START + hour * HOUR, "outcome": total} for hour, total in enumerate(totals)]
    column = forecasts.c
    query = select(microseconds(column.issued_at), column.target, column.value, column.outcome)
    with database.begin() as connection:
        assert fetch_plain(connection, query, {}) == []
        connection.execute(insert(forecasts), rows)
        found = fetch_plain(connection, query, {})
        assert sorted(map(tuple, found)) == sorted(map(tuple, connection.execute(query)))
