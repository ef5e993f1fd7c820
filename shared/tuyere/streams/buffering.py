"""Helpers for the readings that wait in a `WindowAssembler` for the watermark."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from tuyere.messages.schemas import LONGEST_DELAY, Readings
from tuyere.plant.blast import is_dead_link
from tuyere.streams.windows import WindowSpec

# A backlog without ticks must not pile up. Beyond this size it is scored as far as every tag has come, less a
# margin for readings that are out of order.
SOFT_LIMIT_VALUES = 30_000
DISORDER_READINGS = 120
DISORDER = timedelta(seconds=150)
# Beyond this size, tags that are still behind are given up on.
MAX_WAITING_VALUES = 500_000
_MESSAGE_OVERHEAD = 10


def buffered_size(readings: Readings) -> int:
    """Return the size in values, counting the message itself as a few."""
    return len(readings.values) + _MESSAGE_OVERHEAD


def select_tags(readings: Readings, spec: WindowSpec) -> Readings:
    """Remove a dead link's zeros, and the tags that `spec` does not read."""
    values = readings.values
    if is_dead_link(values):
        return readings.model_copy(update={"values": {}})
    if spec.tags is None or values.keys() <= spec.tags:
        return readings
    return readings.model_copy(update={"values": {tag: v for tag, v in values.items() if tag in spec.tags}})


def apply_shifts(readings: Readings, shifts: Mapping[str, float]) -> Iterator[Readings]:
    """Add each tag's shift to its time. Yields one message for each distinct shift."""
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


def forced_watermark(waiting: Sequence[Readings], reached: Mapping[str, datetime], watermark: datetime) -> datetime:
    """Return the watermark that keeps the buffer within its limits. `reached` has each tag's latest time."""
    size = sum(map(buffered_size, waiting))
    if size <= SOFT_LIMIT_VALUES or len(waiting) <= DISORDER_READINGS:
        return watermark
    times = sorted(readings.time for readings in waiting)
    if size > MAX_WAITING_VALUES:
        return times[len(times) // 10]
    alive = [time for time in reached.values() if time >= watermark - LONGEST_DELAY]
    slowest = min(alive, default=times[-1])
    return max(watermark, min(slowest - DISORDER, times[-DISORDER_READINGS]))
