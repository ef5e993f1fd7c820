"""The steps that a span is read in: of one length and counted from 1970 in UTC, or between given times.

Steps that follow the plant's clock are of the second kind, because a day may have 23 or 25 hours.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from tuyere.durations import DAY, HOUR, MINUTE, from_microseconds, step_end, step_start, to_microseconds
from tuyere.storage.spans import Span

# Every zone's offset from UTC is a multiple of this.
QUARTER_HOUR = 15 * MINUTE

# In microseconds and in order, where each step begins, and then where the last one ends.
Edges = NDArray[np.int64]
Step = timedelta | Edges


def to_edges(times: Iterable[datetime]) -> Edges:
    return np.array(list(map(to_microseconds, times)), np.int64)


def grain(step: Step) -> timedelta:
    """Return the longest steps from 1970 that can be merged into these. The first and last edges do not count.

    >>> grain(np.array([1, 3600, 9000, 9001]) * 10**6)
    datetime.timedelta(seconds=1800)
    """
    if isinstance(step, timedelta):
        return step
    return int(np.gcd.reduce(step[1:-1], initial=DAY // timedelta.resolution)) * timedelta.resolution


def on_clock(zone: ZoneInfo, span: Span, length: timedelta) -> Step:
    """Return steps that cover a span and end at round times of a zone's clock. Days end at midnight."""
    is_as_in_utc = length <= HOUR and not any((_wall_time(time, zone) - time) % length for time in span)
    return length if is_as_in_utc else clock_edges(zone, span, length)


def clock_edges(zone: ZoneInfo, span: Span, length: timedelta) -> Edges:
    """When the clocks go back, the repeated hour has steps of its own, unless they are longer than an hour."""
    # A time that is skipped or repeated lies up to an hour from where the others would put it.
    first = step_start(_wall_time(span.start, zone) - 2 * HOUR, length)
    last = step_end(_wall_time(span.end, zone) + 2 * HOUR, length)
    edges = _edges_between(zone, first, last, length)
    start, end = map(to_microseconds, span)
    return edges[edges.searchsorted(start, "right") - 1 : edges.searchsorted(end) + 1]


def even_runs(span: Span, step: Step) -> Iterator[tuple[Span, timedelta]]:
    """Yield the runs of equal steps that cover a span, each with its steps' length."""
    if isinstance(step, timedelta):
        yield Span(step_start(span.start, step), step_end(span.end, step)), step
        return
    lengths = np.diff(step)
    for first, last in pairwise([0, *(np.diff(lengths).nonzero()[0] + 1), len(lengths)]):
        run = Span(from_microseconds(int(step[first])), from_microseconds(int(step[last])))
        yield run, int(lengths[first]) * timedelta.resolution


def _wall_time(time: datetime, zone: ZoneInfo) -> datetime:
    """Return what the zone's clock shows, as if it were UTC."""
    return time + (time.astimezone(zone).utcoffset() or timedelta())


@lru_cache(maxsize=64)
def _edges_between(zone: ZoneInfo, first: datetime, last: datetime, length: timedelta) -> Edges:
    start = first.replace(tzinfo=zone)  # adding to a time in a zone moves it by the clock
    times = [start + count * length for count in range((last - first) // length + 1)]
    if length <= HOUR:
        times += [time.replace(fold=1) for time in times]
    return np.unique(np.array(list(map(datetime.timestamp, times)), np.int64)) * 10**6
