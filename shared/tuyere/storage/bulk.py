"""Reading many rows of plain values, which MySQL's driver would take one value at a time."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import msgspec
from sqlalchemy import Connection, Select, func, select

from tuyere.runtime.turns import take_turn


def fetch_plain(
    connection: Connection, query: Select[*tuple[Any, ...]], parameters: Mapping[str, Any]
) -> Sequence[Sequence[Any]]:
    """Return the rows in any order. The columns must be numbers or text, with no type that converts them."""
    if connection.dialect.name != "mysql":
        with take_turn():  # SQLite releases the GIL for each row
            return connection.execute(query, parameters).all()
    rows: list[list[Any]] = msgspec.json.decode(connection.scalar(_as_json(query), parameters) or "[]")
    return rows


@lru_cache(256)
def _as_json(query: Select[*tuple[Any, ...]]) -> Select[str]:
    return select(func.json_arrayagg(func.json_array(*query.subquery().c)))
