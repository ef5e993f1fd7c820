"""One furnace's history, read from files."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

import pandas as pd

from tuyere.messages.blocks import Message
from tuyere.messages.recording import to_message_batches
from tuyere.plant.config import Furnace, Plant
from tuyere.tables import DiskTable


@dataclass(frozen=True)
class FileHistory:
    """A furnace's files as one table of tags on disk, with the furnace's settings."""

    table: DiskTable
    plant: Plant
    furnace_id: str
    furnace: Furnace

    def rows_until(self, time: datetime) -> int:
        """Count the rows at or before a time."""
        counts = (int((piece.index <= time).sum()) for piece in self.table.pieces())
        return sum(takewhile(bool, counts))

    def batches(self, progress: Callable[[float], None], after: datetime | None = None) -> Iterator[list[Message]]:
        """Yield the history, or its part after a time, as messages. `progress` gets the share of rows done."""
        pieces = (piece if after is None else piece[piece.index > after] for piece in self.pieces(progress))
        return to_message_batches(pieces, self.plant, self.furnace_id)

    def pieces(self, progress: Callable[[float], None]) -> Iterator[pd.DataFrame]:
        done = 0
        for piece in self.table.pieces():
            yield piece
            done += len(piece)
            progress(done / self.table.rows)
