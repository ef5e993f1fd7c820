"""All the services on a data folder, run in turn."""

from collections.abc import Sequence
from datetime import UTC, datetime

from tuyere import settings
from tuyere.bootstrap import consumers
from tuyere.bootstrap.data_folder import Stores
from tuyere.messages.schemas import Message
from tuyere.runtime.retries import retry_on_outage
from tuyere.storage.maintenance import SETTLE_TIME, Maintenance
from tuyere.streams.log import to_entry
from tuyere.streams.watermarks import WatermarkGenerator


class Pipeline:
    """Whoever feeds it sends the ticks, unless it is given a ticker and turned."""

    def __init__(self, stores: Stores, ticker: WatermarkGenerator | None = None) -> None:
        log, series, database = stores.log, stores.series, stores.database
        self._log, self._upkeep = log, Maintenance(database, series, settings.Process.load().raw_days)
        self._desk = consumers.IngestConsumer(log, database, ticker)
        self._runners = [
            consumers.archiver(log, database, series),
            consumers.monitor(log, database),
            consumers.status(log, database),
            self._desk.runner,
        ]

    def feed(self, messages: Sequence[Message]) -> None:
        """Publish messages, all or none, and return once every service has dealt with them."""
        retry_on_outage(lambda: self._log.append(list(map(to_entry, messages))))
        self.catch_up()

    def catch_up(self) -> None:
        """Finish whatever is in the log, such as the work of a process that was killed."""
        for runner in self._runners:
            retry_on_outage(runner.catch_up)
        retry_on_outage(self._prune)

    def run_once(self) -> bool:
        """A turn of each service. Says whether all have caught up, and may raise OutageError."""
        caught_up = [runner.run_once(0) for runner in self._runners]
        self._desk.tick()
        self._prune()
        return all(caught_up)

    def save(self) -> None:
        for runner in self._runners:
            runner.save()

    def _prune(self) -> None:
        self._log.prune([runner.positions.get(0, "") for runner in self._runners])

    def tidy(self) -> None:
        """Roll up and expire all that is due."""
        now = datetime.now(UTC) + SETTLE_TIME  # there are no stragglers to wait for
        while retry_on_outage(lambda: self._upkeep.roll_up(now) or self._upkeep.expire(now)):
            pass
