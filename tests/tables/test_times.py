import pandas as pd
import pytest

from tuyere.errors import InputError
from tuyere.plant.date_order import DateOrder
from tuyere.plant.read_options import ReadOptions
from tuyere.tables import read_table

BERLIN = "Europe/Berlin"


@pytest.fixture
def read(saved):
    """The UTC times of the cells, in file order."""

    def times(*cells, heading="time", date_order=None, **options):
        rows = "".join(f"{cell};{number}\n" for number, cell in enumerate(cells))
        values = read_table(saved(f"{heading};n\n{rows}"), options=ReadOptions(date_order=date_order), **options).values
        return [str(time) for time in values.sort_values("n").index.tz_localize(None)]

    return times


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-13T14:05:00",
        "2024/3/13 14:05",
        "2024年3月13日 14:05",
        "13/03/2024 14:05",
        "3/13/24 2:05:00 PM",
        "13.03.2024 14.05.00",
        "13-MAR-24 14:05",
        "Wed, March 13, 2024 2:05 pm",
        "20240313140500",
        "45364,586806",
    ],
)
def test_local_times_are_in_the_given_zone(read, cell):
    assert read(cell, time_zone="asia/shanghai") == ["2024-03-13 06:05:00"]


def test_offsets_and_unix_times_override_the_zone(read):
    noon = ["2024-03-13 12:00:00"]
    mixed = ["2024-03-13T12:00Z", "2024-03-13 08:30:00-0330", "2024-03-13 20:00 +08", "2024-03-13 13:00"]
    assert read(*mixed, time_zone=BERLIN) == noon * 4
    assert read(1710331200, time_zone=BERLIN) == read(1710331200000, time_zone=BERLIN) == noon
    assert read("2024-03-13 12:00", heading="Time (UTC)", time_zone=BERLIN) == noon
    assert read("2024-03-13 17:30", heading="Time (UTC+05:30)") == noon


def test_midnight_in_every_spelling(read):
    assert read("2024-03-13", "2024-03-12 24:00", "2024-03-13 12:00 AM") == ["2024-03-13 00:00:00"] * 3


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Date;Time", "13.03.2024;14:00"),
        ("Uhr;Tag", "14:00:00;2024-03-13 00:00:00"),
        ("date;hour", "2024-03-13;14"),
        ("date;hour", "20240313;14"),
        ("date;time", "45364;14:00"),
        ("time;hour", "1710338400;14"),
        ("time;hour", "45364,583333;14"),
        ("date;timestamp", "2024-03-13;2024-03-13 14:00"),
    ],
)
def test_separate_date_and_clock(read, heading, cell):
    assert read(cell, heading=heading) == ["2024-03-13 14:00:00"]


def test_one_date_settles_the_order_for_all(read):
    assert read("01/02/2024", "13/02/2024")[0] == "2024-02-01 00:00:00"
    assert read("01/02/2024", "02/13/2024")[0] == "2024-01-02 00:00:00"
    assert read("01/02/2024", date_order=DateOrder.DAY_FIRST) == ["2024-02-01 00:00:00"]
    assert read("01/02/2024", date_order=DateOrder.MONTH_FIRST) == ["2024-01-02 00:00:00"]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["01.01.2024", "01.02.2024"], {}, "line 3: '01.02.2024'.*--date-order"),
        (["13/02/2024"], {"date_order": DateOrder.MONTH_FIRST}, "not a month-first date.*--date-order"),
        (["13/02/2024", "02/14/2024"], {}, "line 3.*not in the order of the others"),
        (["24-03-11", "24-03-12"], {}, "may start with the year"),
        (["2023-02-29"], {}, "is not a date"),
        (["2024-03-31 02:30"], {"time_zone": BERLIN}, "line 2.*does not exist.*--time-zone"),
        (["1969-12-31 23:59"], {}, "outside the years"),
        (["2024-01-01", "9999-12-31 23:59"], {"time_zone": BERLIN}, "line 3.*outside the years"),
        ([0, 30000], {}, "line 2: '0' is not a time"),
        (["14:05"], {}, "is not a time"),
        (["2024-03-13"], {"time_zone": "Berlin"}, "unknown time zone"),
    ],
)
def test_doubtful_times_are_refused(read, cells, options, message):
    with pytest.raises(InputError, match=message):
        read(*cells, **options)


@pytest.mark.parametrize("zone", [BERLIN, "Europe/Dublin"])
@pytest.mark.parametrize("step", ["20min", "1h"])
@pytest.mark.parametrize("direction", [1, -1])
def test_the_repeated_autumn_hour_becomes_distinct_instants(read, zone, step, direction):
    utc = pd.date_range("2024-10-26 23:00", "2024-10-27 03:00", freq=step, tz="UTC")[::direction]
    local = utc.tz_convert(zone).tz_localize(None)
    assert read(*local, time_zone=zone) == [str(time) for time in utc.tz_localize(None)]


def test_each_tag_of_a_long_table_passes_the_autumn_hour_itself(saved):
    rows = "".join(f"2024-10-27 02:{minute},{tag},1\n" for tag in "ab" for minute in (10, 40, 10, 40))
    table = read_table(saved(f"time,tag,value\n{rows}"), time_zone=BERLIN)
    assert list(table.values.dropna().index.strftime("%H:%M")) == ["00:10", "00:40", "01:10", "01:40"]


def test_a_lone_time_in_the_autumn_hour_is_noted(saved):
    table = read_table(saved("time,si\n2024-10-27 02:30,1\n"), time_zone=BERLIN)
    assert table.values.index[0] == pd.Timestamp("2024-10-27 00:30Z")
    assert "first pass" in table.notes[0]
