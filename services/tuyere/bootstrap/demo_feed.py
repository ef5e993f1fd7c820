"""A simulated furnace's live feed, with an operator who follows the hearth's advice."""

import time
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from math import inf

from pydantic import TypeAdapter
from sqlalchemy import Engine

from tuyere.advice.hours import KIND, HearthHour
from tuyere.durations import HOUR, MINUTE, SECOND, step_start
from tuyere.messages.blocks import Message, as_backfill
from tuyere.messages.recording import observations
from tuyere.messages.schemas import EARLIEST, LATEST, ticks
from tuyere.plant.config import Plant
from tuyere.runtime.retries import retry_on_outage
from tuyere.simulation import Episode, Simulator
from tuyere.simulation.closed_loop import follow_advice
from tuyere.storage.models import details
from tuyere.storage.spans import Span

MONITOR_STEP = 10 * SECOND

Send = Callable[[Sequence[Message]], None]

_HOUR_TYPE = TypeAdapter(HearthHour)
_POLL_S = 0.1


class DemoFeed:
    """Sends the furnace's data from `clock` on, while its operator follows the advice that the hearth service stores.

    The actions follow from the stored advice alone, so a restart finds the set points where they were.
    In the past, each hour waits up to `patience_s` for its advice, in case the service runs in another process.
    """

    def __init__(
        self, furnace: str, seed: int, clock: datetime, database: Engine, send: Send, patience_s: float
    ) -> None:
        self.clock = clock
        self.send = send
        self._furnace = furnace
        self._database = database
        self._episodes: list[Episode] = []
        self._patience_s = patience_s
        self._simulator = Simulator(seed)
        self._advised_until = EARLIEST

    def add_episodes(self, episodes: Sequence[Episode]) -> None:
        self._episodes += episodes
        self._simulator = Simulator(self._simulator.seed, self._episodes, self._simulator.actions)

    def backfill(self, length: timedelta) -> None:
        """Send the time before the clock, to be archived. The trainer scores it afterwards."""
        start = self.clock - length
        readings = observations(self._simulator.readings(start, self.clock, 3 * MONITOR_STEP), Plant(), self._furnace)
        records = self._simulator.records(self._furnace, start, self.clock)
        self.send([*map(as_backfill, records), *map(as_backfill, readings)])

    def run_to(self, end: datetime, longest: timedelta, progress: Callable[[float], None] = lambda _: None) -> None:
        """Send what happened up to `end`, but no more than the `longest` time. The past is sampled more coarsely."""
        start = max(self.clock, end - longest)
        self.clock = start
        self._follow_advice()
        while self.clock < end:
            step = SECOND if end - self.clock <= MINUTE else MONITOR_STEP
            self._send_until(min(step_start(self.clock, HOUR) + HOUR, end), step)
            if self.clock < end:
                self._wait_for_advice()
            progress((self.clock - start) / (end - start))

    def _send_until(self, end: datetime, step: timedelta) -> None:
        rows = self._simulator.readings(self.clock, end, step)
        records = self._simulator.records(self._furnace, self.clock, end)
        self.send([*records, *observations(rows, Plant(), self._furnace), *ticks(self._furnace, end)])
        self.clock = end

    def _wait_for_advice(self) -> None:
        deadline = time.monotonic() + self._patience_s
        while not self._follow_advice():
            if time.monotonic() >= deadline:
                self._patience_s = 0  # the service is not running, and the other hours would wait in vain too
                return
            time.sleep(_POLL_S)

    def _follow_advice(self) -> bool:
        """Act on any new advice. Returns whether that of the last whole hour has come."""
        if self.clock - self._advised_until >= HOUR:
            for hour in retry_on_outage(self._read_new_hours, inf):
                self._advised_until = hour.time
                if hour.advice:
                    actions = follow_advice(self._simulator.seed, hour.time, hour.advice)
                    self._simulator = self._simulator.with_actions(actions)
        return self.clock - self._advised_until < HOUR

    def _read_new_hours(self) -> list[HearthHour]:
        """Advice that was found afterwards was shown to no operator."""
        with self._database.connect() as connection:
            stored = details.read(connection, self._furnace, KIND, Span(self._advised_until, LATEST))
        return [_HOUR_TYPE.validate_json(detail.json) for detail in stored if not detail.afterwards]
