"""A running service's view of the furnaces' settings, which may change while it runs."""

import time
from math import inf

from sqlalchemy import Engine

from tuyere.storage import furnaces
from tuyere.storage.furnaces import FurnaceEntry

# Reading a furnace's settings for each window would add a tenth to its cost.
MAX_AGE_S = 10


class FurnaceCache:
    """An entry stays the same object for as long as it does not change, and so keeps what it has cached."""

    def __init__(self, database: Engine) -> None:
        self._database = database
        self._entries: dict[str, FurnaceEntry] = {}
        self._read_at = -inf

    def find(self, furnace: str) -> FurnaceEntry | None:
        if furnace not in self._entries or time.monotonic() - self._read_at >= MAX_AGE_S:
            with self._database.connect() as connection:
                found = furnaces.registered(connection)
            self._entries = found | {key: old for key, old in self._entries.items() if old == found.get(key)}
            self._read_at = time.monotonic()
        return self._entries.get(furnace)
