"""The figures that govern each kind of model. `docs/methods.md` gives their reasons."""

from datetime import timedelta
from typing import NamedTuple

from tuyere.detection.method import MonitorMethod
from tuyere.durations import DAY
from tuyere.models.modelfile import ModelKind
from tuyere.scoring.choices import StatusMethod


class Policy(NamedTuple):
    """A first model needs `enough` data. A later one learns from a `period`, or after a change from no less than
    `ample`. The `held_back` data after that is kept for its comparison, which covers at most `longest_trial`. A change
    is lasting after `lasting_days`.
    """

    methods: tuple[str, ...]
    enough: timedelta
    ample: timedelta
    period: timedelta
    held_back: timedelta
    longest_trial: timedelta
    lasting_days: int

    @property
    def least(self) -> timedelta:
        """Of normal running, for a first model to enter service unseen. It is also the longest wait to try again."""
        return self.enough / 2


# A monitor's period and trial together lie within the 30 days for which raw readings are kept.
POLICIES: dict[ModelKind, Policy] = {
    "monitor": Policy(tuple(MonitorMethod), 7 * DAY, 3 * DAY, 21 * DAY, 7 * DAY, 30 * DAY, 7),
    "status": Policy(tuple(StatusMethod), 30 * DAY, 60 * DAY, 180 * DAY, 14 * DAY, 60 * DAY, 28),
}
MOST_HELD_BACK = 0.25
