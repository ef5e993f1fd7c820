"""Changes that operators make on top of the furnace's usual moves of its set points."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from math import isfinite

import numpy as np

from tuyere.errors import InputError, suggestion
from tuyere.plant.levers import Lever
from tuyere.simulation.times import Floats, check_time

# The simulated furnace injects no steam.
LEVERS = (Lever.COAL, Lever.BLAST_TEMPERATURE, Lever.WIND, Lever.COKE)


@dataclass(frozen=True)
class Action:
    """Adds `amount`, in the unit of the lever's tag, to its set point after `time`.

    Raises InputError for values that cannot be simulated.
    """

    time: datetime
    lever: Lever
    amount: float

    def __post_init__(self) -> None:
        check_time(self.time)
        if self.lever not in LEVERS:
            cure = suggestion(str(self.lever), map(str, LEVERS))
            raise InputError(f"the simulated furnace has no lever {str(self.lever)!r}; {cure}")
        if not isfinite(self.amount):
            raise InputError(f"{self.lever} cannot be changed by {self.amount}; use a finite number")


class Offsets:
    """What all actions so far add to each set point."""

    def __init__(self, actions: Sequence[Action]) -> None:
        self._steps = {}
        for lever in LEVERS:
            own = sorted((action.time.timestamp(), action.amount) for action in actions if action.lever == lever)
            times, amounts = np.reshape(own, (-1, 2)).T
            self._steps[lever] = times, np.append(0, np.cumsum(amounts))

    def apply(self, lever: Lever, planned: Floats, t: Floats) -> Floats:
        """Return the set point with the actions. It stops at 0."""
        times, totals = self._steps[lever]
        moved: Floats = np.maximum(planned + totals[np.searchsorted(times, t)], 0)
        return moved
