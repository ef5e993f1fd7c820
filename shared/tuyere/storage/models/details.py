"""Storing and reading what model kinds report besides numbers. Each detail is kept as compressed JSON."""

import zlib
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple, Self

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, Row, Select, insert, select

from tuyere.messages.results import OutputDetail
from tuyere.plant.states import Afterwards
from tuyere.storage.paging import Paging, fetch_page
from tuyere.storage.past_spans import select_mark
from tuyere.storage.schema.results import output_details
from tuyere.storage.spans import Span, in_span

MAX_DETAIL_BYTES = 16_000

_column = output_details.c
DETAIL_COLUMNS = (
    _column.furnace,
    _column.time,
    _column.model_id,
    _column.detail,
    select_mark(_column.kind, _column.time),
)


class StoredDetail(NamedTuple):
    time: datetime
    model_id: str
    json: bytes
    afterwards: Afterwards | None

    @classmethod
    def of(cls, row: Row[*tuple[Any, ...]]) -> Self:
        """Unpack a row of DETAIL_COLUMNS."""
        _, time, model_id, packed, afterwards = row
        return cls(time, model_id, zlib.decompress(packed), afterwards)


def add(connection: Connection, details: Sequence[OutputDetail]) -> None:
    """Raises ValueError for a detail that cannot be stored. A second detail for the same step is an error too."""
    if details:
        connection.execute(insert(output_details), list(map(_to_row, details)))


def read(connection: Connection, furnace: str, kind: str, span: Span) -> list[StoredDetail]:
    """Return the details of a span, oldest first."""
    return list(map(StoredDetail.of, connection.execute(_in_span(furnace, kind, span).order_by(_column.time))))


def find_all(connection: Connection, furnace: str, kind: str, times: Collection[datetime]) -> list[StoredDetail]:
    query = select(*DETAIL_COLUMNS).filter_by(furnace=furnace, kind=kind).where(_column.time.in_(times))
    return list(map(StoredDetail.of, connection.execute(query)))


def list_details(
    connection: Connection, furnace: str, kind: str, span: Span, paging: Paging, *, only_notable: bool
) -> tuple[list[StoredDetail], str | None]:
    query = _in_span(furnace, kind, span)
    if only_notable:
        query = query.filter_by(is_notable=True)
    rows, cursor = fetch_page(connection, query, [_column.time], paging)
    return list(map(StoredDetail.of, rows)), cursor


def _in_span(furnace: str, kind: str, span: Span) -> Select[*tuple[Any, ...]]:
    return select(*DETAIL_COLUMNS).where(in_span(output_details, furnace, span), _column.kind == kind)


def _to_row(result: OutputDetail) -> dict[str, Any]:
    row = {column.name: getattr(result, column.name) for column in _column}
    return row | {"detail": zlib.compress(_to_json(result))}


def _to_json(result: OutputDetail) -> bytes:
    what = f"the detail that {result.kind} gave for {result.time:%Y-%m-%d %H:%M} UTC"
    try:
        text = to_json(result.detail)
        from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise ValueError(f"{what} is not JSON ({error}); give plain types, and None in place of NaN") from None
    if len(text) > MAX_DETAIL_BYTES:
        raise ValueError(f"{what} has {len(text):,} bytes of JSON; give at most {MAX_DETAIL_BYTES:,}")
    return text
