"""Tables laid out for people to read, and exports that say which values are good."""

import os
from datetime import date, time

import pytest

from tuyere.errors import InputError
from tuyere.tables import read_numbers, read_table
from tuyere.tables.formats import text

A = "2024-03-13 10:00"
B = "2024-03-13 11:00"
HEADERS = {
    "Time,Blast,,Top\n,Volume,Pressure,Pressure\n,m³/min,kPa,kPa": ["Blast Volume", "Blast Pressure", "Top Pressure"],
    ",Blast,,Top\nTime,Volume,Pressure,Pressure": ["Blast Volume", "Blast Pressure", "Top Pressure"],
    "Report\nTime,Process,,\n,wind,coal,si": ["wind", "coal", "si"],
    "时间,风量,铁水,\n,m3/min,C,Si": ["风量 (m3/min)", "C", "Si"],
    "Time,wind,top_temperature,\n,,1,2": ["wind", "top_temperature 1", "top_temperature 2"],
    "Unit,Top\ntime,pressure,C,si": ["pressure", "C", "si"],
}


def times(table):
    return list(table.values.index.strftime("%d %H:%M"))


@pytest.mark.parametrize("header", HEADERS)
def test_a_header_of_two_levels_names_every_column(saved, header):
    values = read_table(saved(f"{header}\n{A},1,2,3\n{B},4,5,6\n")).values
    assert values.to_dict("list") == dict(zip(HEADERS[header], [[1, 4], [2, 5], [3, 6]], strict=True))


def test_a_header_of_two_levels_needs_no_time_column(saved):
    table = read_numbers(saved("Gas,,Metal,\nCO,out,Si,out\n1,2,3,4\n5,6,7,8\n"))
    assert list(table.values) == ["CO", "Gas out", "Si", "Metal out"]


def test_a_percentage_is_read_as_it_shows(workbook):
    def finish(book):
        for column, form in enumerate(("0%", "0.000 %", '0.00"%"'), 2):
            book.worksheets()[1].write(2, column, 0.57, book.add_format({"num_format": form}))

    rows = [[], ["", "time", "a", "b", "c"], ["", A], ["", B, 46, 47, 48]]
    assert read_table(workbook({"Empty": [], "Data": rows}, finish=finish)).values.to_numpy().tolist() == [
        [57, 57, 0.57],
        [46, 47, 48],
    ]


def test_a_sheet_a_day_takes_its_date_from_its_title_or_name(workbook):
    rows = [["time", "si"], [time(8), 1], [time(9), 2], ["Mean", 1.5]]
    sheets = {"13": [["Date:", date(2024, 3, 13)], ["Printed 2024-04-01 08:15"], *rows], "2024-03-14": rows}
    table = read_table(workbook(sheets))
    assert times(table) == ["13 08:00", "13 09:00", "14 08:00", "14 09:00"]
    assert "took the date 2024-03-13" in table.notes[1]


@pytest.mark.parametrize("characters", [10, 1000])
def test_a_date_written_once_holds_until_the_next(saved, monkeypatch, characters):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", characters)
    report = "日期,小时,si\n2024-03-13,8,1\n,16,2\n,23,3\n2024-03-14,8,4\n,16,5\n"
    assert times(read_table(saved(report))) == ["13 08:00", "13 16:00", "13 23:00", "14 08:00", "14 16:00"]
    with pytest.raises(InputError, match="line 7: '2' is earlier than the row above"):
        read_table(saved(report + ",2,6\n"))


def test_a_period_is_read_as_its_start(saved):
    table = read_table(saved("Date,Hour,si\n2024-03-13,08:00-09:00,1\n2024-03-13,23:00-24:00,2\n"))
    assert times(table) == ["13 08:00", "13 23:00"]


@pytest.mark.parametrize(
    "content",
    [
        f"Tag,Timestamp,Value,Status\nwind,{A},5,Final\nsi,{A},1,\nwind,{B},0,Bad\n",
        f"时间,位号,数值,质量\n{A},wind,5,好\n{A},si,1,好\n{B},wind,0,坏\n",
        f"Data Source,Time,Value\nwind,{A},5\nsi,{A},1\n",
        f"ValueName;Timestamp;RealValue;Quality\nwind;{A};5;128\nsi;{A};1;128\nwind;{B};0;0\n",
        f"wind,{A},5\nsi,{A},1\n",
        f"time,wind,si,wind Quality,si.Status\n{A},5,1,Good,Good\n{B},0,0,Bad,Uncertain\n",
        f"time,wind,Quality,si,Quality\n{A},5,Good,1,Good\n{B},0,Bad,,Good\n",
        f"time,wind,si,Quality\n{A},5,1,Good\n{B},0,0,Bad\n",
    ],
)
def test_an_export_keeps_its_tags_apart_and_drops_bad_values(saved, content):
    assert read_table(saved(content)).values.to_dict("list") == {"wind": [5], "si": [1]}


def test_several_tags_with_no_header_and_more_columns_are_refused(saved):
    with pytest.raises(InputError, match="several tags, with no header"):
        read_table(saved(f"{A},wind,5,0,192\n{A},si,1,0,192\n"))


@pytest.mark.parametrize("day", ["01.03.2024", "03/01/2024"])
def test_wincc_settles_its_own_day_and_month(saved, day):
    rows = f"VarName;TimeString;VarValue;Validity;Time_ms\nsi;{day} 10:00:00;5;1;45352416666,6667\n$RT_COUNT$;2;;;\n"
    values = read_table(saved(rows)).values
    assert (list(values), f"{values.index[0]:%F}") == (["si"], "2024-03-01")


def test_a_pipe_is_refused_as_one(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="a pipe"):
        read_table(tmp_path / "pipe")
