"""What reception has learned of how each furnace's readings arrive."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from tuyere.messages.results import Arrivals, ArrivalTiming
from tuyere.storage.schema.furnaces import arrivals


def find(connection: Connection, furnace: str) -> Arrivals | None:
    row = connection.execute(select(arrivals).filter_by(furnace=furnace)).first()
    return Arrivals(*row) if row else None


def timings(connection: Connection, furnaces: Collection[str]) -> dict[str, ArrivalTiming]:
    query = select(arrivals.c.furnace, arrivals.c.timing).where(arrivals.c.furnace.in_(furnaces))
    return dict(connection.execute(query).all())
