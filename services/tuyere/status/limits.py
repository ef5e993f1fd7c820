"""From the status model's hours and forecasts to the alarms of the limits on them."""

from collections.abc import Sequence
from datetime import timedelta

from pydantic import BaseModel

from tuyere.alarms.limit_tracker import LimitTracker, Value, Wind, follow_config
from tuyere.durations import HOUR, to_microseconds
from tuyere.messages.results import Forecast, HourStatus, LimitResult, Result
from tuyere.plant.limits import Limit
from tuyere.plant.states import State

_HOUR_US = HOUR // timedelta.resolution


class HourlyLimits(BaseModel):
    """The saved state of one furnace's limits on the index and forecasts. `time` is how far they have been checked."""

    trackers: dict[str, LimitTracker] = {}
    time: int = 0

    def advance(self, furnace: str, limits: Sequence[Limit], issued: Sequence[Result], time: int) -> list[LimitResult]:
        """Check the hours that have ended by `time`. Each counts as it was first issued, and a revision does not."""
        results: list[LimitResult] = list(follow_config(self.trackers, furnace, limits))
        if time <= self.time:
            return results
        hours = {each.time: each for each in reversed(issued) if isinstance(each, HourStatus)}
        forecasts = {(each.target, each.issued_at): each.value for each in issued if isinstance(each, Forecast)}
        new_hours = [hours[end] for end in sorted(hours) if to_microseconds(end) > self.time]
        for tracker in self.trackers.values():
            limit = tracker.limit
            for hour in new_hours:
                end = to_microseconds(hour.time)
                figure = forecasts.get((limit.tag, hour.time)) if limit.forecast else hour.first_index
                value = None if figure is None else Value(figure, end, end + _HOUR_US, end + _HOUR_US)
                tracker.add(end, value, Wind.OFF if hour.state is State.OFF_BLAST else Wind.FULL)
            tracker.run_to(time)
            results += tracker.take_results()
        self.time = time
        return results
