"""Bringing back a furnace that was set aside, by working through the messages that were kept for it."""

import time
from collections.abc import Iterable
from datetime import UTC, datetime
from math import inf
from traceback import format_exception
from typing import Any, Generic

import structlog

from tuyere.errors import OutageError, one_line
from tuyere.messages.results import Loss, Result
from tuyere.messages.schemas import Topic, ticks
from tuyere.storage import checkpoints, set_aside
from tuyere.storage.models.active import ActiveModelCache
from tuyere.storage.restart import find_restart_point
from tuyere.storage.schema.consumers import RecoveryRequest
from tuyere.storage.set_aside import SetAside
from tuyere.streams.log import BATCH_MESSAGES
from tuyere.streams.result_writer import Losses, ResultWriter
from tuyere.streams.service import Service
from tuyere.streams.state import StateT, load_state

# An error may pass by itself, such as a lack of memory.
RETRY_S = 60


class Recovery(Generic[StateT]):
    """Each attempt begins with the saved state, and commits the new one together with the messages that it used."""

    def __init__(self, service: Service[StateT], roster: ActiveModelCache[Any], output: ResultWriter) -> None:
        self._service = service
        self._name = service.name
        self._roster = roster
        self._output = output
        self._due_at: dict[str, float] = {}
        self._log = structlog.get_logger().bind(consumer=service.name)

    def failure(self, furnace: str, error: Exception) -> SetAside:
        """Log an error, and describe the furnace that it sets aside."""
        self._log.error("a furnace is set aside, and its messages are kept", furnace=furnace, exception=_trace(error))
        self._due_at[furnace] = time.monotonic() + RETRY_S
        return SetAside(self._name, furnace, datetime.now(UTC), one_line(error), self._roster.active_id(furnace))

    def due(self, entries: Iterable[SetAside]) -> list[SetAside]:
        """Those that are worth an attempt now, with the one that has waited longest first."""
        now = time.monotonic()
        by_wait = sorted(entries, key=lambda entry: self._due_at.get(entry.furnace, -inf))
        return [
            entry
            for entry in by_wait
            if entry.request or self._has_new_model(entry) or self._due_at.get(entry.furnace, -inf) <= now
        ]

    def attempt(self, entry: SetAside, partition: int, checkpoint: str) -> bool:
        """Work through some of the kept messages. False if the error is still there."""
        # A handover runs the old model and its state beside the new one. If that fails, the new one starts alone.
        resets = [True] if entry.request else [False, True] if self._has_new_model(entry) else [False]
        for reset in resets:
            try:
                self._advance(entry, partition, checkpoint, reset=reset)
            except OutageError:
                raise
            except Exception as error:
                last_error = error
            else:
                self._due_at[entry.furnace] = time.monotonic()
                return True
        self._note(entry, last_error)
        return False

    def _has_new_model(self, entry: SetAside) -> bool:
        return self._roster.active_id(entry.furnace) != entry.model_id

    def _advance(self, entry: SetAside, partition: int, checkpoint: str, *, reset: bool) -> None:
        furnace = entry.furnace
        drop = entry.request is RecoveryRequest.DROP
        with self._roster.database.connect() as connection:
            saved = None if reset else checkpoints.states(connection, self._name, [furnace]).get(furnace)
            kept = None if drop else set_aside.oldest_messages(connection, self._name, furnace, BATCH_MESSAGES)
            ending = find_restart_point(connection, self._name, furnace) if reset else None

        self._roster.open_model(furnace)
        state = load_state(self._service.state_type, checkpoints.unpack(saved))
        results: list[Result] = list(ending.endings) if ending else []
        # After these ticks, whatever is dated before them is late, so no result is given twice.
        opening = ticks(furnace, ending.scored_to) if ending and ending.scored_to else []
        for messages in opening, kept.messages() if kept else []:
            if messages:
                state, more = self._service.step(state, messages)
                results += more

        losses: Losses = []
        if reset:
            reason = f"the saved state was discarded after this error, so what it held is not scored: {entry.reason}"
            losses.append((Loss(self._name, Topic.READINGS, partition, None, [furnace]), reason))
        with self._roster.database.connect() as connection:
            is_own = checkpoints.advance(connection, self._name, partition, checkpoint, checkpoint)
            if not is_own or set_aside.find(connection, self._name, furnace) != entry:
                return  # another runner has been at work, or a person has made a request
            if drop:
                for topic, count in set_aside.delete_messages(connection, self._name, furnace).items():
                    loss = Loss(self._name, topic, partition, count, [furnace])
                    losses.append((loss, "the kept messages were dropped on request"))
            elif kept:
                set_aside.delete_messages(connection, self._name, furnace, kept.last_id)
            if reset:
                model_id = self._roster.active_id(furnace)
                set_aside.update_entry(connection, self._name, furnace, request=None, model_id=model_id)
            self._output.write(connection, {furnace: state.model_dump_json()}, results, losses)
            is_back = set_aside.release(connection, self._name, furnace)
            connection.commit()
        self._output.report(results, losses)
        if is_back:
            self._log.info("a furnace that was set aside is back", furnace=furnace)

    def _note(self, entry: SetAside, error: Exception) -> None:
        self._due_at[entry.furnace] = time.monotonic() + RETRY_S
        reason = one_line(error)
        changes: dict[str, Any] = {"reason": reason, "model_id": self._roster.active_id(entry.furnace)}
        if entry.request:
            changes["request"] = None
        with self._roster.database.begin() as connection:
            set_aside.update_entry(connection, self._name, entry.furnace, **changes)
        # The same traceback every minute would bury the rest of the log.
        details = {"exception": _trace(error)} if reason != entry.reason else {}
        self._log.error("a furnace stays set aside", furnace=entry.furnace, reason=reason, **details)


def _trace(error: Exception) -> str:
    """As plain text, because outside a service the logger would also print every local variable."""
    return "".join(format_exception(error))
