"""Long lists a page at a time, newest first, in a way that new rows do not disturb."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from pydantic_core import to_json
from sqlalchemy import BigInteger, Column, Connection, Row, Select, String, tuple_, type_coerce

from tuyere.durations import to_microseconds
from tuyere.errors import RequestError
from tuyere.storage.schema.columns import Instant

_KEYS: TypeAdapter[list[int | str]] = TypeAdapter(list[int | str])


class Paging(NamedTuple):
    limit: int
    cursor: str | None = None


def fetch_page(
    connection: Connection, query: Select[*tuple[Any, ...]], keys: Sequence[Column[Any]], paging: Paging
) -> tuple[Sequence[Row[*tuple[Any, ...]]], str | None]:
    """Return a page of rows, and the next page's cursor. `keys` are columns of the query that identify each row."""
    if paging.cursor:
        raw = [key if isinstance(key.type, String) else type_coerce(key, BigInteger) for key in keys]
        query = query.where(tuple_(*raw) < tuple_(*_decode(paging.cursor, keys)))
    rows = connection.execute(query.order_by(*(key.desc() for key in keys)).limit(paging.limit + 1)).all()
    if len(rows) <= paging.limit:
        return rows, None
    last = rows[-2]._mapping
    values = [to_microseconds(last[key]) if isinstance(key.type, Instant) else last[key] for key in keys]
    return rows[:-1], urlsafe_b64encode(to_json(values)).decode().rstrip("=")


def _decode(cursor: str, keys: Sequence[Column[Any]]) -> list[int | str]:
    try:
        values = _KEYS.validate_json(urlsafe_b64decode(f"{cursor}=="), strict=True)
        for key, value in zip(keys, values, strict=True):
            is_right_type = isinstance(value, str) == isinstance(key.type, String)
            if not is_right_type or (isinstance(value, int) and abs(value) >= 2**63):
                raise ValueError(value)
    except ValueError:
        raise RequestError("cursor: it is not one of this list's; give the `next` of the page before") from None
    return values
