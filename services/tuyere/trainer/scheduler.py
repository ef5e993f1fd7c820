"""Going round the furnaces, and ordering the models that they are due."""

import time
from datetime import datetime

import structlog
from prometheus_client import Gauge
from sqlalchemy import Engine

from tuyere.errors import OutageError
from tuyere.models.lifecycle import submission
from tuyere.models.lifecycle.policy import POLICIES
from tuyere.models.lifecycle.retraining import plan_training
from tuyere.storage import furnaces
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.models import jobs, versions

# A round takes at least this long, and at most this share of the time, which in a data folder is the monitor's too.
ROUND_S, BUSY_SHARE = 30, 0.01

WAITING = Gauge("tuyere_candidates_waiting", "Candidate models that await an engineer's decision")


class RetrainScheduler:
    def __init__(self, database: Engine) -> None:
        self._database = database
        self._unvisited: list[FurnaceEntry] = []
        self._rest_s = self._due_at = 0.0

    def turn(self, now: datetime) -> None:
        """Visit the next furnace, if it is time to."""
        if (began := time.monotonic()) < self._due_at:
            return
        if not self._unvisited:
            with self._database.connect() as connection:
                self._unvisited = list(furnaces.registered(connection).values())
                WAITING.set(len(versions.pending_candidates(connection)))
            self._rest_s = ROUND_S / max(len(self._unvisited), 1)
        try:
            if self._unvisited:
                visit(self._database, entry := self._unvisited.pop(), now)
        except OutageError:
            raise
        except Exception:  # in a data folder, stopping would stop the monitor too
            structlog.get_logger().exception("a furnace's models could not be planned", furnace=entry.id)
        self._due_at = began + max(self._rest_s, (time.monotonic() - began) / BUSY_SHARE)


def visit(database: Engine, entry: FurnaceEntry, now: datetime) -> None:
    with database.connect() as connection:
        due = [kind for kind in POLICIES if plan_training(connection, entry, kind, now)]
    for kind in due:
        with database.begin() as connection:
            furnaces.lock(connection, entry.id)
            if planned := plan_training(connection, entry, kind, now):  # unless another trainer has been here meanwhile
                submission.submit_training(connection, entry.id, planned.order, now, jobs.TRAINER, planned.reason)
