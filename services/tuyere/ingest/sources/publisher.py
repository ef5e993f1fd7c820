"""Sends the sources' messages to the log."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Engine

from tuyere.messages.blocks import Block, newest_time, stack
from tuyere.messages.schemas import Observation, Readings, Record
from tuyere.storage.history import archive
from tuyere.streams.log import Appender, publish

_POLL_INTERVAL_S = 0.05


@dataclass
class Publisher:
    log: Appender
    database: Engine

    def send(self, messages: Sequence[Observation | Block]) -> None:
        """Send records first, so that none is behind the watermark that the readings move. May raise OutageError."""
        records_first = sorted(messages, key=lambda message: not isinstance(message, Record))
        publish(self.log, list(stack(records_first)))

    def send_and_wait(self, messages: Sequence[Observation | Block], timeout_s: float) -> bool:
        """Send, and wait for the archive to take the readings, so that live data never queues behind much history.

        Return whether it took them within the timeout.
        """
        last = next((message for message in reversed(messages) if not isinstance(message, Record)), None)
        before = self._written_at(last) if last else None
        deadline = time.monotonic() + timeout_s
        self.send(messages)
        while last and self._written_at(last) == before:
            if time.monotonic() > deadline:
                return False
            time.sleep(_POLL_INTERVAL_S)
        return True

    def _written_at(self, readings: Readings | Block) -> datetime | None:
        with self.database.connect() as connection:
            return archive.written_at(connection, readings.furnace, newest_time(readings))
