"""Ends the alarm of a limit that was changed or removed, also while its furnace sends nothing."""

import time

from sqlalchemy import Engine

from tuyere.messages.schemas import EARLIEST, Tick, Topic
from tuyere.runtime.worker import Worker
from tuyere.storage import furnaces
from tuyere.storage.alarms import limit_checks
from tuyere.streams.log import Appender, publish

_POLL_S = 1
_POLLS_PER_CHECK = 5


def wake_steps(database: Engine, log: Appender) -> None:
    """Only a step may end its alarm, and it runs only on a message. So send it a tick that moves no watermark."""
    with database.connect() as connection:
        active = limit_checks.active_alarms(connection)
        entries = furnaces.registered(connection) if active else {}
    outdated = {alarm.furnace for alarm in active if alarm.limit not in entries[alarm.furnace].limits}
    publish(log, [Tick(furnace=furnace, time=EARLIEST, topic=Topic.RECORDS, live=True) for furnace in outdated])


class LimitChanges(Worker):
    """Any number of these may run at once."""

    is_essential = False

    def __init__(self, database: Engine, log: Appender) -> None:
        self._database = database
        self._log = log
        self._polls = 0

    def run_once(self) -> bool:
        if self._polls % _POLLS_PER_CHECK == 0:
            wake_steps(self._database, self._log)
        self._polls += 1
        time.sleep(_POLL_S)
        return True
