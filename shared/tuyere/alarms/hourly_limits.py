"""From a model's hourly figures to the alarms of the limits on them."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from pydantic import BaseModel

from tuyere.alarms.limit_tracker import LimitTracker, Value, Wind, follow_config
from tuyere.durations import HOUR, to_microseconds
from tuyere.messages.results import LimitResult
from tuyere.plant.limits import Limit

_HOUR_US = HOUR // timedelta.resolution


class HourFigures(NamedTuple):
    """What a model gave for the hour that ends at `time`, by a limit's `tag` and `forecast`."""

    time: datetime
    is_off_blast: bool
    figures: Mapping[tuple[str, bool], float | None]


class HourlyLimits(BaseModel):
    """The saved state of one furnace's limits on one kind of model. `time` is how far they have been checked."""

    trackers: dict[str, LimitTracker] = {}
    time: int = 0

    def advance(
        self, furnace: str, limits: Sequence[Limit], hours: Iterable[HourFigures], time: int
    ) -> list[LimitResult]:
        """Check the hours that have ended by `time`, oldest first. One that was checked before does not count again."""
        results: list[LimitResult] = list(follow_config(self.trackers, furnace, limits))
        if not limits or time <= self.time:
            return results
        new_hours = [hour for hour in hours if to_microseconds(hour.time) > self.time]
        for tracker in self.trackers.values():
            for hour in new_hours:
                end = to_microseconds(hour.time)
                figure = hour.figures.get((tracker.limit.tag, tracker.limit.forecast))
                value = None if figure is None else Value(figure, end, end + _HOUR_US, end + _HOUR_US)
                tracker.add(end, value, Wind.OFF if hour.is_off_blast else Wind.FULL)
            tracker.run_to(time)
            results += tracker.take_results()
        self.time = time
        return results
