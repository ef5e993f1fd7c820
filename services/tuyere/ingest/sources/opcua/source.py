"""An OPC UA server as a source: a subscription, with its gaps filled from the server's history."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from tuyere.ingest.sources.opcua.history import OpcUaHistory
from tuyere.ingest.sources.opcua.probe import probe_server
from tuyere.ingest.sources.opcua.session import OpcUaSession, nothing_usable
from tuyere.ingest.sources.opcua.subscription import Subscription
from tuyere.ingest.sources.opcua.values import new_records
from tuyere.ingest.sources.sample_and_hold import SampleAndHold
from tuyere.ingest.sources.source import BATCH_VALUES, Cursor, SourceBatch, SourceError, SourceProbe
from tuyere.ingest.sources.tagmap import TagMap
from tuyere.messages.schemas import Readings
from tuyere.plant.sources import OpcUaSettings

# Live readings wait while a gap is filled, since what is sent after them is not scored.
FILL_BUDGET_S = 20
_UNFILLED = "part of a gap was not filled from the server's history; `tuyere backfill` loads it"


class OpcUaSource:
    """The cursor's `time` is how far the log has the data, by our clock. Its other keys are `new_records`'."""

    def __init__(self, settings: OpcUaSettings, tags: TagMap, password: str) -> None:
        self._settings, self._tags, self._password = settings, tags, password
        self._subscription: Subscription | None = None
        # What is in force where the log has got to. None until the gap before the subscription has been seen to.
        self._hold: SampleAndHold | None = None

    def poll(self, cursor: Cursor, now: datetime) -> Iterator[SourceBatch]:
        reached = datetime.fromisoformat(cursor["time"]) if "time" in cursor else None
        subscription = self._subscription = self._subscription or self._subscribe(reached)
        if self._hold is None:
            if reached and self._settings.fill_s:
                yield from self._fill(subscription, reached, cursor)
            self._hold = SampleAndHold(self._tags, timedelta(seconds=self._settings.step_s), subscription.start)
        yield from self._drain(subscription, cursor)
        subscription.review()
        if subscription.failure:
            yield from self._drain(subscription, cursor)
            self.close()
            raise subscription.failure

    def history(self, start: datetime, end: datetime) -> Iterator[tuple[datetime, SourceBatch]]:
        with closing(OpcUaSession(self._settings, self._password)) as session:
            history = OpcUaHistory(session, self._tags)
            if len(history.missing) == len(self._tags):
                raise nothing_usable(self._settings.url, history.missing.values())
            if not history.nodes:
                raise SourceError(
                    f"{self._settings.url} keeps no history of the mapped nodes; turn that on in the server, "
                    "or load the past from the historian or from files"
                )
            notes = [
                history.missing.get(name, f"{name} keeps no history; turn that on in the server")
                for name in self._tags
                if name not in history.nodes
            ]
            for reached, haul in history.hauls(start, min(end, datetime.now(UTC)), {}):
                if len(history.refused) == len(history.nodes):
                    raise nothing_usable(self._settings.url, history.refused.values())
                yield reached, SourceBatch(haul.messages, notes=[*notes, *haul.notes])
                notes = []

    def probe(self, now: datetime) -> SourceProbe:
        with closing(OpcUaSession(self._settings, self._password)) as session:
            return probe_server(session, self._tags, now)

    def close(self) -> None:
        if self._subscription:
            self._subscription.session.close()
        self._subscription = self._hold = None

    def _subscribe(self, since: datetime | None) -> Subscription:
        session = OpcUaSession(self._settings, self._password)
        try:
            return Subscription(session, self._tags, since)
        except BaseException:
            session.close()
            raise

    def _fill(self, subscription: Subscription, reached: datetime, cursor: Cursor) -> Iterator[SourceBatch]:
        """A failure costs only the gap: a server whose history is broken must still give live readings."""
        deadline, end = time.monotonic() + FILL_BUDGET_S, subscription.start
        start = max(reached, end - timedelta(seconds=self._settings.fill_s))
        try:
            history = OpcUaHistory(subscription.session, self._tags)
            if not history.nodes:
                return
            if start > reached:
                yield SourceBatch(notes=[_UNFILLED])
            for until, haul in history.hauls(start, end, cursor):
                yield replace(haul, cursor_updates={**haul.cursor_updates, "time": until.isoformat()})
                if until < end and time.monotonic() > deadline:
                    yield SourceBatch(notes=[_UNFILLED])
                    return
        except SourceError as error:
            yield SourceBatch(notes=[_UNFILLED, str(error)])

    def _drain(self, subscription: Subscription, cursor: Cursor) -> Iterator[SourceBatch]:
        """The beats so far. Nothing is forgotten, and the hold does not move, until the log has their haul."""
        beats = subscription.beats()
        while beats:
            assert self._hold
            hold = replace(self._hold, values=dict(self._hold.values))
            readings: list[Readings] = []
            count = size = 0
            while count < len(beats) and size < BATCH_VALUES:
                rows = list(hold.advance(beats[count].readings, beats[count].time))
                readings += rows
                size += len(beats[count].changes) + sum(len(row.values) for row in rows)
                count += 1
            taken, beats = beats[:count], beats[count:]
            records, moves = new_records((change for beat in taken for change in beat.changes), cursor, self._tags)
            notes = dict.fromkeys([*subscription.missing, *(note for beat in taken for note in beat.notes)])
            yield SourceBatch([*records, *readings], {**moves, "time": hold.time.isoformat()}, list(notes))
            self._hold, subscription.missing = hold, []
            subscription.forget(count)
