"""Each service's runner, on whichever stores it is given."""

import time
import zlib
from collections.abc import Iterable, Set
from datetime import timedelta
from functools import partial
from typing import Any

import structlog
from sqlalchemy import Engine

from tuyere import settings
from tuyere.hearth.band import NO_TARGETS, HearthTargets
from tuyere.ingest.archiver import Archiver
from tuyere.ingest.record_writer import RecordWriter
from tuyere.messages.results import Result
from tuyere.messages.schemas import Tick
from tuyere.storage import arrivals, furnaces
from tuyere.storage.history import summary_settings
from tuyere.storage.models.active import ActiveModelCache
from tuyere.storage.series import SeriesStore
from tuyere.storage.wanted_tags import load
from tuyere.streams import metrics
from tuyere.streams.log import MessageLog, publish
from tuyere.streams.runner import Runner
from tuyere.streams.validator import ValidatedBatch
from tuyere.streams.watermarks import WatermarkGenerator


def archiver(log: MessageLog, database: Engine, series: SeriesStore) -> Runner[Any]:
    return Runner(Archiver(partial(load, database)), log, ActiveModelCache(database), series=series)


def monitor(log: MessageLog, database: Engine) -> Runner[Any]:
    from tuyere.detection.model import open_monitor
    from tuyere.monitor.service import MonitorStep

    roster = ActiveModelCache(database, ("monitor", open_monitor))
    return Runner(MonitorStep(roster.models, roster.stored, partial(_hearth_targets, database)), log, roster)


def _hearth_targets(database: Engine, furnace: str) -> HearthTargets:
    """They are read anew each time, so that a change of the config needs no restart."""
    with database.connect() as connection:
        entry = furnaces.find(connection, furnace)
    return HearthTargets.of(summary_settings.from_entry(entry)[0], entry.furnace) if entry else NO_TARGETS


def status(log: MessageLog, database: Engine) -> Runner[Any]:
    from tuyere.scoring.model import StatusModel
    from tuyere.status.service import StatusStep

    roster = ActiveModelCache(database, ("status", StatusModel.from_file))
    return Runner(StatusStep(roster.models, roster.stored), log, roster)


def ticker_for(process: settings.Process) -> WatermarkGenerator:
    return WatermarkGenerator(timedelta(seconds=process.lateness_s))


class IngestConsumer:
    """Reception at work: besides its step, it keeps the rejects and sends strays on. Given a ticker, it ticks."""

    def __init__(self, log: MessageLog, database: Engine, ticker: WatermarkGenerator | None = None) -> None:
        self._log = log
        self._roster = ActiveModelCache[None](database)
        self._ticker = ticker
        self._owed: list[Tick] = []
        self._share: Set[int] = frozenset()
        self.runner = Runner(RecordWriter(partial(load, database)), log, self._roster, receive=self._receive)

    def tick(self) -> None:
        """Move on the clocks of its own furnaces, as far as is due."""
        if self._ticker:
            self._follow_share(self._ticker)
            self._owed += self._ticker.due_ticks(time.monotonic())
            publish(self._log, self._owed)
            self._owed = []

    def has(self, furnace: str) -> bool:
        """Whether the furnace was its own when the partitions were last shared out."""
        return self._log.partition_of(furnace) in self._share

    def _receive(self, admitted: ValidatedBatch) -> Iterable[Result]:
        if admitted.misrouted:
            self._log.append(admitted.misrouted)
            metrics.REROUTED.inc(len(admitted.misrouted))
        if not self._ticker:
            return admitted.rejects
        self._follow_share(self._ticker)
        return [*admitted.rejects, *self._ticker.observe(admitted.messages, time.monotonic())]

    def _follow_share(self, ticker: WatermarkGenerator) -> None:
        """Whoever had these furnaces has learned their feeds, and may have stopped with ticks still owed."""
        share = self.runner.reader.partitions
        if share is None or share == self._share:
            return
        ticker.retain(lambda furnace: self._log.partition_of(furnace) in share)
        with self._roster.database.connect() as connection:
            for furnace in self._roster:
                is_new = self._log.partition_of(furnace) in share - self._share
                if is_new and (learned := arrivals.find(connection, furnace)):
                    feed = furnaces.feed(connection, furnace)
                    try:
                        ticker.resume(learned, feed.clock if feed else None, time.monotonic())
                    except (ValueError, zlib.error):  # one furnace's damaged row must not stop the others
                        structlog.get_logger().exception("its feeds will be learned anew", furnace=furnace)
        self._share = share
