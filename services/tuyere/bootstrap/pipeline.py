"""All consumers of a data folder's log, run one after another on one thread."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from tuyere import settings
from tuyere.bootstrap import kinds
from tuyere.bootstrap.data_folder import Stores
from tuyere.ingest.consumers import IngestConsumer, archiver
from tuyere.messages.blocks import Message
from tuyere.runtime.retries import retry_on_outage
from tuyere.runtime.worker import Worker
from tuyere.storage.maintenance import SETTLE_TIME, Maintenance
from tuyere.streams.log import to_entries
from tuyere.streams.runner import POLL_WAIT_S
from tuyere.streams.watermarks import WatermarkGenerator


class Pipeline(Worker):
    """As a live worker it needs `watermarks`, to make the ticks. A caller of `feed` sends its own ticks instead."""

    def __init__(self, stores: Stores, watermarks: WatermarkGenerator | None = None) -> None:
        self._log = stores.log
        self._maintenance = Maintenance(stores.database, stores.series, settings.Process.load().raw_days)
        self._reception = IngestConsumer(stores.log, stores.database, watermarks)
        self._runners = [
            archiver(stores.log, stores.database, stores.series),
            *(kinds.build_runner(name, stores.log, stores.database) for name in kinds.installed_kinds()),
            self._reception.runner,
        ]

    def feed(self, messages: Sequence[Message]) -> None:
        """Publish all the messages or none, and return once every consumer has processed them."""
        retry_on_outage(lambda: self._log.append(to_entries(messages)))
        self.catch_up()

    def catch_up(self) -> None:
        """Process whatever is in the log, such as the work of a process that was killed."""
        caught_up = [False]
        while not all(caught_up):  # in turns, so that they share each read of the log
            caught_up = [retry_on_outage(partial(runner.run_once, 0)) for runner in self._runners]
        for runner in self._runners:
            retry_on_outage(runner.catch_up)
        retry_on_outage(self._prune)

    def run_maintenance(self) -> None:
        """Roll up and expire all that is due."""
        now = datetime.now(UTC) + SETTLE_TIME  # no late readings are to be waited for
        while retry_on_outage(lambda: self._maintenance.roll_up(now) or self._maintenance.expire(now)):
            pass

    def run_once(self) -> bool:
        caught_up = [runner.run_once(0) for runner in self._runners]
        self._reception.send_ticks()
        self._prune()
        if all(caught_up):
            time.sleep(POLL_WAIT_S)
        return True

    def save(self) -> None:
        for runner in self._runners:
            runner.save()

    def _prune(self) -> None:
        self._log.prune([runner.positions.get(0, "") for runner in self._runners])
