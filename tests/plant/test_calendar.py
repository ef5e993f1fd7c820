from datetime import UTC, datetime, time
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from tuyere.durations import HOUR
from tuyere.plant.calendar import Calendar, Period

BERLIN = Calendar(ZoneInfo("Europe/Berlin"), (time(6), time(14), time(22)))


@pytest.mark.parametrize(
    ("period", "first", "hours"),
    [
        (Period.SHIFT, "2024-03-30T21:00Z", [7, 8]),
        (Period.DAY, "2024-03-30T05:00Z", [23, 24]),
        (Period.WEEK, "2024-03-25T05:00Z", [167]),
        (Period.MONTH, "2024-03-01T05:00Z", [743]),
    ],
)
def test_periods_follow_the_plants_clocks(period, first, hours):
    edges = BERLIN.edges(period, datetime(2024, 3, 31, 0, tzinfo=UTC), datetime(2024, 3, 31, 12, tzinfo=UTC))
    assert edges[0] == datetime.fromisoformat(first)
    assert [(end - start) / HOUR for start, end in pairwise(edges)] == hours


def test_a_time_at_the_change_of_shift_begins_the_new_one():
    change = datetime(2024, 7, 1, 4, tzinfo=UTC)
    assert BERLIN.edges(Period.SHIFT, change, change) == [change, change + 8 * HOUR]
