"""Passes the records of typed entries from their outbox in SQL to the log."""

import time

from sqlalchemy import Engine

from tuyere.messages.schemas import Topic
from tuyere.runtime.worker import Worker
from tuyere.storage.logbook import outbox
from tuyere.streams.log import Appender, LogEntry

POLL_INTERVAL_S = 0.5
_BATCH_SIZE = 200


def relay_entries(database: Engine, log: Appender) -> bool:
    """Append the oldest waiting records to the log, and return whether there were any. May raise OutageError.

    They leave the outbox only once the log has them. A crash in between sends them again, which is harmless.
    """
    with database.connect() as connection:
        ids = outbox.oldest_ids(connection, _BATCH_SIZE)
    if ids:
        with database.begin() as connection:
            taken = outbox.take(connection, ids)
            log.append([LogEntry(Topic.RECORDS, each.furnace, each.message.encode()) for each in taken])
    return bool(ids)


class LogbookRelay(Worker):
    """Any number of these may run at once."""

    is_essential = False

    def __init__(self, database: Engine, log: Appender) -> None:
        self._database = database
        self._log = log

    def run_once(self) -> bool:
        if not relay_entries(self._database, self._log):
            time.sleep(POLL_INTERVAL_S)
        return True
