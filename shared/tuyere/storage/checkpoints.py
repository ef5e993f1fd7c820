"""How far each consumer has read each partition, and its state at exactly that point."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping

import zstandard
from sqlalchemy import Connection, insert, select, update

from tuyere.storage.database import upsert
from tuyere.storage.schema.consumers import checkpoints, step_states


def positions(connection: Connection, consumer: str) -> Mapping[int, str]:
    """Return the consumer's position in each partition. It is empty for a partition without a checkpoint."""
    query = select(checkpoints.c.partition, checkpoints.c.position).where(checkpoints.c.consumer == consumer)
    return defaultdict(str, {row.partition: row.position for row in connection.execute(query)})


def all_positions(connection: Connection) -> list[str]:
    return list(connection.scalars(select(checkpoints.c.position)))


def advance(connection: Connection, consumer: str, partition: int, old: str, new: str) -> bool:
    """Move a checkpoint, unless it is no longer at `old`. Returns whether it moved."""
    if not old:
        first = insert(checkpoints).prefix_with("OR IGNORE", dialect="sqlite").prefix_with("IGNORE", dialect="mysql")
        return connection.execute(first.values(consumer=consumer, partition=partition, position=new)).rowcount == 1
    unchanged = update(checkpoints).filter_by(consumer=consumer, partition=partition, position=old)
    return connection.execute(unchanged.values(position=new)).rowcount == 1


def states(connection: Connection, consumer: str, furnaces: Iterable[str]) -> dict[str, bytes]:
    """Return the compressed states, by furnace. Unpack each alone, so that a damaged one affects no other."""
    query = select(step_states).where(step_states.c.consumer == consumer, step_states.c.furnace.in_(furnaces))
    return {row.furnace: row.state for row in connection.execute(query)}


def pack(state: bytes) -> bytes:
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(state)


def unpack(state: bytes | None) -> bytes:
    """Decompress a saved state. None gives the empty state. Version 0.1.0 used zlib."""
    if state is None:
        return b"{}"
    return zstandard.decompress(state) if state.startswith(zstandard.FRAME_HEADER) else zlib.decompress(state)


def save_states(connection: Connection, consumer: str, states: Mapping[str, bytes]) -> None:
    """Write packed states, by furnace."""
    rows = [{"consumer": consumer, "furnace": furnace, "state": state} for furnace, state in states.items()]
    upsert(connection, step_states, rows)
