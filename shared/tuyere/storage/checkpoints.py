"""How far each consumer has read each partition, and its state at exactly that point."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import zstandard
from sqlalchemy import Connection, bindparam, insert, select, update

from tuyere.storage.database import upsert
from tuyere.storage.schema.consumers import checkpoints, step_states

_INSERT_IF_NEW = insert(checkpoints).prefix_with("OR IGNORE", dialect="sqlite").prefix_with("IGNORE", dialect="mysql")
_UPDATE_IF_UNCHANGED = update(checkpoints).where(*(each == bindparam(f"old_{each.name}") for each in checkpoints.c))


class LastEntry(NamedTuple):
    """The last entry that was read from a topic, and the latest arrival up to there, in microseconds.

    A log that has lost its tail gives the same offsets to new entries. They are known by their later arrival.
    """

    offset: int
    arrived_at: int


class Checkpoint(NamedTuple):
    """Where a consumer goes on in a partition. An empty `position` lies before every entry.

    Some furnaces have been saved beyond it. `offsets` has, by furnace and topic, the last entry that they are past.
    """

    position: str
    offsets: Mapping[str, Mapping[str, LastEntry]]


def load(connection: Connection, consumer: str) -> Mapping[int, Checkpoint]:
    """Return the consumer's checkpoint in each partition. It is empty for a partition that has none."""
    rows = connection.execute(select(checkpoints).filter_by(consumer=consumer))
    found = {row.partition: Checkpoint(row.position, _parse_offsets(row.offsets)) for row in rows}
    return defaultdict(lambda: Checkpoint("", {}), found)


def _parse_offsets(stored: Mapping[str, Mapping[str, list[int]]]) -> dict[str, dict[str, LastEntry]]:
    return {furnace: {topic: LastEntry(*last) for topic, last in own.items()} for furnace, own in stored.items()}


def furthest_offset(connection: Connection) -> int:
    """Return the last entry that any consumer has saved, in a log whose positions are offsets."""
    found = [0]
    for position, offsets in connection.execute(select(checkpoints.c.position, checkpoints.c.offsets)):
        found += [int(position or 0), *(offset for own in offsets.values() for offset, _ in own.values())]
    return max(found)


def advance(connection: Connection, consumer: str, partition: int, old: Checkpoint, new: Checkpoint) -> bool:
    """Move a checkpoint, unless it is no longer at `old`. Returns whether it moved."""
    key = {"consumer": consumer, "partition": partition}
    if not old.position:
        return connection.execute(_INSERT_IF_NEW, key | new._asdict()).rowcount == 1
    expected = {f"old_{name}": value for name, value in (key | old._asdict()).items()}
    return connection.execute(_UPDATE_IF_UNCHANGED, expected | new._asdict()).rowcount == 1


def lock(connection: Connection, consumer: str) -> None:
    """Make the consumer's commits wait for this transaction. Call it before the transaction reads anything."""
    connection.execute(select(checkpoints.c.partition).filter_by(consumer=consumer).with_for_update())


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
