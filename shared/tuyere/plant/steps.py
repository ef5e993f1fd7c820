"""The step of a table's rows: a fixed length of time, or the plant's shift, day, week or month."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from tuyere.durations import DAY, HOUR, MINUTE, SECOND, read_duration, step_end, step_start, to_microseconds
from tuyere.errors import RequestError
from tuyere.plant.calendar import Calendar, Period

RowStep = timedelta | Period
DEFAULT_STEP = "1min"


def parse_step(text: str) -> RowStep:
    """Raises RequestError for text that is not a step. A day is always the plant's.

    >>> [format_step(parse_step(text)) for text in ("90s", "120 s", "60min", "1d", "Shift")]
    ['90s', '2min', '1h', 'day', 'shift']
    """
    if (name := text.strip().lower()) in list(Period):
        return Period(name)
    length = read_duration(text)
    if not length or length > DAY:
        cure = "use from 1s to 23h, such as 10s, 5min or 1h, or else shift, day, week or month"
        raise RequestError(f"{text[:40]!r} is not a step; {cure}")
    return Period.DAY if length == DAY else length


def format_step(step: RowStep) -> str:
    """Write a step as `parse_step` reads it."""
    if isinstance(step, Period):
        return step.value
    name, unit = next(pair for pair in [("h", HOUR), ("min", MINUTE), ("s", SECOND)] if not step % pair[1])
    return f"{step // unit}{name}"


def step_edges(calendar: Calendar, step: RowStep, start: datetime, end: datetime) -> Sequence[int]:
    """Return where the steps that overlap a span begin, and then where the last one ends, in microseconds.

    Fixed steps are round on the plant's clock at `start`. They keep their length when the clocks change.
    """
    if isinstance(step, Period):
        return list(map(to_microseconds, calendar.edges(step, start, end)))
    offset = start.astimezone(calendar.zone).utcoffset() or timedelta(0)
    first = step_start(start + offset, step) - offset
    last = step_end(end + offset, step) - offset
    return range(to_microseconds(first), to_microseconds(last) + 1, step // timedelta.resolution)
