"""Readings on their way from the log to their place in time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from tuyere.messages.schemas import LONGEST_DELAY, Readings
from tuyere.plant.blast import is_dead_link
from tuyere.streams.windows import WindowSpec

# A backlog that nothing ticks must not pile up. Beyond this size it is scored as far as every tag has come, less a
# margin for readings that are out of order.
WAITING_VALUES = 30_000
DISORDER_READINGS = 120
DISORDER = timedelta(seconds=150)
# Beyond this size, tags that are still behind are given up on.
MAX_WAITING_VALUES = 500_000
_VALUES_A_MESSAGE = 10


def buffered_size(readings: Readings) -> int:
    """In values, counting the message itself as a few."""
    return len(readings.values) + _VALUES_A_MESSAGE


def wanted(readings: Readings, cut: WindowSpec) -> Readings:
    """Without a dead link's zeros, and without tags that are not read."""
    values = readings.values
    if is_dead_link(values):
        return readings.model_copy(update={"values": {}})
    if cut.tags is None or values.keys() <= cut.tags:
        return readings
    return readings.model_copy(update={"values": {tag: v for tag, v in values.items() if tag in cut.tags}})


def shifted(readings: Readings, shifts: Mapping[str, float]) -> Iterator[Readings]:
    """One message for each shift that its tags have."""
    tags_by_shift: dict[float, set[str]] = defaultdict(set)
    for tag in (*readings.values, *readings.withdrawn):
        tags_by_shift[shifts.get(tag, 0)].add(tag)
    for shift_s, tags in tags_by_shift.items():
        part = {
            "time": readings.time + timedelta(seconds=shift_s),
            "values": {tag: value for tag, value in readings.values.items() if tag in tags},
            "withdrawn": [tag for tag in readings.withdrawn if tag in tags],
        }
        yield readings.model_copy(update=part)


def overflow_time(waiting: Sequence[Readings], reached: Mapping[str, datetime], clock: datetime) -> datetime:
    """The time up to which readings must stop waiting for their tick. `reached` is each tag's latest time."""
    size = sum(map(buffered_size, waiting))
    if size <= WAITING_VALUES or len(waiting) <= DISORDER_READINGS:
        return clock
    times = sorted(readings.time for readings in waiting)
    if size > MAX_WAITING_VALUES:
        return times[len(times) // 10]
    alive = [time for time in reached.values() if time >= clock - LONGEST_DELAY]
    return max(clock, min(min(alive, default=times[-1]) - DISORDER, times[-DISORDER_READINGS]))
