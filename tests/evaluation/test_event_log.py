from datetime import UTC, datetime

import pytest

from tuyere.errors import InputError
from tuyere.evaluation.events import parse_event_kind
from tuyere.plant.date_order import DateOrder
from tuyere.tables import read_events

BEGAN = datetime(2024, 3, 12, 23, 30, tzinfo=UTC)
ENDED = datetime(2024, 3, 13, 0, 15, tzinfo=UTC)


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "log.csv").write_text(text, encoding="utf-8")
        return read_events(tmp_path / "log.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "start,end,condition\n2024-03-12 23:30,2024-03-13 00:15,hanging",
        "Shift log\nDate;2024-04-01\n\nNo.;Type;FROM;Until\n1;Hanging;12.03.2024 23:30;13.03.2024 00:15\nTotal;;;",
        "Date\tStart time\tEnd time\tEvent\n2024-03-12\t23:30\t00:15\tBurden hung",
        "start_date,start_time,end_date,end_time,kind\n12 Mar 2024,11:30 PM,13 Mar 2024,12:15 AM,HANG",
        "Begin (UTC+8),To,Description\n2024-03-13 07:30,2024-03-13 08:15,hanging after the stove change",
        "开始时间,结束时间,事件\n2024年3月12日 23:30,2024年3月13日 00:15,悬料",
        "time,end,type\n1710286200,1710288900,hanging\n1710286200,1710288900,hanging",
    ],
)
def test_forms(read, text):
    assert [(each.start, each.end, each.condition) for each in read(text).events] == [(BEGAN, ENDED, "hanging")]


def test_only_the_start_is_needed_and_other_words_stay_a_label(read):
    (bare,) = read("time\n12/03/2024 23:30", date_order=DateOrder.DAY_FIRST).events
    (jam,) = read("start,end,type,note\n2024-03-13 00:30,ongoing,Skip,jammed", time_zone="Europe/Berlin").events
    assert (bare.start, bare.end, bare.label) == (BEGAN, None, "")
    assert (jam.start, jam.end, jam.condition, jam.label) == (BEGAN, None, None, "Skip: jammed")


@pytest.mark.parametrize("text", ["start,end,condition\n", '"Start";"End"', "Log\nfrom\tto\n"])
def test_a_header_alone_is_an_empty_log(read, text):
    assert read(text).events == []


def test_what_is_left_out_is_noted(read):
    notes = " ".join(read("start,minutes,event\n2024-03-12,45,slip\n,10,slip").notes)
    assert all(part in notes for part in ("1 column: minutes", "midnight", "1 row with no start (line 3)"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("2024-03-12 23:30,hanging", "no column is headed"),
        ("start\n01/02/2024 10:00", "--date-order"),
        ("start,end\n2024-03-12 23:30,2024-03-12 22:00", "line 2: the event ends before it starts"),
        ("start,end\n2024-03-12 23:30,\n2024-03-14 10:00,2 hours on", "line 3: '2 hours on' is not a time"),
        ("start\n23:30", "line 2: '23:30' is not a time"),
    ],
)
def test_refusals(read, text, cause):
    with pytest.raises(InputError, match=f"log.csv: .*{cause}"):
        read(text)


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        ("cold hearth", "cold_hearth"),
        ("HotHearth", "hot_hearth"),
        ("Low stock line", "low_stockline"),
        ("Tuyere leak, no. 12", "water_leak"),
        ("Wind-down", "wind_down"),
        ("Hanging, so wind down", "hanging"),
        ("Emergency wind down", None),
        ("Tuyere changing", None),
        ("非计划休风", None),
    ],
)
def test_spellings(words, kind):
    assert parse_event_kind(words) == kind
