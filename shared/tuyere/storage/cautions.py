"""Queries of stored cautions."""

from datetime import datetime

from sqlalchemy import Connection, func, select

from tuyere.messages.results import Caution
from tuyere.storage.paging import Paging, fetch_page
from tuyere.storage.schema.results import cautions
from tuyere.storage.spans import Span, active_during


def get(connection: Connection, furnace: str, raised_at: datetime) -> Caution:
    query = select(cautions).filter_by(furnace=furnace, raised_at=raised_at)
    return Caution(**connection.execute(query).one()._asdict())


def list_cautions(connection: Connection, furnace: str, span: Span, paging: Paging) -> tuple[list[Caution], str | None]:
    """Return a page of the cautions that were active at any time in the span."""
    query = select(cautions).where(active_during(cautions, furnace, span))
    rows, following = fetch_page(connection, query, [cautions.c.raised_at], paging)
    return [Caution(**row._asdict()) for row in rows], following


def count(connection: Connection, furnace: str, span: Span) -> int:
    """Count the cautions that were active at any time in the span."""
    return connection.execute(select(func.count()).where(active_during(cautions, furnace, span))).scalar_one()
