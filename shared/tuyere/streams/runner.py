"""Feeding a service from the log so that no result is lost or repeated, wherever the process dies."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from math import inf
from typing import Any, Generic

from sqlalchemy import Connection

from tuyere.errors import InputError, OutageError
from tuyere.messages.results import Loss, Result
from tuyere.messages.schemas import Message
from tuyere.storage import checkpoints, heartbeats, set_aside
from tuyere.storage.heartbeats import Heartbeat
from tuyere.storage.models.active import ActiveModelCache
from tuyere.storage.series import SeriesStore
from tuyere.storage.set_aside import SetAside
from tuyere.streams import metrics
from tuyere.streams.log import Batch, MessageLog
from tuyere.streams.recovery import Recovery
from tuyere.streams.result_writer import Losses, ResultWriter
from tuyere.streams.service import Service
from tuyere.streams.state import StateT, load_state
from tuyere.streams.validator import MessageValidator, ValidatedBatch

# State is large, so it is saved when there is something to show, and otherwise only to shorten a restart.
SAVE_ANYWAY_S = 60
# With this many messages waiting in a partition, results are gathered for so long, or up to so many, before saving.
BEHIND, GATHER_S, GATHERED = 500, 10, 1000

_LOG_LOST = "the log no longer had messages that were not read"
_OVERFLOW = "the furnace has been set aside for so long that its oldest kept messages had to make room"


@dataclass
class _Work(Generic[StateT]):
    """One partition: its checkpoint, and what has been done since.

    `results` has every furnace that was stepped, `received` what `receive` gave, and `kept` the new messages of the
    furnaces in `aside`.
    """

    checkpoint: str
    position: str
    aside: dict[str, SetAside]
    saved_at: float = field(default_factory=time.monotonic)
    lag: int = 0
    states: dict[str, StateT] = field(default_factory=dict)
    saved_states: dict[str, str] = field(default_factory=dict)
    results: dict[str, list[Result]] = field(default_factory=dict)
    received: list[Result] = field(default_factory=list)
    losses: Losses = field(default_factory=list)
    kept: dict[str, list[Message]] = field(default_factory=dict)

    @property
    def is_due(self) -> bool:
        results = sum(map(len, self.results.values())) + len(self.received) + len(self.losses)
        kept = sum(map(len, self.kept.values()))
        if results + kept >= GATHERED or (results and self.lag <= BEHIND):
            return True
        return time.monotonic() - self.saved_at >= (GATHER_S if results or kept else SAVE_ANYWAY_S)

    def hurry(self) -> None:
        self.saved_at = -inf

    def mark_saved(self, states: Mapping[str, str]) -> None:
        self.saved_states |= {furnace: states[furnace] for furnace in self.results.keys() & states.keys()}
        self.checkpoint = self.position
        self.saved_at = time.monotonic()
        for unsaved in self.results, self.received, self.losses, self.kept:
            unsaved.clear()


class Runner(Generic[StateT]):
    """Runs one service on its share of the log. Whatever goes wrong, it starts again from the checkpoints.

    An error in one furnace's model, state, step or results sets that furnace aside: from the checkpoint on, its
    messages are kept in the database instead of being stepped, until `Recovery` has brought it back.

    `series` is needed if the service gives readings. `receive` is shown what admission made of each batch, before that
    is saved, and may add results.
    """

    def __init__(
        self,
        service: Service[StateT],
        log: MessageLog,
        roster: ActiveModelCache[Any],
        *,
        series: SeriesStore | None = None,
        receive: Callable[[ValidatedBatch], Iterable[Result]] = lambda _: (),
    ) -> None:
        self.name = service.name
        self.reader = log.reader(service.name)
        self.is_moving = False  # whether the last turn read something, or had nothing to read
        self._service = service
        self._roster = roster
        self._receive = receive
        self._database = roster.database
        self._admission = MessageValidator(roster, log)
        self._output = ResultWriter(self.name, self._database, series)
        self._recovery = Recovery(service, roster, self._output)
        self._work: dict[int, _Work[StateT]] = {}
        self._failed: dict[str, SetAside] = {}  # not yet in the database
        self._last_error: Exception | None = None
        self._beat_at = -inf

    @property
    def positions(self) -> dict[int, str]:
        """The checkpoint of each of its partitions."""
        return {number: work.checkpoint for number, work in self._work.items()}

    def run_once(self, wait_s: float) -> bool:
        """Read once, step, and save what is due. Says whether it has caught up.

        Raises OutageError if a store is away. Any other error is a bug that no one furnace has caused.
        """
        try:
            self._output.mark_series()
            self._follow_share()
            batches = self.reader.read({number: work.position for number, work in self._work.items()}, wait_s)
            # After reading, so that a message finds any furnace or model that was added before it was sent.
            self._roster.refresh()
            taken = [self._take(batch, self._work[batch.partition]) for batch in batches]
            due = [batch.partition for batch in batches if self._work[batch.partition].is_due]
            if not (all(taken) and self._save(due)):
                self._work = {}
                return False
            is_recovering = self._recover()
        except BaseException:
            self._work = {}
            raise
        for batch in batches:
            self._measure(batch)
        caught_up = bool(batches) and not any(batch.lag for batch in batches)
        self.is_moving = caught_up or any(batch.entries for batch in batches) or self.reader.partitions == set()
        self._beat(batches)
        return caught_up and not is_recovering

    def save(self) -> bool:
        """Save all that has been done. False if it must be done again, as when another runner got there first."""
        is_saved = False
        try:
            is_saved = self._save(list(self._work))
        finally:
            if not is_saved:
                self._work = {}
        self._output.mark_series(at_once=True)
        return is_saved

    def catch_up(self) -> None:
        """Work through all that the log holds, and save it. If that sets a furnace aside, it then raises the error."""
        while not (self.run_once(0.1) and self.save()):
            pass
        if error := self._last_error:
            self._last_error = None
            raise error

    def _follow_share(self) -> None:
        share = self.reader.partitions or frozenset()
        for number in self._work.keys() - share:
            del self._work[number]
            metrics.LAG.labels(self.name, number).set(0)
        partition_of = self._admission.log.partition_of
        self._failed = {furnace: entry for furnace, entry in self._failed.items() if partition_of(furnace) in share}
        if new := share - self._work.keys():
            with self._database.connect() as connection:
                found = checkpoints.positions(connection, self.name)
                aside = self._own_set_aside(connection)
            for number in new:
                own = {furnace: entry for furnace, entry in aside.items() if partition_of(furnace) == number}
                self._work[number] = _Work(found[number], found[number], own)

    def _own_set_aside(self, connection: Connection) -> dict[str, SetAside]:
        return {
            entry.furnace: entry for entry in set_aside.all_entries(connection).values() if entry.consumer == self.name
        }

    def _take(self, batch: Batch, work: _Work[StateT]) -> bool:
        """False if a step failed. It may have half changed its state, so the work since the checkpoint is void."""
        for topic, count in batch.lost.items():
            if (furnaces := self._furnaces_in(batch.partition)) or count:
                work.losses.append((Loss(self.name, topic, batch.partition, count, furnaces), _LOG_LOST))
        admitted = self._admission.classify(batch)
        work.received += self._receive(admitted)
        if admitted.misrouted:  # if they were sent on again much later, they could undo a correction
            work.hurry()

        by_furnace: dict[str, list[Message]] = defaultdict(list)
        for _, message in admitted.messages:
            by_furnace[message.furnace].append(message)
        for furnace in by_furnace.keys() & self._failed.keys():
            work.aside[furnace] = self._failed[furnace]
            work.hurry()
        for furnace in by_furnace.keys() & work.aside.keys():
            work.kept.setdefault(furnace, []).extend(by_furnace.pop(furnace))
        work.position = batch.position
        work.lag = batch.lag
        return self._step(work, by_furnace)

    def _step(self, work: _Work[StateT], by_furnace: Mapping[str, list[Message]]) -> bool:
        saved = {}
        if new := by_furnace.keys() - work.states.keys():
            with self._database.connect() as connection:
                saved = checkpoints.states(connection, self.name, new)
        for furnace, messages in by_furnace.items():
            try:
                self._roster.open_model(furnace)
                if furnace in new:
                    work.saved_states[furnace] = checkpoints.unpack(saved.get(furnace))
                    work.states[furnace] = load_state(self._service.state_type, work.saved_states[furnace])
                work.states[furnace], results = self._service.step(work.states[furnace], messages)
                work.results.setdefault(furnace, []).extend(results)
            except OutageError:
                raise
            except Exception as error:
                self._fail(furnace, error)
        return self._failed.keys().isdisjoint(by_furnace)

    def _fail(self, furnace: str, error: Exception) -> None:
        self._failed[furnace] = self._recovery.failure(furnace, error)
        self._last_error = error

    def _save(self, numbers: list[int]) -> bool:
        due = {n: work for n in sorted(numbers) if (work := self._work[n]).position != work.checkpoint}
        if not due:
            return True
        results = [result for work in due.values() for own in (work.received, *work.results.values()) for result in own]
        losses = [loss for work in due.values() for loss in work.losses]
        try:
            changed = {
                furnace: state
                for work in due.values()
                for furnace in work.results
                if (state := work.states[furnace].model_dump_json()) != work.saved_states[furnace]
            }
            with self._database.connect() as connection:
                # The checkpoints are taken first, so that a runner that has been overtaken writes nothing.
                if not all(self._advance(connection, number, work) for number, work in due.items()):
                    return False
                for number, work in due.items():
                    losses += self._keep(connection, number, work)
                self._output.write(connection, changed, results, losses)
                connection.commit()
        except (OutageError, InputError):  # from a store, these say that it cannot be used at all
            raise
        except Exception:
            if not self._find_unsavable(due):
                raise
            return False

        for work in due.values():
            for furnace in work.kept:
                self._failed.pop(furnace, None)
            work.mark_saved(changed)
        self.reader.acknowledge({number: work.position for number, work in due.items()})
        self._output.report(results, losses)
        return True

    def _advance(self, connection: Connection, number: int, work: _Work[StateT]) -> bool:
        return checkpoints.advance(connection, self.name, number, work.checkpoint, work.position)

    def _keep(self, connection: Connection, number: int, work: _Work[StateT]) -> Losses:
        losses: Losses = []
        for furnace, messages in work.kept.items():
            dropped = set_aside.keep_messages(connection, work.aside[furnace], messages)
            losses += [
                (Loss(self.name, topic, number, count, [furnace]), _OVERFLOW) for topic, count in dropped.items()
            ]
        return losses

    def _find_unsavable(self, due: Mapping[int, _Work[StateT]]) -> bool:
        """Save each furnace alone, without committing, and fail those that cannot be. Says whether there were any."""
        before = len(self._failed)
        for number, work in due.items():
            for furnace, results in work.results.items():
                try:
                    with self._database.connect() as connection:
                        if self._advance(connection, number, work):
                            state = work.states[furnace].model_dump_json()
                            self._output.write(connection, {furnace: state}, results, [])
                except OutageError:
                    raise
                except Exception as error:
                    self._fail(furnace, error)
        return len(self._failed) > before

    def _recover(self) -> bool:
        """Try only one of the furnaces that are set aside, so that the others never wait long. False if none is due."""
        if not (due := self._recovery.due(self._follow_set_aside())):
            return False
        number = self._admission.log.partition_of(due[0].furnace)
        if self._recovery.attempt(due[0], number, self._work[number].checkpoint):
            self._work[number].hurry()
            self._follow_set_aside()
        return True

    def _follow_set_aside(self) -> list[SetAside]:
        """Step again the furnaces that are back, and give those that are not."""
        if not any(work.aside for work in self._work.values()):
            return []
        with self._database.connect() as connection:
            stored = self._own_set_aside(connection)
        entries = []
        for work in self._work.values():
            for furnace in work.aside.keys() - stored.keys():
                if furnace in work.kept:  # these came while it was being brought back, and must be stepped first
                    work.hurry()
                else:
                    del work.aside[furnace]
            if work.checkpoint:  # an attempt holds the checkpoint, so there must be one
                entries += [stored[furnace] for furnace in work.aside.keys() & stored.keys()]
        return entries

    def _furnaces_in(self, partition: int) -> list[str]:
        return [furnace for furnace in self._roster if self._admission.log.partition_of(furnace) == partition]

    def _beat(self, batches: list[Batch]) -> None:
        if batches and self.is_moving and time.monotonic() - self._beat_at >= heartbeats.INTERVAL_S:
            now, self._beat_at = datetime.now(UTC), time.monotonic()
            beats = [Heartbeat(self.name, b.partition, now, b.lag, self._furnaces_in(b.partition)) for b in batches]
            with self._database.begin() as connection:
                heartbeats.record(connection, sorted(beats))

    def _measure(self, batch: Batch) -> None:
        metrics.LAG.labels(self.name, batch.partition).set(batch.lag)
        if batch.entries:
            oldest = min(delivery.arrived_at for delivery in batch.entries)
            metrics.MESSAGES.labels(self.name).inc(len(batch.entries))
            metrics.LATENCY.labels(self.name).observe((datetime.now(UTC) - oldest).total_seconds())
