"""The pollers of a config's sources, each on its own thread so that none holds up another."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from tuyere.ingest.sources.factory import open_source
from tuyere.ingest.sources.poller import Poller
from tuyere.ingest.sources.publisher import Publisher
from tuyere.plant.config import Plant
from tuyere.runtime.supervisor import Turn

_GOODBYE_S = 5


@contextmanager
def polling(plant: Plant, outlet: Publisher, is_own: Callable[[str], bool]) -> Iterator[Turn]:
    """A source that fails or hangs is no reason to stop or restart. A poller that has died is."""
    stop = Event()
    pollers = [Poller(plant, name, open_source(plant, name), outlet, stop) for name in plant.sources]
    threads = [Thread(target=poller.run, args=[is_own], name=poller.name, daemon=True) for poller in pollers]

    def turn() -> bool:
        time.sleep(0.2)
        if dead := [thread.name for thread in threads if not thread.is_alive()]:
            raise RuntimeError(f"the poller of {dead[0]} has died")
        return True

    for thread in threads:
        thread.start()
    try:
        yield turn
    finally:
        stop.set()
        deadline = time.monotonic() + _GOODBYE_S
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
