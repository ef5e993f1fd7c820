"""Converts tables that were read from files into a source's messages."""

from collections.abc import Iterator
from datetime import datetime

from tuyere.ingest.sources.source import BY_TIME, SourceBatch, split_messages
from tuyere.messages.recording import observations, split_rows
from tuyere.messages.schemas import Observation
from tuyere.plant.config import Plant
from tuyere.tables import DiskTable

_VALUES_AT_ONCE = 10_000


def messages_in_order(table: DiskTable, plant: Plant, furnace: str) -> Iterator[Observation]:
    """Yield a table's messages by time. It holds few at once, so that many files can be merged."""
    for piece in table.pieces():
        for rows in split_rows(piece, _VALUES_AT_ONCE // len(piece.columns) + 1):
            yield from sorted(observations(rows, plant, furnace), key=BY_TIME)


def history_batches(
    table: DiskTable, plant: Plant, furnace: str, start: datetime, end: datetime
) -> Iterator[tuple[datetime, SourceBatch]]:
    yield start, SourceBatch(notes=table.notes)
    in_span = (message for message in messages_in_order(table, plant, furnace) if start < message.time <= end)
    for messages in split_messages(in_span):
        yield messages[-1].time, SourceBatch(messages)
