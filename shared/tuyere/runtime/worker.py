"""What the supervisor runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping


class Worker(ABC):
    """One task of a service. The supervisor calls `run_once` again and again, with no pause between."""

    # False if scoring does not need this worker. A bug in it then only pauses it, and does not end the process.
    is_essential = True

    @abstractmethod
    def run_once(self) -> bool:
        """Do a little work, or wait briefly if there is none. Return whether the worker is ready.

        After an OutageError it is called again, following a pause.
        """

    def save(self) -> None:  # noqa: B027
        """Save unfinished work. It is called at shutdown, unless this worker has failed."""

    def close(self) -> None:  # noqa: B027
        """Release what the worker holds. It is always called last."""


# By name, a function that starts each worker. It may connect to stores, and is called again after an OutageError.
Workers = Mapping[str, Callable[[], Worker]]
