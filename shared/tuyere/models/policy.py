"""When a kind of model is trained, and on how much data. `docs/methods.md` gives the reasons for the defaults."""

from dataclasses import dataclass
from datetime import timedelta

from tuyere.durations import DAY

MAX_HELD_BACK_SHARE = 0.25


@dataclass(frozen=True)
class Policy:
    """The default training period and comparison together fit into the 30 days for which raw readings are kept."""

    min_first_data: timedelta = 7 * DAY  # before the first model is trained
    min_retrain_data: timedelta = 3 * DAY  # after a change in the furnace, before a successor is trained
    training_period: timedelta = 21 * DAY
    held_back: timedelta = 7 * DAY  # the data after the training period, which is kept for the comparison
    max_comparison: timedelta = 30 * DAY  # also the period over which a model's health is assessed
    lasting_days: int = 7  # a drift or an alarm rate counts once it has lasted this long

    @property
    def min_normal_data(self) -> timedelta:
        """The normal running that a first model must have learned from, to be activated without an engineer."""
        return self.min_first_data / 2
