"""Keeping one source flowing into the log."""

import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from threading import Event
from typing import Any

import structlog
from cachetools import LRUCache
from prometheus_client import Counter
from sqlalchemy import exc

from tuyere.errors import InputError, OutageError
from tuyere.ingest.sources.publisher import Publisher
from tuyere.ingest.sources.source import BATCH_VALUES, Source, SourceBatch, SourceError
from tuyere.messages.results import Reject
from tuyere.messages.schemas import Observation, Topic
from tuyere.plant.config import Plant
from tuyere.storage import sources
from tuyere.storage.results import store
from tuyere.streams import metrics

LONGEST_PAUSE_S = 30
_OUTAGE_PAUSE_S = 1
_MANY_MESSAGES = 400
# The archive may be down, and scoring must go on without it.
_ARCHIVE_PATIENCE_S = 5
_NOTES_REMEMBERED, _NOTES_A_HAUL, _LONGEST_LINE = 10_000, 100, 1000
# Many sources share the database's connections, and run out of them while it hangs.
_AWAY = (OutageError, exc.TimeoutError)

VALUES = Counter("tuyere_source_values_total", "Values that a source has sent", ["source"])


class Poller:
    """Its cursor moves only after the log has the data, so whatever fails, nothing is skipped."""

    def __init__(self, plant: Plant, name: str, source: Source, outlet: Publisher, stop: Event) -> None:
        self.name, self.furnace = name, plant.furnace_of(name)
        self._every_s, self._source, self._outlet, self._stop = plant.sources[name].every_s, source, outlet, stop
        self._owner = f"{self.furnace} {name} {plant.sources[name].kind}"
        self._log = structlog.get_logger().bind(source=name)
        self._cursor: dict[str, Any] | None = None
        self._unsaved: dict[str, Any] = {}
        self._notes: list[str] = []
        self._told: LRUCache[str, bool] = LRUCache(_NOTES_REMEMBERED)
        self._newest: datetime | None = None
        self._answered_at: datetime | None = None
        self._problem: str | None = None
        self._failures = 0

    def run(self, is_own: Callable[[str], bool]) -> None:
        """Poll until told to stop, while this process is the one that has the furnace."""
        pause_s = 0.0
        try:
            while not self._stop.wait(pause_s):
                began = time.monotonic()
                if is_own(self.furnace):
                    self.poll(datetime.now(UTC))
                    pause_s = max(self.pause_s / 10, self.pause_s - (time.monotonic() - began))
                else:
                    self.release()
                    pause_s = _OUTAGE_PAUSE_S / 4
        finally:
            self.release()

    @property
    def pause_s(self) -> float:
        """Until the next poll. After failures it doubles, from a second or the usual pause, whichever is shorter."""
        if not self._failures:
            return self._every_s
        return float(min(min(self._every_s, 1) * 2 ** min(self._failures, 20), max(self._every_s, LONGEST_PAUSE_S)))

    def poll(self, now: datetime) -> None:
        try:
            if self._cursor is None:
                with self._outlet.database.connect() as connection:
                    self._cursor = sources.cursor(connection, self._owner)
            for haul in self._source.poll(self._cursor, now):
                self._take(haul, self._cursor)
                if self._stop.is_set():
                    return
        except (SourceError, InputError, *_AWAY) as error:
            self._fail(_line(str(error)))
        except Exception as error:  # what a plant puts in one table must not stop the other sources, or the alarms
            if (problem := f"a fault in Tuyere ({type(error).__name__}); the service's log has more") != self._problem:
                self._log.error("a fault in Tuyere", trace=traceback.format_tb(error.__traceback__))
            self._fail(problem)
            self._source.close()
        else:
            if self._failures:
                self._log.info("the source answers again")
            self._problem, self._failures, self._answered_at = None, 0, datetime.now(UTC)
        self._save()

    def release(self) -> None:
        """Another process may move the cursor from now on."""
        if self._cursor is not None:
            self._cursor, self._unsaved = None, {}
            self._source.close()

    def _take(self, haul: SourceBatch, cursor: dict[str, Any]) -> None:
        for note in [note for note in map(_line, haul.notes) if note not in self._told][:_NOTES_A_HAUL]:
            self._told[note] = True
            self._notes.append(note)
            self._log.warning(note)
        if haul.messages:
            self._send(haul.messages)
            self._newest = max(filter(None, [self._newest, *(message.time for message in haul.messages)]))
        cursor |= haul.cursor_updates
        for key in [key for key, value in haul.cursor_updates.items() if value is None]:
            del cursor[key]
        self._unsaved |= haul.cursor_updates
        if haul.cursor_updates or len(haul.messages) > _MANY_MESSAGES:
            self._save()

    def _send(self, messages: Sequence[Observation]) -> None:
        """It sits out an outage of the log, rather than have a large file read again."""
        values = sum(len(message.values) for message in messages)
        if len(messages) > _MANY_MESSAGES or values > BATCH_VALUES / 4:
            with suppress(*_AWAY):
                self._outlet.send_and_wait(messages, _ARCHIVE_PATIENCE_S)
                messages = []
        while messages:
            try:
                self._outlet.send(messages)
                messages = []
            except OutageError as error:
                self._fail(_line(f"Tuyere cannot take its data: {error}"))
                self._save()
                if self._stop.wait(_OUTAGE_PAUSE_S):
                    raise
        self._problem, self._answered_at = None, datetime.now(UTC)
        VALUES.labels(self.name).inc(values)

    def _fail(self, problem: str) -> None:
        if problem != self._problem:
            self._log.warning("the source is not being read", cause=problem)
        self._problem, self._failures = problem, self._failures + 1

    def _save(self) -> None:
        """While the database is away the cursor moves on in memory, and a restart only sends some data again."""
        times = {"answered_at": self._answered_at, "newest_at": self._newest}
        news = {"problem": self._problem} | {name: time for name, time in times.items() if time}
        with suppress(*_AWAY):
            with self._outlet.database.begin() as connection:
                sources.report(connection, self.name, **news)
                sources.move_cursor(connection, self._owner, self._unsaved)
                store(connection, [Reject(Topic.READINGS, note, b"", f"source {self.name}") for note in self._notes])
            metrics.REJECTS.inc(len(self._notes))
            self._unsaved, self._notes = {}, []


def _line(text: str) -> str:
    return " ".join(text.split())[:_LONGEST_LINE].encode(errors="replace").decode()
