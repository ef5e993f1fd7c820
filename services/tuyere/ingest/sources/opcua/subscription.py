"""One OPC UA subscription, and all that it has received."""

import time
from collections import deque
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from threading import Lock
from typing import NamedTuple

from asyncua import ua
from asyncua.ua.attribute_ids import AttributeIds
from asyncua.ua.status_codes import StatusCodes

from tuyere.ingest.sources.opcua.session import OpcUaSession, nothing_usable, standard_node
from tuyere.ingest.sources.opcua.values import (
    RecordChange,
    complaints,
    content,
    is_credible,
    is_good,
    number,
    record_time,
)
from tuyere.ingest.sources.source import SourceError, SourceSample
from tuyere.ingest.sources.tagmap import TagMap

BUFFER_VALUES = 1_000_000
REVIEW_S = 10
INTERVAL_MS = 500
_LIFETIME_MS = 30_000
# The server keeps this many analyses or charges between two publications. Of a reading, only the newest counts.
_RECORD_QUEUE = 20
# By default a server says nothing of a charge that weighs the same as the last.
_EVERY_STAMP = ua.DataChangeFilter(ua.DataChangeTrigger.StatusValueTimestamp)


class Publication(NamedTuple):
    """A publication or keep-alive. It proves that nothing else has changed up to its arrival, which is `time`."""

    time: datetime
    readings: list[SourceSample]
    changes: list[RecordChange]
    notes: list[str]

    @property
    def size(self) -> int:
        return 1 + len(self.readings) + len(self.changes) + len(self.notes)


