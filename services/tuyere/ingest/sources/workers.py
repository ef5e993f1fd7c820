"""The worker that runs a config's sources."""

import time
from collections.abc import Callable
from threading import Event, Thread

from tuyere.ingest.sources.factory import open_source
from tuyere.ingest.sources.poller import Poller
from tuyere.ingest.sources.publisher import Publisher
from tuyere.plant.config import Plant
from tuyere.runtime.supervisor import Worker, join_threads

_SHUTDOWN_TIMEOUT_S = 5


class SourcesWorker(Worker):
    """Runs each source's poller on its own thread, so that none delays another.

    A source that fails or hangs does not stop the process. A poller's thread that has died does.
    """

    def __init__(self, plant: Plant, publisher: Publisher, is_assigned: Callable[[str], bool]) -> None:
        self._stop = Event()
        pollers = [Poller(plant, name, open_source(plant, name), publisher, self._stop) for name in plant.sources]
        self._threads = [Thread(target=each.run, args=[is_assigned], name=each.name, daemon=True) for each in pollers]
        for thread in self._threads:
            thread.start()

    def run_once(self) -> bool:
        time.sleep(0.2)
        for thread in self._threads:
            if not thread.is_alive():
                raise RuntimeError(f"the poller of {thread.name} has died")
        return True

    def close(self) -> None:
        self._stop.set()
        join_threads(self._threads, _SHUTDOWN_TIMEOUT_S)
