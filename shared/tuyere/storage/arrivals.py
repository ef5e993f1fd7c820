"""What reception has learned of how each furnace's readings arrive."""

from collections.abc import Collection

from sqlalchemy import Column, Connection, Table, select

from tuyere.messages.results import Arrivals, ArrivalTiming
from tuyere.storage.schema import LONG_BYTES, Document, key_column, metadata

arrivals = Table(
    "arrivals",
    metadata,
    key_column("furnace"),
    Column("timing", Document(ArrivalTiming), nullable=False),
    Column("learned", LONG_BYTES, nullable=False),
)


def find(connection: Connection, furnace: str) -> Arrivals | None:
    row = connection.execute(select(arrivals).filter_by(furnace=furnace)).first()
    return Arrivals(*row) if row else None


def timings(connection: Connection, furnaces: Collection[str]) -> dict[str, ArrivalTiming]:
    query = select(arrivals.c.furnace, arrivals.c.timing).where(arrivals.c.furnace.in_(furnaces))
    return dict(connection.execute(query).all())
