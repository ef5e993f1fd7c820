"""Queries of stored cautions."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, func, select

from tuyere.messages.result_steps import MONITOR
from tuyere.messages.results import Caution
from tuyere.storage.paging import Paging, fetch_page
from tuyere.storage.past_spans import select_mark
from tuyere.storage.schema.results import cautions
from tuyere.storage.spans import Span, active_during


def get(connection: Connection, furnace: str, raised_at: datetime) -> Caution:
    query = select(cautions).filter_by(furnace=furnace, raised_at=raised_at)
    return Caution(**connection.execute(query).one()._asdict())


def list_cautions(
    connection: Connection, furnace: str, span: Span, paging: Paging
) -> tuple[Sequence[Row[*tuple[Any, ...]]], str | None]:
    """Return a page of the cautions that were active at any time in the span."""
    query = select(cautions, select_mark(MONITOR, cautions.c.raised_at)).where(active_during(cautions, furnace, span))
    return fetch_page(connection, query, [cautions.c.raised_at], paging)


def count(connection: Connection, furnace: str, span: Span) -> int:
    """Count the cautions that were active at any time in the span."""
    return connection.execute(select(func.count()).where(active_during(cautions, furnace, span))).scalar_one()
