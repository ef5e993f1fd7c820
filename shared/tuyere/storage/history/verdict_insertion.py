"""Storing verdicts before or between those that a furnace has. No verdict changes, but blocks and rollups do."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Connection

from tuyere.durations import from_microseconds
from tuyere.messages.verdicts import Verdicts
from tuyere.storage import furnaces
from tuyere.storage.history import verdict_rollups, verdict_writing
from tuyere.storage.spans import Span


def insert(connection: Connection, batches: Sequence[Verdicts]) -> None:
    """Store batches of one furnace that follow each other. Raises RewriteError if any verdict lies among them."""
    if batches := [batch for batch in batches if len(batch)]:
        furnace = batches[0].furnace
        furnaces.lock(connection, furnace)  # against maintenance, which also writes blocks and rollups
        first = from_microseconds(verdict_writing.add_between(connection, batches))
        last = from_microseconds(int(batches[-1].times[-1]))
        verdict_rollups.remake(connection, furnace, Span(first - timedelta.resolution, last))
