"""Checking each furnace in turn, and queueing the trainings that it is due and the scoring of its past."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

import structlog
from prometheus_client import Gauge
from sqlalchemy import Engine

from tuyere.errors import OutageError
from tuyere.models.kind import Kinds
from tuyere.models.lifecycle.retraining import plan_training
from tuyere.models.lifecycle.submission import submit_training
from tuyere.storage import furnaces
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.models import jobs, versions
from tuyere.trainer.past_scheduler import PastScheduler

MIN_ROUND_S = 30
# In a data folder the monitor shares this process, so each of the two checks may take only this share of the time.
MAX_BUSY_SHARE = 0.01

WAITING = Gauge("tuyere_candidates_waiting", "Candidate models that await an engineer's decision")


@dataclass
class _Rounds:
    """Checks the furnaces in turn, and pauses for longer after a check that was slow."""

    list_furnaces: Callable[[], list[FurnaceEntry]]
    check: Callable[[FurnaceEntry, datetime], None]
    _unchecked: list[FurnaceEntry] = field(default_factory=list, init=False)
    _pause_s: float = field(default=0, init=False)
    _due_at: float = field(default=0, init=False)

    def run_once(self, now: datetime) -> None:
        began = time.monotonic()
        if began < self._due_at:
            return
        if not self._unchecked:
            self._unchecked = self.list_furnaces()
            self._pause_s = MIN_ROUND_S / max(len(self._unchecked), 1)
        if self._unchecked:
            self.check(self._unchecked.pop(), now)
        self._due_at = began + max(self._pause_s, (time.monotonic() - began) / MAX_BUSY_SHARE)


@dataclass
class RetrainScheduler:
    database: Engine
    kinds: Kinds

    def __post_init__(self) -> None:
        self._past = PastScheduler(self.database, self.kinds)
        # A search through years of history is slow. In rounds of its own, the pause after it delays no training.
        self._rounds = (
            _Rounds(self._start_round, self.check_furnace),
            _Rounds(self._start_round, lambda entry, now: self.check_past(entry.id, now)),
        )

    def run_once(self, now: datetime) -> None:
        """Make the checks whose time has come."""
        for rounds in self._rounds:
            rounds.run_once(now)

    def _start_round(self) -> list[FurnaceEntry]:
        with self.database.connect() as connection:
            WAITING.set(len(versions.pending_candidates(connection)))
            return list(furnaces.registered(connection).values())

    def check_furnace(self, entry: FurnaceEntry, now: datetime) -> None:
        self._for_each_kind(entry.id, lambda name: self._check_kind(entry, name, now))

    def check_past(self, furnace: str, now: datetime) -> None:
        self._for_each_kind(furnace, lambda name: self._past.check(furnace, name, now))

    def _for_each_kind(self, furnace: str, check: Callable[[str], None]) -> None:
        """An error other than an outage is only logged: it must stop no other kind or service."""
        for name in self.kinds:
            try:
                check(name)
            except OutageError:
                raise
            except Exception:
                structlog.get_logger().exception("a furnace's models could not be planned", furnace=furnace, kind=name)

    def _check_kind(self, entry: FurnaceEntry, name: str, now: datetime) -> None:
        with self.database.connect() as connection:
            if not plan_training(connection, entry, self.kinds[name], now):
                return
        with self.database.begin() as connection:
            furnaces.lock(connection, entry.id)
            # Plan again under the lock, because another trainer may have queued it meanwhile.
            if plan := plan_training(connection, entry, self.kinds[name], now):
                submit_training(connection, self.kinds, entry.id, plan.request, now, jobs.TRAINER, plan.reason)
