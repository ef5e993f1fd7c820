"""The plant's shifts, days, weeks and months."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from enum import StrEnum
from zoneinfo import ZoneInfo

from tuyere.durations import DAY


class Period(StrEnum):
    SHIFT = "shift"
    DAY = "day"
    WEEK = "week"
    MONTH = "month"


_LONGEST_DAYS = {Period.SHIFT: 1, Period.DAY: 1, Period.WEEK: 7, Period.MONTH: 31}


@dataclass(frozen=True)
class Calendar:
    """A day begins with its first shift, so that it is made of whole shifts. A week begins on Monday.

    `shifts` are the times at which they begin, in order. Where the clocks change, a period is shorter or longer.
    """

    zone: ZoneInfo
    shifts: tuple[time, ...]

    def edges(self, period: Period, start: datetime, end: datetime) -> list[datetime]:
        """Return where the periods that overlap a span begin, and then where the last one ends, in UTC."""
        margin = (_LONGEST_DAYS[period] + 2) * DAY
        found = sorted(set(self._starts(period, (start - margin).date(), (end + margin).date())))
        first = max(index for index, edge in enumerate(found) if edge <= start)
        last = next(index for index, edge in enumerate(found) if edge >= end and index > first)
        return found[first : last + 1]

    def _starts(self, period: Period, first: date, last: date) -> Iterator[datetime]:
        for day in map(date.fromordinal, range(first.toordinal(), last.toordinal() + 1)):
            if (period is Period.WEEK and day.weekday()) or (period is Period.MONTH and day.day > 1):
                continue
            for clock in self.shifts if period is Period.SHIFT else self.shifts[:1]:
                yield datetime.combine(day, clock, self.zone).astimezone(UTC)
