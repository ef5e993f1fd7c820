"""Reading many rows of plain values as one JSON text.

MySQL's driver would take them one value at a time, and SQLite's would pass the GIL to other threads for each row.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, Float, Select, func, select


def fetch_plain(
    connection: Connection, query: Select[*tuple[Any, ...]], parameters: Mapping[str, Any]
) -> Sequence[Sequence[Any]]:
    """Return the rows in any order. The columns must be finite numbers or text, with no type that converts them."""
    text = connection.scalar(_as_json(query, connection.dialect.name), parameters)
    rows: list[list[Any]] = msgspec.json.decode(text or "[]")
    return rows


@lru_cache(256)
def _as_json(query: Select[*tuple[Any, ...]], dialect: str) -> Select[str]:
    columns = query.subquery().c
    if dialect == "mysql":
        return select(func.json_arrayagg(func.json_array(*columns)))
    return select(func.json_group_array(func.json_array(*map(_with_every_digit, columns))))


def _with_every_digit(column: ColumnElement[Any]) -> ColumnElement[Any]:
    """SQLite's JSON rounds a number to 15 digits, but its `quote` does not."""
    return func.json(func.nullif(func.quote(column), "NULL")) if isinstance(column.type, Float) else column