class Subscription:
    """Gathers beats in the session's thread until `failure` is set, so those it has are an unbroken run.

    `since` is when the nodes were last watched, if ever.
    """

    def __init__(self, session: OpcUaSession, tags: TagMap, since: datetime | None) -> None:
        self.session, self._tags, self._url = session, tags, session.settings.url
        self.failure: SourceError | None = None
        self.start = self._heard = datetime.now(UTC)
        self._since = min(since or self.start, self.start)
        self._beats: deque[Publication] = deque()
        self._lock, self._size, self._sequence = Lock(), 0, 1
        self._patience = timedelta(seconds=session.settings.timeout_s)
        # A node's handle is its place here, and the server's state has the one after the last.
        self._names = list(tags)
        self._items: dict[str, int] = {}
        self._valued: set[str] = set()
        self._vanished: set[str] = set()

        asked = ua.CreateSubscriptionParameters(
            RequestedPublishingInterval=INTERVAL_MS,
            RequestedLifetimeCount=_LIFETIME_MS // INTERVAL_MS,
            RequestedMaxKeepAliveCount=1,
            PublishingEnabled=True,
        )
        granted = session.call(session.services.create_subscription(asked, self._receive))
        self._id = granted.SubscriptionId
        keep_alive = timedelta(milliseconds=granted.RevisedPublishingInterval * granted.RevisedMaxKeepAliveCount)
        self._patience = max(self._patience, 2 * keep_alive)
        self._monitor([(len(self._names), standard_node("Server_ServerStatus_State"), 1, None)])
        self.missing = self._add_missing()
        self._reviewed = time.monotonic()

    def beats(self) -> list[Publication]:
        with self._lock:
            return list(self._beats)

    def forget(self, count: int) -> None:
        """The oldest beats, once the log has them."""
        with self._lock:
            self._size -= sum(self._beats.popleft().size for _ in range(count))

    def review(self) -> None:
        """Notice silence, and now and then look for the nodes that are missing."""
        self._check_silence(datetime.now(UTC))
        if not self.failure and time.monotonic() - self._reviewed >= REVIEW_S:
            try:
                self.session.refresh()
                self.missing = self._add_missing()
            except SourceError as error:
                self._fail(error)
            self._reviewed = time.monotonic()

    def _add_missing(self) -> list[str]:
        """Gives a note on each node that is still missing."""
        with self._lock:
            vanished, self._vanished = self._vanished, set()
        self.session.batched(
            lambda ids: self.session.services.delete_monitored_items(ua.DeleteMonitoredItemsParameters(self._id, ids)),
            [self._items.pop(name) for name in vanished if name in self._items],
        )
        nodes, notes = self.session.find(name for name in self._names if name not in self._items)
        items = [
            (
                self._names.index(name),
                node,
                1 if self._tags.is_reading(name) else _RECORD_QUEUE,
                _EVERY_STAMP if self._tags.is_charge(name) else None,
            )
            for name, node in nodes.items()
        ]
        for name, item, first_result in zip(nodes, items, self._monitor(items), strict=True):
            # A server that refuses the filter still reports the charges that differ.
            is_refused = item[-1] and not is_good(first_result.StatusCode)
            result = self._monitor([(*item[:-1], None)])[0] if is_refused else first_result
            if is_good(result.StatusCode):
                self._items[name] = result.MonitoredItemId
            else:
                notes[name] = (
                    f"{name} cannot be watched ({result.StatusCode.name}); check the server's rights and limits"
                )
        if not self._items:
            raise nothing_usable(self._url, notes.values())
        return list(notes.values())

    def _monitor(
        self, items: Iterable[tuple[int, ua.NodeId, int, ua.DataChangeFilter | None]]
    ) -> list[ua.MonitoredItemCreateResult]:
        requests = [
            ua.MonitoredItemCreateRequest(
                ua.ReadValueId(node, AttributeIds.Value),
                ua.MonitoringMode.Reporting,
                ua.MonitoringParameters(handle, INTERVAL_MS, trigger, QueueSize=queue, DiscardOldest=True),
            )
            for handle, node, queue, trigger in items
        ]
        return self.session.batched(
            lambda batch: self.session.services.create_monitored_items(
                ua.CreateMonitoredItemsParameters(self._id, ua.TimestampsToReturn.Source, batch)
            ),
            requests,
        )

    def _fail(self, error: SourceError) -> None:
        self.failure = self.failure or error

    def _check_silence(self, now: datetime) -> None:
        if now - self._heard > self._patience:
            self._fail(SourceError(f"{self._url} fell silent; check the server and the network, or raise timeout_s"))

    def _receive(self, result: ua.PublishResult) -> None:
        beat = Publication(datetime.now(UTC), [], [], [])
        self._check_silence(beat.time)
        try:
            self._unpack(result.NotificationMessage, beat)
        except SourceError as error:
            self._fail(error)
        except Exception as error:  # asyncua would swallow it, and the values before the lost ones would be held.
            self._fail(SourceError(f"{self._url} sent what cannot be understood ({error!r}); check its log"))
        with self._lock:
            if self.failure:
                return
            self._heard = beat.time
            self._beats.append(beat)
            self._size += beat.size
            if self._size >= BUFFER_VALUES:
                full = f"{BUFFER_VALUES:,} values waited for the log, so later ones were not kept; see why it was down"
                beat.notes.append(full)
                self._fail(SourceError(full))

    def _unpack(self, message: ua.NotificationMessage, beat: Publication) -> None:
        for notification in message.NotificationData or ():
            if isinstance(notification, ua.StatusChangeNotification):
                status = notification.Status.name
                raise SourceError(f"the subscription to {self._url} ended ({status}); check the server and the network")
            if isinstance(notification, ua.DataChangeNotification):
                for item in notification.MonitoredItems or ():
                    if item.ClientHandle < len(self._names):
                        self._take(self._names[item.ClientHandle], item.Value, beat)
                    elif content(item.Value) not in (None, ua.ServerState.Running):
                        raise SourceError(f"{self._url} says that it is not running; check its state")
        # A keep-alive bears the number of the next message.
        if message.SequenceNumber > self._sequence:
            raise SourceError(f"a message from {self._url} was lost; if that recurs, check its log")
        if message.NotificationData:
            self._sequence = message.SequenceNumber + 1

    def _take(self, name: str, value: ua.DataValue, beat: Publication) -> None:
        beat.notes.extend(complaints(name, value))
        if value.StatusCode and value.StatusCode.value == StatusCodes.BadNodeIdUnknown:
            with self._lock:
                self._vanished.add(name)
        found = number(value)
        if self._tags.is_reading(name):
            beat.readings.append(SourceSample(beat.time, name, found))
        elif found is None:
            beat.changes.append(RecordChange(name, None, value.SourceTimestamp, beat.time, False, beat.time))
        else:
            standing, stamp = name not in self._valued, value.SourceTimestamp
            self._valued.add(name)
            when = record_time(stamp, self.session.skew) if stamp else beat.time
            if not is_credible(when, self._tags[name].tag.kind, self._since if standing else beat.time, beat.time):
                when = beat.time
                if not standing:
                    beat.notes.append(
                        f"{name} is stamped by a wrong clock, so its arrival counts; set the device's clock"
                    )
            beat.changes.append(RecordChange(name, found, stamp, when, standing, beat.time))
